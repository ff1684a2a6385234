"""A quick look at the text of the files above a folder: could they declare something for it?"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from opkit.model import fs
from opkit.model.errors import ReadError
from opkit.read.declaration import CALLS
from opkit.read.text import read_bytes

_ANY_FOLDER = "*"
_SIGNS = (
    "_modules_sources",
    "add_dependent_ops",
    "add_ops_compile",
    "opbuild",
    "add_kernel_s",
    "npu_op_kernel_",
    "op_host_aclnn",
    "_depends",
)
"""With `ops_project_name`, a part of each name that counts. Fixed text is the fastest to find."""
_OWN_MEANS = {*CALLS, "add_custom_kernel_library"}
"""Upstream's functions that carry out what the operators declare."""
_WORD = re.compile(r"[\w${}]*")
_WORD_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789_${}"


class Parents:
    def __init__(self, top: str) -> None:
        self._top = top
        self._folder_names = cache(self._find_folder_names)

    def may_declare(self, folder: str) -> bool:
        names = {_ANY_FOLDER, os.path.basename(folder).lower()}
        while folder != self._top:
            folder = os.path.dirname(folder)
            if not names.isdisjoint(self._folder_names(f"{folder}/CMakeLists.txt")):
                return True
        return False

    def _find_folder_names(self, start: str) -> set[str]:
        """Of the folders that a file, with those it includes, may declare something for."""
        names: set[str] = set()
        pending, seen = [start], {start}
        while pending and _ANY_FOLDER not in names:
            if not fs.lexists(path := pending.pop()):
                continue
            try:
                content = read_bytes(Path(path)).replace(b"\r", b"\n")
            except ReadError:
                return {_ANY_FOLDER}
            text = content.lower().decode("latin-1")
            names.update(_declared_for(text))
            for found in re.finditer(r"""include\s*\(\s*"?([^\s()"]+)""", text):
                unseen = set(self._included(os.fsdecode(content[found.start(1) : found.end()]), path)) - seen
                pending += unseen
                seen |= unseen
        return names

    def _included(self, name: str, path: str) -> list[str]:
        """The files that it could be, whatever the variables in its name are."""
        tail = name.rpartition("}")[2].lstrip("/")
        tail = tail if "." in tail else f"{tail}.cmake"
        for base in (os.path.dirname(path), self._top, f"{self._top}/cmake"):
            if fs.isfile(found := os.path.normpath(f"{base}/{tail}")):
                return [found]
        is_computed = "}" in name.rpartition("/")[2]
        return [
            f"{folder}/{file}"
            for folder, _, files in fs.walk(f"{self._top}/cmake")
            for file in files
            if file == os.path.basename(tail) or (is_computed and file.endswith(".cmake"))
        ]


def _declared_for(text: str) -> Iterator[str]:
    if "\0" in text or (
        "ops_project_name" in text and re.search(r"ops_project_name\W+aclnn|env\{ops_project_", text)
    ):
        yield _ANY_FOLDER
    for sign in _SIGNS:
        at = -1
        while (at := text.find(sign, at + 1)) >= 0:
            line = text[text.rfind("\n", 0, at) + 1 : at]
            before = line.rstrip(_WORD_CHARACTERS)
            word = line[len(before) :] + "".join(_WORD.findall(text, at, at + 80)[:1])
            after = text[(end := at - len(line) + len(before) + len(word)) : end + 80].lstrip()
            if before.lstrip().startswith("#"):
                continue
            if word.endswith("_depends"):
                yield _ANY_FOLDER if "$" in word else word.removesuffix("_depends")
            is_call = word in CALLS and after.startswith("(") and before.count('"') % 2 == 0
            if (is_call or word.startswith("op_host_aclnn")) and _enclosing_function(
                text, at
            ) not in _OWN_MEANS:
                yield _ANY_FOLDER


def _enclosing_function(text: str, offset: int) -> str:
    start = max(text.rfind(word, 0, offset) for word in ("function(", "macro(", "function (", "macro ("))
    if start < 0 or text.endswith("end", 0, start):
        return ""
    return "".join(text[start : start + 200].partition("(")[2].replace(")", " ").split()[:1])
