"""The files that a tree's CMake sees: the tree, with each checkout at its place."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from fnmatch import translate
from functools import lru_cache
from pathlib import Path

from opkit.model import fs
from opkit.model.limits import MAX_FOLDER_DEPTH
from opkit.model.targets import TOOLKIT, Checkout
from opkit.read.cmake.syntax import Script, read_script

BUILD = "/<build>"
"""Stands for the build folder, whose files would be written by programs."""
_RECENT_FOLDERS = 64


def is_within(path: str, folder: str) -> bool:
    return path.startswith(folder) and path[len(folder) : len(folder) + 1] in ("", "/")


def absolute(path: str, base: str) -> str:
    return "/" + os.path.normpath(path if path.startswith("/") else f"{base}/{path}").lstrip("/")


class Disk:
    def __init__(
        self,
        folder_of: Callable[[Checkout], Path | None] = lambda _: None,
        toolkit_has: Callable[[str], bool | None] = lambda _: None,
        scripts: dict[str, Script] | None = None,
        only: str = "",
    ) -> None:
        """With `only`, all outside that folder is unknown."""
        self._folder_of = folder_of
        self._toolkit_has = toolkit_has
        self._scripts = {} if scripts is None else scripts
        # An operator's files try many patterns on the same few folders.
        self._listing = lru_cache(_RECENT_FOLDERS)(_listing)
        self.only = only
        self.places: dict[str, str | None] = {}
        """For the place of each checkout, its folder if it is at hand."""
        self.copies: dict[str, str] = {}
        """Files that `file(COPY)` would have put in the build folder, with their originals."""

    def mount(self, checkout: Checkout) -> None:
        folder = self._folder_of(checkout)
        self.places[str(checkout.place)] = str(folder) if folder else None

    def real(self, path: str) -> str:
        """Of a normalised path. One in a missing checkout stays under its place."""
        for place, folder in self.places.items():
            if folder and is_within(path, place):
                return folder + path[len(place) :]
        return path

    def is_missing(self, path: str) -> bool:
        return any(folder is None and is_within(path, place) for place, folder in self.places.items())

    def is_hidden(self, path: str) -> bool:
        return path.startswith((TOOLKIT, BUILD)) or not is_within(path, self.only)

    def test(self, word: str, path: str) -> bool | None:
        """`EXISTS`, `IS_DIRECTORY` or `IS_SYMLINK`. None where that cannot be known."""
        if not path.startswith("/"):
            # CMake would look in the folder that it was started in.
            return None if path else False
        path = absolute(path, "")
        if is_within(path, TOOLKIT) and word != "IS_SYMLINK":
            return path == TOOLKIT or self._toolkit_has(path[len(TOOLKIT) + 1 :])
        if self.is_hidden(path):
            return None
        if self.is_missing(path):
            # The build would fetch it. Paths into it then show what is needed.
            return word != "IS_SYMLINK"
        check = {"EXISTS": fs.exists, "IS_DIRECTORY": fs.isdir, "IS_SYMLINK": fs.islink}[word]
        return check(self.real(path))

    def script(self, path: str) -> Script:
        path = self.real(path)
        if path not in self._scripts:
            self._scripts[path] = read_script(path)
        return self._scripts[path]

    def glob(
        self, pattern: str, directory: str, recurse: bool, folders: bool, spend: Callable[[int], None]
    ) -> list[str]:
        """As in CMake, `*` matches names that start with a dot, and `**` is the same as `*`.

        What the pattern shares with `directory` is no pattern: the tree may lie in a folder such as `[old]`.
        """
        plain = directory
        while plain and not pattern.startswith(f"{plain}/"):
            plain = plain.rpartition("/")[0]
        wild = min(
            (at for sign in "*?[" if (at := pattern.find(sign, len(plain))) >= 0), default=len(pattern)
        )
        start, _, rest = pattern[:wild].rpartition("/")
        *middle, last = [part.replace("[^", "[!") for part in (rest + pattern[wild:]).split("/") if part] or [
            ""
        ]

        matches = _matcher(last)

        def entries(folder: str) -> list[os.DirEntry[str]]:
            listed = self._listing(self.real(absolute(folder, "")))
            spend(1 + len(listed) // 4)
            return listed

        def walk(folder: str, depth: int) -> Iterator[str]:
            for entry in entries(folder):
                path = f"{folder}/{entry.name}"
                if recurse and entry.is_dir(follow_symlinks=False):
                    if folders:
                        yield path
                    if depth < MAX_FOLDER_DEPTH:
                        yield from walk(path, depth + 1)
                elif matches(entry.name) and (folders or recurse or not fs.isdir(entry)):
                    yield path

        places = [start]
        for part in middle:
            places = [
                f"{place}/{entry.name}"
                for place in places
                for entry in entries(place)
                if _matcher(part)(entry.name) and fs.isdir(entry)
            ]
        return [path for place in places for path in walk(place, 0)]


def _listing(folder: str) -> list[os.DirEntry[str]]:
    try:
        return fs.entries(folder)
    except OSError:
        return []


@lru_cache(1024)
def _matcher(pattern: str) -> Callable[[str], object]:
    return re.compile(translate(pattern)).match
