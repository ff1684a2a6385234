"""The table of compute units."""

# ruff: noqa: E501

from __future__ import annotations

import re
from typing import NamedTuple

from opkit.model.errors import UsageError, did_you_mean

_MIB = 1024 * 1024


class ComputeUnit(NamedTuple):
    """A family of chips that share kernels. The numbers are those of `soc`, and 0 where CANN gives none."""

    name: str
    soc: str = ""
    """The chip name that the kernel compiler is given."""
    chips: str = ""
    """A pattern for the lower-case names of the unit's chips."""
    npu_arch: int = 0
    arch_folder: str = "arch22"
    cube_cores: int = 0
    vector_cores: int = 0
    ub_bytes: int = 0
    system_workspace: int = 2 * _MIB
    cube_memories: tuple[int, ...] = (0, 0, 0, 0, 0)
    """The bytes of L0A, L0B, L0C, L1 and L2, about which tiling code asks."""


# fmt: off
UNITS = {unit.name: unit for unit in (
    ComputeUnit("ascend910b", "Ascend910B1", r"ascend910b(1|2|2c|3|4|4-1)", 2201, "arch22", 24, 48, 196608, 16 * _MIB, (65536, 65536, 131072, 524288, 192 * _MIB)),
    ComputeUnit("ascend910_93", "Ascend910_9391", r"ascend910_93\d\d", 2201, "arch22", 24, 48, 196608, 16 * _MIB, (65536, 65536, 131072, 524288, 192 * _MIB)),
    ComputeUnit("ascend950", "Ascend950PR_9599", r"ascend950(pr|dt)(_95\w{2,3})?", 3510, "arch35", 36, 72, 253952, 16 * _MIB),
    ComputeUnit("ascend350", "Ascend350_354f", r"ascend350_35\w\w", 3510, "arch35", 14, 28, 253952, 16 * _MIB),
    ComputeUnit("ascend310p", "Ascend310P3", r"ascend310p[1357](vir0[1248])?", 2002, "arch22", 8, 7, 262144, 2 * _MIB, (65536, 65536, 262144, _MIB, 16 * _MIB)),
    ComputeUnit("ascend310b", "Ascend310B1", r"ascend310b[1-4]", 3002, "arch22", 1, 1, 253952, 2 * _MIB, (65536, 65536, 131072, _MIB, 4 * _MIB)),
    ComputeUnit("ascend910", "Ascend910A", r"ascend910(a|b|proa|prob|premiuma)", 1001, "arch22", 32, 0, 262144, 2 * _MIB, (65536, 65536, 262144, _MIB, 32 * _MIB)),
    ComputeUnit("kirinx90", "KirinX90", "", 3003, "arch22", 1, 1, 131072),
    ComputeUnit("kirin9030", "Kirin9030", "", 3113, "arch22", 1, 1, 131072),
    ComputeUnit("mc62", "MC62CM12AA", "mc62cm12aa", 5102, "arch35"),
    # What CANN 8.5 calls ascend950.
    ComputeUnit("ascend910_95", "Ascend910_9599", r"ascend910_95\w\w", 3510, "arch35", 36, 72, 253952, 16 * _MIB),
    # What earlier releases call mc62.
    ComputeUnit("mc62cm12a", "MC62CM12AA", "", 5102, "arch35"),
    ComputeUnit("ascend610lite", "Ascend610Lite"),
    ComputeUnit("bs9sx1a", "BS9SX1AA", "bs9sx1aa"),
    ComputeUnit("mc32dm11a", "MC32DM11AA", "mc32dm11aa"),
    # Names that CANN's builds accept, and of which its open sources say nothing more.
    *map(ComputeUnit, ("ascend031", "ascend035", "ascend610", "ascend630", "ascend910_55", "ascend910_96", "bs9sx2a", "mc61am21a")),
)}
# fmt: on

DEFAULT_UNIT = "ascend910b"
AICPU_UNIT = "aicpu"
"""Stands for the compute unit of an AI CPU operator, which serves every chip."""


def unit_of_chip(chip: str) -> ComputeUnit | None:
    """For a name that a device reports. The chip `Ascend910B` is of the first generation, `ascend910`."""
    name = chip.strip().lower()
    return next((unit for unit in UNITS.values() if unit.chips and re.fullmatch(unit.chips, name)), None)


def resolve_chip(text: str) -> ComputeUnit:
    """For a place where CANN expects a chip's name, such as `COMPUTE_UNIT` of msopgen's CMake calls."""
    return unit_of_chip(text) or resolve_unit(text)


def resolve_unit(text: str) -> ComputeUnit:
    """The unit that a user means by a unit's name, a chip's name or msopgen's `ai_core-<chip>`."""
    name = re.sub(r"^(ai_core|vector_core)-", "", text.strip().lower())
    # A unit's name wins over the chip Ascend910B.
    if name in UNITS:
        return UNITS[name]
    if unit := unit_of_chip(name):
        return unit
    usual = ", ".join(unit.name for unit in UNITS.values() if unit.npu_arch)
    raise UsageError(f"unknown compute unit {text!r}", f"{did_you_mean(name, UNITS)} Units: {usual}.".strip())


def unit_name(text: str, *, aicpu: bool) -> str:
    """With `aicpu`, that word is a name too."""
    return AICPU_UNIT if aicpu and text.strip().lower() == AICPU_UNIT else resolve_unit(text).name
