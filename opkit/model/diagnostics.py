"""Findings about users' files."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import NamedTuple


class Severity(str, Enum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


class Location(NamedTuple):
    """A place in a file. Lines and columns count from 1, columns in characters."""

    path: Path
    line: int = 1
    column: int = 1

    def __str__(self) -> str:
        return f"{display_path(self.path)}:{self.line}:{self.column}"


class Related(NamedTuple):
    """A second place that explains a finding, such as the definition's line."""

    location: Location
    label: str


@dataclass(frozen=True)
class Diagnostic:
    rule: str
    severity: Severity
    location: Location
    message: str
    hint: str = ""
    related: tuple[Related, ...] = ()
    fixable: bool = False
    """Whether `opkit validate --fix` mends it."""


def display_path(path: Path) -> str:
    """The path as a user would type it: relative when it is below the current folder."""
    try:
        return str(path.relative_to(Path.cwd()))
    except ValueError:
        return str(path)
