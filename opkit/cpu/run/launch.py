"""Launching a compiled kernel. opkit/cpu/native/worker/kernel_worker.cpp reads the request."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from opkit.call.binding import Shape
from opkit.call.settings import Settings
from opkit.cpu.compile import protocol
from opkit.cpu.compile.kernels import cube_entry_symbol, entry_symbol, ratio_symbol
from opkit.cpu.run.arena import Arena
from opkit.cpu.run.library import Library
from opkit.cpu.run.worker import Reply, run_worker
from opkit.model.units import ComputeUnit

Argument = Sequence[protocol.Field]
"""One parameter of the entry function."""

_VALUE, _TENSOR, _LIST, _WORKSPACE, _SAME_AS, _TILING = range(6)


class Role(IntEnum):
    """As in launch.h."""

    INPUT = 0
    OUTPUT = 1
    """Poisoned first. Elements that are never written are reported."""
    IN_OUT = 2
    LOOSE = 4
    """May end up holding anything."""


class Ordering(IntEnum):
    """As in launch.h."""

    UNCHECKED = 0
    AUTO_SYNC = 2
    MANUAL = 3


class Mode(NamedTuple):
    """How a kernel is launched, in the order in which the worker reads it."""

    ordering: Ordering
    has_own_cores: bool
    has_generated_api: bool
    counts_cost: bool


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
    """The kernel gets what follows the system's part, which tiling has to count in."""
    return [_WORKSPACE, unit.system_workspace, size - unit.system_workspace]


def tiling_data(region: Region) -> Argument:
    return [_TILING, *region]


def same_as(index: int) -> Argument:
    return [_SAME_AS, index]


def launch(
    library: Library,
    key: int,
    unit: ComputeUnit,
    blocks: int,
    mode: Mode,
    arguments: Sequence[Argument],
    arena: Arena,
    settings: Settings,
) -> Reply:
    symbols = (entry_symbol(key), cube_entry_symbol(key), ratio_symbol(key))
    request: list[protocol.Field] = [str(library.path), *symbols, blocks]
    request += [unit.npu_arch, unit.sizes.ub, unit.sizes.vector_blocks, *mode, len(arguments)]
    return run_worker(library, [*request, *(field for item in arguments for field in item)], arena, settings)
