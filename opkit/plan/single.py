"""The plan of one operator, for calling it."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from opkit.model import fs
from opkit.model.errors import FindingsError, OpkitError, UsageError
from opkit.model.operator_kinds import OperatorKind
from opkit.model.picking import only_one, with_name
from opkit.model.project import Operator, main_tree_first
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
    return _assembled(*_gather(origin, purpose))


def plan_operator(project: Project, operator: Operator, unit: str, purpose: BuildPurpose) -> Plan:
    return _assembled(project, _gather_operator(project, operator, unit, purpose))


def _assembled(project: Project, gathering: Gathering) -> Plan:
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
    return project, _gather_operator(project, _only_operator(project, path, unit, op), unit, purpose)


def _gather_operator(project: Project, operator: Operator, unit: str, purpose: BuildPurpose) -> Gathering:
    entry = (
        Entry(operator, AICPU_UNIT)
        if operator.kind is OperatorKind.AI_CPU
        else survey_operator(operator, unit)
    )
    if entry.error:
        raise FindingsError(f"{operator.name} cannot be built", [entry.error])
    if entry.skipped:
        raise OpkitError(f"{operator.name} cannot be built: {entry.skipped}")
    return gather(project, [entry], purpose)


def _only_operator(project: Project, path: Path, unit: str, op: str) -> Operator:
    folders = project.folders_under(path)
    likely = [folder for folder in folders if folder.path.name == op] or folders
    operators = [
        operator
        for folder in likely
        for operator in project.read(folder).core_operators
        if unit != AICPU_UNIT and serves(project, operator, unit)
    ]
    if not with_name(op, operators):
        operators[:0] = (
            item for folder in likely for item in project.read(folder).of_kind(OperatorKind.AI_CPU)
        )
    matching = main_tree_first(with_name(op, operators)) if op else operators
    if errors := project.read_errors([matching[0].folder] if len(matching) == 1 else likely):
        raise FindingsError(f"{op or path} cannot be read", errors)
    return only_one(op, matching, operators, path)
