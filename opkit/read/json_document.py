"""A JSON file that can say where each of its values stands."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from opkit.model.diagnostics import Location
from opkit.model.errors import ReadError
from opkit.model.limits import MAX_JSON_VALUES, MAX_NESTING
from opkit.read.text import locate

Keys = tuple[str | int, ...]
"""The way from a document's root to one of its values."""

BOM = b"\xef\xbb\xbf"
_BETWEEN = re.compile(r"[\s,:]*")
_TOKENS = r'"[^"\\]*(?:\\.[^"\\]*)*"?|[\[\]{}]|NaN|-?Infinity'
_NOT_BRACKETS = bytes(set(range(256)) - set(b'[]{}"'))
_DEPTH_STEP = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}
_decode_at = json.JSONDecoder().raw_decode


class Member(NamedTuple):
    """An item of a list, or a key with its value. The numbers are offsets in the text."""

    key: str | int
    start: int
    value_start: int
    end: int


class JsonDocument:
    """Parsing keeps no positions, for speed: they are found again for the few values that need one."""

    def __init__(self, path: Path, content: bytes) -> None:
        self.path = path
        self.content = content
        self._members: dict[int, list[Member]] = {}
        self._last_line = (0, 1)
        self._with_repeats: list[dict[str, Any]] = []
        try:
            self.text = content.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            location = locate(path, error.object, error.start)
            raise ReadError(location, "the file is not UTF-8", "Save it as UTF-8.", "invalid-json") from None
        self.data = self._parse()

    def members(self, start: int) -> list[Member]:
        """What the list or object at an offset holds, repeated keys included."""
        if start not in self._members:
            self._members[start] = list(self._scan(start)) if self.text[start] in "[{" else []
        return self._members[start]

    def find(self, *keys: str | int) -> Member:
        """The value that the keys lead to, or the last one on the way that exists."""
        start = self._skip(0)
        found = Member("", start, start, len(self.text))
        for key in keys:
            members = self.members(found.value_start)
            candidates = members[key : key + 1] if isinstance(key, int) else reversed(members)
            member = next((member for member in candidates if member.key == key), None)
            if member is None:
                break
            found = member
        return found

    def locate(self, *keys: str | int) -> Location:
        return self.location_at(self.find(*keys).start)

    def location_at(self, offset: int) -> Location:
        # Findings mostly come in the file's order, so lines are counted on from the last one.
        counted, line = self._last_line if self._last_line[0] <= offset else (0, 1)
        line += self.text.count("\n", counted, offset)
        self._last_line = (offset, line)
        return Location(self.path, line, offset - self.text.rfind("\n", 0, offset))

    def repeated_keys(self) -> Iterator[tuple[Keys, Member]]:
        """Each member that a later one with the same key overrides, with the way to its object."""
        wanted = set(map(id, self._with_repeats))
        for keys, container in containers(self.data) if wanted else ():
            if id(container) in wanted:
                members = self.members(self.find(*keys).value_start)
                last = {member.key: member for member in members}
                yield from ((keys, member) for member in members if last[member.key] is not member)

    def _parse(self) -> Any:
        brackets = self.content.translate(None, _NOT_BRACKETS).replace(b'""', b"")
        if len(brackets) // 2 + self.content.count(b",") > MAX_JSON_VALUES:
            raise ReadError(
                Location(self.path), f"the file has more values than the limit of {MAX_JSON_VALUES:,}"
            )
        # A quote that is left, or an escaped one, means that a string may mislead the quick count.
        is_doubtful = b'"' in brackets or b'\\"' in self.content
        steps = map(_DEPTH_STEP.__getitem__, brackets)
        if is_doubtful or any(map(MAX_NESTING.__lt__, accumulate(steps))):
            self._check_tokens()
        try:
            return json.loads(self.text, object_pairs_hook=self._object, parse_constant=self._constant)
        except json.JSONDecodeError as error:
            self._refuse(error.pos, *_explain(error))
        except (ValueError, RecursionError):
            self._check_tokens()
            self._refuse(0, "a number has too many digits")

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        fields = dict(pairs)
        if len(fields) != len(pairs):
            self._with_repeats.append(fields)
        return fields

    def _constant(self, name: str) -> NoReturn:
        raise ValueError(name)

    def _check_tokens(self) -> None:
        depth = 0
        for token in re.finditer(_TOKENS, self.text):
            depth += _DEPTH_STEP.get(ord(token[0][0]), 0)
            if depth > MAX_NESTING:
                self._refuse(token.start(), f"the nesting is deeper than the limit of {MAX_NESTING}")
            if token[0][0] in "NI-":
                self._refuse(token.start(), f"JSON has no `{token[0]}`", "Write a finite number, or null.")

    def _refuse(self, offset: int, message: str, hint: str = "") -> NoReturn:
        raise ReadError(self.location_at(offset), f"invalid JSON: {message}", hint, "invalid-json") from None

    def _scan(self, start: int) -> Iterator[Member]:
        offset = self._skip(start + 1)
        index = 0
        while self.text[offset] not in "]}":
            key, value_start = index, offset
            if self.text[start] == "{":
                key, key_end = _decode_at(self.text, offset)
                value_start = self._skip(key_end)
            end = _decode_at(self.text, value_start)[1]
            yield Member(key, offset, value_start, end)
            offset, index = self._skip(end), index + 1

    def _skip(self, offset: int) -> int:
        gap = _BETWEEN.match(self.text, offset)
        return gap.end() if gap else offset


def containers(value: Any, keys: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    """Every list and object in a value, outermost first."""
    pending = [(keys, value)] if isinstance(value, (dict, list)) else []
    while pending:
        keys, value = pending.pop()
        yield keys, value
        items = value.items() if isinstance(value, dict) else enumerate(value)
        pending += [((*keys, key), item) for key, item in items if isinstance(item, (dict, list))][::-1]


def _explain(error: json.JSONDecodeError) -> tuple[str, str]:
    """The cause of a syntax error in the writer's terms, and what to do."""
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos : error.pos + 80]
    if not error.doc.strip():
        return "the file is empty", "Delete it, or fill it in."
    if "\0" in rest:
        return "the file is not UTF-8", "Save it as UTF-8."
    if rest.startswith(("//", "/*", "#")):
        return "JSON has no comments", "Remove the comment."
    if rest.startswith(("<<<<<<<", "=======", ">>>>>>>")):
        return "a merge conflict is unresolved", "Resolve it."
    if (before.endswith(",") and rest.startswith(("]", "}"))) or "trailing comma" in error.msg:
        return "a comma stands before a closing bracket", "Remove the comma."
    if error.msg.startswith("Invalid control") and rest.startswith(("\r", "\n")):
        return "a string is not closed before the end of its line", "Add the closing quote."
    if rest.startswith("'"):
        return "JSON has no single quotes", "Use double quotes."
    if not rest[:1].isascii():
        return f"`{rest[0]}` (U+{ord(rest[0]):04X}) is not JSON punctuation", "Type it again in ASCII."
    if not rest:
        return "the file ends early", "Close every bracket."
    return error.msg[:1].lower() + error.msg[1:].removesuffix(" at").removesuffix(" starting"), ""
