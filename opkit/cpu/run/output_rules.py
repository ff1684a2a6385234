"""What the rules of `opkit.yaml` say about the outputs of a call on the CPU."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from opkit.call.binding import Call, Shape, dtype_name
from opkit.call.settings import Settings
from opkit.cpu.run.programs import Program, SourceProgram
from opkit.model.config import OutputRule, TorchSettings
from opkit.model.definition import Port
from opkit.model.diagnostics import NOWHERE, Diagnostic, Location, Related, Severity

ANY_SHAPE = OutputRule("[]", NOWHERE)
"""For an output of which only the dtype is asked for."""


@dataclass(frozen=True)
class RuledOutputs:
    settings: TorchSettings = field(default_factory=TorchSettings)
    shapes: Mapping[str, tuple[Shape, ...]] = field(default_factory=dict)
    dtypes: Mapping[str, str] = field(default_factory=dict)

    def disagreement(self, kind: str, output: str, inferred: object, function: Location) -> list[Diagnostic]:
        """`kind` is `shapes` or `dtypes`."""
        ruled = getattr(self, kind)[output]
        if ruled == inferred:
            return []
        name = "InferShape" if kind == "shapes" else "InferDataType"
        message = f"this rule gives {output} {_shown(ruled)}, and {name} gives it {_shown(inferred)}"
        location = getattr(self.settings, kind)[output].location
        return [
            Diagnostic("shape-rule", Severity.WARNING, location, message, related=(Related(function, name),))
        ]


def _shown(value: Any) -> str:
    return ", ".join(str(list(shape)) for shape in value) if isinstance(value, tuple) else str(value)


def ruled_outputs(program: Program, call: Call, settings: Settings) -> RuledOutputs:
    stated = program.operator.torch
    if not (stated.shapes or stated.dtypes) or not isinstance(program, SourceProgram):
        return RuledOutputs()
    from opkit.cpu.inference.asking import ask
    from opkit.cpu.inference.subject import GIVEN, Subject

    operator, signature = program.operator, call.signature
    if not operator.has_generated_api:
        # The others are about the parameters of its hand-written functions.
        stated = stated.only_for(signature.outputs)
    subject = Subject(operator.name, signature, stated, (operator.unit,))
    ruled = [port.name for port in subject.results if port.name in (*stated.shapes, *stated.dtypes)]
    if not ruled:
        return RuledOutputs()
    given = OutputRule(GIVEN, NOWHERE)
    shapes = {
        port.name: stated.shapes.get(port.name, ANY_SHAPE if port.name in ruled else given)
        for port in signature.outputs
        if port in subject.results or port.name in stated.shapes
    }
    derived = program.inference(replace(subject, settings=replace(stated, shapes=shapes)))
    values = [*map(_facts, signature.inputs, call.inputs), *call.attributes, *[None] * len(signature.outputs)]
    outputs = dict(
        zip((port.name for port in signature.outputs), ask(derived, values, settings), strict=True)
    )
    return RuledOutputs(
        stated,
        {name: tuple(tuple(item.shape) for item in outputs[name]) for name in ruled if name in stated.shapes},
        {name: item.dtype for name in ruled if name in stated.dtypes for item in outputs[name]},
    )


def _facts(port: Port, arrays: Sequence[Any]) -> Any:
    from opkit.cpu.inference.asking import TensorFacts

    if port.is_on_host and arrays:
        return arrays[0].reshape(-1).astype(int if arrays[0].dtype.kind in "iub" else float).tolist()
    return [TensorFacts(dtype_name(array.dtype), array.shape) for array in arrays] or None
