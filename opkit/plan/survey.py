"""For each chosen operator and unit: its kernels, or the reason why it is left out."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from opkit.checks.configuration import check_settings, unused_extensions
from opkit.model import fs
from opkit.model.aicpu import AICPU_FOLDER
from opkit.model.diagnostics import Diagnostic, Severity
from opkit.model.errors import ReadError, UsageError
from opkit.model.kernels import Kernel, derive_kernels
from opkit.model.operator_kinds import OperatorKind
from opkit.model.project import Folder, Operator
from opkit.model.units import AICPU_UNIT, UNITS
from opkit.plan.selection import Candidate, Selection, choose
from opkit.read.aicpu import kernel_sources
from opkit.read.binary_json import read_kernels
from opkit.read.discovery import list_sources
from opkit.read.kernel_settings import kernel_entry
from opkit.read.project import Project


@dataclass(frozen=True)
class Entry:
    operator: Operator
    unit: str
    kernels: tuple[Kernel, ...] = ()
    skipped: str = ""
    named: bool = False
    error: Diagnostic | None = None
    """Set when the reason for leaving it out is a fault, which stops a build."""


@dataclass(frozen=True)
class Survey:
    units: tuple[str, ...]
    entries: tuple[Entry, ...]
    unreadable: tuple[tuple[Folder, Diagnostic], ...]
    warnings: tuple[Diagnostic, ...]

    def of_kind(self, kind: OperatorKind) -> list[Entry]:
        return [entry for entry in self.entries if entry.operator.kind is kind]

    @property
    def built(self) -> list[Entry]:
        return [entry for entry in self.entries if not entry.skipped]


def survey(project: Project, selection: Selection) -> Survey:
    for folder in project.config.module_extensions:
        if not fs.isdir(folder):
            raise UsageError(f"the module extension {folder} is not a folder")
    check_settings(project)
    units = tuple(unit for unit in selection.units or project.config.compute_units if unit != AICPU_UNIT)
    keys = {unit: unit if unit in project.config.unit_operators else "" for unit in units or [AICPU_UNIT]}
    if AICPU_UNIT in project.config.unit_operators:
        keys[AICPU_UNIT] = AICPU_UNIT
    choices = {key: choose(project, selection, key) for key in dict.fromkeys(keys.values())}
    by_unit = {unit: sorted(choices[key].candidates, key=_listing_order) for unit, key in keys.items()}
    found = list(dict.fromkeys(pair for choice in choices.values() for pair in choice.diagnostics))
    warnings = [item for _, item in found if item.severity is not Severity.ERROR]
    entries = [entry for unit in units for entry in _entries(project, by_unit[unit], unit)]
    entries += map(
        _survey_aicpu, _on_aicpu([by_unit[AICPU_UNIT]] if AICPU_UNIT in by_unit else by_unit.values())
    )
    return Survey(
        units,
        tuple(entries),
        tuple((folder, item) for folder, item in found if item.severity is Severity.ERROR),
        (*warnings, *unused_extensions(project)),
    )


def _on_aicpu(choices: Iterable[list[Candidate]]) -> list[Candidate]:
    """One that any unit's choice takes is built."""
    found: dict[int, Candidate] = {}
    for candidate in (candidate for choice in choices for candidate in choice):
        key = id(candidate.operator)
        if candidate.operator.kind is OperatorKind.AI_CPU and (key not in found or found[key].left_out):
            found[key] = candidate
    return sorted(found.values(), key=_listing_order)


def _survey_aicpu(candidate: Candidate) -> Entry:
    operator = candidate.operator
    reason = candidate.left_out or (
        "" if kernel_sources(operator.folder) else f"no sources in {AICPU_FOLDER}"
    )
    return Entry(operator, AICPU_UNIT, skipped=reason, named=candidate.named)


def survey_operator(operator: Operator, unit: str, *, named: bool = False) -> Entry:
    signature = operator.definition.units.get(unit)
    if signature is None:
        declared = ", ".join(operator.definition.units) or "no unit"
        return Entry(operator, unit, skipped=f"not declared for {unit}, only for {declared}", named=named)
    entry_file = kernel_entry(operator, unit)
    if not fs.isfile(entry_file):
        reason = f"no kernel entry file {os.path.relpath(entry_file, operator.folder.path)}"
        # Upstream has operators that are host code alone, for kernels that CANN supplies.
        has_kernels = list_sources(operator.folder.path / "op_kernel", recursive=True)
        error = Diagnostic(
            "missing-kernel-entry", Severity.ERROR, signature.location, f"{operator.name} has {reason}"
        )
        return Entry(operator, unit, skipped=reason, named=named, error=error if has_kernels else None)
    path = operator.binary_json(unit)
    try:
        kernels = read_kernels(path) if fs.lexists(path) else derive_kernels(signature)
    except ReadError as unreadable:
        reason = f"{path.name} cannot be read: {unreadable.diagnostic.message}"
        return Entry(operator, unit, skipped=reason, named=named, error=unreadable.diagnostic)
    return Entry(operator, unit, kernels, "" if kernels else f"{path.name} lists no kernels", named)


def serves(project: Project, operator: Operator, unit: str) -> bool:
    """Of a folder's several definitions of one type, as in DrivingSDK, whether this one is the unit's."""
    if not operator.definition.units:
        return True
    twins = [
        other for other in project.read(operator.folder).core_operators if other.op_type == operator.op_type
    ]
    place = operator.definition.location.path.parent
    if all(other.definition.location.path.parent == place for other in twins):
        return True

    def fit(twin: Operator) -> tuple[bool, bool]:
        return unit in twin.definition.units, twin.definition.location.path.parent.name == UNITS[
            unit
        ].arch_folder

    return max(twins, key=fit) is operator


def _entries(project: Project, candidates: list[Candidate], unit: str) -> Iterator[Entry]:
    for candidate in candidates:
        if candidate.operator.kind is OperatorKind.AI_CPU or not serves(project, candidate.operator, unit):
            continue
        if candidate.left_out:
            yield Entry(candidate.operator, unit, skipped=candidate.left_out)
            continue
        entry = survey_operator(candidate.operator, unit, named=candidate.named)
        if not entry.skipped and project.cmake.is_borrowed(entry.operator.folder, unit):
            # In a package, the copy would take the place of CANN's operator for every caller.
            entry = replace(
                entry, kernels=(), skipped="the tree's CMake takes only its tiling, for other operators"
            )
        yield entry


def _listing_order(candidate: Candidate) -> tuple[str, str, str]:
    folder = candidate.operator.folder
    return folder.area, folder.category, candidate.operator.name
