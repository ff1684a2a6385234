"""What `opkit.yaml` says. Paths are absolute."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from opkit.model.definition import Port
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


def vendor_namespace(vendor: str) -> str:
    return re.sub(r"\W|^(?=\d)", "_", vendor)


class OutputRule(NamedTuple):
    """An expression for the shape or the dtype of an output."""

    text: str
    location: Location


@dataclass(frozen=True)
class TorchSettings:
    """How one operator appears in PyTorch."""

    namespace: str = DEFAULT_VENDOR
    name: str = ""
    shapes: Mapping[str, OutputRule] = field(default_factory=dict)
    dtypes: Mapping[str, OutputRule] = field(default_factory=dict)

    def only_for(self, outputs: Iterable[Port]) -> TorchSettings:
        names = [port.name for port in outputs]
        shapes, dtypes = (
            {name: rules[name] for name in names if name in rules} for rules in (self.shapes, self.dtypes)
        )
        return replace(self, shapes=shapes, dtypes=dtypes)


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
    torch_namespace: str = ""
    rules: RuleSelection = field(default_factory=RuleSelection)
    locate: Callable[..., Location] = field(default=lambda *keys: Location(Path(CONFIG_NAME)), compare=False)
    """The place in the file of the value that some keys lead to."""

    @property
    def compute_units(self) -> tuple[str, ...]:
        return self.read_units()

    def allowed_rules(self, operator: str) -> tuple[str, ...]:
        return tuple(self.operators.get(operator, {}).get("allow", ()))

    def torch_settings(self, operator: str) -> TorchSettings:
        own = self.operators.get(operator, {}).get("torch", {})

        def rules(kind: str) -> dict[str, OutputRule]:
            # YAML reads a rule such as [n, 3] as a list.
            return {
                output: OutputRule(
                    text if isinstance(text, str) else f"[{', '.join(map(str, text))}]",
                    self.locate("operators", operator, "torch", kind, output),
                )
                for output, text in own.get(kind, {}).items()
            }

        namespace = self.torch_namespace or vendor_namespace(self.vendor)
        return TorchSettings(namespace, own.get("name", ""), rules("shapes"), rules("dtypes"))
