"""Where an operator's compiled code comes from: its sources, or a package."""

from __future__ import annotations

import shutil
import tempfile
import weakref
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from opkit.actions.graph import Action
from opkit.actions.reads import Reads
from opkit.actions.results import BuildError
from opkit.actions.tools import find_compiler
from opkit.call.settings import Settings
from opkit.cpu.compile.compiler import Compiler
from opkit.cpu.compile.host import HostBuild, build_host
from opkit.cpu.compile.kernel_files import KernelFiles
from opkit.cpu.compile.kernels import ScannedVariant, VariantSource
from opkit.cpu.compile.messages import library_out_of_scope
from opkit.cpu.compile.native import families_of, runtime_digest
from opkit.cpu.compile.second_try import again_with_clang
from opkit.cpu.compile.steps import Steps, T, run_steps
from opkit.cpu.run.library import Library
from opkit.model import fs
from opkit.model.diagnostics import Diagnostic
from opkit.model.errors import BeyondCpuError, OpkitError, UsageError
from opkit.model.kernels import Kernel
from opkit.model.picking import only_one, with_name
from opkit.model.units import AICPU_UNIT, UNITS
from opkit.plan.records import Plan, PlannedOperator
from opkit.plan.single import Origin, plan_folder

if TYPE_CHECKING:
    from opkit.cpu.inference.building import Derived
    from opkit.cpu.inference.subject import Subject


class Program(Protocol):
    operator: PlannedOperator

    def refreshed(self) -> Program:
        """Itself, or its successor when its files have changed."""

    def host(self) -> Library: ...

    def tiling_keys(self, variant: Kernel) -> Collection[int]:
        """Empty when the kernel does not look at the key. It is then built as key 0."""

    def notes(self, variant: Kernel) -> Iterable[Diagnostic]: ...

    def has_deterministic_form(self, variant: Kernel) -> bool:
        """Whether it can build other code of the kernel for deterministic mode."""

    def kernel(self, variant: Kernel, key: int, deterministic: bool = False) -> Library: ...


class SourceProgram:
    """Builds each library when a call first needs it."""

    def __init__(self, origin: Origin, settings: Settings, *, debug: bool = False) -> None:
        from opkit.cpu.compile.purpose import SIMULATION

        self.origin, self.settings = origin, settings
        self.reads = Reads()
        with self.reads.recording():
            self.plan = plan_folder(origin, SIMULATION)
            self.compiler = Compiler(find_compiler(), settings.sanitize, bool(settings.coverage_dir), debug)
        self.operator = self.plan.operators[0]
        self._host: tuple[HostBuild, Library] | None = None
        self._scans: dict[tuple[str, bool], ScannedVariant] = {}
        self._kernels: dict[object, Library] = {}
        self._inferences: dict[str, Derived] = {}
        self._failures: dict[object, OpkitError] = {}

    def refreshed(self) -> SourceProgram:
        return (
            self
            if self.reads.hold()
            else SourceProgram(self.origin, self.settings, debug=self.compiler.debug)
        )

    def host(self) -> Library:
        return self._host_build()[1]

    def tiling_keys(self, variant: Kernel) -> Collection[int]:
        return self._scan(variant).instances

    def notes(self, variant: Kernel) -> Iterable[Diagnostic]:
        return self._scan(variant).notes

    def has_deterministic_form(self, variant: Kernel) -> bool:
        return self._scan(variant).source.files.has_deterministic_form

    def kernel(self, variant: Kernel, key: int, deterministic: bool = False) -> Library:
        deterministic = deterministic and self.has_deterministic_form(variant)
        part = (variant.name, key, deterministic)
        if part not in self._kernels:
            scanned = self._scan(variant, deterministic)
            try:
                self._kernels[part] = self._build_kernel(part, scanned, key)
            except BuildError as error:
                self._kernels[part] = self._build_with_clang(part, scanned, key, error)
        return self._kernels[part]

    def _build_kernel(self, part: object, scanned: ScannedVariant, key: int) -> Library:
        classes = self._host_build()[0].classes

        def steps() -> Steps[Library]:
            objects: dict[int, list[Action]] = {}
            # The compiler drops the code of other keys from this one, and that code must count as missed.
            for each in (key, *(scanned.instances if self.compiler.coverage else ())):
                objects[each] = scanned.compile(each, classes, (yield from scanned.cores(each, classes)))
            sides = objects[key]
            name = f"{scanned.source.files.variant.name}, tiling key {key}"
            library = self.compiler.link(name, scanned.sealed(key, sides) if sides[1:] else sides)
            return (yield from self._library(library, "kernel", list(chain(*objects.values()))))

        return replace(self._run(part, steps()), entry=scanned.function)

    def _build_with_clang(
        self, part: object, scanned: ScannedVariant, key: int, error: BuildError
    ) -> Library:
        files = scanned.source.files

        def build(clang: Compiler) -> Library:
            return self._build_kernel(
                (part, clang.path), replace(scanned, source=VariantSource(clang, files)), key
            )

        return again_with_clang(error, self.compiler, UNITS[self.operator.unit], files.texts.values(), build)

    def aicpu_kernel(self) -> Library:
        from opkit.cpu.compile.aicpu import build_aicpu_kernel

        if (AICPU_UNIT, 0) not in self._kernels:
            library = build_aicpu_kernel(self.compiler, self.plan, self.plan.aicpu_libraries[0])
            self._kernels[AICPU_UNIT, 0] = self._run(AICPU_UNIT, self._library(library, AICPU_UNIT, []))
        return self._kernels[AICPU_UNIT, 0]

    def inference(self, subject: Subject) -> Derived:
        """The operator's shapes and dtypes, for symbolic sizes."""
        from opkit.cpu.inference.building import derive

        part = repr((subject.settings, subject.takes_other_dtypes))
        if part not in self._inferences:
            plain = (
                Compiler(self.compiler.path)
                if self.compiler.sanitize or self.compiler.coverage
                else self.compiler
            )
            derived = self._inferences[part] = self._run(
                part, derive(plain, self.plan, self.operator, subject)
            )
            with self.reads.recording():
                _note_files(derived.library)
        return self._inferences[part]

    def _scan(self, variant: Kernel, deterministic: bool = False) -> ScannedVariant:
        part = (variant.name, deterministic)
        if part not in self._scans:
            files = KernelFiles(self.plan, self.operator, variant, deterministic)
            self._scans[part] = self._run(part, VariantSource(self.compiler, files).scan())
        return self._scans[part]

    def _host_build(self) -> tuple[HostBuild, Library]:
        def steps() -> Steps[tuple[HostBuild, Library]]:
            built = yield from build_host(self.compiler, self.plan, self.operator)
            return built, (yield from self._library(built.library, "host", []))

        try:
            self._host = self._host or self._run(None, steps())
        except BuildError as error:
            raise library_out_of_scope(self.plan, self.operator) or error from None
        return self._host

    def _run(self, part: object, steps: Steps[T]) -> T:
        """Remembers failures, which the cache does not: every case of a test would compile again."""
        if part not in self._failures:
            try:
                with self.reads.recording():
                    return run_steps(steps)
            except OpkitError as error:
                self._failures[part] = error
        raise self._failures[part].with_traceback(None)

    def _library(self, library: Action, kind: str, objects: list[Action]) -> Steps[Library]:
        # The parts that every worker of the kind has are compiled beside the user's code.
        results = yield [library, *self.compiler.worker(kind).needs, *objects]
        worker = yield from _worker_for(self.compiler, kind, results[library].path())
        if self.settings.coverage_dir:
            from opkit.cpu.run.coverage import keep_notes

            for compiled in objects or library.needs:
                keep_notes(Path(self.settings.coverage_dir), results[compiled], self.plan.paths)
        built = Library(results[library].path(), worker, self.compiler, self.plan.paths)
        _note_files(built)
        return built


class PackageProgram:
    """An operator of a package that `--toolchain cpu` made, or of the folder in which one is installed."""

    def __init__(self, path: Path, op: str, unit: str) -> None:
        from opkit.cpu.compile import toolchain
        from opkit.model.cann_folders import host_architecture
        from opkit.packaging.format import layout
        from opkit.packaging.format.files import read_json
        from opkit.packaging.format.unpack import unpack
        from opkit.packaging.format.verify import require_intact

        self._origin = (path, op, unit)
        self._reads = Reads()
        self._reads.note(fs.Question.CONTENT, str(path / layout.MANIFEST if path.is_dir() else path))
        self.folder = path
        if not path.is_dir():
            scratch = tempfile.mkdtemp(prefix="opkit-")
            weakref.finalize(self, shutil.rmtree, scratch, ignore_errors=True)
            self.folder = unpack(path, Path(scratch))[0]
        manifest = require_intact(self.folder)
        rebuild = "Build it here with `opkit package --toolchain cpu`, or load the operator's folder."
        if manifest.kind.is_for_npu or manifest.architecture != host_architecture():
            raise UsageError(f"{path} is a {manifest.label}, which this CPU cannot run", rebuild)
        runtime = read_json(self.folder / toolchain.RUNTIME_FILE)
        if runtime["headers"] != runtime_digest():
            raise OpkitError(
                f"{path} was built for the CPU runtime {runtime['headers'][:12]} "
                f"of opkit {manifest.opkit_version}, "
                f"and this one is {runtime_digest()[:12]}",
                rebuild,
            )
        self.compiler = Compiler(sanitize=runtime["sanitize"])
        plan = Plan.from_json((self.folder / toolchain.PLAN_FILE).read_text(encoding="utf-8"), Path)
        self.operator = _packaged_operator(plan, path, op, unit)
        self._host = self.folder / toolchain.host_library_file(self.operator)
        self._descriptions = {
            variant.name: self.folder / toolchain.kernel_description_file(self.operator, variant)
            for variant in self.operator.kernels
        }
        self._workers: dict[Path, Path] = {}

    def refreshed(self) -> Program:
        return self if self._reads.hold() else PackageProgram(*self._origin)

    def host(self) -> Library:
        return self._library(self._host, "host")

    def tiling_keys(self, variant: Kernel) -> Collection[int]:
        from opkit.packaging.format.files import read_json

        return [item["tilingKey"] for item in read_json(self._descriptions[variant.name])["kernelList"]]

    def notes(self, variant: Kernel) -> Iterable[Diagnostic]:
        return ()

    def has_deterministic_form(self, variant: Kernel) -> bool:
        return False

    def kernel(self, variant: Kernel, key: int, deterministic: bool = False) -> Library:
        from opkit.cpu.compile.toolchain import LACKS_DETERMINISTIC_FORM
        from opkit.packaging.format.files import read_json

        if deterministic and LACKS_DETERMINISTIC_FORM in read_json(self._descriptions[variant.name]):
            message = f"this package has no kernel of {self.operator.op_type} for deterministic mode"
            raise BeyondCpuError(message, "Load the operator's folder.")
        return self._library(self._descriptions[variant.name].with_suffix(".o"), "kernel")

    def _library(self, path: Path, kind: str) -> Library:
        if path not in self._workers or not self._workers[path].exists():
            self._workers[path] = run_steps(_worker_for(self.compiler, kind, path))
        return Library(path, self._workers[path], self.compiler, {})


def _note_files(library: Library) -> None:
    """The cache may be pruned."""
    for path in (library.path, library.worker):
        fs.note(fs.Question.KIND, path)


def _worker_for(compiler: Compiler, kind: str, library: Path) -> Steps[Path]:
    worker = compiler.worker(kind, families_of(library))
    return (yield [worker])[worker].path()


def _packaged_operator(plan: Plan, path: Path, op: str, unit: str) -> PlannedOperator:
    unit = unit or plan.units[0]
    if unit not in plan.units:
        raise UsageError(f"{path} has no kernels for {unit}", f"It is for {', '.join(plan.units)}.")
    operators = [operator for operator in plan.core_operators if operator.unit == unit]
    return only_one(op, with_name(op, operators), operators, path)
