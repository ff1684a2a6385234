"""A quick look at the text of the files above a folder: could they declare something for it?"""

from __future__ import annotations

import os
import re
from functools import cache
from pathlib import Path

from opkit.model.errors import ReadError
from opkit.model.limits import MAX_CMAKE_BYTES
from opkit.read.declaration import CALLS
from opkit.read.text import read_bytes

# Each pattern starts with fixed text, which makes the search several times faster.
_STARTS = (b"add_", b"npu_op_k", b"opbuild")
_CALLS = [
    re.compile(
        start
        + rb"(?:%s)\s*\("
        % b"|".join(name.encode()[len(start) :] for name in CALLS if name.encode().startswith(start))
    )
    for start in _STARTS
]
_OTHER_SIGNS = [
    re.compile(sign) for sign in (rb"_depends\b(?!_)", rb"op_host_aclnn", rb"ops_project_name\W+aclnn")
]
_INCLUDE = re.compile(rb"""include\s*\(\s*"?([^\s()"]+)""", re.IGNORECASE)


class Parents:
    def __init__(self, top: str) -> None:
        self._top = top
        self._declares = cache(self._file_declares)

    def may_declare(self, folder: str) -> bool:
        while folder != self._top:
            folder = os.path.dirname(folder)
            if self._declares(f"{folder}/CMakeLists.txt"):
                return True
        return False

    def _file_declares(self, start: str) -> bool:
        pending, seen = [start], {start}
        while pending:
            if not os.path.lexists(path := pending.pop()):
                continue
            try:
                content = read_bytes(Path(path), MAX_CMAKE_BYTES)
            except ReadError:
                return True
            if _declares(lower := content.lower()):
                return True
            for found in re.finditer(rb"include\s*\(", lower):
                if named := _INCLUDE.match(content, found.start()):
                    pending += (unseen := set(self._included(os.fsdecode(named[1]), path)) - seen)
                    seen |= unseen
        return False

    def _included(self, name: str, path: str) -> list[str]:
        """The files that it could be, whatever the variables in its name are."""
        tail = name.rpartition("}")[2].lstrip("/")
        tail = tail if "." in tail else f"{tail}.cmake"
        for base in (os.path.dirname(path), self._top, f"{self._top}/cmake"):
            if os.path.isfile(found := os.path.normpath(f"{base}/{tail}")):
                return [found]
        is_computed = "}" in name.rpartition("/")[2]
        wanted = "*.cmake" if is_computed else os.path.basename(tail)
        return [
            f"{folder}/{file}"
            for folder, _, files in os.walk(f"{self._top}/cmake")
            for file in files
            if file == wanted or (is_computed and file.endswith(".cmake"))
        ]


def _declares(text: bytes) -> bool:
    for pattern in (*_CALLS, *_OTHER_SIGNS):
        for found in pattern.finditer(text):
            line = text[max(text.rfind(end, 0, found.start()) for end in (b"\n", b"\r")) + 1 : found.start()]
            is_quoted = line.count(b'"') % 2 and pattern in _CALLS
            if (
                not line.lstrip().startswith(b"#")
                and not is_quoted
                and not _is_in_known_call(text, found.start())
            ):
                return True
    return b"\0" in text


def _is_in_known_call(text: bytes, offset: int) -> bool:
    """In the definition of a call that opkit knows, which is upstream's own way of carrying it out."""
    start = max(text.rfind(word, 0, offset) for word in (b"function(", b"macro(", b"function (", b"macro ("))
    found = re.compile(rb"\w+ ?\(\s*(\w+)").match(text, max(start, 0))
    return (
        start >= 0
        and text[max(start - 3, 0) : start] != b"end"
        and bool(found and found[1].decode() in CALLS)
    )
