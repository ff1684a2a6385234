"""opkit's own file of signatures. `schemas/signature.schema.json` describes it."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from opkit.model.definition import Attribute, Port, Signature
from opkit.model.errors import ReadError, UsageError
from opkit.model.units import resolve_unit
from opkit.read.documents import YamlDocument, read_yaml
from opkit.read.json_document import Keys
from opkit.read.signature import (
    Blueprint,
    attribute_type,
    dtype_named,
    format_named,
    make_attribute,
    names_of,
    unequal_lists,
)


def read_signatures(path: Path) -> list[Blueprint]:
    document = read_yaml(path, "signature")
    if "operators" not in document.data:
        return [_operator(document, document.data, ())]
    return [
        _operator(document, fields, ("operators", index))
        for index, fields in enumerate(document.data["operators"])
    ]


def _operator(document: YamlDocument, fields: dict[str, Any], keys: Keys) -> Blueprint:
    at = document.locate(*keys, "name")
    name, op_type = names_of(fields["name"], fields.get("op_type", ""))
    dtypes = _dtypes(document, fields, keys)
    tensors = [
        (item, (*keys, side, index))
        for side in ("inputs", "outputs")
        for index, item in enumerate(fields.get(side, ()))
    ]
    ports = [_port(document, *tensor) for tensor in tensors]
    _check_single_items(ports, [item for item, _ in tensors], dtypes)
    split = len(fields.get("inputs", ()))
    attributes = (
        _attribute(document, item, (*keys, "attributes", index))
        for index, item in enumerate(fields.get("attributes", ()))
    )
    try:
        units = tuple(dict.fromkeys(resolve_unit(unit).name for unit in _items(fields.get("compute_units"))))
    except UsageError as error:
        raise ReadError(document.locate(*keys, "compute_units"), error.message, error.hint) from None
    template = fields.get("template", "")
    return Blueprint(
        name,
        Signature(op_type, tuple(ports[:split]), tuple(ports[split:]), tuple(attributes), location=at),
        category=fields.get("category", ""),
        units=units,
        template=str(document.path.parent / template) if "/" in template else template,
        dtypes=dtypes,
        expression=fields.get("expr", ""),
        reduction=fields.get("reduction", ""),
        expression_location=document.locate(*keys, "expr"),
    )


def _port(document: YamlDocument, item: Any, keys: Keys) -> Port:
    fields = {"name": item} if isinstance(item, str) else item
    formats = enumerate(_items(fields.get("formats")))
    return Port(
        fields["name"],
        fields.get("kind", "required"),
        _dtypes(document, fields, keys),
        tuple(format_named(name, document.locate(*keys, "formats", index)) for index, name in formats),
        location=document.locate(*keys, "name"),
    )


def _check_single_items(ports: list[Port], items: list[Any], dtypes: tuple[str, ...]) -> None:
    """One word serves every combination, but a list of one is a list that someone forgot to extend."""
    rows = [len(port.dtypes or dtypes) for port in ports]
    for port, item in zip(ports, items, strict=True):
        if (
            isinstance(item, dict)
            and isinstance(item.get("dtypes"), list)
            and len(port.dtypes) == 1 < max(rows)
        ):
            raise unequal_lists(port, "1 in `dtypes`", ports[rows.index(max(rows))], max(rows))


def _attribute(document: YamlDocument, fields: dict[str, Any], keys: Keys) -> Attribute:
    kind = attribute_type(fields["type"], document.locate(*keys, "type"))
    at = document.locate(*keys, "name")
    return make_attribute(fields["name"], kind, "default" not in fields, fields.get("default"), at)


def _dtypes(document: YamlDocument, fields: dict[str, Any], keys: Keys) -> tuple[str, ...]:
    names = enumerate(_items(fields.get("dtypes")))
    return tuple(dtype_named(name, document.locate(*keys, "dtypes", index)) for index, name in names)


def _items(value: str | list[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else value or []
