"""A project: a root, its configuration, and operator folders that are read when first asked for."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from opkit.edits.lock import settle
from opkit.model import fs
from opkit.model.config import CONFIG_NAME, PRESETS_NAME, Config
from opkit.model.diagnostics import Diagnostic, Location, Severity
from opkit.model.errors import FindingsError, ReadError, UsageError
from opkit.model.operator_kinds import OperatorKind
from opkit.model.picking import nearest_names, with_name
from opkit.model.project import Folder, FolderContents, Operator, main_tree_first
from opkit.model.units import DEFAULT_UNIT, UNITS
from opkit.read.checkouts import Checkouts
from opkit.read.discovery import (
    current_root,
    definition_stem,
    describe_folder,
    enclosing_folder,
    find_root,
    has_presets,
    walk_folders,
)
from opkit.read.parallel import map_jobs
from opkit.read.repository_tables import RepositoryTables

if TYPE_CHECKING:
    from opkit.read.cmake.tree import CMakeTree
    from opkit.read.includes.project import ProjectIncludes


class Project:
    def __init__(
        self, root: Path, extensions: Sequence[Path] = (), toolkit: Path | None = None, unit: str = ""
    ) -> None:
        """`toolkit` is the one that will build it, if that is on this machine."""
        settle(root)
        self._unit = unit
        self.root = root
        self.toolkit = toolkit
        self._extensions = tuple(extensions)
        self._contents: dict[Folder, FolderContents] = {}
        self.tables = RepositoryTables(root)

    @cached_property
    def config(self) -> Config:
        config = Config()
        if has_presets(self.root):
            from opkit.read.presets import read_presets

            config = read_presets(self.root / PRESETS_NAME)
        if fs.lexists(self.root / CONFIG_NAME):
            from opkit.read.config import read_config

            config = read_config(self.root / CONFIG_NAME, config)
        elif fs.lexists(misnamed := self.root / "opkit.yml"):
            raise ReadError(Location(misnamed), "this file would have no effect", f"Name it {CONFIG_NAME}.")
        extensions = tuple(dict.fromkeys(config.module_extensions + self._extensions))
        return replace(config, module_extensions=extensions)

    @cached_property
    def includes(self) -> ProjectIncludes:
        from opkit.read.includes.project import ProjectIncludes

        return ProjectIncludes(self)

    @cached_property
    def checkouts(self) -> Checkouts:
        return Checkouts(self.root, self.config.checkouts, self.config.include_folders)

    @cached_property
    def unit(self) -> str:
        """The one whose macros definitions are read with, where a tree's CMake tells units apart."""
        if self._unit in UNITS:
            return self._unit
        with suppress(ReadError):
            return self.config.compute_units[0]
        return DEFAULT_UNIT

    @cached_property
    def cmake(self) -> CMakeTree:
        from opkit.read.cmake.tree import CMakeTree

        return CMakeTree(self.root, lambda: self.checkouts, self.toolkit)

    @cached_property
    def folders(self) -> tuple[Folder, ...]:
        return self._walk(self.root)

    @cached_property
    def folders_by_name(self) -> dict[str, list[Folder]]:
        by_name: dict[str, list[Folder]] = {}
        for folder in self.folders:
            by_name.setdefault(folder.path.name, []).append(folder)
        return by_name

    @cached_property
    def _folders_by_plain_name(self) -> dict[str, list[Folder]]:
        by_name: dict[str, list[Folder]] = {}
        for name, folders in self.folders_by_name.items():
            by_name.setdefault(_plain(name), []).extend(folders)
        return by_name

    def folders_under(self, path: Path) -> tuple[Folder, ...]:
        """The operator folders below a path, or the one that holds it."""
        path = Path(os.path.abspath(path))
        if path == self.root:
            return self.folders
        enclosing = enclosing_folder(path, self.root)
        if enclosing is not None:
            return (describe_folder(self._extended(enclosing), self.root),)
        return self._walk(path) if fs.isdir(path) else ()

    def folders_named(self, name: str) -> Sequence[Folder]:
        """By a folder's name, or by its path from the current folder or the root."""
        if not is_path(name):
            return self.folders_by_name.get(name, [])
        paths = (Path(os.path.abspath(name)), self.root / name)
        path = next((path for path in paths if path.is_relative_to(self.root) and fs.exists(path)), None)
        if path is None or not (folders := self.folders_under(path)):
            raise UsageError(f"there is no operator in {name}")
        return folders

    def nearest_folders(self, name: str, origin: Folder) -> list[Folder]:
        """The folders of a name that an operator may use, from its own category outwards."""

        def distance(folder: Folder) -> tuple[bool, int]:
            return folder.area != origin.area, -len(os.path.commonpath([folder.path, origin.path]))

        usable = [folder for folder in self.folders_by_name.get(name, ()) if folder.area in ("", origin.area)]
        if len(usable) < 2:
            return usable
        return sorted(usable, key=lambda folder: (*distance(folder), folder.category != origin.category))

    @cached_property
    def tiling_elsewhere(self) -> Callable[[Operator], list[Folder]]:
        from opkit.read.foreign_tiling import ForeignTiling

        return ForeignTiling(lambda: self.folders).folders_of

    def read(self, folder: Folder) -> FolderContents:
        from opkit.read.folder import read_folder

        if folder not in self._contents:
            self._contents[folder] = read_folder(self, folder)
        return self._contents[folder]

    def read_all(self, folders: Sequence[Folder]) -> list[FolderContents]:
        unread = [folder for folder in folders if folder not in self._contents]
        self._contents.update(zip(unread, map_jobs(self.read, unread), strict=True))
        return [self._contents[folder] for folder in folders]

    def operators_named(self, name: str, kind: OperatorKind | None = None) -> tuple[Operator, ...]:
        """By name, op type or path, those of the main tree first."""
        if is_path(name):
            in_path = self.folders_named(name)
            if errors := self.read_errors(in_path):
                raise FindingsError(f"{name} cannot be read", errors)
            return tuple(self._operators(in_path, kind))
        likely = self._folders_by_plain_name.get(_plain(name), [])
        for folders in (likely, self.folders):
            operators = self._operators(folders, kind)
            if name and (named := with_name(name, operators)):
                return tuple(sorted(named, key=lambda operator: operator.folder.area != ""))
            files = {
                error
                for folder in folders
                for path, error in self.read(folder).unreadable.items()
                if _plain(name) in (_plain(definition_stem(path) or path.stem), _plain(path.parent.name))
            }
            errors = self.read_errors(folders)
            if errors := [error for error in errors if error in files] or (
                errors if folders is likely else []
            ):
                raise FindingsError(f"{name} cannot be read", errors)
        names = [operator.name for operator in operators]
        hint = nearest_names(name, operators)
        if unread := (self.read_errors(self.folders) if not hint else []):
            hint = f"It may be in {unread[0].location}, which cannot be read: {unread[0].message}"
        if not hint and names:
            hint = (
                f"The operators are: {', '.join(names)}." if len(names) <= 20 else "`opkit list` shows all."
            )
        raise UsageError(f"there is no operator {name!r} in {self.root}", hint)

    def read_errors(self, folders: Sequence[Folder]) -> list[Diagnostic]:
        found = (diagnostic for folder in folders for diagnostic in self.read(folder).diagnostics)
        return [diagnostic for diagnostic in found if diagnostic.severity is Severity.ERROR]

    def operators_at(self, target: str, path: Path, kind: OperatorKind | None = None) -> list[Operator]:
        """What an argument stands for: the operators in `path`, where it leads, else those of that name."""
        folders = self.folders_under(path) if fs.exists(path) else ()
        if target.isidentifier() and not folders:
            return main_tree_first(self.operators_named(target, kind))
        if not fs.exists(path):
            raise UsageError(f"there is no folder {target}")
        if errors := self.read_errors(folders):
            raise FindingsError(f"{target} cannot be read", errors)
        return self._operators(folders, kind)

    def _operators(self, folders: Sequence[Folder], kind: OperatorKind | None) -> list[Operator]:
        found = (operator for contents in self.read_all(folders) for operator in contents.operators)
        return [operator for operator in found if kind in (None, operator.kind)]

    def _walk(self, start: Path) -> tuple[Folder, ...]:
        extensions = frozenset(map(str, self.config.module_extensions))
        return tuple(walk_folders(start, self.root, extensions))

    def _extended(self, folder: Path) -> Path:
        """For a folder in a module extension, the operator folder that it extends."""
        for extension in self.config.module_extensions:
            if folder.is_relative_to(extension):
                return self.root / folder.relative_to(extension)
        return folder


def open_project(
    directory: Path | None = None,
    *,
    extensions: Sequence[Path] = (),
    toolkit: Path | None = None,
    units: Sequence[str] = (),
) -> Project:
    """The project that `-C` names, else the one around the current folder."""
    root = Path(os.path.abspath(directory)) if directory else current_root()
    return Project(root, extensions, toolkit, next(filter(UNITS.__contains__, units), ""))


def project_of(path: Path, directory: Path | None = None, unit: str = "") -> Project:
    """The project around a file or folder."""
    return Project(root_of(path, directory), unit=unit)


def root_of(path: Path, directory: Path | None = None) -> Path:
    path = Path(os.path.abspath(path))
    if directory is not None and path.is_relative_to(os.path.abspath(directory)):
        return Path(os.path.abspath(directory))
    start = path if fs.isdir(path) else path.parent
    if root := find_root(start):
        return root
    if path.is_relative_to(here := current_root()):
        return here
    folder = enclosing_folder(path)
    return folder.parent if folder else start


def no_operators(place: object) -> str:
    return (
        f"There are no operators in {place}: opkit looks for OP_ADD in the sources of op_host folders. "
        "-C DIR names another project, and `opkit new NAME` makes an operator."
    )


def is_path(name: str) -> bool:
    """Whether a word that stands for operators is a path, and not a name."""
    return "/" in name or name in (".", "..")


def _plain(name: str) -> str:
    return name.replace("_", "").lower()
