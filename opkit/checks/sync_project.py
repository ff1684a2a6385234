"""Which binary JSON files of a project `opkit sync` changes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from opkit.checks.former_units import is_outdated
from opkit.checks.sync import sync_unit
from opkit.edits.changes import Change
from opkit.model.diagnostics import Diagnostic
from opkit.model.errors import ReadError, UsageError
from opkit.model.operator_kinds import OperatorKind
from opkit.model.project import Folder, Operator
from opkit.read.parallel import map_jobs
from opkit.read.project import Project, is_path


class SyncPlan(NamedTuple):
    changes: list[Change]
    errors: list[Diagnostic]
    """Files that cannot be read. What depends on them is left as it is."""
    up_to_date: int


def plan_sync(project: Project, names: Sequence[str], units: Sequence[str], *, prune: bool) -> SyncPlan:
    """With no names, every operator; with no units, every unit that an operator declares."""
    wanted = dict.fromkeys(pair for name in names for pair in _resolve(project, name))
    jobs = list(wanted) if names else [(folder, "") for folder in project.folders]
    parts = map_jobs(lambda job: _plan_folder(project, *job, units, prune), jobs)
    changes = {change.path: change for part in parts for change in part.changes}
    errors = dict.fromkeys(error for part in parts for error in part.errors)
    plan = SyncPlan(list(changes.values()), list(errors), sum(part.up_to_date for part in parts))
    if units and not any(plan):
        raise UsageError(
            f"no selected operator declares {', '.join(units)}", "`opkit add-unit` declares a unit."
        )
    return plan


def _resolve(project: Project, name: str) -> list[tuple[Folder, str]]:
    if is_path(name):
        return [(folder, "") for folder in project.folders_named(name)]
    return [
        (operator.folder, operator.name) for operator in project.operators_named(name, OperatorKind.AI_CORE)
    ]


def _plan_folder(project: Project, folder: Folder, name: str, units: Sequence[str], prune: bool) -> SyncPlan:
    changes, errors, up_to_date = [], [] if name else project.read_errors([folder]), 0
    for operator in project.read(folder).core_operators:
        for unit in operator.definition.units if name in ("", operator.name) else ():
            try:
                if not _is_wanted(project, operator, unit, units):
                    continue
                if change := sync_unit(project, operator, unit, prune=prune):
                    changes.append(change)
                else:
                    up_to_date += operator.binary_json(unit).exists()
            except ReadError as error:
                errors.append(error.diagnostic)
    return SyncPlan(changes, errors, up_to_date)


def _is_wanted(project: Project, operator: Operator, unit: str, named: Sequence[str]) -> bool:
    if named:
        return unit in named
    return not is_outdated(unit, project.root) or operator.binary_json(unit).exists()
