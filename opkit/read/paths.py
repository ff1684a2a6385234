"""The definitions that paths on a command line stand for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from opkit.model.definition import Definition
from opkit.model.diagnostics import Diagnostic
from opkit.model.project import Folder
from opkit.read.folder import read_folder_definitions
from opkit.read.project import Project, root_of


def definitions_at(
    paths: Sequence[Path], directory: Path | None, extensions: Sequence[Path], diagnostics: list[Diagnostic]
) -> Iterator[Definition]:
    """Those of each file, and of all operators in each folder. Faults go to `diagnostics`."""
    projects: dict[Path, Project] = {}
    for path in paths:
        root = root_of(path, directory)
        project = projects.setdefault(root, Project(root, extensions))
        only = None if path.is_dir() else path
        folders = project.folders_under(path) or [Folder(path.parent, "")] * bool(only)
        for folder in folders:
            found = read_folder_definitions(folder, root, project.config, diagnostics, only)
            yield from (definition for definition, _ in found)
