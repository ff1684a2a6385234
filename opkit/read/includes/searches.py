"""Where a project's host sources and kernels look for headers."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, NamedTuple

from opkit.model import fs
from opkit.model.project import Folder
from opkit.model.targets import TOOLKIT
from opkit.read.includes.directives import Include
from opkit.read.includes.index import tail_of
from opkit.read.includes.kernel_layout import KERNEL_COMMON, KernelLayout
from opkit.read.includes.libraries import library_of
from opkit.read.includes.outside import RELEASES, Side, is_system_header
from opkit.read.includes.predefined import Predefined
from opkit.read.includes.search import OUTSIDE, Found, Search

if TYPE_CHECKING:
    from opkit.read.includes.project import ProjectIncludes

_IN_TOOLKIT = re.compile(
    rf"(?:{re.escape(TOOLKIT)}|.*/Ascend/(?:ascend-toolkit/[^/]+|cann(?:-[\d.]+[^/]*)?))(?:/(.*)|$)"
)
_MACHINE_FOLDERS = ("/usr/local/include", "/usr/include", f"/usr/include/{os.uname().machine}-linux-gnu")


class SearchPath(NamedTuple):
    side: Side
    folders: tuple[str, ...]
    cann_folders: tuple[str, ...]
    """Below the toolkit's root."""
    late_folders: tuple[str, ...] = ()
    """Where headers usually are, though the tree's own build does not say so."""
    machine_folders: tuple[str, ...] = ()
    unit: str = ""


def below_toolkit(path: str) -> str | None:
    match = _IN_TOOLKIT.fullmatch(path)
    return match and (match[1] or ".")


class ProjectSearch(Search):
    def __init__(
        self, includes: ProjectIncludes, origin: Folder, path: SearchPath, predefined: Predefined
    ) -> None:
        super().__init__(includes.files, path.folders, predefined)
        self.includes = includes
        self.origin = origin
        self.path = path

    def includes_of(self, path: str) -> Sequence[Include]:
        if self.includes.purpose.stages or not self.is_library(path):
            return self.files.includes(path)
        return ()

    def on_path(self, name: str) -> Found | None:
        found = self.in_project(name) or self._elsewhere(name)
        if found is None or found.is_late:
            late = self.first_in(self.path.late_folders, name, is_late=True)
            # The project's copy of a header that not every toolkit has keeps the package whole.
            own = late or (found and self._only_match(name))
            found = own if own and own.path else found
        return self._unless_imitated(name, found)

    def in_project(self, name: str) -> Found | None:
        return self.first_in(self.folders, name)

    def absolute(self, name: str) -> Found | None:
        if (below := below_toolkit(name)) is not None:
            return self._in_cann(below, (".",))
        if name.startswith(tuple(f"{folder}/" for folder in _MACHINE_FOLDERS)):
            return self._on_machine(name, [""])
        path = self.files.file(name)
        return (
            Found(path, caveat="has an absolute path, which only this machine can follow") if path else None
        )

    def last_resort(self, includer: str, name: str) -> Found | None:
        if name.startswith("/") or self.broken_link(includer, name):
            return None
        library = self.first_in(self.includes.libraries.folders_for(name), name, is_late=True)
        if library_of(tail_of(name)) and self._is_imitated(name):
            return library if library and self.includes.is_own(library.path) else OUTSIDE
        if self.path.side is Side.AICPU and (eigen := self._installed_eigen(name, library)):
            return eigen
        if library or (library_of(name) and not self.candidates(name)):
            return library
        return self._unless_imitated(name, self._only_match(name))

    def _installed_eigen(self, name: str, found: Found | None) -> Found | None:
        """Without a checkout of it, an AI CPU library is compiled with the building machine's."""
        library = library_of(name)
        if library is None or library.name != "eigen" or library.name in self.includes.libraries.at_hand:
            return None
        if self.includes.purpose.is_for_another_machine:
            return Found("", caveat="is Eigen's, which the machine that builds must have installed")
        return OUTSIDE if found or fs.variable("EIGEN3_INCLUDE_DIR") else None

    def _only_match(self, name: str) -> Found | None:
        candidates = self.candidates(name)
        if len(candidates) != 1:
            return None if candidates else self._on_machine(name, self.path.machine_folders)
        folder = candidates[0].removesuffix(f"/{name}")
        return Found(self.files.file(candidates[0]), "" if folder == candidates[0] else folder, is_late=True)

    def is_library(self, path: str) -> bool:
        return self.includes.is_in_checkout(path)

    def candidates(self, name: str) -> list[str]:
        tail = tail_of(name)
        found = self.includes.ending_in(tail, self.origin)
        if not found and name.startswith("../") and "/" in tail:
            # A kernel's header that host code shares may name another as it is once staged.
            return self.includes.ending_in(tail.replace("/", "/op_kernel/", 1), self.origin)
        return found

    def broken_link(self, includer: str, name: str) -> str:
        folders = (os.path.dirname(includer), *self.folders)
        paths = (f"{folder}/{name}" for folder in folders if self.files.may_hold(folder, name))
        return next((path for path in paths if fs.islink(path) and not fs.exists(path)), "")

    def _unless_imitated(self, name: str, found: Found | None) -> Found | None:
        """The CPU runtime's header takes the place of a checkout's, and never of the project's own."""
        if found and found.path and self._is_imitated(name) and not self.includes.is_own(found.path):
            configured = tuple(f"{folder}/" for folder in self.includes.project.config.include_folders)
            return (
                found
                if found.path.startswith(configured) or not self.includes.is_known(found.path)
                else OUTSIDE
            )
        return found

    def _is_imitated(self, name: str) -> bool:
        imitates = self.includes.purpose.imitates
        return imitates is not None and imitates(self.path.side, self.path.unit, name)

    def _elsewhere(self, name: str) -> Found | None:
        if is_system_header(name):
            return OUTSIDE
        if any(fnmatchcase(name, pattern) for pattern in self.includes.project.config.system_headers):
            return OUTSIDE
        return self._in_cann(name, self.path.cann_folders)

    def _in_cann(self, name: str, folders: tuple[str, ...]) -> Found | None:
        cann = self.includes.cann(self.path.side)
        release = cann.newest_with(name, folders)
        if release == RELEASES[-1]:
            return OUTSIDE
        if cann.may_have(name):
            return Found("", is_late=True)
        if release:
            return Found("", "", True, f"is a header of CANN {release}, which {RELEASES[-1]} no longer has")
        return None

    def _on_machine(self, name: str, folders: Sequence[str]) -> Found | None:
        if not any(fs.isfile(f"{folder}/{name}") for folder in folders):
            return None
        caveat = "is installed on this machine, and the package does not hold it"
        return Found("", caveat=caveat) if self.includes.purpose.is_for_another_machine else OUTSIDE


class HostSearch(ProjectSearch):
    def __init__(
        self, includes: ProjectIncludes, origin: Folder, path: SearchPath, predefined: Predefined
    ) -> None:
        from_environment = filter(None, fs.variable("CPATH").split(os.pathsep))
        on_machine = (*path.machine_folders, *from_environment, *_MACHINE_FOLDERS)
        super().__init__(includes, origin, path._replace(machine_folders=on_machine), predefined)

    def find(self, includer: str, include: Include) -> Found | None:
        found = super().find(includer, include)
        return None if ".." in include.name and found and self.leaves_project(includer, found.path) else found

    def leaves_project(self, includer: str, path: str) -> bool:
        includes = self.includes
        if not path or includes.is_known(path) or not includes.is_own(includer):
            return False
        return not path.startswith(tuple(f"{folder}/" for folder in self.folders))

    def in_project(self, name: str) -> Found | None:
        found = super().in_project(name)
        return OUTSIDE if found is None and name in self.includes.purpose.generated else found


class KernelSearch(ProjectSearch):
    def __init__(
        self,
        includes: ProjectIncludes,
        origin: Folder,
        path: SearchPath,
        predefined: Predefined,
        layout: KernelLayout,
    ) -> None:
        super().__init__(includes, origin, path, predefined)
        self.layout = layout

    def beside(self, includer: str, name: str) -> str:
        """What lies beside it once staged wins, since that is where CANN compiles."""
        layout = self.layout
        if not name.startswith(".."):
            return super().beside(includer, name) or layout.beside(includer, name)
        return (
            layout.beside(includer, name)
            or super().beside(includer, name)
            or layout.beside_in_whole_copy(includer, name)
        )

    def in_project(self, name: str) -> Found | None:
        path = self.layout.file_at(os.path.normpath(f"{KERNEL_COMMON}/{name}"))
        return Found(path) if path else super().in_project(name)
