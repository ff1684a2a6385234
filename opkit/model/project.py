"""Operators as they lie in a tree."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from opkit.model.definition import Definition
from opkit.model.diagnostics import Diagnostic
from opkit.model.operator_kinds import OperatorKind

EXPERIMENTAL = "experimental"
EXAMPLES = "examples"
SCRIPTS = "scripts"


class Folder(NamedTuple):
    """A folder with `op_host`, `op_kernel` or the like. It holds any number of operators."""

    path: Path
    category: str
    """The path of its parent below the root, less `experimental/`."""
    area: str = ""
    """`experimental`, `examples`, `scripts`, or empty for the main tree."""

    @property
    def full_category(self) -> str:
        return f"{EXPERIMENTAL}/{self.category}".rstrip("/") if self.area == EXPERIMENTAL else self.category


@dataclass(frozen=True)
class KernelDeclaration:
    """Kernel options for some compute units, or for all when it names none."""

    units: tuple[str, ...] = ()
    entry: str = ""
    """The entry file below `op_kernel`."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """The fields of `KernelOptions` that it sets."""
    op_type: str = ""
    """Empty for every operator of the folder."""


@dataclass(frozen=True)
class Declaration:
    """What a folder's CMake files say about its build."""

    aclnn_types: Mapping[str, str] = field(default_factory=dict)
    """By the name of the definition file, less `_def` and the suffix."""
    dependencies: tuple[str, ...] = ()
    """Names of folders. Those of `<op>_depends` are paths below the top of the CMake project."""
    tiling_folders: Mapping[str, str] = field(default_factory=dict)
    """By compute unit."""
    kernels: tuple[KernelDeclaration, ...] = ()
    """Those of the files above the folder come first."""
    usual_aclnn_type: str = "aclnn"
    """Of a definition that `aclnn_types` does not name."""


@dataclass(frozen=True)
class Operator:
    name: str
    folder: Folder
    definition: Definition
    """With the units that module extensions add."""
    declaration: Declaration = field(default_factory=Declaration)
    aclnn_type: str = "aclnn"
    """`aclnn` or `aclnn_inner` when the API is generated, else `aclnn_exclude` or `no_need_aclnn`."""
    extensions: tuple[Path, ...] = ()

    @property
    def op_type(self) -> str:
        return self.definition.op_type

    @property
    def kind(self) -> OperatorKind:
        return self.definition.kind

    def config_folder(self, unit: str) -> Path:
        return self.folder.path / f"op_host/config/{unit}"

    def binary_json(self, unit: str) -> Path:
        """The one path at which a build looks for the file. It need not exist."""
        return self.folder.path / f"op_host/config/{unit}/{self.name}_binary.json"

    def key_ini(self, unit: str) -> Path:
        return self.folder.path / f"op_host/config/{unit}/{self.name}_simplified_key.ini"


@dataclass(frozen=True)
class FolderContents:
    folder: Folder
    operators: tuple[Operator, ...]
    declaration: Declaration
    diagnostics: tuple[Diagnostic, ...] = ()
    """Files that cannot be read, and module extensions that have no effect."""
    unreadable: Mapping[Path, Diagnostic] = field(default_factory=dict)
    """The definition files behind some of `diagnostics`."""
    inactive: tuple[Path, ...] = ()
    """Files whose `OP_ADD` is under an `#if` that does not hold."""

    def of_kind(self, kind: OperatorKind) -> tuple[Operator, ...]:
        return tuple(operator for operator in self.operators if operator.kind is kind)

    @property
    def core_operators(self) -> tuple[Operator, ...]:
        return self.of_kind(OperatorKind.AI_CORE)


def main_tree_first(operators: Sequence[Operator]) -> list[Operator]:
    """Those of the main tree. Without any, all."""
    return [operator for operator in operators if not operator.folder.area] or list(operators)
