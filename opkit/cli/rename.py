"""`opkit rename`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from opkit.cli.options import DryRunOption, ProjectOption, user_path
from opkit.cli.output import count
from opkit.cli.scaffolding import OperatorArgument, OpTypeOption, carry_out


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
    from opkit.read.project import open_project
    from opkit.scaffold.existing import find_definitions
    from opkit.scaffold.rename import plan_rename

    project = open_project(directory)
    operators = find_definitions(project, target, user_path(Path(target), directory))
    changes = plan_rename(project, operators, name, op_type)
    done = f"edited {count(len(changes.edited), 'file')} and moved {count(len(changes.moved), 'path')}"
    carry_out(changes, dry_run, [f"Renamed {operators[0].name} to {name}: {done}"])
