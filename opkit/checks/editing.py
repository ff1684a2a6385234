"""Changing a JSON file's data while the text of all that did not change stays byte for byte."""

from __future__ import annotations

import itertools
import json
import re
from typing import Any

from opkit.model.kernels import json_text
from opkit.read.json_document import BOM, JsonDocument, Keys, Member, containers


class JsonDraft:
    """Change `data` in place, then take `content()`. A list or object that is moved keeps its text."""

    def __init__(self, document: JsonDocument) -> None:
        self._document = document
        self._text = document.text
        self.data: Any = json.loads(document.text)
        # The objects are held so that their ids stay theirs.
        self._origins = {id(value): (keys, value) for keys, value in containers(self.data)}
        self._laid_out_anew: set[Keys] = set()
        self._around_those: set[Keys] = set()
        self._newline = "\r\n" if "\r\n" in self._text else "\n"
        indent = re.search(r"\n([ \t]+)", self._text)
        self._indent = indent[1] if indent else "  "

    def at(self, keys: Keys) -> Any:
        return _value_at(self.data, keys)

    def set(self, keys: Keys, value: object) -> None:
        self.at(keys[:-1])[keys[-1]] = value

    def rename(self, keys: Keys, name: str) -> None:
        """Gives a member of an object another key, in its place."""
        fields = self.at(keys[:-1])
        items = [(name if key == keys[-1] else key, value) for key, value in fields.items()]
        fields.clear()
        fields.update(items)

    def drop_repeats(self, keys: Keys) -> None:
        """Leaves one member for each key of an object."""
        self._laid_out_anew.add(keys)
        self._around_those.update(keys[:length] for length in range(len(keys) + 1))

    def content(self) -> bytes:
        start, end = self._document.find().start, len(self._text.rstrip())
        text = self._text[:start] + self._render(self.data, "") + self._text[end:]
        return (BOM if self._document.content.startswith(BOM) else b"") + text.encode(
            "utf-8", "backslashreplace"
        )

    def _render(self, value: Any, margin: str | None) -> str:
        """`margin` is the indentation of the line on which the value starts, or None in a one-line list."""
        if id(value) not in self._origins:
            return self._render_new(value, margin)
        keys = self._origins[id(value)][0]
        old, start = _value_at(self._document.data, keys), self._document.find(*keys).value_start
        if keys not in self._around_those and _same(old, value):
            return self._text[start : self._end(keys)]
        members = self._document.members(start)
        if not members or not value:
            return self._render_new(value, margin)
        last = {member.key: member for member in members}
        items = list(value.items() if isinstance(value, dict) else enumerate(value))
        opening = self._text[start : members[0].start]
        inner = opening.rpartition("\n")[2] if "\n" in opening else None

        def render_item(key: Any, item: Any) -> str:
            if key in last and id(item) not in self._origins and _same(old[key], item):
                return self._text[last[key].value_start : last[key].end]
            return self._render(item, inner)

        closing = self._text[members[-1].end : self._end(keys)]
        gaps = [self._text[left.end : right.start] for left, right in itertools.pairwise(members)]
        if list(last) == [key for key, _ in items] and keys not in self._laid_out_anew:
            # Members that a repeated key overrides stay as they are.
            parts = [
                self._label(member) + render_item(member.key, value[member.key])
                if last[member.key] is member
                else self._text[member.start : member.end]
                for member in members
            ]
        else:
            parts = [self._new_label(key, last, members[0]) + render_item(key, item) for key, item in items]
        usual_gap = gaps[-1] if gaps else "," + (opening[1:] or " ")
        gaps = [*gaps, *[usual_gap] * len(parts)][: len(parts) - 1]
        return opening + "".join(part + gap for part, gap in zip(parts, [*gaps, ""], strict=False)) + closing

    def _render_new(self, value: Any, margin: str | None) -> str:
        if margin is None:
            return json.dumps(value, ensure_ascii=False)
        return json_text(value, self._indent).replace("\n", self._newline + margin)

    def _end(self, keys: Keys) -> int:
        return self._document.find(*keys).end if keys else len(self._text.rstrip())

    def _label(self, member: Member) -> str:
        return self._text[member.start : member.value_start]

    def _new_label(self, key: str | int, old: dict[str | int, Member], model: Member) -> str:
        if isinstance(key, int):
            return ""
        if key in old:
            return self._label(old[key])
        return json.dumps(key, ensure_ascii=False) + self._label(model).rpartition('"')[2]


def _value_at(data: Any, keys: Keys) -> Any:
    for key in keys:
        data = data[key]
    return data


def _same(old: object, new: object) -> bool:
    """Python holds 1, 1.0 and true equal, and the kernel compiler does not."""
    return old == new and repr(old) == repr(new)
