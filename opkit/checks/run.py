"""Running the rules over files, folders or the operators of a plan."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from opkit.checks.catalog import RuleChoice
from opkit.checks.checker import Checker
from opkit.checks.config_files import config_files_in, config_files_of, describe_file, is_config_file
from opkit.checks.configuration import check_settings, unused_extensions
from opkit.checks.subjects import (
    DEFINITION,
    OPERATOR,
    PACKAGE,
    PLACEMENT,
    ConfigFile,
    DefinitionUse,
    OperatorUnits,
    Registration,
)
from opkit.edits.changes import Change
from opkit.edits.lock import settle
from opkit.model.aclnn import GENERATED_PREFIXES
from opkit.model.aicpu import AICPU_FOLDER
from opkit.model.config import CONFIG_NAME
from opkit.model.diagnostics import Diagnostic, Severity, display_path
from opkit.model.errors import ReadError, UsageError
from opkit.model.operator_kinds import OperatorKind
from opkit.model.project import Folder, Operator
from opkit.read.discovery import definition_stem, loose_definitions
from opkit.read.kernel_settings import kernel_entry
from opkit.read.parallel import map_jobs
from opkit.read.project import Project, root_of


class CheckRequest(NamedTuple):
    choice: RuleChoice = RuleChoice()
    fix: bool = False
    """Work out the fixes, and report what they leave. Nothing is written."""
    find_opp: Callable[[], Path | None] = lambda: None
    """Gives the `opp` folder of the installed CANN. It is not called for single config files."""


class CheckOutcome(NamedTuple):
    diagnostics: list[Diagnostic]
    changes: list[Change]
    registrations: list[Registration]
    file_count: int = 0


class _Job(NamedTuple):
    """One operator folder, or one file that lies in none."""

    checker: Checker
    folder: Folder | None
    paths: list[Path]
    """What was asked for, in the folder or around it."""


def validate(paths: Sequence[Path], directory: Path | None, request: CheckRequest) -> CheckOutcome:
    """Checks absolute paths. `directory` is the project's root, where the user gave one."""
    by_root: dict[Path, list[Path]] = {}
    for path in dict.fromkeys(paths):
        if not os.path.lexists(path):
            # A rename that was cut short may have taken it away.
            settle(path)
        if not os.path.lexists(path):
            raise UsageError(f"there is no file or folder {display_path(path)}")
        by_root.setdefault(root_of(path, directory), []).append(path)
    parts = [part for root, own in by_root.items() for part in _check_project(Project(root), own, request)]
    return CheckOutcome(
        _in_order(item for part in parts for item in part.diagnostics),
        list({change.path: change for part in parts for change in part.changes}.values()),
        [item for part in parts for item in part.registrations],
        sum(part.file_count for part in parts),
    )


def check_selected(project: Project, selected: Sequence[tuple[Operator, str]]) -> list[Diagnostic]:
    """The findings on operators that are about to be packaged, each for one unit."""
    checker = Checker(project, RuleChoice(), packaging=True)

    def check(job: tuple[Operator, str]) -> list[Diagnostic]:
        operator, unit = job
        found: list[Diagnostic] = []
        used = (operator.binary_json(unit), operator.key_ini(unit))
        siblings = project.read(operator.folder).core_operators
        for path in config_files_in(operator.config_folder(unit), depth=0):
            if path in used:
                found += checker.check_file(ConfigFile(path, operator.folder, operator)).diagnostics
            else:
                found += checker.check(PLACEMENT, describe_file(path, operator.folder, siblings))
        return found + _check_operator(checker, operator, [unit], None)

    found = [item for items in map_jobs(check, selected) for item in items]
    packaged = [
        Registration(item.op_type, item.definition.location, "", (unit,), is_selected=True)
        for item, unit in selected
    ]
    return _in_order(found + checker.check(PACKAGE, packaged))


def _check_project(project: Project, paths: list[Path], request: CheckRequest) -> list[CheckOutcome]:
    try:
        checker = Checker(project, request.choice)
    except ReadError as error:
        return [CheckOutcome([error.diagnostic], [], [], 1)]
    unreadable: list[Diagnostic] = []
    parts = map_jobs(lambda job: _run(job, request), list(_jobs(checker, paths, unreadable)))
    across = checker.check(PACKAGE, [item for part in parts for item in part.registrations])
    configs = sum(path.name == CONFIG_NAME for path in paths)
    if configs or project.root in paths:
        try:
            check_settings(project)
            unreadable += unused_extensions(project)
        except ReadError as error:
            unreadable.append(error.diagnostic)
    return [*parts, CheckOutcome(checker.unless_ignored(unreadable) + across, [], [], configs)]


def _jobs(checker: Checker, paths: list[Path], unreadable: list[Diagnostic]) -> Iterator[_Job]:
    by_folder: dict[Folder, list[Path]] = {}
    for path in paths:
        try:
            folders = () if path.name == CONFIG_NAME else checker.project.folders_under(path)
            files = [] if folders else _lone_files(path, checker.project.root)
        except ReadError as error:
            unreadable.append(error.diagnostic)
            continue
        for folder in folders:
            by_folder.setdefault(folder, []).append(path)
        yield from (_Job(checker, None, [file]) for file in files)
    yield from (_Job(checker, folder, own) for folder, own in by_folder.items())


def _lone_files(path: Path, root: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [*config_files_in(path), *filter(definition_stem, loose_definitions(path, root))]


def _run(job: _Job, request: CheckRequest) -> CheckOutcome:
    checker, folder, paths = job
    if folder is None:
        return _check_lone_file(checker, paths[0], request)
    contents = checker.project.read(folder)
    found = checker.unless_ignored(list(contents.diagnostics))
    if not any(_concerns_whole_operator(path, folder) for path in paths):
        named = dict.fromkeys(file for path in paths for file in _affected_files(path))
        files = [describe_file(file, folder, contents.core_operators) for file in named]
        errors = [item for item in found if files and item.severity is Severity.ERROR]
        return _check_files(checker, files, request, CheckOutcome(errors, [], []))
    registrations = []
    for operator in contents.core_operators:
        units = tuple(operator.definition.units)
        found += _check_operator(checker, operator, units, request.find_opp())
        registrations.append(Registration(operator.op_type, operator.definition.location, folder.area, units))
    for operator in contents.of_kind(OperatorKind.AI_CPU):
        units = tuple(operator.definition.units)
        registrations.append(Registration(operator.op_type, operator.definition.location, folder.area, units))
    definitions = {item.location.path for item in registrations} | {item.location.path for item in found}
    files = config_files_of(folder, contents.core_operators)
    return _check_files(checker, files, request, CheckOutcome(found, [], registrations, len(definitions)))


def _check_operator(
    checker: Checker, operator: Operator, units: Sequence[str], opp: Path | None
) -> list[Diagnostic]:
    entries = {unit: entry for unit in units if os.path.isfile(entry := kernel_entry(operator, unit))}
    use = DefinitionUse(operator.definition, operator.aclnn_type in GENERATED_PREFIXES, tuple(entries))
    subject = OperatorUnits(checker.project, operator, units, opp, entries, checker.is_packaging)
    return checker.check(DEFINITION, use) + checker.check(OPERATOR, subject)


def _concerns_whole_operator(path: Path, folder: Folder) -> bool:
    if path.parent.name == AICPU_FOLDER:
        return True
    return path.suffix.lower() not in (".json", ".ini") and not path.is_relative_to(
        folder.path / "op_host/config"
    )


def _affected_files(path: Path) -> list[Path]:
    if path.is_dir():
        return config_files_in(path)
    if not is_config_file(str(path)):
        return []
    # The key mode decides which entries of the binary JSON collide.
    return config_files_in(path.parent, depth=0) if path.suffix.lower() == ".ini" else [path]


def _check_lone_file(checker: Checker, path: Path, request: CheckRequest) -> CheckOutcome:
    if path.suffix.lower() in (".json", ".ini"):
        return _check_files(checker, [ConfigFile(path)], request, CheckOutcome([], [], []))
    if not definition_stem(path):
        return CheckOutcome([], [], [])
    from opkit.read.definition import read_definitions

    try:
        read = read_definitions(path)
    except ReadError as error:
        return CheckOutcome(checker.unless_ignored([error.diagnostic]), [], [], 1)
    found = checker.unless_ignored(list(read.diagnostics))
    for definition in read.definitions:
        # With no build around it, the defaults hold: an aclnn API, and a kernel for every unit.
        found += checker.check(DEFINITION, DefinitionUse(definition, True, tuple(definition.units)))
    return CheckOutcome(found, [], [], 1)


def _check_files(
    checker: Checker, files: list[ConfigFile], request: CheckRequest, outcome: CheckOutcome
) -> CheckOutcome:
    for file in files:
        report = checker.check_file(file)
        if request.fix:
            from opkit.checks.fixes import fix_file

            report, change = fix_file(checker, file, report)
            outcome.changes.extend([change] if change else [])
        outcome.diagnostics.extend(report.diagnostics)
    return outcome._replace(file_count=outcome.file_count + len(files))


def _in_order(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    return sorted(
        set(diagnostics),
        key=lambda item: (str(item.location.path), *item.location[1:], item.rule, item.message),
    )
