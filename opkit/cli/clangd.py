"""`opkit clangd`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from opkit.cli.options import ProjectOption, user_path
from opkit.model.diagnostics import display_path
from opkit.model.errors import OpkitError
from opkit.model.units import unit_name
from opkit.read.project import open_project


def clangd(
    targets: Annotated[
        list[str] | None,
        typer.Argument(metavar="[OP]...", help="Operators, by name or folder. Default: all."),
    ] = None,
    unit: Annotated[
        str,
        typer.Option(
            "--compute-unit", "-u", metavar="UNIT", help="Default: the project's, or the operator's first."
        ),
    ] = "",
    directory: ProjectOption = None,
) -> None:
    """Write compile_commands.json, so that an editor understands kernels and host code.

    Example: opkit clangd my_op
    """
    from opkit.api.editor import set_up_clangd

    project = open_project(directory)
    folders = []
    for target in targets or ():
        path = user_path(Path(target), directory)
        folders += (
            [path.absolute()]
            if path.exists()
            else [item.folder.path for item in project.operators_at(target, path)]
        )
    setup = set_up_clangd(project.root, folders or [project.root], unit and unit_name(unit, aicpu=False))
    for problem in setup.problems:
        print(f"note: left out {problem}", file=sys.stderr)
    if not setup.files:
        raise OpkitError("there is no source to describe", "`opkit new NAME` makes an operator.")
    print(f"Described {setup.files} files in {display_path(setup.database)}")
