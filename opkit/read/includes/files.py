"""The file system as includes see it, with each question asked once."""

from __future__ import annotations

import os
import re
from functools import cache
from os.path import normpath
from pathlib import Path

from opkit.model import fs
from opkit.model.diagnostics import Location
from opkit.read.includes.directives import Directives, Include, includes_in, place_of
from opkit.read.text import read_bytes

_DEFINED_NAME = re.compile(rb"\#[ \t]*(?:define|undef)[ \t]+(\w+)")


class SourceFiles:
    def __init__(self, root: Path | None = None) -> None:
        self.includes = cache(lambda path: includes_in(path, self.read(path)))
        self.directives = cache(lambda path: Directives(path, self.read(path)))
        self.defined_names = cache(lambda path: frozenset(_DEFINED_NAME.findall(self.read(path))))
        self.names_in = cache(_names_in)
        self.file = cache(self._file)
        self.folder = cache(self._folder)
        self._real = cache(self._real_folder)
        self._root = f"{str(root).rstrip('/')}/" if root else ""
        self._real_root = f"{fs.realpath(root).rstrip('/')}/" if root else ""
        self._spellings: dict[str, str] = {}

    def read(self, path: str) -> bytes:
        return read_bytes(path)

    def find(self, folder: str, name: str) -> str:
        """The file that a name leads to from a folder. Empty when there is none."""
        return self.file(f"{folder}/{name}") if self.may_hold(folder, name) else ""

    def may_hold(self, folder: str, name: str) -> bool:
        first = name.partition("/")[0]
        return first in self.names_in(folder) or first in (".", "..")

    def locate(self, path: str, include: Include) -> Location:
        return place_of(path, self.read(path), include)

    def _file(self, path: str) -> str:
        """A link to a file keeps its own name, since the compiler looks beside the link."""
        if not fs.isfile(path):
            return ""
        folder, _, name = path.rpartition("/")
        return f"{self.folder(folder or '/').rstrip('/')}/{name}"

    def _folder(self, path: str) -> str:
        """One spelling for a folder, whatever links lead to it. So a cycle through a link ends."""
        real = self._real(path)
        if self._root and f"{real}/".startswith(self._real_root):
            return normpath(self._root + real[len(self._real_root) :])
        plain = normpath(path)
        return self._spellings.setdefault(real, plain if self._root and self._real(plain) == real else real)

    def _real_folder(self, path: str) -> str:
        """As `realpath`, which would look at every ancestor each time."""
        parent, name = os.path.split(path)
        if parent == path or name in ("", ".", "..") or fs.islink(path):
            return fs.realpath(path)
        return os.path.join(self._real(parent), name)


def _names_in(folder: str) -> frozenset[str]:
    try:
        return frozenset(fs.listdir(folder or "/"))
    except OSError:
        return frozenset()
