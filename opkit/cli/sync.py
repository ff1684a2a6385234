"""`opkit sync`."""

from __future__ import annotations

import sys
from typing import Annotated

import typer

from opkit.checks.sync_project import plan_sync
from opkit.cli.changes import describe_change, print_diff, write_changes
from opkit.cli.options import ProjectOption
from opkit.cli.output import count, print_diagnostics
from opkit.cli.scaffolding import changing
from opkit.model.names import split_commas
from opkit.model.units import unit_names


def sync(
    operators: Annotated[
        list[str] | None,
        typer.Argument(metavar="[OP]...", help="Operators, by name, op type or folder. Default: all."),
    ] = None,
    directory: ProjectOption = None,
    units: Annotated[
        list[str] | None,
        typer.Option("--compute-unit", "-u", metavar="UNIT", help="Only these units. Default: all declared."),
    ] = None,
    check: Annotated[
        bool,
        typer.Option("--check", help="Write nothing, and exit with 1 if a file is missing or out of date."),
    ] = False,
    diff: Annotated[bool, typer.Option("--diff", help="As --check, and show the changes.")] = False,
    prune: Annotated[
        bool, typer.Option("--prune", help="Also remove the entries that no call can reach.")
    ] = False,
) -> None:
    """Write or update each operator's binary JSON from its definition.

    Hand-tuned entries, kernel names and custom keys are kept.

    Example: opkit sync my_op
    """
    with changing(directory) as project:
        plan = plan_sync(project, split_commas(operators), unit_names(units), prune=prune)
        print_diagnostics(plan.errors)
        if not (diff or check):
            write_changes(project.root, plan.changes, "updated", sys.stdout)
    if diff:
        print_diff(plan.changes, sys.stdout)
    elif check:
        for change in plan.changes:
            print(describe_change(change, "would create" if change.old is None else "would update"))
    if plan.up_to_date or not plan.changes:
        summary = f"{count(plan.up_to_date, 'file')} already up to date."
        print(summary, file=sys.stderr if diff else sys.stdout)
    raise typer.Exit(int(bool(plan.errors) or ((check or diff) and bool(plan.changes))))
