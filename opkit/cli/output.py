"""Printing that all commands share."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from opkit.model.diagnostics import Diagnostic
from opkit.model.errors import FindingsError, OpkitError

if TYPE_CHECKING:
    from rich.console import Console


def console(*, stderr: bool = False) -> Console:
    """A console that never reads users' text as markup, and does not wrap lines in a pipe."""
    from rich.console import Console

    in_pipe = not (sys.stderr if stderr else sys.stdout).isatty()
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=1000 if in_pipe else None)


def print_json(document: object) -> None:
    # Indenting makes the json module several times slower, and only people need it.
    print(json.dumps(document, indent=2 if sys.stdout.isatty() else None))


def print_diagnostics(diagnostics: Iterable[Diagnostic]) -> None:
    """Findings that are not a command's result go to standard error."""
    from opkit.checks.reports.text import write_text

    write_text(diagnostics, sys.stderr)


def print_error(error: OpkitError) -> None:
    if isinstance(error, FindingsError):
        print_diagnostics(error.findings)
    print(f"error: {error.message}", file=sys.stderr)
    if error.hint:
        print(f"  help: {error.hint}", file=sys.stderr)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
