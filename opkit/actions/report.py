"""A build in plain text."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Iterable

from opkit.actions.graph import Action, expand
from opkit.actions.results import Result
from opkit.actions.runner import Progress


def progress_line(progress: Progress, explain: bool = False) -> str:
    """Empty unless a command has just ended."""
    result = progress.result
    if result is None or not result.ran:
        return ""
    ending = ": FAILED" if result.problem else f": {result.reason}" if explain else ""
    return f"[{progress.done}/{progress.total}] {result.action.name}{ending}"


def print_progress(progress: Progress) -> None:
    if line := progress_line(progress):
        print(line, file=sys.stderr, flush=True)


def command_line(action: Action) -> str:
    """As one would type it in the action's folder."""

    def quote(text: str) -> str:
        return shlex.quote(expand(text, ".", sys.executable))

    settings = (f"{name}={quote(value)}" for name, value in action.environment.items())
    return " ".join([*settings, *map(quote, (*action.launcher, *action.command))])


def slowest_kernels(results: Iterable[Result], number: int) -> list[Result]:
    kernels = (result for result in results if result.action.kind == "kernel")
    return sorted(kernels, key=lambda result: -result.seconds)[:number]
