"""AI CPU operators enter the plan: their shape inference, and one library for each `kernelSo`."""

from __future__ import annotations

import json
from collections.abc import Sequence

from opkit.model.config import AicpuOptions
from opkit.model.errors import OpkitError
from opkit.model.kernels import KernelOptions
from opkit.model.project import Operator
from opkit.model.units import AICPU_UNIT
from opkit.plan.host_files import HostFiles
from opkit.plan.host_sources import folder_sources
from opkit.plan.records import AicpuLibrary, AicpuPlan, HostSources, PlannedOperator
from opkit.read.aicpu import kernel_sources, search_path
from opkit.read.project import Project


def plan_aicpu(
    project: Project, operators: Sequence[Operator], host: HostFiles, shared: HostSources
) -> AicpuPlan:
    by_type: dict[str, Operator] = {}
    by_library: dict[str, list[Operator]] = {}
    for operator in operators:
        first = by_type.setdefault(operator.op_type, operator)
        if first is not operator:
            places = " and ".join(str(item.definition.location) for item in (first, operator))
            raise OpkitError(f"{places} both describe {operator.op_type}", "Leave one out with --exclude.")
        by_library.setdefault(operator.definition.aicpu["opInfo"]["kernelSo"], []).append(operator)
    descriptions = {op_type: operator.definition.aicpu for op_type, operator in by_type.items()}
    return AicpuPlan(
        tuple(_operator(project, operator, host, shared) for operator in operators),
        tuple(_library(project, name, members, host) for name, members in sorted(by_library.items())),
        json.dumps(descriptions, sort_keys=True, indent=4),
    )


def _operator(project: Project, operator: Operator, host: HostFiles, shared: HostSources) -> PlannedOperator:
    # Tiling and aclnn sources in the same folder belong to its AI Core operator.
    found = folder_sources(project.read(operator.folder), AICPU_UNIT)
    own = HostSources(
        definitions=(str(operator.definition.location.path),),
        inference=found.inference,
        graph=found.graph,
        graph_headers=found.graph_headers,
    )
    return PlannedOperator(
        name=operator.name,
        category=operator.folder.full_category,
        unit=AICPU_UNIT,
        signature=operator.definition.base,
        base_signature=operator.definition.base,
        aclnn_type=operator.aclnn_type,
        sources=host.add(own, operator.folder),
        support=shared,
        extensions=(),
        dependencies=(),
        kernel_entry="",
        kernels=(),
        options=KernelOptions(),
    )


def _library(project: Project, name: str, operators: Sequence[Operator], host: HostFiles) -> AicpuLibrary:
    sources = (
        host.add_source(path, tuple(map(str, search_path(folder, project.root, project.config))))
        for folder in dict.fromkeys(operator.folder for operator in operators)
        for path in kernel_sources(folder)
    )
    entries = {operator.definition.aicpu["opInfo"]["functionName"] for operator in operators}
    options = project.config.aicpu_libraries.get(name, AicpuOptions())
    return AicpuLibrary(name, tuple(sources), tuple(sorted(entries)), options)
