"""What a vendor folder holds, whichever tool packaged it."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from opkit.model.units import AICPU_UNIT
from opkit.packaging.format import layout
from opkit.packaging.format.files import expecting, read_json, text
from opkit.packaging.format.indexes import IndexEntry, read_index
from opkit.packaging.format.manifest import (
    ANY_ARCHITECTURE,
    Manifest,
    PackagedOperator,
    PackageKind,
    read_manifest,
    recorded_compiler_version,
)

_MARKS_OF_A_VENDOR = (layout.MANIFEST, "op_impl", "op_api/lib", "op_proto/lib")

OpsInfo = Mapping[str, Mapping[str, object]]


class TensorType(NamedTuple):
    name: str
    is_output: bool
    dtype: str
    format: str


def is_vendor(folder: Path) -> bool:
    return any(os.path.exists(folder / name) for name in _MARKS_OF_A_VENDOR)


def find_vendors(folder: Path) -> list[Path]:
    """The folder itself, or the vendors of an install path, CANN's `opp` or an unpacked package."""
    for parent in (folder / "vendors", folder / "packages/vendors"):
        if found := vendors_in(parent):
            return found
    return [folder] if is_vendor(folder) else vendors_in(folder)


def vendors_in(parent: Path) -> list[Path]:
    return sorted(path for path in parent.glob("[!.]*") if is_vendor(path))


def describe(folder: Path) -> Manifest:
    """The vendor's manifest, or else one without file hashes that is worked out from CANN's files."""
    if (folder / layout.MANIFEST).exists():
        return read_manifest(folder)
    operators = []
    infos = read_ops_info(folder)
    for unit, by_type in infos.items():
        index = read_unit_index(folder, unit)
        for op_type, info in by_type.items():
            op_file = str(info.get("opFile", {}).get("value", ""))
            kernels = {Path(entry.binary).stem for entry in index.get(op_type, ())}
            # Kernels without a simplified key are not in the index.
            binaries = (
                (folder / layout.kernel_folder(unit, op_file)).glob("*.o") if op_file.isidentifier() else ()
            )
            kernels.update(path.stem for path in binaries if path.name.startswith(f"{op_type}_"))
            operators.append(PackagedOperator(op_type, unit, op_file, kernels=tuple(sorted(kernels))))
    libraries = [*folder.glob(layout.tiling_library("*")), *folder.glob(layout.proto_library("*"))]
    return Manifest(
        vendor=Path(os.path.abspath(folder)).name,
        kind=PackageKind.CANN,
        units=tuple(unit for unit in infos if unit != AICPU_UNIT),
        architecture="+".join(sorted({path.parent.name for path in libraries})) or ANY_ARCHITECTURE,
        operators=tuple(operators),
        toolkit_version=recorded_compiler_version(folder),
        compiler_version=recorded_compiler_version(folder),
        opkit_version="",
    )


def read_ops_info(folder: Path) -> dict[str, dict[str, OpsInfo]]:
    """By compute unit and op type. CANN reads every JSON file in a unit's folder."""
    files = [(path.parent.name, path) for path in sorted((folder / layout.OPS_INFO).glob("*/*.json"))]
    files += [(AICPU_UNIT, path) for path in folder.glob(layout.AICPU_CONFIG)]
    infos: dict[str, dict[str, OpsInfo]] = {}
    for unit, path in files:
        with expecting(path, "an ops-info file"):
            for op_type, groups in read_json(path).items():
                info = {name: group for name, group in groups.items() if isinstance(group, dict)}
                infos.setdefault(unit, {})[text(op_type)] = info
    return infos


def read_unit_index(folder: Path, unit: str) -> dict[str, list[IndexEntry]]:
    path = folder / layout.kernel_index(unit)
    return read_index(path) if path.exists() else {}


def combinations(info: OpsInfo) -> list[tuple[TensorType, ...]]:
    """The distinct rows of dtypes and formats that an operator declares."""
    columns = [*_columns(info, "input"), *_columns(info, "output")]
    return list(dict.fromkeys(zip(*columns)))


def _columns(info: OpsInfo, side: str) -> Iterator[list[TensorType]]:
    for index in range(len(info)):
        if (tensor := info.get(f"{side}{index}")) is None:
            return
        dtypes = str(tensor.get("dtype", tensor.get("type", ""))).split(",")
        formats = str(tensor.get("format", "")).split(",")
        name = str(tensor.get("name", f"{side}{index}"))
        yield [
            TensorType(name, side == "output", dtype, formats[min(row, len(formats) - 1)])
            for row, dtype in enumerate(dtypes)
        ]
