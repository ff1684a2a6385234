"""All that a source includes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from opkit.model.errors import ReadError
from opkit.model.limits import MAX_COMPUTED_NAMES, MAX_REACHED_FILES
from opkit.read.includes.computed import computed_includes
from opkit.read.includes.conditions import Conditions, ProjectConditions
from opkit.read.includes.directives import Include, Purpose
from opkit.read.includes.search import Found, Search


class Link(NamedTuple):
    include: Include
    found: Found | None


@dataclass
class Reach:
    """Files that are found count under any condition, so that a package serves every dtype and tiling key."""

    search: Search
    entries: Sequence[str]
    """The source, then the files that `-include` puts before it."""
    links: dict[str, Sequence[Link]] = field(default_factory=dict)
    """For every file reached."""
    doubts: list[tuple[str, Link]] = field(default_factory=list)
    """Includes that the compile may get to, and that lead nowhere or have a caveat."""
    ignored: list[Include] = field(default_factory=list)
    """Of the source's own includes, those that count as empty."""


class Resolver:
    def __init__(self, search: Search) -> None:
        self.search = search
        self._conditions = Conditions(search)
        self._links: dict[str, list[Link]] = {}
        self._targets: dict[str, list[str]] = {}
        self._doubtful: dict[str, list[Link]] = {}

    def follow(self, *entries: str) -> Reach:
        reach = Reach(self.search, entries)
        self._extend(reach, list(entries))
        if doubts := [(path, link) for path in reach.links for link in self._doubtful.get(path, ())]:
            reach.doubts = self._reached(reach, self._with_computed(reach, doubts))
        return reach

    def link(self, path: str, include: Include) -> Link:
        search = self.search
        if include.purpose is Purpose.COMPUTED:
            return Link(include, None)
        found = search.find(path, include)
        if found is None and include.purpose is Purpose.INCLUDE and self._may_hold(path, include):
            found = search.last_resort(path, include.name)
        return Link(include, found)

    def _extend(self, reach: Reach, pending: list[str]) -> None:
        reached = reach.links
        while pending:
            path = pending.pop()
            if path not in reached:
                reached[path] = self._links[path] if path in self._links else self._read(path)
                pending += self._targets[path]
                if len(reached) > MAX_REACHED_FILES:
                    location = self.search.files.locate(reach.entries[0], Include("", True, 0))
                    raise ReadError(
                        location, f"this includes more files than the limit of {MAX_REACHED_FILES}"
                    )

    def _read(self, path: str) -> list[Link]:
        links = self._links[path] = [self.link(path, include) for include in self.search.includes_of(path)]
        self._targets[path] = [found.path for _, found in links if found and found.path]
        if doubtful := [link for link in links if _is_doubtful(link) and self._counts(path, link.include)]:
            self._doubtful[path] = doubtful
        return links

    def _counts(self, path: str, include: Include) -> bool:
        if include.purpose is not Purpose.COMPUTED and self.search.is_library(path):
            return self._conditions.holds(path, include.offset) is True
        return self._may_hold(path, include)

    def _may_hold(self, path: str, include: Include) -> bool:
        return self._conditions.holds(path, include.offset) is not False

    def _with_computed(self, reach: Reach, doubts: list[tuple[str, Link]]) -> list[tuple[str, Link]]:
        """A macro that names a file may be defined in any file, also in one that another macro names."""
        known = 0
        named: dict[tuple[str, Link], list[Link]] = {}
        while known < len(reach.links):
            known = len(reach.links)
            for path, link in doubts:
                if link.include.purpose is Purpose.COMPUTED:
                    links = named[path, link] = self._computed(reach, path, link.include)
                    reach.links[path] = list(dict.fromkeys([*reach.links[path], *links]))
                    self._extend(reach, [found.path for _, found in links if found and found.path])
            doubts = [(path, link) for path in reach.links for link in self._doubtful.get(path, ())]
        return [
            (path, link) for path, doubt in doubts for link in _unanswered(doubt, named.get((path, doubt)))
        ]

    def _computed(self, reach: Reach, path: str, include: Include) -> list[Link]:
        includes = computed_includes(include, self.search, reach.links)
        if len(includes) > MAX_COMPUTED_NAMES:
            message = f"this #include may name more files than the limit of {MAX_COMPUTED_NAMES}"
            raise ReadError(self.search.files.locate(path, include), message)
        return [self.link(path, named) for named in includes]

    def _reached(self, reach: Reach, doubts: list[tuple[str, Link]]) -> list[tuple[str, Link]]:
        includers: dict[str, list[tuple[str, int]]] = {}
        for path, links in reach.links.items():
            for include, found in links:
                if found and found.path and include.purpose is not Purpose.PROBE:
                    includers.setdefault(found.path, []).append((path, include.offset))
        conditions = ProjectConditions(self._conditions, reach.entries, includers)
        paths = {path for path, link in doubts if conditions.holds(path, link.include.offset) is not False}
        paths = {path for path in paths if conditions.reaches(path, reach.entries, includers) is not False}
        return [
            (path, link)
            for path, link in doubts
            if path in paths and conditions.holds(path, link.include.offset) is not False
        ]


def _is_doubtful(link: Link) -> bool:
    return link.include.purpose is not Purpose.PROBE and (link.found is None or bool(link.found.caveat))


def _unanswered(doubt: Link, alternatives: list[Link] | None) -> Iterator[Link]:
    """Of the files that a macro may name, those for other builds may be missing."""
    if not alternatives:
        yield doubt
    elif not any(link.found for link in alternatives):
        yield from alternatives
