"""`validate --fix`: the fixes are found and written under one lock for each project."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from opkit.checks.run import CheckOutcome, CheckRequest, validate
from opkit.edits.changes import Change, Changes
from opkit.edits.lock import locked
from opkit.read.project import root_of


def validate_and_fix(targets: Sequence[Path], directory: Path | None, request: CheckRequest) -> CheckOutcome:
    roots = sorted({root_of(path, directory) for path in targets})
    with ExitStack() as locks:
        for root in roots:
            locks.enter_context(locked(root))
        outcome = validate(targets, directory, request)
        by_root: dict[Path, list[Change]] = {}
        for change in outcome.changes:
            root = roots[0] if len(roots) == 1 else root_of(change.path, directory)
            by_root.setdefault(root, []).append(change)
        for root, changes in by_root.items():
            Changes(root).add(changes).apply()
    return outcome
