"""The tensors of a call as the kernel's parameters, and its results."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from opkit.call.binding import Array, Call, Shape
from opkit.cpu.run import launch
from opkit.cpu.run.arena import Arena
from opkit.cpu.run.host import Shapes
from opkit.cpu.run.launch import Region, Role
from opkit.model.definition import Port

_SHAPE_WORDS = 9
"""A kernel that decides an output's shape writes its rank and up to eight dimensions."""


class CallMemory:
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
                launch.tensor(Region("the output shapes", self.late_number, size, Role.LOOSE, 8))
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
            port, index, number, shape, dtype, Role.LOOSE if port.shape_depends_on_compute else Role.OUTPUT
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
