"""Any signature, wired from the definition to the kernel, with outputs of zeros."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from opkit.model.definition import Port
from opkit.model.dtypes import DTYPES
from opkit.read.signature import Blueprint, refusal
from opkit.scaffold.planners.shared import refuse_option
from opkit.scaffold.views import OperatorView, TensorView


def complete(blueprint: Blueprint) -> Blueprint:
    refuse_option(blueprint, blueprint.expression, "an expression", "elementwise")
    refuse_option(blueprint, blueprint.reduction, "a reduction", "reduce")
    if blueprint.signature.ports:
        return blueprint
    return replace(
        blueprint, signature=replace(blueprint.signature, inputs=(Port("x"),), outputs=(Port("y"),))
    )


def plan(blueprint: Blueprint, op: OperatorView) -> dict[str, Any]:
    if all(tensor.kind == "optional" for tensor in op.tensors):
        message = "every tensor is optional, so nothing tells CANN which kernel a call needs"
        raise refusal(blueprint.signature.location, message, "Make one of them required.")
    sources = [(output, _shape_source(output, op)) for output in op.outputs]
    rows = zip(*(tensor.dtypes for tensor in op.tensors), strict=True)
    types = {attr.type for attr in op.attributes}
    texts = [attr.value.encode() for attr in op.attributes if attr.type == "string"]
    tables = [attr.value for attr in op.attributes if attr.type == "list_list_int"]
    lists = [attr.value for attr in op.attributes if attr.type.startswith("list")]
    lists += [row for table in tables for row in table]
    return {
        "summary": "Fills its outputs with zeros until the TODO in its kernel and test is done.",
        "attributes": op.attributes,
        "attribute_types": types,
        "has_list_attributes": any(name.startswith("list") for name in types),
        "text_capacity": _capacity(64, texts),
        "list_capacity": _capacity(32, lists),
        "table_capacity": _capacity(8, tables),
        "converts": False,
        "widest": max(
            1 if tensor.as_bytes else DTYPES[dtype].bits // 8
            for tensor in op.outputs or op.inputs
            for dtype in tensor.dtypes
        ),
        "shape_sources": sources,
        "has_shapeless_output": any(source is None for _, source in sources),
        "input_shape": lambda tensor, item: _input(tensor, "Shape", item, op),
        "length": lambda tensor, item: _length(tensor, item, op),
        "zeros": [_zeros(output, source, op) for output, source in sources],
        "is_testable": any(all(DTYPES[dtype].numpy for dtype in row) for row in rows),
    }


def _shape_source(output: TensorView, op: OperatorView) -> TensorView | None:
    """The input whose shape the output takes until the author says otherwise."""
    kinds = ("dynamic", "required") if output.kind == "dynamic" else ("required", "dynamic")
    twins = [tensor for tensor in op.inputs if tensor.name == output.name]
    others = [tensor for kind in kinds for tensor in op.inputs if tensor.kind == kind]
    return next(iter(twins + others), None)


def _input(tensor: TensorView, what: str, item: object, op: OperatorView) -> str:
    """An absent or dynamic input shifts those after it, which are then found by their place in the OpDef."""
    if tensor.kind == "dynamic":
        return f"context->GetDynamicInput{what}({tensor.index}, {item})"
    shifts = any(other.kind != "required" for other in op.inputs[: tensor.index + 1])
    return f"context->Get{tensor.kind.capitalize() if shifts else ''}Input{what}({tensor.index})"


def _length(tensor: TensorView, item: object, op: OperatorView) -> str:
    shape, description = (
        _input(tensor, what, item, op) if tensor.is_input else f"context->GetOutput{what}({item})"
        for what in ("Shape", "Desc")
    )
    return f"Bytes({shape}, {description})" if tensor.as_bytes else f"Length({shape})"


def _zeros(output: TensorView, source: TensorView | None, op: OperatorView) -> str:
    zeros = f"{op.numpy}.zeros"
    if output.kind == "dynamic" and source and source.kind == "dynamic":
        return f"[{zeros}(tensor.shape) for tensor in {source.python}]"
    if source is None:
        one = f"{zeros}(1)"
    elif source.kind == "optional":
        one = f"(None if {source.python} is None else {zeros}({source.python}.shape))"
    else:
        one = f"{zeros}({source.python}{'[0]' if source.kind == 'dynamic' else ''}.shape)"
    return f"[{one}]" if output.kind == "dynamic" else one


def _capacity(usual: int, defaults: list[Any]) -> int:
    return max([usual, *(len(default) // 8 * 8 + 8 for default in defaults)])
