"""Finding the operator that a command is to change."""

from __future__ import annotations

from pathlib import Path

from opkit.model.diagnostics import display_path
from opkit.model.errors import FindingsError, OpkitError, UsageError
from opkit.model.project import Operator
from opkit.read.project import Project


def find_definitions(project: Project, target: str, path: Path) -> list[Operator]:
    """One operator: by name or op type, where the main tree wins, or by `path`, where `target` leads.

    DrivingSDK defines some once for each architecture, so it may have several records.
    """
    folders = project.folders_under(path) if path.is_dir() else ()
    if target.isidentifier() and [folder.path for folder in folders] != [path]:
        operators = list(project.operators_named(target))
        operators = [operator for operator in operators if not operator.folder.area] or operators
    elif errors := project.read_errors(folders):
        raise FindingsError(f"{target} cannot be read", errors)
    else:
        operators = [operator for folder in folders for operator in project.read(folder).operators]
    if len({(operator.folder, operator.op_type) for operator in operators}) != 1:
        places = ", ".join(display_path(operator.definition.location.path) for operator in operators[:5])
        hint = f"Give the name or the folder of one: {places}." if operators else ""
        raise UsageError(f"{target} stands for {len(operators)} operators", hint)
    return operators


def read_again(fresh: Project, definition: Path, op_type: str) -> Operator:
    """The operator in a project that was opened after a change, to confirm that before it is kept."""
    folders = fresh.folders_under(definition)
    for operator in (operator for each in folders for operator in fresh.read(each).operators):
        if operator.op_type == op_type and operator.definition.location.path == definition:
            return operator
    reasons = "; ".join(error.message for error in fresh.read_errors(folders))
    raise OpkitError(f"nothing was changed, because {op_type} could not be read afterwards", reasons)
