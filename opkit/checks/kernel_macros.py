"""Whether a kernel's code depends on a `DTYPE_<NAME>` macro."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from opkit.model.diagnostics import Location
from opkit.model.dtypes import DTYPES
from opkit.read.cpp.outline import Outline

MARKS = (b"DTYPE_", b"TILING_KEY_")
"""A header with none of these does not matter."""
_MACRO = re.compile(rb"(DTYPE_\w+)(?:\s*[=!]=\s*(DT_\w+))?")
# The arguments of a template, or of a macro that may pass them on to one.
_ARGUMENTS = re.compile(rb"\b(\w+(?=\s*<)|[A-Z][A-Z\d_]+)\s*[<(]([^<>;(){}]*)[>)]")
# Giving a macro a fallback, or asking whether it exists, does not use its value.
_NOT_A_USE = re.compile(rb"(?:(?:#\s*(?:define|undef|ifn?def)\s+|defined\s*\(?\s*)(?:ORIG_)?|\w(?<!ORIG_))\Z")
_KEY_TEST = re.compile(rb"TILING_KEY_(?:IS|LIST|VAR)")
_OTHER_CHOICE = re.compile(rb"ASCENDC_TPL_|switch\b|else\b(?!\s+if\s*\(\s*TILING_KEY)")


class Dependence(NamedTuple):
    location: Location
    is_certain: bool
    """False when the kernel has a branch without the macro, which may be the one that such calls take."""


class _Use(NamedTuple):
    source: Outline
    offset: int
    parameter: tuple[bytes, int] | None
    """The template and the position in its arguments, when the macro is one of them."""
    compared_with: str


class KernelMacros:
    def __init__(self, sources: Sequence[Outline]) -> None:
        """The first source is the entry file."""
        self._sources = sources
        self._uses: dict[str, list[_Use]] = {}
        self._arguments: set[tuple[tuple[bytes, int], str]] = set()
        for source in sources:
            if b"DTYPE_" in source.text:
                self._add(source)

    def dependence(self, name: str, built: str, meant: str) -> Dependence | None:
        """A use of `DTYPE_<name>` or `ORIG_DTYPE_<name>` that makes a kernel for one dtype unfit for another.

        A kernel that also instantiates the same template with the other spelt out picks it by tiling key.
        """
        macro = f"DTYPE_{name}"
        for use in self._uses.get(macro, ()):
            differs = use.compared_with in ("", DTYPES[built].enumerator, DTYPES[meant].enumerator)
            if differs and (use.parameter, DTYPES[meant].cpp) not in self._arguments:
                return Dependence(use.source.locate(use.offset), not self._may_avoid(macro, use.source))
        return None

    def _may_avoid(self, macro: str, using: Outline) -> bool:
        if any(_OTHER_CHOICE.search(source.code) for source in (self._sources[0], using)):
            return True
        branches = [part for source in self._sources for part in _KEY_TEST.split(source.text)[1:]]
        word = re.compile(re.escape(macro).encode() + rb"\b")
        return len(branches) > 1 and not all(map(word.search, branches))

    def _add(self, source: Outline) -> None:
        text, parameters = source.text, {}
        for call in _ARGUMENTS.finditer(text):
            offset = call.start(2)
            for position, argument in enumerate(call[2].split(b",")):
                parameter = (call[1], position)
                parameters[offset + argument.find(b"DTYPE_")] = parameter
                self._arguments.add((parameter, argument.strip().decode("latin-1")))
                offset += len(argument) + 1
        for macro in _MACRO.finditer(text):
            start = macro.start()
            if not _NOT_A_USE.search(text[max(0, start - 24) : start]):
                use = _Use(source, start, parameters.get(start), (macro[2] or b"").decode())
                self._uses.setdefault(macro[1].decode(), []).append(use)
