"""A project and a selection become a plan."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from opkit.model.diagnostics import Diagnostic, Severity
from opkit.model.errors import FindingsError, OpkitError, UsageError, did_you_mean
from opkit.model.project import Folder, Operator
from opkit.model.units import AICPU_UNIT
from opkit.plan.aicpu import plan_aicpu
from opkit.plan.files import FileTable
from opkit.plan.host_files import HostFiles
from opkit.plan.host_sources import folder_sources, merge, operator_sources, shared_sources
from opkit.plan.kernel_files import KernelFiles
from opkit.plan.records import AicpuPlan, HostSources, Plan, PlannedOperator, SkippedOperator
from opkit.plan.selection import Selection, dependency_folders
from opkit.plan.survey import Entry, Survey, serves, survey, survey_operator
from opkit.read.kernel_settings import kernel_entry, kernel_options
from opkit.read.project import Project, no_operators, project_of


def make_plan(project: Project, selection: Selection) -> Plan:
    surveyed = _checked_survey(project, selection)
    return _Assembler(project).plan(_vendor(project, selection), surveyed)


def split_by_category(project: Project, selection: Selection) -> list[Plan]:
    """One plan for each category, under its own vendor: packages of one vendor replace each other."""
    surveyed = _checked_survey(project, selection)
    built = [entry.operator for entry in surveyed.entries + surveyed.aicpu if not entry.skipped]
    plans: dict[str, Plan] = {}
    for category in dict.fromkeys(operator.folder.category for operator in built):
        own = [operator for operator in built if operator.folder.category == category]
        needed = {folder for operator in own for folder in dependency_folders(project, operator)}
        entries, aicpu = (
            tuple(
                entry
                for entry in group
                if entry.operator.folder.category == category or entry.operator.folder in needed
            )
            for group in (surveyed.entries, surveyed.aicpu)
        )
        # A vendor's name is ASCII, and Chinese categories must still differ.
        spelled = category.encode("ascii", "backslashreplace").decode().replace("\\", "")
        vendor = re.sub(r"[^\w-]", "_", f"{_vendor(project, selection)}_{spelled}").rstrip("_")
        if vendor in plans:
            raise OpkitError(
                f"two categories would both get the vendor {vendor}", f"Rename the folder {category}."
            )
        part = replace(surveyed, entries=entries, aicpu=aicpu, warnings=() if plans else surveyed.warnings)
        plans[vendor] = _Assembler(project).plan(vendor, part)
    return list(plans.values())


def plan_folder(path: Path, unit: str, op: str = "") -> Plan:
    """The plan of one operator, by its folder, or by its name and a folder above it."""
    if not os.path.exists(path):
        raise UsageError(f"there is no folder {path}")
    project = project_of(path)
    folders = project.folders_under(path)
    likely = [folder for folder in folders if folder.path.name == op] or folders
    operators = [
        operator
        for folder in likely
        for operator in project.read(folder).operators
        if unit != AICPU_UNIT and serves(project, operator, unit)
    ]
    aicpu = [operator for folder in likely for operator in project.read(folder).aicpu_operators]
    if unit == AICPU_UNIT or not any(op in ("", operator.name, operator.op_type) for operator in operators):
        operators = aicpu + operators * (unit != AICPU_UNIT)
    matching = [operator for operator in operators if op in ("", operator.name, operator.op_type)]
    matching = [operator for operator in matching if op and not operator.folder.area] or matching
    if errors := project.read_errors([matching[0].folder] if len(matching) == 1 else likely):
        raise FindingsError(f"{op or path} cannot be read", errors)
    if len(matching) != 1:
        names = [operator.name for operator in matching or operators]
        hint = did_you_mean(op, names) or f"Name one of {', '.join(names[:20])}."
        hint = hint if names else "Give an operator's folder, a package, or an installed vendors/<vendor>."
        raise UsageError(f"{path} has {len(matching) or 'no'} operators" + f" named {op}" * bool(op), hint)
    if matching[0].definition.aicpu:
        only = Survey((), (), (), (), (Entry(matching[0], AICPU_UNIT),))
        return _Assembler(project).plan(project.config.vendor, only)
    entry = survey_operator(matching[0], unit)
    if entry.error:
        raise FindingsError(f"{entry.operator.name} cannot be built", [entry.error])
    if entry.skipped:
        raise OpkitError(f"{entry.operator.name} cannot be built: {entry.skipped}")
    return _Assembler(project).plan(project.config.vendor, Survey((unit,), (entry,), (), ()))


def _vendor(project: Project, selection: Selection) -> str:
    vendor = selection.vendor or project.config.vendor
    if not re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_-]{0,99}", vendor):
        raise UsageError(f"{vendor!r} cannot be a vendor's name", "Use up to 100 letters, digits, _ and -.")
    return vendor


def _checked_survey(project: Project, selection: Selection) -> Survey:
    from opkit.checks.run import check_selected

    _vendor(project, selection)
    surveyed = survey(project, selection)
    entries = [entry for entry in surveyed.entries if entry.error or not entry.skipped]
    found = [*check_selected(project, [(entry.operator, entry.unit) for entry in entries])]
    found += (diagnostic for _, diagnostic in surveyed.unreadable)
    errors = list(dict.fromkeys(item for item in found if item.severity is Severity.ERROR))
    if errors := errors or [entry.error for entry in entries if entry.error]:
        hint = "Mend them, or leave their operators out with --exclude."
        raise FindingsError("the selected operators have errors, so nothing was built", errors, hint)
    for entry in surveyed.aicpu:
        if entry.named and entry.skipped:
            raise OpkitError(f"{entry.operator.name} cannot be built: {entry.skipped}")
    has_aicpu = any(not entry.skipped for entry in surveyed.aicpu)
    if not surveyed.units and not has_aicpu:
        raise OpkitError("no AI CPU operator can be built", "`opkit list` gives the reasons.")
    built = {entry.operator.name for entry in entries}
    for entry in surveyed.entries:
        if entry.named and entry.operator.name not in built:
            raise OpkitError(f"{entry.operator.name} cannot be built: {entry.skipped}")
    # Of the project's default units, a selection need not serve every one.
    needed = surveyed.units if selection.units or not (entries or has_aicpu) else ()
    for unit in needed if surveyed.entries or not has_aicpu else ():
        if not any(entry.unit == unit for entry in entries):
            reasons = [
                f"{entry.operator.name}: {entry.skipped}" for entry in surveyed.entries if entry.unit == unit
            ]
            hint = "; ".join(reasons) if len(reasons) <= 3 else "`opkit list` gives the reason for each."
            raise OpkitError(f"no operator can be built for {unit}", hint or no_operators(project.root))
    return surveyed


def _check_adapters(operators: Sequence[PlannedOperator]) -> None:
    """CANN finds an operator's adapter and its kernels by `opFile` alone."""
    owners: dict[str, str] = {}
    for operator in operators:
        op_file = operator.signature.op_file
        if (owner := owners.setdefault(op_file, operator.op_type)) != operator.op_type:
            message = f"{owner} and {operator.op_type} would share the adapter {op_file}.py"
            raise OpkitError(message, "Give each its own opFile.value, or leave one out with --exclude.")


class _Assembler:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._table = FileTable()
        self._host = HostFiles(project, self._table)
        self._kernels = KernelFiles(project, self._table)
        self._shared = self._host.add(
            shared_sources(project), Folder(project.root / "common" / "src", "common")
        )
        self._support: dict[tuple[Folder, str], HostSources] = {}
        self._warnings: list[Diagnostic] = []

    def plan(self, vendor: str, surveyed: Survey) -> Plan:
        operators = tuple(self._operator(entry) for entry in surveyed.entries if not entry.skipped)
        _check_adapters(operators)
        skipped = tuple(
            SkippedOperator(op.name, op.op_type, op.folder.full_category, entry.unit, entry.skipped)
            for entry in surveyed.entries + surveyed.aicpu
            if entry.skipped
            for op in [entry.operator]
        )
        on_aicpu = [entry.operator for entry in surveyed.aicpu if not entry.skipped]
        aicpu = plan_aicpu(self._project, on_aicpu, self._host, self._shared) if on_aicpu else AicpuPlan()
        return Plan(
            vendor=vendor,
            units=tuple(
                unit for unit in surveyed.units if any(operator.unit == unit for operator in operators)
            ),
            operators=operators,
            skipped=skipped,
            includes={name: tuple(sorted(edges)) for name, edges in sorted(self._table.edges.items())},
            include_folders=self._host.include_folders,
            host=self._project.config.host,
            aicpu=aicpu,
            files={name: Path(path) for name, path in self._table.paths.items()},
            warnings=tuple(dict.fromkeys([*surveyed.warnings, *self._warnings, *self._kernels.warnings])),
        )

    def _operator(self, entry: Entry) -> PlannedOperator:
        project, operator, unit = self._project, entry.operator, entry.unit
        needed = self._dependencies(operator)
        own = operator_sources(project.read(operator.folder), operator, unit)
        return PlannedOperator(
            name=operator.name,
            category=operator.folder.full_category,
            unit=unit,
            signature=operator.definition.units[unit],
            base_signature=operator.definition.base,
            aclnn_type=operator.aclnn_type,
            sources=self._host.add(own, operator.folder, needed),
            support=merge([*(self._supporting(folder, unit, needed) for folder in needed), self._shared]),
            extensions=tuple(self._host.name(str(path)) for path in operator.extensions),
            dependencies=tuple(folder.path.name for folder in needed),
            kernel_entry=self._kernels.add(operator, kernel_entry(operator, unit)),
            kernels=entry.kernels,
            options=kernel_options(project, operator, unit),
        )

    def _dependencies(self, operator: Operator) -> list[Folder]:
        missing: list[str] = []
        folders = dependency_folders(self._project, operator, missing)
        for name in missing:
            message = f"{operator.name} depends on {name}, which is not in this project"
            hint = did_you_mean(name, self._project.folders_by_name)
            location = operator.definition.location
            self._warnings.append(Diagnostic("unknown-dependency", Severity.WARNING, location, message, hint))
        return folders

    def _supporting(self, folder: Folder, unit: str, needed: Sequence[Folder]) -> HostSources:
        if (folder, unit) not in self._support:
            sources = folder_sources(self._project.read(folder), unit)
            self._support[folder, unit] = self._host.add(sources, folder, needed)
        return self._support[folder, unit]
