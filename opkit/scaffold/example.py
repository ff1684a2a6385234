"""The statements of the example that calls an operator through its generated aclnn API."""

from __future__ import annotations

from typing import Any, NamedTuple

from opkit.model.definition import Attribute, Port, Signature
from opkit.model.dtypes import DTYPES
from opkit.model.formats import FORMATS
from opkit.model.names import camel_case, snake_case
from opkit.read.signature import example_value
from opkit.scaffold.literals import cpp_literal

_SHAPE = (8, 32)
# The host has no 16-bit floats: these are the bits of 1.0.
_ONES = {"float16": "0x3C00", "bfloat16": "0x3F80"}
_HOST_TYPES = {"float32": "float", "double": "double", "complex128": "long double"}
_ARRAYS = {"listInt": ("Int", "int64_t"), "listFloat": ("Float", "float"), "listBool": ("Bool", "bool")}
_ACL_FORMATS = ("NCHW", "NHWC", "ND", "NC1HWC0", "FRACTAL_Z", "HWCN", "NDHWC", "FRACTAL_NZ", "NCDHW", "NC")


class Example(NamedTuple):
    stem: str
    setup: list[str]
    arguments: list[str]
    teardown: list[str]


def aclnn_example(signature: Signature, *, drops_last_axis: bool = False) -> Example:
    """The arguments are the inputs, the attributes, then the outputs that are not in place."""
    example = Example(snake_case(signature.op_type), [], [], [])
    first = signature.ports[0]
    row = first.dtypes.index("float32") if "float32" in first.dtypes else 0
    inputs = {port.name for port in signature.inputs}
    for port in signature.inputs:
        _add_tensor(example, port, row, _SHAPE, _ONES.get(port.dtypes[row], "1"))
    for attribute in signature.attributes:
        _add_attribute(example, attribute)
    for port in signature.outputs:
        if port.name not in inputs:
            _add_tensor(example, port, row, _SHAPE[:-1] if drops_last_axis else _SHAPE, "0")
    for port in reversed(signature.outputs):
        is_real = port.dtypes[row] in _HOST_TYPES
        pattern, cast = ("%g", "double") if is_real else ("0x%llx", "unsigned long long")
        value = f"static_cast<{cast}>({camel_case(port.name)}Data.First())"
        example.teardown.insert(0, f'std::printf("{port.name}[0] = {pattern}\\n", {value});')
    return example


def passable_value(attribute: Attribute) -> Any:
    """The default, or an example where there is none or it is an empty list, which aclnn refuses."""
    is_empty_array = attribute.type in _ARRAYS and not attribute.default
    return example_value(attribute.type) if attribute.required or is_empty_array else attribute.default


def _add_tensor(example: Example, port: Port, row: int, shape: tuple[int, ...], value: str) -> None:
    name, dtype, layout = camel_case(port.name), DTYPES[port.dtypes[row]], port.formats[row]
    host_type = _HOST_TYPES.get(dtype.name, f"uint{max(dtype.bits, 8)}_t")
    # ACL numbers dtypes and formats as GE does, but names only some of them.
    acl_dtype = (
        dtype.enumerator.replace("DT_", "ACL_")
        if dtype.name not in ("int2", "uint1")
        else f"static_cast<aclDataType>({dtype.code})"
    )
    acl_format = (
        f"ACL_FORMAT_{layout}" if layout in _ACL_FORMATS else f"static_cast<aclFormat>({FORMATS[layout]})"
    )
    example.setup.append(
        f"DeviceTensor<{host_type}> {name}Data({cpp_literal(shape)}, {acl_dtype}, {acl_format}, {value});"
    )
    if port.param_type == "dynamic":
        example.setup.append(f"aclTensorList* {name}List = {name}Data.ReleaseAsList();")
        example.teardown.append(f"aclDestroyTensorList({name}List);")
    example.arguments.append(f"{name}List" if port.param_type == "dynamic" else f"{name}Data.tensor")


def _add_attribute(example: Example, attribute: Attribute) -> None:
    name = f"{camel_case(attribute.name)}Attr"
    value = passable_value(attribute)
    if attribute.type in _ARRAYS:
        kind, item = _ARRAYS[attribute.type]
        example.setup.append(f"const {item} {name}Items[] = {cpp_literal(value)};")
        example.setup.append(f"acl{kind}Array* {name} = aclCreate{kind}Array({name}Items, {len(value)});")
        example.teardown.append(f"aclDestroy{kind}Array({name});")
    elif attribute.type == "str":
        example.setup.append(f"char {name}[] = {cpp_literal(value)};")
    else:
        cpp_type = {"int": "int64_t", "float": "double", "bool": "bool"}[attribute.type]
        example.setup.append(f"const {cpp_type} {name} = {cpp_literal(value)};")
    example.arguments.append(name)
