"""The kernels of an operator: the simulator for real tensors, and its inference for fake ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch

from opkit.api.loading import LoadedOperator
from opkit.call.binding import Call, bind
from opkit.call.findings import CallError
from opkit.call.tensors import as_arrays, as_tensors, dtype_of, is_tensor, tensors_in
from opkit.cpu.inference.asking import TensorFacts, ask
from opkit.cpu.inference.subject import Subject
from opkit.cpu.run.aicpu import AicpuBackend
from opkit.cpu.run.backend import CpuBackend
from opkit.cpu.run.output_rules import ANY_SHAPE
from opkit.cpu.run.programs import SourceProgram
from opkit.extension.schema import Schema, default_name, operator_schema
from opkit.model.dtypes import DTYPES
from opkit.model.errors import OpkitError, UsageError
from opkit.torch.symbols import TORCH_ALGEBRA


class OperatorKernels:
    def __init__(self, operator: LoadedOperator, name: str) -> None:
        if not isinstance(operator.backend, (CpuBackend, AicpuBackend)):
            raise UsageError("opkit.torch runs operators on the CPU", "`opkit bind` makes them for the NPU.")
        self._operator, self._backend = operator, operator.backend
        subject = self._read_subject()
        self.namespace = subject.settings.namespace
        self.schema: Schema = operator_schema(name or default_name(subject), subject)

    def real(self, *values: Any) -> Any:
        subject, given = self._current(values)
        signature = subject.signature
        for port in signature.inputs:
            is_dense = all(item.is_contiguous() for item in tensors_in([given[port.name]]))
            if port.ignore_contiguous and not is_dense:
                raise CallError(
                    f"{port.name} must be contiguous here",
                    "With IgnoreContiguous the NPU gets the view itself, but the simulator has only dense "
                    "tensors. Pass it with .contiguous().",
                )
        inputs = [as_arrays(given[port.name]) for port in signature.inputs]
        attributes = {
            item.name: given[item.name] for item in signature.attributes if given[item.name] is not None
        }
        call = bind(signature, inputs, attributes)
        passed = [
            as_arrays(given[port.name]) if port.name in subject.passed else None for port in signature.outputs
        ]
        if any(value is not None for value in passed):
            # Copies, since a kernel that fails must leave the caller's tensors as they were.
            copies = [_copied(value) for value in passed]
            call = bind(signature, inputs, {**attributes, "out": copies if len(copies) > 1 else copies[0]})
        returned = self._operator.run(self._with_row(call, subject, given))
        names = (port.name for port in signature.outputs)
        outputs = dict(zip(names, as_tensors(returned if len(passed) > 1 else (returned,)), strict=True))
        for name in subject.passed:
            for tensor, result in zip(tensors_in([given[name]]), tensors_in([outputs[name]]), strict=False):
                tensor.copy_(result)
        return _packed([outputs[port.name] for port in subject.results])

    def fake(self, *values: Any) -> Any:
        subject, given = self._current(values)
        if not subject.results:
            return None
        like = next(tensors_in(values))
        results = []
        for port, facts in zip(subject.signature.outputs, self._infer(subject, given), strict=True):
            if port in subject.results:
                tensors = [like.new_empty(item.shape, dtype=_torch_dtype(item.dtype)) for item in facts]
                results.append(tensors if port.param_type == "dynamic" else next(iter(tensors), None))
        return _packed(results)

    def _read_subject(self) -> Subject:
        signature = self._backend.signature()
        operator = self._backend.program.operator
        settings = (
            operator.torch if operator.has_generated_api else operator.torch.only_for(signature.outputs)
        )
        return Subject(operator.name, signature, settings, (operator.unit,))

    def _current(self, values: Sequence[Any]) -> tuple[Subject, dict[str, Any]]:
        """Edits take effect at the next call, as long as the schema stays."""
        subject = self._read_subject()
        if operator_schema(self.schema.name, subject).text != self.schema.text:
            raise OpkitError(
                f"the definition of {subject.signature.op_type} has changed", "Register it again."
            )
        # PyTorch leaves out the last arguments where they have their defaults.
        given = dict.fromkeys(argument.name for argument in self.schema.arguments)
        return subject, given | dict(zip(given, values, strict=False))

    def _infer(self, subject: Subject, given: dict[str, Any]) -> list[list[TensorFacts]]:
        program, signature = self._backend.program, subject.signature
        if not isinstance(program, SourceProgram):
            message = f"a package has no sources from which to derive the shapes of {signature.op_type}"
            raise UsageError(message, "Register the operator's folder.")
        values = [
            *(_facts(given[port.name]) for port in signature.inputs),
            *(
                item.fallback if given[item.name] is None else _facts(given[item.name])
                for item in signature.attributes
            ),
            *(
                _facts(given[port.name]) if port.name in subject.passed else None
                for port in signature.outputs
            ),
        ]
        return ask(program.inference(subject), values, self._backend.settings, TORCH_ALGEBRA)

    def _with_row(self, call: Call, subject: Subject, given: dict[str, Any]) -> Call:
        """Where the results could have several dtypes, real tensors must get those that fake ones do."""
        choices = {tuple(port.dtypes[row] for port in subject.results) for row in call.rows}
        if len(choices) == 1 or not isinstance(self._backend.program, SourceProgram):
            return call
        shapes = {**subject.settings.shapes, **{port.name: ANY_SHAPE for port in subject.results}}
        outputs = self._infer(replace(subject, settings=replace(subject.settings, shapes=shapes)), given)
        pairs = [
            (port, item) for port, own in zip(subject.signature.outputs, outputs, strict=True) for item in own
        ]
        rows = [row for row in call.rows if all(port.dtypes[row] == item.dtype for port, item in pairs)]
        return replace(call, rows=tuple(rows[:1] or call.rows))


def _facts(value: Any) -> Any:
    if is_tensor(value):
        return [TensorFacts(dtype_of(value), tuple(value.shape))]
    if isinstance(value, (list, tuple)):
        return [_facts(item)[0] if is_tensor(item) else _facts(item) for item in value]
    # A Scalar may be symbolic. Its value is then part of the graph, as that of an attribute is.
    kinds = {torch.SymInt: int, torch.SymFloat: float, torch.SymBool: bool}
    return kinds[type(value)](value) if type(value) in kinds else value


def _copied(value: Any) -> Any:
    return (
        [array.copy() for array in value]
        if isinstance(value, list)
        else None
        if value is None
        else value.copy()
    )


def _torch_dtype(name: str) -> torch.dtype:
    dtype = getattr(torch, DTYPES[name].numpy, None)
    if not isinstance(dtype, torch.dtype):
        raise CallError(f"PyTorch has no dtype for {name}")
    return dtype


def _packed(results: Sequence[Any]) -> Any:
    return tuple(results) if len(results) > 1 else next(iter(results), None)
