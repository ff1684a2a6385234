"""The role of each host source of an operator: as the tree's CMake says, else by upstream's conventions."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import fields, replace
from pathlib import Path

from opkit.model import fs
from opkit.model.operator_kinds import OperatorKind
from opkit.model.project import Folder, FolderContents, Operator
from opkit.model.targets import SourceRole, Targets
from opkit.model.units import UNITS
from opkit.plan.records import HostSources
from opkit.read.discovery import SOURCE_SUFFIXES, definition_stem, host_folder, list_sources, subfolders
from opkit.read.project import Project

_INFERENCE = re.compile(r"infer_?shape|_infer(_|\.)|_proto\.")
# Each of these is another kind of library, or no part of a package.
_NOT_HOST_CODE = frozenset(
    {"config", "op_api", "build", "test", "tests", "framework", "tiling_sink", "fusion_pass"}
)
_ROLES = {
    "tiling": SourceRole.TILING,
    "inference": SourceRole.INFERENCE,
    "api": SourceRole.API,
    "api_headers": SourceRole.API,
    "graph": SourceRole.GRAPH,
    "graph_headers": SourceRole.GRAPH,
    "definitions": SourceRole.DEFINITION,
}


def operator_sources(project: Project, operator: Operator, unit: str) -> HostSources:
    """With paths of this machine."""
    path = operator.definition.location.path
    hooks = operator.definition.hooks
    # A file that is not named as a definition is msopgen's kind, with tiling and inference in it.
    all_in_one = not definition_stem(path)
    own = HostSources(
        definitions=(str(path), *map(str, operator.extensions)),
        tiling=(str(path),) if all_in_one or any("Infer" not in hook for hook in hooks) else (),
        inference=(str(path),) if all_in_one or any("Infer" in hook for hook in hooks) else (),
    )
    found = folder_sources(project, operator.folder, unit, path.parent)
    # A hand-written prototype replaces the generated one, so that of an AI CPU neighbour must not count.
    neighbours = project.read(operator.folder).of_kind(OperatorKind.AI_CPU)
    others = tuple(f"/{item.name}_proto.h" for item in neighbours if item.op_type != operator.op_type)
    prototypes = tuple(header for header in found.graph_headers if not header.endswith(others))
    return merge([own, replace(found, graph_headers=prototypes)])


def aicpu_host_sources(project: Project, operator: Operator, unit: str) -> HostSources:
    """Tiling in the same folder is an AI Core operator's, and so is the API if there is such an operator."""
    found = replace(folder_sources(project, operator.folder, unit), tiling=())
    if project.read(operator.folder).core_operators:
        found = replace(found, api=(), api_headers=())
    return replace(found, definitions=(str(operator.definition.location.path),))


def folder_sources(project: Project, folder: Folder, unit: str, beside: Path | None = None) -> HostSources:
    """A folder's sources other than its definitions. `beside` is the folder of the definition in question."""
    contents = project.read(folder)
    host = host_folder(folder.path)
    definitions = _definition_files(contents)
    api_folders = (folder.path / "op_api", host / "op_api")
    targets = project.cmake.of_folder(folder, unit)
    sources = _declared(targets)
    if project.cmake.is_borrowed(folder, unit):
        return without(sources, {path for path in sources.tiling if definition_stem(Path(path))})
    if not _lists_all(targets):
        found = _by_name(_usual_host_files(contents, unit, beside or host, definitions))
        api = (path for api in api_folders for path in list_sources(api))
        graph = _below(str(folder.path / "op_graph"))
        sources = merge([sources, replace(found, api=(*found.api, *api), graph=tuple(graph))])
    public = (*api_folders, host) if sources.api else api_folders
    return replace(
        without(sources, definitions),
        api_headers=tuple(path for api in public for path in _headers(api, r"aclnn_.*\.h")),
        graph_headers=tuple(_headers(folder.path / "op_graph", r".*_proto.*\.h")),
    )


def shared_sources(project: Project, top: Folder, unit: str) -> HostSources:
    """What the tree compiles into every package, and what `opkit.yaml` adds to that."""
    targets = project.cmake.shared(top, unit)
    sources = _declared(targets)
    further = [*map(str, project.config.shared_sources)]
    if not _lists_all(targets):
        further[:0] = _below(str(top.path / "common" / "src"))
    found = _by_name(further)
    return merge([sources, HostSources(tiling=found.tiling + found.api, inference=found.inference)])


def roles_of(sources: HostSources) -> dict[str, tuple[SourceRole, ...]]:
    roles: dict[str, tuple[SourceRole, ...]] = {}
    for name, role in _ROLES.items():
        for path in getattr(sources, name):
            roles[path] = (*roles.get(path, ()), role)
    return roles


def merge(parts: Iterable[HostSources], rename: Callable[[str], str] = str) -> HostSources:
    parts = list(parts)
    return HostSources(
        **{
            role.name: tuple(
                dict.fromkeys(rename(path) for part in parts for path in getattr(part, role.name))
            )
            for role in fields(HostSources)
        }
    )


def without(sources: HostSources, paths: Collection[str]) -> HostSources:
    if not paths:
        return sources
    return HostSources(
        **{name: tuple(path for path in getattr(sources, name) if path not in paths) for name in _ROLES}
    )


def _declared(targets: Targets) -> HostSources:
    def of(role: SourceRole) -> tuple[str, ...]:
        paths = (str(path) for path in targets[role].sources if "fusion_pass" not in path.parts[-3:])
        return tuple(path for path in paths if path.lower().endswith(SOURCE_SUFFIXES))

    return HostSources(
        tiling=of(SourceRole.TILING),
        inference=of(SourceRole.INFERENCE),
        api=of(SourceRole.API),
        # Both go into one library.
        graph=tuple(path for path in of(SourceRole.GRAPH) if path not in of(SourceRole.INFERENCE)),
    )


def _lists_all(targets: Targets) -> bool:
    """Whether the CMake files say which sources there are. A scaffold's call a function that is not there."""
    listing = [target for role, target in targets.roles.items() if role is not SourceRole.AICPU]
    return any(target.sources for target in listing) and all(target.has_all_sources for target in listing)


def _definition_files(contents: FolderContents) -> set[str]:
    own = (
        path for one in contents.core_operators for path in (one.definition.location.path, *one.extensions)
    )
    return set(map(str, (*own, *contents.unreadable, *contents.inactive)))


def _usual_host_files(
    contents: FolderContents, unit: str, beside: Path, definitions: set[str]
) -> Iterator[str]:
    declared = contents.declaration.tiling_folders
    # A folder that says nothing about tiling folders gets the unit's own.
    own = declared.get(unit, "" if declared or unit not in UNITS else UNITS[unit].arch_folder)
    host = host_folder(contents.folder.path)
    # An operator with a folder of its own in op_host also gets what lies beside that folder.
    for folder in dict.fromkeys([beside] if beside.name.startswith("arch") else [beside, host]):
        yield from list_sources(folder)
        for name in subfolders(folder):
            is_for_a_unit = name.startswith("arch") or name in UNITS or name in declared.values()
            if name == own or not (is_for_a_unit or name in _NOT_HOST_CODE):
                found = list(_below(f"{folder}/{name}", own))
                # One with definitions is other operators'.
                yield from found if definitions.isdisjoint(found) else ()
        if "/" in own:
            yield from _below(f"{folder}/{own}", own)


def _below(folder: str, tiling_folder: str | None = None) -> Iterator[str]:
    yield from list_sources(folder)
    for name in subfolders(folder):
        is_another_units = (
            tiling_folder is not None and re.fullmatch(r"arch\d+", name) and name != tiling_folder
        )
        if name not in _NOT_HOST_CODE and not is_another_units:
            yield from _below(f"{folder}/{name}", tiling_folder)


def _by_name(paths: Iterable[str]) -> HostSources:
    roles: dict[str, list[str]] = {"api": [], "inference": [], "tiling": []}
    for path in dict.fromkeys(paths):
        name = os.path.basename(path).lower()
        role = "api" if name.startswith("aclnn_") else "inference" if _INFERENCE.search(name) else "tiling"
        roles[role].append(path)
    return HostSources(**{role: tuple(paths) for role, paths in roles.items()})


def _headers(folder: Path, pattern: str) -> list[str]:
    names = fs.listdir(folder) if fs.isdir(folder) else []
    return [f"{folder}/{name}" for name in sorted(names) if re.fullmatch(pattern, name)]
