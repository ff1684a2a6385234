"""Gathered operators become a plan, in which every file has its name in the build's layout."""

from __future__ import annotations

import json
import posixpath
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from opkit.model.config import AicpuOptions, HostOptions
from opkit.model.diagnostics import Severity
from opkit.model.errors import OpkitError
from opkit.model.kernels import KernelOptions
from opkit.model.project import Operator
from opkit.model.targets import TOOLKIT, SourceRole, Target
from opkit.model.units import AICPU_UNIT
from opkit.plan.gathering import Gathered, Gatherer
from opkit.plan.host_sources import merge
from opkit.plan.layouts import Layouts
from opkit.plan.records import AicpuLibrary, AicpuPlan, Plan, PlannedOperator
from opkit.plan.staging import Source, Stage
from opkit.read.includes.kernel_layout import KERNEL_COMMON
from opkit.read.includes.options import parse_options
from opkit.read.includes.searches import KernelSearch, below_toolkit
from opkit.read.kernel_settings import kernel_options


def assemble(gatherer: Gatherer, members: Sequence[Gathered], vendor: str) -> Plan:
    return _Assembly(gatherer, members).plan(vendor)


class _Assembly:
    def __init__(self, gatherer: Gatherer, members: Sequence[Gathered]) -> None:
        self._gatherer = gatherer
        self._project = gatherer.project
        self._includes = gatherer.includes
        self._members = members
        self._layouts = Layouts(gatherer.includes)
        self._stage = Stage()
        self._host = {
            path: self._stage.add(gatherer.reaches[path], self._layouts.host)
            for path in dict.fromkeys(path for member in members for path in member.host_files)
            if path in gatherer.reaches
        }
        self._kernels = [self._stage_kernel(member) for member in members]
        self._stage.finish()

    def plan(self, vendor: str) -> Plan:
        planned = list(map(self._operator, self._members, self._kernels))
        operators = tuple(operator for operator in planned if operator.unit != AICPU_UNIT)
        _check_adapters(operators)
        stage = self._stage
        problems = {source.name: self._gatherer.findings[path] for path, source in self._host.items()}
        for member, source in zip(self._members, self._kernels):
            if member.kernel and source:
                problems[source.name] = self._includes.diagnostics(member.kernel)
        targets = {role.value: self._role_targets(role) for role in SourceRole}
        by_role = {role: self._role_options(found) for role, found in targets.items()}
        by_source = {role: self._source_options(found) for role, found in targets.items()}
        return Plan(
            vendor=vendor,
            units=tuple(dict.fromkeys(operator.unit for operator in operators)),
            operators=operators,
            skipped=(),
            includes={name: tuple(sorted(edges)) for name, edges in sorted(stage.edges.items())},
            include_folders={source.name: source.include_folders for source in self._host.values()},
            host=self._project.config.host,
            aicpu=self._aicpu([operator for operator in planned if operator.unit == AICPU_UNIT]),
            by_role={role: options for role, options in by_role.items() if options != HostOptions()},
            source_options={role: options for role, options in by_source.items() if options},
            files={name: Path(item) if isinstance(item, str) else item for name, item in stage.files.items()},
            errors={
                name: errors
                for name, found in problems.items()
                if (errors := tuple(item for item in found if item.severity is Severity.ERROR))
            },
        )

    def _stage_kernel(self, member: Gathered) -> Source | None:
        if member.kernel is None:
            return None
        assert isinstance(member.kernel.search, KernelSearch)
        return self._stage.add(member.kernel, self._layouts.kernel(member.kernel.search.layout))

    def _name(self, path: str) -> str:
        return self._host[path].name

    def _operator(self, member: Gathered, kernel: Source | None) -> PlannedOperator:
        operator, unit = member.entry.operator, member.entry.unit
        return PlannedOperator(
            name=operator.name,
            category=operator.folder.full_category,
            unit=unit,
            signature=operator.definition.units[unit] if kernel else operator.definition.base,
            base_signature=operator.definition.base,
            aclnn_type=operator.aclnn_type,
            sources=merge([member.own], self._name),
            support=merge([member.support], self._name),
            extensions=tuple(self._name(str(path)) for path in operator.extensions),
            dependencies=tuple(folder.path.name for folder in member.needed),
            kernel_entry=kernel.name if kernel else "",
            kernels=member.entry.kernels,
            options=self._kernel_options(operator, unit, kernel) if kernel else KernelOptions(),
            kernel_include_folders=kernel.include_folders if kernel else (),
        )

    def _kernel_options(self, operator: Operator, unit: str, kernel: Source) -> KernelOptions:
        def name_of(path: str) -> str:
            # The compiler's folder differs in graph mode, but this one is always on its search path.
            return posixpath.relpath(kernel.layout.name_of(path), KERNEL_COMMON)

        options = kernel_options(self._project, operator, unit)
        words = (word for group in self._portable(options.compile_options, name_of) for word in group)
        return replace(options, compile_options=tuple(words))

    def _role_targets(self, role: SourceRole) -> list[Target]:
        """Upstream has one target for each role, so what an operator adds to it holds for all."""
        places = {(one.entry.operator.folder, one.cmake_unit): one.needed for one in self._members}
        found = (self._includes.targets(*place, role, needed) for place, needed in places.items())
        return list({id(target): target for group in found for target in group}.values())

    def _source_options(self, targets: Sequence[Target]) -> dict[str, tuple[str, ...]]:
        given = {str(path): words for target in targets for path, words in target.source_options.items()}
        return {
            self._name(path): tuple(chain(*self._portable(words, self._layouts.host.name_of)))
            for path, words in given.items()
            if path in self._host
        }

    def _role_options(self, targets: Sequence[Target]) -> HostOptions:
        folders = (str(folder) for target in targets for folder in target.include_folders)
        in_toolkit = (
            below for folder in dict.fromkeys(folders) if (below := below_toolkit(folder)) is not None
        )
        groups = [
            *(
                group
                for target in targets
                for group in self._portable(target.options, self._layouts.host.name_of)
            ),
            *((f"-I{TOOLKIT}/{below}",) for below in in_toolkit),
        ]
        return HostOptions(
            defines=tuple(dict.fromkeys(define for target in targets for define in target.defines)),
            options=tuple(word for group in dict.fromkeys(groups) for word in group),
            libraries=tuple(dict.fromkeys(name for target in targets for name in target.libraries)),
        )

    def _portable(self, options: Sequence[str], name_of: Callable[[str], str]) -> Iterator[tuple[str, ...]]:
        """Without paths into the project, whose files the plan holds under names of its own."""
        for option in parse_options(options):
            if forced := self._includes.forced_file(option.forced):
                yield option.words[0], name_of(forced)
            elif not (option.folder and self._includes.is_staged(option.folder)):
                yield option.words

    def _aicpu(self, planned: Sequence[PlannedOperator]) -> AicpuPlan:
        by_type: dict[str, Operator] = {}
        by_library: dict[str, list[Gathered]] = {}
        for member in self._members:
            operator = member.entry.operator
            if member.entry.unit == AICPU_UNIT:
                if (first := by_type.setdefault(operator.op_type, operator)) is not operator:
                    places = " and ".join(str(item.definition.location) for item in (first, operator))
                    raise OpkitError(
                        f"{places} both describe {operator.op_type}", "Leave one out with --exclude."
                    )
                by_library.setdefault(operator.definition.aicpu["opInfo"]["kernelSo"], []).append(member)
        descriptions = {op_type: operator.definition.aicpu for op_type, operator in by_type.items()}
        return AicpuPlan(
            tuple(planned),
            tuple(self._aicpu_library(name, members) for name, members in sorted(by_library.items())),
            json.dumps(descriptions, sort_keys=True, indent=4) if descriptions else "",
        )

    def _aicpu_library(self, name: str, members: Sequence[Gathered]) -> AicpuLibrary:
        sources = dict.fromkeys(self._name(path) for member in members for path in member.aicpu_sources)
        entries = {member.entry.operator.definition.aicpu["opInfo"]["functionName"] for member in members}
        options = self._project.config.aicpu_libraries.get(name, AicpuOptions())
        return AicpuLibrary(name, tuple(sources), tuple(sorted(entries)), options)


def _check_adapters(operators: Sequence[PlannedOperator]) -> None:
    """CANN finds an operator's adapter and its kernels by `opFile` alone."""
    owners: dict[str, str] = {}
    for operator in operators:
        op_file = operator.signature.op_file
        if (owner := owners.setdefault(op_file, operator.op_type)) != operator.op_type:
            message = f"{owner} and {operator.op_type} would share the adapter {op_file}.py"
            raise OpkitError(message, "Give each its own opFile.value, or leave one out with --exclude.")
