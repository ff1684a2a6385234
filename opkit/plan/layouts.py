"""The names that a project's files have in a plan."""

from __future__ import annotations

import os
from functools import cache

from opkit.plan.records import HOST_ROOT
from opkit.plan.staging import Layout
from opkit.read.includes.kernel_layout import KERNEL_COMMON, KERNEL_ROOT, KernelLayout
from opkit.read.includes.project import ProjectIncludes

_ADAPTERS = "dynamic"


class Layouts:
    def __init__(self, includes: ProjectIncludes) -> None:
        self._includes = includes
        self._root = f"{str(includes.project.root).rstrip('/')}/"
        self._in_tree = cache(self._name_in_tree)
        self.host = Layout(HOST_ROOT, cache(lambda path: f"{HOST_ROOT}/{self._in_tree(path)}"))

    def kernel(self, staged: KernelLayout) -> Layout:
        """What CANN's staging has no place for keeps the place that it has in the tree."""

        def name_of(path: str) -> str:
            return staged.name_of(path) or f"{KERNEL_ROOT}/_tree/{self._in_tree(path)}"

        return Layout(KERNEL_ROOT, cache(name_of), (KERNEL_COMMON,), ("..", HOST_ROOT, _ADAPTERS))

    def _name_in_tree(self, path: str) -> str:
        if path.startswith(self._root):
            return path[len(self._root) :]
        # A checkout has the same name wherever it lies, so that clones share their cache.
        for name, root in self._includes.libraries.roots():
            if path.startswith(folder := f"{self._includes.files.folder(root)}/"):
                return f"_checkouts/{name}/{path[len(folder) :]}"
        parts = os.path.relpath(path, self._root).split("/")
        # Other folders outside the project keep their places relative to one another.
        return "/".join([f"_up{parts.count('..')}", *(part for part in parts if part != "..")])
