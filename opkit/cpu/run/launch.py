"""Launching a compiled kernel. opkit/cpu/native/worker/kernel_worker.cpp reads the request."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from opkit.call.binding import Shape
from opkit.call.settings import Settings
from opkit.cpu.compile import protocol
from opkit.cpu.run.arena import Arena
from opkit.cpu.run.worker import Library, Reply, run_worker
from opkit.model.units import ComputeUnit

Argument = Sequence[protocol.Field]
"""One parameter of the entry function."""

_VALUE, _TENSOR, _LIST, _WORKSPACE, _SAME_AS = range(5)


class Role(IntEnum):
    """As in launch.h."""

    INPUT = 0
    OUTPUT = 1
    """Poisoned first. Elements that are never written are reported."""
    IN_OUT = 2


class Region(NamedTuple):
    """A tensor in the arena."""

    name: str
    number: int
    size: int
    role: Role
    element_size: int = 1
    shape: Shape = ()


def value(number: int) -> Argument:
    """The parameter's bits themselves. 0 is the pointer to an absent tensor."""
    return [_VALUE, number]


def tensor(region: Region) -> Argument:
    return [_TENSOR, *region]


def tensor_list(name: str, regions: Sequence[Region]) -> Argument:
    return [_LIST, name, len(regions), *(field for region in regions for field in region)]


def workspace(unit: ComputeUnit, size: int) -> Argument:
    """The kernel gets what follows the system's part, whether or not tiling has counted that in."""
    return [_WORKSPACE, unit.system_workspace, max(size - unit.system_workspace, 0)]


def same_as(index: int) -> Argument:
    return [_SAME_AS, index]


def launch(
    library: Library,
    symbol: str,
    unit: ComputeUnit,
    blocks: int,
    auto_sync: bool,
    arguments: Sequence[Argument],
    arena: Arena,
    settings: Settings,
) -> Reply:
    """Runs `extern "C" void symbol(uint8_t** arguments)` on every block."""
    request: list[protocol.Field] = [str(library.path), symbol, blocks]
    request += [unit.npu_arch, unit.sizes.ub, unit.sizes.vector_blocks, auto_sync, len(arguments)]
    return run_worker(library, [*request, *(field for item in arguments for field in item)], arena, settings)
