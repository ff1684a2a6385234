"""`opkit add-unit`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from opkit.cli.options import DryRunOption, ProjectOption, user_path
from opkit.cli.scaffolding import OperatorArgument, carry_out, changing
from opkit.model.units import resolve_unit


def add_unit(
    target: OperatorArgument,
    unit: Annotated[str, typer.Argument(metavar="UNIT", help="A compute unit or a chip name.")],
    like: Annotated[
        str,
        typer.Option(metavar="UNIT", show_default=False, help="The unit to copy. Default: the nearest one."),
    ] = "",
    dry_run: DryRunOption = False,
    directory: ProjectOption = None,
) -> None:
    """Declare an operator for one more compute unit.

    It adds the AddConfig line and the unit's config folder.

    Example: opkit add-unit my_op ascend310p
    """
    from opkit.scaffold.add_unit import plan_unit
    from opkit.scaffold.existing import find_definitions

    name = resolve_unit(unit).name
    with changing(directory) as project:
        operators = find_definitions(project, target, user_path(Path(target), directory))
        changes = plan_unit(project, operators, name, like and resolve_unit(like).name)
        carry_out(
            changes,
            dry_run,
            [
                f"Added {name} to {operators[0].op_type}",
                f"Next: opkit test {operators[0].name} --compute-unit {name}",
            ],
        )
