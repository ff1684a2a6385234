"""The vendor and the compute units that an msopgen project keeps in `CMakePresets.json`."""

from __future__ import annotations

from pathlib import Path

from opkit.model.config import DEFAULT_VENDOR, Config
from opkit.model.errors import ReadError, UsageError
from opkit.model.units import DEFAULT_UNIT, resolve_unit
from opkit.read.json_document import JsonDocument
from opkit.read.text import read_bytes


def read_presets(path: Path) -> Config:
    document = JsonDocument(path, read_bytes(path))
    try:
        # The project's build.sh configures with this one.
        index = [preset["name"] for preset in document.data["configurePresets"]].index("default")
    except (LookupError, TypeError, ValueError):
        index = 0

    def value(name: str) -> str:
        try:
            found = document.data["configurePresets"][index]["cacheVariables"][name]
            return str((found["value"] if isinstance(found, dict) else found) or "").strip()
        except (LookupError, TypeError):
            return ""

    def units() -> tuple[str, ...]:
        try:
            names = [resolve_unit(text).name for text in value("ASCEND_COMPUTE_UNIT").split(";") if text]
        except UsageError as error:
            location = document.locate("configurePresets", index, "cacheVariables", "ASCEND_COMPUTE_UNIT")
            hint = f"{error.hint} --compute-unit, or compute_units in opkit.yaml, wins over this file."
            raise ReadError(location, error.message, hint) from None
        return tuple(dict.fromkeys(names)) or (DEFAULT_UNIT,)

    return Config(value("vendor_name") or DEFAULT_VENDOR, units)
