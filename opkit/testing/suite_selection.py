"""Which test files `opkit test` runs, and for which compute units."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from opkit.model.diagnostics import display_path
from opkit.model.errors import FindingsError, OpkitError, UsageError
from opkit.model.operator_kinds import OperatorKind
from opkit.model.project import Operator
from opkit.model.units import AICPU_UNIT
from opkit.read.direct import direct_kernels
from opkit.read.discovery import host_sources
from opkit.read.project import Project, project_of
from opkit.testing import suite

Note = Callable[[str], None]
_Tested = tuple[Operator, list[Path]]


class UnitSuite(NamedTuple):
    unit: str
    operators: Sequence[_Tested]
    direct_files: Sequence[Path]
    """One for each direct-launch kernel."""

    def files(self) -> list[Path]:
        for operator, own in self.operators:
            if not own:
                file = operator.folder.path / "tests" / f"test_{operator.name}.py"
                hint = f"Add {display_path(file)}, or give --reference."
                raise OpkitError(f"{operator.name} has no test file", hint)
        return list(dict.fromkeys([*(file for _, own in self.operators for file in own), *self.direct_files]))


def select_suites(
    project: Project, targets: Mapping[str, Path], units: Sequence[str], directory: Path | None, note: Note
) -> list[UnitSuite]:
    """`targets` holds what the user named, each with what it means as a path. Without any, all are tested."""
    found: list[_Tested] = []
    direct = [] if targets else _direct_tests(project, "", project.root)
    for target, path in targets.items():
        own = _direct_tests(project, target, path)
        found += _named(project, target, path, directory, own)
        direct += own
    found = _one_of_twins(project, found if targets else _all_tested(project, direct, note), units)
    found = _one_definition_each(found, units or project.config.compute_units)
    by_unit = _by_unit(project, found, units, bool(targets), note) if found else {}
    direct_units = [unit for unit in units or project.config.compute_units if direct and unit != AICPU_UNIT]
    if not by_unit and not direct_units:
        raise OpkitError("there is nothing to test")
    return [
        UnitSuite(unit, by_unit.get(unit, []), (direct if unit in direct_units else []))
        for unit in dict.fromkeys([*by_unit, *direct_units])
    ]


def _direct_tests(project: Project, target: str, path: Path) -> list[Path]:
    """The test files of the direct-launch kernels that a name or a path stands for. "" stands for all."""
    if target and path.exists() and (kernels := direct_kernels(path, project.root)):
        return [kernel.test_file for kernel in kernels]
    everywhere = direct_kernels(project.root, project.root)
    return [kernel.test_file for kernel in everywhere if target in ("", kernel.name)]


def _named(
    project: Project, target: str, path: Path, directory: Path | None, direct: list[Path]
) -> list[_Tested]:
    if direct and not (path.is_dir() and project.folders_under(path)):
        return []
    if path.exists() and not target.isidentifier():
        project = project_of(path, directory)
    found = _with_files(project, project.operators_at(target, path))
    if not found:
        raise UsageError(f"there are no operators in {target}")
    return [pair for pair in found if pair[1]] or found


def _all_tested(project: Project, direct: list[Path], note: Note) -> list[_Tested]:
    folders = [folder for folder in project.folders if suite.files_of_folder(folder.path)]
    if errors := project.read_errors(folders):
        raise FindingsError("some operators cannot be read", errors)
    found = _with_files(
        project, [operator for folder in folders for operator in project.read(folder).operators]
    )
    if not found and not direct:
        hint = "`opkit new NAME` makes one, and `opkit test OP --reference EXPRESSION` needs no test file."
        raise OpkitError(f"no operator in {project.root} has a file tests/test_*.py", hint)
    tested = set(folders)
    if untested := sum(
        folder not in tested and bool(host_sources(folder.path)) for folder in project.folders
    ):
        note(f"left out {untested} operator folder{'s' if untested > 1 else ''} with no test file")
    return [pair for pair in found if pair[1]]


def _with_files(project: Project, operators: Sequence[Operator]) -> list[_Tested]:
    return [
        (operator, suite.files_of(operator, project.read(operator.folder).operators))
        for operator in operators
    ]


def _one_of_twins(project: Project, found: list[_Tested], units: Sequence[str]) -> list[_Tested]:
    """Of an operator with both an AI Core and an AI CPU kernel, the latter is tested only when asked for."""

    def is_wanted(operator: Operator) -> bool:
        if operator.kind is OperatorKind.AI_CORE:
            return set(units) != {AICPU_UNIT}
        others = project.read(operator.folder).core_operators
        return AICPU_UNIT in units or all(other.op_type != operator.op_type for other in others)

    return [pair for pair in found if is_wanted(pair[0])] or found


def _one_definition_each(found: list[_Tested], units: Sequence[str]) -> list[_Tested]:
    """An operator may be defined again in an architecture's folder. Each unit needs only one of them."""
    kept = []
    served: dict[object, set[str]] = {}
    for pair in sorted(found, key=lambda pair: pair[0].definition.units.keys().isdisjoint(units)):
        operator = pair[0]
        identity = (operator.folder, operator.op_type, operator.kind)
        own = operator.definition.units.keys() & set(units)
        if identity not in served or own - served[identity]:
            kept.append(pair)
        served.setdefault(identity, set()).update(own)
    return kept


def _by_unit(
    project: Project, found: list[_Tested], units: Sequence[str], named: bool, note: Note
) -> dict[str, list[_Tested]]:
    """Without --compute-unit, an operator that has none of the project's units is tested on its own first."""
    by_unit: dict[str, list[_Tested]] = {}
    for pair in found:
        declared = list(pair[0].definition.units)
        own = [unit for unit in units or project.config.compute_units if unit in declared]
        problem = f"{pair[0].name} is not declared for {' or '.join(units) or 'any compute unit'}"
        own = own if units and pair[0].kind is OperatorKind.AI_CORE else own or declared[:1]
        if not own and named:
            raise OpkitError(problem, "`opkit add-unit` adds one.")
        if not own:
            note(problem)
        for unit in own:
            by_unit.setdefault(unit, []).append(pair)
    return by_unit
