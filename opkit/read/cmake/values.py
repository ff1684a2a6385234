"""What CMake makes of a string: a list, a truth value, a number, a version."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable

from opkit.read.cmake.unknown import MARK

_FALSE = frozenset({"", "0", "OFF", "NO", "FALSE", "N", "IGNORE"})
_TRUE = frozenset({"1", "ON", "YES", "TRUE", "Y"})


class CommandError(Exception):
    """A call that CMake refuses. The interpreter adds the location."""


def wrong_arguments(*words: str) -> CommandError:
    return CommandError(f"CMake does not take these arguments for {' '.join(words)[:60]}")


def split(text: str, keep_empty: bool = False) -> list[str]:
    """The items of a list. A semicolon after a backslash or within square brackets does not divide."""
    if ";" not in text:
        return [text] if text else []
    if "\\" not in text and "[" not in text and "]" not in text:
        items = text.split(";")
    else:
        items, depth = [], 0
        pieces: list[str] = []
        for piece in re.split(r"(\\;|[][;])", text):
            if piece == ";" and depth == 0:
                items.append("".join(pieces))
                pieces = []
            else:
                depth += {"[": 1, "]": -1}.get(piece, 0)
                pieces.append(";" if piece == "\\;" else piece)
        items.append("".join(pieces))
    return items if keep_empty or "" not in items else [item for item in items if item]


def is_off(text: str) -> bool:
    return text.upper() in _FALSE or text == "NOTFOUND" or text.endswith("-NOTFOUND")


def is_on(text: str) -> bool:
    return text.upper() in _TRUE


def is_surely_set(marked: str) -> bool:
    """Whether a value with marks is true whatever they stand for."""
    return marked.startswith("/") or any(MARK not in item and not is_off(item) for item in split(marked))


def integer(text: str) -> int:
    if not re.fullmatch(r"\s*[-+]?[0-9]{1,18}", text):
        raise CommandError(f"{text[:40]!r} is not a whole number")
    return int(text)


def compare_versions(left: str, right: str) -> int:
    """Each part is read as `strtoul` reads it, for as long as either version goes on with a digit."""

    def take(text: str) -> tuple[int, str]:
        found = re.match(r"\s*[-+]?[0-9]+", text)
        number, rest = (int(found[0]) % 2**64, text[found.end() :]) if found else (0, text)
        return number, rest.removeprefix(".")

    left, right = left[:400], right[:400]
    while re.match("[0-9]", left) or re.match("[0-9]", right):
        (one, left), (other, right) = take(left), take(right)
        if one != other:
            return 1 if one > other else -1
    return 0


def as_bytes(text: str) -> str:
    """One character for each byte, which is what CMake counts and matches."""
    return text if text.isascii() else os.fsencode(text).decode("latin-1")


def from_bytes(text: str) -> str:
    return text if text.isascii() else os.fsdecode(text.encode("latin-1"))


def by_keyword(arguments: Iterable[str], keywords: Collection[str]) -> dict[str, list[str]]:
    """The values after each keyword that occurs. Those before the first are under the empty key."""
    groups: dict[str, list[str]] = {"": []}
    current = groups[""]
    for argument in arguments:
        if argument in keywords:
            current = groups.setdefault(argument, [])
        else:
            current.append(argument)
    return groups


def first(groups: dict[str, list[str]], *keywords: str) -> str:
    return next((value for keyword in keywords for value in groups.get(keyword, ())), "")
