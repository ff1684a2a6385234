"""What the commands that change a project share."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from opkit.model.errors import OpkitError

if TYPE_CHECKING:
    from opkit.edits.changes import Changes
    from opkit.read.project import Project

OperatorArgument = Annotated[str, typer.Argument(metavar="OP", help="An operator's name, op type or folder.")]
OpTypeOption = Annotated[
    str, typer.Option("--op-type", metavar="TYPE", show_default=False, help="Default: NAME in Pascal case.")
]


@contextmanager
def changing(directory: Path | None) -> Iterator[Project]:
    """The project, which no other command changes meanwhile."""
    from opkit.edits.lock import locked
    from opkit.read.project import open_project

    project = open_project(directory)
    with locked(project.root):
        yield project


def carry_out(changes: Changes, dry_run: bool, report: Iterable[str]) -> None:
    if not dry_run:
        changes.apply()
    for note in changes.notes:
        print(f"note: {note}", file=sys.stderr)
    print(*(changes.describe() if dry_run else report), sep="\n")


def set_up_editor(root: Path, folders: Sequence[Path], names: Sequence[str]) -> None:
    """The operators are whole by now, so a failure here is only a note."""
    from opkit.api.editor import set_up_clangd

    try:
        problems = set_up_clangd(root, folders, names=names).problems
    except (OpkitError, OSError) as error:
        problems = [str(error)]
    for problem in problems:
        print(f"note: clangd is not set up: {problem}", file=sys.stderr)
