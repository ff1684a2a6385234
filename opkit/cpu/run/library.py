"""Compiled user code, and the way from its addresses back to the user's files."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from opkit.cpu.compile import protocol
from opkit.cpu.compile.compiler import Compiler
from opkit.cpu.compile.native import RUNTIME_ROOT
from opkit.model.diagnostics import NOWHERE, Location

_BY_ADDRESS = "@"
"""In place of a file: the line is the address of an access through a raw pointer."""
_FRAME = re.compile(r"^(.*)\n(\./.*?):(\d+)", re.MULTILINE)


class Frame(NamedTuple):
    function: str
    location: Location


@dataclass(frozen=True)
class Library:
    path: Path
    worker: Path
    """The program that loads it."""
    compiler: Compiler
    sources: Mapping[str, Path]
    """Where the files are that the code names in `__FILE__`."""
    entry: str = ""
    """The kernel's function, as a debugger knows it."""

    def locate(self, record: protocol.Record) -> Location:
        """The place that a record's file and line stand for."""
        if record["file"] == _BY_ADDRESS:
            return next((frame.location for frame in self.frames([record["line"]])), NOWHERE)
        name = posixpath.normpath(record["file"] or ".")
        return NOWHERE if name == "." else Location(self.sources.get(name, Path(name)), record["line"])

    def frames(self, addresses: Sequence[int]) -> list[Frame]:
        """Those in the user's files, in the order of the addresses."""
        if not addresses:
            return []
        options = ["--inlines", "--functions", "--demangle", "--exe", str(self.path)]
        return [
            Frame(_bare_name(function), self.locate({"file": file, "line": int(line)}))
            for function, file, line in _FRAME.findall(
                self.compiler.tool("addr2line", *options, *map(hex, addresses))
            )
            if not posixpath.normpath(file).startswith((RUNTIME_ROOT, "entry.cpp"))
        ]


def _bare_name(function: str) -> str:
    count = 1
    while count:
        function, count = re.subn(r"<[^<>]*>|\([^()]*\)", "", function)
    name = function.removesuffix(" const").rpartition("::")[2].rpartition(" ")[2]
    return "the entry function" if name == "opkit_entry" else name
