"""The includes of a project's sources, with the search paths that its own build has."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from opkit.model.diagnostics import Diagnostic
from opkit.model.errors import ReadError
from opkit.model.project import Folder, Operator
from opkit.model.targets import Checkout, SourceRole, Target
from opkit.model.units import UNITS
from opkit.read.discovery import describe_folder
from opkit.read.includes.directives import Include, Purpose
from opkit.read.includes.failures import describe, missing_checkout
from opkit.read.includes.files import SourceFiles
from opkit.read.includes.index import HeaderIndex
from opkit.read.includes.kernel_layout import KernelLayout, common_mounts
from opkit.read.includes.libraries import Libraries
from opkit.read.includes.options import Option, parse_options
from opkit.read.includes.outside import CannHeaders, Side
from opkit.read.includes.predefined import Predefined
from opkit.read.includes.resolver import Link, Reach, Resolver
from opkit.read.includes.searches import (
    HostSearch,
    KernelSearch,
    ProjectSearch,
    SearchPath,
    below_toolkit,
)
from opkit.read.kernel_settings import kernel_entry, kernel_options
from opkit.read.project import Project
from opkit.read.search_path import usual_folders


@dataclass(frozen=True)
class BuildPurpose:
    """What the build has besides the project."""

    is_for_another_machine: bool = False
    stages: bool = True
    """False where only the project's own files are of interest, and not those of its checkouts."""
    generated: frozenset[str] = frozenset()
    """The API headers that `op_build` will write."""
    imitates: Callable[[Side, str, str], bool] | None = None
    """For a run on the CPU, whether opkit's runtime has a header of its own for a name."""

    @property
    def is_simulation(self) -> bool:
        return self.imitates is not None


ANY_BUILD = BuildPurpose()


class ProjectIncludes:
    def __init__(
        self, project: Project, purpose: BuildPurpose = ANY_BUILD, declared: Sequence[Checkout] = ()
    ) -> None:
        """`declared` are the checkouts that the tree's CMake fetches."""
        self.project = project
        self.purpose = purpose
        self.files = SourceFiles(project.root)
        self.libraries = Libraries(project.checkouts, declared)
        self.cann = cache(lambda side: CannHeaders(side, project.toolkit))
        self.index = self._index(str(project.root))
        self.common_mounts = cache(lambda category: common_mounts(category, project.root))
        self.host_resolver = cache(self._host_resolver)
        self.describe = cache(describe)
        self._root = f"{str(project.root).rstrip('/')}/"

    def host(
        self,
        source: str,
        folder: Folder,
        unit: str,
        roles: Sequence[SourceRole],
        needed: Sequence[Folder] = (),
    ) -> Reach:
        """`needed` are the folders that it depends on."""
        given = [target.source_options for role in roles for target in self.targets(folder, unit, role)]
        own_options = tuple(
            word for by_source in given if by_source for word in by_source.get(Path(source), ())
        )
        resolver, forced = self.host_resolver(folder, unit, tuple(roles), tuple(needed), own_options)
        reach = resolver.follow(self._file(source), *forced)
        if tuple(roles) == (SourceRole.GRAPH,) and source.endswith(".h"):
            # Upstream's build takes the prototypes out of such a header, and never reads its includes.
            direct = [doubt for doubt in reach.doubts if doubt[0] == reach.entries[0] and _is_plain(doubt[1])]
            reach.ignored = [link.include for _, link in direct]
            reach.doubts = [doubt for doubt in reach.doubts if doubt not in direct]
        return reach

    def header(self, includer: str, name: str, folder: Folder, role: SourceRole) -> str:
        """The project's file for an include of a definition. Empty for any other header."""
        try:
            resolver, _ = self.host_resolver(folder, self.project.unit, (role,), (), ())
        except ReadError:
            # Planning reports CMake that cannot be evaluated.
            usual = usual_folders(folder, self.project.root, self.project.config, role)
            resolver = Resolver(HostSearch(self, folder, self._sorted(usual, Side.HOST), Predefined()))
        search = resolver.search
        found = search.find(includer, Include(name, False, 0)) or search.last_resort(includer, name)
        return found.path if found and not self.is_in_checkout(found.path) else ""

    def kernel(self, operator: Operator, unit: str) -> Reach:
        options = kernel_options(self.project, operator, unit).compile_options
        layout = KernelLayout(self, operator)
        parsed = list(parse_options(options))
        named = [
            *(item.folder for item in parsed if item.folder),
            *map(str, self.project.config.include_folders),
        ]
        path = self._sorted(named, Side.KERNEL)._replace(late_folders=tuple(layout.own_folders))
        predefined = Predefined(options, UNITS[unit].npu_arch if unit in UNITS else 0)
        search = KernelSearch(self, operator.folder, path, predefined, layout)
        forced = self.forced_files(parsed)
        return Resolver(search).follow(self._file(str(kernel_entry(operator, unit))), *forced)

    def diagnostics(self, reach: Reach) -> list[Diagnostic]:
        assert isinstance(reach.search, ProjectSearch)
        return [self.describe(reach.search, *doubt) for doubt in reach.doubts]

    def missing_checkout_of(self, source: str) -> Diagnostic | None:
        for checkout in self.libraries.missing:
            if source.startswith(f"{checkout.place}/"):
                return missing_checkout(checkout, checkout.location, "this tree compiles sources of")
        return None

    def is_own(self, path: str) -> bool:
        """Whether a file is the project's, and not a checkout's."""
        return path.startswith(self._root) and not self.is_in_checkout(path)

    def is_in_checkout(self, path: str) -> bool:
        return path.startswith(self._checkout_roots)

    def is_known(self, path: str) -> bool:
        """Whether a file lies in the project, in its git repository or in a checkout."""
        top = self.project.checkouts.repository or self.project.root
        return path.startswith((self._root, f"{top}/", *self._checkout_roots))

    def is_staged(self, path: str) -> bool:
        """Whether a package takes its headers along from a folder that an option names."""
        if f"{path}/".startswith(self._root):
            return True
        if not path.startswith("/") or below_toolkit(path) is not None:
            return False
        return not path.startswith("/usr/") or self.is_known(f"{path}/")

    def forced_file(self, path: str) -> str:
        """The file of an `-include` option, if a package takes it along."""
        return self.files.file(path) if path and self.is_staged(path) else ""

    def forced_files(self, options: Iterable[Option]) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.forced_file(item.forced) for item in options))))

    def ending_in(self, tail: str, origin: Folder) -> list[str]:
        """The files that an include may mean: the project's, or failing those a checkout's."""
        usable = (path for path in self.index.ending_in(tail) if self._area_of(path) in ("", origin.area))
        if found := list(filter(self.is_own, usable)):
            top = f"{self.project.cmake.top(origin)}/"
            return [path for path in found if path.startswith(top)] or found
        for name, root in self.libraries.at_hand.items():
            inside = f"/{tail}".rpartition(f"/{name}/")[2]
            if name in self.libraries.declared or name in self.project.checkouts.named:
                found += (
                    [f"{root}/{inside}"]
                    if self.files.find(root, inside)
                    else self._index(root).ending_in(tail)
                )
        return found

    @cached_property
    def kernel_mounts(self) -> list[tuple[str, str]]:
        """Folders of kernel headers, each with its place below `ascendc/`."""
        configured = ((place, str(folder)) for place, folder in self.project.config.kernel_folders.items())
        return [
            (place, self.files.folder(path)) for place, path in (*configured, *self.libraries.kernel_mounts())
        ]

    def targets(
        self, folder: Folder, unit: str, role: SourceRole, needed: Sequence[Folder] = ()
    ) -> list[Target]:
        cmake = self.project.cmake
        return [
            cmake.shared(folder, unit)[role],
            *(cmake.of_folder(one, unit)[role] for one in (folder, *needed)),
        ]

    def _host_resolver(
        self,
        folder: Folder,
        unit: str,
        roles: Sequence[SourceRole],
        needed: Sequence[Folder],
        own_options: Sequence[str],
    ) -> tuple[Resolver, list[str]]:
        config = self.project.config
        targets = [target for role in roles for target in self.targets(folder, unit, role, needed)]
        parsed = list(parse_options([*(word for target in targets for word in target.options), *own_options]))
        declared = [str(path) for target in targets for path in target.include_folders]
        declared += (item.folder for item in parsed if item.folder)
        usual = usual_folders(folder, self.project.root, config, roles[0], needed)
        side = Side.AICPU if SourceRole.AICPU in roles else Side.HOST
        if targets[0].include_folders:
            path = self._sorted([*config.include_folders, *declared], side, usual)
        else:
            path = self._sorted([*declared, *usual], side)
        by_hand = [item.folder for item in parse_options(config.host.options) if item.folder]
        path = path._replace(machine_folders=(*path.machine_folders, *by_hand))
        defines = [*(define for target in targets for define in target.defines), *config.host.defines]
        if SourceRole.API in roles:
            defines += config.host.api_defines
        predefined = Predefined([*(f"-D{define}" for define in defines), *own_options, *config.host.options])
        return Resolver(HostSearch(self, folder, path._replace(unit=unit), predefined)), self.forced_files(
            parsed
        )

    def _sorted(self, named: Iterable[str | Path], side: Side, late: Iterable[str] = ()) -> SearchPath:
        folders, in_cann, on_machine = [], [], []
        for path in map(str, named):
            if self.is_staged(path):
                folders.append(self.files.folder(path))
            elif (below := below_toolkit(path)) is not None:
                in_cann.append(below)
            else:
                on_machine.append(path)
        return SearchPath(
            side,
            tuple(dict.fromkeys(folders)),
            tuple(dict.fromkeys([*self.cann(side).folders, *in_cann])),
            tuple(path for path in map(self.files.folder, late) if path not in folders),
            tuple(on_machine),
        )

    def _file(self, path: str) -> str:
        return self.files.file(path) or path

    def _area_of(self, path: str) -> str:
        return describe_folder(Path(path), self.project.root).area

    @cached_property
    def _checkout_roots(self) -> tuple[str, ...]:
        roots = [f"{self.files.folder(root)}/" for _, root in self.libraries.roots()]
        roots += (f"{checkout.place}/" for checkout in self.libraries.missing)
        return tuple(root for root in roots if not self._root.startswith(root))

    @cached_property
    def _index(self) -> Callable[[str], HeaderIndex]:
        return cache(HeaderIndex)


def _is_plain(link: Link) -> bool:
    include = link.include
    is_below = not include.name.startswith("/") and ".." not in include.name
    return link.found is None and include.quoted and include.purpose is Purpose.INCLUDE and is_below
