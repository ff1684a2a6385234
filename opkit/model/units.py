"""The table of compute units."""

# ruff: noqa: E501

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from opkit.model.architectures import ARCHITECTURES, Architecture
from opkit.model.errors import BeyondCpuError, UsageError, did_you_mean
from opkit.model.names import split_commas

_KIB, _MIB, _GIB = 1024, 1024**2, 1024**3


class Platform(NamedTuple):
    """What CANN's platform file says of a chip. Sizes are in bytes, and 0 for a memory that it lacks."""

    family: str
    """`Short_SoC_version`."""
    cube_cores: int
    vector_cores: int
    ub: int
    l0_a: int
    l0_b: int
    l0_c: int
    l1: int
    l2: int
    bias_table: int
    fixpipe_buffer: int
    global_memory: int

    @property
    def vector_blocks(self) -> int:
        """The cores that run a vector kernel. Before cube and vector units were split, those are the AI cores."""
        return max(self.cube_cores, self.vector_cores)


class ComputeUnit(NamedTuple):
    """A family of chips that share kernels."""

    name: str
    soc: str = ""
    """The chip name that the kernel compiler is given."""
    chips: str = ""
    """A pattern for the lower-case names of the unit's chips."""
    architecture: Architecture | None = None
    platform: Platform | None = None
    """Of `soc`. None, like the architecture, where CANN's open sources do not say."""

    @property
    def npu_arch(self) -> int:
        return self.architecture.number if self.architecture else 0

    @property
    def arch_folder(self) -> str:
        return self.architecture.folder if self.architecture else "arch22"

    @property
    def is_regbase(self) -> bool:
        return bool(self.architecture and self.architecture.regbase)

    @property
    def system_workspace(self) -> int:
        """What tiling must ask for on behalf of CANN's libraries."""
        return (16 if self.architecture and self.architecture.split_cores else 2) * _MIB

    @property
    def sizes(self) -> Platform:
        if self.platform is None:
            raise BeyondCpuError(f"CANN's open sources do not give the cores and memories of {self.name}")
        return self.platform

    def limited_to(self, vector_cores: int) -> ComputeUnit:
        """As tiling sees it under a limit on the device's cores. 0 is no limit."""
        if not 0 < vector_cores < self.sizes.vector_blocks:
            return self
        sizes, whole = self.sizes, self.sizes.vector_blocks
        cubes, vectors = (
            max(cores * vector_cores // whole, min(cores, 1))
            for cores in (sizes.cube_cores, sizes.vector_cores)
        )
        return self._replace(platform=sizes._replace(cube_cores=cubes, vector_cores=vectors))


# fmt: off
_OF_910B = Platform("Ascend910B", 24, 48, 192 * _KIB, 64 * _KIB, 64 * _KIB, 128 * _KIB, 512 * _KIB, 192 * _MIB, _KIB, 2 * _KIB, 64 * _GIB)
_OF_950 = Platform("Ascend950", 36, 72, 248 * _KIB, 64 * _KIB, 64 * _KIB, 256 * _KIB, 512 * _KIB, 128 * _MIB, 4 * _KIB, 4 * _KIB, 128 * _GIB)
_OF_350 = Platform("Ascend350", 14, 28, 248 * _KIB, 64 * _KIB, 64 * _KIB, 256 * _KIB, 512 * _KIB, 56 * _MIB, 4 * _KIB, 4 * _KIB, 56 * _GIB)
_OF_310P = Platform("Ascend310P", 8, 7, 256 * _KIB, 64 * _KIB, 64 * _KIB, 256 * _KIB, _MIB, 16 * _MIB, 0, 0, 24_000_000_000)
_OF_310B = Platform("Ascend310B", 1, 1, 248 * _KIB, 64 * _KIB, 64 * _KIB, 128 * _KIB, _MIB, 4 * _MIB, _KIB, 2 * _KIB, 32 * _GIB)
_OF_910 = Platform("Ascend910", 32, 0, 256 * _KIB, 64 * _KIB, 64 * _KIB, 256 * _KIB, _MIB, 32 * _MIB, 0, 0, 0)
_OF_X90 = Platform("KirinX90", 1, 1, 128 * _KIB, 64 * _KIB, 64 * _KIB, 128 * _KIB, _MIB, 0, _KIB, 2 * _KIB, 0)
_OF_9030 = Platform("Kirin9030", 1, 1, 128 * _KIB, 32 * _KIB, 32 * _KIB, 64 * _KIB, 512 * _KIB, 0, _KIB, 2 * _KIB, 0)

UNITS = {unit.name: unit for unit in (
    ComputeUnit("ascend910b", "Ascend910B1", r"ascend910b(1|2|2c|3|4|4-1)", ARCHITECTURES[2201], _OF_910B),
    ComputeUnit("ascend910_93", "Ascend910_9391", r"ascend910_93\d\d", ARCHITECTURES[2201], _OF_910B._replace(family="Ascend910_93")),
    ComputeUnit("ascend950", "Ascend950PR_9599", r"ascend950(pr|dt)(_95\w{2,3})?", ARCHITECTURES[3510], _OF_950),
    ComputeUnit("ascend350", "Ascend350_354f", r"ascend350_35\w\w", ARCHITECTURES[3510], _OF_350),
    ComputeUnit("ascend310p", "Ascend310P3", r"ascend310p[1357](vir0[1248])?", ARCHITECTURES[2002], _OF_310P),
    ComputeUnit("ascend310b", "Ascend310B1", r"ascend310b[1-4]", ARCHITECTURES[3002], _OF_310B),
    ComputeUnit("ascend910", "Ascend910A", r"ascend910(a|b|proa|prob|premiuma)", ARCHITECTURES[1001], _OF_910),
    ComputeUnit("kirinx90", "KirinX90", "", ARCHITECTURES[3003], _OF_X90),
    ComputeUnit("kirin9030", "Kirin9030", "", ARCHITECTURES[3113], _OF_9030),
    ComputeUnit("mc62", "MC62CM12AA", "mc62cm12aa", ARCHITECTURES[5102]),
    ComputeUnit("ascend910_95", "Ascend910_9599", r"ascend910_95\w\w", ARCHITECTURES[3510], _OF_950._replace(family="Ascend910_95")),
    # What earlier releases call mc62.
    ComputeUnit("mc62cm12a", "MC62CM12AA", "", ARCHITECTURES[5102]),
    ComputeUnit("ascend610lite", "Ascend610Lite"),
    ComputeUnit("bs9sx1a", "BS9SX1AA", "bs9sx1aa"),
    ComputeUnit("mc32dm11a", "MC32DM11AA", "mc32dm11aa"),
    # Names that CANN's builds accept, and of which its open sources say nothing more.
    *map(ComputeUnit, ("ascend031", "ascend035", "ascend610", "ascend630", "ascend910_55", "ascend910_96", "bs9sx2a", "mc61am21a")),
)}
# fmt: on

RENAMED_UNITS = {"ascend910_95": "ascend950"}
"""What CANN 8.5 calls a unit, and its name since."""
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


def unit_names(values: str | Iterable[str] | None, *, aicpu: bool = False) -> tuple[str, ...]:
    return tuple(dict.fromkeys(unit_name(value, aicpu=aicpu) for value in split_commas(values)))


def default_unit(declared: Collection[str]) -> str:
    """The unit that is meant when none is named: the usual one, unless only others are declared."""
    return DEFAULT_UNIT if DEFAULT_UNIT in declared else next(iter(declared), DEFAULT_UNIT)
