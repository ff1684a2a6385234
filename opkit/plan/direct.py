"""The files of a direct-launch kernel: its source, and every header of the user's that it can reach."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from opkit.model.errors import OpkitError
from opkit.model.limits import MAX_KERNEL_HEADERS
from opkit.plan.files import Include, headers_beside, includes_in
from opkit.plan.records import DIRECT_ROOT, DirectSources
from opkit.read.text import read_bytes

_TEXT_NAME = "kernel.asc"
_ABSOLUTE_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*["<](/[^">\n\0]+)')
_MACRO_FOR_A_FILE = re.compile(rb'#[ \t]*define[ \t]+\w+[ \t]+["<]([^">\n\0]+)')


def gather(
    source: Path | bytes, include_folders: Sequence[Path], macro_values: Iterable[str] = ()
) -> DirectSources:
    search = _Search([os.path.realpath(folder) for folder in include_folders], macro_values)
    if isinstance(source, bytes):
        entry = ""
        search.follow(source, [])
    else:
        entry = os.path.join(os.path.realpath(source.parent), source.name)
        search.pending.append((entry, entry))
    search.finish()
    base = os.path.commonpath([*map(os.path.dirname, search.contents), *search.folders] or ["/"])

    def name_of(path: str) -> str:
        return os.path.normpath(os.path.join(DIRECT_ROOT, os.path.relpath(path, base)))

    contents = {name_of(path): content for path, content in search.contents.items()}
    if isinstance(source, bytes):
        contents[_TEXT_NAME] = source
    return DirectSources(
        name_of(entry) if entry else _TEXT_NAME,
        contents,
        {name_of(path): Path(found) for path, found in search.found_at.items()},
        list(map(name_of, search.folders)),
        sorted(search.absent),
    )


class _Search:
    """A file has the path that its `#include` spells and the path at which it is read. Links part them."""

    def __init__(self, folders: list[str], macro_values: Iterable[str]) -> None:
        self.folders = folders
        self.pending: list[tuple[str, str]] = []
        self.contents: dict[str, bytes] = {}
        self.found_at: dict[str, str] = {}
        self.absent: set[str] = set()
        self._macro_files = {value[1:-1] for value in macro_values if value[:1] in ('"', "<")}
        self._computing: list[list[tuple[str, str]]] = []

    def finish(self) -> None:
        while True:
            self._drain()
            # A macro that names a header may be defined in any file.
            for beside in self._computing:
                for name in sorted(self._macro_files):
                    self._resolve(Include(name, True, 0), beside)
            if not self.pending:
                return

    def follow(self, content: bytes, beside: list[tuple[str, str]]) -> None:
        self._macro_files.update(map(os.fsdecode, _MACRO_FOR_A_FILE.findall(content)))
        absolute = [Include(os.fsdecode(name), True, 0) for name in _ABSOLUTE_INCLUDE.findall(content)]
        for include in (*includes_in(content), *absolute):
            if include.name:
                self._resolve(include, beside)
            else:
                self._computing.append(beside)
                self.pending += [
                    (path, path) for folder, _ in beside for path in headers_beside(f"{folder}/")
                ]

    def _drain(self) -> None:
        while self.pending:
            spelled, actual = self.pending.pop()
            if spelled in self.contents:
                continue
            if len(self.contents) >= MAX_KERNEL_HEADERS:
                message = f"the kernel reaches more than {MAX_KERNEL_HEADERS} headers, among them {actual}"
                raise OpkitError(message, "Look for a link to a folder that holds the link.")
            self.contents[spelled] = read_bytes(Path(actual))
            self.found_at[spelled] = actual
            self.follow(self.contents[spelled], [(os.path.dirname(spelled), os.path.dirname(actual))])

    def _resolve(self, include: Include, beside: list[tuple[str, str]]) -> None:
        places = [*beside * include.quoted, *((folder, folder) for folder in self.folders)]
        for spelled, actual in [("/", "/")] if include.name.startswith("/") else places:
            candidate = os.path.join(actual, include.name)
            if os.path.isfile(candidate):
                name = os.path.normpath(os.path.join(spelled, include.name))
                if name not in self.contents:
                    same = os.path.isfile(name) and os.path.samefile(name, candidate)
                    self.pending.append((name, name if same else candidate))
                return
            self.absent.add(candidate)
