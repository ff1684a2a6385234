"""Operators that gather rows of a tensor by their indexes, or add rows to it. They run as SIMT threads."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from opkit.model.definition import Port
from opkit.model.units import UNITS
from opkit.read.signature import Blueprint, refusal
from opkit.scaffold.abilities import require
from opkit.scaffold.planners.shared import FLOATS, USE_GENERIC, refuse_option, require_plain_tensors
from opkit.scaffold.views import OperatorView

_INDEXES = ("int32", "int64")
_ADDED = (*FLOATS, "int32", "int64")
_GATHERED = (*_ADDED, "int8", "uint8", "int16", "uint16", "uint32", "uint64", "bool")


def _scatters(blueprint: Blueprint) -> bool:
    from opkit.scaffold.templates import find_template

    return bool(find_template(blueprint.template).settings.get("scatters"))


def complete(blueprint: Blueprint) -> Blueprint:
    refuse_option(blueprint, blueprint.expression, "an expression", "elementwise")
    refuse_option(blueprint, blueprint.reduction, "a reduction", "reduce")
    signature, scatters = blueprint.signature, _scatters(blueprint)
    inputs = signature.inputs or (Port("x"), Port("indices"), Port("updates"))[: 3 if scatters else 2]
    if len(inputs) > 1 and not inputs[1].dtypes:
        inputs = (inputs[0], replace(inputs[1], dtypes=("int64",)), *inputs[2:])
    outputs = signature.outputs or (inputs[0] if scatters else replace(inputs[0], name="y"),)
    return replace(blueprint, signature=replace(signature, inputs=inputs, outputs=outputs))


def plan(blueprint: Blueprint, op: OperatorView) -> dict[str, Any]:
    signature, scatters = blueprint.signature, _scatters(blueprint)
    require(blueprint.units, lambda unit: UNITS[unit].is_regbase, "run SIMT threads", signature.location)
    require_plain_tensors(signature)
    counts = (len(op.inputs), len(op.outputs), len(op.attributes))
    if counts != (3 if scatters else 2, 1, 0) or (op.outputs[0].name == op.inputs[0].name) != scatters:
        wanted = (
            "a tensor that it changes, indexes and updates"
            if scatters
            else "a tensor and indexes, and gives one tensor"
        )
        raise refusal(signature.location, f"this template takes {wanted}", USE_GENERIC)
    table, indexes, *others = signature.ports
    for port, allowed in ((table, _ADDED if scatters else _GATHERED), (indexes, _INDEXES)):
        if not set(port.dtypes) <= set(allowed) or set(port.formats) != {"ND"}:
            raise refusal(
                port.location, f"{port.name} must be ND, and one of {', '.join(allowed)}", USE_GENERIC
            )
    for port in others:
        if port.dtypes != table.dtypes:
            raise refusal(port.location, f"{port.name} and {table.name} differ in dtype", USE_GENERIC)

    # The example gives all tensors one shape.
    op.example = None
    place = f"{table.name}[{indexes.name}]"
    summary = (
        f"Adds each row of `{others[0].name}` to `{place}`, in no fixed order, "
        "and skips an index that is out of range."
        if scatters
        else f"The rows `{place}`, with zeros for an index that is out of range."
    )
    return {
        "summary": f"{summary} A negative index counts from the end.",
        "scatters": scatters,
        "attributes": [],
        "uses_tiles": False,
        "uses_registers": True,
    }
