"""A direct-launch library for the CPU. It holds the runtime, so any program can load it."""

from __future__ import annotations

import re

from opkit.actions.graph import Action, Input, Trace
from opkit.cpu.compile import headers
from opkit.cpu.compile.compiler import ENGINE, RUNTIME_ROOT, STAND_INS, Compiler, runtime_files
from opkit.cpu.compile.protocol import vector_blocks
from opkit.direct.rewrite import source_arguments, staged_inputs
from opkit.direct.settings import QUALIFIERS, VECTOR_TYPES, Settings
from opkit.model.errors import BeyondCpuError
from opkit.plan.records import DirectSources

# The prelude holds what launchers take from these.
_HEADERS = {**headers.KERNEL, "": headers.KERNEL[""] + " acl/*.h cpu_debug_launch.h"}
_USES_EXCEPTIONS = re.compile(r"\b(?:try|throw)\b")


def library(name: str, sources: DirectSources, settings: Settings, compiler: Compiler) -> Action:
    if settings.kernel_type not in VECTOR_TYPES:
        message = f"a kernel of type {settings.kernel_type} uses the cube core, which the CPU runtime lacks"
        raise BeyondCpuError(message, "Build it with CANN's bisheng. A vector kernel has the type aiv.")
    texts = [content.decode("utf-8", "replace") for content in sources.contents.values()]
    inputs: dict[str, Input] = {
        **staged_inputs(sources, rewrite_launches=True),
        **runtime_files("direct/*.h"),
        **{f"{STAND_INS}/{path}": text for path, text in headers.stand_ins(texts, _HEADERS).items()},
    }
    arguments = [
        # Only on demand, because the precompiled header was made without them.
        *["-fexceptions"] * any(map(_USES_EXCEPTIONS.search, texts)),
        *settings.macro_flags(QUALIFIERS["aiv"]),
        *(f"-DOPKIT_UB_BYTES={settings.unit.ub_bytes}", f"-DOPKIT_CORES={vector_blocks(settings.unit)}"),
        *("-include", "opkit/direct/cpu_launch.h"),
        *("-x", "c++", *source_arguments(sources), f"-I{STAND_INS}"),
    ]
    kernel = compiler.compile(name, compiler.kernel(settings.unit.npu_arch), arguments, inputs, "kernel")
    engine = [compiler.runtime_object(source) for source in runtime_files(*ENGINE)]
    objects = [kernel, _own_object(compiler, "runtime.cpp"), *engine]
    parts = {f"{index}.o": action.output() for index, action in enumerate(objects)}
    flags = ["-shared", "-pthread", "-ldl", *["-fsanitize=address,undefined"] * compiler.sanitize]
    flags += ["--coverage"] * compiler.coverage
    command = [compiler.path, *parts, *flags, "-o", "kernel.so"]
    return Action(
        f"link {name}", command, parts, ["kernel.so"], compiler.tools, cost=0.2, trace=Trace.LIBRARIES
    )


def worker(compiler: Compiler) -> Action:
    shared = compiler.runtime_object(f"{RUNTIME_ROOT}/opkit/worker/worker.cpp")
    return compiler.program("the launcher worker", [shared, _own_object(compiler, "launcher_worker.cpp")])


def _own_object(compiler: Compiler, name: str) -> Action:
    return compiler.runtime_object(f"{RUNTIME_ROOT}/opkit/direct/{name}")
