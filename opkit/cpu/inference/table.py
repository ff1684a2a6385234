"""A signature as the `Definition` of `native/inference/infer.h`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from opkit.cpu.inference.rules import dtype_code, shape_code
from opkit.cpu.inference.slicing import DTYPE, SHAPE
from opkit.cpu.inference.subject import Subject
from opkit.model.cpp_text import c_string
from opkit.model.definition import Port
from opkit.model.dtypes import DTYPES
from opkit.model.formats import FORMATS

FUNCTION_TYPES = {SHAPE: "opkit::inference::ShapeFunction", DTYPE: "opkit::inference::DtypeFunction"}
_ATTRIBUTE_TYPES = {
    "int": "integer",
    "bool": "boolean",
    "float": "real",
    "str": "text",
    "listInt": "integers",
    "listBool": "booleans",
    "listFloat": "reals",
    "listListInt": "rows",
    "dtype": "integer",
}


def definition_table(symbol: str, subject: Subject, functions: Mapping[str, str]) -> str:
    """`functions` has the symbol of each step that was derived."""
    signature = subject.signature
    attributes = (
        f"{{{c_string(item.name)}, AttributeType::{_ATTRIBUTE_TYPES[item.type]}}}"
        for item in signature.attributes
    )
    members = [
        c_string(signature.op_type),
        str(signature.row_count),
        _lines(f"{{{_port(port)}}}" for port in signature.inputs),
        _lines(attributes),
        _lines(f"{{{_port(port)}, {_output(port, subject)}}}" for port in signature.outputs),
        *(f"&{functions[step]}" if step in functions else "nullptr" for step in (SHAPE, DTYPE)),
        str(subject.takes_other_dtypes).lower(),
        c_string(subject.soc_family),
    ]
    lines = [
        "using namespace opkit::inference;",
        "using namespace opkit::inference::rules;",
        *(f'extern "C" const {FUNCTION_TYPES[step]} {name};' for step, name in functions.items()),
        f'extern "C" const Definition {symbol} = {{',
        *(f"    {member}," for member in members),
        "};",
    ]
    return "\n".join(lines) + "\n"


def _lines(items: Iterable[str]) -> str:
    return "{" + ",\n     ".join(items) + "}"


def _port(port: Port) -> str:
    dtypes = ", ".join(str(DTYPES[dtype].code) for dtype in port.dtypes)
    formats = ", ".join(str(FORMATS[name]) for name in port.formats)
    return f"{c_string(port.name)}, Arity::{port.param_type}, {{{dtypes}}}, {{{formats}}}"


def _output(port: Port, subject: Subject) -> str:
    if port.name in subject.passed:
        return "true"
    signature, inputs = subject.signature, [item.name for item in subject.signature.inputs]
    shape, dtype = subject.settings.shapes.get(port.name), subject.settings.dtypes.get(port.name)
    codes = [shape and shape_code(shape, signature), dtype and dtype_code(dtype, signature)]
    head = "[]([[maybe_unused]] const Arguments& arguments, [[maybe_unused]] int64_t position)"
    rules = (f"{head} {{ return {code}; }}" if code else "nullptr" for code in codes)
    return ", ".join(
        ["false", str(inputs.index(port.shape_follows) if port.shape_follows in inputs else -1), *rules]
    )
