"""Questions to the file system and the environment, as `os` asks them, which a recording can hear.

All code that reads a project asks here. What was built from the answers is current while they hold.
"""

from __future__ import annotations

import glob as _glob
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from enum import Enum
from pathlib import Path
from typing import Protocol, Union

AnyPath = Union[str, "os.PathLike[str]"]


class Question(str, Enum):
    CONTENT = "content"
    KIND = "kind"
    """Whether a path is a file, a folder, a link or nothing."""
    LISTING = "listing"
    FOUND = "found"
    """Which of some names a folder has."""
    REAL_PATH = "real path"
    VARIABLE = "variable"
    VARIABLES = "variables"
    """All whose names match a pattern."""


class Recording(Protocol):
    def note(self, question: Question, subject: str) -> None: ...

    def merge(self, answers: Mapping[str, str]) -> None: ...


recording: ContextVar[Recording | None] = ContextVar("recording", default=None)


def note(question: Question, path: AnyPath) -> None:
    """Comes before the access itself, so that a change between the two counts as one after both."""
    if (listener := recording.get()) is not None:
        listener.note(question, os.path.join("" if os.path.isabs(path) else os.getcwd(), path))


def _of_kind(test: Callable[[AnyPath], bool]) -> Callable[[AnyPath], bool]:
    def heard(path: AnyPath) -> bool:
        if recording.get() is not None:
            note(Question.KIND, path)
        return test(path)

    return heard


exists = _of_kind(os.path.exists)
lexists = _of_kind(os.path.lexists)
isfile = _of_kind(os.path.isfile)
isdir = _of_kind(os.path.isdir)
islink = _of_kind(os.path.islink)


def realpath(path: AnyPath) -> str:
    note(Question.REAL_PATH, path)
    return os.path.realpath(path)


def listdir(folder: AnyPath) -> list[str]:
    note(Question.LISTING, folder)
    return os.listdir(folder)


def entries(folder: AnyPath) -> list[os.DirEntry[str]]:
    note(Question.LISTING, folder)
    with os.scandir(folder) as found:
        return list(found)


def walk(
    top: AnyPath, onerror: Callable[[OSError], object] | None = None
) -> Iterator[tuple[str, list[str], list[str]]]:
    note(Question.LISTING, top)
    for parent, folders, names in os.walk(top, onerror=onerror):
        yield parent, folders, names
        for name in folders if recording.get() is not None else ():
            note(Question.LISTING, f"{parent}/{name}")


def glob(folder: AnyPath, pattern: str) -> list[Path]:
    """What matches below a folder, in order. `**` stands for any depth."""
    start = _glob.escape(os.fspath(folder))
    if recording.get() is not None:
        parts = pattern.split("/")
        for depth, part in enumerate(parts):
            above = parts[: depth + (part == "**")]
            for place in _glob.glob(os.path.join(start, "/".join([*above, ""])), recursive=True):
                note(Question.LISTING, place)
    return list(map(Path, sorted(_glob.glob(os.path.join(start, pattern), recursive=True))))


def variable(name: str) -> str:
    """Empty when it is not set."""
    if (listener := recording.get()) is not None:
        listener.note(Question.VARIABLE, name)
    return os.environ.get(name, "")


def variables(pattern: str) -> dict[str, str]:
    if (listener := recording.get()) is not None:
        listener.note(Question.VARIABLES, pattern)
    return matching_variables(pattern)


def matching_variables(pattern: str) -> dict[str, str]:
    return {name: os.environ[name] for name in sorted(filter(re.compile(pattern).fullmatch, os.environ))}
