"""Showing and writing the changes of `validate --fix` and `sync`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from opkit.edits.changes import Change, Changes
from opkit.model.diagnostics import display_path


def print_diff(changes: Sequence[Change], stream: TextIO) -> None:
    stream.flush()
    stream.buffer.writelines(change.diff() for change in changes)
    stream.flush()


def describe_change(change: Change, verb: str) -> str:
    return f"{verb} {display_path(change.path)}" + (f" ({change.summary})" if change.summary else "")


def write_changes(root: Path, changes: Sequence[Change], verb: str, stream: TextIO) -> None:
    Changes(root).add(changes).apply()
    # Only now, so that a closed pipe cannot end the work halfway.
    print_changes(changes, verb, stream)


def print_changes(changes: Sequence[Change], verb: str, stream: TextIO) -> None:
    for change in changes:
        print(describe_change(change, "created" if change.old is None else verb), file=stream)
