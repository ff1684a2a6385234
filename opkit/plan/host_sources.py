"""The role of each host source of an operator, by upstream's naming conventions."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import fields, replace
from pathlib import Path

from opkit.model.project import FolderContents, Operator
from opkit.model.units import UNITS
from opkit.plan.records import HostSources
from opkit.read.discovery import definition_stem, list_sources
from opkit.read.project import Project

_INFERENCE = re.compile(r"infer_?shape|_infer(_|\.)|_proto\.")


def operator_sources(contents: FolderContents, operator: Operator, unit: str) -> HostSources:
    """With paths of this machine."""
    path = operator.definition.location.path
    hooks = operator.definition.hooks
    infers = any("Infer" in hook for hook in hooks)
    tiles = any("Infer" not in hook for hook in hooks)
    # A file that is not named as a definition is msopgen's kind, with tiling and inference in it.
    all_in_one = not definition_stem(path)
    own = HostSources(
        definitions=(str(path), *map(str, operator.extensions)),
        tiling=(str(path),) * (tiles or all_in_one),
        inference=(str(path),) * (infers or all_in_one),
    )
    found = folder_sources(contents, unit, path.parent)
    # A hand-written prototype replaces the generated one, so that of an AI CPU neighbour must not count.
    others = tuple(
        f"/{item.name}_proto.h" for item in contents.aicpu_operators if item.op_type != operator.op_type
    )
    prototypes = tuple(header for header in found.graph_headers if not header.endswith(others))
    return merge([own, replace(found, graph_headers=prototypes)])


def folder_sources(contents: FolderContents, unit: str, host_folder: Path | None = None) -> HostSources:
    """A folder's sources other than its definitions."""
    folder = contents.folder.path
    host = str(host_folder or folder / "op_host")
    definitions = {
        str(path)
        for operator in contents.operators
        for path in (operator.definition.location.path, *operator.extensions)
    }.union(map(str, contents.unreadable))
    declared = contents.declaration.tiling_folders
    # A folder that says nothing about tiling folders gets the unit's own, unless that has definitions too.
    tiling_folder = declared.get(unit, "" if declared or unit not in UNITS else UNITS[unit].arch_folder)
    further = list_sources(f"{host}/{tiling_folder}") if tiling_folder else []
    found = list_sources(host) + (further if definitions.isdisjoint(further) else [])
    if not os.path.basename(host).startswith(("op_host", "arch")):
        # An operator with a folder of its own in op_host also gets what lies beside that folder.
        found += list_sources(folder / "op_host")
    roles: dict[str, list[str]] = {"api": [], "inference": [], "tiling": []}
    for path in found:
        name = os.path.basename(path)
        if path not in definitions:
            role = (
                "api" if name.startswith("aclnn_") else "inference" if _INFERENCE.search(name) else "tiling"
            )
            roles[role].append(path)
    api_folders = (folder / "op_api", folder / "op_host" / "op_api")
    return HostSources(
        tiling=(*roles["tiling"], *list_sources(f"{host}/op_tiling", recursive=True)),
        inference=tuple(roles["inference"]),
        api=(*roles["api"], *(path for api in api_folders for path in list_sources(api))),
        api_headers=tuple(path for api in api_folders for path in _headers(api, r"aclnn_.*\.h")),
        graph=tuple(list_sources(folder / "op_graph", recursive=True)),
        graph_headers=tuple(_headers(folder / "op_graph", r".*_proto.*\.h")),
    )


def shared_sources(project: Project) -> HostSources:
    """What upstream compiles into every package, and what `opkit.yaml` adds to that."""
    common = project.root / "common" / "src"
    found = [path for part in ("", "op_host", "common") for path in list_sources(common / part)]
    found += map(str, project.config.shared_sources)
    inference = [path for path in found if _INFERENCE.search(os.path.basename(path))]
    return HostSources(
        tiling=tuple(path for path in found if path not in inference), inference=tuple(inference)
    )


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


def _headers(folder: Path, pattern: str) -> list[str]:
    names = os.listdir(folder) if os.path.isdir(folder) else []
    return [f"{folder}/{name}" for name in sorted(names) if re.fullmatch(pattern, name)]
