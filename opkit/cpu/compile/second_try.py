"""The device's compiler is a clang, and cube and ascend950 kernels lean on what only it takes."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterable
from typing import TypeVar

from opkit.actions.results import BuildError
from opkit.cpu.compile.compiler import Compiler, emulator
from opkit.cpu.compile.sides import may_use_cube
from opkit.model.units import ComputeUnit

T = TypeVar("T")
_ONLY_CLANG_TAKES = "explicit specialization in non-namespace scope"


def again_with_clang(
    error: BuildError,
    compiler: Compiler,
    unit: ComputeUnit,
    texts: Iterable[str],
    build: Callable[[Compiler], T],
) -> T:
    """Raises `error` where clang is no help."""
    failure = error.failures[0]
    if compiler.is_clang or compiler.coverage or compiler.sanitize or emulator():
        raise error
    if failure.action.kind != "kernel" or not (unit.is_regbase or may_use_cube(texts)):
        raise error
    if not (clang := shutil.which("clang++")):
        error.hint = "If the device's compiler takes this code, install clang++: opkit then tries it too."
        raise error
    try:
        return build(Compiler(clang, debug=compiler.debug))
    except BuildError:
        if _ONLY_CLANG_TAKES in failure.raw_log:
            raise
        raise error from None
