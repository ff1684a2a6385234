"""Finding the operator that a command is to change."""

from __future__ import annotations

from pathlib import Path

from opkit.model.diagnostics import display_path
from opkit.model.errors import OpkitError, UsageError
from opkit.model.operator_kinds import OperatorKind
from opkit.model.project import Operator, main_tree_first
from opkit.read.project import Project


def find_definitions(project: Project, target: str, path: Path) -> list[Operator]:
    """One operator: by name or op type, where the main tree wins, or by `path`, where `target` leads.

    DrivingSDK defines some once for each architecture, so it may have several records.
    """
    operators = project.operators_at(target, path, OperatorKind.AI_CORE)
    if target.isidentifier() and {operator.folder.path for operator in operators} != {path}:
        # A category may have the name of one of its operators.
        operators = main_tree_first(project.operators_named(target, OperatorKind.AI_CORE))
    if len({(operator.folder, operator.op_type) for operator in operators}) != 1:
        places = ", ".join(display_path(operator.definition.location.path) for operator in operators[:5])
        hint = f"Give the name or the folder of one: {places}." if operators else ""
        raise UsageError(f"{target} stands for {len(operators)} operators", hint)
    return operators


def read_again(fresh: Project, definition: Path, op_type: str) -> Operator:
    """The operator in a project that was opened after a change, to confirm that before it is kept."""
    folders = fresh.folders_under(definition)
    for operator in (operator for each in folders for operator in fresh.read(each).core_operators):
        if operator.op_type == op_type and operator.definition.location.path == definition:
            return operator
    reasons = "; ".join(error.message for error in fresh.read_errors(folders))
    raise OpkitError(f"nothing was changed, because {op_type} could not be read afterwards", reasons)
