"""The folders that an operator needs beside its own."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from opkit.model import fs
from opkit.model.project import Folder, Operator
from opkit.read.discovery import describe_folder
from opkit.read.project import Project

_COMMON = "common"


def dependency_folders(
    project: Project, operator: Operator, missing: list[str] | None = None
) -> list[Folder]:
    """At any remove. `missing` collects names that no folder has."""
    found = {operator.folder: None}
    pending = [(operator.folder, [operator])]
    while pending:
        dependent, operators = pending.pop()
        declarations = [one.declaration for one in operators] or [project.read(dependent).declaration]
        needed = [*_category_common(dependent)]
        for name in dict.fromkeys(name for declared in declarations for name in declared.dependencies):
            folders = _named(project, name, dependent, operator.folder)
            if folders is None and missing is not None:
                missing.append(name)
            needed += folders or ()
        needed += (folder for one in operators for folder in project.tiling_elsewhere(one))
        for folder in needed:
            if folder not in found:
                found[folder] = None
                pending.append((folder, list(project.read(folder).core_operators)))
    return list(found)[1:]


def _category_common(dependent: Folder) -> Iterator[Folder]:
    """Each category may have one, which its operators use without saying so."""
    shared = f"{os.path.dirname(dependent.path)}/{_COMMON}"
    if dependent.category and fs.isdir(f"{shared}/op_host"):
        yield Folder(Path(shared), *dependent[1:])


def _named(project: Project, name: str, dependent: Folder, origin: Folder) -> list[Folder] | None:
    if name == _COMMON:
        return []
    if "/" in name:
        # Upstream's build goes by the last part where a path was copied from another tree.
        return _at_path(project, name, dependent) or _named(
            project, name.strip("/").rpartition("/")[2], dependent, origin
        )
    # Another category's is named as in "matmul.common".
    category, _, name = name.rpartition(".")
    found = [folder for folder in project.nearest_folders(name, origin) if category in ("", folder.category)]
    return found[:1] or None


def _at_path(project: Project, name: str, dependent: Folder) -> list[Folder] | None:
    """From the top of the CMake project. It may hold several operators, or shared code alone."""
    for top in dependent.path.parents:
        path = top / os.path.normpath(name)
        if top.is_relative_to(project.root) and fs.isdir(path) and ".." not in path.parts:
            return list(project.folders_under(path)) or [describe_folder(path, project.root)]
    return None
