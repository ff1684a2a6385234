"""The headers and macros that a definition is compiled with."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from opkit.model.errors import ReadError
from opkit.model.project import Folder
from opkit.model.targets import SourceRole
from opkit.model.units import DEFAULT_UNIT
from opkit.read.cpp.preprocess import find_beside
from opkit.read.text import read_bytes

if TYPE_CHECKING:
    from opkit.read.project import Project

_USUAL_HEADERS = r"register/op_def_registry\.h|\w+"
_NEEDS_THE_BUILD = re.compile(rb'\#\s*(?:if|include(?!\s*["<](?:%b)[">]))' % _USUAL_HEADERS.encode())


class DefinitionBuild:
    """Most definitions include only CANN's one header, and are read without a look at the tree's CMake."""

    def __init__(self, project: Project, folder: Folder, role: SourceRole = SourceRole.DEFINITION) -> None:
        self._project = project
        self._folder = folder
        self._role = role

    def defines(self, path: Path) -> list[str]:
        declared: list[str] = []
        if _NEEDS_THE_BUILD.search(read_bytes(path)):
            # Planning reports CMake that cannot be evaluated.
            with suppress(ReadError):
                targets = self._project.includes.targets(self._folder, DEFAULT_UNIT, self._role)
                declared += (define for target in targets for define in target.defines)
        return [*declared, *self._project.config.host.defines]

    def find_header(self, includer: Path, name: str, quoted: bool) -> Path | None:
        if beside := find_beside(includer, name, quoted):
            return beside
        if re.fullmatch(_USUAL_HEADERS, name):
            return None
        path = self._project.includes.header(str(includer), name, self._folder, self._role)
        return Path(path) if path else None
