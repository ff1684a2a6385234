"""The variables that an msopgen project keeps in `CMakePresets.json`."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from opkit.model.config import DEFAULT_VENDOR, Config
from opkit.model.diagnostics import Location
from opkit.model.errors import ReadError, UsageError
from opkit.model.units import DEFAULT_UNIT, resolve_unit
from opkit.read.cmake.unknown import new_mark
from opkit.read.json_document import JsonDocument
from opkit.read.text import read_bytes


def read_presets(path: Path) -> Config:
    document = JsonDocument(path, read_bytes(path))
    variables = _variables(document)

    def units() -> tuple[str, ...]:
        listed, index = variables.get("ASCEND_COMPUTE_UNIT", ("", 0))
        try:
            names = [resolve_unit(text).name for text in listed.split(";") if text]
        except UsageError as error:
            location = document.locate("configurePresets", index, "cacheVariables", "ASCEND_COMPUTE_UNIT")
            hint = f"{error.hint} --compute-unit, or compute_units in opkit.yaml, wins over this file."
            raise ReadError(location, error.message, hint) from None
        return tuple(dict.fromkeys(names)) or (DEFAULT_UNIT,)

    return Config(variables.get("vendor_name", ("", 0))[0] or DEFAULT_VENDOR, units)


def cache_variables(path: Path) -> dict[str, str]:
    """As CMake gets them. A macro other than that of the source folder is unknown."""

    def expanded(macro: re.Match[str]) -> str:
        known = {
            "${sourceDir}": str(path.parent),
            "${sourceParentDir}": str(path.parent.parent),
            "${dollar}": "$",
        }
        return known.get(macro[0]) or new_mark(Location(path), macro[0])

    variables = _variables(JsonDocument(path, read_bytes(path)))
    return {
        name: re.sub(r"\$\w*\{\w*\}", expanded, value.replace("\0", ""))
        for name, (value, _) in variables.items()
    }


def _variables(document: JsonDocument) -> dict[str, tuple[str, int]]:
    """Those of the preset that build.sh takes, each with the index of the preset that sets it."""
    listed = document.data.get("configurePresets") if isinstance(document.data, dict) else None
    presets: list[Any] = listed if isinstance(listed, list) else []
    indexes = {
        str(preset.get("name")): index for index, preset in enumerate(presets) if isinstance(preset, dict)
    }
    pending = [indexes.pop("default" if "default" in indexes else next(iter(indexes)))] if indexes else []
    found: dict[str, tuple[Any, int]] = {}
    while pending:
        preset = presets[index := pending.pop()]
        own, inherited = preset.get("cacheVariables"), preset.get("inherits")
        for name, value in own.items() if isinstance(own, dict) else ():
            found.setdefault(name, (value.get("value") if isinstance(value, dict) else value, index))
        names = map(str, inherited if isinstance(inherited, list) else [inherited])
        pending += reversed([indexes.pop(name) for name in names if name in indexes])
    return {
        name: (str(value).upper() if isinstance(value, bool) else str(value).strip(), index)
        for name, (value, index) in found.items()
        if value is not None
    }
