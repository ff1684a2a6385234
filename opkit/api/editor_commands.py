"""How clang reads each source and header of an operator, where they lie in the user's tree.

Links in the cache mirror the build's layout, so that an `#include` resolves as it does there.
"""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from opkit.actions.cache import cache_folder, digest_of
from opkit.actions.graph import Edited, Input
from opkit.cpu.compile import headers
from opkit.cpu.compile.compiler import (
    CORE_KIND,
    HOST_PRELUDE,
    KERNEL_PRELUDE,
    LENIENT_CLANG,
    STAND_INS,
    Compiler,
)
from opkit.cpu.compile.host import TilingClasses, build_host, host_compilation
from opkit.cpu.compile.kernel_files import KernelFiles
from opkit.cpu.compile.kernels import PLAIN_INSTANCE, declare_tiling_struct
from opkit.cpu.compile.native import RUNTIME_ROOT, runtime_headers
from opkit.cpu.compile.scan import KernelText, UnreadableNumberError
from opkit.cpu.compile.steps import run_steps
from opkit.model.operator_kinds import OperatorKind
from opkit.model.units import UNITS, ComputeUnit
from opkit.packaging.format.files import atomic_write
from opkit.plan.direct import gather
from opkit.plan.records import Plan


class CompileCommand(NamedTuple):
    """An entry of compile_commands.json."""

    directory: str
    file: str
    arguments: list[str]


def editor_folder() -> Path:
    return cache_folder() / "clangd"


def write_runtime_headers() -> None:
    contents = runtime_headers("*/*.h").items()
    _mirror(
        editor_folder(),
        {name: item.read_bytes() if isinstance(item, Path) else item for name, item in contents},
    )


def operator_commands(plan: Plan) -> Iterator[CompileCommand]:
    operator = plan.operators[0]
    if operator.kind is OperatorKind.AI_CPU:
        from opkit.cpu.compile.aicpu import aicpu_compilation

        library = plan.aicpu_libraries[0]
        compilations = {source: aicpu_compilation(plan, library, source) for source in library.sources}
    else:
        yield from _kernel_commands(plan)
        compilations = {}
    own = operator.sources
    for source in (*own.definitions, *own.tiling, *own.inference, *own.graph_headers):
        compilations.setdefault(source, host_compilation(plan, operator, source))
    for source, (arguments, inputs) in compilations.items():
        yield from _commands(
            plan.paths, [source, *plan.closure([source])], ["-include", HOST_PRELUDE, *arguments], inputs
        )


def direct_commands(source: Path, unit: ComputeUnit) -> Iterator[CompileCommand]:
    """As CUDA, the one language in which clang takes `<<<...>>>`."""
    sources = gather(source, (), {})
    texts = [content.decode(errors="replace") for content in sources.contents.values()]
    stand_ins = headers.stand_ins(texts, headers.DIRECT)
    inputs: dict[str, Input] = {f"{STAND_INS}/{name}": text for name, text in stand_ins.items()}
    arguments = [*_kernel_flags(unit, "opkit/direct/editor_prelude.h"), f"-I{STAND_INS}"]
    arguments += [
        "--cuda-host-only",
        "-nocudainc",
        "-nocudalib",
        "-Xclang",
        "-fcuda-allow-variadic-functions",
    ]
    arguments += ["-x", "cuda"]
    folder = _folder_for(source)
    _mirror(folder, inputs)
    yield CompileCommand(str(folder), str(source), [*_compiler(), *arguments, str(source)])


def _kernel_commands(plan: Plan) -> Iterator[CompileCommand]:
    """For the first kernel variant and its first tiling key."""
    operator = plan.operators[0]
    files = KernelFiles(plan, operator, operator.kernels[0])
    text = KernelText("\n".join(files.texts.values()))
    try:
        key = min(text.numbered_keys(), default=0)
    except UnreadableNumberError:
        key = 0
    classes = TilingClasses({}, {})
    if not text.registered_structs:
        # Only the host code can tell what BEGIN_TILING_DATA_DEF makes.
        classes = run_steps(build_host(Compiler(), plan, operator)).classes
    struct = "\n".join(declare_tiling_struct(operator.op_type, text, key, PLAIN_INSTANCE, classes))
    inputs = files.inputs(f"#define TILING_KEY_VAR {key}UL", struct, "")
    arguments = [*_kernel_flags(UNITS[operator.unit], KERNEL_PRELUDE), *files.arguments]
    return _commands(plan.paths, [operator.kernel_entry, *files.texts], arguments, inputs)


def _kernel_flags(unit: ComputeUnit, prelude: str) -> list[str]:
    return [f"-D__NPU_ARCH__={unit.npu_arch}", *LENIENT_CLANG, "-include", prelude, "-include", CORE_KIND]


def _compiler() -> list[str]:
    return ["clang++", "-std=c++17", "-isystem", str(editor_folder() / RUNTIME_ROOT)]


def _commands(
    paths: Mapping[str, Path], names: Sequence[str], arguments: Iterable[str], inputs: Mapping[str, Input]
) -> Iterator[CompileCommand]:
    """The first name is the source, and the others are what it includes."""
    if names[0] not in paths:
        return
    folder = _folder_for(paths[names[0]])
    _mirror(folder, {name: item for name, item in inputs.items() if not name.startswith(RUNTIME_ROOT)})
    for name in dict.fromkeys(names):
        if name in paths:
            language = "c++" if name == names[0] and not name.endswith(".h") else "c++-header"
            own = ["-iquote", posixpath.dirname(name), "-x", language, str(paths[name])]
            yield CompileCommand(str(folder), str(paths[name]), [*_compiler(), *arguments, *own])


def _folder_for(source: Path) -> Path:
    return editor_folder() / f"{source.stem}-{digest_of(os.fsencode(source))[:12]}"


def _mirror(folder: Path, inputs: Mapping[str, Input]) -> None:
    for name, item in inputs.items():
        item = item.origin if isinstance(item, Edited) else item
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(item, Path):
            path.unlink(missing_ok=True)
            path.symlink_to(item)
        elif isinstance(item, bytes) and not (path.is_file() and path.read_bytes() == item):
            with atomic_write(path) as stream:
                stream.write(item)
