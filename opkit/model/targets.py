"""What a tree's own build gives the host compiler, and the outside code that it fetches."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from opkit.model.diagnostics import Location

TOOLKIT = "/<toolkit>"
"""In a path or an option, the root of the toolkit that will build the package."""


class SourceRole(str, Enum):
    """What a host source is compiled as. Upstream has a CMake target, with its own flags, for each."""

    DEFINITION = "definitions"
    TILING = "tiling"
    INFERENCE = "inference"
    GRAPH = "graph"
    API = "api"
    AICPU = "aicpu"


LIBRARY_MACROS = {
    SourceRole.TILING: "OP_TILING_LIB",
    SourceRole.INFERENCE: "OP_PROTO_LIB",
    SourceRole.GRAPH: "OP_PROTO_LIB",
}
"""`OP_ADD` expands differently for each library."""
HOST_ROLES = (
    SourceRole.TILING,
    SourceRole.INFERENCE,
    SourceRole.API,
    SourceRole.GRAPH,
    SourceRole.DEFINITION,
)


class Checkout(NamedTuple):
    """Outside code that a tree needs: a submodule, or what its CMake downloads."""

    name: str
    place: Path
    """Where the tree's own build expects it."""
    address: str
    commit: str
    location: Location
    """Of the declaration."""


@dataclass(frozen=True)
class Target:
    """Paths are absolute and in CMake's order. Those in a checkout that is at hand lead into it."""

    sources: tuple[Path, ...] = ()
    """Every C and C++ file that the build compiles for the role, by name or by a glob, less generated ones.

    Those of the tree's libraries that are linked into the role's are among them. In a checkout that is
    missing, a glob gives its own pattern. A named file need not exist.
    """
    include_folders: tuple[Path, ...] = ()
    """Less those that are unknown, in the build folder, or not there."""
    defines: tuple[str, ...] = ()
    """Without `-D`."""
    options: tuple[str, ...] = ()
    """Those that change what code means. `-include` and its file are two items."""
    libraries: tuple[str, ...] = ()
    """The names of outside libraries, without `-l`."""
    source_options: Mapping[Path, tuple[str, ...]] = field(default_factory=dict)
    """What some of the sources get besides, such as `-DX` or `-UX`."""
    has_all_sources: bool = True
    """False if the build may compile more, which depend on something unknown."""


@dataclass(frozen=True)
class Targets:
    """What the tree's shared CMake files, or those of one operator folder, add for each role."""

    roles: Mapping[SourceRole, Target] = field(default_factory=dict)
    checkouts: tuple[Checkout, ...] = ()

    def __getitem__(self, role: SourceRole) -> Target:
        return self.roles.get(role, Target())
