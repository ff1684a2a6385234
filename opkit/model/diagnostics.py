"""The one type of finding, whether it is about a file, a run, a package or a machine."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple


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


NOWHERE = Location(Path())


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
    block: int | None = None
    """The first block of a kernel in which it happened."""
    count: int = 1

    @property
    def path(self) -> Path | None:
        return None if self.location == NOWHERE else self.location.path

    @property
    def line(self) -> int:
        return 0 if self.location == NOWHERE else self.location.line

    def __str__(self) -> str:
        place = f"{display_path(self.path)}:{self.line}: " if self.path else ""
        block = "" if self.block is None else f"block {self.block}: "
        times = f" ({self.count} times)" if self.count > 1 else ""
        related = "".join(f"\n  {display_path(at.path)}:{at.line}: {label}" for at, label in self.related)
        return f"{place}{self.severity.value}[{self.rule}]: {block}{self.message}{times}{related}"

    def document(self, *, absolute: bool = False) -> dict[str, Any]:
        of_a_run = {} if self.block is None else {"block": self.block, "count": self.count}
        return {
            "rule": self.rule,
            "severity": self.severity.value,
            **_place_document(self.location, absolute),
            "message": self.message,
            "hint": self.hint,
            "related": [
                {**_place_document(location, absolute), "label": label} for location, label in self.related
            ],
            "fixable": self.fixable,
            **of_a_run,
        }

    @staticmethod
    def from_document(document: dict[str, Any]) -> Diagnostic:
        return Diagnostic(
            document["rule"],
            Severity(document["severity"]),
            _place_from(document),
            document["message"],
            document["hint"],
            tuple(Related(_place_from(item), item["label"]) for item in document["related"]),
            document["fixable"],
            document.get("block"),
            document.get("count", 1),
        )


def unplaced(rule: str, severity: Severity, message: str) -> Diagnostic:
    return Diagnostic(rule, severity, NOWHERE, message)


def _place_document(location: Location, absolute: bool) -> dict[str, Any]:
    if location == NOWHERE:
        return dict.fromkeys(("path", "line", "column"))
    path = str(location.path.absolute()) if absolute else display_path(location.path)
    return {"path": path, "line": location.line, "column": location.column}


def _place_from(document: dict[str, Any]) -> Location:
    if document["path"] is None:
        return NOWHERE
    return Location(Path(document["path"]), document["line"], document["column"])


def display_path(path: Path) -> str:
    """The path as a user would type it: relative when it is below the current folder."""
    try:
        return str(path.relative_to(Path.cwd()))
    except ValueError:
        return str(path)
