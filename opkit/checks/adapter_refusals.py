"""What keeps CANN from writing a working Python adapter, through which it compiles a kernel."""

from __future__ import annotations

import keyword
import math
import re
from collections.abc import Iterator, Sequence

from opkit.checks.aclnn_refusals import Refusal
from opkit.model.definition import Attribute, Signature
from opkit.model.reserved import ADAPTER_VARIABLES

_STRING_BODY = re.compile(r'(?:[^"\\]|\\.)*')


def refusals(signatures: Sequence[Signature]) -> Iterator[Refusal]:
    """The signatures are those of one definition, so they have the same attributes."""
    for signature in signatures:
        if not _is_python_name(name := signature.op_interface):
            cure = 'Name another entry function with ExtendCfgInfo("opInterface.value", ...).'
            yield signature.location, f"`{name}` cannot be the name of a Python function", cure
    for signature in {id(signature.inputs): signature for signature in signatures}.values():
        for port in signature.inputs:
            if port.init_value:
                yield port.location, f"the input `{port.name}` has InitValue", "Only an output can have one."
        for port in signature.ports:
            if not port.name.isidentifier():
                yield port.location, f"`{port.name}` is not a name in Python or C++", "Rename it."
    for item in signatures[0].attributes:
        # The adapter calls `len` on each list of tensors.
        hides_len = item.name == "len" and any(
            port.param_type == "dynamic" for signature in signatures for port in signature.ports
        )
        if not _is_python_name(item.name) or item.name in ADAPTER_VARIABLES or hides_len:
            fault = f"CANN's Python adapter cannot take an attribute named `{item.name}`"
            yield item.location, fault, "Rename it."
        if not item.required:
            yield from _of_default(item)


def _is_python_name(name: str) -> bool:
    return name.isidentifier() and not keyword.iskeyword(name)


def _of_default(item: Attribute) -> Iterator[Refusal]:
    fault = f"CANN pastes the default of `{item.name}` into Python, where it is not a value"
    if item.type == "str":
        # The generator reads the default up to the first `=`.
        if not _STRING_BODY.fullmatch(item.default.partition("=")[0]):
            yield item.location, fault, "Choose one without quotes and backslashes."
    elif item.type in ("float", "listFloat"):
        numbers = item.default if item.type == "listFloat" else (item.default,)
        if not all(map(math.isfinite, numbers)):
            yield item.location, fault, "Choose a finite one, or make the attribute REQUIRED."
