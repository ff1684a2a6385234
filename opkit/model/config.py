"""What `opkit.yaml` says. Paths are absolute."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from opkit.model.diagnostics import Location
from opkit.model.units import DEFAULT_UNIT

CONFIG_NAME = "opkit.yaml"
PRESETS_NAME = "CMakePresets.json"
CONFIG_VERSION = 1
DEFAULT_VENDOR = "customize"


@dataclass(frozen=True)
class HostOptions:
    """Additions to the host compiler's command lines."""

    defines: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()
    api_defines: tuple[str, ...] = ()
    """For the sources of the API library alone."""


@dataclass(frozen=True)
class AicpuOptions(HostOptions):
    """How one AI CPU library is compiled."""

    cxx11_abi: bool = True


@dataclass(frozen=True)
class RuleSelection:
    select: tuple[str, ...] = ()
    """Rules to turn on beside the default ones."""
    ignore: tuple[str, ...] = ()
    per_path_ignores: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Rules to ignore, by a pattern for the path below the project's root."""


@dataclass(frozen=True)
class Config:
    vendor: str = DEFAULT_VENDOR
    read_units: Callable[[], tuple[str, ...]] = field(default=lambda: (DEFAULT_UNIT,), compare=False)
    """Deferred, since a unit that opkit does not know must stop only the commands that would use it."""
    checkouts: Mapping[str, Path] = field(default_factory=dict)
    include_folders: tuple[Path, ...] = ()
    system_headers: tuple[str, ...] = ()
    """Patterns for the names of headers that every machine that builds has."""
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    unit_operators: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By compute unit, the operators and groups that it gets unless a command names others."""
    module_extensions: tuple[Path, ...] = ()
    shared_sources: tuple[Path, ...] = ()
    """Host sources that every operator is linked with."""
    kernel_folders: Mapping[str, Path] = field(default_factory=dict)
    """Folders of kernel headers, by the place beside the operators' folders where kernels expect them."""
    host: HostOptions = HostOptions()
    aicpu_libraries: Mapping[str, AicpuOptions] = field(default_factory=dict)
    """By the file name that descriptions give as `kernelSo`."""
    operators: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """By operator name, options that win over what the operator's CMake files declare."""
    rules: RuleSelection = field(default_factory=RuleSelection)
    locate: Callable[..., Location] = field(default=lambda *keys: Location(Path(CONFIG_NAME)), compare=False)
    """The place in the file of the value that some keys lead to."""

    @property
    def compute_units(self) -> tuple[str, ...]:
        return self.read_units()

    def allowed_rules(self, operator: str) -> tuple[str, ...]:
        return tuple(self.operators.get(operator, {}).get("allow", ()))
