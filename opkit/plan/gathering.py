"""All the files that operators are built from, or the reasons why some cannot be had."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from opkit.model.aclnn import generated_headers
from opkit.model.diagnostics import Diagnostic
from opkit.model.errors import ReadError
from opkit.model.targets import Checkout
from opkit.model.units import AICPU_UNIT, DEFAULT_UNIT
from opkit.plan.following import Followed, Follower, Needs
from opkit.plan.survey import Entry
from opkit.read.includes.failures import MISSING_CHECKOUT, UNPORTABLE_HEADER
from opkit.read.includes.project import BuildPurpose, ProjectIncludes
from opkit.read.parallel import map_shares
from opkit.read.project import Project

_OPERATORS_PER_PROCESS = 12


class Gathering(NamedTuple):
    members: Sequence[tuple[Entry, Needs]]
    files: Followed


def gather(project: Project, entries: Sequence[Entry], purpose: BuildPurpose) -> Gathering:
    """`entries` are all that will be in one package."""
    # AI CPU operators serve every unit, and a tree's CMake is configured for one.
    any_unit = next((entry.unit for entry in entries if entry.unit != AICPU_UNIT), DEFAULT_UNIT)
    units = [any_unit if entry.unit == AICPU_UNIT else entry.unit for entry in entries]
    operators = (entry.operator for entry in entries)
    generated = (name for one in operators for name in generated_headers(one.definition.base, one.aclnn_type))
    purpose = replace(purpose, generated=frozenset(generated))
    follower = Follower(ProjectIncludes(project, purpose, _checkouts(project, entries, units)))

    def follow(indexes: Iterable[int]) -> tuple[dict[int, Needs], Followed]:
        return {index: follower.needs(entries[index], units[index]) for index in indexes}, follower.followed

    (needs, files), *others = map_shares(follow, len(entries), _OPERATORS_PER_PROCESS)
    for more_needs, more_files in others:
        needs |= more_needs
        files.merge(more_files)
    return Gathering([(entry, needs[index]) for index, entry in enumerate(entries)], files)


def distinct(diagnostics: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
    """What is missing from a machine is named once, however many includes need it."""
    seen: set[object] = set()
    for item in diagnostics:
        key = {MISSING_CHECKOUT: item.hint, UNPORTABLE_HEADER: item.message}.get(item.rule, item)
        if key not in seen:
            seen.add(key)
            yield item


def _checkouts(project: Project, entries: Sequence[Entry], units: Sequence[str]) -> list[Checkout]:
    found: list[Checkout] = []
    places = ((entry.operator.folder, unit) for entry, unit in zip(entries, units))
    for folder, unit in {project.cmake.top(place[0]): place for place in places}.values():
        # Following the operator reports the fault.
        with suppress(ReadError):
            found += project.cmake.checkouts(folder, unit)
    return found
