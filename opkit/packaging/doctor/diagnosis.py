"""Which vendors CANN will load in this environment, and which of them provides an operator."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from opkit.model.diagnostics import Diagnostic, Severity, unplaced
from opkit.model.errors import OpkitError
from opkit.packaging.format import layout
from opkit.packaging.format.contents import describe, is_vendor, read_ops_info, vendors_in
from opkit.packaging.format.manifest import Manifest
from opkit.packaging.format.verify import some, verify
from opkit.packaging.install.machine import HostMachine, graph_mode_warnings, mismatches
from opkit.packaging.install.search_path import CONFIG, priority_is_first_line, read_priority, search_order

BUILT_IN = "built-in"


class Vendor(NamedTuple):
    folder: Path
    source: str
    """What puts it on the search path. Empty for a vendor that is installed but never loaded."""
    manifest: Manifest | None
    problems: list[Diagnostic]

    def document(self) -> dict[str, object]:
        operators = self.manifest.operators if self.manifest else ()
        return {
            "folder": str(self.folder),
            "source": self.source or None,
            "operators": sorted({operator.op_type for operator in operators}),
            "problems": [problem.document() for problem in self.problems],
        }


class Provider(NamedTuple):
    op_type: str
    unit: str
    folder: Path
    status: str
    """`used`, `hidden` or `not loaded`."""


def survey(opp: Path | None, machine: HostMachine) -> list[Vendor]:
    """The vendors in search order, each once, and then those that nothing loads."""
    places = [*search_order(opp), *((folder, "") for folder in (vendors_in(opp / "vendors") if opp else ()))]
    first: dict[str, tuple[Path, str]] = {}
    for folder, source in places:
        first.setdefault(os.path.realpath(folder), (folder, source))
    vendors: list[Vendor] = []
    winners: dict[tuple[str, str], Path] = {}
    for folder, source in first.values():
        vendor = _examine(folder, source, machine)
        vendors.append(vendor)
        if source and vendor.manifest:
            vendor.problems.extend(_hidden_operators(folder, vendor.manifest, winners))
    return vendors


def environment_problems(opp: Path | None, vendors: list[Vendor]) -> Iterator[Diagnostic]:
    if opp and read_priority(opp / "vendors") and not priority_is_first_line(opp / "vendors"):
        message = (
            f"graph mode reads only the first line of {opp / 'vendors' / CONFIG}; put load_priority there"
        )
        yield unplaced("loading", Severity.WARNING, message)

    name = Path(layout.API_LIBRARY).name
    folders = filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":"))
    linked = next((folder for folder in folders if os.path.exists(f"{folder}/{name}")), None)
    libraries = [vendor.folder / layout.API_LIBRARY for vendor in vendors if vendor.source]
    first = next(filter(os.path.exists, libraries), None)
    if first and not (linked and first.samefile(f"{linked}/{name}")):
        gets = f"gets the one in {linked}" if linked else "does not find it"
        message = f"a program linked to {name} {gets}; put {first.parent} first on LD_LIBRARY_PATH"
        yield unplaced("loading", Severity.WARNING if linked else Severity.NOTE, message)


def operators_by_place(opp: Path | None, vendors: list[Vendor]) -> list[Provider]:
    """Every operator that a vendor or CANN itself has, in search order."""
    offered = [
        (operator.op_type, operator.unit, vendor.folder, bool(vendor.source))
        for vendor in vendors
        for operator in (vendor.manifest.operators if vendor.manifest else ())
    ]
    if opp:
        infos = read_ops_info(opp / BUILT_IN)
        offered += [(op_type, unit, opp / BUILT_IN, True) for unit in infos for op_type in infos[unit]]
    providers = []
    taken = set()
    for op_type, unit, folder, loaded in offered:
        status = "not loaded" if not loaded else "hidden" if (op_type, unit) in taken else "used"
        providers.append(Provider(op_type, unit, folder, status))
        if loaded:
            taken.add((op_type, unit))
    return providers


def is_named(op_type: str, name: str) -> bool:
    """`name` may be an op type, a folder's name or an aclnn function."""
    wanted = name.replace("_", "").lower()
    function = wanted.removeprefix("aclnn").removesuffix("getworkspacesize")
    return op_type.replace("_", "").lower() in (wanted, function)


def _examine(folder: Path, source: str, machine: HostMachine) -> Vendor:
    if not is_vendor(folder):
        return Vendor(folder, source, None, [unplaced("loading", Severity.WARNING, _why_no_vendor(folder))])
    try:
        manifest = describe(folder)
        problems = verify(folder, manifest)
    except (OpkitError, OSError) as error:
        return Vendor(
            folder,
            source,
            None,
            [unplaced("loading", Severity.ERROR if source else Severity.WARNING, str(error))],
        )
    if not source:
        advice = f"add {folder.name} to load_priority in {CONFIG}, or its folder to ASCEND_CUSTOM_OPP_PATH"
        return Vendor(
            folder,
            source,
            manifest,
            [unplaced("loading", Severity.WARNING, f"CANN never loads it; {advice}")],
        )
    if not manifest.kind.has_npu_kernels:
        problems.append(
            unplaced("loading", Severity.ERROR, f"a {manifest.kind.value} package holds no NPU kernels")
        )
    if not folder.is_absolute():
        problems.append(
            unplaced("loading", Severity.WARNING, "the path is relative, so it works only from this folder")
        )
    problems += [unplaced("loading", Severity.ERROR, reason) for reason in mismatches(manifest, machine)]
    problems += [
        unplaced("loading", Severity.WARNING, reason) for reason in graph_mode_warnings(manifest, machine)
    ]
    return Vendor(folder, source, manifest, problems)


def _why_no_vendor(folder: Path) -> str:
    if not os.path.isdir(folder):
        return "the folder does not exist, or you may not enter it"
    if below := vendors_in(folder / "vendors") or vendors_in(folder):
        return f"CANN needs a vendor's own folder here, such as {below[0]}"
    return "the folder holds no vendor"


def _hidden_operators(
    folder: Path, manifest: Manifest, winners: dict[tuple[str, str], Path]
) -> list[Diagnostic]:
    hidden: dict[Path, set[str]] = {}
    for operator in manifest.operators:
        winner = winners.setdefault((operator.op_type, operator.unit), folder)
        if winner != folder:
            hidden.setdefault(winner, set()).add(operator.op_type)
    return [
        unplaced("loading", Severity.WARNING, f"{winner} hides its {some(sorted(op_types))}")
        for winner, op_types in hidden.items()
    ]
