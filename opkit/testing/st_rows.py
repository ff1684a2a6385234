"""The rows of upstream's system tests: CSV files for the kernel mode of CANN's test kit."""

from __future__ import annotations

import ast
import csv
import io
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from opkit.model import fs
from opkit.model.diagnostics import Location
from opkit.model.dtypes import DTYPE_ALIASES
from opkit.model.errors import ReadError
from opkit.model.units import UNITS
from opkit.read.text import read_text

_NAMES = {"inf": math.inf, "nan": math.nan, "none": None, "true": True, "false": False}
_SWITCHED_OFF = ("0", "false")


class Row(NamedTuple):
    """Cells are read when they are asked for, so that a bad one fails only its own row."""

    location: Location
    cells: Mapping[str, str]

    @property
    def name(self) -> str:
        return self.cells.get("testcase_name") or f"line{self.location.line}"

    def value(self, column: str, default: Any = ()) -> Any:
        text = self.cells.get(column, "")
        if text.isidentifier() and text.lower() not in (*_NAMES, "none", "true", "false"):
            return text
        try:
            return _literal(ast.parse(text, mode="eval").body) if text else default
        except (SyntaxError, ValueError, TypeError, RecursionError):
            raise ReadError(self.location, f"{column} is no Python literal: {text[:60]}") from None

    def item(self, column: str, index: int, default: Any = None) -> Any:
        """The last item stands for those that follow it."""
        items = self.value(column)
        if not isinstance(items, (tuple, list)):
            return items
        return items[min(index, len(items) - 1)] if items else default

    def shapes(self, side: str) -> Any:
        """Rows leave out the comma that would make a tuple of one shape."""
        shapes = self.value(f"{side}_shapes") or ()
        if isinstance(shapes, str):
            # A word such as ELEWISE leaves them to inference.
            return ()
        return (shapes,) if shapes and all(isinstance(size, int) for size in shapes) else shapes

    def dtype(self, side: str, index: int) -> Any:
        """A tuple for a list of tensors, if the row gives one for each."""
        name = self.item(f"{side}_dtypes", index)
        return DTYPE_ALIASES.get(name, name) if isinstance(name, str) else name

    def is_for(self, unit: str) -> bool:
        series = self.value("soc_series") or ()
        names = [name.lower() for name in ([series] if isinstance(series, str) else series)]
        wanted = [name for name in names if not name.startswith("-")]
        return f"-{unit}" not in names and (unit in wanted or not wanted)


def rows_of(folder: Path, unit: str) -> list[Row]:
    return [row for path in _row_files(folder, unit) for row in read_rows(path, unit)]


def _row_files(folder: Path, unit: str) -> list[Path]:
    """A file in the folder of an architecture is for that one alone."""
    architecture = UNITS[unit].architecture if unit in UNITS else None
    below = ["st", "ttk", *([f"st/{architecture.folder}"] if architecture else [])]
    return [path for name in below for path in sorted(fs.glob(folder / "tests" / name, "*.csv"))]


def read_rows(path: Path, unit: str) -> Iterator[Row]:
    """The enabled ones. A file for aclnn functions, which has other columns, gives none."""
    reader = csv.DictReader(io.StringIO(read_text(path), newline=""))
    try:
        for cells in reader:
            stripped = {name.strip(): text.strip() for name, text in cells.items() if name and text}
            row = Row(Location(path, reader.line_num), stripped)
            is_on = stripped.get("is_enabled", "").lower() not in _SWITCHED_OFF
            if {"op_name", "input_shapes"} <= stripped.keys() and is_on and row.is_for(unit):
                yield row
    except csv.Error as error:
        raise ReadError(Location(path, reader.line_num), f"this is no CSV: {error}") from None


def _literal(node: ast.expr) -> Any:
    """As `ast.literal_eval`, with `inf`, `nan` and `float('inf')`."""
    if isinstance(node, ast.Name) and node.id.lower() in _NAMES:
        return _NAMES[node.id.lower()]
    if isinstance(node, ast.Call) and ast.unparse(node.func) == "float" and len(node.args) == 1:
        return float(_literal(node.args[0]))
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return -_literal(node.operand)
    if isinstance(node, (ast.Tuple, ast.List)):
        items = [_literal(item) for item in node.elts]
        return tuple(items) if isinstance(node, ast.Tuple) else items
    if isinstance(node, ast.Dict):
        return {
            key and _literal(key): _literal(item) for key, item in zip(node.keys, node.values, strict=True)
        }
    return ast.literal_eval(node)
