"""Kernel sources enter the plan where CANN's staging puts them, with all that they include.

Every `op_kernel` folder becomes `ascendc/<name>`, so `../<other>/x.h` resolves only after staging.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import chain, islice
from os.path import dirname, normpath
from pathlib import Path

from opkit.model.diagnostics import Diagnostic, Severity
from opkit.model.errors import ReadError
from opkit.model.project import Folder, Operator
from opkit.plan.files import FileTable, Include, headers_beside
from opkit.plan.records import HOST_ROOT, KERNEL_ROOT
from opkit.plan.selection import nearest_folders
from opkit.read.kernel_settings import kernel_folders
from opkit.read.project import Project

# CANN's adapter puts this folder on the include path.
_COMMON = f"{KERNEL_ROOT}/common"


class KernelFiles:
    def __init__(self, project: Project, table: FileTable) -> None:
        self._project = project
        self._table = table
        self.warnings: list[Diagnostic] = []
        self._pools: dict[Path, list[Path]] = {}
        self._scanned: set[tuple[str, str]] = set()
        self._mounts: dict[tuple[str, Folder], list[str]] = {}

    def add(self, operator: Operator, entry: Path) -> str:
        """The entry file's name in the plan."""
        folder = next(
            filter(entry.is_relative_to, kernel_folders(operator)), operator.folder.path / "op_kernel"
        )
        name = normpath(f"{KERNEL_ROOT}/{operator.name}/{os.path.relpath(entry, folder)}")
        if not _can_stage(name):
            raise ReadError(operator.definition.location, f"the kernel entry {entry} is outside op_kernel")
        # Equal files may share a name, so each is followed: what they include may still differ.
        pending = [(self._table.add(name, str(entry)), str(entry))]
        while pending:
            includer, path = pending.pop()
            if (includer, path) not in self._scanned:
                self._scanned.add((includer, path))
                headers = self._included(includer, path, operator).items()
                self._table.edges[includer].update([self._table.add(*header) for header in headers])
                pending += headers
        return name

    def _included(self, includer: str, path: str, operator: Operator) -> dict[str, str]:
        found: list[tuple[str, str, Include]] = []
        for include in self._table.includes_of(path):
            if include.name:
                existing = (
                    pair
                    for pair in self._candidates(includer, path, include, operator)
                    if self._table.is_file(pair[1])
                )
                found += [(*pair, include) for pair in islice(existing, 1)]
            else:
                beside = headers_beside(path)
                found += [(dirname(includer) + file[len(dirname(path)) :], file, include) for file in beside]
        staged = {name: file for name, file, _ in found if _can_stage(name)}
        # Upstream's kernels name some headers twice: as staged, and as their unit tests see them.
        for name, file, include in found:
            if name not in staged and file not in staged.values():
                message = f"{include.name} leads out of the folder in which CANN stages kernel sources"
                hint = "Write ../<op>/<file> for another operator's file, or use include_folders."
                location = self._table.location(path, include)
                self.warnings.append(
                    Diagnostic("unstaged-include", Severity.WARNING, location, message, hint)
                )
        return staged

    def _candidates(
        self, includer: str, source: str, include: Include, operator: Operator
    ) -> Iterator[tuple[str, str]]:
        """Pairs of a name in the plan and a file that may exist, in the order of preference."""
        beside = normpath(f"{dirname(includer)}/{include.name}")
        in_common = normpath(f"{_COMMON}/{include.name}")
        for name in [beside] * include.quoted + [in_common]:
            yield from ((name, path) for path in self._staged_from(name, operator))
        # What only the tree as it lies resolves is staged where the directive will look for it.
        name = beside if include.quoted else in_common
        bases = chain(
            [dirname(source)],
            self._project.config.include_folders,
            self._folders(operator),
        )
        yield from ((name, normpath(f"{base}/{include.name}")) for base in bases)

    def _folders(self, operator: Operator) -> list[Path]:
        key = operator.definition.location.path
        if key not in self._pools:
            self._pools[key] = list(kernel_folders(operator))
        return self._pools[key]

    def _staged_from(self, name: str, operator: Operator) -> Iterator[str]:
        root, _, below = name.partition("/")
        if root != KERNEL_ROOT:
            return
        for place, folder in self._project.config.kernel_folders.items():
            if below.startswith(f"{place}/"):
                yield f"{folder}{below[len(place) :]}"
        place, _, rest = below.partition("/")
        if place == operator.name:
            yield f"{operator.folder.path}/op_kernel/{rest}"
        elif rest:
            yield from (f"{base}/{rest}" for base in self._mounted(place, operator.folder))

    def _mounted(self, place: str, origin: Folder) -> list[str]:
        key = place, origin._replace(path=origin.path.parent)
        if key not in self._mounts:
            folders = [str(folder.path) for folder in nearest_folders(self._project, place, origin)]
            # ops-nn also stages what lies directly in <category>/common, such as cmct.
            self._mounts[key] = [f"{path}/op_kernel" for path in folders] + folders * (place == "common")
        return self._mounts[key]


def _can_stage(name: str) -> bool:
    return name.partition("/")[0] not in ("..", HOST_ROOT)
