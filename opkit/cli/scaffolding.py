"""What `new`, `add-unit` and `rename` share."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from opkit.scaffold.changes import Changes

OperatorArgument = Annotated[str, typer.Argument(metavar="OP", help="An operator's name, op type or folder.")]
OpTypeOption = Annotated[
    str, typer.Option("--op-type", metavar="TYPE", show_default=False, help="Default: NAME in Pascal case.")
]


def carry_out(changes: Changes, dry_run: bool, report: Iterable[str]) -> None:
    if not dry_run:
        changes.apply()
    for note in changes.notes:
        print(f"note: {note}", file=sys.stderr)
    print(*(changes.describe() if dry_run else report), sep="\n")
