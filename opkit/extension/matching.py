"""What the parameters of a hand-written aclnn function mean, as a signature."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from opkit.extension.api_headers import ApiFunction, bare_type
from opkit.model.aclnn import Parameter
from opkit.model.definition import Attribute, Port, Signature
from opkit.model.errors import ReadError
from opkit.model.names import snake_case

TENSORS = ("aclTensor*", "aclTensorList*")
_SCALARS = {"aclScalar*": "scalar", "aclScalarList*": "list"}
_ARRAYS = {"aclIntArray*": "int64", "aclFloatArray*": "float32", "aclBoolArray*": "bool"}
_ATTRIBUTES = {
    **{f"{sign}int{bits}_t": "int" for sign in ("", "u") for bits in (8, 16, 32, 64)},
    "int": "int",
    "size_t": "int",
    "bool": "bool",
    "float": "float",
    "double": "float",
    "char*": "str",
    "aclIntArray*": "listInt",
    "aclFloatArray*": "listFloat",
    "aclBoolArray*": "listBool",
    "aclDataType": "dtype",
}
_SUFFIXES = re.compile(r"(?<=.)(?:Out|Ref)?(?:Optional)?$")

Item = Port | Attribute


class Matched(NamedTuple):
    signature: Signature
    parameters: tuple[Parameter, ...]
    """Each with its source in the signature."""


def as_defined(function: ApiFunction, signature: Signature) -> Matched | None:
    """If it takes exactly what the definition has, whose inference then holds for it.

    They go by name. Only the function that has the operator's own name may also rename them.
    """
    inputs = [port.name for port in signature.inputs]
    items: list[Item] = [
        *signature.inputs,
        *signature.attributes,
        *(port for port in signature.outputs if port.name not in inputs),
    ]
    if len(items) != len(function.parameters):
        return None
    places = [_place_by_name(parameter, items) for parameter in function.parameters]
    if None in places:
        if function.name != f"aclnn{signature.op_type}" or any(
            at not in (None, own) for own, at in enumerate(places)
        ):
            return None
        names = [
            item.name if at is not None else _argument_name(parameter)
            for item, at, parameter in zip(items, places, function.parameters, strict=True)
        ]
        places = list(range(len(items)))
    else:
        names = [item.name for item in items]
    pairs = [
        (parameter, at) for parameter, at in zip(function.parameters, places, strict=True) if at is not None
    ]
    adapted = {at: _adapted(items[at], parameter, names[at]) for parameter, at in pairs}
    fitted = [item for _, item in sorted(adapted.items()) if item]
    if len(set(names)) < len(items) or len(fitted) < len(items):
        return None
    if any(
        _is_written(parameter)
        and at < len(inputs)
        and items[at].name not in (port.name for port in signature.outputs)
        for parameter, at in pairs
    ):
        return None
    renamed = {item.name: name for item, name in zip(items, names, strict=True)}
    outputs = (
        replace(port, name=renamed[port.name], shape_follows=renamed.get(port.shape_follows, ""))
        for port in signature.outputs
    )
    ports, attributes = fitted[: len(inputs)], fitted[len(inputs) :]
    whole = replace(
        signature,
        inputs=tuple(item for item in ports if isinstance(item, Port)),
        attributes=tuple(item for item in attributes if isinstance(item, Attribute)),
        outputs=tuple(outputs),
    )
    return Matched(whole, tuple(parameter._replace(source=fitted[at]) for parameter, at in pairs))


def as_declared(function: ApiFunction, signature: Signature, results: Collection[str]) -> Matched:
    """From the header alone. `results` are the outputs that `opkit.yaml` names.

    aclnn declares outputs const. So without those, all but the inputs of the definition count as written.
    """
    names = [_argument_name(parameter) for parameter in function.parameters]
    pure = [
        port for port in signature.inputs if port.name not in (output.name for output in signature.outputs)
    ]
    is_described = any(name in results for name in names)
    inputs, attributes, outputs, parameters = [], [], [], []
    for parameter, name in zip(function.parameters, names, strict=True):
        kind, is_optional = bare_type(parameter.c_type), parameter.name.endswith("Optional")
        item: Item
        if kind in _ATTRIBUTES:
            item = Attribute(
                name, _ATTRIBUTES[kind], not (is_optional and "*" in kind), location=function.location
            )
            attributes.append(item)
        elif kind in TENSORS or kind in _SCALARS:
            arity = "dynamic" if kind == "aclTensorList*" else "optional" if is_optional else "required"
            item = Port(
                name,
                arity,
                ("undefined",),
                ("ND",),
                scalar=_SCALARS.get(kind, ""),
                location=function.location,
            )
            is_read_only = is_described or _place_by_name(parameter, pure) is not None
            if name not in results:
                inputs.append(item)
            if kind in TENSORS and (name in results or _is_written(parameter) or not is_read_only):
                outputs.append(item)
        else:
            message = (
                f"{function.name} takes {parameter.name} as {parameter.c_type}, and PyTorch has no such type"
            )
            raise ReadError(function.location, message, "Bind it by hand.", "no-schema")
        parameters.append(parameter._replace(source=item))
    whole = Signature(
        function.name, tuple(inputs), tuple(outputs), tuple(attributes), location=function.location
    )
    return Matched(whole, tuple(parameters))


def _argument_name(parameter: Parameter) -> str:
    return snake_case(parameter.name.removesuffix("Optional") or parameter.name)


def _is_written(parameter: Parameter) -> bool:
    is_const = parameter.c_type.startswith("const") and not parameter.name.removesuffix("Optional").endswith(
        ("Ref", "Out")
    )
    return bare_type(parameter.c_type) in TENSORS and not is_const


def _place_by_name(parameter: Parameter, items: Sequence[Item]) -> int | None:
    names = [item.name.replace("_", "").lower() for item in items]
    spellings = (
        parameter.name,
        parameter.name.removesuffix("Optional"),
        _SUFFIXES.sub("", parameter.name, count=1),
    )
    plain = (spelling.replace("_", "").lower() for spelling in spellings)
    return next((names.index(name) for name in plain if name in names), None)


def _adapted(item: Item, parameter: Parameter, name: str) -> Item | None:
    """As the function takes it, or None if it takes something else."""
    kind = bare_type(parameter.c_type)
    if isinstance(item, Attribute):
        return replace(item, name=name) if _ATTRIBUTES.get(kind) == item.type else None
    if kind in TENSORS:
        fits = (kind == "aclTensorList*") == (item.param_type == "dynamic")
        return replace(item, name=name, value_depend="", scalar="") if fits else None
    if kind in _SCALARS:
        return replace(item, name=name, value_depend="", scalar=_SCALARS[kind])
    fits = kind in _ARRAYS and _ARRAYS[kind].rstrip("0123456789") in item.dtypes[0]
    return replace(item, name=name, value_depend="required", scalar="") if fits else None
