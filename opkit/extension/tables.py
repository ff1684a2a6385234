"""Bindings and launchers as the `Contents` of `native/binding.h`."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from opkit.cpu.inference.table import definition_table
from opkit.direct.launchers import Launcher
from opkit.extension.api_headers import bare_type
from opkit.extension.bindings import Binding
from opkit.extension.schema import Schema
from opkit.model.cpp_text import c_string
from opkit.model.definition import Attribute, Port
from opkit.model.dtypes import DTYPES
from opkit.model.formats import FORMATS

_FORMS = {
    "aclTensor*": "tensor",
    "aclTensorList*": "tensors",
    "aclScalar*": "scalar",
    "aclScalarList*": "scalars",
    "aclIntArray*": "integers",
    "aclFloatArray*": "reals",
    "aclBoolArray*": "booleans",
    "char*": "text",
    "float": "real",
    "double": "real",
    "bool": "boolean",
    "aclDataType": "dtype",
}
_PLAIN_FORMATS = ("ND", "NCHW", "NHWC", "NCDHW", "NDHWC", "NCL", "HWCN", "DHWCN", "NC")


class BoundLauncher(NamedTuple):
    schema: Schema
    launcher: Launcher
    library: str
    """The name of its file."""


def contents_source(namespace: str, bindings: Sequence[Binding], launchers: Sequence[BoundLauncher]) -> str:
    symbols = [f"opkit_{namespace}_{binding.schema.name}" for binding in bindings]
    dtypes = (f"{{{c_string(dtype.numpy)}, {dtype.code}}}" for dtype in DTYPES.values() if dtype.numpy)
    lines = [
        *(
            f'#include "opkit/{name}.h"'
            for name in ("extension/binding", "inference/rules", "inference/sized")
        ),
        "",
        *(
            definition_table(symbol, binding.subject, binding.extracted.symbols)
            for symbol, binding in zip(symbols, bindings, strict=True)
        ),
        "using namespace opkit::extension;",
        f"const Contents& {contents_function(namespace)}() {{",
        "    static const Contents contents = {",
        f"        {_braced(map(_binding, symbols, bindings), 8)},",
        f"        {_braced(map(_launcher, launchers), 8)},",
        f"        {_braced(dtypes, 8)},",
        f"        {_braced(str(FORMATS[name]) for name in _PLAIN_FORMATS)},",
        "    };",
        "    return contents;",
        "}",
    ]
    return "\n".join(lines) + "\n"


def contents_function(namespace: str) -> str:
    return f"opkit_contents_of_{namespace}"


def _braced(items: Iterable[object], indent: int = 0) -> str:
    return "{" + (",\n " + " " * indent if indent else ", ").join(map(str, items)) + "}"


def _binding(symbol: str, binding: Binding) -> str:
    function, signature = binding.function, binding.subject.signature
    items: list[Port | Attribute] = [*signature.inputs, *signature.attributes, *signature.outputs]
    names = [item.name for item in items]
    first_output = len(items) - len(signature.outputs)
    # An optional tensor that is changed in place is both an input and an output of a generated function.
    order = [
        names.index(item.source.name, first_output if item.role == "output" else 0)
        for item in function.parameters
        if item.source
    ]
    types = [bare_type(item.c_type) for item in function.parameters]
    type_of = {names[index]: kind for index, kind in zip(order, types, strict=True)}
    passed = ("const void*" if "*" in kind else "int" if kind == "aclDataType" else kind for kind in types)
    members = [
        *map(c_string, (binding.schema.name, binding.schema.text)),
        f"&{symbol}",
        _braced((_slot(binding, item, type_of[item.name]) for item in items), 10),
        *map(c_string, (function.name, function.header, ",".join([*types, "uint64_t*", "aclOpExecutor**"]))),
        str(binding.is_generated).lower(),
        _braced(order),
        f"prepare<{', '.join(passed)}>",
    ]
    return _braced(members, 9)


def _slot(binding: Binding, item: Port | Attribute, c_type: str) -> str:
    places = {argument.name: place for place, argument in enumerate(binding.schema.arguments)}
    is_result = any(item is port for port in binding.subject.results)
    members = [
        c_string(item.name),
        f"Form::{_FORMS.get(c_type, 'integer')}",
        -1 if is_result else places[item.name],
    ]
    if isinstance(item, Attribute):
        return _braced([*members, "false", "false", *_range(c_type), *_fallback(item.fallback)])
    inputs = [port for port in binding.subject.signature.inputs if port.name == item.name]
    # Without such a flag, the loader refuses a strided input, and writes a strided output as if dense.
    takes_strides = not binding.is_generated or any(
        port.auto_contiguous or port.ignore_contiguous for port in inputs
    )
    return _braced(
        [*members, *(str(flag).lower() for flag in (item.name in binding.subject.passed, takes_strides))]
    )


def _range(c_type: str) -> tuple[str, str]:
    found = re.fullmatch(r"(u?)int(\d+)_t", {"int": "int32_t", "size_t": "uint64_t"}.get(c_type, c_type))
    unsigned, bits = found.groups() if found else ("", "64")
    return (
        "0" if unsigned else f"INT{bits}_MIN",
        "INT64_MAX" if bits == "64" else f"{unsigned.upper()}INT{bits}_MAX",
    )


def _fallback(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield f"Argument{{{{}}, 0, {{}}, {{}}, {{}}, {c_string(value)}}}"
    elif value is not None:
        numbers = value if isinstance(value, tuple) else (value,)
        if any(isinstance(number, float) for number in numbers):
            yield f"Argument{{{{}}, 'f', {{}}, {_braced(map(_real, numbers))}, {{}}, {{}}}}"
        else:
            integers = ("INT64_MIN" if number == -(2**63) else int(number) for number in numbers)
            yield f"Argument{{{{}}, 'i', {_braced(integers)}, {{}}, {{}}, {{}}}}"


def _real(number: float) -> str:
    return "NAN" if math.isnan(number) else repr(float(number)).replace("inf", "HUGE_VAL")


def _launcher(bound: BoundLauncher) -> str:
    parameters = (
        _braced([c_string(item.name), f"'{item.passing}'", f"'{item.kind}'", item.size])
        for item in bound.launcher.parameters
    )
    texts = (bound.schema.name, bound.schema.text, bound.library, bound.launcher.name)
    return _braced([*map(c_string, texts), _braced(parameters, 10)], 9)
