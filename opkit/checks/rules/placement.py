"""Rules on where a file lies and what it is called. A build opens one path, and says nothing of others."""

from __future__ import annotations

from collections.abc import Iterator

from opkit.checks.former_units import is_outdated
from opkit.checks.registry import WARNING, Breach
from opkit.checks.subjects import BINARY_SUFFIX, INI_SUFFIX, PLACEMENT, ConfigFile
from opkit.model.diagnostics import Location
from opkit.model.errors import UsageError, did_you_mean
from opkit.model.units import RENAMED_UNITS, UNITS, resolve_unit


@PLACEMENT.rule(WARNING)
def ignored_location(file: ConfigFile) -> Iterator[Breach]:
    """A binary JSON that is not in `op_host/config/<unit>/`.

    No build reads it, and the operator's kernels are derived from the definition.
    """
    if file.folder and not file.is_ini and not _is_in_unit_folder(file):
        message = "the file is not in op_host/config/<unit>/, so no build reads it"
        yield Breach(Location(file.path), message, "Move it there, or delete it.")


@PLACEMENT.rule(WARNING)
def ignored_file_name(file: ConfigFile) -> Iterator[Breach]:
    """A binary JSON that is not named `<operator>_binary.json`.

    The operator's name is that of its folder. No build reads a file with another name.
    """
    if not file.is_ini and _is_in_unit_folder(file) and (name := _expected_name(file)) != file.path.name:
        message = f"a build opens only {name}, so this file has no effect"
        yield Breach(Location(file.path), message, "Rename it, or delete it.")


@PLACEMENT.rule(WARNING)
def unknown_unit(file: ConfigFile) -> Iterator[Breach]:
    """A binary JSON in a folder that is not named after a compute unit.

    No build reads it. The folder takes the unit's name in lower case (`ascend910b`), and not a chip's
    (`Ascend910B3`). `ascend910_95` is now `ascend950`, and passes only where the definition declares it
    and the project's `opkit.yaml`, `CMakeLists.txt` or `CMakePresets.json` names it.

    A misspelt unit in a definition's `AddConfig` is reported as `invalid-definition`.
    """
    if not file.is_ini and _is_in_unit_folder(file) and not _is_known_unit(file):
        message = f"`{file.unit}` is not a compute unit of today's builds, so this file has no effect"
        yield Breach(Location(file.path), message, _unit_hint(file.unit))


@PLACEMENT.rule(WARNING)
def unit_not_in_def(file: ConfigFile) -> Iterator[Breach]:
    """A binary JSON for a compute unit that the definition does not declare.

    The operator has no ops-info for that unit, so no kernel is built from the file.
    """
    if (
        file.operator
        and not file.signature
        and not file.is_ini
        and _is_in_unit_folder(file)
        and _is_known_unit(file)
    ):
        yield Breach(
            Location(file.path),
            f'the definition has no `AddConfig("{file.unit}")`, so no kernel is built from this file',
            "Declare the unit with `opkit add-unit`, or delete the file.",
            ((file.operator.definition.location, "the definition"),),
        )


@PLACEMENT.rule(WARNING)
def ini_ignored_location(file: ConfigFile) -> Iterator[Breach]:
    """A key ini that is not `op_host/config/<unit>/<operator>_simplified_key.ini`.

    No build reads it, and the key mode stays 0.
    """
    if not file.is_ini or not file.folder:
        return
    if not _is_in_unit_folder(file):
        fault, hint = "the file is not in op_host/config/<unit>/", "Move it there, or delete it."
    elif not _is_known_unit(file):
        fault, hint = f"`{file.unit}` is not a compute unit of today's builds", _unit_hint(file.unit)
    elif (name := _expected_name(file)) != file.path.name:
        fault, hint = f"a build opens only {name}", "Rename it, or delete it."
    else:
        return
    yield Breach(Location(file.path), f"{fault}, so this key mode is not applied", hint)


def _is_in_unit_folder(file: ConfigFile) -> bool:
    return file.path.parts[-4:-2] == ("op_host", "config")


def _is_known_unit(file: ConfigFile) -> bool:
    renamed_in_definition = file.unit in RENAMED_UNITS and file.operator and not file.signature
    return (
        file.unit in UNITS
        and not renamed_in_definition
        and not (file.root and is_outdated(file.unit, file.root))
    )


def _expected_name(file: ConfigFile) -> str:
    suffix = INI_SUFFIX if file.is_ini else BINARY_SUFFIX
    if file.operator:
        return file.operator.name + suffix
    return file.path.name if file.path.name.endswith(suffix) else "<operator>" + suffix


def _unit_hint(folder: str) -> str:
    if folder in RENAMED_UNITS:
        return f"It is now {RENAMED_UNITS[folder]}. For CANN 8.5, list it under compute_units in opkit.yaml."
    try:
        return f"Name the folder {resolve_unit(folder).name}."
    except UsageError:
        return did_you_mean(folder, UNITS) or "Name the folder after a unit, such as ascend910b."
