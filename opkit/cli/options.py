"""Options that several commands share."""

from __future__ import annotations

import os
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from opkit.model.units import UNITS


class Format(str, Enum):
    TEXT = "text"
    JSON = "json"


def _complete_unit(incomplete: str) -> list[str]:
    return [name for name in UNITS if name.startswith(incomplete)]


ProjectOption = Annotated[
    Path | None,
    typer.Option(
        "-C",
        "--directory",
        metavar="DIR",
        exists=True,
        file_okay=False,
        help="The project. Default: found from the current folder.",
    ),
]
FormatOption = Annotated[Format, typer.Option("--format", help="The form of the output.")]
UnitsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--compute-unit",
        "-u",
        metavar="UNIT",
        autocompletion=_complete_unit,
        help="A compute unit or a chip name. Repeat it or use commas. Default: opkit.yaml, else ascend910b.",
    ),
]
OpsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--ops", metavar="A,B", help="Only these operators, by name, op type or path, and their dependencies."
    ),
]
ExcludeOption = Annotated[
    list[str] | None, typer.Option("--exclude", metavar="A,B", help="Leave these operators out.")
]
CategoriesOption = Annotated[
    list[str] | None,
    typer.Option("--category", metavar="A,B", help="Only the operators of these categories."),
]
ExperimentalOption = Annotated[
    bool,
    typer.Option("--experimental", help="Take the operators of experimental/ in place of the main tree."),
]
ExtensionsOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--module-extension",
        metavar="DIR",
        help="Add DIR/<category>/<op>/op_host/<op>*_def*.cpp to each operator's definition.",
    ),
]
KernelsOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--kernel", metavar="LIBRARY", help="Also bind the launchers that `opkit compile` built into this."
    ),
]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Say what would be done, and do nothing.")]


def user_path(path: Path, directory: Path | None) -> Path:
    """A path argument: below `-C` where it exists there, as with git, else below the current folder."""
    if directory is not None and (directory / path).exists():
        path = directory / path
    return Path(os.path.abspath(path))
