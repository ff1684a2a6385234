"""One call of an operator on the CPU: inference, the choice of a kernel, tiling and the launch."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from opkit.call.backend import Outcome
from opkit.call.binding import Call, describe_combinations, numpy_dtype
from opkit.call.findings import CallError, OperatorError
from opkit.call.settings import Settings
from opkit.cpu.run import launch
from opkit.cpu.run.arena import Arena
from opkit.cpu.run.call_memory import CallMemory
from opkit.cpu.run.host import HostRun, Shapes, Tiling
from opkit.cpu.run.launch import Mode, Ordering, Region, Role
from opkit.cpu.run.output_rules import ruled_outputs
from opkit.cpu.run.programs import Program
from opkit.cpu.run.worker import FAULTS, Reply
from opkit.model.definition import Signature
from opkit.model.diagnostics import Diagnostic, Severity, unplaced
from opkit.model.kernels import Kernel
from opkit.model.keys import CallTensor, select_kernel
from opkit.model.limits import MAX_TENSOR_BYTES
from opkit.model.units import UNITS


class Decision(NamedTuple):
    """What the host code makes of a call."""

    host: HostRun
    row: int
    shapes: Shapes
    variant: Kernel
    tiling: Tiling | None
    """None when every output is empty, so that nothing is launched."""


@dataclass(frozen=True)
class CpuOutcome(Outcome):
    variant: Kernel | None = None
    tiling: Tiling | None = None
    """None when every output is empty, so that nothing was launched."""
    reply: Reply | None = None


class CpuBackend:
    def __init__(self, program: Program, settings: Settings) -> None:
        self.program = program
        self.settings = settings

    def signature(self) -> Signature:
        self.program = self.program.refreshed()
        return self.program.operator.signature

    def allowed_rules(self) -> Sequence[str]:
        return self.program.operator.allowed_rules

    def decide(self, call: Call) -> Decision:
        """Runs the host code alone. That never needs the values of a large input."""
        operator = self.program.operator
        call = replace(call, deterministic=call.deterministic or self.settings.deterministic)
        unit = UNITS[operator.unit].limited_to(call.cores)
        arena = Arena()
        in_place = [port.name for port in call.signature.outputs]
        numbers = [
            [arena.add(array, read_only=port.name not in in_place) for array in arrays]
            for port, arrays in zip(call.signature.inputs, call.inputs, strict=True)
        ]
        host = HostRun(
            self.program.host(), unit, call, arena, numbers, self.settings, operator.has_generated_api
        )
        host.ruled = ruled_outputs(self.program, call, self.settings)
        row = host.choose_row()
        shapes = host.infer_shapes(row)
        variant = self._variant(call, row, shapes)
        sizes = [math.prod(shape) for tensors in shapes for shape in tensors]
        if sizes and not any(sizes):
            host.findings += _faults_when_empty(host, row, shapes)
            return Decision(host, row, shapes, variant, None)
        return Decision(host, row, shapes, variant, host.tile(row, shapes))

    def run(self, call: Call) -> CpuOutcome:
        return self.launch(self.decide(call))

    def launch(self, decision: Decision, *, counts_cost: bool = False) -> CpuOutcome:
        host, row, shapes, variant, tiling = decision
        program, call, arena = self.program, host.call, host.arena
        dtypes = [numpy_dtype(port.dtypes[row]) for port in call.signature.outputs]
        if tiling is None:
            empty = [
                [np.empty(shape, dtype) for shape in own] for own, dtype in zip(shapes, dtypes, strict=True)
            ]
            return CpuOutcome(empty, host.findings, variant=variant)

        _require_room(host, tiling, shapes)
        key = self.built_key(variant, tiling, host)
        memory = CallMemory(call, arena, host.numbers, shapes, dtypes)
        data = Region(
            "the tiling data", arena.add(np.frombuffer(tiling.data, "B")), len(tiling.data), Role.INPUT
        )
        arguments = [
            *memory.arguments(),
            launch.workspace(host.unit, tiling.workspace),
            launch.tiling_data(data),
        ]
        mode = Mode(self._ordering(), tiling.has_own_cores, host.has_generated_api, counts_cost)
        library = program.kernel(variant, key, call.deterministic)
        reply = launch.launch(
            library, key, UNITS[host.unit.name], tiling.blocks, mode, arguments, arena, self.settings
        )
        findings = [
            *host.findings,
            *_excess_data(host, tiling, reply),
            *reply.findings,
            *program.notes(variant),
        ]
        has_mode = not call.deterministic and (tiling.reads_mode or program.has_deterministic_form(variant))
        return CpuOutcome(memory.results(), findings, row, has_mode, variant, tiling, reply)

    def _ordering(self) -> Ordering:
        if self.settings.skip_races:
            return Ordering.UNCHECKED
        return Ordering.AUTO_SYNC if self.program.operator.options.is_auto_synchronised else Ordering.MANUAL

    def _variant(self, call: Call, row: int, shapes: Shapes) -> Kernel:
        operator, signature = self.program.operator, call.signature
        present = [bool(tensors) for tensors in (*call.inputs, *shapes)]
        tensors = [
            CallTensor(port.dtypes[row], port.formats[row]) if here or port.param_type != "optional" else None
            for port, here in zip(signature.ports, present, strict=True)
        ]
        variant = select_kernel(operator.kernels, operator.options, tensors, call.attributes)
        if variant is None:
            wanted = describe_combinations(signature, [[item.dtype if item else "none" for item in tensors]])
            built = [
                [item.dtype if item else "none" for item in kernel.tensors] for kernel in operator.kernels
            ]
            hint = f"Its binary JSON has kernels for:\n{describe_combinations(signature, built)}"
            raise CallError(f"no kernel of {signature.op_type} serves {wanted.strip()}", hint)
        return variant

    def built_key(self, variant: Kernel, tiling: Tiling, host: HostRun) -> int:
        # The loader of a generated API looks the key up even where the kernel never tests it.
        keys = self.program.tiling_keys(variant) or ([0] if host.has_generated_api else [])
        if keys and tiling.key not in keys:
            known = ", ".join(map(str, sorted(keys)[:32])) + (", ..." if len(keys) > 32 else "")
            message = f"tiling chose the key {tiling.key}, and the kernel is built only for {known}"
            raise host.failure(tiling.error("tiling-key", message))
        return tiling.key if keys else 0


def _faults_when_empty(host: HostRun, row: int, shapes: Shapes) -> list[Diagnostic]:
    """A generated API returns before tiling. A hand-written one may too, so tiling is free to refuse."""
    try:
        replace(host, findings=[]).tile(row, shapes)
    except OperatorError as error:
        severity = Severity.NOTE if host.has_generated_api else Severity.WARNING
        reason = "a hand-written aclnn API lets empty tensors reach tiling"
        return [
            replace(found, rule="empty-tensor", severity=severity, message=f"{found.message}; {reason}")
            for found in error.findings
            if found.rule in FAULTS
        ]
    return []


def _require_room(host: HostRun, tiling: Tiling, shapes: Shapes) -> None:
    if tiling.workspace > MAX_TENSOR_BYTES:
        message = f"tiling asks for a workspace of {tiling.workspace} bytes; the limit is {MAX_TENSOR_BYTES}"
        raise host.failure(tiling.error("workspace-size", message))
    for port, tensors in zip(host.call.signature.outputs, shapes, strict=True):
        for shape in tensors:
            if math.prod(shape) > MAX_TENSOR_BYTES // 4:
                message = f"{port.name} has the shape {list(shape)}, which is too large for a CPU run"
                raise host.failure(unplaced("infer-shape", Severity.ERROR, message))


def _excess_data(host: HostRun, tiling: Tiling, reply: Reply) -> list[Diagnostic]:
    registered = (reply.first("launch") or {}).get("registered_tiling_bytes", 0)
    room = (registered + 15) // 8 * 8
    if not (registered and host.has_generated_api) or len(tiling.data) <= room:
        return []
    message = (
        f"tiling writes {len(tiling.data)} bytes. A generated aclnn API has room for {room}, as the "
        f"largest struct that the kernel registers has {registered}, so GetTilingData gives null"
    )
    return [tiling.error("tiling-data-size", message)]
