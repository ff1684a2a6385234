"""A signature as `op_build` writes it: a section of the ops-info ini file, and the JSON object made of it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from opkit.model.definition import Port, Signature
from opkit.model.dtypes import DTYPES

_UNNAMED = frozenset(name for name, dtype in DTYPES.items() if not dtype.in_ops_info)


def dtype_name(dtype: str) -> str:
    return "unknow" if dtype in _UNNAMED else dtype


def attribute_text(value: Any) -> str:
    """A default value as C++ streams print it."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, (tuple, list)):
        return f"[{','.join(map(attribute_text, value))}]"
    return str(value)


def _dtypes(dtypes: tuple[str, ...]) -> str:
    return ",".join(dtypes if _UNNAMED.isdisjoint(dtypes) else map(dtype_name, dtypes))


def _port(port: Port) -> dict[str, str]:
    fields = {
        "name": port.name,
        "dtype": _dtypes(port.dtypes),
        "for_bin_dtype": _dtypes(port.query_dtypes),
        "format": ",".join(port.formats),
        "for_bin_format": ",".join(port.query_formats),
        "unknownshape_format": ",".join(port.unknown_shape_formats),
        "shape": "all",
        "paramType": port.param_type,
        "virtual": ("true" if port.virtual else ""),
        "valueDepend": port.value_depend,
        "initValue": port.init_value,
        "outputShapeDependOnCompute": ("true" if port.shape_depends_on_compute else ""),
    }
    return {key: value for key, value in fields.items() if value}


def _groups(signature: Signature) -> Iterable[tuple[str, dict[str, str]]]:
    for side, ports in (("input", signature.inputs), ("output", signature.outputs)):
        for index, port in enumerate(ports):
            yield f"{side}{index}", _port(port)
    if signature.attributes:
        yield "attr", {"list": ",".join(attribute.name for attribute in signature.attributes)}
    for attribute in signature.attributes:
        fields = {"type": attribute.type, "value": "all", "paramType": "required"}
        if not attribute.required:
            fields.update(paramType="optional", defaultValue=attribute_text(attribute.default))
        yield f"attr_{attribute.name}", fields
    for key, value in signature.settings.items():
        group, _, name = key.partition(".")
        yield group, {name: value}


def ops_info(signature: Signature) -> dict[str, dict[str, str]]:
    """The operator's object in `aic-<unit>-ops-info.json`."""
    info: dict[str, dict[str, str]] = {}
    for group, fields in _groups(signature):
        # CANN's script strips the end of each line.
        info.setdefault(group, {}).update({name: value.rstrip() for name, value in fields.items()})
    return info


def ops_info_ini(signature: Signature) -> str:
    """The operator's section in `aic-<unit>-ops-info.ini`, from its `[OpType]` line to its last newline."""
    lines = (
        f"{group}.{name}={value}\n" for group, fields in _groups(signature) for name, value in fields.items()
    )
    return f"[{signature.op_type}]\n{''.join(lines)}"
