"""A matrix product with a bias, and optionally a formula that the vector cores apply to it."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from opkit.model.definition import Attribute, Port, Signature
from opkit.model.units import UNITS
from opkit.read.signature import Blueprint, refusal
from opkit.scaffold.abilities import require
from opkit.scaffold.expression.program import FormulaProgram
from opkit.scaffold.planners import elementwise
from opkit.scaffold.planners.shared import FLOATS, USE_GENERIC, refuse_option
from opkit.scaffold.views import OperatorView

_PRODUCT = Port("product", dtypes=("float32",))
_FACTORS = (*FLOATS, "int8")
_DEFAULT_DTYPES = ("float16", "bfloat16", "int8")
_TRANSPOSES = tuple(Attribute(f"transpose_{name}", "bool", False, False) for name in "ab")
_OWN_NAMES = ("a", "b", "bias", *(attribute.name for attribute in _TRANSPOSES))


def complete(blueprint: Blueprint) -> Blueprint:
    """The tensors and attributes that the user declares are those of the epilogue."""
    refuse_option(blueprint, blueprint.reduction, "a reduction", "reduce")
    given, dtypes = blueprint.signature, blueprint.dtypes or _DEFAULT_DTYPES
    if other := next((dtype for dtype in dtypes if dtype not in _FACTORS), ""):
        raise refusal(given.location, f"the cube does not multiply {other}", f"Use {', '.join(_FACTORS)}.")
    if blueprint.expression:
        given = _completed_epilogue(blueprint)
    elif given.inputs or given.attributes:
        hint = "Declare only what --expr reads besides the product."
        raise refusal(given.location, f"the matmul template declares {', '.join(_OWN_NAMES)} itself", hint)
    if len(given.outputs) > 1:
        raise refusal(given.location, "the matmul template has one output", USE_GENERIC)

    of_bytes = "float16" if blueprint.expression else "int32"
    results = tuple(of_bytes if dtype == "int8" else dtype for dtype in dtypes)
    *extras, output = (
        replace(port, dtypes=port.dtypes or results)
        for port in (*given.inputs, *(given.outputs or [Port("y")]))
    )
    bias = Port("bias", "optional", tuple(map(_sum_dtype, dtypes)))
    signature = replace(
        given,
        inputs=(Port("a", dtypes=dtypes), Port("b", dtypes=dtypes), *extras, bias),
        outputs=(output,),
        attributes=(*_TRANSPOSES, *given.attributes),
    )
    return replace(blueprint, signature=signature)


def plan(blueprint: Blueprint, op: OperatorView) -> dict[str, Any]:
    signature = blueprint.signature
    require(blueprint.units, _has_cube_cores, "run this template's cube code", signature.location)
    _check_tensors(signature, has_epilogue=bool(blueprint.expression))
    # The example gives all tensors one shape.
    op.example = None
    summary = "`a @ b + bias` for matrices of any size. Leading axes of `a` count as rows."
    planned = {"summary": summary, "attributes": [], "extras": op.inputs[2:-1], "epilogue": None}
    if not blueprint.expression:
        return planned

    product = replace(_PRODUCT, dtypes=_PRODUCT.dtypes * signature.row_count)
    inputs = (replace(product, formats=signature.inputs[0].formats), *signature.inputs[2:-1])
    alone = replace(
        blueprint, signature=replace(signature, inputs=inputs, attributes=signature.attributes[2:])
    )
    view = OperatorView(alone)
    epilogue = elementwise.plan(alone, view)
    op.numpy = view.numpy
    # The formula's instructions use the names that the tensors have in its own view.
    wide = {tensor.name: f"{tensor.id}Wide" for tensor in view.tensors}
    return planned | {
        "summary": f"Computes `{'; '.join(epilogue['statements'])}`, where `product` is {summary}",
        "attributes": op.attributes[2:],
        "has_bytes": False,
        "epilogue": epilogue | {"wide": wide, "attribute_sets": view.attribute_sets},
    }


def _sum_dtype(dtype: str) -> str:
    return "int32" if dtype == "int8" else "float32"


def _has_cube_cores(unit: str) -> bool:
    architecture = UNITS[unit].architecture
    return bool(architecture and architecture.split_cores)


def _completed_epilogue(blueprint: Blueprint) -> Signature:
    given = blueprint.signature
    program = FormulaProgram(blueprint.expression, blueprint.expression_location)
    names = [*program.free_names, *program.assigned, *(parameter.name for parameter in given.parameters)]
    hint = "There, `product` stands for a @ b + bias, as in y = relu(product)."
    if taken := next((name for name in names if name in _OWN_NAMES), ""):
        raise program.refusal(f"{taken} belongs to the matrix product", hint)
    if _PRODUCT.name not in program.free_names:
        raise program.refusal("it does not read the product", hint)
    if any(parameter.name == _PRODUCT.name for parameter in given.parameters):
        raise refusal(given.location, "product is no parameter of the operator", hint)

    declared = {parameter.name for parameter in given.parameters}.union(elementwise.SCALAR_NAMES)
    tensors = (Port(name, location=program.location) for name in program.free_names if name not in declared)
    inputs = (*given.inputs, *tensors)
    whole = elementwise.complete(replace(blueprint, signature=replace(given, inputs=inputs))).signature
    return replace(whole, inputs=tuple(port for port in inputs if port.name != _PRODUCT.name))


def _check_tensors(signature: Signature, *, has_epilogue: bool) -> None:
    a, _, *extras, _ = signature.inputs
    (output,) = signature.outputs
    for port in (*extras, output):
        if port.param_type != "required" or set(port.formats) != {"ND"}:
            raise refusal(port.location, f"{port.name} must be required, and ND", USE_GENERIC)
        for factor, dtype in zip(a.dtypes, port.dtypes, strict=True):
            of_cube = ("int32",) if factor == "int8" else tuple(dict.fromkeys((factor, "float32")))
            allowed = FLOATS if has_epilogue else of_cube
            if dtype not in allowed:
                message = f"{port.name} cannot be {dtype} where a and b are {factor}"
                raise refusal(port.location, message, f"Use {' or '.join(allowed)}.")
    if output.name in {port.name for port in signature.inputs}:
        raise refusal(
            output.location, f"the matmul template cannot write {output.name} in place", USE_GENERIC
        )
