"""What the planner must know of the CPU runtime: the headers that it has of its own."""

from __future__ import annotations

from opkit.cpu.compile import headers
from opkit.model.units import UNITS
from opkit.read.includes.outside import Side
from opkit.read.includes.project import BuildPurpose

_TABLES = {Side.HOST: headers.HOST, Side.KERNEL: headers.KERNEL, Side.AICPU: headers.AICPU}


def _imitates(side: Side, unit: str, name: str) -> bool:
    if "atvoss/" in name and unit in UNITS and UNITS[unit].is_regbase:
        return False
    return headers.has_stand_in(name, _TABLES[side])


SIMULATION = BuildPurpose(imitates=_imitates)
