"""Running the rules over files, folders or the operators of a plan."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from opkit.model.diagnostics import Diagnostic
from opkit.model.errors import ReadError
from opkit.model.project import Operator
from opkit.read.binary_json import read_kernels

if TYPE_CHECKING:
    from opkit.read.project import Project


def check_selected(project: Project, selected: Sequence[tuple[Operator, str]]) -> list[Diagnostic]:
    found = []
    for operator, unit in selected:
        try:
            if operator.binary_json(unit).exists():
                read_kernels(operator.binary_json(unit))
        except ReadError as error:
            found.append(error.diagnostic)
    return found
