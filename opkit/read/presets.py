"""The vendor and the compute units that an msopgen project keeps in `CMakePresets.json`."""

from __future__ import annotations

from pathlib import Path

from opkit.model.config import Config
from opkit.model.errors import ReadError, UsageError
from opkit.model.units import resolve_unit
from opkit.read.json_document import JsonDocument
from opkit.read.text import read_bytes


def read_presets(path: Path) -> Config:
    document = JsonDocument(path, read_bytes(path))
    variables = ("configurePresets", 0, "cacheVariables")

    def value(name: str) -> str:
        try:
            found = document.data["configurePresets"][0]["cacheVariables"][name]
            return str(found["value"] if isinstance(found, dict) else found)
        except (LookupError, TypeError):
            return ""

    try:
        units = tuple(resolve_unit(text).name for text in value("ASCEND_COMPUTE_UNIT").split(";") if text)
    except UsageError as error:
        raise ReadError(
            document.locate(*variables, "ASCEND_COMPUTE_UNIT"), error.message, error.hint
        ) from None
    return Config(value("vendor_name") or Config.vendor, tuple(dict.fromkeys(units)) or Config.compute_units)
