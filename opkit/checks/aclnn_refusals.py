"""The checks that `op_build` makes while it generates an aclnn API."""

from __future__ import annotations

from collections.abc import Iterator

from opkit.model.aclnn import aclnn_parameters
from opkit.model.definition import Definition, Port, Signature
from opkit.model.diagnostics import Location
from opkit.model.reserved import CPP_KEYWORDS

Refusal = tuple[Location, str, str]
"""The place, the fault and its cure."""

_INTEGERS = frozenset(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))
_UNKNOWN_DTYPES = frozenset({"undefined", "hifloat4"})


def refusals(definition: Definition) -> list[Refusal]:
    base = definition.base
    found = [*_of_base(base), *_of_names(base), *_of_groups(definition), *_of_contiguity(base)]
    narrow = [
        position
        for position, port in enumerate(base.inputs)
        if _is_integer_value(port) and set(port.dtypes) - {"int64"}
    ]
    # Units that override nothing share their ports, which need one look.
    checked: set[tuple[int, bool]] = set()
    for unit, signature in definition.units.items():
        # The API lists no dtypes for Kirin, so those are not checked.
        has_dtype_list = not unit.startswith("kirin")
        if (id(signature.inputs), has_dtype_list) not in checked:
            checked.add((id(signature.inputs), has_dtype_list))
            found += _of_contiguity(signature)
            found += _of_twin_rows(signature, narrow)
            if has_dtype_list:
                found += _of_dtypes(signature)
    return list(dict.fromkeys(found))


def _of_base(base: Signature) -> Iterator[Refusal]:
    for port in base.inputs:
        if port.version and (port.param_type != "optional" or port.virtual):
            yield port.location, f"the input `{port.name}` has a Version", "Make it OPTIONAL."
        if port.shape_depends_on_compute:
            fault = f"the input `{port.name}` has OutputShapeDependOnCompute"
            yield port.location, fault, "Move that to an output."
        if port.value_depend and port.scalar:
            yield port.location, f"`{port.name}` is both a scalar and ValueDepend", "Remove one of the two."
        elif port.value_depend:
            yield from _of_value_dtypes(port)
    for port in base.outputs:
        if port.version:
            yield port.location, f"the output `{port.name}` has a Version", "Remove the Version."
        if port.value_depend and not _is_in_place(port, base):
            yield port.location, f"the output `{port.name}` has ValueDepend", "Remove the ValueDepend."
    for item in base.attributes:
        if item.version and item.required:
            yield item.location, f"the attribute `{item.name}` has a Version", "Make it OPTIONAL."
        if item.type == "listListInt":
            yield item.location, f"the attribute `{item.name}` is a ListListInt", "Flatten it to a ListInt."


def _is_in_place(output: Port, base: Signature) -> bool:
    """Whether the API has no parameter for it but that of its input."""
    return output.param_type != "optional" and any(port.name == output.name for port in base.inputs)


def _of_names(base: Signature) -> Iterator[Refusal]:
    parameters = aclnn_parameters(base, max((item.version for item in base.parameters), default=0))
    taken = {parameter.name for parameter in parameters if not parameter.source}
    for _, name, _, source in parameters:
        if source and (name in CPP_KEYWORDS or not name.isidentifier()):
            yield (
                source.location,
                f"`{name}` cannot be the name of a C++ parameter",
                f"Rename `{source.name}`.",
            )
        elif source and name in taken:
            fault = f"two of its parameters would be named `{name}`"
            is_pair = name.endswith("RefOptional")
            cure = "Make the output REQUIRED." if is_pair else f"Rename `{source.name}` or the other one."
            yield source.location, fault, cure
        taken.add(name)


def _of_groups(definition: Definition) -> Iterator[Refusal]:
    for name, location in definition.hccl_groups.items():
        if not any(item.name == name and item.type == "str" for item in definition.base.attributes):
            fault = f"HcclGroup names `{name}`, which is no string attribute"
            yield location, fault, f'Declare Attr("{name}").String().'


def _of_contiguity(signature: Signature) -> Iterator[Refusal]:
    for port in signature.inputs:
        if port.auto_contiguous and port.ignore_contiguous:
            fault = f"`{port.name}` has both AutoContiguous and IgnoreContiguous"
            yield port.location, fault, "Remove one of the two."


def _of_dtypes(signature: Signature) -> Iterator[Refusal]:
    for port in signature.ports:
        if unknown := _UNKNOWN_DTYPES.intersection(port.dtypes):
            yield port.location, f"`{port.name}` has the dtype {min(unknown)}", "Remove those rows."
    for port in signature.inputs:
        if port.value_depend and not port.scalar:
            yield from _of_value_dtypes(port)


def _of_value_dtypes(port: Port) -> Iterator[Refusal]:
    dtypes = set(port.dtypes)
    if not (dtypes <= _INTEGERS or dtypes in ({"float32"}, {"bool"})):
        fault = f"the ValueDepend input `{port.name}` has {', '.join(sorted(dtypes))}"
        yield port.location, fault, "Give it only float32, only bool, or only integers."


def _is_integer_value(port: Port) -> bool:
    return bool(port.value_depend) and _INTEGERS.issuperset(port.dtypes)


def _of_twin_rows(signature: Signature, narrow: list[int]) -> Iterator[Refusal]:
    """The API passes such inputs as arrays of int64, and needs a kernel for that."""
    if not narrow:
        return
    ports = signature.ports
    rows = dict.fromkeys(zip(*(port.dtypes for port in ports), strict=True))
    widened = {position for position, port in enumerate(signature.inputs) if _is_integer_value(port)}
    for row in rows:
        twin = tuple("int64" if position in widened else dtype for position, dtype in enumerate(row))
        position = next((position for position in narrow if row[position] != "int64"), None)
        if position is not None and twin not in rows:
            port = ports[position]
            fault = (
                f"a row has {row[position]} for the ValueDepend input `{port.name}`, and no twin with int64"
            )
            spelled = ", ".join(f"{own.name} {dtype}" for own, dtype in zip(ports, twin, strict=True))
            yield port.location, fault, f"Add the row ({spelled})."
            return
