"""The plan of one operator, for calling it."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from opkit.model import fs
from opkit.model.errors import FindingsError, OpkitError, UsageError, did_you_mean
from opkit.model.project import Operator
from opkit.model.units import AICPU_UNIT
from opkit.plan.assembly import assemble
from opkit.plan.gathering import Gathering, gather
from opkit.plan.records import Plan
from opkit.plan.survey import Entry, serves, survey_operator
from opkit.read.includes.project import ANY_BUILD, BuildPurpose
from opkit.read.project import Project, root_of


class Origin(NamedTuple):
    """An operator's folder, or its name and a folder above it."""

    path: Path
    unit: str
    op: str = ""
    root: Path | None = None
    """The project's, if given."""


def plan_folder(origin: Origin, purpose: BuildPurpose = ANY_BUILD) -> Plan:
    project, gathering = _gather(origin, purpose)
    ((entry, needs),) = gathering.members
    if not needs.is_read:
        raise FindingsError(f"{entry.operator.name} cannot be built", needs.errors)
    return assemble(gathering, project.config, project.config.vendor)


def fingerprint_of(origin: Origin, unit: str, toolkit: Path | None = None) -> str:
    """What a package of the operator would record for a unit. Empty when there can be none."""
    try:
        _, gathering = _gather(origin._replace(unit=unit), ANY_BUILD, toolkit)
    except OpkitError:
        return ""
    return gathering.members[0][1].fingerprint


def _gather(origin: Origin, purpose: BuildPurpose, toolkit: Path | None = None) -> tuple[Project, Gathering]:
    path, unit, op, root = origin
    project = Project(root_of(path, root), toolkit=toolkit, unit=unit)
    if not fs.exists(path):
        raise UsageError(f"there is no folder {path}")
    operator = _only_operator(project, path, unit, op)
    entry = Entry(operator, AICPU_UNIT) if operator.definition.aicpu else survey_operator(operator, unit)
    if entry.error:
        raise FindingsError(f"{operator.name} cannot be built", [entry.error])
    if entry.skipped:
        raise OpkitError(f"{operator.name} cannot be built: {entry.skipped}")
    return project, gather(project, [entry], purpose)


def _only_operator(project: Project, path: Path, unit: str, op: str) -> Operator:
    def is_meant(operator: Operator) -> bool:
        return op in ("", operator.name, operator.op_type)

    folders = project.folders_under(path)
    likely = [folder for folder in folders if folder.path.name == op] or folders
    operators = [
        operator
        for folder in likely
        for operator in project.read(folder).operators
        if unit != AICPU_UNIT and serves(project, operator, unit)
    ]
    if not any(map(is_meant, operators)):
        operators[:0] = (operator for folder in likely for operator in project.read(folder).aicpu_operators)
    matching = list(filter(is_meant, operators))
    matching = [operator for operator in matching if op and not operator.folder.area] or matching
    if errors := project.read_errors([matching[0].folder] if len(matching) == 1 else likely):
        raise FindingsError(f"{op or path} cannot be read", errors)
    if len(matching) != 1:
        names = [operator.name for operator in matching or operators]
        hint = did_you_mean(op, names) or f"Name one of {', '.join(names[:20])}."
        hint = hint if names else "Give an operator's folder, a package, or an installed vendors/<vendor>."
        raise UsageError(f"{path} has {len(matching) or 'no'} operators{f' named {op}' if op else ''}", hint)
    return matching[0]
