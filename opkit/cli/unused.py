"""Naming the source files that a build leaves out."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from opkit.cli.output import count
from opkit.model.diagnostics import display_path
from opkit.plan.accounting import FOR_OTHER_UNITS, Unused


def print_unused(unused: Sequence[Unused]) -> None:
    """A line for each folder and reason. Files of other units are only counted, as they are no surprise."""
    groups: dict[tuple[Path, str], list[str]] = {}
    for path, reason, folder in unused:
        if reason != FOR_OTHER_UNITS:
            groups.setdefault((folder.path, reason), []).append(str(path.relative_to(folder.path)))
    for (place, reason), names in groups.items():
        where = "" if place == Path.cwd() else f" in {display_path(place)}"
        print(f"Not built{where}: {', '.join(names)} ({reason})", file=sys.stderr)
    if others := sum(item.reason == FOR_OTHER_UNITS for item in unused):
        print(
            f"Not built: {count(others, 'file')} for other compute units; --format json names each",
            file=sys.stderr,
        )


def unused_documents(unused: Sequence[Unused], root: Path) -> list[dict[str, str]]:
    return [{"path": os.path.relpath(item.path, root), "reason": item.reason} for item in unused]
