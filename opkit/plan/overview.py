"""What a package would hold, without stopping at an operator that cannot be built."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from opkit.model.diagnostics import Diagnostic, Severity
from opkit.plan.accounting import Unused, unused_files
from opkit.plan.gathering import distinct, gather
from opkit.plan.selection import Selection
from opkit.plan.survey import Entry, Survey, survey
from opkit.read.includes.failures import MISSING_CHECKOUT
from opkit.read.includes.project import BuildPurpose
from opkit.read.project import Project


class Overview(NamedTuple):
    survey: Survey
    unused: Sequence[Unused]


def overview(project: Project, selection: Selection, purpose: BuildPurpose) -> Overview:
    surveyed = survey(project, selection)
    gathering = gather(project, surveyed.built, replace(purpose, stages=False))
    found = {id(entry): needs.diagnostics for entry, needs in gathering.members}
    harmless = (item for items in found.values() for item in items if not _is_a_fault(item))
    judged = replace(
        surveyed,
        entries=tuple(_judged(entry, found.get(id(entry), ())) for entry in surveyed.entries),
        warnings=(
            *surveyed.warnings,
            *(replace(item, severity=Severity.WARNING) for item in distinct(harmless)),
        ),
    )
    return Overview(judged, unused_files(project, selection, [gathering]))


def _judged(entry: Entry, diagnostics: Sequence[Diagnostic]) -> Entry:
    fault = next(filter(_is_a_fault, diagnostics), None)
    if fault is None:
        return entry
    reason = f"{fault.location.path.name}:{fault.location.line}: {fault.message}"
    return replace(entry, kernels=(), skipped=reason, error=fault)


def _is_a_fault(diagnostic: Diagnostic) -> bool:
    """A checkout is missing from this machine, and not from the project."""
    return diagnostic.severity is Severity.ERROR and diagnostic.rule != MISSING_CHECKOUT
