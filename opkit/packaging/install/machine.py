"""Whether a package suits this machine's CPU, NPUs and toolkit."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from opkit.model.cann_folders import host_architecture
from opkit.model.units import RENAMED_UNITS, unit_of_chip
from opkit.packaging.format.files import read_settings
from opkit.packaging.format.manifest import ANY_ARCHITECTURE, Manifest

_NPU_SMI_SECONDS = 20


class HostMachine(NamedTuple):
    architecture: str
    units: tuple[str, ...] = ()
    """Of its NPUs. Empty when there is none, or none that opkit knows."""
    compiler_version: str = ""
    accepted_versions: str = ""
    """The toolkit's `required_opp_abi_version`, such as `>=6.3, <=7.7`."""
    release: str = ""
    """The name by which users know the toolkit."""


def this_machine(opp: Path | None) -> HostMachine:
    settings: dict[str, str] = {}
    if opp:
        # A machine that only runs models has no compiler.
        for folder in (opp, opp.parent / "runtime", opp.parent / "compiler"):
            settings |= read_settings(folder / "version.info")
    version, accepted = settings.get("Version", ""), settings.get("required_opp_abi_version", "")
    return HostMachine(host_architecture(), _npu_units(), version, accepted, settings.get("version_dir", ""))


def mismatches(manifest: Manifest, machine: HostMachine) -> Iterator[str]:
    """Each reason for which the package cannot work here."""
    if {ANY_ARCHITECTURE, machine.architecture}.isdisjoint(manifest.architecture.split("+")):
        yield f"it is built for {manifest.architecture} hosts, and this one is {machine.architecture}"
    if not manifest.kind.is_for_npu:
        return
    if (
        manifest.units
        and machine.units
        and _current_names(manifest.units).isdisjoint(_current_names(machine.units))
    ):
        yield f"it is for {', '.join(manifest.units)}, and this machine has {', '.join(machine.units)}"
    built, installed = _major_minor(manifest.compiler_version), _major_minor(machine.compiler_version)
    if installed and built > installed:
        here = _named(machine.release, machine.compiler_version)
        yield f"it is built with CANN {_built_with(manifest)}, newer than this {here}"


def graph_mode_warnings(manifest: Manifest, machine: HostMachine) -> Iterator[str]:
    built = _major_minor(manifest.compiler_version)
    ranges = re.findall(r">=\s*([\d.]+)\s*,\s*<=\s*([\d.]+)|([\d.]+)", machine.accepted_versions)
    accepted = (
        _major_minor(low or only) <= built <= _major_minor(high or only) for low, high, only in ranges
    )
    if built and ranges and not any(accepted):
        yield (
            f"graph mode skips this vendor: it is built with CANN {_built_with(manifest)}, "
            f"and this toolkit accepts {machine.accepted_versions}"
        )


def _built_with(manifest: Manifest) -> str:
    return _named(manifest.toolkit_version, manifest.compiler_version)


def _named(release: str, compiler_version: str) -> str:
    # From 8.5 on, version_dir names only a folder.
    is_telling = _major_minor(release) and release != compiler_version
    return f"{release} (compiler {compiler_version})" if is_telling else compiler_version


def _major_minor(version: str) -> tuple[int, ...]:
    """All that CANN compares. Empty when the version has another form."""
    match = re.match(r"(\d{1,9})\.(\d{1,9})", version)
    return tuple(map(int, match.groups())) if match else ()


def _current_names(units: Sequence[str]) -> set[str]:
    return {RENAMED_UNITS.get(unit, unit) for unit in units}


def _npu_units() -> tuple[str, ...]:
    rows = re.findall(r"^\s*(\d+)\s+(\d+)\s.*?Ascend ?(\S+)\s*$", _npu_smi("-m"), re.MULTILINE)
    units = []
    for name, (npu, chip) in {name: (npu, chip) for npu, chip, name in rows}.items():
        unit = _unit_of(f"ascend{name}")
        # The second half of an Atlas A3 chip's name is listed only with its board.
        if not unit and (
            model := re.search(r"NPU Name\s*:\s*(\w+)", _npu_smi("-t", "board", "-i", npu, "-c", chip))
        ):
            unit = _unit_of(f"ascend{name}_{model[1]}")
        units.append(unit)
    return tuple(sorted(set(units))) if all(units) else ()


def _unit_of(chip: str) -> str:
    return unit.name if (unit := unit_of_chip(chip)) else ""


def _npu_smi(*arguments: str) -> str:
    try:
        result = subprocess.run(
            ["npu-smi", "info", *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_NPU_SMI_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return result.stdout.decode(errors="replace")
