"""What a toolchain is given, and what it must provide."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from opkit.actions.graph import Action
from opkit.actions.results import Results
from opkit.packaging.format.package import Package


@dataclass(frozen=True)
class BuildOptions:
    toolkit: Path | None = None
    compiler: str = ""
    """The C++ compiler for the package's host. Empty for the usual one."""
    architecture: str = ""
    """The host that the package is for. Empty for this machine's."""
    debug: bool = False
    sanitize: bool = False
    binary_only: bool = False
    ccache: str = ""
    """The path of ccache. Empty to go without."""
    source_commit: str = ""

    @property
    def launcher(self) -> tuple[str, ...]:
        return (self.ccache,) if self.ccache else ()


class Toolchain(Protocol):
    """Made from a `Plan` and `BuildOptions`. Making one compiles nothing, so a dry run can list its work."""

    @property
    def description(self) -> str:
        """The tools that were chosen, and why, and what they cannot build."""

    @property
    def targets(self) -> Sequence[Action]:
        """Every action whose result `assemble` reads."""

    def assemble(self, results: Results) -> Package: ...
