"""What the CMake files of a project say. Each is evaluated when first needed, and once."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from opkit.model import fs
from opkit.model.errors import ReadError
from opkit.model.project import EXPERIMENTAL, Declaration, Folder
from opkit.model.targets import Checkout, Targets
from opkit.model.units import DEFAULT_UNIT
from opkit.read.checkouts import Checkouts
from opkit.read.cmake.assumed import read_build_script
from opkit.read.cmake.folder_run import DECLARING_PARTS, LoneRun
from opkit.read.cmake.parents import Parents
from opkit.read.cmake.syntax import Script, decode
from opkit.read.cmake.unknown import NeedsParents
from opkit.read.declaration import declaration_of, for_units
from opkit.read.text import read_bytes

if TYPE_CHECKING:
    from opkit.read.cmake.configuration import Configuration

_PROJECT = re.compile(r"(?:^|\))[ \t]*project\s*\(", re.IGNORECASE | re.MULTILINE)


class CMakeTree:
    def __init__(self, root: Path, checkouts: Callable[[], Checkouts], toolkit: Path | None = None) -> None:
        self._toolkit = toolkit
        self._root = str(root)
        self._checkouts = checkouts
        self._scripts: dict[str, Script] = {}
        self._tops = cache(self._find_tops)
        self._parents = cache(Parents)
        self._build_script = cache(read_build_script)
        self._configure = cache(self._new_configuration)

    def top(self, folder: Folder) -> Path:
        """The folder of the CMake project that builds it. The root, if there is none."""
        return Path(self._top(str(folder.path)))

    def shared(self, folder: Folder, unit: str) -> Targets:
        """What the CMake project around a folder gives every operator."""
        return self._configuration(folder, unit).shared

    def of_folder(self, folder: Folder, unit: str) -> Targets:
        """What a folder's own files, and the tree's functions that they call, add to `shared`."""
        return self._configuration(folder, unit).of_folder(str(folder.path))

    def is_borrowed(self, folder: Folder, unit: str) -> bool:
        # Planning reports CMake that cannot be evaluated.
        with suppress(ReadError):
            return self._configuration(folder, unit).borrowed(str(folder.path)) is not None
        return False

    def launch_kernels(self, unit: str) -> list[Path]:
        """The sources that the root's own file gives to `ascendc_library`, wherever they lie."""
        with suppress(ReadError):
            if b"ascendc_library" in read_bytes(f"{self._root}/CMakeLists.txt"):
                return self._configure(self._top(self._root), unit, False).launch_kernels()
        return []

    def checkouts(self, folder: Folder | None = None, unit: str = DEFAULT_UNIT) -> tuple[Checkout, ...]:
        """What the CMake project around a folder, or at the root, would download."""
        return self._configuration(folder or Folder(Path(self._root), ""), unit).checkouts

    def declaration(self, folder: Folder, units: Iterable[str] = ()) -> Declaration:
        """`units` are those of the folder's operators. If only some are refused, `of_folder` does that."""
        path = str(folder.path)
        top = self._top(path)
        has_files = any(fs.lexists(f"{path}/{part}/CMakeLists.txt") for part in (".", *DECLARING_PARTS))
        if (path != top or not has_files) and not self._parents(top).may_declare(path):
            with suppress(NeedsParents, ReadError):
                run = LoneRun(path) if has_files else None
                return declaration_of(run, self._build_script(top).project_name)
            # One build then serves for all units, unless the folder's files tell them apart.
            with suppress(ReadError):
                declaration = self._configuration(folder, "").declaration(path)
                # An include folder that depends on the unit would have been left out.
                if not any("compile_options" in kernel.options for kernel in declaration.kernels):
                    return declaration
        found, errors = {}, []
        for unit in dict.fromkeys(units) or [DEFAULT_UNIT]:
            try:
                found[unit] = self._configuration(folder, unit).declaration(path)
            except ReadError as error:
                errors.append(error)
        if not found:
            raise errors[0]
        return for_units(found)

    def _top(self, folder: str) -> str:
        tops = self._tops(folder)
        return tops[0] if tops else self._root if folder.startswith(f"{self._root}/") else folder

    def _find_tops(self, folder: str) -> tuple[str, ...]:
        """The folders at or above it whose files call `project`, nearest first."""
        parent = os.path.dirname(folder)
        has_file = fs.isfile(path := f"{folder}/CMakeLists.txt")
        own = (folder,) if has_file and _calls_project(path) else ()
        if folder.startswith(f"{self._root}/"):
            return own + self._tops(parent)
        # A root may be part of a larger CMake project.
        is_part = has_file and not own and parent != folder and not fs.exists(f"{folder}/.git")
        return self._tops(parent) if is_part else own

    def _configuration(self, folder: Folder, unit: str) -> Configuration:
        return self._configure(self._top(str(folder.path)), unit, folder.area == EXPERIMENTAL)

    def _new_configuration(self, top: str, unit: str, is_experimental: bool) -> Configuration:
        from opkit.read.cmake.configuration import Configuration

        return Configuration(
            top,
            unit,
            is_experimental,
            self._checkouts(),
            self._build_script(top),
            self._scripts,
            self._toolkit,
        )


def _calls_project(path: str) -> bool:
    try:
        content = read_bytes(Path(path))
    except ReadError:
        return False
    return b"project" in content.lower() and bool(_PROJECT.search(decode(content)))
