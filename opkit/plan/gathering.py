"""All the files that an operator is built from, or the reasons why some cannot be had."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from opkit.model.aclnn import generated_headers
from opkit.model.diagnostics import Diagnostic, Severity
from opkit.model.errors import ReadError, did_you_mean
from opkit.model.project import Folder, Operator
from opkit.model.targets import Checkout, SourceRole
from opkit.model.units import AICPU_UNIT, DEFAULT_UNIT
from opkit.plan.dependencies import dependency_folders
from opkit.plan.host_sources import (
    aicpu_host_sources,
    folder_sources,
    merge,
    operator_sources,
    roles_of,
    shared_sources,
    without,
)
from opkit.plan.records import HostSources
from opkit.plan.survey import Entry
from opkit.read.aicpu import kernel_sources
from opkit.read.includes.failures import MISSING_CHECKOUT
from opkit.read.includes.project import BuildPurpose, ProjectIncludes
from opkit.read.includes.resolver import Reach
from opkit.read.project import Project
from opkit.read.registrations import read_registrations


@dataclass(frozen=True)
class Gathered:
    """With paths of this machine."""

    entry: Entry
    cmake_unit: str
    diagnostics: Sequence[Diagnostic]
    own: HostSources = field(default_factory=HostSources)
    support: HostSources = field(default_factory=HostSources)
    needed: Sequence[Folder] = ()
    kernel: Reach | None = None
    aicpu_sources: Sequence[str] = ()

    @property
    def errors(self) -> list[Diagnostic]:
        return [item for item in self.diagnostics if item.severity is Severity.ERROR]

    @property
    def host_files(self) -> list[str]:
        return [*roles_of(self.own), *roles_of(self.support), *self.aicpu_sources]


class Gatherer:
    def __init__(self, project: Project, entries: Sequence[Entry], purpose: BuildPurpose) -> None:
        """`entries` are all that will be in the package."""
        generated = frozenset(name for entry in entries for name in _api_headers(entry.operator))
        self.project = project
        # AI CPU operators serve every unit, and a tree's CMake is configured for one.
        self._any_unit = next((entry.unit for entry in entries if entry.unit != AICPU_UNIT), DEFAULT_UNIT)
        self.includes = ProjectIncludes(
            project, replace(purpose, generated=generated), self._checkouts(entries)
        )
        self.reaches: dict[str, Reach] = {}
        """By host source."""
        self.findings: dict[str, list[Diagnostic]] = {}
        self._needed = cache(self._needed_by)
        self._supporting = cache(self._folder_support)
        self._shared = cache(self._shared_support)

    def gather(self, entry: Entry) -> Gathered:
        unit = self._cmake_unit(entry)
        try:
            return self._gather(entry, unit)
        except ReadError as error:
            return Gathered(entry, unit, [error.diagnostic])

    def has_read(self, member: Gathered) -> bool:
        """Whether all its sources were read, whatever they lack."""
        return bool(member.host_files) and all(path in self.reaches for path in member.host_files)

    def _cmake_unit(self, entry: Entry) -> str:
        return self._any_unit if entry.unit == AICPU_UNIT else entry.unit

    def _checkouts(self, entries: Sequence[Entry]) -> list[Checkout]:
        found: list[Checkout] = []
        cmake = self.project.cmake
        for entry in {cmake.top(entry.operator.folder): entry for entry in entries}.values():
            # Gathering the entry reports the fault.
            with suppress(ReadError):
                found += cmake.checkouts(entry.operator.folder, self._cmake_unit(entry))
        return found

    def _gather(self, entry: Entry, unit: str) -> Gathered:
        operator = entry.operator
        is_aicpu = entry.unit == AICPU_UNIT
        missing: list[str] = []
        needed = [] if is_aicpu else dependency_folders(self.project, operator, missing)
        own = (aicpu_host_sources if is_aicpu else operator_sources)(self.project, operator, unit)
        self._follow(own, operator.folder, unit)
        own = without(own, {path for path in roles_of(own) if self._is_a_neighbours_fault(path, operator)})
        top = Folder(self.project.cmake.top(operator.folder), "", operator.folder.area)
        support = merge([*(self._supporting(folder, unit) for folder in needed), self._shared(top, unit)])
        aicpu_sources = kernel_sources(operator.folder) if is_aicpu else []
        for path in aicpu_sources:
            self._follow_source(path, operator.folder, unit, (SourceRole.AICPU,))
        kernel = None if is_aicpu else self.includes.kernel(operator, unit)
        paths = [*roles_of(own), *roles_of(support), *aicpu_sources]
        diagnostics = [
            *(item for path in paths for item in self.findings[path]),
            *(self.includes.diagnostics(kernel) if kernel else ()),
            *(self._unknown_dependency(operator, name) for name in missing),
        ]
        return Gathered(
            entry, unit, list(dict.fromkeys(diagnostics)), own, support, needed, kernel, aicpu_sources
        )

    def _folder_support(self, folder: Folder, unit: str) -> HostSources:
        sources = folder_sources(self.project, folder, unit)
        self._follow(sources, folder, unit)
        return sources

    def _shared_support(self, top: Folder, unit: str) -> HostSources:
        sources = shared_sources(self.project, top, unit)
        if self.includes.purpose.is_simulation:
            # The CPU runtime has its own versions of what upstream takes from opbase.
            configured = set(map(str, self.project.config.shared_sources))
            sources = without(
                sources, {path for path in roles_of(sources) if not self.includes.is_own(path)} - configured
            )
        self._follow(sources, top, unit)
        return sources

    def _follow(self, sources: HostSources, folder: Folder, unit: str) -> None:
        for path, roles in roles_of(sources).items():
            self._follow_source(path, folder, unit, roles)

    def _follow_source(self, path: str, folder: Folder, unit: str, roles: Sequence[SourceRole]) -> None:
        if path in self.findings:
            return
        if missing := self.includes.missing_checkout_of(path):
            self.findings[path] = [missing]
        else:
            try:
                self.reaches[path] = self.includes.host(path, folder, unit, roles, self._needed(folder))
                self.findings[path] = self.includes.diagnostics(self.reaches[path])
            except ReadError as error:
                self.findings[path] = [error.diagnostic]

    def _needed_by(self, folder: Folder) -> list[Folder]:
        if folder not in self.project.folders_by_name.get(folder.path.name, ()):
            return []
        operators = self.project.read(folder).operators
        return list(
            dict.fromkeys(other for one in operators for other in dependency_folders(self.project, one))
        )

    def _is_a_neighbours_fault(self, path: str, operator: Operator) -> bool:
        """A folder's operators share its sources. A faulty one stops only those that it is for."""
        if path not in self.reaches or all(
            item.severity is not Severity.ERROR for item in self.findings[path]
        ):
            return False
        others = [
            one for one in self.project.read(operator.folder).operators if one.op_type != operator.op_type
        ]
        if not others or path == str(operator.definition.location.path):
            return False
        if types := {op_type for by_type in read_registrations(Path(path)) for op_type in by_type}:
            return operator.op_type not in types
        included = {link.include.name for links in self.reaches[path].links.values() for link in links}
        is_for_others = any(not included.isdisjoint(_api_headers(other)) for other in others)
        return is_for_others and included.isdisjoint(_api_headers(operator))

    def _unknown_dependency(self, operator: Operator, name: str) -> Diagnostic:
        message = f"{operator.name} depends on {name}, which is not in this project"
        hint = did_you_mean(name, self.project.folders_by_name)
        return Diagnostic("unknown-dependency", Severity.WARNING, operator.definition.location, message, hint)


def distinct(diagnostics: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
    """A missing checkout is named once, however many includes need it."""
    seen: set[object] = set()
    for item in diagnostics:
        key = item.hint if item.rule == MISSING_CHECKOUT else item
        if key not in seen:
            seen.add(key)
            yield item


def _api_headers(operator: Operator) -> list[str]:
    return generated_headers(operator.definition.base, operator.aclnn_type)
