"""A change is written down before it begins. Until that record is removed, it can be taken back."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args, get_type_hints

from opkit.edits.lock import JOURNAL
from opkit.edits.steps import ChangedMeanwhileError, Step, Write, fill
from opkit.model.diagnostics import display_path
from opkit.model.durability import flush
from opkit.model.errors import OpkitError

_HEADING = b"opkit journal 1. The next opkit command in this folder takes these steps back.\n"
_KINDS = {kind.__name__: kind for kind in get_args(Step)}


def run(root: Path, steps: Sequence[Step], confirm: Callable[[], None]) -> None:
    """The caller holds the project's lock. `confirm` looks at the result, and raises to refuse it."""
    begun: list[Step] = []
    try:
        _write(root, steps)
        for step in steps:
            begun.append(step)
            try:
                step.run()
            except ChangedMeanwhileError:
                begun.pop()
                raise
        confirm()
        _flush_folders(steps)
        os.unlink(root / JOURNAL)
    except BaseException as error:
        _take_back(root, begun)
        if not isinstance(error, OSError):
            raise
        place = display_path(Path(error.filename or (begun[-1].path if begun else root / JOURNAL)))
        message = f"nothing was changed, because {place} cannot be written: {error.strerror}"
        raise OpkitError(message) from None
    # The change is whole either way.
    with suppress(OSError):
        flush([root])


def recover(root: Path) -> None:
    """Takes back the change of a command that was killed. The caller holds the project's lock."""
    path = root / JOURNAL
    status = os.lstat(path)
    if status.st_uid != os.geteuid():
        message = f"a command of another user was cut short, and left {display_path(path)}"
        raise OpkitError(message, "That user can take it back with `opkit list`.")
    content = path.read_bytes() if path.is_file() else b"?"
    foreign = OpkitError(f"{display_path(path)} is not a journal of this opkit", "Move it away.")
    if not _HEADING.startswith(content[: len(_HEADING)].rstrip(b"\0")):
        raise foreign
    try:
        document = json.loads(content[len(_HEADING) :])
    except ValueError:
        # No step begins before the journal is whole.
        return path.unlink()
    try:
        steps = [_step(root, *fields) for fields in document["steps"]]
    except (LookupError, TypeError, ValueError, AttributeError):
        raise foreign from None
    _take_back(root, steps, is_copy=document.get("inode") != status.st_ino)
    print(f"note: a change in {root} was cut short, and has been taken back", file=sys.stderr)
    return None


def _write(root: Path, steps: Sequence[Step]) -> None:
    def plain(value: object) -> str:
        return value.decode("latin-1") if isinstance(value, bytes) else os.path.relpath(str(value), root)

    with open(
        os.open(root / JOURNAL, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb", buffering=0
    ) as file:
        rows = [(type(step).__name__, *step) for step in steps]
        document = {"inode": os.fstat(file.fileno()).st_ino, "steps": rows}
        fill(file, _HEADING + json.dumps(document, default=plain).encode())
    flush([root])


def _step(root: Path, name: str, *values: Any) -> Step:
    readers: dict[type, Callable[[Any], object]] = {
        Path: lambda text: Path(os.path.normpath(root / text)),
        bytes: lambda text: text.encode("latin-1"),
    }
    kinds = get_type_hints(_KINDS[name]).values()
    step: Step = _KINDS[name](
        *(readers.get(kind, kind)(value) for kind, value in zip(kinds, values, strict=True))
    )
    return step


def _take_back(root: Path, steps: Sequence[Step], *, is_copy: bool = False) -> None:
    left = []
    try:
        for step in reversed(steps):
            if is_copy:
                _require_inside(root, step)
            try:
                step.undo()
            except ChangedMeanwhileError as error:
                left.append(display_path(error.path))
        _flush_folders(steps)
        (root / JOURNAL).unlink(missing_ok=True)
    except OSError as error:
        raise OpkitError(
            f"a change in {root} is half made, and cannot be taken back now: {error.strerror}",
            "Mend that. The next opkit command in the project takes it back.",
        ) from None
    if left:
        raise OpkitError(
            f"an unfinished change was taken back, except in what was edited meanwhile: {', '.join(left)}",
            "Look whether a part of the change is left there.",
        )


def _require_inside(root: Path, step: Step) -> None:
    """A journal that came with a copy of the tree, as with a download, may reach only what that holds."""
    top = Path(os.path.realpath(root))
    for path in (value for value in step if isinstance(value, Path)):
        real = Path(os.path.realpath(path)) if isinstance(step, Write) else path.parent.resolve() / path.name
        if not real.is_relative_to(top) or ".git" in real.relative_to(top).parts:
            message = f"{display_path(root / JOURNAL)} was copied here, and names {real}"
            raise OpkitError(message, "Run opkit in the tree that it came from, and copy that again.")


def _flush_folders(steps: Sequence[Step]) -> None:
    moves = [step for step in steps if not isinstance(step, Write)]
    folders = {path.parent for step in moves for path in step if isinstance(path, Path)}
    flush(sorted(filter(Path.is_dir, folders)))
