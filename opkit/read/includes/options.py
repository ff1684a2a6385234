"""The compiler options that name a header or a folder of headers."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_NAMING = re.compile(r"(-I|-isystem|-iquote|-idirafter|-include(?!-)|-imacros)\s*(.*)", re.DOTALL)


class Option(NamedTuple):
    words: tuple[str, ...]
    folder: str = ""
    forced: str = ""
    """A file that is read before the source."""


def parse_options(options: Iterable[str]) -> Iterator[Option]:
    """A `-I` without a folder, as an unset variable leaves it, is dropped: it would take the next option."""
    pending = list(options)[::-1]
    while pending:
        word = pending.pop()
        match = _NAMING.fullmatch(word)
        if match is None:
            yield Option((word,))
            continue
        flag, path = match.groups()
        if not path and pending and not pending[-1].startswith("-"):
            path = pending.pop()
        if path and flag in ("-include", "-imacros"):
            yield Option((flag, path), forced=path)
        elif path:
            yield Option((f"-I{path}",) if flag == "-I" else (flag, path), folder=path)
