"""YAML files with a schema, read so that every complaint has a line."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import yaml

from opkit.model.diagnostics import Location
from opkit.model.errors import ReadError, did_you_mean
from opkit.model.limits import MAX_NESTING, MAX_SOURCE_BYTES, MAX_YAML_VALUES
from opkit.model.resources import load_schema
from opkit.read.text import read_text

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# A date is no JSON value, and here it is always meant as text.
_SCALAR_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("int", "float", "bool", "null")}


@dataclass(frozen=True)
class YamlDocument:
    path: Path
    data: Any
    node: yaml.Node | None

    def locate(self, *keys: str | int) -> Location:
        """The place of the value that the keys lead to, or of the nearest one that exists."""
        node = place = self.node
        for key in keys:
            if isinstance(node, yaml.MappingNode):
                place, node = next((pair for pair in node.value if pair[0].value == key), (place, None))
            elif isinstance(node, yaml.SequenceNode) and isinstance(key, int) and key < len(node.value):
                place = node = node.value[key]
        return _at(self.path, place.start_mark if place else None)


def read_yaml(path: Path, schema_name: str) -> YamlDocument:
    document = parse_yaml(path)
    check_schema(document, schema_name)
    return document


def parse_yaml(path: Path) -> YamlDocument:
    text = read_text(path, MAX_SOURCE_BYTES)
    try:
        _check_size(path, text)
        node = yaml.compose(text, _Loader)
    except yaml.MarkedYAMLError as error:
        lines = text.splitlines()[error.problem_mark.line :][:1] if error.problem_mark else []
        hint = "YAML does not allow tabs for indentation. Use spaces." if "\t" in "".join(lines) else ""
        raise ReadError(_at(path, error.problem_mark), f"invalid YAML: {error.problem}", hint) from None
    except yaml.YAMLError as error:
        raise ReadError(Location(path), f"invalid YAML: {str(error).splitlines()[0]}") from None
    return YamlDocument(path, _Builder(path).build(node) if node else {}, node)


def check_schema(document: YamlDocument, schema_name: str) -> None:
    import jsonschema_rs

    schema = load_schema(schema_name)
    if jsonschema_rs.is_valid(schema, document.data):
        return
    # The slower library words errors better, so only files that fail pay for it.
    import jsonschema

    errors = jsonschema.validators.validator_for(schema)(schema).iter_errors(document.data)
    error: Any = jsonschema.exceptions.best_match(islice(errors, 100))
    if error is None:
        raise ReadError(document.locate(), f"the file does not match {schema_name}.schema.json")
    keys = list(error.absolute_path)
    if error.validator == "additionalProperties":
        known = list(error.schema.get("properties", ()))
        key = next(key for key in error.instance if key not in known)
        hint = did_you_mean(key, known) or f"The keys here are: {', '.join(known)}."
        raise ReadError(document.locate(*keys, key), f"unknown key {key!r}", hint)
    hint = (
        did_you_mean(str(error.instance), map(str, error.validator_value))
        if error.validator == "enum"
        else ""
    )
    prefix = f"{'.'.join(map(str, keys))}: " if keys else ""
    message = error.message if len(error.message) < 300 else f"this value breaks the rule {error.validator!r}"
    raise ReadError(document.locate(*keys), prefix + message, hint or error.schema.get("description", ""))


def _check_size(path: Path, text: str) -> None:
    """Refuse from the stream of events, since composing recurses in C."""
    depth = 0
    for number, event in enumerate(yaml.parse(text, _Loader)):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        _check_limits(path, event.start_mark, depth, number)


def _check_limits(path: Path, mark: Any, depth: int, values: int) -> None:
    if depth > MAX_NESTING:
        raise ReadError(_at(path, mark), f"the file is nested deeper than the limit of {MAX_NESTING}")
    if values > MAX_YAML_VALUES:
        raise ReadError(_at(path, mark), f"the file has more values than the limit of {MAX_YAML_VALUES:,}")


class _Builder:
    """Turns nodes into JSON values. It counts them again, because aliases multiply."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.values = 0
        self.constructor = yaml.constructor.SafeConstructor()

    def build(self, node: yaml.Node, depth: int = 0) -> Any:
        self.values += 1
        _check_limits(self.path, node.start_mark, depth, self.values)
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, depth + 1) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, depth + 1)
        try:
            return self.constructor.construct_object(node) if node.tag in _SCALAR_TAGS else node.value
        except (ValueError, LookupError):
            raise ReadError(_at(self.path, node.start_mark), "this value cannot be read") from None

    def _mapping(self, node: yaml.MappingNode, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise ReadError(_at(self.path, key.start_mark), "a key must be plain text")
            if key.value in own:
                raise ReadError(_at(self.path, key.start_mark), f"the key {key.value!r} appears twice")
            built = self.build(value, depth)
            if key.value == "<<" and isinstance(built, dict):
                merged |= built
            else:
                own[key.value] = built
        return merged | own


def _at(path: Path, mark: Any) -> Location:
    return Location(path, mark.line + 1, mark.column + 1) if mark else Location(path)
