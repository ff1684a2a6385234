"""Files enter a plan under one name each, laid out so that a compiler finds what the resolver found.

Where a directive would miss a header's one name, a one-line header that includes it stands in between.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from posixpath import dirname, normpath, relpath
from typing import NamedTuple

from opkit.model.errors import OpkitError
from opkit.read.includes.directives import Purpose
from opkit.read.includes.resolver import Link, Reach
from opkit.read.includes.search import Search
from opkit.read.text import read_bytes

KEEP = ".keep"
_SEARCHED = "\0"
"""Stands for a folder that needs no `-I`."""


@dataclass(frozen=True, eq=False)
class Layout:
    root: str
    """The top folder of the names."""
    name_of: Callable[[str], str]
    searched: Sequence[str] = ()
    """Folders that the compiler searches first, without being told."""
    reserved: Collection[str] | None = None
    """The top folders that it must keep out of. None to keep to `root`."""


class _Lookup(NamedTuple):
    """A directive that the including file's own folder does not answer."""

    includer: str
    name: str
    beside: str
    """Where the compiler looks first. Empty for a name in angle brackets."""
    target: str
    """Empty for a header that must not be found among the staged files."""
    folder: str
    """The `-I` folder that finds the target, if one does."""
    rank: int
    """The place of that folder on the search path."""
    is_late: bool


class StagedSource(NamedTuple):
    name: str
    root: str
    reserved: Collection[str] | None
    lookups: Sequence[_Lookup]


class Stage:
    def __init__(self) -> None:
        self.files: dict[str, str | bytes] = {}
        """A path, or the content of a file that opkit makes."""
        self.edges: dict[str, set[str]] = {}
        self._expected: dict[str, set[str]] = {}
        """For each place beside a file that looks there in vain, the headers that such files mean."""
        self._lookups: dict[tuple[Search, str, int], list[_Lookup]] = {}

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_lookups": {}}

    def add(self, reach: Reach, layout: Layout) -> StagedSource:
        lookups: list[_Lookup] = []
        for path, links in reach.links.items():
            # A computed include gives one file more links in some compiles than in others.
            key = reach.search, path, len(links)
            if key not in self._lookups:
                self._lookups[key] = list(self._stage(path, links, layout, reach.search.folders))
            lookups += self._lookups[key]
        name, *forced = map(layout.name_of, reach.entries)
        self.edges[name].update(forced)
        for include in reach.ignored:
            self.edges[name].add(self._put(normpath(f"{dirname(name)}/{include.name}"), b""))
        if not any(lookup.target and (lookup.is_late or not lookup.folder) for lookup in lookups):
            # Then only the folders count.
            lookups = list({lookup.folder: lookup for lookup in lookups if lookup.target}.values())
        return StagedSource(name, layout.root, layout.reserved, lookups)

    def merge(self, other: Stage) -> None:
        for name, content in other.files.items():
            self.edges[self._put(name, content)] |= other.edges[name]
        for place, targets in other._expected.items():
            self._expected.setdefault(place, set()).update(targets)

    def settle(self, source: StagedSource) -> tuple[str, ...]:
        """Its `-I` folders. For when every source is in, as only then is it known which places are free."""
        wanted = [lookup for lookup in source.lookups if lookup.target and lookup.folder != _SEARCHED]
        early = {(lookup.rank, lookup.folder) for lookup in wanted if lookup.folder and not lookup.is_late}
        folders = dict.fromkeys(folder for _, folder in sorted(early))
        late = {lookup.folder for lookup in wanted if lookup.is_late and lookup.folder}.difference(folders)
        folders |= dict.fromkeys(folder for folder in sorted(late) if not self._shadows(folder, source))
        for lookup in wanted:
            if lookup.folder not in folders:
                folders |= dict.fromkeys(self._forward(lookup, source))
        return tuple(folders)

    def _stage(
        self, path: str, links: Sequence[Link], layout: Layout, order: Sequence[str]
    ) -> Iterator[_Lookup]:
        includer = self._put(layout.name_of(path), path)
        here, edges = dirname(includer), self.edges[includer]
        for include, found in links:
            name = include.name
            target = layout.name_of(found.path) if found and found.path else ""
            if target:
                edges.add(target)
            if name.startswith("/") or include.purpose is Purpose.COMPUTED:
                continue
            beside = normpath(f"{here}/{name}") if include.quoted else ""
            if beside and beside == target:
                self._keep_folders(includer, here, name)
                continue
            if beside:
                self._expected.setdefault(beside, set()).add(target)
            if found is None or not target:
                yield _Lookup(includer, name, beside, "", "", 0, True)
                continue
            folder = _finding_folder(name, target, found.folder, layout)
            if folder and folder != _SEARCHED:
                self._keep_folders(includer, folder, name)
            rank = order.index(found.folder) if found.folder in order else 0
            yield _Lookup(includer, name, beside, target, folder, rank, found.is_late)

    def _keep_folders(self, includer: str, base: str, name: str) -> None:
        """`a/../b.h` resolves only where `a` exists."""
        parts = name.split("/") if "/../" in name else []
        for index, part in enumerate(parts):
            if index and part == ".." != parts[index - 1]:
                self.edges[includer].add(self._put(normpath("/".join([base, *parts[:index], KEEP])), b""))

    def _shadows(self, folder: str, source: StagedSource) -> bool:
        """Whether a folder at the end of the search path would answer a directive that means another file."""
        lookups = (lookup for lookup in source.lookups if lookup.is_late or not lookup.folder)
        places = ((normpath(f"{folder}/{lookup.name}"), lookup.target) for lookup in lookups)
        return any(place != target and place in self.files for place, target in places)

    def _forward(self, lookup: _Lookup, source: StagedSource) -> list[str]:
        """Makes the directive find its target, and gives the `-I` folders that this takes."""
        place, folders = lookup.beside, []
        is_free = self._expected.get(place) == {lookup.target} and not isinstance(self.files.get(place), str)
        top = place.partition("/")[0]
        if not is_free or (top != source.root and (source.reserved is None or top in source.reserved)):
            base = hashlib.sha256(os.fsencode(lookup.target.removesuffix(lookup.name))).hexdigest()[:8]
            folders = [f"{source.root}/_found/{base}" + "/_" * lookup.name.split("/").count("..")]
            place = normpath(f"{folders[0]}/{lookup.name}")
        path = os.fsencode(relpath(f"/{lookup.target}", f"/{dirname(place)}"))
        if b'"' in path or b"\n" in path:
            raise OpkitError(f"no #include can name {self.files[lookup.target]!r}", "Rename its folder.")
        self.edges[lookup.includer].add(self._put(place, b'#include "%s"\n' % path))
        self.edges[place].add(lookup.target)
        self._keep_folders(lookup.includer, folders[0] if folders else dirname(lookup.includer), lookup.name)
        return folders

    def _put(self, name: str, content: str | bytes) -> str:
        taken = self.files.setdefault(name, content)
        if taken != content and _bytes(taken) != _bytes(content):
            message = f"{taken!s} and {content!s} would both be staged as {name}"
            raise OpkitError(message, "Rename one of them, or package their operators apart.")
        self.edges.setdefault(name, set())
        return name


def _finding_folder(name: str, target: str, found_in: str, layout: Layout) -> str:
    if any(normpath(f"{folder}/{name}") == target for folder in layout.searched):
        return _SEARCHED
    if not found_in:
        return ""
    if ".." not in name:
        return target.removesuffix(f"/{name}") if target.endswith(f"/{name}") else ""
    folder = dirname(layout.name_of(f"{found_in}/{KEEP}"))
    return folder if normpath(f"{folder}/{name}") == target else ""


def _bytes(content: str | bytes) -> bytes:
    return content if isinstance(content, bytes) else read_bytes(Path(content))
