"""msopgen's IR JSON, as people write it."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from opkit.model.definition import Attribute, Port, Signature
from opkit.model.diagnostics import Location
from opkit.model.errors import ReadError, did_you_mean
from opkit.model.limits import MAX_NEW_OPERATORS, MAX_PARAMETERS, MAX_ROWS, MAX_SOURCE_BYTES
from opkit.read.json_document import JsonDocument, Keys
from opkit.read.signature import (
    Blueprint,
    attribute_type,
    dtype_named,
    format_named,
    kind_named,
    make_attribute,
    names_of,
    unequal_lists,
)
from opkit.read.text import read_bytes

_OPERATOR_KEYS = ("op", "input_desc", "output_desc", "attr")
_TENSOR_KEYS = ("name", "param_type", "type", "format")
_ATTRIBUTE_KEYS = ("name", "param_type", "type", "default_value")
# Keys that say nothing about a signature. Test cases and older tools add the last few.
_REMARKS = re.compile(
    r"[_$/#].*|language|comments?|desc|description|doc|note|version|framework|shape|value_range"
)
_MEANT = {
    "attr_desc": "attr",
    "inputs": "input_desc",
    "outputs": "output_desc",
    "dtype": "type",
    "default": "default_value",
}

# msopgen's groups, less the members that no Ascend C kernel can take.
_REAL = (
    "float16",
    "float32",
    "double",
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
)
_NUMBERS = (*_REAL, "complex32", "complex64", "complex128")
_GROUPS = {
    "realnumbertype": _REAL,
    "numbertype": _NUMBERS,
    "basictype": _NUMBERS,
    "all": (*_NUMBERS, "bool"),
    "indexnumbertype": ("int32", "int64"),
    "quantizedtype": ("qint8", "quint8", "qint16", "quint16", "qint32"),
}
_MINDSPORE_TYPE = re.compile(r"(BOOL|[IUF]\d+)_(\w+)")
_MINDSPORE_KINDS = {"B": "b", "I": "int", "U": "uint", "F": "float"}
_MINDSPORE_FORMATS = {
    "None": "ND",
    "Default": "ND",
    "5HD": "NC1HWC0",
    "FracZ": "FRACTAL_Z",
    "FracNZ": "FRACTAL_NZ",
    "FracZNLSTM": "FRACTAL_ZN_LSTM",
}


def read_ir(path: Path) -> list[Blueprint]:
    return _Reader(JsonDocument(path, read_bytes(path, MAX_SOURCE_BYTES))).operators()


class _Reader:
    def __init__(self, document: JsonDocument) -> None:
        self.document = document

    def operators(self) -> list[Blueprint]:
        for _, member in self.document.repeated_keys():
            location = self.document.location_at(member.start)
            raise ReadError(location, f"the key {member.key!r} appears twice", "Keep one.")
        data = self.document.data
        if isinstance(data, dict):
            return [self._operator(data, ())]
        items = self._list(data, (), MAX_NEW_OPERATORS)
        if not items:
            raise ReadError(self._at(()), "the file describes no operator")
        return [self._operator(item, (index,)) for index, item in enumerate(items)]

    def _operator(self, value: Any, keys: Keys) -> Blueprint:
        fields = self._object(value, keys, _OPERATOR_KEYS, needed=("op",))
        inputs, outputs, attributes = (
            [
                ((*keys, key, index), item)
                for index, item in enumerate(self._list(fields.get(key), (*keys, key)))
            ]
            for key in _OPERATOR_KEYS[1:]
        )
        ports = [self._port(item, place) for place, item in inputs + outputs]
        if not ports:
            raise ReadError(self._at(keys), "the operator has no tensors", "Add input_desc or output_desc.")
        # One word serves every combination, but a list of one is a list that someone forgot to extend.
        listed = [
            port
            for port, (_, item) in zip(ports, inputs + outputs, strict=True)
            if isinstance(item["type"], list)
        ]
        for port in listed:
            longest = max(ports, key=lambda other: len(other.dtypes))
            if len(port.dtypes) != len(longest.dtypes):
                raise unequal_lists(port, f"{len(port.dtypes)} in `type`", longest, len(longest.dtypes))
        name, op_type = names_of(self._text(fields, keys, "op"))
        signature = Signature(
            op_type,
            tuple(ports[: len(inputs)]),
            tuple(ports[len(inputs) :]),
            tuple(self._attribute(item, place) for place, item in attributes),
            location=self._at((*keys, "op")),
        )
        return Blueprint(name, signature)

    def _port(self, value: Any, keys: Keys) -> Port:
        fields = self._object(value, keys, _TENSOR_KEYS, needed=("name", "type"))
        kind = kind_named(fields.get("param_type") or "required", self._at((*keys, "param_type")))
        port = Port(self._text(fields, keys, "name"), kind, location=self._at((*keys, "name")))
        words = self._words(fields["type"], (*keys, "type"))
        formats = [format_named(*word) for word in self._words(fields.get("format"), (*keys, "format"))]
        if not words:
            raise ReadError(self._at((*keys, "type")), f"{port.name} has no type", "List at least one dtype.")
        if len(words) > 1 and len(formats) not in (0, 1, len(words)):
            raise unequal_lists(port, f"{len(formats)} in `format`", port, len(words))
        count = max(len(words), len(formats))
        rows = [
            row
            for index in range(count)
            for row in _rows(*words[index % len(words)], formats[index % len(formats)] if formats else "ND")
        ]
        return replace(port, dtypes=tuple(row[0] for row in rows), formats=tuple(row[1] for row in rows))

    def _attribute(self, value: Any, keys: Keys) -> Attribute:
        fields = self._object(value, keys, _ATTRIBUTE_KEYS, needed=("name", "type"))
        default = fields.get("default_value")
        usual = "required" if default is None else "optional"
        kind = kind_named(
            fields.get("param_type") or usual, self._at((*keys, "param_type")), "required optional"
        )
        written = fields["type"]
        written = written[0] if isinstance(written, list) and len(written) == 1 else written
        value_type = attribute_type(written, self._at((*keys, "type")))
        name, at_default = self._text(fields, keys, "name"), self._at((*keys, "default_value"))
        attribute = make_attribute(
            name, value_type, kind == "required", None if default == "" else default, at_default
        )
        return replace(attribute, location=self._at((*keys, "name")))

    def _object(
        self, value: Any, keys: Keys, known: tuple[str, ...], needed: tuple[str, ...]
    ) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise ReadError(self._at(keys), "this must be an object", f"Its keys are {', '.join(known)}.")
        for key in value:
            if key not in known and not _REMARKS.fullmatch(key):
                hint = did_you_mean(_MEANT.get(key) or key, known) or f"The keys here are {', '.join(known)}."
                raise ReadError(
                    self._at((*keys, key)), f"unknown key {key[:80]!r}, which msopgen would ignore", hint
                )
        for key in needed:
            if key not in value:
                raise ReadError(self._at(keys), f"this object has no {key!r}", "Add it.")
        return value

    def _list(self, value: Any, keys: Keys, limit: int = MAX_PARAMETERS) -> list[Any]:
        if value is not None and not isinstance(value, list):
            raise ReadError(self._at(keys), "this must be a list", "Put it in square brackets.")
        if len(value or ()) > limit:
            raise ReadError(self._at(keys), f"the list is longer than the limit of {limit}")
        return value or []

    def _words(self, value: Any, keys: Keys) -> list[tuple[str, Location]]:
        """A list of words, or one string, which may hold several with commas."""
        items = self._list([value] if isinstance(value, str) else value, keys, MAX_ROWS)
        at = self._at(keys)
        words = [(word, at) for item in items for word in str(item).split(",") if word.strip()]
        return self._list(words, keys, MAX_ROWS)

    def _text(self, fields: dict[str, Any], keys: Keys, key: str) -> str:
        if not isinstance(fields[key], str):
            raise ReadError(self._at((*keys, key)), f"{key!r} must be a string")
        return str(fields[key]).strip()

    def _at(self, keys: Keys) -> Location:
        return self.document.locate(*keys)


def _rows(word: str, at: Location, layout: str) -> list[tuple[str, str]]:
    """The dtypes and formats that one item of `type` stands for."""
    word = word.strip()
    if found := _MINDSPORE_TYPE.fullmatch(word):
        dtype = dtype_named(_MINDSPORE_KINDS[word[0]] + found[1][1:], at)
        return [(dtype, format_named(_MINDSPORE_FORMATS.get(found[2], found[2]), at))]
    return [(dtype, layout) for dtype in _GROUPS.get(word.lower()) or (dtype_named(word, at),)]
