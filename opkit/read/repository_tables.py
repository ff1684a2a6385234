"""The repository-wide tables of kernel options that ops-nn, ops-math and ops-cv keep."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import Any

from opkit.model import fs
from opkit.model.errors import ReadError
from opkit.read.json_document import JsonDocument
from opkit.read.text import read_bytes, read_text

_FIELDS: dict[str, tuple[type, ...]] = {
    "name": (str,),
    "compute_units": (list,),
    "compile_options": (dict, list),
}


class RepositoryTables:
    def __init__(self, root: Path) -> None:
        self._folder = root / "scripts" / "kernel" / "binary_config"

    def options(self, op_type: str, unit: str) -> dict[str, Any]:
        """`auto_sync` and `compile_options`, and an `impl_mode` list with the default mode first."""
        row = next((row for row in self._rows.get(op_type, ()) if unit in row.get("compute_units", ())), {})
        auto_sync, options = row.get("auto_sync", True), row.get("compile_options", ())
        default = str(row.get("impl_mode") or "high_performance").split(",")[0]
        modes = sorted(self._impl_modes.get(op_type, ["high_performance"]), key=lambda mode: mode != default)
        return {
            "auto_sync": bool(auto_sync.get(unit, True) if isinstance(auto_sync, dict) else auto_sync),
            "compile_options": tuple(
                map(str, options.get(unit, ()) if isinstance(options, dict) else options)
            ),
            "impl_mode": ",".join(modes) + (",optional" if default in modes else ""),
        }

    @cached_property
    def _rows(self) -> dict[str, list[dict[str, Any]]]:
        path = self._folder / "ascendc_config.json"
        rows: dict[str, list[dict[str, Any]]] = {}
        if not fs.isfile(path):
            return rows
        document = JsonDocument(path, read_bytes(path))
        for index, row in enumerate(document.data if isinstance(document.data, list) else [None]):
            if not isinstance(row, dict) or not all(
                isinstance(row.get(key, kinds[0]()), kinds) for key, kinds in _FIELDS.items()
            ):
                raise ReadError(
                    document.locate(index), "expected an object with a name and lists of units and options"
                )
            rows.setdefault(row.get("name", ""), []).append(row)
        return rows

    @cached_property
    def _impl_modes(self) -> dict[str, list[str]]:
        path = self._folder / "all_ops_impl_mode.ini"
        pairs = (line.partition("=") for line in read_text(path).splitlines()) if fs.isfile(path) else ()
        return {name.strip(): modes.strip().split(",") for name, _, modes in pairs if modes.strip()}
