"""The answers for one CMake project and one compute unit."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from opkit.model import fs
from opkit.model.errors import ReadError
from opkit.model.project import Declaration
from opkit.model.targets import HOST_ROLES, Checkout, SourceRole, Target, Targets
from opkit.read.checkouts import Checkouts
from opkit.read.cmake.assumed import BuildScript, build_of
from opkit.read.cmake.build import Build
from opkit.read.cmake.differences import added_items, added_options
from opkit.read.cmake.disk import Disk, absolute, is_within
from opkit.read.cmake.state import Key
from opkit.read.cmake.syntax import Script
from opkit.read.cmake.unknown import MARK, if_present, refusal
from opkit.read.declaration import declaration_of
from opkit.read.discovery import OPERATOR_PARTS, definition_stem

if TYPE_CHECKING:
    from opkit.read.cmake.roles import Roles

_NOTHING = Target()


class _FolderResult(NamedTuple):
    """What is kept of a run, whose variables would take much memory."""

    declaration: Declaration | ReadError
    changed: dict[Key, str]
    checkouts: tuple[Checkout, ...]


class Configuration:
    def __init__(
        self,
        top: str,
        unit: str,
        is_experimental: bool,
        checkouts: Checkouts,
        build_script: BuildScript,
        scripts: dict[str, Script],
        toolkit: Path | None,
    ) -> None:
        self._top = top
        self._project_name = build_script.project_name
        self._disk = Disk(checkouts.folder_of, partial(_toolkit_has, toolkit), scripts)
        for checkout in (*checkouts.submodules, *build_script.clones):
            # The project may itself lie in a submodule.
            if not is_within(top, str(checkout.place)):
                self._disk.mount(checkout)
        self._build = Build(self._disk, build_of(top, unit, is_experimental), top)
        self.checkouts = (*build_script.clones, *self._build.checkouts.values())
        self._run = cache(self._run_folder)
        self.of_folder = cache(self._of_folder)
        self.borrowed = cache(self._borrowed)

    def declaration(self, folder: str) -> Declaration:
        if isinstance(declaration := self._run(folder).declaration, ReadError):
            raise declaration
        return declaration

    def _borrowed(self, folder: str) -> Targets | None:
        """All that the tree builds of a copy of another tree's operator, kept for its tiling."""
        if self._build.adds(folder) or SourceRole.DEFINITION not in self._before_operators:
            return None
        run, changed = self._build.run_folder(folder, needs_own_files=False)
        if any(is_within(entered, folder) for entered in run.entered):
            return None
        targets = self._targets(folder, changed, ())
        tiling, defined = targets[SourceRole.TILING].sources, targets[SourceRole.DEFINITION].sources
        named = (path for path in tiling if definition_stem(path) and path not in defined)
        return targets if any(path.is_relative_to(folder) for path in named) else None

    def launch_kernels(self) -> list[Path]:
        calls = (call for call in self._build.calls if call.name == "ascendc_library")
        named = ((if_present(word), call.directory) for call in calls for word in call.arguments[1:])
        return [Path(absolute(word, base)) for word, base in named if "." in word and MARK not in word]

    @cached_property
    def shared(self) -> Targets:
        roles = {
            role: _with_sources(target, (path for path in target.sources if not self._owner(path)))
            for role, target in self._before_operators.items()
        }
        if SourceRole.DEFINITION not in roles and SourceRole.TILING in roles:
            # The build that runs op_build is another one, which compiles the same files.
            roles[SourceRole.DEFINITION] = Target(include_folders=roles[SourceRole.TILING].include_folders)
        if not roles and (implied := self._implied(self._build.state.globals, self._top)) != Target():
            roles = dict.fromkeys(HOST_ROLES, implied)
        return Targets(roles, self.checkouts)

    def _implied(self, properties: Mapping[Key, str], folder: str) -> Target:
        """In a tree with no host targets, from the deepest of the folder's files that was read."""
        known = {place for kind, place, _ in properties if kind == "DIRECTORY"}
        places = (f"{folder}/op_host", *map(str, (folder, *Path(folder).parents)))
        place = next((place for place in places if place in known), None)
        return self._roles.of_directory(properties, place) if place else Target()

    @cached_property
    def _roles(self) -> Roles:
        from opkit.read.cmake.roles import Roles

        return Roles(self._disk, self._top, self._build.state)

    @cached_property
    def _before_operators(self) -> dict[SourceRole, Target]:
        return self._roles.read(self._build.state.globals)

    @cached_property
    def _listed_above(self) -> dict[str, dict[SourceRole, list[Path]]]:
        """The sources of each operator folder that the shared files name."""
        listed: dict[str, dict[SourceRole, list[Path]]] = {}
        for role, target in self._before_operators.items():
            for path in target.sources:
                listed.setdefault(self._owner(path), {}).setdefault(role, []).append(path)
        return listed

    def _owner(self, source: Path) -> str:
        if str(source).removeprefix(f"{self._top}/").partition("/")[0] in OPERATOR_PARTS:
            return self._top
        return self._build.operator_folder(str(source.parent))

    def _run_folder(self, folder: str) -> _FolderResult:
        try:
            run, changed = self._build.run_folder(folder)
        except ReadError as error:
            return _FolderResult(error, {}, ())
        declaration: Declaration | ReadError
        try:
            declaration = declaration_of(run, self._project_name, None if run is self._build else self._build)
        except ReadError as error:
            declaration = error
        return _FolderResult(declaration, changed, tuple(run.checkouts.values()))

    def _of_folder(self, folder: str) -> Targets:
        self.declaration(folder)
        result = self._run(folder)
        return self.borrowed(folder) or self._targets(folder, result.changed, result.checkouts)

    def _targets(self, folder: str, changed: dict[Key, str], checkouts: tuple[Checkout, ...]) -> Targets:
        final = self._build.state.globals
        properties = final.copy()
        for key, value in changed.items():
            if MARK in key[1] and key[2].startswith("COMPILE_"):
                raise refusal("the name of a target", key[1])
            # The shared files may add to the same property after the folder's have.
            is_list = key[2].endswith(("SOURCES", "DIRECTORIES", "DEFINITIONS", "OPTIONS", "LIBRARIES"))
            later = final.get(key, "") if is_list else ""
            properties[key] = value if value.startswith(later) else f"{later};{value}"
        shared = self._before_operators
        after = self._roles.read(properties, changed) if changed else shared
        listed, roles = self._listed_above.get(folder, {}), {}
        if not after and not self._before_operators:
            after = dict.fromkeys(HOST_ROLES, self._implied(properties, folder))
        for role in SourceRole:
            before = shared.get(role, _NOTHING)
            now = after.get(role, before)
            if now is before and role not in listed:
                continue
            added = Target(
                (),
                added_items(now.include_folders, before.include_folders),
                added_items(now.defines, before.defines),
                added_options(now.options, before.options),
                added_items(now.libraries, before.libraries),
                now.source_options,
                now.has_all_sources,
            )
            added = _with_sources(added, (*listed.get(role, ()), *added_items(now.sources, before.sources)))
            if added != _NOTHING:
                roles[role] = added
        return Targets(roles, added_items(checkouts, self.checkouts))


def _with_sources(target: Target, sources: Iterable[Path]) -> Target:
    kept, options = tuple(sources), target.source_options
    return replace(
        target, sources=kept, source_options={path: options[path] for path in kept if path in options}
    )


def _toolkit_has(toolkit: Path | None, path: str) -> bool | None:
    """Trees look for a header to tell releases apart. The tables list no other files."""
    if toolkit:
        return fs.exists(toolkit / path)
    from opkit.read.includes.outside import RELEASES, CannHeaders, Side

    folder, _, name = path.rpartition("/")
    if name.endswith(".h") and CannHeaders(Side.HOST).newest_with(name, (folder,)) == RELEASES[-1]:
        return True
    return None
