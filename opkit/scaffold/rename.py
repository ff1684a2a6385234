"""Renaming an operator: its files, and every reference to it in the project."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from opkit.checks.editing import JsonDraft
from opkit.edits.changes import Change, Changes
from opkit.model.config import CONFIG_NAME
from opkit.model.diagnostics import Location, display_path
from opkit.model.errors import OpkitError, UsageError
from opkit.model.kernels import KernelOptions
from opkit.model.limits import MAX_FILE_BYTES
from opkit.model.names import COMPILE_COMMANDS, snake_case
from opkit.model.project import Operator
from opkit.read.discovery import definition_stem, holds_no_sources, is_category_name
from opkit.read.json_document import JsonDocument
from opkit.read.kernel_settings import kernel_entry, kernel_options
from opkit.read.project import Project
from opkit.read.signature import names_of
from opkit.read.text import read_bytes
from opkit.scaffold.destination import check_name_is_free
from opkit.scaffold.existing import read_again
from opkit.scaffold.naming import check_operator_names
from opkit.scaffold.renaming import Renaming
from opkit.scaffold.rewriting import CPP_SUFFIXES, Rewriter

_TEXT_SUFFIXES = (*CPP_SUFFIXES, ".txt", ".cmake", ".json", ".ini", ".md", ".py", ".csv", ".yaml", ".sh")
_TABLES = "scripts/kernel/binary_config"


class Mention(NamedTuple):
    """A line that keeps the old name, as it does not bind there."""

    location: Location
    text: str


def plan_rename(
    project: Project, operators: Sequence[Operator], new: str, op_type: str = ""
) -> tuple[Changes, list[Mention]]:
    operator = operators[0]
    name, op_type = names_of(new, op_type)
    check_operator_names(name, op_type)
    if (name, op_type) == (operator.name, operator.op_type):
        raise UsageError(f"{name} has that name already")
    check_name_is_free(project, name, op_type, operator.folder.area, own=operator.definition.location.path)
    renaming = Renaming(operators, name, op_type)
    _check_kernel_name(operator, renaming)

    builds = [build for each in operators for build in _builds(project, each)]

    tree = _Tree(project, operator, renaming)
    own = {path: content for path in sorted(tree.own) if (content := tree.own_text(path)) is not None}
    mentioning = {
        path: content
        for path in tree.other_files()
        if path.name != COMPILE_COMMANDS
        and (content := _text(path)) is not None
        and renaming.is_mentioned(content)
    }
    others = {path: content for path, content in mentioning.items() if _can_bind(path, project.root)}
    rewriter = Rewriter(
        renaming,
        own,
        others,
        tree.new_path,
        tree.own,
        root=project.root,
        shares_folder=not tree.has_own_folder,
    )
    changes = Changes(project.root, relinked=tree.links(), moved=tree.moves())
    changes.add(Change(path, old, rewriter.rewrite(path, old)) for path, old in (own | others).items())
    changes.add(_option_tables(project.root, renaming, keep_old=bool(tree.namesakes)))
    changes.check()
    changes.confirm = lambda: _confirm(project, builds, tree)
    mentions = [
        Mention(Location(tree.new_path(path), line), text)
        for path, old in (own | mentioning).items()
        for line, text in rewriter.mentions(path, changes.edited[path].new if path in changes.edited else old)
    ]
    return changes, mentions


def _can_bind(path: Path, root: Path) -> bool:
    """Of the files that are not the operator's own."""
    return path.suffix in CPP_SUFFIXES or path.name == "CMakeLists.txt" or path == root / CONFIG_NAME


class _Build(NamedTuple):
    """How a kernel was built before the change."""

    operator: Operator
    unit: str
    entry: Path | None
    options: KernelOptions
    has_binary_json: bool


def _builds(project: Project, operator: Operator) -> Iterator[_Build]:
    for unit in operator.definition.units:
        entry = kernel_entry(operator, unit)
        options, has_json = kernel_options(project, operator, unit), operator.binary_json(unit).exists()
        yield _Build(operator, unit, entry if entry.is_file() else None, options, has_json)


def _confirm(project: Project, builds: Sequence[_Build], tree: _Tree) -> None:
    fresh = Project(project.root)
    for operator, unit, entry, options, has_binary_json in builds:
        after = read_again(fresh, tree.new_path(operator.definition.location.path), tree.renaming.op_type)
        kept = {
            "name": after.name == tree.renaming.name,
            "aclnn type": after.aclnn_type == operator.aclnn_type,
            "configuration": unit in after.definition.units,
            "kernel file": entry is None or kernel_entry(after, unit) == tree.new_path(entry),
            "kernel options": kernel_options(fresh, after, unit) == tree.with_new_paths(options),
            "binary JSON": after.binary_json(unit).exists() == has_binary_json,
        }
        if lost := [what for what, is_kept in kept.items() if not is_kept]:
            message = f"nothing was changed, because the operator would get the wrong {lost[0]} on {unit}"
            raise OpkitError(message, "Something names it in a way that opkit cannot follow. See --dry-run.")


def _check_kernel_name(operator: Operator, renaming: Renaming) -> None:
    """Unless the definition names its kernel's file, CANN derives that from the op type."""
    derived = snake_case(renaming.op_type)
    if derived != renaming.name and b"opFile.value" not in read_bytes(operator.definition.location.path):
        raise UsageError(
            f"CANN would look for the kernel of {renaming.op_type} in {derived}.cpp, not {renaming.name}.cpp",
            f"Name it {derived}, or give an --op-type whose snake case is {renaming.name}.",
        )


def _option_tables(root: Path, renaming: Renaming, *, keep_old: bool) -> Iterator[Change]:
    """Upstream keeps kernel options by op type, so namesakes in two areas share them."""
    old, new = renaming.old_type, renaming.op_type
    if content := _text(path := root / _TABLES / "ascendc_config.json"):
        draft = JsonDraft(JsonDocument(path, content))
        for row in [row for row in draft.data if row.get("name") == old]:
            if keep_old:
                draft.data.append({**row, "name": new})
            else:
                row["name"] = new
        yield Change(path, content, draft.content())
    if content := _text(path := root / _TABLES / "all_ops_impl_mode.ini"):
        line = (rb"\g<0>\n" if keep_old else b"") + new.encode() + rb"\1"
        yield Change(path, content, re.sub(rb"(?m)^%s([ \t]*=.*)" % old.encode(), line, content))


class _Tree:
    """Which files are the operator's own, and where they go."""

    def __init__(self, project: Project, operator: Operator, renaming: Renaming) -> None:
        self.project, self.operator, self.renaming = project, operator, renaming
        folder = operator.folder.path
        siblings = [
            each for each in project.read(operator.folder).core_operators if each.op_type != operator.op_type
        ]
        self.namesakes = [
            each for each in project.folders_by_name.get(operator.name, ()) if each != operator.folder
        ]
        self.has_own_folder = folder != project.root and folder.name == operator.name and not siblings
        self.folders = [
            folder,
            *dict.fromkeys(
                file.parent.parent for file in operator.extensions if not file.is_relative_to(folder)
            ),
        ]
        definition = operator.definition.location.path
        if any(each.definition.location.path in renaming.definitions for each in siblings):
            raise OpkitError(
                f"{display_path(definition)} defines other operators too",
                "Move this one to a file of its own first.",
            )
        files = [path for each in self.folders for path in _walk(each, project.root)]
        if not self.has_own_folder:
            if not definition_stem(definition) and operator.folder.category:
                # DrivingSDK pools the kernels of all its folders.
                files += [
                    path
                    for other in folder.parent.glob("*/op_kernel")
                    if other.parent != folder
                    for path in _walk(other, project.root)
                ]
                siblings = [
                    each
                    for other in project.folders
                    for each in project.read(other).core_operators
                    if each.op_type != operator.op_type
                ]
            longer = [each.name for each in siblings if operator.name in each.name]
            files = [
                path
                for path in files
                if path in renaming.definitions
                or (
                    renaming.file_name(path.name) != path.name
                    and not any(name in path.name for name in longer)
                )
            ]
        self.own = frozenset(files)
        self._renamed = set(self.own)
        if self.has_own_folder:
            self._renamed |= {
                parent
                for path in files
                for parent in path.parents
                if any(map(parent.is_relative_to, self.folders))
            }
        else:
            own_folders = {folder / part / operator.name for part in ("op_host", "op_kernel")}
            self._renamed |= own_folders.intersection(path.parent for path in files)

    def new_path(self, path: Path) -> Path:
        steps = (*reversed(path.parents), path)
        return Path(
            *(
                self.renaming.file_name(step.name) if step in self._renamed else step.name or step.anchor
                for step in steps
            )
        )

    def moves(self) -> dict[Path, Path]:
        """The deepest first, so that each path is still valid when its turn comes."""
        paths = sorted(self._renamed, key=lambda path: (-len(path.parts), path))
        moves = {path: path.with_name(self.renaming.file_name(path.name)) for path in paths}
        return {old: new for old, new in moves.items() if old != new}

    def other_files(self) -> Iterator[Path]:
        """The files that can refer to the operator, and not to a namesake in another area."""
        root, folder = self.project.root, self.operator.folder
        skipped = tuple(
            f"{root / each.area if each.area else each.path}/"
            for each in self.namesakes
            if each.area != folder.area or not each.area
        )
        for path in _walk(root / folder.area, root):
            if path not in self.own and not str(path).startswith(skipped) and path.suffix != ".json":
                yield path
        yield root / CONFIG_NAME

    def own_text(self, path: Path) -> bytes | None:
        """A config file is for this operator alone, wherever a link leads."""
        is_config = path.suffix in (".json", ".ini") and "config" in path.parts
        return _text(path.resolve() if is_config else path)

    def links(self) -> dict[Path, str]:
        """The project's symbolic links that would break, each with its new target."""
        found = {}
        for parent, folders, names in os.walk(self.project.root):
            links = [path for name in (*folders, *names) if (path := Path(parent, name)).is_symlink()]
            folders[:] = [name for name in folders if name[0] != "." and not holds_no_sources(names)]
            for link in links:
                written, place = os.readlink(link), self.new_path(link).parent
                target = Path(os.path.normpath(link.parent / written))
                # It may lead through a link to a folder, such as that of another compute unit.
                moved = (
                    self.new_path(target.parent) / self.new_path(target.parent.resolve() / target.name).name
                )
                moved = self.new_path(target) if target in self._renamed else moved
                if os.path.normpath(place / written) != str(moved):
                    found[link] = str(moved) if os.path.isabs(written) else os.path.relpath(moved, place)
        return found

    def with_new_paths(self, options: KernelOptions) -> KernelOptions:
        def moved(found: re.Match[str]) -> str:
            return str(self.new_path(Path(found[0]))) if self.operator.name in found[0] else found[0]

        return replace(
            options, compile_options=tuple(re.sub("/.*", moved, word) for word in options.compile_options)
        )


def _walk(start: Path, root: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(start):
        at_root = parent == str(root)
        folders[:] = sorted(
            name
            for name in folders
            if name[0] != "."
            and (is_category_name(name, at_root=at_root) or re.match(r"op_|tests$|docs$", name))
            and not holds_no_sources(os.listdir(f"{parent}/{name}"))
        )
        yield from (Path(parent, name) for name in sorted(names))


def _text(path: Path) -> bytes | None:
    """A link's target is edited under its own name, if it is in the project."""
    if path.suffix not in _TEXT_SUFFIXES or path.is_symlink() or not path.is_file():
        return None
    return read_bytes(path) if path.stat().st_size <= MAX_FILE_BYTES else None
