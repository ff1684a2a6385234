"""One call of an operator on the CPU: inference, the choice of a kernel, tiling and the launch."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from opkit.call.backend import Outcome
from opkit.call.binding import Array, Call, Shape, describe_combinations, numpy_dtype
from opkit.call.findings import CallError
from opkit.call.settings import Settings
from opkit.cpu.compile.kernels import entry_symbol
from opkit.cpu.run import launch
from opkit.cpu.run.arena import Arena
from opkit.cpu.run.host import HostRun, Shapes, Tiling
from opkit.cpu.run.launch import Region, Role
from opkit.cpu.run.programs import Program
from opkit.cpu.run.worker import Reply
from opkit.model.definition import Port, Signature
from opkit.model.diagnostics import Severity
from opkit.model.kernels import Kernel
from opkit.model.keys import CallTensor, select_kernel
from opkit.model.units import UNITS

_SHAPE_WORDS = 9
"""A kernel that decides an output's shape writes its rank and up to eight dimensions."""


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

    def run(self, call: Call) -> CpuOutcome:
        program, signature = self.program, call.signature
        unit = UNITS[program.operator.unit]
        arena = Arena()
        in_place = [port.name for port in signature.outputs]
        numbers = [
            [arena.add(array, read_only=port.name not in in_place) for array in arrays]
            for port, arrays in zip(signature.inputs, call.inputs, strict=True)
        ]
        host = HostRun(program.host(), unit, call, arena, numbers, self.settings)
        row = host.choose_row()
        shapes = host.infer_shapes(row)
        variant = self._variant(call, row, shapes)
        dtypes = [numpy_dtype(port.dtypes[row]) for port in signature.outputs]
        sizes = [math.prod(shape) for tensors in shapes for shape in tensors]
        if sizes and not any(sizes):
            empty = [
                [np.empty(shape, dtype) for shape in own] for own, dtype in zip(shapes, dtypes, strict=True)
            ]
            return CpuOutcome(empty, host.findings, None, variant)

        tiling = host.tile(row, shapes)
        key = self._built_key(variant, tiling, host)
        memory = _Memory(call, arena, numbers, shapes, dtypes)
        tiling_data = Region(
            "the tiling data", arena.add(np.frombuffer(tiling.data, "B")), len(tiling.data), Role.INPUT
        )
        arguments = [
            *memory.arguments(),
            launch.workspace(unit, tiling.workspace),
            launch.tensor(tiling_data),
        ]
        library = program.kernel(variant, key)
        reply = launch.launch(
            library,
            entry_symbol(key),
            unit,
            tiling.blocks,
            program.operator.options.is_auto_synchronised,
            arguments,
            arena,
            self.settings,
        )
        return CpuOutcome(memory.results(), [*host.findings, *reply.findings], row, variant, tiling, reply)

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

    def _built_key(self, variant: Kernel, tiling: Tiling, host: HostRun) -> int:
        keys = self.program.tiling_keys(variant)
        if keys and tiling.key not in keys:
            known = ", ".join(map(str, sorted(keys)[:32])) + (", ..." if len(keys) > 32 else "")
            message = f"tiling chose the key {tiling.key}, and the kernel is built only for {known}"
            raise host.failure(
                replace(tiling.decided_at, rule="tiling-key", severity=Severity.ERROR, message=message)
            )
        return tiling.key if keys else 0


class _Memory:
    """The tensors of a call as the kernel's parameters."""

    def __init__(
        self,
        call: Call,
        arena: Arena,
        numbers: Sequence[Sequence[int]],
        shapes: Shapes,
        dtypes: Sequence[np.dtype[Any]],
    ) -> None:
        self.call = call
        self.arena = arena
        self.dtypes = dtypes
        signature = call.signature
        output_names = [port.name for port in signature.outputs]
        self.inputs = [
            [
                _region(
                    port,
                    index,
                    number,
                    array.shape,
                    array.dtype,
                    Role.IN_OUT if port.name in output_names else Role.INPUT,
                )
                for index, (array, number) in enumerate(zip(arrays, own, strict=True))
            ]
            for port, arrays, own in zip(signature.inputs, call.inputs, numbers, strict=True)
        ]
        self.input_index = {port.name: index for index, port in enumerate(signature.inputs)}
        self.outputs = [
            self.inputs[self.input_index[port.name]]
            if port.name in self.input_index
            else [self._allocate(place, index, shape) for index, shape in enumerate(own)]
            for place, (port, own) in enumerate(zip(signature.outputs, shapes, strict=True))
        ]
        self.late = [place for place, port in enumerate(signature.outputs) if port.shape_depends_on_compute]
        self.late_number = arena.reserve(len(self.late) * _SHAPE_WORDS * 8)

    def arguments(self) -> list[launch.Argument]:
        signature = self.call.signature
        arguments = [
            _argument(port, regions) for port, regions in zip(signature.inputs, self.inputs, strict=True)
        ]
        for port, regions in zip(signature.outputs, self.outputs, strict=True):
            in_place = port.name in self.input_index
            arguments.append(
                launch.same_as(self.input_index[port.name]) if in_place else _argument(port, regions)
            )
        if self.late:
            size = len(self.late) * _SHAPE_WORDS * 8
            arguments.append(
                launch.tensor(Region("the output shapes", self.late_number, size, Role.IN_OUT, 8))
            )
        return arguments

    def results(self) -> list[list[Array]]:
        outputs = [
            [self.arena.read(region.number, region.shape, dtype) for region in regions]
            for regions, dtype in zip(self.outputs, self.dtypes, strict=True)
        ]
        written = self.arena.read(self.late_number, (len(self.late), _SHAPE_WORDS), np.dtype("int64"))
        for place, (rank, *dims) in zip(self.late, written.tolist(), strict=True):
            # The high bits of the first word only say that dimensions are 64 bits wide.
            shape = dims[: rank & 0x7F]
            if outputs[place] and min(shape, default=0) >= 0 and math.prod(shape) <= outputs[place][0].size:
                outputs[place] = [outputs[place][0].reshape(-1)[: math.prod(shape)].reshape(shape)]
        return outputs

    def _allocate(self, place: int, index: int, shape: Shape) -> Region:
        port, dtype, given = self.call.signature.outputs[place], self.dtypes[place], self.call.outputs[place]
        initial = given[index].array if given else None
        if port.init_value:
            initial = np.full(shape, _initial_value(port, dtype), dtype)
        if initial is not None:
            return _region(port, index, self.arena.add(initial), shape, dtype, Role.IN_OUT)
        number = self.arena.reserve(math.prod(shape) * dtype.itemsize)
        return _region(
            port, index, number, shape, dtype, Role.IN_OUT if port.shape_depends_on_compute else Role.OUTPUT
        )


def _region(port: Port, index: int, number: int, shape: Shape, dtype: np.dtype[Any], role: Role) -> Region:
    name = f"{port.name}[{index}]" if port.param_type == "dynamic" else port.name
    return Region(name, number, math.prod(shape) * dtype.itemsize, role, dtype.itemsize, shape)


def _argument(port: Port, regions: Sequence[Region]) -> launch.Argument:
    if port.param_type == "dynamic":
        return launch.tensor_list(port.name, regions)
    return launch.tensor(regions[0]) if regions else launch.value(0)


def _initial_value(port: Port, dtype: np.dtype[Any]) -> float:
    """`InitValue` as ops-info writes it: a number, or an object with a value for all dtypes or for each."""
    stated = json.loads(port.init_value)
    if isinstance(stated, dict):
        stated = (stated.get(dtype.name, {}) if stated.get("is_list") else stated).get("value", 0)
    return float(stated) if isinstance(stated, str) else stated
