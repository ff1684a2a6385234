"""The headers and macros that a definition is compiled with."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from opkit.model import fs
from opkit.model.diagnostics import Location
from opkit.model.errors import ReadError
from opkit.model.project import Folder
from opkit.model.targets import SourceRole
from opkit.read.cpp.preprocess import find_beside
from opkit.read.includes.options import defines_of, parse_options
from opkit.read.text import read_bytes

if TYPE_CHECKING:
    from opkit.read.project import Project

_USUAL_HEADERS = r"register/op_def_registry\.h|\w+"
_FURTHER_INCLUDE = re.compile(rb'\#\s*include(?!\s*["<](?:%b)[">])' % _USUAL_HEADERS.encode())
_CONDITION = re.compile(rb"\#\s*(?:elif|if(?!ndef\s+(\w+)\s+\#\s*define\s+\1\s*\n))")
"""Other than an include guard."""


class DefinitionBuild:
    """Most definitions have no `#if` and no header from afar, and need no look at the CMake files."""

    def __init__(self, project: Project, folder: Folder, role: SourceRole = SourceRole.DEFINITION) -> None:
        self._project = project
        self._folder = folder
        self._role = role

    def defines(self, path: Path) -> list[str]:
        host = self._project.config.host
        defines = [*self._declared(path, self._project.unit), *host.defines]
        return defines_of([*(f"-D{define}" for define in defines), *self._options])

    def forced_headers(self, path: Path) -> list[Path]:
        """Those that `host.options` puts before it, apart from CANN's."""
        names = (option.forced for option in parse_options(self._options) if option.forced)
        found = (Path(name) if os.path.isabs(name) else self.find_header(path, name, False) for name in names)
        return list(filter(None, found))

    @property
    def _options(self) -> tuple[str, ...]:
        return () if self._role is SourceRole.AICPU else self._project.config.host.options

    def require_same_for(self, definition: Location, unit: str) -> None:
        """A definition is read once, so it must not depend on a macro that differs among the units."""
        first = self._project.unit
        own, other = (set(self._declared(definition.path, name)) for name in (first, unit))
        if own != other:
            message = f"this definition tests {min(own ^ other)}, which differs between {first} and {unit}"
            raise ReadError(definition, message, "Package each unit by itself.")

    def _declared(self, path: Path, unit: str) -> list[str]:
        """Those of the tree's CMake that the definition's files name, if these have conditions."""
        contents = self._contents(path)
        if any(map(_CONDITION.search, contents)):
            # Planning reports CMake that cannot be evaluated.
            with suppress(ReadError):
                targets = self._project.includes.targets(self._folder, unit, self._role)
                words = [(*(f"-D{define}" for define in item.defines), *item.options) for item in targets]
                defines = defines_of(chain(*words))
                return [
                    item
                    for item in defines
                    if any(os.fsencode(item.partition("=")[0]) in text for text in contents)
                ]
        return []

    def find_header(self, includer: Path, name: str, quoted: bool) -> Path | None:
        if beside := find_beside(includer, name, quoted):
            return beside
        if re.fullmatch(_USUAL_HEADERS, name):
            return None
        from opkit.read.includes.outside import is_surely_outside
        from opkit.read.search_path import usual_folders

        project = self._project
        if is_surely_outside(name):
            usual = usual_folders(self._folder, project.root, project.config, self._role)
            if not any(fs.isfile(f"{folder}/{name}") for folder in usual):
                return None
        path = project.includes.header(str(includer), name, self._folder, self._role)
        by_hand = (f"{item.folder}/{name}" for item in parse_options(self._options) if item.folder[:1] == "/")
        path = path or next(filter(fs.isfile, by_hand), "")
        return Path(path) if path else None

    def _contents(self, path: Path) -> list[bytes]:
        """Of a definition and its headers."""
        paths, contents = [str(path)], []
        for source in paths:
            contents.append(read_bytes(source))
            if _FURTHER_INCLUDE.search(contents[-1]):
                from opkit.read.includes.directives import includes_in

                for include in includes_in(source, contents[-1]):
                    header = self.find_header(Path(source), include.name, include.quoted)
                    if header and fs.realpath(header) not in paths:
                        paths.append(fs.realpath(header))
        return contents
