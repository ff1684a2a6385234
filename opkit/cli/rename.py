"""`opkit rename`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from opkit.checks.reports.text import printable
from opkit.cli.options import DryRunOption, ProjectOption, user_path
from opkit.cli.output import count
from opkit.cli.scaffolding import OperatorArgument, OpTypeOption, carry_out, changing, set_up_editor
from opkit.model.diagnostics import display_path
from opkit.model.names import COMPILE_COMMANDS

_SHOWN_CHARACTERS = 100


def rename(
    target: OperatorArgument,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The new name, in snake case.")],
    op_type: OpTypeOption = "",
    dry_run: DryRunOption = False,
    directory: ProjectOption = None,
) -> None:
    """Rename an operator: its files, op type, symbols and kernels.

    Example: opkit rename gelu gelu_custom --dry-run
    """
    from opkit.scaffold.existing import find_definitions
    from opkit.scaffold.rename import plan_rename

    with changing(directory) as project:
        operators = find_definitions(project, target, user_path(Path(target), directory))
        changes, mentions = plan_rename(project, operators, name, op_type)
        done = f"edited {count(len(changes.edited), 'file')} and moved {count(len(changes.moved), 'path')}"
        carry_out(changes, dry_run, [f"Renamed {operators[0].name} to {name}: {done}"])
    if not dry_run and (project.root / COMPILE_COMMANDS).is_file():
        folder = operators[0].folder.path
        set_up_editor(project.root, [folder if folder.exists() else folder.parent], [name])
    if mentions:
        print(f"The old name stays in {count(len(mentions), 'line')} of prose, text or data:")
    for (path, line, _), text in mentions:
        print(printable(f"  {display_path(path)}:{line}: {text[:_SHOWN_CHARACTERS]}"))
