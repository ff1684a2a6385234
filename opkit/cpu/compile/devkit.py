"""CANN's own `matmul_tiling`, from the user's checkout of asc-devkit."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from opkit.actions.graph import Action, Input
from opkit.cpu.compile import headers
from opkit.cpu.compile.compiler import HOST_PRELUDE, STAND_INS, Compiler
from opkit.cpu.compile.native import RUNTIME_ROOT, runtime_files
from opkit.model import fs
from opkit.read.checkouts import Checkouts

_CHECKOUT = "asc-devkit"

_TILERS = re.compile(r"\b(?:MatmulApiTiling|MultiCoreMatmulTiling|BatchMatmulTiling)\b")
_SOURCES = [
    f"impl/adv_api/tiling/matmul/{name}.cpp"
    for name in ("bmm_tiling", "math_util", "matmul_tiling", "matmul_tiling_algorithm", "matmul_tiling_base")
]
_HEADERS = [
    *(f"impl/adv_api/tiling/matmul/{name}.h" for name in ("math_util", "matmul_tiling_algorithm")),
    *(f"include/adv_api/matmul/{name}.h" for name in ("bmm_tiling", "matmul_tiling", "matmul_tiling_base")),
]
_REPLACED = {
    "impl/adv_api/detail/host_log.h": b'#include "opkit/devkit/log.h"\n',
    "include/adv_api/matmul/matmul_tilingdata.h": b'#include "opkit/host/library_tiling.h"\n',
}


def canns_matmul_tiling(compiler: Compiler, named: Mapping[str, Path], texts: Iterable[str]) -> list[Action]:
    """Objects to link beside host code of these texts, if it tiles a Matmul and there is a checkout."""
    checkout = Checkouts(Path(), named).find(_CHECKOUT) if any(map(_TILERS.search, texts)) else None
    if checkout is None:
        return []
    files = {name: checkout / name for name in (*_SOURCES, *_HEADERS)}
    if not all(map(fs.isfile, files.values())):
        return []
    stand_ins = headers.stand_ins((path.read_text(errors="replace") for path in files.values()), headers.HOST)
    inputs: dict[str, Input] = {
        **{f"{_CHECKOUT}/{name}": item for name, item in (files | _REPLACED).items()},
        **{f"{STAND_INS}/{name}": text for name, text in stand_ins.items()},
        **runtime_files("devkit/*"),
    }
    flags = ["-w", "-include", HOST_PRELUDE, f"-I{_CHECKOUT}/include", f"-I{STAND_INS}"]
    commands = [["-Dmatmul_tiling=canns_matmul", f"{_CHECKOUT}/{name}"] for name in _SOURCES]
    commands.append([f"{RUNTIME_ROOT}/opkit/devkit/matmul_bridge.cpp"])
    return [compiler.plain_object(Path(words[-1]).name, [*flags, *words], inputs) for words in commands]
