"""The compiler's command lines, and the parts of the runtime that are compiled once for all operators."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from opkit.actions.cache import digest_of
from opkit.actions.graph import WORK, Action, Input, Trace
from opkit.actions.tools import Tools, compiler_tools, find_compiler, find_program
from opkit.cpu.compile.native import (
    ENGINE,
    FAMILIES,
    HOST_HEADERS,
    INFERENCE_SOURCES,
    KERNEL_HEADERS,
    REGISTER_HEADERS,
    RUNTIME_ROOT,
    runtime_files,
    runtime_headers,
)
from opkit.model.architectures import ARCHITECTURES
from opkit.model.errors import UsageError

STAND_INS = "opkit-cann"
HOST_PRELUDE, KERNEL_PRELUDE = "opkit/host/prelude.h", "opkit/language/prelude.h"
CORE_KIND = "opkit/language/core_kind.h"
INFERENCE_PRELUDE = "opkit/inference/prelude.h"
LENIENT_CLANG = ("-Wno-c++11-narrowing", "-Wno-register")

COMMON_FLAGS = (
    "-std=c++17",
    "-fPIC",
    "-pipe",
    "-fno-strict-aliasing",
    "-ffp-contract=off",
    "-fsigned-char",
    # A finding's calls are read from the chain of frames.
    "-fno-omit-frame-pointer",
    f"-I{RUNTIME_ROOT}",
)
_ARITHMETIC = "-fsanitize=signed-integer-overflow,integer-divide-by-zero"
_SANITIZE = ("-fsanitize=address,undefined", "-fno-sanitize=vptr", "-fno-sanitize-recover=all")
# Each access through a pointer then calls a function of `trace/pointers.cpp`.
_TRACE_POINTERS = ("-fsanitize=kernel-address", "--param=asan-instrumentation-with-call-threshold=0")
_TRACE_POINTERS_CLANG = (
    "-fsanitize=kernel-address",
    *(
        "-mllvm",
        "-asan-instrumentation-with-call-threshold=0",
        "-mllvm",
        "-asan-stack=0",
        "-mllvm",
        "-asan-globals=0",
    ),
)
_FAST = ("-O2", "-fno-math-errno")
_WORKER_SOURCES = {
    "host": ("host/*.cpp",),
    "aicpu": ("aicpu/*.cpp",),
    "launcher": ("direct/launcher_worker.cpp",),
    "kernel": ("worker/kernel_worker.cpp",),
    "inference": ("worker/inference_worker.cpp", "inference/runtime.cpp"),
}


def emulator() -> list[str]:
    """The command that runs what a cross compiler makes."""
    return shlex.split(os.environ.get("OPKIT_EMULATOR", ""))


class Dialect(NamedTuple):
    """The flags and headers with which one kind of source is compiled."""

    flags: Sequence[str]
    inputs: Mapping[str, Input]


@dataclass(eq=False)
class Compiler:
    path: str = field(default_factory=find_compiler)
    sanitize: bool = False
    coverage: bool = False
    debug: bool = False
    """Record types and variables. Lines are always recorded."""
    launcher: Sequence[str] = ()
    tools: Tools = field(init=False)

    def __post_init__(self) -> None:
        self.tools = compiler_tools(self.path)
        self._parts: dict[str, Action] = {}
        self._workers: dict[tuple[str, tuple[str, ...]], Action] = {}
        if self.coverage and self.is_clang:
            raise UsageError("coverage needs GCC", "Set CXX=g++.")

    @cached_property
    def is_clang(self) -> bool:
        return "clang" in os.path.basename(self.path) + os.path.basename(os.path.realpath(self.path))

    @property
    def _sanitizers(self) -> tuple[str, ...]:
        return _SANITIZE if self.sanitize else ()

    def companion(self, name: str) -> str:
        """A tool such as `nm` or `gcov` that goes with this compiler, its target and its version."""
        prefix, version = (re.findall(r"^(.*-)?g\+\+(-[\d.]+)?$", os.path.basename(self.path)) or [("", "")])[
            0
        ]
        return find_program(
            prefix + name + version, prefix + name, name, hint="It comes with GCC or binutils."
        )

    def tool(self, name: str, *arguments: str) -> str:
        """What a companion prints."""
        command = [self.companion(name), *arguments]
        return os.fsdecode(subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).stdout)

    @cached_property
    def host(self) -> Dialect:
        headers = runtime_headers(*HOST_HEADERS)
        return self._dialect("host", HOST_PRELUDE, [_ARITHMETIC], headers)

    @cached_property
    def inference(self) -> Dialect:
        """For code that has been retyped for symbolic sizes."""
        return self._dialect(
            "inference", INFERENCE_PRELUDE, [], runtime_headers(*HOST_HEADERS, "inference/*.h")
        )

    @cached_property
    def kernel(self) -> Callable[[int], Dialect]:
        """By architecture."""
        return cache(self._kernel_dialect)

    def worker(self, kind: str, families: tuple[str, ...] = ()) -> Action:
        """The program that loads a library of a kind, and holds the runtime for it."""
        if (kind, families) not in self._workers:
            sources = runtime_files("worker/worker.cpp", *_WORKER_SOURCES[kind])
            objects = [self.runtime_object(name) for name in sources]
            if kind == "kernel":
                objects += self.engine(families)
            self._workers[kind, families] = self.program(f"the {kind} worker", objects)
        return self._workers[kind, families]

    def engine(self, families: Sequence[str] = ()) -> list[Action]:
        """The objects that run a kernel which uses these families of APIs."""
        parts = {**ENGINE, **{name: (FAMILIES[name],) for name in families}}
        return [self._runtime_part(name, runtime_files(*patterns), _FAST) for name, patterns in parts.items()]

    def runtime_object(self, name: str) -> Action:
        """One source that is not of the engine. Little time is spent in those."""
        path = name.removeprefix(f"{RUNTIME_ROOT}/opkit/")
        included = runtime_files(*INFERENCE_SOURCES) if path == "inference/runtime.cpp" else {}
        return self._runtime_part(path, runtime_files(path), ("-O0",), included)

    def generated_object(self, name: str, text: bytes) -> Action:
        return self.plain_object(f"the {name}", ["part.cpp"], {"part.cpp": text})

    def plain_object(self, name: str, arguments: Sequence[str], inputs: Mapping[str, Input]) -> Action:
        """Of code that is not the user's, and so gets no checks."""
        command = [self.path, *COMMON_FLAGS, *arguments, "-c", "-o", "object.o"]
        inputs = {**runtime_headers("*/*.h"), **inputs}
        return Action(f"compile {name}", command, inputs, ["object.o"], self.tools, trace=Trace.HEADERS)

    def preprocess(
        self, name: str, dialect: Dialect, arguments: Sequence[str], inputs: Mapping[str, Input]
    ) -> Action:
        precompiled = [] if self.is_clang else ["-fpch-preprocess"]
        command = [self.path, *dialect.flags, *precompiled, *arguments, "-E", "-P", "-o", "kernel.i"]
        return Action(
            name,
            command,
            {**dialect.inputs, **inputs},
            ["kernel.i"],
            self.tools,
            cost=0.1,
            trace=Trace.HEADERS,
        )

    def _kernel_dialect(self, arch: int) -> Dialect:
        lenient = LENIENT_CLANG if self.is_clang else ["-fpermissive"]
        flags = [f"-D__NPU_ARCH__={arch}", "-fno-exceptions", *lenient]
        # With this, the statics of inline functions can be made local to one tiling key.
        flags += [] if self.is_clang else ["-fno-gnu-unique"]
        flags += [] if self.sanitize else ["-fwrapv"]
        if ARCHITECTURES[arch].regbase and not self.sanitize:
            flags += _TRACE_POINTERS_CLANG if self.is_clang else _TRACE_POINTERS
        headers = runtime_headers(
            *KERNEL_HEADERS, *(REGISTER_HEADERS if ARCHITECTURES[arch].vector_registers else ())
        )
        dialect = self._dialect(f"kernel {arch}", KERNEL_PRELUDE, flags, headers)
        return Dialect([*dialect.flags, "-include", CORE_KIND], dialect.inputs)

    def program(self, name: str, objects: Sequence[Action]) -> Action:
        return self._link(name, objects, ["-rdynamic", "-pthread", "-ldl", *self._sanitizers], "worker")

    def compile(
        self,
        name: str,
        dialect: Dialect,
        arguments: Sequence[str],
        inputs: Mapping[str, Input],
        kind: str = "",
    ) -> Action:
        """An object of the user's code. With coverage, its notes are the second output."""
        stem = "object"
        if self.coverage:
            # All objects write their counts into one folder.
            generated = [item for item in inputs.values() if isinstance(item, bytes)]
            stem = digest_of(repr((name, arguments, generated)).encode())[:24]
        command = [
            self.path,
            *dialect.flags,
            *(["--coverage"] if self.coverage else []),
            *arguments,
            "-c",
            "-o",
            f"{stem}.o",
        ]
        outputs = [f"{stem}.o", *([f"{stem}.gcno"] if self.coverage else [])]
        return Action(
            f"compile {name}",
            command,
            {**dialect.inputs, **inputs},
            outputs,
            self.tools,
            launcher=self.launcher,
            kind=kind,
            trace=Trace.HEADERS,
        )

    def link(self, name: str, objects: Sequence[Action]) -> Action:
        """A library for a worker, which supplies the runtime and the standard libraries."""
        # Reading the standard libraries' symbols would take most of the link's time.
        libraries = ["--coverage"] if self.coverage else ["-nodefaultlibs", "-lgcc"]
        return self._link(name, objects, ["-shared", *libraries], "library.so", cost=0.05)

    def standalone_library(self, name: str, objects: Sequence[Action]) -> Action:
        """One that any program can load."""
        counting = ["--coverage"] if self.coverage else []
        return self._link(
            name, objects, ["-shared", "-pthread", "-ldl", *self._sanitizers, *counting], "kernel.so"
        )

    def _link(
        self, name: str, objects: Sequence[Action], flags: Sequence[str], output: str, cost: float = 0.2
    ) -> Action:
        inputs = {f"{index}.o": action.output() for index, action in enumerate(objects)}
        command = [self.path, *inputs, *flags, "-o", output]
        return Action(f"link {name}", command, inputs, [output], self.tools, cost=cost, trace=Trace.LIBRARIES)

    def _dialect(self, name: str, prelude: str, flags: list[str], headers: Mapping[str, Input]) -> Dialect:
        flags = [
            *(*COMMON_FLAGS, "-O0", "-w", "-Wfatal-errors", "-fvisibility-inlines-hidden", *flags),
            *("-g" if self.debug else "-g1", f"-ffile-prefix-map={WORK}=.", *self._sanitizers),
        ]
        inputs: dict[str, Input] = {**headers, "prelude.h": f'#include "{prelude}"\n'.encode()}
        # Clang's precompiled headers hold absolute paths, and every action runs in a folder of its own.
        if not self.is_clang:
            command = [self.path, *flags, "-x", "c++-header", "prelude.h", "-o", "prelude.h.gch"]
            header = Action(
                f"precompile the {name} headers",
                command,
                inputs,
                ["prelude.h.gch"],
                self.tools,
                cost=2,
                trace=Trace.HEADERS,
            )
            inputs = {**inputs, "prelude.h.gch": header.output()}
        return Dialect([*flags, "-include", "prelude.h"], inputs)

    def _runtime_part(
        self,
        name: str,
        sources: Mapping[str, Path],
        speed: Sequence[str],
        included: Mapping[str, Path] | None = None,
    ) -> Action:
        if name not in self._parts:
            together = "".join(f'#include "{source}"\n' for source in sources).encode()
            self._parts[name] = Action(
                f"compile the runtime's {name}",
                [self.path, *COMMON_FLAGS, *speed, "-c", "part.cpp", "-o", "object.o"],
                {**runtime_headers("*/*.h"), **sources, **(included or {}), "part.cpp": together},
                ["object.o"],
                self.tools,
                cost=2,
                trace=Trace.HEADERS,
            )
        return self._parts[name]
