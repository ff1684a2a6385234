"""Where CANN's staging puts kernel sources.

Every `op_kernel` folder becomes `ascendc/<name>`, so `../<other>/x.h` resolves only after staging.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from opkit.model import fs
from opkit.model.project import Operator
from opkit.read.kernel_settings import kernel_folders

if TYPE_CHECKING:
    from opkit.read.includes.project import ProjectIncludes

KERNEL_ROOT = "ascendc"
KERNEL_COMMON = f"{KERNEL_ROOT}/common"
"""CANN's adapter puts this folder on the include path."""

# What upstream's builds copy there, from beside the operator or its category.
_COMMON_FOLDERS = ("common/op_kernel", "common/include/kernel", "common")


class KernelLayout:
    def __init__(self, includes: ProjectIncludes, operator: Operator) -> None:
        self._includes = includes
        self._files = includes.files
        self._operator = operator
        self.own_folders = [self._files.folder(str(folder)) for folder in kernel_folders(operator)]
        self.name_of = cache(self._name_of)
        self.file_at = cache(self._file_at)

    def beside(self, includer: str, name: str) -> str:
        """The file that a quoted name leads to in the staged folders."""
        staged = self.name_of(includer)
        return staged and self.file_at(os.path.normpath(f"{os.path.dirname(staged)}/{name}"))

    def beside_in_whole_copy(self, includer: str, name: str) -> str:
        """ops-transformer and its forks stage an operator's whole folder, and `common` one level down."""
        folder, _, below = includer.rpartition("/op_kernel/")
        staged = f"{KERNEL_ROOT}/{os.path.basename(folder)}/op_kernel/{os.path.dirname(below)}"
        return folder and self.file_at(os.path.normpath(f"{staged}/{name}"))

    def _name_of(self, path: str) -> str:
        """Empty for a file that CANN's staging has no place for."""
        own = ((self._operator.name, folder) for folder in self.own_folders)
        owner, found, _ = path.partition("/op_kernel/")
        others = [(os.path.basename(owner), f"{owner}/op_kernel")] if found else []
        for place, folder in (*own, *self._includes.kernel_mounts, *others, *self._common_mounts()):
            name = f"{KERNEL_ROOT}/{place}{path[len(folder) :]}"
            if path.startswith(f"{folder}/") and self.file_at(name) == path:
                return name
        return ""

    def _file_at(self, name: str) -> str:
        root, _, below = name.partition("/")
        below = below.removeprefix(f"{KERNEL_ROOT}/")
        if root == KERNEL_ROOT:
            for place, folder in self._mounts(below.partition("/")[0]):
                if below.startswith(f"{place}/") and (
                    path := self._files.find(folder, below[len(place) + 1 :])
                ):
                    return path
        return ""

    def _mounts(self, place: str) -> Iterator[tuple[str, str]]:
        yield from self._includes.kernel_mounts
        origin = self._operator.folder
        if place == self._operator.name:
            yield from ((place, folder) for folder in (*self.own_folders, str(origin.path)))
        elif place == "common":
            yield from self._common_mounts()
        else:
            # The neighbour comes first, and spares a walk through the project.
            yield place, f"{origin.path.parent}/{place}/op_kernel"
            for folder in self._includes.project.nearest_folders(place, origin):
                yield from ((place, f"{folder.path}/op_kernel"), (place, str(folder.path)))

    def _common_mounts(self) -> list[tuple[str, str]]:
        return self._includes.common_mounts(self._operator.folder.path.parent)


def common_mounts(category: Path, root: Path) -> list[tuple[str, str]]:
    """Those of a category and of the folders above it, then those of the other categories."""
    above = [str(folder) for folder in (category, *category.parents) if folder.is_relative_to(root)]
    others = (str(path) for folder in above[1:] for path in fs.glob(folder, "*/common"))
    holders = dict.fromkeys([*(above or [str(root)]), *map(os.path.dirname, others)])
    folders = (f"{holder}/{name}" for holder in holders for name in _COMMON_FOLDERS)
    return [("common", folder) for folder in folders if fs.isdir(folder)]
