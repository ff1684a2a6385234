"""Which operators a build is about: those asked for, and all that they depend on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from opkit.model.config import CONFIG_NAME
from opkit.model.diagnostics import Diagnostic
from opkit.model.errors import FindingsError, ReadError, UsageError, did_you_mean
from opkit.model.project import EXAMPLES, EXPERIMENTAL, SCRIPTS, Folder, Operator
from opkit.plan.dependencies import dependency_folders
from opkit.read.glance import glance
from opkit.read.project import Project, is_path


@dataclass(frozen=True)
class Selection:
    """What the command line asks for. An empty field means the project's default."""

    units: tuple[str, ...] = ()
    ops: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    experimental: bool = False
    vendor: str = ""


@dataclass(frozen=True)
class Candidate:
    operator: Operator
    left_out: str = ""
    """Why the selection leaves it out, on every unit."""
    named: bool = False


@dataclass(frozen=True)
class Choice:
    candidates: tuple[Candidate, ...]
    diagnostics: tuple[tuple[Folder, Diagnostic], ...]
    """What reading found. With an error among them, the choice is not complete."""


def choose(project: Project, selection: Selection, unit: str = "") -> Choice:
    """`opkit.yaml` may list the operators of `unit`."""
    exclusions = [_exclusion(project, name) for name in _ungrouped(project, selection.exclude)]
    excluded = {id(operator) for operators, _ in exclusions for operator in operators}
    overlooked = {error for _, errors in exclusions for error in errors}
    candidates: dict[int, Candidate] = {}
    folders: dict[Folder, None] = {}
    glanced: dict[Folder, Operator] = {}
    if selection.categories or not selection.ops:
        in_categories = _in_categories(project, selection.categories)
        if not (selection.ops or unit in project.config.unit_operators or project.config.module_extensions):
            aside = (folder for folder in in_categories if _area_reason(folder, selection))
            glanced = {folder: operator for folder in aside if (operator := glance(folder))}
        for contents in project.read_all([folder for folder in in_categories if folder not in glanced]):
            folder, operators = contents.folder, contents.operators
            reason = _area_reason(folder, selection)
            if not reason:
                folders[folder] = None
            candidates |= {id(operator): Candidate(operator, reason) for operator in operators}
    named: list[Operator] | None = None
    if selection.ops:
        names = _ungrouped(project, selection.ops)
        named = [operator for name in names for operator in _named(project, name, selection, candidates)]
        candidates = {}
    elif unit in project.config.unit_operators:
        named = [operator for operator in _listed(project, unit, selection) if id(operator) in candidates]
        reason = f"not listed for {unit} in {CONFIG_NAME}"
        candidates = {key: Candidate(item.operator, reason) for key, item in candidates.items()}
    if named is not None:
        candidates |= {id(operator): Candidate(operator, named=True) for operator in named}
        folders = dict.fromkeys(operator.folder for operator in named)
        # The named ones were read, so these are their neighbours.
        overlooked.update(error for folder in folders for error in project.read(folder).unreadable.values())
    for key in excluded & candidates.keys():
        candidates[key] = Candidate(candidates[key].operator, "excluded with --exclude")

    for candidate in [candidate for candidate in candidates.values() if not candidate.left_out]:
        for folder in dependency_folders(project, candidate.operator):
            folders[folder] = None
            overlooked.difference_update(project.read(folder).diagnostics)
            for needed in project.read(folder).operators:
                if id(needed) in excluded:
                    message = f"{needed.name} is excluded, but {candidate.operator.name} depends on it"
                    raise UsageError(message, "Exclude both, or neither.")
                if id(needed) not in candidates or candidates[id(needed)].left_out:
                    candidates[id(needed)] = Candidate(needed)
    found = ((folder, item) for folder in folders for item in project.read(folder).diagnostics)
    for folder, operator in glanced.items():
        if folder not in folders:
            candidates[id(operator)] = Candidate(operator, _area_reason(folder, selection))
    return Choice(tuple(candidates.values()), tuple(pair for pair in found if pair[1] not in overlooked))


def covered_folders(project: Project, selection: Selection) -> list[Folder]:
    """Those that the selection takes in whole, whether or not they hold an operator."""
    folders = () if selection.ops else _in_categories(project, selection.categories)
    return [folder for folder in folders if not _area_reason(folder, selection)]


def _ungrouped(project: Project, names: Sequence[str]) -> list[str]:
    """Groups may hold groups. A member with its group's name is the operator of that name."""
    groups = project.config.groups
    found: dict[str, None] = {}
    opened: set[str] = set()
    pending = list(names)[::-1]
    while pending:
        name = pending.pop()
        if name not in groups or name in groups[name]:
            found[name] = None
        if name in groups and name not in opened:
            opened.add(name)
            pending += groups[name][::-1]
    return list(found)


def _listed(project: Project, unit: str, selection: Selection) -> Iterator[Operator]:
    anywhere = replace(selection, categories=())
    for name in _ungrouped(project, project.config.unit_operators[unit]):
        try:
            yield from _named(project, name, anywhere, {})
        except UsageError as error:
            raise ReadError(project.config.locate("unit_operators"), error.message, error.hint) from None


def _exclusion(project: Project, name: str) -> tuple[Sequence[Operator], Sequence[Diagnostic]]:
    """What cannot be read has no operators to name, yet is the likeliest thing to exclude."""
    folders = project.folders_named(name)
    operators = [operator for folder in folders for operator in project.read(folder).operators]
    errors = project.read_errors(folders)
    if errors and (is_path(name) or all(operator.name == name for operator in operators)):
        return operators, errors
    try:
        return project.operators_named(name), ()
    except FindingsError as unreadable:
        return (), unreadable.findings


def _named(
    project: Project, name: str, selection: Selection, in_categories: dict[int, Candidate]
) -> list[Operator]:
    operators = list(project.operators_named(name))
    if selection.categories:
        operators = [operator for operator in operators if id(operator) in in_categories]
        if not operators:
            raise UsageError(f"{name} is not in the category {' or '.join(selection.categories)}")
    for area in ([EXPERIMENTAL] if selection.experimental else []) + ["", EXAMPLES, SCRIPTS]:
        if in_area := [operator for operator in operators if operator.folder.area == area]:
            return in_area
    raise UsageError(f"{name} is in {EXPERIMENTAL}/", "Add --experimental.")


def _in_categories(project: Project, categories: Sequence[str]) -> Sequence[Folder]:
    if not categories:
        return project.folders
    known = {name for folder in project.folders for name in _category_names(folder)}
    wanted = {category.strip("/") for category in categories}
    for category in sorted(wanted - known):
        hint = did_you_mean(category, known) or f"The categories are: {', '.join(sorted(known)) or 'none'}."
        raise UsageError(f"there is no category {category!r}", hint)
    return [folder for folder in project.folders if wanted.intersection(_category_names(folder))]


def _category_names(folder: Folder) -> Iterator[str]:
    """A category also covers those below it."""
    for category in (folder.category, folder.full_category):
        while category:
            yield category
            category = category.rpartition("/")[0]


def _area_reason(folder: Folder, selection: Selection) -> str:
    if folder.area in (EXAMPLES, SCRIPTS):
        return "" if folder.area in selection.categories else f"in {folder.area}/: name it with --ops"
    if folder.area == EXPERIMENTAL:
        return "" if selection.experimental else "experimental: add --experimental"
    return "not experimental, and --experimental was given" if selection.experimental else ""
