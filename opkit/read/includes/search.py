"""Where one compile looks for a header."""

from __future__ import annotations

from collections.abc import Sequence
from os.path import dirname
from typing import NamedTuple

from opkit.read.includes.directives import Include, Purpose
from opkit.read.includes.files import SourceFiles
from opkit.read.includes.predefined import Predefined


class Found(NamedTuple):
    path: str
    """Empty for a header that the building machine has."""
    folder: str = ""
    """The folder that it was found through, unless that is the including file's own."""
    is_late: bool = False
    """Whether it counts only for want of a surer answer."""
    caveat: str = ""
    """Why another machine may lack a header that is not the project's."""


OUTSIDE = Found("")


class Search:
    """The compiler's own rule. Subclasses add what CANN and a project have."""

    def __init__(self, files: SourceFiles, folders: Sequence[str], predefined: Predefined) -> None:
        self.files = files
        self.folders = tuple(folders)
        self.predefined = predefined
        self._by_name: dict[str, Found | None] = {}

    def includes_of(self, path: str) -> Sequence[Include]:
        return self.files.includes(path)

    def find(self, includer: str, include: Include) -> Found | None:
        name = include.name
        if name.startswith("/"):
            return self.absolute(name)
        if include.purpose is Purpose.NEXT:
            return self._next(includer, name)
        if include.quoted and (path := self.beside(includer, name)):
            return Found(path)
        if name not in self._by_name:
            self._by_name[name] = self.on_path(name)
        return self._by_name[name]

    def beside(self, includer: str, name: str) -> str:
        return self.files.find(dirname(includer), name)

    def on_path(self, name: str) -> Found | None:
        return self.first_in(self.folders, name)

    def absolute(self, name: str) -> Found | None:
        path = self.files.file(name)
        return Found(path) if path else None

    def last_resort(self, includer: str, name: str) -> Found | None:
        """For a header that no compiler would find."""
        return None

    def is_library(self, path: str) -> bool:
        """Whether a file is an outside library's, with conditions for compilers that are none of CANN's."""
        return False

    def first_in(self, folders: Sequence[str], name: str, *, is_late: bool = False) -> Found | None:
        for folder in folders:
            if path := self.files.find(folder, name):
                return Found(path, folder, is_late)
        return None

    def _next(self, includer: str, name: str) -> Found:
        holders = (index for index, folder in enumerate(self.folders) if includer.startswith(f"{folder}/"))
        own = (
            index for index, folder in enumerate(self.folders) if self.files.find(folder, name) == includer
        )
        return self.first_in(self.folders[next(own, next(holders, -1)) + 1 :], name) or OUTSIDE
