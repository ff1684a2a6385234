"""A kernel in plain C++ for the AI CPU that adds its inputs."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from opkit.model.definition import Port
from opkit.model.dtypes import DTYPES
from opkit.read.signature import Blueprint, refusal
from opkit.scaffold.literals import cpp_literal
from opkit.scaffold.planners.shared import refuse_option
from opkit.scaffold.views import AttributeView, OperatorView

# The others need Eigen's types, which CANN does not supply.
_DTYPES = ("float32", "double", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")


def complete(blueprint: Blueprint) -> Blueprint:
    refuse_option(blueprint, blueprint.expression, "an expression", "elementwise")
    refuse_option(blueprint, blueprint.reduction, "a reduction", "reduce")
    signature = blueprint.signature
    signature = replace(
        signature,
        inputs=signature.inputs or (Port("x1"), Port("x2")),
        outputs=signature.outputs or (Port("y"),),
    )
    stated = next((port.dtypes for port in signature.ports if port.dtypes), ("float32", "int32"))
    return replace(blueprint, signature=signature, dtypes=blueprint.dtypes or stated)


def plan(blueprint: Blueprint, op: OperatorView) -> dict[str, Any]:
    first = op.tensors[0]
    for tensor in op.tensors:
        location = tensor.port.location
        if (
            tensor.kind != "required"
            or tensor.in_place
            or tensor.dtypes != first.dtypes
            or set(tensor.port.formats) != {"ND"}
        ):
            message = f"the aicpu template takes required ND tensors of one dtype, and {tensor.name} differs"
            raise refusal(location, message, "Start from those, then edit the description and the kernel.")
        for dtype in tensor.dtypes:
            if dtype not in _DTYPES:
                raise refusal(
                    location, f"the aicpu template cannot add {dtype}", f"It takes {', '.join(_DTYPES)}."
                )
    return {
        "summary": f"Computes `{' = '.join(tensor.name for tensor in op.outputs)} = "
        f"{' + '.join(tensor.name for tensor in op.inputs)}` on the AI CPU, for tensors of one shape.",
        "types": {DTYPES[dtype].enumerator: DTYPES[dtype].cpp for dtype in first.dtypes},
        "prototype_attributes": list(map(_prototype_attribute, op.attributes)),
    }


def _prototype_attribute(view: AttributeView) -> str:
    kind = (
        "String" if view.attribute.type == "str" else view.attribute.type[0].upper() + view.attribute.type[1:]
    )
    if view.attribute.required:
        return f"REQUIRED_ATTR({view.name}, {kind})"
    return f"ATTR({view.name}, {kind}, {cpp_literal(view.value)})"
