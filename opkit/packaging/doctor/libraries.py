"""What a shared library is built for, what it needs and how it is hardened."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

from opkit.model.errors import OpkitError

_MACHINES = {"EM_X86_64": "x86_64", "EM_AARCH64": "aarch64"}
_PF_X = 1
_DF_BIND_NOW = 8
_DF_1_NOW = 1
_MAX_HEADERS = 4096


class Hardening(NamedTuple):
    relro: bool
    bind_now: bool
    no_exec_stack: bool
    stack_protector: bool
    fortify: bool
    stripped: bool


class ElfLibrary(NamedTuple):
    machine: str
    needed: tuple[str, ...]
    search_path: tuple[str, ...]
    """Its `RPATH` and `RUNPATH`."""
    hardening: Hardening

    def document(self, name: str) -> dict[str, Any]:
        return {"path": name, **self._asdict(), "hardening": self.hardening._asdict()}


def is_library(name: str) -> bool:
    return name.endswith(".so") or ".so." in name.rpartition("/")[2]


def read_library(path: Path) -> ElfLibrary:
    from elftools.elf.elffile import ELFFile

    with path.open("rb") as stream:
        try:
            return _library(ELFFile(stream))
        except Exception as error:
            # On a damaged file, pyelftools lets every kind of exception through.
            raise OpkitError(f"{path.name} is not a readable ELF library ({error})") from None


def _library(elf: Any) -> ElfLibrary:
    if max(elf.num_sections(), elf.num_segments()) > _MAX_HEADERS:
        raise ValueError("too many sections")
    segments = {segment["p_type"]: segment for segment in elf.iter_segments()}
    sections = {section["sh_type"]: section for section in elf.iter_sections()}
    tags = list(segments["PT_DYNAMIC"].iter_tags()) if "PT_DYNAMIC" in segments else []
    values = {tag["d_tag"]: tag["d_val"] for tag in tags}
    symbols = _dynamic_names(elf, sections.get("SHT_DYNSYM"))
    stack = segments.get("PT_GNU_STACK")
    hardening = Hardening(
        relro="PT_GNU_RELRO" in segments,
        bind_now="DT_BIND_NOW" in values
        or bool(values.get("DT_FLAGS", 0) & _DF_BIND_NOW or values.get("DT_FLAGS_1", 0) & _DF_1_NOW),
        no_exec_stack=stack is not None and not stack["p_flags"] & _PF_X,
        stack_protector=b"__stack_chk_fail" in symbols,
        fortify=any(name.startswith(b"__") and name.endswith(b"_chk") for name in symbols),
        stripped="SHT_SYMTAB" not in sections,
    )
    paths = [getattr(tag, kind) for tag in tags for kind in ("rpath", "runpath") if hasattr(tag, kind)]
    return ElfLibrary(
        machine=_MACHINES.get(elf["e_machine"], str(elf["e_machine"]).removeprefix("EM_").lower()),
        needed=tuple(tag.needed for tag in tags if tag["d_tag"] == "DT_NEEDED"),
        search_path=tuple(folder for path in paths for folder in path.split(":")),
        hardening=hardening,
    )


def _dynamic_names(elf: Any, table: Any) -> list[bytes]:
    """From the string table: parsing each symbol of a large library takes seconds."""
    if table is None:
        return []
    strings = table.stringtable
    elf.stream.seek(strings["sh_offset"])
    names: list[bytes] = elf.stream.read(min(strings["sh_size"], elf.stream_len)).split(b"\0")
    return names
