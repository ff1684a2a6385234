"""The compiler options that name a macro, a header or a folder of headers."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_NAMING = re.compile(r"(-[DUI]|-isystem|-iquote|-idirafter|-include(?!-)|-imacros)\s*(.*)", re.DOTALL)


class Option(NamedTuple):
    words: tuple[str, ...]
    folder: str = ""
    forced: str = ""
    """A file that is read before the source."""
    macro: str = ""
    """The name of one that is defined or undefined."""


def parse_options(options: Iterable[str]) -> Iterator[Option]:
    """A `-I` without a folder, as an unset variable leaves it, is dropped: it would take the next option."""
    pending = list(options)[::-1]
    while pending:
        word = pending.pop()
        if word.startswith("-Wp,") and _NAMING.match(word, 4):
            pending += word.split(",")[:0:-1]
            continue
        match = _NAMING.fullmatch(word)
        if match is None:
            yield Option((word,))
            continue
        flag, path = match.groups()
        if not path and pending and not pending[-1].startswith("-"):
            path = pending.pop()
        if path and flag in ("-include", "-imacros"):
            yield Option((flag, path), forced=path)
        elif path and flag in ("-D", "-U"):
            yield Option((flag + path,), macro=re.split("[=(]", path)[0])
        elif path:
            yield Option((f"-I{path}",) if flag == "-I" else (flag, path), folder=path)


def defines_of(options: Iterable[str]) -> list[str]:
    """The macros that are left defined, each as `NAME` or `NAME=VALUE`."""
    last = {option.macro: option.words[0] for option in parse_options(options) if option.macro}
    return [word[2:] for word in last.values() if word.startswith("-D")]
