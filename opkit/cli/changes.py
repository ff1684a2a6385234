"""Showing and writing the changes of `validate --fix` and `sync`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TextIO

from opkit.checks.changes import Change
from opkit.cli.output import print_error
from opkit.model.diagnostics import display_path
from opkit.model.errors import OpkitError


def print_diff(changes: Sequence[Change], stream: TextIO) -> None:
    stream.flush()
    stream.buffer.writelines(change.diff() for change in changes)
    stream.flush()


def describe_change(change: Change, verb: str) -> str:
    return f"{verb} {display_path(change.path)}" + f" ({change.summary})" * bool(change.summary)


def write_changes(changes: Sequence[Change], verb: str, stream: TextIO) -> bool:
    """Whether all were written. One file that cannot be written does not stop the others."""
    written, errors = [], []
    for change in changes:
        try:
            change.write()
            written.append(change)
        except OpkitError as error:
            errors.append(error)
    # Only now, so that a closed pipe cannot end the work halfway.
    for failure in errors:
        print_error(failure)
    for change in written:
        print(describe_change(change, "created" if change.old is None else verb), file=stream)
    return not errors
