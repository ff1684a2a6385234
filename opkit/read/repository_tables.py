"""The repository-wide tables of kernel options that ops-nn, ops-math and ops-cv keep."""

from __future__ import annotations

import json
from functools import cached_property
from pathlib import Path
from typing import Any

from opkit.model.diagnostics import Location
from opkit.model.errors import ReadError
from opkit.read.text import read_text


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
            "impl_mode": ",".join(modes) + ",optional" * (default in modes),
        }

    @cached_property
    def _rows(self) -> dict[str, list[dict[str, Any]]]:
        path = self._folder / "ascendc_config.json"
        rows: dict[str, list[dict[str, Any]]] = {}
        try:
            for row in json.loads(read_text(path)) if path.is_file() else ():
                rows.setdefault(row["name"], []).append(row)
        except json.JSONDecodeError as error:
            raise ReadError(Location(path, error.lineno, error.colno), f"invalid JSON: {error.msg}") from None
        except (TypeError, KeyError, ValueError, RecursionError):
            raise ReadError(Location(path), "expected a list of objects, each with a name") from None
        return rows

    @cached_property
    def _impl_modes(self) -> dict[str, list[str]]:
        path = self._folder / "all_ops_impl_mode.ini"
        pairs = (line.partition("=") for line in read_text(path).splitlines()) if path.is_file() else ()
        return {name.strip(): modes.strip().split(",") for name, _, modes in pairs if modes.strip()}
