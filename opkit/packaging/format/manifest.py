"""What a package says about itself."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple

from opkit.model.errors import OpkitError
from opkit.model.operator_kinds import OperatorKind
from opkit.model.units import AICPU_UNIT
from opkit.model.version import VERSION
from opkit.packaging.format import layout
from opkit.packaging.format.files import check_member_name, expecting, read_json, read_settings, text, texts
from opkit.plan.records import Plan

MANIFEST_VERSION = 1
ANY_ARCHITECTURE = "noarch"


class PackageKind(str, Enum):
    """What a package holds."""

    SOURCE = "source"
    CANN = "cann"
    CPU = "cpu"

    @property
    def is_compiled(self) -> bool:
        return self is not PackageKind.SOURCE

    @property
    def is_for_npu(self) -> bool:
        return self is not PackageKind.CPU

    @property
    def has_npu_kernels(self) -> bool:
        return self.is_compiled and self.is_for_npu


class PackagedOperator(NamedTuple):
    op_type: str
    unit: str
    name: str = ""
    category: str = ""
    kernels: tuple[str, ...] = ()
    sources: str = ""
    """The fingerprint of what it was built from. Empty where that was not recorded."""


@dataclass(frozen=True)
class Manifest:
    vendor: str
    kind: PackageKind
    units: tuple[str, ...]
    architecture: str
    operators: tuple[PackagedOperator, ...]
    toolkit_version: str = ""
    source_commit: str = ""
    opkit_version: str = VERSION
    """Empty for a vendor that another tool packaged."""
    compiler_version: str = ""
    """What CANN compares. Before 8.5 it is not the release's name, which `toolkit_version` holds."""
    files: Mapping[str, str] = field(default_factory=dict)
    """The SHA-256 of every other file in the vendor tree."""

    @property
    def label(self) -> str:
        return f"{self.kind.value} package for {', '.join(self.units) or AICPU_UNIT} ({self.architecture})"

    def document(self) -> dict[str, Any]:
        return {
            "format_version": MANIFEST_VERSION,
            **vars(self),
            "kind": self.kind.value,
            "operators": [operator._asdict() for operator in self.operators],
        }

    def to_json(self) -> bytes:
        return json.dumps(self.document(), indent=1).encode()


def manifest_of(
    plan: Plan,
    kind: PackageKind,
    architecture: str = ANY_ARCHITECTURE,
    toolkit_version: str = "",
    source_commit: str = "",
) -> Manifest:
    operators = tuple(
        PackagedOperator(
            op.op_type,
            op.unit,
            op.name,
            op.category,
            tuple(k.name for k, _ in op.compilations()),
            op.fingerprint,
        )
        for op in plan.core_operators
    )
    if kind.is_for_npu:
        operators += tuple(
            PackagedOperator(op.op_type, op.unit, op.name, op.category, (op.op_type,))
            for op in plan.of_kind(OperatorKind.AI_CPU)
        )
    return Manifest(plan.vendor, kind, plan.units, architecture, operators, toolkit_version, source_commit)


def read_manifest(folder: Path) -> Manifest:
    path = folder / layout.MANIFEST
    document = read_json(path)
    with expecting(path, "a package manifest"):
        if document["format_version"] != MANIFEST_VERSION:
            raise OpkitError(f"a newer opkit packaged the vendor {folder.name}", "Upgrade opkit.")
        manifest = parse_manifest(document)
    for name in manifest.files:
        check_member_name(name)
    # The manifests of the first release of opkit lack it.
    return replace(manifest, compiler_version=manifest.compiler_version or recorded_compiler_version(folder))


def recorded_compiler_version(folder: Path) -> str:
    return read_settings(folder / layout.VERSION_INFO).get("custom_opp_compiler_version", "")


def parse_manifest(document: Any) -> Manifest:
    plain = ("vendor", "architecture", "toolkit_version", "source_commit", "opkit_version")
    return Manifest(
        kind=PackageKind(document["kind"]),
        units=texts(document["units"]),
        operators=tuple(map(_operator, document["operators"])),
        compiler_version=text(document.get("compiler_version", "")),
        files={name: text(digest) for name, digest in document["files"].items()},
        **{name: text(document[name]) for name in plain},
    )


def _operator(fields: Mapping[str, object]) -> PackagedOperator:
    op_type, unit, name, category = (text(fields[key]) for key in ("op_type", "unit", "name", "category"))
    return PackagedOperator(
        op_type, unit, name, category, texts(fields["kernels"]), text(fields.get("sources", ""))
    )
