"""Finding direct-launch kernels: each is a `<name>.asc` with a `tests/test_<name>.py` beside it."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from opkit.model import fs
from opkit.read.discovery import walk_tree


class DirectKernel(NamedTuple):
    name: str
    test_file: Path


def direct_kernels(start: Path, root: Path) -> list[DirectKernel]:
    """Those at or below a folder, or the one that a source is."""
    kernels = (
        DirectKernel(path.stem, path.parent / "tests" / f"test_{path.stem}.py")
        for path in direct_sources(start, root)
    )
    return [kernel for kernel in kernels if fs.isfile(kernel.test_file)]


def direct_sources(start: Path, root: Path) -> list[Path]:
    if not fs.isdir(start):
        return [start] if start.suffix == ".asc" else []
    return sorted(
        Path(path, name) for path, names in walk_tree(start, root) for name in names if name.endswith(".asc")
    )
