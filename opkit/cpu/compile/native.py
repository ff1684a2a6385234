"""The files of the simulator's C++, and which of them a program needs."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from opkit.actions.cache import digest_of
from opkit.cpu.compile.headers import MATMUL_HEADERS
from opkit.cpu.compile.tables import generated_headers
from opkit.model.resources import PACKAGE

NATIVE = PACKAGE / "cpu/native"
RUNTIME_ROOT = "opkit-runtime"
"""The include folder below which an action finds them, as `opkit/<folder>/<file>`."""

KERNEL_HEADERS = tuple(
    f"{name}/*.h" for name in ("language", "machine", "vector", "library", "cube", "matmul", "glue")
)
REGISTER_HEADERS = ("reg/*.h", "simt/*.h")
HOST_HEADERS = ("host/*.h", "glue/[!k]*.h")
INFERENCE_SOURCES = (
    "inference/*.cpp",
    "host/context.cpp",
    "host/log.cpp",
    "host/shape_util.cpp",
    "host/types.cpp",
)
"""`inference/runtime.cpp`, and those that it includes."""

ENGINE = {
    "machine": ("machine/*.cpp",),
    "checks": ("checks/*.cpp",),
    "vector": ("vector/walk.cpp", "vector/convert.cpp", "vector/elementwise.cpp", "vector/operations.cpp"),
}
"""What every kernel needs. The files of each entry are compiled as one."""

FAMILIES = {
    "cast": "vector/cast.cpp",
    "select": "vector/select.cpp",
    "reduce": "vector/reduce.cpp",
    "rearrange": "vector/rearrange.cpp",
    "sort": "vector/sort.cpp",
    "dump": "vector/dump.cpp",
    "math": "library/math.cpp",
    "rows": "library/rows.cpp",
    "attention": "library/attention.cpp",
    "norms": "library/norms.cpp",
    "arrays": "library/arrays.cpp",
    "nz": "cube/nz.cpp",
    "cube": "cube/[!n]*.cpp",
    "matmul": "matmul/*.cpp",
    "reg": "reg/*.cpp",
    "simt": "simt/*.cpp",
    "axes": "trace/axes.cpp",
    "pointers": "trace/pointers.cpp",
    "traces": "trace/traces.cpp",
}
"""What is compiled only for a kernel that calls it. Its symbols are in the namespace `<name>_family`."""

# The prelude holds all else that kernels expect of this header. Only the included headers have stand-ins.
_KERNEL_OPERATOR = (
    f"#if {' && '.join(f'!__has_include(<{name}>)' for name in MATMUL_HEADERS)}\n"
    '#include "opkit/matmul/alias.h"\n#endif\n'
).encode()

_NEEDS = {
    "matmul": ("cube",),
    "reg": ("cast", "traces"),
    "simt": ("traces",),
    "axes": ("traces",),
    "pointers": ("traces",),
}
_MARKS = {"pointers": b"_noabort"}
"""For the families whose symbols the compiler names."""


@cache
def runtime_files(*patterns: str) -> dict[str, Path]:
    paths = (path for pattern in patterns for path in sorted(NATIVE.glob(pattern)))
    return {f"{RUNTIME_ROOT}/opkit/{path.relative_to(NATIVE).as_posix()}": path for path in paths}


@cache
def runtime_headers(*patterns: str) -> dict[str, Path | bytes]:
    """These, and the generated ones."""
    generated = {**generated_headers(), "kernel_operator.h": _KERNEL_OPERATOR}
    return {
        **runtime_files(*patterns),
        **{f"{RUNTIME_ROOT}/{name}": text for name, text in generated.items()},
    }


def runtime_digest() -> str:
    """Libraries work only with the runtime whose headers they were compiled against."""
    headers = runtime_headers("*/*.h").values()
    return digest_of(b"".join(item.read_bytes() if isinstance(item, Path) else item for item in headers))


def families_of(*compiled: Path) -> tuple[str, ...]:
    """Those whose symbols these objects or libraries name."""
    content = b"".join(path.read_bytes() for path in compiled)
    named = [
        name
        for name in FAMILIES
        if _MARKS.get(name, _mangled(("opkit", "kernel", f"{name}_family"))) in content
    ]
    needed = {*named, *(other for name in named for other in _NEEDS.get(name, ()))}
    return tuple(name for name in FAMILIES if name in needed)


def _mangled(namespaces: Iterable[str]) -> bytes:
    return "".join(f"{len(name)}{name}" for name in namespaces).encode()
