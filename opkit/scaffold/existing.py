"""Finding the operator that a command is to change."""

from __future__ import annotations

from pathlib import Path

from opkit.model.diagnostics import display_path
from opkit.model.errors import FindingsError, OpkitError, UsageError
from opkit.model.project import Operator
from opkit.read.project import Project


def find_operator(project: Project, target: str, path: Path) -> Operator:
    """By name or op type, where the main tree wins, or by `path`: where `target` leads as a folder."""
    folders = project.folders_under(path) if path.is_dir() else ()
    if target.isidentifier() and [folder.path for folder in folders] != [path]:
        operators = list(project.operators_named(target))
        operators = [operator for operator in operators if not operator.folder.area] or operators
    elif errors := project.read_errors(folders):
        raise FindingsError(f"{target} cannot be read", errors)
    else:
        operators = [operator for folder in folders for operator in project.read(folder).operators]
    if len(operators) != 1:
        places = ", ".join(display_path(operator.definition.location.path) for operator in operators[:5])
        hint = f"Give the name or the folder of one: {places}." if operators else ""
        raise UsageError(f"{target} stands for {len(operators)} operators", hint)
    return operators[0]


def read_again(project: Project, folder: Path, op_type: str) -> Operator:
    """The operator as it is on disk now, to confirm a change before it is kept."""
    fresh = Project(project.root)
    folders = fresh.folders_under(folder)[:1]
    for operator in (operator for each in folders for operator in fresh.read(each).operators):
        if operator.op_type == op_type:
            return operator
    reasons = "; ".join(error.message for error in fresh.read_errors(folders))
    raise OpkitError(f"nothing was changed, because {op_type} could not be read afterwards", reasons)
