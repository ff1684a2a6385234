"""One call of an AI CPU operator on this machine: shape inference, then the kernel's `Compute`."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product
from typing import NamedTuple

from opkit.call.backend import Outcome
from opkit.call.binding import Array, Call, Shape, numpy_dtype
from opkit.call.settings import Settings
from opkit.cpu.compile import protocol
from opkit.cpu.run.arena import Arena
from opkit.cpu.run.attributes import attribute_fields
from opkit.cpu.run.host import HostRun
from opkit.cpu.run.output_rules import ruled_outputs
from opkit.cpu.run.programs import SourceProgram
from opkit.cpu.run.worker import Reply, run_worker
from opkit.model.aicpu import FRAMEWORK_ENTRY
from opkit.model.definition import Port, Signature
from opkit.model.diagnostics import Diagnostic, Severity, unplaced
from opkit.model.dtypes import DTYPES
from opkit.model.errors import BeyondCpuError, UsageError
from opkit.model.formats import FORMATS
from opkit.model.limits import MAX_ROWS
from opkit.model.units import DEFAULT_UNIT, UNITS


class _Tensor(NamedTuple):
    port: Port
    shape: Shape
    number: int
    """In the arena."""


class AicpuBackend:
    def __init__(self, program: SourceProgram, settings: Settings) -> None:
        self.program = program
        self.settings = settings
        if program.plan.aicpu_libraries[0].entries != (FRAMEWORK_ENTRY,):
            hint = "Only a CpuKernel says what its arguments are."
            raise BeyondCpuError(
                f"{program.operator.op_type} is a plain entry point, which opkit cannot call", hint
            )
        self._signature = with_rows(program.operator.signature)

    def signature(self) -> Signature:
        if (program := self.program.refreshed()) is not self.program:
            self.program, self._signature = program, with_rows(program.operator.signature)
        return self._signature

    def allowed_rules(self) -> Sequence[str]:
        return self.program.operator.allowed_rules

    def run(self, call: Call) -> Outcome:
        signature, arena = call.signature, Arena()
        numbers = [[arena.add(array, read_only=True) for array in arrays] for arrays in call.inputs]
        host = HostRun(self.program.host(), UNITS[DEFAULT_UNIT], call, arena, numbers, self.settings)
        host.ruled = ruled_outputs(self.program, call, self.settings)
        row = host.choose_row()
        inputs = [
            _Tensor(port, array.shape, number)
            for port, arrays, own in zip(signature.inputs, call.inputs, numbers, strict=True)
            for array, number in zip(arrays, own, strict=True)
        ]
        shapes = host.infer_shapes(row)
        outputs = [
            _Tensor(port, shape, arena.reserve(math.prod(shape) * numpy_dtype(port.dtypes[row]).itemsize))
            for port, own in zip(signature.outputs, shapes, strict=True)
            for shape in own
        ]
        library = self.program.aicpu_kernel()
        request = [str(library.path), signature.op_type, *_tensors(inputs, row), *_tensors(outputs, row)]
        request += attribute_fields(call)
        reply = run_worker(library, request, arena, self.settings)
        if failures := [*reply.findings, *_refusal(reply)]:
            raise host.failure(*failures)
        results = (
            _result(host, tensor, row, record["dims"])
            for tensor, record in zip(outputs, reply.all("shape"), strict=True)
        )
        return Outcome([list(islice(results, len(own))) for own in shapes], host.findings, row)


def with_rows(signature: Signature) -> Signature:
    """A description lists each port's dtypes, and does not say which go together.

    Inputs with the same list are taken to agree. An output may be any of its dtypes, and is by preference
    that of the inputs with its list.
    """
    for port in signature.ports:
        if not port.dtypes:
            raise UsageError(f"the description of {signature.op_type} gives {port.name} no dtypes")
    groups = list(dict.fromkeys(frozenset(port.dtypes) for port in signature.ports))
    first = {frozenset(port.dtypes): port.dtypes for port in reversed(signature.ports)}
    tied = [
        tuple(choice[groups.index(frozenset(port.dtypes))] for port in signature.ports)
        for choice in islice(product(*(dict.fromkeys(first[group]) for group in groups)), MAX_ROWS)
    ]
    free = (
        row[: len(signature.inputs)] + outputs
        for row in tied
        for outputs in product(*(port.dtypes for port in signature.outputs))
    )
    rows = dict.fromkeys([*tied, *islice(free, MAX_ROWS - len(tied))])
    ports = [
        replace(port, dtypes=dtypes, formats=("ND",) * len(rows))
        for port, dtypes in zip(signature.ports, zip(*rows, strict=True), strict=True)
    ]
    split = len(signature.inputs)
    return replace(signature, inputs=tuple(ports[:split]), outputs=tuple(ports[split:]))


def _tensors(tensors: Sequence[_Tensor], row: int) -> Iterator[protocol.Field]:
    yield len(tensors)
    for port, shape, number in tensors:
        dtype = port.dtypes[row]
        yield from (port.name, DTYPES[dtype].code, numpy_dtype(dtype).itemsize, FORMATS["ND"], shape, number)


def _refusal(reply: Reply) -> Iterator[Diagnostic]:
    record = reply.first("Compute")
    if record and record["status"]:
        for log in reply.all("log"):
            yield Diagnostic("kernel-log", Severity.ERROR, reply.library.locate(log), log["message"])
        yield unplaced("kernel-status", Severity.ERROR, f"Compute returned {record['status']}")


def _result(host: HostRun, tensor: _Tensor, row: int, dims: Sequence[int]) -> Array:
    """A kernel whose output shape depends on the data sets it, within what was allocated."""
    allocated = host.arena.read(tensor.number, tensor.shape, numpy_dtype(tensor.port.dtypes[row]))
    if min(dims, default=0) < 0 or math.prod(dims) > allocated.size:
        message = (
            f"{tensor.port.name} has room for {list(tensor.shape)}, but the kernel gives it {list(dims)}"
        )
        raise host.failure(
            unplaced("output-shape", Severity.ERROR, message), hint="out= gives the largest shapes."
        )
    return allocated.reshape(-1)[: math.prod(dims)].reshape(dims)
