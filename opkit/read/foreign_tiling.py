"""Tiling that lies in another operator's folder. Upstream links all tiling, so nothing declares it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path

from opkit.model.errors import ReadError
from opkit.model.operator_kinds import OperatorKind
from opkit.model.project import Folder, Operator
from opkit.read.discovery import host_folder, list_sources
from opkit.read.text import read_bytes

_MENTION = re.compile(rb"IMPL_OP(?:_OPTILING)?\s*\(\s*(\w+)")


class ForeignTiling:
    def __init__(self, folders: Callable[[], Sequence[Folder]]) -> None:
        self._folders = folders
        self._mentions = cache(_mentions)
        self._found: dict[tuple[Folder, str], list[Folder]] = {}

    def folders_of(self, operator: Operator) -> list[Folder]:
        key = operator.folder, operator.op_type
        if key not in self._found:
            self._found[key] = self._search(operator)
        return self._found[key]

    def _search(self, operator: Operator) -> list[Folder]:
        """The folder that registers its tiling, when its own does not."""
        origin, op_type = operator.folder, operator.op_type
        if "SetTiling" in operator.definition.hooks or operator.kind is OperatorKind.AI_CPU:
            return []
        if _registers(self._mentions(origin).get(op_type, ()), op_type, is_own=True):
            return []
        # A folder of the same name is another version of the operator.
        others = (folder for folder in self._folders() if folder.path.name != origin.path.name)
        usable = [folder for folder in others if folder.area in ("", origin.area)]
        usable.sort(key=lambda folder: (folder.area != origin.area, folder.category != origin.category))
        holders = (
            folder for folder in usable if _registers(self._mentions(folder).get(op_type, ()), op_type)
        )
        return list(islice(holders, 1))


def _mentions(folder: Folder) -> dict[str, list[str]]:
    """The sources that may register each op type. Reading comments out of every source would be slow."""
    found: dict[str, list[str]] = {}
    for path, content in _host_sources(folder):
        for op_type in _MENTION.findall(content):
            found.setdefault(op_type.decode(), []).append(path)
    return found


def _host_sources(folder: Folder) -> Iterator[tuple[str, bytes]]:
    # The build reports a file that cannot be read.
    for path in list_sources(host_folder(folder.path), recursive=True):
        with suppress(ReadError):
            yield path, read_bytes(path)


def _registers(paths: Sequence[str], op_type: str, *, is_own: bool = False) -> bool:
    from opkit.read.registrations import read_registrations

    for path in map(Path, paths):
        content = read_bytes(path)
        if is_own and b"\nIMPL_OP_OPTILING(%s)" % op_type.encode() in content:
            return True
        if op_type in read_registrations(path, content).tiling:
            return True
    return False
