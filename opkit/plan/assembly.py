"""Gathered operators become a plan, in which every file has its name in the build's layout."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from pathlib import Path

from opkit.model.config import AicpuOptions, Config, HostOptions
from opkit.model.errors import OpkitError
from opkit.model.operator_kinds import OperatorKind
from opkit.model.project import Operator
from opkit.model.targets import SourceRole
from opkit.plan.flags import combined
from opkit.plan.following import Needs
from opkit.plan.gathering import Gathering
from opkit.plan.host_sources import merge
from opkit.plan.records import AicpuLibrary, Plan, PlannedOperator
from opkit.plan.survey import Entry


def assemble(gathering: Gathering, config: Config, vendor: str) -> Plan:
    members, followed = gathering
    stage, host = followed.stage, followed.host_sources
    include_folders = {source.name: stage.settle(source) for _, source in sorted(host.items())}

    def name_of(path: str) -> str:
        return host[path].name

    operators = [
        _operator(entry, needs, config, name_of, stage.settle(needs.kernel))
        for entry, needs in members
        if needs.kernel
    ]
    _check_adapters(operators)
    on_cpu = [(entry, needs) for entry, needs in members if entry.operator.kind is OperatorKind.AI_CPU]
    libraries, descriptions = _aicpu_libraries(on_cpu, config, name_of)
    flags = {role.value: _role_flags(role, [needs for _, needs in members], name_of) for role in SourceRole}
    return Plan(
        vendor=vendor,
        units=tuple(dict.fromkeys(operator.unit for operator in operators)),
        operators=(*operators, *(_operator(entry, needs, config, name_of) for entry, needs in on_cpu)),
        skipped=(),
        includes={name: tuple(sorted(edges)) for name, edges in sorted(stage.edges.items())},
        include_folders=dict(sorted(include_folders.items())),
        host=config.host,
        aicpu_libraries=libraries,
        aicpu_descriptions=descriptions,
        by_role={role: shared for role, (shared, _) in flags.items() if shared != HostOptions()},
        source_options={
            role: own
            for role, (_, given) in flags.items()
            if (own := {name: given[name] for name in sorted(given.keys() & stage.files.keys())})
        },
        files={
            name: Path(item) if isinstance(item, str) else item for name, item in sorted(stage.files.items())
        },
        errors={name: tuple(errors) for name, errors in followed.errors.items() if errors},
        checkouts=config.checkouts,
    )


def _role_flags(
    role: SourceRole, members: Sequence[Needs], name_of: Callable[[str], str]
) -> tuple[HostOptions, dict[str, tuple[str, ...]]]:
    """What all sources of the role get, and what single ones get besides."""
    parts = [flags for needs in members for flags in needs.flags[role]]
    shared = combined(parts)
    own = {name: words for flags in parts for name, words in flags.by_source.items()}
    projects = dict.fromkeys(needs.cmake_project for needs in members)
    if len(projects) < 2:
        return shared, own
    # One CMake project's macros must not reach another's sources.
    for project in projects:
        inside = [needs for needs in members if needs.cmake_project == project]
        given = combined([flags for needs in inside for flags in needs.flags[role]])
        words = (*(f"-D{define}" for define in given.defines), *given.options)
        paths = {path for needs in inside for path in needs.sources}
        own |= {name: (*words, *own.get(name, ())) for name in map(name_of, paths) if words}
    return HostOptions(libraries=shared.libraries), own


def _operator(
    entry: Entry,
    needs: Needs,
    config: Config,
    name_of: Callable[[str], str],
    kernel_folders: tuple[str, ...] = (),
) -> PlannedOperator:
    operator = entry.operator
    return PlannedOperator(
        name=operator.name,
        category=operator.folder.full_category,
        unit=entry.unit,
        signature=operator.definition.units[entry.unit] if needs.kernel else operator.definition.base,
        base_signature=operator.definition.base,
        aclnn_type=operator.aclnn_type,
        sources=merge([needs.own], name_of),
        support=merge([needs.support], name_of),
        extensions=tuple(name_of(str(path)) for path in operator.extensions),
        dependencies=tuple(folder.path.name for folder in needs.folders),
        kernel_entry=needs.kernel.name if needs.kernel else "",
        kernels=entry.kernels,
        options=needs.kernel_options,
        kernel_include_folders=kernel_folders,
        fingerprint=needs.fingerprint,
        allowed_rules=config.allowed_rules(operator.name),
        torch=config.torch_settings(operator.name),
    )


def _aicpu_libraries(
    members: Sequence[tuple[Entry, Needs]], config: Config, name_of: Callable[[str], str]
) -> tuple[tuple[AicpuLibrary, ...], str]:
    """And the text that describes their operators."""
    by_type: dict[str, Operator] = {}
    sources: dict[str, dict[str, None]] = {}
    functions: dict[str, set[str]] = {}
    for entry, needs in members:
        operator = entry.operator
        if (first := by_type.setdefault(operator.op_type, operator)) is not operator:
            places = " and ".join(str(item.definition.location) for item in (first, operator))
            raise OpkitError(f"{places} both describe {operator.op_type}", "Leave one out with --exclude.")
        info = operator.definition.aicpu["opInfo"]
        sources.setdefault(info["kernelSo"], {}).update(dict.fromkeys(map(name_of, needs.aicpu_sources)))
        functions.setdefault(info["kernelSo"], set()).add(info["functionName"])
    libraries = (
        AicpuLibrary(
            name,
            tuple(sources[name]),
            tuple(sorted(functions[name])),
            config.aicpu_libraries.get(name, AicpuOptions()),
        )
        for name in sorted(sources)
    )
    descriptions = {op_type: operator.definition.aicpu for op_type, operator in by_type.items()}
    return tuple(libraries), json.dumps(descriptions, sort_keys=True, indent=4) if descriptions else ""


def _check_adapters(operators: Sequence[PlannedOperator]) -> None:
    """CANN finds an operator's adapter and its kernels by `opFile` alone."""
    owners: dict[str, str] = {}
    for operator in operators:
        op_file = operator.signature.op_file
        if (owner := owners.setdefault(op_file, operator.op_type)) != operator.op_type:
            message = f"{owner} and {operator.op_type} would share the adapter {op_file}.py"
            raise OpkitError(message, "Give each its own opFile.value, or leave one out with --exclude.")
