"""The files of a plan: the name of each in the build's layout, and what each includes."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from opkit.model.diagnostics import Location
from opkit.model.errors import OpkitError, ReadError
from opkit.model.limits import MAX_INCLUDES
from opkit.read.text import locate, read_bytes

_DIRECTIVE = re.compile(rb'#[ \t]*include[ \t]*(?:"([^"\n\0]+)"|<([^>\n\0]+)>|\w+\b)')


class Include(NamedTuple):
    name: str
    """Empty when a macro gives the name."""
    quoted: bool
    offset: int


class FileTable:
    def __init__(self) -> None:
        self.paths: dict[str, str] = {}
        self.edges: dict[str, set[str]] = {}
        self.is_file = cache(os.path.isfile)
        self.includes_of = cache(_scan)

    def add(self, name: str, path: str) -> str:
        taken = self.paths.setdefault(name, path)
        if taken != path and read_bytes(Path(taken)) != read_bytes(Path(path)):
            message = f"{taken} and {path} would both be staged as {name}"
            raise OpkitError(message, "Rename one of them, or package their operators apart.")
        self.edges.setdefault(name, set())
        return name

    def location(self, path: str, include: Include) -> Location:
        return locate(Path(path), read_bytes(Path(path)), include.offset)


def _scan(path: str) -> tuple[Include, ...]:
    includes = tuple(islice(includes_in(read_bytes(Path(path))), MAX_INCLUDES + 1))
    if len(includes) > MAX_INCLUDES:
        message = f"the file has more #include lines than the limit of {MAX_INCLUDES}"
        raise ReadError(Location(Path(path)), message)
    return includes


def includes_in(content: bytes) -> Iterator[Include]:
    """Conditions are not evaluated, so that the plan holds what any configuration could need."""
    for match in _DIRECTIVE.finditer(content):
        start = match.start()
        before = content[max(0, start - 200) : start].rpartition(b"\n")[2].strip(b" \t\xef\xbb\xbf")
        name = os.fsdecode(match[1] or match[2] or b"")
        if (not before or before.endswith(b"*/")) and not name.startswith("/"):
            yield Include(name, match[2] is None, start)


def headers_beside(path: str) -> list[str]:
    """What a computed `#include` might name: every header at or below the file's folder."""
    walk = os.walk(os.path.dirname(path))
    suffixes = (".h", ".hpp", ".inc", ".inl")
    return sorted(
        f"{parent}/{name}" for parent, _, names in walk for name in names if name.endswith(suffixes)
    )
