"""Finding binary JSON and key ini files, those that a build would miss included."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from opkit.checks.subjects import BINARY_SUFFIX, ConfigFile
from opkit.model.errors import ReadError
from opkit.model.project import Folder, Operator
from opkit.read.text import read_bytes

if TYPE_CHECKING:
    from opkit.read.project import Project

_OPERATOR_DEPTH = 4
_ELSEWHERE_DEPTH = 8


def config_files_of(folder: Folder, operators: Sequence[Operator]) -> list[ConfigFile]:
    paths = [*_walk(str(folder.path), 0)]
    for part in ("op_host", "config"):
        paths += _walk(f"{folder.path}/{part}", _OPERATOR_DEPTH)
    return [describe_file(Path(path), folder, operators) for path in paths]


def config_files_in(folder: Path, depth: int = _ELSEWHERE_DEPTH) -> list[Path]:
    return [Path(path) for path in _walk(str(folder), depth)]


def describe_file(path: Path, folder: Folder | None, operators: Sequence[Operator]) -> ConfigFile:
    """The file with its operator: the one after which it is named, or the folder's only one."""
    named = [operator for operator in operators if path.name.startswith(f"{operator.name}_")]
    candidates = named or (operators if len(operators) == 1 else ())
    unit = path.parent.name
    best = max(candidates, key=lambda item: (len(item.name), unit in item.definition.units), default=None)
    return ConfigFile(path, folder, best)


def owner_by_type(project: Project, file: ConfigFile, op_type: str) -> ConfigFile:
    """A file that is named after none of its folder's operators belongs to the one with its op type."""
    if file.folder is None or (file.operator and file.path.name == file.operator.name + BINARY_SUFFIX):
        return file
    contents = project.read(file.folder)
    owner = next((operator for operator in contents.core_operators if operator.op_type == op_type), None)
    # With a definition unread, the file may well be that one's.
    owner = owner or (None if contents.diagnostics else file.operator)
    is_orphan = not (owner or contents.diagnostics) and os.path.isdir(file.folder.path / "op_kernel")
    return file._replace(operator=owner, is_orphan=is_orphan)


def is_config_file(path: str) -> bool:
    name = os.path.basename(path).lower()
    if name.endswith(".ini"):
        return "simplified" in name
    if name.endswith(BINARY_SUFFIX) or not name.endswith(".json"):
        return name.endswith(BINARY_SUFFIX)
    # Tuning files and msopgen's IR lie in the same folders.
    try:
        content = read_bytes(Path(path))
    except ReadError:
        return False
    return b'"op_list"' in content and b'"op_type"' in content


def _walk(folder: str, depth: int) -> Iterator[str]:
    """The depth bounds the walk, so it can follow links, as a build does."""
    pending, seen = [(folder, depth)], set()
    while pending:
        folder, depth = pending.pop()
        try:
            with os.scandir(folder) as scan:
                entries = sorted(scan, key=lambda entry: entry.name)
        except OSError as error:
            # A build would then derive other kernels than the files in there list.
            if isinstance(error, PermissionError) and "/op_host/config" in folder:
                raise
            continue
        for entry in entries:
            if entry.name.startswith("."):
                continue
            if entry.name[-4:].lower() in ("json", ".ini") and is_config_file(entry.path):
                yield entry.path
            elif depth and not entry.is_symlink():
                if entry.is_dir():
                    pending.append((entry.path, depth - 1))
            elif depth and os.path.isdir(entry.path):
                target = os.path.realpath(entry.path)
                is_loop = Path(os.path.realpath(folder)).is_relative_to(target)
                if not is_loop and (entry.name, target) not in seen:
                    seen.add((entry.name, target))
                    pending.append((entry.path, depth - 1))
