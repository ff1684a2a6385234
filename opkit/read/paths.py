"""The definitions that paths on a command line stand for."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from opkit.model import fs
from opkit.model.aicpu import AICPU_FOLDER
from opkit.model.definition import Definition
from opkit.model.diagnostics import Diagnostic
from opkit.model.project import Folder
from opkit.read.discovery import loose_definitions
from opkit.read.folder import read_folder_definitions
from opkit.read.parallel import map_jobs
from opkit.read.project import Project, root_of

Found = tuple[list[Definition], list[Diagnostic]]


def definitions_at(paths: Sequence[Path], directory: Path | None, extensions: Sequence[Path]) -> Found:
    """Those of each file, and of all operators in each folder."""
    projects: dict[Path, Project] = {}
    jobs: list[tuple[Project, Folder, Path | None]] = []
    for path in paths:
        root = root_of(path, directory)
        project = projects.setdefault(root, Project(root, extensions))
        only = None if fs.isdir(path) else path
        if folders := project.folders_under(path):
            jobs += ((project, folder, only) for folder in folders)
        else:
            files = [only] if only else loose_definitions(path, root)
            jobs += ((project, Folder(file.parent, ""), file) for file in files)
    results = map_jobs(lambda job: _read(*job), jobs)
    return [item for found, _ in results for item in found], [
        item for _, faults in results for item in faults
    ]


def _read(project: Project, folder: Folder, only: Path | None) -> Found:
    diagnostics: list[Diagnostic] = []
    definitions: list[Definition] = []
    if only.parent.name == AICPU_FOLDER if only else fs.isdir(folder.path / AICPU_FOLDER):
        from opkit.read.aicpu import read_aicpu_definitions

        definitions = read_aicpu_definitions(project, folder, diagnostics, only)
        if only:
            return definitions, diagnostics
    found = read_folder_definitions(project, folder, diagnostics, only).found
    return definitions + [definition for definition, _ in found], diagnostics
