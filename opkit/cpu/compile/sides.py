"""Which kinds of core a kernel starts. It is compiled once for each kind, as on the device."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from opkit.actions.graph import Action
from opkit.cpu.compile.compiler import Compiler

CUBE_SIDE = "-DOPKIT_CUBE_SIDE"


class Cores(NamedTuple):
    """What starts for each block that the host asks for."""

    has_cube: bool
    vectors: int


VECTOR_ONLY, CUBE_ONLY, MIXED = Cores(False, 1), Cores(True, 0), Cores(True, 2)
_OF_TYPE = {
    "AIC_ONLY": CUBE_ONLY,
    "MIX_AIC_1_0": CUBE_ONLY,
    "MIX_AIC_1_1": Cores(True, 1),
    "MIX_AIC_1_2": MIXED,
}

_CUBE_WORDS = re.compile(r"\b(?:Mmad\w*|Fixpipe|Matmul\w*|REGIST_\w+_OBJ\w*|Nd2NzParams|LoadData\w*)\b")
_CUBE_SYMBOLS = re.compile(rb"11cube_family|10copy_to_nz|13matmul_family1[01](?:iterate|open_matmul)")
_VECTOR_SYMBOLS = re.compile(rb"10VectorCall|10reg_family|11simt_family|10copy_bytes|17init_vector_queue")
_CLIENT_SYMBOL = b"12MatmulClient"


def cores_of_type(kernel_type: str) -> Cores:
    return _OF_TYPE.get(kernel_type, VECTOR_ONLY)


def may_use_cube(texts: Iterable[str]) -> bool:
    return any(map(_CUBE_WORDS.search, texts))


def cores_of_objects(vector_side: Path, cube_side: Path) -> Cores:
    """For a kernel that states no type. CANN looks at the instructions, and this at the calls."""
    vector, cube = vector_side.read_bytes(), cube_side.read_bytes()
    if _CLIENT_SYMBOL in vector:
        return MIXED
    if not _CUBE_SYMBOLS.search(cube):
        return VECTOR_ONLY
    return MIXED if _VECTOR_SYMBOLS.search(vector) else CUBE_ONLY


def seal_off(compiler: Compiler, compiled: Action, kept: Iterable[str]) -> Action:
    """Each tiling key and each side has its own version of every inline function, and none may be merged."""
    options = ["--remove-section=.group", *(f"--keep-global-symbol={symbol}" for symbol in kept)]
    return Action(
        compiled.name.replace("compile", "hide the symbols of", 1),
        [compiler.companion("objcopy"), *options, "object.o", "sealed.o"],
        {"object.o": compiled.output()},
        ["sealed.o"],
        compiler.tools,
        cost=0.02,
    )
