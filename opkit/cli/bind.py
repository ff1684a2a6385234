"""`opkit bind`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from opkit.api.binding import DEFAULT_FOLDER, project_extension
from opkit.cli import options as shared
from opkit.cli.changes import describe_change
from opkit.cli.output import count, print_diagnostics
from opkit.extension.folder import plan_update
from opkit.model.diagnostics import display_path
from opkit.model.names import split_commas
from opkit.model.units import unit_names
from opkit.plan.selection import Selection
from opkit.read.project import open_project


def bind(
    units: shared.UnitsOption = None,
    ops: shared.OpsOption = None,
    exclude: shared.ExcludeOption = None,
    categories: shared.CategoriesOption = None,
    experimental: shared.ExperimentalOption = False,
    kernels: shared.KernelsOption = None,
    namespace: Annotated[
        str, typer.Option(metavar="NAME", help="Below torch.ops. Default: opkit.yaml, else the vendor.")
    ] = "",
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="DIR",
            file_okay=False,
            help=f"Default: {DEFAULT_FOLDER} in the project.",
        ),
    ] = None,
    check: Annotated[
        bool,
        typer.Option("--check", help="Write nothing, and exit with 1 if a file is missing or out of date."),
    ] = False,
    directory: shared.ProjectOption = None,
) -> None:
    """Write the C++ that makes the operators torch.ops on the NPU.

    It is for a project with a build of its own. `opkit package --format wheel --torch` builds it for you.

    Example: opkit bind --namespace acme -o csrc/generated
    """
    chosen = unit_names(units, aicpu=True)
    project = open_project(directory, units=chosen)
    selection = Selection(
        chosen, split_commas(ops), split_commas(exclude), split_commas(categories), experimental
    )
    libraries = [shared.user_path(path, directory) for path in kernels or ()]
    extension = project_extension(project, selection, libraries, namespace)
    print_diagnostics(extension.warnings)
    folder = (output or project.root / DEFAULT_FOLDER).absolute()
    update = plan_update(extension, folder)
    stale = len(update.changes) + len(update.outdated)
    if check:
        for change in update.changes:
            print(describe_change(change, "would create" if change.old is None else "would update"))
        for path in update.outdated:
            print(f"would remove {display_path(path)}")
        print(f"{display_path(folder)} is {'out of date. Run `opkit bind`' if stale else 'up to date'}.")
        raise typer.Exit(int(stale > 0))
    update.apply(project.root)
    bound = count(len(extension.schemas), "operator")
    for schema in extension.schemas:
        print(f"{extension.namespace}::{schema.name}{schema.text}")
    print(f"Bound {bound} in {display_path(folder)}; {count(stale, 'file')} changed.")
