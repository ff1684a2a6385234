"""Marks for what cannot be known without running something.

A mark is a stretch of text inside a value, so it travels through variables and lists as other text does.
It holds its own origin. An *opaque* mark stands for any text. A *maybe* mark starts a list item whose text
is known, but which may be absent.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path

from opkit.model.diagnostics import Location
from opkit.model.errors import ReadError

MARK = "\0"
"""Starts every mark. No CMake file holds it."""
_OPAQUE, _MAYBE = "\1", "\2"
ANY_MARK = re.compile("\0([0-9a-f]*)[\1\2]")
_MAYBE_MARKS = re.compile("(?:\0[0-9a-f]*\2)*")


class NeedsParents(Exception):
    """A folder's files cannot be evaluated without those above them."""


def new_mark(location: Location, cause: str) -> str:
    """`cause` completes "depends on"."""
    origin = f"{location.line}\0{location.column}\0{location.path}\0{shown(cause)}"
    return MARK + os.fsencode(origin).hex() + _OPAQUE


def mark_in(*texts: str) -> str:
    """The first mark in any of them, as an opaque one. Empty if all is known."""
    for text in texts:
        if MARK in text and (found := ANY_MARK.search(text)):
            return found[0][:-1] + _OPAQUE
    return ""


def maybe(items: Iterable[str], mark: str) -> list[str]:
    return [item if item.startswith(MARK) else mark[:-1] + _MAYBE + item for item in items]


def if_present(item: str) -> str:
    """What an item that may be absent is when it is there."""
    return _MAYBE_MARKS.sub("", item, count=1) if item.startswith(MARK) else item


def shown(text: str) -> str:
    """For a message, in which a mark may have been cut short or quoted."""
    return re.sub(r"(\x00|\\x00)[0-9a-f]*([\x01\x02]|\\x0[12])?", "...", if_present(text))


def refusal(subject: str, marked: str, location: Location | None = None) -> ReadError:
    """For an unknown value that counts. With no `location`, the error is at the value's origin."""
    line, column, path, cause = os.fsdecode(bytes.fromhex(mark_in(marked)[1:-1])).split("\0")
    origin = Location(Path(path), int(line), int(column))
    where = "" if location in (None, origin) else f" ({origin})"
    hint = "opkit runs none of a tree's programs. State the value with set(), or take the condition away."
    return ReadError(location or origin, f"{subject} depends on {cause}{where}", hint)
