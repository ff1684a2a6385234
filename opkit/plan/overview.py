"""What a package would hold, without stopping at an operator that cannot be built."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from opkit.model.diagnostics import Diagnostic, Severity
from opkit.plan.accounting import Unused, Usage
from opkit.plan.gathering import Gathered, Gatherer, distinct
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
    gatherer = Gatherer(project, surveyed.built, purpose)
    gathered = {id(entry): gatherer.gather(entry) for entry in surveyed.built}
    usage = Usage(project)
    usage.add(gatherer, gathered.values())
    found = (item for member in gathered.values() for item in member.diagnostics if not _is_a_fault(item))
    warnings = distinct(replace(item, severity=Severity.WARNING) for item in found)
    judged = replace(
        surveyed,
        entries=tuple(_judged(entry, gathered.get(id(entry))) for entry in surveyed.entries),
        aicpu=tuple(_judged(entry, gathered.get(id(entry))) for entry in surveyed.aicpu),
        warnings=(*surveyed.warnings, *warnings),
    )
    return Overview(judged, usage.unused(selection))


def _judged(entry: Entry, gathered: Gathered | None) -> Entry:
    fault = next(filter(_is_a_fault, gathered.errors if gathered else ()), None)
    if fault is None:
        return entry
    reason = f"{fault.location.path.name}:{fault.location.line}: {fault.message}"
    return replace(entry, kernels=(), skipped=reason, error=fault)


def _is_a_fault(diagnostic: Diagnostic) -> bool:
    """A checkout is missing from this machine, and not from the project."""
    return diagnostic.severity is Severity.ERROR and diagnostic.rule != MISSING_CHECKOUT
