"""Compute units that CANN has renamed."""

from __future__ import annotations

from pathlib import Path

from opkit.model.config import CONFIG_NAME
from opkit.model.errors import ReadError
from opkit.model.units import RENAMED_UNITS
from opkit.read.text import read_bytes


def is_outdated(unit: str, root: Path) -> bool:
    """A former name is still right for a project whose own list of units has it, as one for CANN 8.5 does."""
    lists = (root / name for name in (CONFIG_NAME, "CMakeLists.txt", "CMakePresets.json"))
    return unit in RENAMED_UNITS and not any(_mentions(path, unit) for path in lists)


def _mentions(path: Path, unit: str) -> bool:
    try:
        return unit.encode() in read_bytes(path).lower()
    except ReadError:
        return False
