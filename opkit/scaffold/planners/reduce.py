"""Operators that reduce the last axis of one tensor."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from opkit.model.definition import Port
from opkit.read.signature import Blueprint, choice, refusal
from opkit.scaffold.abilities import require_dtype, require_feature
from opkit.scaffold.example import aclnn_example
from opkit.scaffold.planners.shared import (
    FLOATS,
    USE_GENERIC,
    kernel_forms,
    refuse_option,
    require_plain_tensors,
)
from opkit.scaffold.views import OperatorView, unused_name

# The Reduce* call, and the elementwise call that folds two tiles.
REDUCTIONS = {"sum": ("Sum", "Add"), "mean": ("Sum", "Add"), "max": ("Max", "Max"), "min": ("Min", "Min")}


def complete(blueprint: Blueprint) -> Blueprint:
    refuse_option(blueprint, blueprint.expression, "an expression", "elementwise")
    signature = blueprint.signature
    inputs = signature.inputs or (Port("x"),)
    outputs = signature.outputs or (Port(unused_name("y", [inputs[0].name], "_out")),)
    known = {name: name for name in REDUCTIONS}
    return replace(
        blueprint,
        signature=replace(signature, inputs=inputs, outputs=outputs),
        reduction=choice(blueprint.reduction or "sum", known, "reduction", signature.location),
    )


def plan(blueprint: Blueprint, op: OperatorView) -> dict[str, Any]:
    signature, at = blueprint.signature, blueprint.signature.location
    require_plain_tensors(signature)
    if len(op.inputs) != 1 or len(op.outputs) != 1 or op.outputs[0].in_place:
        raise refusal(
            at, "the reduce template has one input and one output, which is not in place", USE_GENERIC
        )
    for index, attribute in enumerate(signature.attributes):
        if (
            index
            or attribute.type != "bool"
            or attribute.name.replace("_", "") not in ("keepdim", "keepdims")
        ):
            message = (
                f"the reduce template has no use for {attribute.name}: its one attribute is a bool keep_dims"
            )
            raise refusal(attribute.location, message, USE_GENERIC)
    for port in signature.ports:
        for dtype, layout in zip(port.dtypes, port.formats, strict=True):
            if dtype not in FLOATS or "0" in layout or "FRACTAL" in layout:
                message = (
                    f"the reduce template takes floats in plain formats, but {port.name} is {dtype} {layout}"
                )
                raise refusal(port.location, message, USE_GENERIC)
            require_dtype(blueprint.units, dtype, port.location, computes=True)
    require_feature(blueprint.units, "float reductions", "run the reduce template", at)

    op.example = aclnn_example(signature, drops_last_axis=True)
    call, fold = REDUCTIONS[blueprint.reduction]
    return {
        "summary": f"The {blueprint.reduction} of `{op.inputs[0].name}` over its last axis.",
        "reduction": blueprint.reduction,
        "call": call,
        "fold": fold,
        "neutral": {"Max": "-__builtin_inff()", "Min": "__builtin_inff()"}.get(fold, "0.0f"),
        **kernel_forms(blueprint.units),
        "stores_registers": False,
        "attributes": [],
        "converts": True,
        "has_bytes": False,
    }
