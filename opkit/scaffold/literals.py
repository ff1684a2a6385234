"""Values and calls as C++ and Python source text."""

from __future__ import annotations

import json
import struct
from collections.abc import Sequence
from typing import Any

LINE_WIDTH = 120


def to_float32(value: float) -> float:
    return float(struct.unpack("f", struct.pack("f", value))[0])


def shortest_float32(value: float) -> float:
    """The fewest digits that give the same float32. Rounding up could carry the largest ones out of range."""
    exact = to_float32(value)
    candidates = (float(f"{exact:.{digits}g}") for digits in range(1, 10))
    return next((near for near in candidates if abs(near) < 3.4e38 and to_float32(near) == exact), exact)


def cpp_literal(value: Any) -> str:
    if isinstance(value, tuple):
        return "{" + ", ".join(map(cpp_literal, value)) + "}"
    if isinstance(value, float):
        return f"{shortest_float32(value)!r}f"
    return json.dumps(value, ensure_ascii=False)


def python_literal(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f'"{key}": {python_literal(item)}' for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(python_literal, value)) + "]"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)


def wrapped(opening: str, items: Sequence[str], closing: str) -> str:
    """A C++ list that continues under its first item, or on an indented line when that leaves no room."""
    if len(one_line := opening + ", ".join(items) + closing) < LINE_WIDTH or not items:
        return one_line
    indent = len(opening) if len(opening) <= 60 else len(opening) - len(opening.lstrip()) + 4
    lines = [opening] if indent == len(opening) else [opening, " " * indent]
    for item in [*(f"{item}, " for item in items[:-1]), items[-1] + closing]:
        if len(lines[-1]) > indent and len(lines[-1] + item) >= LINE_WIDTH:
            lines.append(" " * indent)
        lines[-1] += item
    return "\n".join(line.rstrip() for line in lines)
