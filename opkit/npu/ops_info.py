"""An installed operator's signature, from its ops-info."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from opkit.model.definition import Attribute, Port, Signature
from opkit.packaging.format.files import expecting
from opkit.packaging.format.layout import OPS_INFO

_Info = Mapping[str, Mapping[str, Any]]


def signature_of(op_type: str, info: _Info, vendor: Path) -> Signature:
    """ops-info does not say which inputs aclnn takes as scalars, nor the versions of parameters."""
    with expecting(vendor / OPS_INFO, f"a description of {op_type}"):
        names = filter(None, info.get("attr", {}).get("list", "").split(","))
        attributes = tuple(_attribute(name, info[f"attr_{name}"]) for name in names)
        return Signature(op_type, tuple(_ports(info, "input")), tuple(_ports(info, "output")), attributes)


def _ports(info: _Info, side: str) -> Iterator[Port]:
    for key in takewhile(info.__contains__, (f"{side}{index}" for index in count())):
        port = info[key]
        dtypes = tuple(port["dtype"].split(","))
        formats = tuple(port["format"].split(",")) if "format" in port else ("ND",) * len(dtypes)
        yield Port(
            port["name"],
            port.get("paramType", "required"),
            dtypes,
            formats,
            value_depend=port.get("valueDepend", ""),
            shape_depends_on_compute=port.get("outputShapeDependOnCompute") == "true",
        )


def _attribute(name: str, described: Mapping[str, Any]) -> Attribute:
    kind, text = described["type"], described.get("defaultValue", "")
    if described["paramType"] == "required":
        return Attribute(name, kind)
    if kind == "str":
        return Attribute(name, kind, False, text)
    return Attribute(name, kind, False, json.loads(text.replace("inf", "Infinity").replace("nan", "NaN")))
