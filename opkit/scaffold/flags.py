"""The short forms in which flags and prompts give tensors and attributes."""

from __future__ import annotations

import re

from opkit.model.definition import Attribute, Port
from opkit.model.diagnostics import NOWHERE
from opkit.model.errors import UsageError, did_you_mean
from opkit.read.signature import attribute_type, dtype_named, format_named, make_attribute

_KINDS = ("required", "optional", "dynamic")


def parse_tensor(text: str) -> Port:
    """`NAME[:DTYPE,...[:FORMAT,...]][:optional|:dynamic]`"""
    name, *fields = (field.strip() for field in text.split(":"))
    kind = fields.pop().lower() if fields and fields[-1].lower() in _KINDS else "required"
    if len(fields) > 2 or (fields and did_you_mean(fields[-1], _KINDS)):
        hint = "Write NAME[:DTYPES[:FORMATS]][:optional|:dynamic], such as bias:float16,float32:optional."
        raise UsageError(f"cannot read the tensor {text!r}", hint)
    dtypes, formats = (re.findall(r"[^,\s]+", field) for field in [*fields, "", ""][:2])
    return Port(name, kind, tuple(map(dtype_named, dtypes)), tuple(map(format_named, formats)))


def parse_attribute(text: str) -> Attribute:
    """`NAME[:TYPE][=DEFAULT]`. The type is float unless given, and a default makes it optional."""
    head, has_default, default = text.partition("=")
    name, _, kind = (part.strip() for part in head.partition(":"))
    return make_attribute(name, attribute_type(kind or "float", NOWHERE), not has_default, default, NOWHERE)
