"""The source files that a build leaves out, each with the reason."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from opkit.model import fs
from opkit.model.aicpu import AICPU_FOLDER
from opkit.model.operator_kinds import OperatorKind
from opkit.model.project import Folder
from opkit.model.units import AICPU_UNIT, UNITS
from opkit.plan.gathering import Gathering
from opkit.plan.selection import Selection, covered_folders
from opkit.read.discovery import OPERATOR_PARTS, SOURCE_SUFFIXES, holds_no_sources
from opkit.read.includes.files import SourceFiles
from opkit.read.kernel_settings import kernel_entry
from opkit.read.project import Project
from opkit.read.text import read_bytes

FOR_OTHER_UNITS = "for another compute unit"

_HEADER_SUFFIXES = (".h", ".hpp", ".hh", ".hxx", ".inc", ".inl")
_OTHER_SUFFIXES = (".c", ".c++", ".asc", ".cce")
_SUFFIXES = (*SOURCE_SUFFIXES, *_HEADER_SUFFIXES, *_OTHER_SUFFIXES)
_NOT_BUILT_FROM = frozenset({"test", "tests", "docs", "examples", "build", "build_out", "third_party"})
_NO_DEFINITION = "a kernel with no operator definition"
_INACTIVE = "its OP_ADD is under an #if that does not hold"
_PLUGINS = "framework"
_BY_FOLDER = {
    _PLUGINS: "a framework plugin, which opkit does not build",
    "fusion_pass": "a graph fusion pass, which opkit does not build",
    "tiling_sink": "tiling for the device, which opkit does not build",
}


class Unused(NamedTuple):
    path: Path
    reason: str
    folder: Folder


def unused_files(project: Project, selection: Selection, gatherings: Iterable[Gathering]) -> list[Unused]:
    """Those that none of the packages is built from."""
    return _Usage(project, gatherings).unused(selection)


class _Usage:
    def __init__(self, project: Project, gatherings: Iterable[Gathering]) -> None:
        self._project = project
        self._used: set[str] = set()
        self._units: dict[Folder, set[str]] = {}
        self._operators: set[int] = set()
        for members, files in gatherings:
            self._used |= files.used
            # Of an operator whose sources cannot be read, nothing is known.
            for entry, needs in (member for member in members if member[1].own.definitions):
                origin = entry.operator.folder
                self._operators.add(id(entry.operator))
                shared = Folder(project.cmake.top(origin) / "common" / "src", "common")
                for folder in (origin, *needs.folders, shared):
                    self._units.setdefault(folder, set()).add(entry.unit)

    def unused(self, selection: Selection) -> list[Unused]:
        spelled = SourceFiles(self._project.root).file
        found = [
            Unused(Path(path), self._reason(path, folder, units), folder)
            for folder, units in self._units.items()
            for path in _source_files(folder, self._project.root)
            if path not in self._used and spelled(path) not in self._used
        ]
        found += self._without_definition(covered_folders(self._project, selection))
        if not (selection.ops or selection.categories):
            launched = (
                path
                for path in self._project.cmake.launch_kernels(self._project.unit)
                if str(path) not in self._used
            )
            found[:0] = (Unused(path, _NO_DEFINITION, Folder(path.parent, "")) for path in launched)
        return sorted({item.path: item for item in found}.values())

    def _reason(self, path: str, folder: Folder, units: Collection[str]) -> str:
        *parents, name = Path(path).relative_to(folder.path).parts
        if reason := next(filter(None, map(_BY_FOLDER.get, parents)), None):
            return reason
        if reason := self._owner_reason(Path(path), folder):
            return reason
        own_folders = {UNITS[unit].arch_folder for unit in units if unit in UNITS} | set(units)
        if any(
            (re.fullmatch(r"arch\d+", part) or part in UNITS) and part not in own_folders for part in parents
        ):
            return FOR_OTHER_UNITS
        if AICPU_FOLDER in parents and AICPU_UNIT not in units:
            return FOR_OTHER_UNITS
        if name.lower().endswith(_HEADER_SUFFIXES):
            return "nothing that is built includes it"
        if "op_kernel" in parents:
            return "it is no kernel's entry file, and none includes it"
        if name.lower().endswith(_OTHER_SUFFIXES):
            return "host code is compiled from .cpp, .cc and .cxx files only"
        return "neither the tree's CMake nor the usual layout makes it a source of the package"

    def _owner_reason(self, path: Path, folder: Folder) -> str:
        if folder not in self._project.folders_by_name.get(folder.path.name, ()):
            return ""
        contents = self._project.read(folder)
        if path in contents.inactive:
            return _INACTIVE
        for operator in contents.operators:
            entries = (
                kernel_entry(operator, unit) for unit in operator.definition.units if unit != AICPU_UNIT
            )
            if path == operator.definition.location.path or (path.suffix == ".cpp" and path in entries):
                is_built = id(operator) in self._operators or operator.kind is OperatorKind.AI_CPU
                return FOR_OTHER_UNITS if is_built else f"it belongs to {operator.name}, which is left out"
        return ""

    def _without_definition(self, folders: Iterable[Folder]) -> Iterator[Unused]:
        """Folders with kernels, such as those that `ascendc_library` builds for direct launch."""
        for folder in folders:
            contents = self._project.read(folder)
            if folder not in self._units and not contents.operators and not contents.unreadable:
                for path in _source_files(folder, self._project.root):
                    if "/op_kernel/" in path and path not in self._used and _is_kernel(path):
                        yield Unused(Path(path), _NO_DEFINITION, folder)
                yield from (Unused(path, _INACTIVE, folder) for path in contents.inactive)


def _is_kernel(path: str) -> bool:
    return not path.lower().endswith(_HEADER_SUFFIXES) or b"__global__" in read_bytes(Path(path))


def _source_files(folder: Folder, root: Path) -> Iterator[str]:
    for parent, folders, names in fs.walk(folder.path):
        if parent == str(root):
            # The rest of a flat project's root is not its operators'.
            folders[:] = [name for name in folders if name in OPERATOR_PARTS or name == _PLUGINS]
        elif parent != str(folder.path) and holds_no_sources({*folders, *names}):
            folders.clear()
        else:
            folders[:] = [name for name in folders if name[0] != "." and name not in _NOT_BUILT_FROM]
            yield from (
                f"{parent}/{name}" for name in names if name[0] != "." and name.lower().endswith(_SUFFIXES)
            )
