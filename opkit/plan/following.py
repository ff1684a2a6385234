"""One operator's sources, followed to all that they include."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain
from pathlib import Path

from opkit.model.aclnn import generated_headers
from opkit.model.diagnostics import Diagnostic, Severity
from opkit.model.errors import ReadError, did_you_mean
from opkit.model.kernels import KernelOptions
from opkit.model.operator_kinds import OperatorKind
from opkit.model.project import Folder, Operator
from opkit.model.targets import HOST_ROLES, SourceRole, Target
from opkit.model.units import UNITS
from opkit.plan import host_sources
from opkit.plan.dependencies import dependency_folders
from opkit.plan.fingerprints import Fingerprints
from opkit.plan.flags import Flags, flags_of, portable_options
from opkit.plan.host_sources import merge, roles_of, without
from opkit.plan.layouts import Layouts
from opkit.plan.records import HostSources
from opkit.plan.staging import Stage, StagedSource
from opkit.plan.survey import Entry
from opkit.read.aicpu import kernel_sources
from opkit.read.definition_build import DefinitionBuild
from opkit.read.includes.kernel_layout import KERNEL_COMMON
from opkit.read.includes.options import parse_options
from opkit.read.includes.project import ProjectIncludes
from opkit.read.includes.resolver import Reach
from opkit.read.includes.searches import KernelSearch
from opkit.read.kernel_settings import kernel_options


@dataclass(frozen=True)
class Needs:
    """With paths of this machine."""

    diagnostics: Sequence[Diagnostic]
    is_read: bool = False
    """Whether all its sources were read, whatever they lack."""
    own: HostSources = field(default_factory=HostSources)
    support: HostSources = field(default_factory=HostSources)
    folders: Sequence[Folder] = ()
    """Those that it depends on."""
    aicpu_sources: Sequence[str] = ()
    flags: Mapping[SourceRole, Sequence[Flags]] = field(default_factory=dict)
    cmake_project: Path | None = None
    kernel: StagedSource | None = None
    kernel_options: KernelOptions = field(default_factory=KernelOptions)
    fingerprint: str = ""

    @property
    def sources(self) -> list[str]:
        return [*roles_of(self.own), *roles_of(self.support), *self.aicpu_sources]

    @property
    def errors(self) -> list[Diagnostic]:
        return errors_among(self.diagnostics)


@dataclass
class Followed:
    """The files of all the operators that a follower was given."""

    used: set[str] = field(default_factory=set)
    stage: Stage = field(default_factory=Stage)
    host_sources: dict[str, StagedSource] = field(default_factory=dict)
    """By path."""
    errors: dict[str, list[Diagnostic]] = field(default_factory=dict)
    """By the name of a source."""

    def merge(self, other: Followed) -> None:
        self.used |= other.used
        self.stage.merge(other.stage)
        self.host_sources |= other.host_sources
        self.errors |= other.errors


class Follower:
    def __init__(self, includes: ProjectIncludes) -> None:
        self.followed = Followed()
        self._includes = includes
        self._project = includes.project
        self._layouts = Layouts(includes)
        self._fingerprints = Fingerprints(includes)
        self._reaches: dict[str, Reach] = {}
        self._findings: dict[str, list[Diagnostic]] = {}
        self._flags: dict[int, tuple[Target, Flags]] = {}
        self._needed = cache(self._needed_by)
        self._supporting = cache(self._folder_support)
        self._shared = cache(self._shared_support)

    def needs(self, entry: Entry, unit: str) -> Needs:
        """`unit` is the one that the tree's CMake is configured for."""
        try:
            needs = self._host_needs(entry, unit)
            return (
                needs if entry.operator.kind is OperatorKind.AI_CPU else self._with_kernel(needs, entry, unit)
            )
        except ReadError as error:
            return Needs([error.diagnostic])

    def _host_needs(self, entry: Entry, unit: str) -> Needs:
        project, operator, missing = self._project, entry.operator, list[str]()
        if entry.operator.kind is OperatorKind.AI_CPU:
            own = host_sources.aicpu_host_sources(project, operator, unit)
            folders = dependency_folders(project, operator, missing) if own.api else []
            aicpu_sources = kernel_sources(operator.folder)
        else:
            folders, aicpu_sources = dependency_folders(project, operator, missing), []
            own = host_sources.operator_sources(project, operator, unit)
            if unit != project.unit:
                DefinitionBuild(project, operator.folder).require_same_for(operator.definition.location, unit)
        self._follow(own, operator.folder, unit)
        for path in aicpu_sources:
            self._follow_source(path, operator.folder, unit, (SourceRole.AICPU,))
        own = without(own, {path for path in roles_of(own) if self._is_a_neighbours_fault(path, operator)})
        top = Folder(project.cmake.top(operator.folder), "", operator.folder.area)
        support = merge([*(self._supporting(folder, unit) for folder in folders), self._shared(top, unit)])
        paths = [
            *roles_of(own),
            *roles_of(support),
            *aicpu_sources,
            *self._forced(operator.folder, unit, folders),
        ]
        diagnostics = [item for path in paths for item in self._findings[path]]
        diagnostics += (self._unknown_dependency(operator, name) for name in missing)
        for path in paths:
            self._take(path)
        roles = SourceRole if self._includes.purpose.stages else ()
        return Needs(
            list(dict.fromkeys(diagnostics)),
            all(path in self._reaches for path in paths),
            own,
            support,
            folders,
            aicpu_sources,
            {role: self._role_flags(operator.folder, unit, role, folders) for role in roles},
            top.path,
        )

    def _with_kernel(self, needs: Needs, entry: Entry, unit: str) -> Needs:
        includes, operator = self._includes, entry.operator
        reach = includes.kernel(operator, unit)
        found = includes.diagnostics(reach)
        needs = replace(needs, diagnostics=[*needs.diagnostics, *found])
        self.followed.used.update(reach.links)
        if not includes.purpose.stages:
            return needs
        assert isinstance(reach.search, KernelSearch)
        layout = self._layouts.kernel(reach.search.layout)
        source = self.followed.stage.add(reach, layout)
        self.followed.errors[source.name] = errors_among(found)

        def name_of(path: str) -> str:
            # The compiler's folder differs in graph mode, but this one is always on its search path.
            return posixpath.relpath(layout.name_of(path), KERNEL_COMMON)

        options = kernel_options(self._project, operator, unit)
        words = portable_options(options.compile_options, includes, name_of)
        needs = replace(needs, kernel=source, kernel_options=replace(options, compile_options=words))
        if includes.purpose.is_simulation:
            return needs
        return replace(needs, fingerprint=self._fingerprint(needs, entry, reach))

    def _fingerprint(self, needs: Needs, entry: Entry, kernel: Reach) -> str:
        # Whether a neighbour's API can be compiled depends on what else is selected.
        others = {path for path in needs.own.api if self._is_a_neighbours(path, entry.operator)}
        host = (self._reaches[path] for path in {*needs.sources} - others if path in self._reaches)
        flags = [item for parts in needs.flags.values() for item in parts]
        words = {word for item in flags for word in (*item.defines, *chain(*item.options), *item.libraries)}
        words |= {word for item in flags for own in item.by_source.values() for word in own}
        settings = (
            sorted(word for word in words if not word.startswith("-I")),
            self._project.config.host,
            needs.kernel_options,
            [item.entry for item in entry.kernels],
            entry.operator.aclnn_type,
        )
        return self._fingerprints.of(kernel, host, settings)

    def _forced(self, folder: Folder, unit: str, needed: Sequence[Folder]) -> Iterator[str]:
        """The headers that `-include` puts before any source of a role, even one that `op_build` writes."""
        for role in HOST_ROLES:
            targets = self._includes.targets(folder, unit, role, needed)
            words = (word for target in targets for word in target.options)
            for path in self._includes.forced_files(parse_options(words)):
                self._follow_source(path, folder, unit, (role,))
                yield path

    def _take(self, path: str) -> None:
        followed, reach = self.followed, self._reaches.get(path)
        if reach is None:
            followed.used.add(path)
        elif path not in followed.host_sources:
            followed.used.update(reach.links)
            if self._includes.purpose.stages:
                source = followed.host_sources[path] = followed.stage.add(reach, self._layouts.host)
                followed.errors[source.name] = errors_among(self._findings[path])

    def _role_flags(
        self, folder: Folder, unit: str, role: SourceRole, needed: Sequence[Folder]
    ) -> list[Flags]:
        targets = self._includes.targets(folder, unit, role, needed)
        for target in targets:
            if id(target) not in self._flags:
                self._flags[id(target)] = target, flags_of(target, self._includes, self._layouts.host.name_of)
        return [flags for target in targets if any(flags := self._flags[id(target)][1])]

    def _folder_support(self, folder: Folder, unit: str) -> HostSources:
        sources = host_sources.folder_sources(self._project, folder, unit)
        self._follow(sources, folder, unit)
        return sources

    def _shared_support(self, top: Folder, unit: str) -> HostSources:
        sources = host_sources.shared_sources(self._project, top, unit)
        if self._includes.purpose.is_simulation:
            # The CPU runtime has its own versions of what upstream takes from opbase, except for atvoss.
            foreign = {path for path in roles_of(sources) if not self._includes.is_own(path)}
            if unit in UNITS and UNITS[unit].is_regbase:
                foreign = {path for path in foreign if "/atvoss/" not in path}
            sources = without(sources, foreign.difference(map(str, self._project.config.shared_sources)))
        self._follow(sources, top, unit)
        return sources

    def _follow(self, sources: HostSources, folder: Folder, unit: str) -> None:
        for path, roles in roles_of(sources).items():
            self._follow_source(path, folder, unit, roles)

    def _follow_source(self, path: str, folder: Folder, unit: str, roles: Sequence[SourceRole]) -> None:
        if path in self._findings:
            return
        if missing := self._includes.missing_checkout_of(path):
            self._findings[path] = [missing]
            return
        try:
            reach = self._reaches[path] = self._includes.host(path, folder, unit, roles, self._needed(folder))
            self._findings[path] = self._includes.diagnostics(reach)
        except ReadError as error:
            self._findings[path] = [error.diagnostic]

    def _needed_by(self, folder: Folder) -> list[Folder]:
        project = self._project
        if folder not in project.folders_by_name.get(folder.path.name, ()):
            return []
        needed = (dependency_folders(project, operator) for operator in project.read(folder).core_operators)
        return list(dict.fromkeys(other for folders in needed for other in folders))

    def _is_a_neighbours_fault(self, path: str, operator: Operator) -> bool:
        """A folder's operators share its sources. A faulty one stops only those that it is for."""
        return bool(errors_among(self._findings[path])) and self._is_a_neighbours(path, operator)

    def _is_a_neighbours(self, path: str, operator: Operator) -> bool:
        if path not in self._reaches:
            return False
        from opkit.read.registrations import read_registrations

        operators = self._project.read(operator.folder).core_operators
        others = [other for other in operators if other.op_type != operator.op_type]
        if not others or path == str(operator.definition.location.path):
            return False
        if types := {op_type for by_type in read_registrations(Path(path)) for op_type in by_type}:
            return operator.op_type not in types
        included = {link.include.name for links in self._reaches[path].links.values() for link in links}

        def is_for(one: Operator) -> bool:
            return not included.isdisjoint(generated_headers(one.definition.base, one.aclnn_type))

        return any(map(is_for, others)) and not is_for(operator)

    def _unknown_dependency(self, operator: Operator, name: str) -> Diagnostic:
        message = f"{operator.name} depends on {name}, which is not in this project"
        hint = did_you_mean(name, self._project.folders_by_name)
        return Diagnostic("unknown-dependency", Severity.WARNING, operator.definition.location, message, hint)


def errors_among(diagnostics: Sequence[Diagnostic]) -> list[Diagnostic]:
    return [item for item in diagnostics if item.severity is Severity.ERROR]
