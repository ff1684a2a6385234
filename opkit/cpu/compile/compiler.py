"""The compiler's command lines, and the parts of the runtime that are compiled once for all operators."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from opkit.actions.cache import digest_of
from opkit.actions.graph import WORK, Action, Input, Trace
from opkit.actions.tools import Tools, compiler_tools, find_compiler, find_program
from opkit.model.errors import UsageError
from opkit.model.resources import PACKAGE

RUNTIME_ROOT = "opkit-runtime"
STAND_INS = "opkit-cann"

_COMMON = (
    "-std=c++17",
    "-fPIC",
    "-pipe",
    "-fno-strict-aliasing",
    "-ffp-contract=off",
    "-fsigned-char",
    f"-I{RUNTIME_ROOT}",
)
_SANITIZE = ("-fsanitize=address,undefined", "-fno-sanitize=vptr", "-fno-sanitize-recover=all")
KERNEL_FOLDERS = ("language", "machine", "vector", "library")
ENGINE = tuple(f"{folder}/*.cpp" for folder in KERNEL_FOLDERS)
_WORKER_SOURCES = {
    "host": ("worker/worker.cpp", "host/*.cpp"),
    "aicpu": ("worker/worker.cpp", "aicpu/*.cpp"),
    "kernel": ("worker/*.cpp", *ENGINE),
}


@cache
def runtime_files(*patterns: str) -> dict[str, Path]:
    root = PACKAGE / "cpu/native"
    paths = (path for pattern in patterns for path in sorted(root.glob(pattern)))
    return {f"{RUNTIME_ROOT}/opkit/{path.relative_to(root).as_posix()}": path for path in paths}


def runtime_digest() -> str:
    """Libraries work only with the runtime whose headers they were compiled against."""
    return digest_of(b"".join(path.read_bytes() for path in runtime_files("*/*.h").values()))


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
        if self.coverage and self.is_clang:
            raise UsageError("coverage needs GCC", "Set CXX=g++.")

    @cached_property
    def is_clang(self) -> bool:
        return "clang" in os.path.basename(self.path) + os.path.basename(os.path.realpath(self.path))

    def companion(self, name: str) -> str:
        """A tool such as `nm` or `gcov` that goes with this compiler, its target and its version."""
        prefix, version = (re.findall(r"^(.*-)?g\+\+(-[\d.]+)?$", os.path.basename(self.path)) or [("", "")])[
            0
        ]
        return find_program(
            prefix + name + version, prefix + name, name, hint="It comes with GCC or binutils."
        )

    @cached_property
    def host(self) -> Dialect:
        headers = runtime_files("host/*.h", "glue/[!k]*.h")
        return self._dialect("host", "opkit/host/prelude.h", [], headers)

    @cached_property
    def kernel(self) -> Callable[[int], Dialect]:
        """By architecture."""
        return cache(self._kernel_dialect)

    @cached_property
    def worker(self) -> Callable[[str], Action]:
        """The program that loads a `host` or a `kernel` library and holds the runtime for it."""
        return cache(lambda kind: self.program(f"the {kind} worker", self._runtime_objects(kind)))

    def _kernel_dialect(self, arch: int) -> Dialect:
        lenient = ["-Wno-c++11-narrowing", "-Wno-register"] if self.is_clang else ["-fpermissive"]
        flags = [f"-D__NPU_ARCH__={arch}", "-fno-exceptions", *lenient]
        # With this, the statics of inline functions can be made local to one tiling key.
        flags += [] if self.is_clang else ["-fno-gnu-unique"]
        flags += [] if self.sanitize else ["-fwrapv"]
        headers = runtime_files(*(f"{folder}/*.h" for folder in (*KERNEL_FOLDERS, "glue")))
        return self._dialect(f"kernel {arch}", "opkit/language/prelude.h", flags, headers)

    def program(self, name: str, objects: Sequence[Action]) -> Action:
        inputs = {f"{index}.o": action.output() for index, action in enumerate(objects)}
        flags = ["-rdynamic", "-pthread", "-ldl", *_SANITIZE * self.sanitize]
        command = [self.path, *inputs, *flags, "-o", "worker"]
        return Action(
            f"link {name}", command, inputs, ["worker"], self.tools, cost=0.2, trace=Trace.LIBRARIES
        )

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
            *["--coverage"] * self.coverage,
            *arguments,
            "-c",
            "-o",
            f"{stem}.o",
        ]
        outputs = [f"{stem}.o", *[f"{stem}.gcno"] * self.coverage]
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
        inputs = {f"{index}.o": action.output() for index, action in enumerate(objects)}
        # Reading the standard libraries' symbols would take most of the link's time.
        libraries = ["--coverage"] if self.coverage else ["-nodefaultlibs", "-lgcc"]
        command = [self.path, "-shared", *inputs, *libraries, "-o", "library.so"]
        return Action(
            f"link {name}", command, inputs, ["library.so"], self.tools, cost=0.05, trace=Trace.LIBRARIES
        )

    def _dialect(self, name: str, prelude: str, flags: list[str], headers: Mapping[str, Path]) -> Dialect:
        flags = [
            *(*_COMMON, "-O0", "-w", "-Wfatal-errors", "-fvisibility-inlines-hidden", *flags),
            *("-g" if self.debug else "-g1", f"-ffile-prefix-map={WORK}=.", *_SANITIZE * self.sanitize),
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

    def _runtime_objects(self, kind: str) -> list[Action]:
        return [self.runtime_object(name) for name in runtime_files(*_WORKER_SOURCES[kind])]

    def runtime_object(self, name: str) -> Action:
        path = name.removeprefix(f"{RUNTIME_ROOT}/opkit/")
        speed = ["-O2", "-fno-math-errno"] if path.startswith(KERNEL_FOLDERS) else ["-O0"]
        command = [self.path, *_COMMON, *speed, "-c", name, "-o", "object.o"]
        inputs = runtime_files(path, "*/*.h")
        label = f"compile the runtime's {path}"
        return Action(label, command, inputs, ["object.o"], self.tools, cost=2, trace=Trace.HEADERS)
