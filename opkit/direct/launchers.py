"""The launchers of a library, as the compiler described them in cpu/native/direct/launcher.h."""

from __future__ import annotations

import re
import struct
from typing import NamedTuple

_RECORD = re.compile(rb"\x7fopkit-launcher\x01(.)\0\0\0", re.DOTALL)
_TYPE = struct.Struct("=ccxxI")
_KINDS = {"i": "int", "u": "uint", "f": "float", "g": "bfloat"}


class LauncherParameter(NamedTuple):
    name: str
    passing: str
    """`=` for a value, `*` for a pointer, `c` for a pointer to const."""
    kind: str
    """Of the value or of what is pointed to: a key of `_KINDS`, `b` bool, `v` void or `o` any other."""
    size: int

    @property
    def is_stream(self) -> bool:
        return self.name == "@"

    @property
    def dtype(self) -> str:
        """As NumPy names it. Empty when the type is not a number."""
        return (
            f"{_KINDS[self.kind]}{8 * self.size}"
            if self.kind in _KINDS
            else ("bool" if self.kind == "b" else "")
        )


class Launcher(NamedTuple):
    name: str
    result: LauncherParameter
    parameters: tuple[LauncherParameter, ...]

    @property
    def symbol(self) -> str:
        """A `void(void** arguments, void* result)` that calls it."""
        return f"opkit_call_{self.name}"


def read_launchers(library: bytes) -> dict[str, Launcher]:
    """From the file's bytes: loading a device library needs CANN."""
    launchers = {}
    for found in _RECORD.finditer(library):
        count = found[1][0]
        end = found.end() + count * _TYPE.size
        names = library[end : library.index(b"\0", end)].decode().split(",") + [""] * count
        result, *parameters = (
            LauncherParameter(names[index] or f"argument {index}", passing.decode(), kind.decode(), size)
            for index, (passing, kind, size) in enumerate(_TYPE.iter_unpack(library[found.end() : end]))
        )
        launchers[result.name] = Launcher(result.name, result, tuple(parameters))
    return launchers
