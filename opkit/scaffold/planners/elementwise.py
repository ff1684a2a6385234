"""Operators whose outputs are a formula of the inputs, element by element."""

from __future__ import annotations

import ast
import math
from dataclasses import replace
from typing import Any

from opkit.model.definition import Attribute, Port, Signature
from opkit.model.dtypes import DTYPES
from opkit.model.errors import did_you_mean
from opkit.model.units import UNITS
from opkit.read.signature import Blueprint, refusal
from opkit.scaffold.abilities import abilities, queued_tiles, require, require_dtype, require_feature
from opkit.scaffold.expression.conditioning import DEFAULT_RANGE, condition
from opkit.scaffold.expression.functions import LIBRARY, SELECTIONS
from opkit.scaffold.expression.instructions import Emitter, Operand
from opkit.scaffold.expression.program import FormulaProgram
from opkit.scaffold.expression.reference import NumpyReference
from opkit.scaffold.expression.registers import RegisterEmitter
from opkit.scaffold.literals import python_literal
from opkit.scaffold.planners.shared import (
    FLOATS,
    USE_GENERIC,
    kernel_forms,
    refuse_option,
    require_plain_tensors,
)
from opkit.scaffold.views import OperatorView, unused_name

SCALAR_NAMES = (
    *("alpha", "beta", "gamma", "delta", "eps", "epsilon", "lambd", "tau", "theta"),
    *("scale", "slope", "negative_slope", "threshold"),
)
"""The names in an expression that are attributes unless they are declared as inputs."""

_BYTES = ("int8", "uint8")
_INTEGER_OPERATIONS = frozenset({"name", "constant", "add", "sub", "mul", "min", "max", "abs"})
_GRANULE = 256
_NO_RANGE = (
    "The expression has a pole, or overflows, on every range of inputs that opkit tried. "
    "If its test fails, give it `inputs=`."
)


def complete(blueprint: Blueprint) -> Blueprint:
    """Take what the signature leaves out from the expression. With neither, add two tensors."""
    refuse_option(blueprint, blueprint.reduction, "a reduction", "reduce")
    signature = blueprint.signature
    if not blueprint.expression:
        inputs = signature.inputs or (Port("x1"), Port("x2"))
        outputs = signature.outputs or (Port(unused_name("y", {port.name for port in inputs}, "_out")),)
        if len(outputs) > 1 or signature.attributes:
            hint = f"Say what it computes with --expr. {USE_GENERIC}"
            raise refusal(signature.location, "a plain sum has one output and no attributes", hint)
        expression = f"{outputs[0].name} = {' + '.join(port.name for port in inputs)}"
        signature = replace(signature, inputs=inputs, outputs=outputs)
        return replace(blueprint, signature=signature, expression=expression)

    program = FormulaProgram(blueprint.expression, blueprint.expression_location)
    at = program.location
    declared = set(_arguments(signature))
    new = [name for name in program.free_names if name not in declared]
    scalars = tuple(
        Attribute(name, "float", False, 1e-6 if name.startswith("eps") else 1.0, location=at)
        for name in new
        if name in SCALAR_NAMES
    )
    tensors = tuple(Port(name, location=at) for name in new if name not in SCALAR_NAMES)
    if tensors and signature.inputs:
        hint = did_you_mean(tensors[0].name, declared) or "Declare it as one."
        raise program.refusal(f"{tensors[0].name} is neither an input nor an attribute", hint)
    default_output = unused_name("y", {*declared, *new}, "_out")
    signature = replace(
        signature,
        inputs=signature.inputs or tensors,
        outputs=signature.outputs
        or tuple(Port(name or default_output, location=at) for name in program.unread),
        attributes=signature.attributes + scalars,
    )
    return replace(blueprint, signature=signature)


def plan(blueprint: Blueprint, op: OperatorView) -> dict[str, Any]:
    signature, units = blueprint.signature, blueprint.units
    program = FormulaProgram(blueprint.expression, blueprint.expression_location)
    require_plain_tensors(signature)
    roots = _roots(program, signature)
    operations = {program.steps[number].operation for number in program.needed(roots)}
    dtypes = {dtype for port in signature.ports for dtype in port.dtypes}
    integer_outputs = _check_dtypes(signature, units, program, roots)
    for operation in sorted(operations & LIBRARY.keys()):
        require_feature(units, "math library", f"compute {operation}", program.location)
    if operations & SELECTIONS:
        require_feature(units, "Select", "choose between tensors by a comparison", program.location)
    queued = max(len(signature.inputs), len(signature.outputs))
    require(units, lambda unit: queued_tiles(unit) >= queued, f"queue {queued} tensors", signature.location)

    emitter = Emitter(
        program,
        integers=bool(integer_outputs),
        lacks=lambda feature: any(feature in abilities(unit).lacks for unit in units),
    )
    _emit(emitter, op, roots, "Attr_")
    # Reg has neither the library's functions nor a conversion between bytes and floats.
    forms = kernel_forms(units, fits_registers=not operations & LIBRARY.keys() and dtypes.isdisjoint(_BYTES))
    in_registers = RegisterEmitter(
        program, [f"{tensor.id}Wide" for tensor in op.tensors], bool(integer_outputs)
    )
    if forms["uses_registers"]:
        _emit(in_registers, op, roots, "Attr")
    statements = [
        f"{name or op.outputs[0].name} = {ast.unparse(value)}" for name, value in program.statements
    ]
    return {
        "summary": f"Computes `{'; '.join(statements)}` element by element, on tensors of one shape."
        + (" 8-bit results saturate." if integer_outputs & set(_BYTES) else ""),
        "statements": statements,
        "instructions": emitter.lines,
        "temporaries": emitter.temporaries,
        "attributes": op.attributes,
        **forms,
        "register_code": in_registers,
        "stores_registers": True,
        "converts": forms["uses_tiles"],
        "has_bytes": not dtypes.isdisjoint(_BYTES),
        "has_integers": not dtypes <= set(FLOATS),
        "saturates": not integer_outputs.isdisjoint(_BYTES),
        "native_types": sorted(DTYPES[dtype].cpp for dtype in integer_outputs.difference(_BYTES)),
        **_memory(op, program, dtypes, operations, len(op.tensors) + len(emitter.temporaries)),
        **_test(op, program, roots, dtypes),
    }


def _emit(emitter: Emitter, op: OperatorView, roots: list[int], attribute_suffix: str) -> None:
    names = {tensor.name: Operand(f"{tensor.id}Wide", True) for tensor in op.inputs}
    names |= {attr.name: Operand(attr.id + attribute_suffix, False) for attr in op.attributes}
    emitter.emit(names, {f"{tensor.id}Wide": root for tensor, root in zip(op.outputs, roots, strict=True)})


def _arguments(signature: Signature) -> list[str]:
    return [port.name for port in signature.inputs] + [attr.name for attr in signature.attributes]


def _roots(program: FormulaProgram, signature: Signature) -> list[int]:
    """The step of each output, once the names on both sides are known to fit the signature."""
    outputs = [port.name for port in signature.outputs]
    assigned = {name or outputs[0]: number for name, number in program.assigned.items()}
    for name in outputs:
        if name not in assigned:
            raise program.refusal(f"the output {name} is never assigned", f"Add a statement {name} = ...")
    for name in program.unread:
        if name and name not in outputs:
            raise program.refusal(f"{name} is neither an output nor used", did_you_mean(name, outputs))
    for name in _arguments(signature):
        if name not in program.free_names:
            raise program.refusal(f"{name} is declared but never used", "Use it, or take it out.")
    for attribute in signature.attributes:
        if attribute.type not in ("int", "float"):
            message = f"an expression cannot use the {attribute.type} attribute {attribute.name}"
            raise refusal(attribute.location, message, USE_GENERIC)
    if not signature.inputs:
        raise program.refusal("no tensor goes in", "Name the tensors with --input.")
    return [assigned[name] for name in outputs]


def _check_dtypes(
    signature: Signature, units: tuple[str, ...], program: FormulaProgram, roots: list[int]
) -> set[str]:
    """Return the dtypes of the rows that compute in integers."""
    integers = set()
    for row in zip(*(port.dtypes for port in signature.ports), strict=True):
        outputs = row[len(signature.inputs) :]
        for port, dtype in zip(signature.ports, row, strict=True):
            require_dtype(units, dtype, port.location, computes=True)
        if set(outputs) <= set(FLOATS) and set(row) <= {*FLOATS, *_BYTES}:
            continue
        if len(set(row)) > 1:
            message = f"the elementwise template cannot mix {' and '.join(dict.fromkeys(row))}"
            raise refusal(signature.location, message, USE_GENERIC)
        integers.add(row[0])

    fractions = {attr.name for attr in signature.attributes if attr.type == "float"}
    largest = 2**15 - 1 if "int16" in integers else 2**31 - 1
    for step in (program.steps[number] for number in program.needed(roots) if integers):
        if step.operation not in _INTEGER_OPERATIONS or step.name in fractions or step.value % 1:
            what = (
                "a comparison" if step.operation in SELECTIONS else step.name or step.value or step.operation
            )
            hint = (
                "Integers have + - * abs min max, whole numbers and int attributes. Or keep to float dtypes."
            )
            raise program.refusal(f"{what} cannot be computed in {min(integers)}", hint)
        if abs(step.value) > largest:
            raise program.refusal(f"{step.value} is too large for {min(integers)}")
    return integers


def _memory(
    op: OperatorView, program: FormulaProgram, dtypes: set[str], operations: set[str], work_tiles: int
) -> dict[str, Any]:
    uses_mask, uses_library = bool(operations & SELECTIONS), bool(operations & LIBRARY.keys())
    # Select keeps the last 8 KiB for itself, and the library calls it. The mask takes under 2 KiB.
    reserved = (8 if uses_mask or uses_library else 0) + (2 if uses_mask else 0) + (32 if uses_library else 0)
    owners = (
        ["Select's own area"]
        + (["the mask"] if uses_mask else [])
        + (["the math library"] if uses_library else [])
    )
    wide = "int64_t" if "int64" in dtypes else "float"
    queued = max(len(op.inputs), len(op.outputs))
    needed = _GRANULE * (work_tiles + 2 * len(op.tensors) + 1) * (8 if "int64" in dtypes else 4)
    for unit in op.units:
        if needed + (reserved + 8) * 1024 > UNITS[unit].sizes.ub:
            raise program.refusal(f"it keeps more values alive than the Unified Buffer of {unit} holds")
    return {
        "buffers": 2 if all(2 * queued <= queued_tiles(unit) for unit in op.units) else 1,
        "work_tiles": work_tiles,
        "work_bytes": f"WORK_TILES * sizeof({wide})"
        + (" + sizeof(uint16_t)" if not dtypes.isdisjoint(_BYTES) else ""),
        "uses_mask": uses_mask,
        "uses_library": uses_library,
        "reserved": (f"{reserved} * 1024", f"Kept free for {', '.join(owners)}.") if reserved else None,
    }


def _test(op: OperatorView, program: FormulaProgram, roots: list[int], dtypes: set[str]) -> dict[str, Any]:
    tensors = [tensor.name for tensor in op.inputs]
    defaults = {attr.name: attr.value for attr in op.attributes}
    found = condition(
        program,
        roots,
        tensors,
        [defaults | values for values in op.attribute_values],
        whole=not dtypes <= set(FLOATS),
        unsigned="uint8" in dtypes,
    )
    outputs = [tensor.name for tensor in op.outputs]
    scalars = [
        name
        for name, root in zip(outputs, roots, strict=True)
        if not any(program.steps[number].name in tensors for number in program.needed([root]))
    ]
    op.numpy = unused_name(op.numpy, {*program.assigned, *program.free_names})
    reference = NumpyReference(program, op.numpy, outputs, scalars)
    lines = reference.body(tensors[0])
    source = "\n".join([*lines, *reference.helpers.values()])
    is_default = not found or set(found.ranges.values()) == {DEFAULT_RANGE}
    return {
        "reference": lines,
        "helpers": list(reference.helpers.values()),
        "uses_erf": "math." in source,
        "uses_numpy": f"{op.numpy}." in source or not dtypes <= set(FLOATS),
        "ranges": python_literal(found.ranges) if found and not is_default else "",
        "atol": f"1e{math.ceil(math.log10(2 * found.error))}" if found and found.error > 5e-6 else "",
        "notes": [] if found else [_NO_RANGE],
    }
