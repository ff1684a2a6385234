"""Whether a kernel's code depends on a `DTYPE_<NAME>` macro."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from opkit.model.diagnostics import Location
from opkit.model.dtypes import DTYPES
from opkit.model.errors import ReadError
from opkit.read.text import locate, read_bytes

_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*"([^"\n\0]+)"', re.MULTILINE)
_COMMENT_OR_STRING = re.compile(rb'"(?:[^"\\\n]|\\.)*"?|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_MACRO = re.compile(rb"(DTYPE_\w+)(?:\s*[=!]=\s*(DT_\w+))?")
_TEMPLATE = re.compile(rb"\b(\w+)\s*<([^<>;(){}]*)>")
# Giving a macro a fallback, or asking whether it exists, does not use its value.
_NOT_A_USE = re.compile(rb"(?:(?:#\s*(?:define|undef|ifn?def)\s+|defined\s*\(?\s*)(?:ORIG_)?|\w(?<!ORIG_))\Z")


class _Use(NamedTuple):
    path: Path
    content: bytes
    offset: int
    parameter: tuple[bytes, int] | None
    """The template and the position in its arguments, when the macro is one of them."""
    compared_with: str


class KernelMacros:
    def __init__(self, entry: Path, kernel_folder: Path) -> None:
        self._uses: dict[str, list[_Use]] = {}
        self._arguments: set[tuple[tuple[bytes, int], str]] = set()
        for path, content, code in _sources(entry, kernel_folder):
            if b"DTYPE_" in code:
                self._add(path, content, code)

    def dependence(self, name: str, built: str, meant: str) -> Location | None:
        """A use of `DTYPE_<name>` or `ORIG_DTYPE_<name>` that makes a kernel for one dtype unfit for another.

        A kernel that also instantiates the same template with the other spelt out picks it by tiling key.
        """
        for use in self._uses.get(f"DTYPE_{name}", ()):
            differs = use.compared_with in ("", DTYPES[built].enumerator, DTYPES[meant].enumerator)
            if differs and (use.parameter, DTYPES[meant].cpp) not in self._arguments:
                return locate(use.path, use.content, use.offset)
        return None

    def _add(self, path: Path, content: bytes, code: bytes) -> None:
        parameters = {}
        for template in _TEMPLATE.finditer(code):
            offset = template.start(2)
            for position, argument in enumerate(template[2].split(b",")):
                parameter = (template[1], position)
                parameters[offset + argument.find(b"DTYPE_")] = parameter
                self._arguments.add((parameter, argument.strip(b" \t\r\n\\").decode("latin-1")))
                offset += len(argument) + 1
        for macro in _MACRO.finditer(code):
            start = macro.start()
            if not _NOT_A_USE.search(code[max(0, start - 24) : start]):
                use = _Use(path, content, start, parameters.get(start), (macro[2] or b"").decode())
                self._uses.setdefault(macro[1].decode(), []).append(use)


def _sources(entry: Path, kernel_folder: Path) -> Iterator[tuple[Path, bytes, bytes]]:
    """The entry and the headers that it includes, each also with its comments blanked."""
    pending, seen = [entry], {os.path.realpath(entry)}
    for path in pending:
        try:
            content = read_bytes(path)
        except ReadError:
            continue
        code = _COMMENT_OR_STRING.sub(_blank_comment, content)
        yield path, content, code
        for name in map(os.fsdecode, _INCLUDE.findall(code)):
            header = next(filter(os.path.isfile, _candidates(name, path.parent, kernel_folder)), None)
            if header and os.path.realpath(header) not in seen:
                seen.add(os.path.realpath(header))
                pending.append(Path(header))


def _candidates(name: str, folder: Path, kernel_folder: Path) -> Iterator[str]:
    yield os.path.normpath(folder / name)
    yield os.path.normpath(kernel_folder / name)
    # A build stages each op_kernel under its operator's name, so `../other/x.h` means a sibling's.
    sibling, _, rest = name.lstrip("./").partition("/")
    yield os.path.normpath(kernel_folder.parent.parent / sibling / "op_kernel" / rest)


def _blank_comment(match: re.Match[bytes]) -> bytes:
    return match[0] if match[0].startswith(b'"') else b" " * len(match[0])
