"""The plan: all that a toolchain needs to know, with no further look at the project.

A plan names files by their place in the build's own layout, so it is the same in every clone:

- `host/<path in the project>` for what the host compiler reads;
- any other name, most often `ascendc/<operator>/...`, for a kernel source, as staged below `<vendor>_impl/`.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from pathlib import Path
from typing import Any

from opkit.model.aclnn import GENERATED_PREFIXES
from opkit.model.config import AicpuOptions, HostOptions, TorchSettings
from opkit.model.definition import Attribute, Port, Signature
from opkit.model.diagnostics import Diagnostic
from opkit.model.errors import FindingsError, OpkitError
from opkit.model.kernels import Kernel, KernelOptions
from opkit.model.operator_kinds import OperatorKind
from opkit.model.targets import SourceRole

PLAN_VERSION = 2
HOST_ROOT = "host"
KERNEL_ROOT = "ascendc"
DIRECT_ROOT = "source"

_VERSION = re.compile(r'\{\s*"format_version":\s*(\d+)')


@dataclass(frozen=True)
class HostSources:
    """Host files by role. A file with several roles, as in msopgen's layout, stands in each list."""

    definitions: tuple[str, ...] = ()
    tiling: tuple[str, ...] = ()
    inference: tuple[str, ...] = ()
    api: tuple[str, ...] = ()
    """Hand-written aclnn sources."""
    api_headers: tuple[str, ...] = ()
    graph: tuple[str, ...] = ()
    """Sources in `op_graph`."""
    graph_headers: tuple[str, ...] = ()


@dataclass(frozen=True)
class PlannedOperator:
    """One operator on one compute unit. The kernel of an AI CPU one is in the plan's libraries."""

    name: str
    category: str
    unit: str
    signature: Signature
    base_signature: Signature
    """The signature that the aclnn API has."""
    aclnn_type: str
    sources: HostSources
    """Its own sources. Module extensions are among the definitions."""
    support: HostSources
    """Sources of its dependencies and of shared folders, which its own may call."""
    extensions: tuple[str, ...]
    dependencies: tuple[str, ...]
    kernel_entry: str
    """`ascendc/<folder>/<file>`. All that it includes is `Plan.closure([kernel_entry])`."""
    kernels: tuple[Kernel, ...]
    options: KernelOptions
    kernel_include_folders: tuple[str, ...] = ()
    """Folders of the plan that the kernel compiler searches, in order, after `ascendc/common`."""
    fingerprint: str = ""
    """Of the project's files and settings that it is built from. Empty in a plan for the CPU."""
    allowed_rules: tuple[str, ...] = ()
    """Those of the CPU runtime whose warnings are notes for it."""
    torch: TorchSettings = field(default_factory=TorchSettings, compare=False)

    @property
    def op_type(self) -> str:
        return self.signature.op_type

    @property
    def kind(self) -> OperatorKind:
        return OperatorKind.of_unit(self.unit)

    @property
    def has_generated_api(self) -> bool:
        return self.aclnn_type in GENERATED_PREFIXES

    def compilations(self) -> list[tuple[Kernel, KernelOptions]]:
        """Each run of the device compiler: one for every kernel and implementation mode."""
        runs = [(kernel, self.options) for kernel in self.kernels]
        for mode in self.options.further_impl_modes:
            for kernel in self.kernels:
                entry = {**kernel.entry, "bin_filename": f"{kernel.name}_{mode}"}
                runs.append((replace(kernel, entry=entry), replace(self.options, impl_mode=mode)))
        return runs


@dataclass(frozen=True)
class AicpuLibrary:
    name: str
    sources: tuple[str, ...]
    entries: tuple[str, ...]
    """The functions through which the device enters it."""
    options: AicpuOptions


@dataclass(frozen=True)
class SkippedOperator:
    name: str
    op_type: str
    category: str
    unit: str
    reason: str


@dataclass(frozen=True)
class DirectSources:
    """A direct-launch source and its headers. `DIRECT_ROOT` stands for the folder that holds them all."""

    entry: str
    contents: Mapping[str, bytes]
    paths: Mapping[str, Path]
    """Without the entry when that was given as text."""
    include_folders: list[str]


@dataclass(frozen=True)
class Plan:
    vendor: str
    units: tuple[str, ...]
    operators: tuple[PlannedOperator, ...]
    skipped: tuple[SkippedOperator, ...]
    includes: Mapping[str, tuple[str, ...]]
    """Every file of the plan, with the files of the plan that it includes directly."""
    include_folders: Mapping[str, tuple[str, ...]]
    """For each host source, the `-I` folders through which it finds its headers, in order."""
    host: HostOptions
    aicpu_libraries: tuple[AicpuLibrary, ...] = ()
    aicpu_descriptions: str = ""
    """The text of `cust_aicpu_kernel.json`."""
    by_role: Mapping[str, HostOptions] = field(default_factory=dict)
    """What the tree's CMake gives the sources of each `SourceRole`. `host` comes after it."""
    source_options: Mapping[str, Mapping[str, tuple[str, ...]]] = field(default_factory=dict)
    """By role, what single sources get besides."""
    files: Mapping[str, Path | bytes] = field(default_factory=dict, compare=False)
    """Where each file is on this machine, or the content of one that opkit makes."""
    errors: Mapping[str, tuple[Diagnostic, ...]] = field(default_factory=dict, compare=False)
    """By source, what is missing. Only a plan for the CPU has any, since it compiles few of its sources."""
    checkouts: Mapping[str, Path] = field(default_factory=dict, compare=False)
    """Those that `opkit.yaml` names."""

    def of_kind(self, kind: OperatorKind) -> tuple[PlannedOperator, ...]:
        return tuple(operator for operator in self.operators if operator.kind is kind)

    @property
    def core_operators(self) -> tuple[PlannedOperator, ...]:
        return self.of_kind(OperatorKind.AI_CORE)

    @property
    def paths(self) -> dict[str, Path]:
        return {name: file for name, file in self.files.items() if isinstance(file, Path)}

    def read(self, name: str) -> bytes:
        file = self.files[name]
        return file if isinstance(file, bytes) else file.read_bytes()

    def require(self, source: str) -> None:
        if errors := self.errors.get(source):
            raise FindingsError(f"{source.rpartition('/')[2]} cannot be compiled", errors)

    def closure(self, sources: Iterable[str]) -> list[str]:
        """The sources and all that they include, sorted."""
        seen = set(sources)
        pending = list(seen)
        while pending:
            fresh = [name for name in self.includes[pending.pop()] if name not in seen]
            seen.update(fresh)
            pending += fresh
        return sorted(seen)

    def tree_options(self, role: SourceRole, source: str = "") -> tuple[str, ...]:
        """What the tree's CMake gives a source of a role."""
        tree = self.by_role.get(role.value, HostOptions())
        own = self.source_options.get(role.value, {}).get(source, ())
        return (*(f"-D{define}" for define in tree.defines), *tree.options, *own)

    def forced_headers(self, options: Sequence[str]) -> list[tuple[str, str]]:
        """The options that put a file of the plan before a source, each with the file."""
        pairs = zip(options, options[1:])
        return [
            (flag, name) for flag, name in pairs if flag in ("-include", "-imacros") and name in self.files
        ]

    def to_json(self) -> str:
        return json.dumps(
            {"format_version": PLAN_VERSION, "plan": self}, default=_encode, separators=(",", ":")
        )

    @staticmethod
    def from_json(text: str, locate: Callable[[str], Path]) -> Plan:
        """The inverse of `to_json`. `locate` says where a file of the plan now is."""
        stated = _VERSION.match(text)
        version = int(stated[1]) if stated else PLAN_VERSION
        if version > PLAN_VERSION:
            raise OpkitError("a newer opkit wrote this package", "Upgrade opkit.")
        plan: Plan = json.loads(text, object_hook=_decode_first if version == 1 else _decode)["plan"]
        return replace(plan, files={name: locate(name) for name in plan.includes})


_RECORDS: dict[str, Any] = {
    record.__name__: record
    for record in (
        AicpuLibrary,
        AicpuOptions,
        Attribute,
        HostOptions,
        HostSources,
        Kernel,
        KernelOptions,
        Plan,
        PlannedOperator,
        Port,
        Signature,
        SkippedOperator,
    )
}


def _encode(record: object) -> dict[str, object]:
    """A record as JSON, less what belongs to this machine and what has its default value."""
    assert is_dataclass(record)
    values = ((item, getattr(record, item.name)) for item in fields(record) if item.compare)
    return {"record": type(record).__name__} | {
        item.name: value for item, value in values if value != item.default
    }


def _decode(document: dict[str, Any]) -> Any:
    kind = document.get("record")
    if not isinstance(kind, str) or kind not in _RECORDS:
        return document
    values = {name: value for name, value in document.items() if name != "record"}
    # A kernel's entry stays as JSON gave it.
    return _RECORDS[kind](**(values if kind == Kernel.__name__ else _freeze(values)))


def _decode_first(document: dict[str, Any]) -> Any:
    """Version 1 keeps AI CPU operators apart, and lists fusion passes though it builds none."""
    if document.get("record") == Plan.__name__:
        aicpu = document.pop("aicpu", {})
        document["operators"] += aicpu.get("operators", [])
        document.update(
            aicpu_libraries=aicpu.get("libraries", []), aicpu_descriptions=aicpu.get("descriptions", "")
        )
    record = _decode(document)
    if isinstance(record, HostSources):
        return replace(record, graph=tuple(name for name in record.graph if "/fusion_pass/" not in name))
    return record


def _freeze(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_freeze, value))
    if isinstance(value, dict):
        return {name: _freeze(item) for name, item in value.items()}
    return value
