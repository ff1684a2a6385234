"""Setting up clangd: a project's compile_commands.json."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from opkit.api.editor_commands import (
    CompileCommand,
    direct_commands,
    editor_folder,
    operator_commands,
    write_runtime_headers,
)
from opkit.cpu.compile.purpose import SIMULATION
from opkit.edits.changes import Change, Changes
from opkit.edits.lock import locked
from opkit.model.errors import OpkitError
from opkit.model.names import COMPILE_COMMANDS
from opkit.model.project import Operator
from opkit.model.units import UNITS, default_unit
from opkit.plan.single import plan_operator
from opkit.read.direct import direct_sources
from opkit.read.project import Project


class EditorSetup(NamedTuple):
    database: Path
    files: int
    problems: list[str]
    """For each operator that was left out, the reason."""


def set_up_clangd(
    root: Path, folders: Sequence[Path], unit: str = "", names: Sequence[str] = ()
) -> EditorSetup:
    """For the operators below these folders, or those of them that are named. Other entries stay."""
    database = root / COMPILE_COMMANDS
    write_runtime_headers()
    commands: dict[str, CompileCommand] = {}
    problems = []
    usual_unit = unit or default_unit(Project(root).config.compute_units)
    project = Project(root, unit=usual_unit)
    for folder in folders:
        for operator in _operators(project, folder, names):
            try:
                plan = plan_operator(project, operator, unit or _unit_of(project, operator), SIMULATION)
                for command in operator_commands(plan):
                    commands.setdefault(command.file, command)
            except OpkitError as error:
                problems.append(f"{operator.name}: {error}")
        for source in direct_sources(folder, root):
            commands.update((item.file, item) for item in direct_commands(source, UNITS[usual_unit]))
    if commands:
        with locked(root):
            _merge(database, commands)
    return EditorSetup(database, len(commands), problems)


def _merge(database: Path, commands: Mapping[str, CompileCommand]) -> None:
    old = database.read_bytes() if database.exists() else None
    entries = _entries(database, old)
    kept = [entry for entry in entries if entry.get("file") not in commands and not _is_outdated(entry)]
    new = json.dumps([*kept, *(command._asdict() for command in commands.values())], indent=1) + "\n"
    if new.encode() != old:
        Changes(database.parent).add([Change(database, old, new.encode())]).apply()


def _entries(database: Path, content: bytes | None) -> list[dict[str, Any]]:
    hint = "Move it away, and run `opkit clangd`."
    if database.is_symlink():
        raise OpkitError(f"{database} is a link into another build", hint)
    try:
        entries = json.loads(content or b"[]")
    except (ValueError, RecursionError) as error:
        raise OpkitError(f"{database} is not JSON: {error}", hint) from None
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise OpkitError(f"{database} is not a list of compile commands", hint)
    return entries


def _is_outdated(entry: dict[str, Any]) -> bool:
    return (
        Path(str(entry.get("directory"))).parent == editor_folder()
        and not Path(str(entry.get("file"))).exists()
    )


def _operators(project: Project, folder: Path, names: Sequence[str]) -> Iterator[Operator]:
    for found in project.folders_under(folder):
        yield from (item for item in project.read(found).operators if not names or item.name in names)


def _unit_of(project: Project, operator: Operator) -> str:
    declared = operator.definition.units
    wanted = [name for name in project.config.compute_units if name in declared]
    return default_unit(wanted or declared)
