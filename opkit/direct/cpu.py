"""A direct-launch library for the CPU. It holds the runtime, so any program can load it."""

from __future__ import annotations

import re
from pathlib import Path

from opkit.actions.graph import Action, Input
from opkit.cpu.compile import headers
from opkit.cpu.compile.argument_lookup import declare_found_by_argument
from opkit.cpu.compile.compiler import STAND_INS, Compiler
from opkit.cpu.compile.native import families_of, runtime_files
from opkit.cpu.compile.scan import KernelText
from opkit.direct.rewrite import source_arguments, staged_inputs
from opkit.direct.settings import QUALIFIERS, VECTOR_TYPES, DirectSettings
from opkit.model.errors import BeyondCpuError
from opkit.model.kernels import NO_AUTO_SYNC
from opkit.plan.records import DirectSources

_USES_EXCEPTIONS = re.compile(r"\b(?:try|throw)\b")
_HAS_OWN_CORES = re.compile(r"__schedmode__\s*\(\s*1\s*\)")


def kernel_object(name: str, sources: DirectSources, settings: DirectSettings, compiler: Compiler) -> Action:
    if settings.kernel_type not in VECTOR_TYPES:
        message = f"a kernel of type {settings.kernel_type} uses the cube core, which the CPU runtime lacks"
        raise BeyondCpuError(message, "Build it with CANN's bisheng. A vector kernel has the type aiv.")
    texts = [content.decode("utf-8", "replace") for content in sources.contents.values()]
    inputs: dict[str, Input] = {
        **staged_inputs(sources, rewrite_launches=True),
        **runtime_files("direct/*.h"),
        **{f"{STAND_INS}/{path}": text for path, text in headers.stand_ins(texts, headers.DIRECT).items()},
        "by_argument.h": declare_found_by_argument(KernelText("\n".join(texts))).encode(),
    }
    arguments = [
        # Only on demand, because the precompiled header was made without them.
        *(["-fexceptions"] if any(map(_USES_EXCEPTIONS.search, texts)) else []),
        *settings.macro_flags(QUALIFIERS["aiv"]),
        *(f"-DOPKIT_UB_BYTES={settings.unit.sizes.ub}", f"-DOPKIT_CORES={settings.unit.sizes.vector_blocks}"),
        f"-DOPKIT_ORDERING={'Manual' if NO_AUTO_SYNC in settings.options else 'AutoSync'}",
        f"-DOPKIT_HAS_OWN_CORES={int(any(map(_HAS_OWN_CORES.search, texts)))}",
        *("-include", "opkit/direct/cpu_launch.h", "-include", "by_argument.h"),
        *("-x", "c++", *source_arguments(sources), f"-I{STAND_INS}"),
    ]
    return compiler.compile(name, compiler.kernel(settings.unit.npu_arch), arguments, inputs, "kernel")


def runtime_objects(compiler: Compiler, compiled: Path | None = None) -> list[Action]:
    """What a compiled kernel needs. Without one, what all need."""
    return [
        compiler.runtime_object("direct/runtime.cpp"),
        *compiler.engine(families_of(compiled) if compiled else ()),
    ]
