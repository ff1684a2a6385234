"""Fails when a library uses a symbol that nothing defines. An action runs this file, so it stands alone.

It reads ELF files and loads none, so it serves cross builds too. The linker's own check would not do:
that refuses what the libraries' own dependencies define, on which upstream's code relies.
"""

from __future__ import annotations

import json
import mmap
import os
import shutil
import struct
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from glob import escape, glob
from typing import NamedTuple

REQUEST = "request.json"
CHECKED = "checked.so"
_SYMTAB, _DYNAMIC, _DYNSYM, _VERSYM = 2, 6, 11, 0x6FFFFFFF
_DT_NEEDED = 1
_LOCAL, _GLOBAL = 0, 1
_LISTED = 20


class Section(NamedTuple):
    data: bytes
    strings: bytes

    def text(self, offset: int) -> bytes:
        return self.strings[offset : self.strings.index(b"\0", offset)]


class Elf:
    """A 64-bit little-endian file, as on all of CANN's hosts. Any other file has no sections."""

    def __init__(self, path: str) -> None:
        self._sections: dict[int, Section] = {}
        with open(path, "rb") as stream:
            if stream.read(6) != b"\x7fELF\x02\x01":
                return
            with mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
                start, size, count = struct.unpack_from("<Q10xHH", data, 40)
                # A file with very many sections keeps their number in the first.
                count = count or (struct.unpack_from("<Q", data, start + 32)[0] if start else 0)
                rows = [struct.unpack_from("<4xI16xQQI", data, start + size * row) for row in range(count)]
                for kind, offset, length, link in rows:
                    if kind in (_SYMTAB, _DYNAMIC, _DYNSYM, _VERSYM):
                        _, at, extent, _ = rows[link]
                        self._sections[kind] = Section(data[offset : offset + length], data[at : at + extent])

    @property
    def has_dynamic_symbols(self) -> bool:
        return _DYNSYM in self._sections

    def needed(self) -> list[str]:
        table = self._section(_DYNAMIC)
        tags = struct.iter_unpack("<qQ", table.data)
        return [os.fsdecode(table.text(value)) for tag, value in tags if tag == _DT_NEEDED]

    def defined(self) -> set[bytes]:
        table = self._section(_DYNSYM)
        return {table.text(name) for name, info, place in _symbols(table) if place and info >> 4 != _LOCAL}

    def unbound(self) -> set[bytes]:
        """Without weak symbols, and without those with a version, which only a definition gives."""
        table = self._section(_DYNSYM if self.has_dynamic_symbols else _SYMTAB)
        versions = memoryview(self._section(_VERSYM).data).cast("H")
        return {
            table.text(name)
            for index, (name, info, place) in enumerate(_symbols(table))
            if not place and info >> 4 == _GLOBAL and not (versions and versions[index] > 1)
        }

    def _section(self, kind: int) -> Section:
        return self._sections.get(kind, Section(b"", b""))


def _symbols(table: Section) -> Iterator[tuple[int, ...]]:
    return struct.iter_unpack("<IBxH16x", table.data)


def undefined_symbols(library: Elf, folders: Sequence[str], compiler: str) -> set[bytes]:
    """What neither the libraries that it needs define, nor those that they need."""
    missing = library.unbound()
    pending = [(name, "") for name in library.needed()]
    seen: set[str] = set()
    while missing and pending:
        name, beside = pending.pop(0)
        if name not in seen:
            seen.add(name)
            for path in _copies(name, [*folders, beside], compiler):
                needed = Elf(path)
                missing -= needed.defined()
                pending += [(other, os.path.dirname(path)) for other in needed.needed()]
    return missing


def _copies(name: str, folders: Sequence[str], compiler: str) -> list[str]:
    """All count: a cross build's stubs lack the dependencies that the native libraries show."""
    paths = [os.path.join(folder, name) for folder in folders if folder]
    if not any(map(os.path.isfile, paths)):
        answer = subprocess.run([compiler, f"-print-file-name={name}"], capture_output=True).stdout
        further = [*os.environ.get("LD_LIBRARY_PATH", "").split(":"), "/usr/local/lib", "/usr/local/lib64"]
        paths = [os.fsdecode(answer.strip()), *(os.path.join(folder, name) for folder in further)]
    existing = (path for path in paths if os.path.isabs(path) and os.path.isfile(path))
    return list(dict.fromkeys(map(os.path.realpath, existing)))


def report(missing: set[bytes], sources: Mapping[str, str], folders: Sequence[str]) -> Iterator[str]:
    """`sources` names the source of each object."""
    listed = sorted(missing)[:_LISTED]
    used = {source: Elf(path).unbound() for path, source in sources.items()}
    providers = _providers(set(listed), folders)
    for symbol, readable in zip(listed, _demangled(listed)):
        users = [source for source, symbols in used.items() if symbol in symbols]
        yield f"undefined symbol {readable}"
        yield f"  used by {', '.join(users) or 'a static library'}"
        if symbol in providers:
            yield f"  Add {providers[symbol]} to host.libraries in opkit.yaml: CANN defines it there."
        else:
            yield (
                "  Name the operator that defines it in DEPENDENCIES, "
                "or add its source to shared_sources or its library to host.libraries in opkit.yaml."
            )
    if len(missing) > len(listed):
        yield f"and {len(missing) - len(listed)} more undefined symbols"


def _providers(symbols: set[bytes], folders: Sequence[str]) -> dict[bytes, str]:
    providers: dict[bytes, str] = {}
    for folder in folders:
        for path in filter(os.path.isfile, sorted(glob(f"{escape(folder)}/lib*.so"))):
            for symbol in symbols & Elf(path).defined():
                providers.setdefault(symbol, os.path.basename(path)[3:-3])
    return providers


def _demangled(symbols: Sequence[bytes]) -> list[str]:
    names = list(map(os.fsdecode, symbols))
    if program := shutil.which("c++filt"):
        lines = subprocess.run([program], input="\n".join(names), capture_output=True, text=True).stdout
        if len(lines.splitlines()) == len(names):
            return lines.splitlines()
    return names


def main(name: str) -> None:
    with open(REQUEST, encoding="utf-8") as stream:
        request = json.load(stream)
    library = Elf(name)
    if not library.has_dynamic_symbols:
        sys.exit(f"{name} is not a 64-bit ELF library")
    if missing := undefined_symbols(library, request["loaded_from"], request["compiler"]):
        sys.exit("\n".join(report(missing, request["sources"], request["linked_from"])))
    shutil.copyfile(name, CHECKED)


if __name__ == "__main__":
    main(sys.argv[1])
