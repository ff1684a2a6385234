"""Renaming an operator: its files, and every reference to it in the project."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from opkit.checks.editing import JsonDraft
from opkit.model.config import CONFIG_NAME
from opkit.model.diagnostics import display_path
from opkit.model.errors import OpkitError, UsageError
from opkit.model.kernels import KernelOptions
from opkit.model.limits import MAX_FILE_BYTES
from opkit.model.names import snake_case
from opkit.model.project import Operator
from opkit.read.discovery import definition_stem, holds_no_sources, is_category_name
from opkit.read.json_document import JsonDocument
from opkit.read.kernel_settings import kernel_entry, kernel_options
from opkit.read.project import Project
from opkit.read.signature import names_of
from opkit.read.text import read_bytes
from opkit.scaffold.changes import Changes
from opkit.scaffold.destination import check_name_is_free
from opkit.scaffold.existing import read_again
from opkit.scaffold.naming import check_operator_names
from opkit.scaffold.rewriting import CPP_SUFFIXES, Renaming, Rewriter

_TEXT_SUFFIXES = (*CPP_SUFFIXES, ".txt", ".cmake", ".json", ".ini", ".md", ".py", ".csv", ".yaml", ".sh")
_TABLES = "scripts/kernel/binary_config"


def plan_rename(project: Project, operators: Sequence[Operator], new: str, op_type: str = "") -> Changes:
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
    own = {path: content for path in tree.own if (content := _text(path)) is not None}
    others = {
        path: content
        for path in tree.other_files()
        if (content := _text(path)) is not None and renaming.is_mentioned(content)
    }
    rewriter = Rewriter(renaming, own, others, tree.new_path, tree.own, shares_folder=not tree.has_own_folder)
    changes = Changes()
    for path, content in (own | others).items():
        after = rewriter.rewrite(path, content)
        if after != content:
            changes.edited[path] = after
    changes.edited |= _option_tables(project.root, renaming, keep_old=bool(tree.namesakes))
    changes.moved = tree.moves()
    changes.check()

    changes.confirm = lambda: _confirm(project, builds, tree)
    return changes


class _Build(NamedTuple):
    """How a kernel was built before the change."""

    operator: Operator
    unit: str
    entry: Path | None
    options: KernelOptions


def _builds(project: Project, operator: Operator) -> Iterator[_Build]:
    for unit in operator.definition.units:
        entry = kernel_entry(operator, unit)
        yield _Build(
            operator, unit, entry if entry.is_file() else None, kernel_options(project, operator, unit)
        )


def _confirm(project: Project, builds: Sequence[_Build], tree: _Tree) -> None:
    fresh = Project(project.root)
    for operator, unit, entry, options in builds:
        after = read_again(fresh, tree.new_path(operator.definition.location.path), tree.renaming.op_type)
        kept = {
            "name": after.name == tree.renaming.name,
            "aclnn type": after.aclnn_type == operator.aclnn_type,
            "configuration": unit in after.definition.units,
            "kernel file": entry is None or kernel_entry(after, unit) == tree.new_path(entry),
            "kernel options": kernel_options(fresh, after, unit) == options,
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


def _option_tables(root: Path, renaming: Renaming, *, keep_old: bool) -> dict[Path, bytes]:
    """Upstream keeps kernel options by op type, so namesakes in two areas share them."""
    old, new = renaming.old_type, renaming.op_type
    edited = {}
    if content := _text(path := root / _TABLES / "ascendc_config.json"):
        draft = JsonDraft(JsonDocument(path, content))
        for row in [row for row in draft.data if row.get("name") == old]:
            if keep_old:
                draft.data.append({**row, "name": new})
            else:
                row["name"] = new
        edited[path] = draft.content()
    if content := _text(path := root / _TABLES / "all_ops_impl_mode.ini"):
        line = (rb"\g<0>\n" if keep_old else b"") + new.encode() + rb"\1"
        edited[path] = re.sub(rb"(?m)^%s([ \t]*=.*)" % old.encode(), line, content)
    return {path: content for path, content in edited.items() if content != read_bytes(path)}


class _Tree:
    """Which files are the operator's own, and where they go."""

    def __init__(self, project: Project, operator: Operator, renaming: Renaming) -> None:
        self.project, self.operator, self.renaming = project, operator, renaming
        folder = operator.folder.path
        siblings = [
            each for each in project.read(operator.folder).operators if each.op_type != operator.op_type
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
                    for each in project.read(other).operators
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
        """Sources and build files that can refer to the operator, and not to a namesake in another area."""
        root, folder = self.project.root, self.operator.folder
        skipped = tuple(
            f"{root / each.area if each.area else each.path}/"
            for each in self.namesakes
            if each.area != folder.area or not each.area
        )
        for path in _walk(root / folder.area, root):
            if (
                path not in self.own
                and not str(path).startswith(skipped)
                and (path.suffix in CPP_SUFFIXES or path.name == "CMakeLists.txt")
            ):
                yield path
        yield root / CONFIG_NAME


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
