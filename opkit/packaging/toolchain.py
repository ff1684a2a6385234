"""What a toolchain is given, and all that it provides. Other code asks it, and never which one it is."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from opkit.actions.graph import Action
from opkit.actions.results import BuildError, Results
from opkit.model.errors import OpkitError
from opkit.packaging.format.carried import INSTALLER
from opkit.packaging.format.manifest import PackageKind
from opkit.packaging.format.package import Package
from opkit.plan.records import Plan

if TYPE_CHECKING:
    from opkit.read.includes.project import BuildPurpose

COMPILER = "C++ compiler"
"""Its name among the programs that `Toolchain.works_with` is given."""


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


class Toolchain(ABC):
    """Turns a plan into a package. Making one compiles nothing, so a dry run can list its work."""

    kind: ClassVar[PackageKind]
    """Of the packages that it makes."""
    installer: ClassVar[str] = INSTALLER
    """The module that its `.run` files start."""

    description: str
    """The tools that were chosen, and why, and what they cannot build."""
    identity: str = ""
    """Of its tools, if a build reads nothing else but the plan. Finished packages are then cached whole."""

    def __init__(self, plan: Plan, options: BuildOptions) -> None:
        self.plan = plan
        self.options = options

    @classmethod
    def works_with(cls, programs: Mapping[str, Path | None]) -> bool:
        """Given the C++ compiler and, if there is a toolkit, its parts."""
        return True

    @classmethod
    def check(cls, options: BuildOptions) -> None:
        """Refuses options that it cannot serve, before the project is read."""
        return

    @classmethod
    def toolkit_root(cls, options: BuildOptions) -> Path | None:
        """Of the toolkit that will build the package, if that is known."""
        return None

    @classmethod
    def purpose(cls) -> BuildPurpose:
        """What the planner must know of it. Imported late, as the planner does not travel in a package."""
        from opkit.read.includes.project import BuildPurpose

        return BuildPurpose(is_for_another_machine=not cls.kind.is_compiled)

    def targets(self) -> Sequence[Action]:
        """The actions to run first."""
        return ()

    def more_targets(self, results: Results) -> Sequence[Action]:
        """Those that follow from the results so far. Empty when `assemble` has all that it reads."""
        return ()

    def explain_failure(self, error: BuildError) -> OpkitError:
        return error

    @abstractmethod
    def assemble(self, results: Results) -> Package: ...
