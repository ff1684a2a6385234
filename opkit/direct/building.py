"""A request for a direct-launch library becomes the library. `opkit compile` and `opkit.jit` share this."""

from __future__ import annotations

import logging
import os
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from opkit.actions.graph import WORK, Action
from opkit.actions.results import BuildError, Results
from opkit.actions.runner import Progress, build
from opkit.call.settings import switch
from opkit.cpu.compile.compiler import Compiler
from opkit.cpu.compile.messages import explain_failure
from opkit.cpu.compile.second_try import again_with_clang
from opkit.cpu.run.coverage import keep_notes
from opkit.direct.bisheng import Bisheng, cann_libraries, find_bisheng, with_advice
from opkit.direct.cpu import CpuBuild
from opkit.direct.settings import (
    SANITIZE_SWITCH,
    VERSION_VARIABLE,
    DirectSettings,
    kernel_type_of,
)
from opkit.model import fs
from opkit.model.errors import OpkitError, UsageError
from opkit.model.units import DEFAULT_UNIT, ComputeUnit, resolve_unit
from opkit.npu.names import device_index
from opkit.packaging.format.files import atomic_write
from opkit.plan.direct import gather
from opkit.plan.records import DirectSources

LOG_VARIABLE = "OPKIT_JIT_LOG_LEVEL"
_LOG_LEVELS = {"0": "warning", "1": "info", "2": "debug"}
_logger = logging.getLogger("opkit.jit")


class LibraryRequest(NamedTuple):
    """Empty fields leave the choice to the environment."""

    source: str | bytes
    """An absolute path, or the text itself."""
    kernel_type: str = "aiv"
    defines: tuple[tuple[str, str], ...] = ()
    include_folders: tuple[str, ...] = ()
    compute_unit: str = ""
    device: str = ""
    sanitize: bool | None = None
    version: str = ""
    lazy_runtime: bool = False
    options: tuple[str, ...] = ()
    toolkit: str = ""
    coverage_dir: str = ""


class CpuParts(NamedTuple):
    worker: Path
    compiler: Compiler


@dataclass(frozen=True)
class Built:
    path: Path
    unit: ComputeUnit
    device: str
    compiler: str
    compiled: bool
    """False when everything came from the cache."""
    sources: DirectSources
    cpu: CpuParts | None

    def copy_to(self, destination: Path) -> Path:
        """By a rename, so that a program which has loaded the old file keeps running."""
        if destination.is_dir():
            destination /= f"lib{Path(self.sources.entry).stem}.so"
        if destination.exists() and any(map(destination.samefile, self.sources.paths.values())):
            raise UsageError(f"the library would replace its own source {destination}")
        with atomic_write(destination, 0o777) as stream:
            stream.write(self.path.read_bytes())
        return destination


def build_library(request: LibraryRequest, log_level: str = "") -> Built:
    log = _Log(log_level or os.environ.get(LOG_VARIABLE, ""))
    settings = _settings(request)
    bisheng = _choose_bisheng(request)
    sources = _read_sources(request)
    name = os.path.basename(sources.entry)
    parts = None
    if bisheng:
        library = bisheng.library(name, sources, settings)
        results = _run([library], log, with_advice)
    else:
        compiler = Compiler(
            sanitize=settings.sanitize, coverage=bool(request.coverage_dir), debug=switch("OPKIT_GDB")
        )
        results = {}

        def run(targets: list[Action]) -> Results:
            # A later round finds an earlier one's work in the cache, and must not report it as cached.
            nonlocal results
            results = {**_run(targets, log, explain_failure), **results}
            return results

        build = CpuBuild(name, sources, settings, compiler)
        try:
            library, sides, compiler = build.library(run)
        except BuildError as error:
            library, sides, compiler = again_with_clang(
                error,
                compiler,
                settings.unit,
                build.texts,
                lambda clang: replace(build, compiler=clang).library(run),
            )
        run([library])
        for side in sides if compiler.coverage else ():
            keep_notes(Path(request.coverage_dir), results[side], sources.paths)
        parts = CpuParts(results[compiler.worker("launcher")].path(), compiler)
    paths = [results[library].path(), *([parts.worker] if parts else [])]
    for path in paths:
        fs.note(fs.Question.CONTENT, path)
    compiled = any(result.ran for result in results.values())
    if not compiled:
        log.write(logging.INFO, f"{name} is in the cache")
    if settings.lazy_runtime and (needed := cann_libraries(paths[0])):
        log.write(logging.WARNING, f"{name} does not load without CANN: it also needs {', '.join(needed)}")
    device = "cpu" if parts else request.device or "npu"
    return Built(paths[0], settings.unit, device, library.command[0], compiled, sources, parts)


def _settings(request: LibraryRequest) -> DirectSettings:
    return DirectSettings(
        resolve_unit(request.compute_unit or DEFAULT_UNIT),
        kernel_type_of(request.kernel_type),
        dict(request.defines),
        request.version or fs.variable(VERSION_VARIABLE),
        switch(SANITIZE_SWITCH) if request.sanitize is None else request.sanitize,
        request.lazy_runtime,
        request.options,
    )


def _choose_bisheng(request: LibraryRequest) -> Bisheng | None:
    if request.device and device_index(request.device) is None:
        if request.lazy_runtime:
            raise UsageError("a library for the CPU never needs CANN, so the lazy runtime is not for it")
        return None
    bisheng = find_bisheng(Path(request.toolkit) if request.toolkit else None)
    if bisheng is None and (request.device or request.lazy_runtime):
        raise OpkitError(
            "a library for the NPU needs bisheng or ccec, and neither a CANN toolkit nor PATH has one",
            "Source the toolkit's set_env.sh, or name the toolkit's folder.",
        )
    return bisheng


def _read_sources(request: LibraryRequest) -> DirectSources:
    for folder in request.include_folders:
        if not fs.isdir(folder):
            raise UsageError(f"the include folder {folder} does not exist")
    source = request.source if isinstance(request.source, bytes) else Path(request.source)
    return gather(source, list(map(Path, request.include_folders)), dict(request.defines))


def _run(targets: list[Action], log: _Log, explain: Callable[[BuildError], OpkitError]) -> Results:
    try:
        return build(targets, on_progress=log.progress)
    except BuildError as error:
        raise explain(error) from None


class _Log:
    """With a level, lines go to standard error. Without one, to the logger `opkit.jit`."""

    def __init__(self, level: str) -> None:
        name = _LOG_LEVELS.get(level, level.lower())
        if name not in ("", "error", *_LOG_LEVELS.values()):
            raise UsageError(f"unknown log level {level!r}", "Levels: error, warning, info, debug.")
        self.level: int = getattr(logging, name.upper()) if name else 0

    def write(self, level: int, message: str) -> None:
        if not self.level:
            _logger.log(level, "%s", message)
        elif level >= self.level:
            print(f"{logging.getLevelName(level).lower()}: {message}", file=sys.stderr)

    def progress(self, step: Progress) -> None:
        result = step.result
        if result is None:
            self.write(logging.DEBUG, shlex.join(word.replace(WORK, "$PWD") for word in step.action.command))
        elif result.ran and not result.problem:
            self.write(logging.INFO, f"{step.action.name}: {result.seconds:.1f} s, because {result.reason}")
            if result.log.strip():
                self.write(logging.WARNING, result.log.rstrip())
