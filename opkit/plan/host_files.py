"""Host sources enter the plan with all the headers that they include."""

from __future__ import annotations

import os
from collections.abc import Sequence
from os.path import dirname, normpath

from opkit.model.errors import ReadError
from opkit.model.project import Folder
from opkit.plan.files import FileTable, Include, headers_beside
from opkit.plan.host_sources import merge
from opkit.plan.records import HOST_ROOT, HostSources
from opkit.read.project import Project
from opkit.read.search_path import TILING_HEADERS, host_search_path, own_folders


class HostFiles:
    def __init__(self, project: Project, table: FileTable) -> None:
        self._project = project
        self._table = table
        self._root = str(project.root).rstrip("/") + "/"
        self.include_folders: dict[str, tuple[str, ...]] = {}
        self._resolved: dict[tuple[str, ...], dict[str, list[tuple[str, str]]]] = {}

    def add(self, sources: HostSources, folder: Folder, dependencies: Sequence[Folder] = ()) -> HostSources:
        """The sources under their names in the plan."""
        candidates = [*map(str, host_search_path(folder, self._project.root, self._project.config))]
        candidates += (path for other in dependencies for path in own_folders(other))
        search = tuple(filter(os.path.isdir, dict.fromkeys(candidates)))
        for_inference = tuple(path for path in search if path != self._root + TILING_HEADERS)
        inference = set(sources.inference).difference(sources.tiling)
        return merge(
            [sources], lambda path: self.add_source(path, for_inference if path in inference else search)
        )

    def name(self, path: str) -> str:
        if f"{path}/".startswith(self._root):
            return f"{HOST_ROOT}/{path[len(self._root) :]}".rstrip("/")
        parts = os.path.relpath(path, self._root).split("/")
        # Folders outside the project keep their places relative to one another.
        return "/".join([HOST_ROOT, f"_up{parts.count('..')}", *(part for part in parts if part != "..")])

    def add_source(self, source: str, search: tuple[str, ...]) -> str:
        name = self._table.add(self.name(source), source)
        if name not in self.include_folders:
            resolved = self._resolved.setdefault(search, {})
            seen, pending, used = {source}, [source], set()
            while pending:
                path = pending.pop()
                if path not in resolved:
                    resolved[path] = self._resolve(path, search)
                for header, base in resolved[path]:
                    used.add(base)
                    if header not in seen:
                        seen.add(header)
                        pending.append(header)
            self.include_folders[name] = tuple(self.name(base) for base in search if base in used)
        return name

    def _resolve(self, path: str, search: tuple[str, ...]) -> list[tuple[str, str]]:
        """The project's headers that a file includes, each with the `-I` folder that finds it, if any."""
        table, here = self._table, dirname(path)
        found: list[tuple[str, str]] = []
        for include in table.includes_of(path):
            if not include.name:
                found += [(header, "") for header in headers_beside(path)]
                continue
            for index, base in enumerate((here, *search)):
                if (index or include.quoted) and table.is_file(f"{base}/{include.name}"):
                    found.append((self._header(path, include, base), base if index else ""))
                    break
        table.edges[self.name(path)].update(table.add(self.name(header), header) for header, _ in found)
        return found

    def _header(self, path: str, include: Include, base: str) -> str:
        header = normpath(f"{base}/{include.name}")
        if ".." in include.name and normpath(f"{self.name(base)}/{include.name}") != self.name(header):
            message = f"{include.name} is outside the project, so a package could not hold it"
            hint = (
                "Use -C with a folder that holds both, or add its folder to include_folders and drop the ../."
            )
            raise ReadError(self._table.location(path, include), message, hint)
        return header
