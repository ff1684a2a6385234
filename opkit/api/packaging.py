"""`opkit.package`: from a project to package files."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from opkit.actions.graph import Action, in_order
from opkit.actions.results import Result
from opkit.actions.runner import Builder, Progress
from opkit.actions.tools import find_program
from opkit.api.commit import source_commit
from opkit.api.finished import Finished, FinishedPackages
from opkit.api.toolchains import default_toolchain, toolchain_named
from opkit.model.diagnostics import Diagnostic
from opkit.model.errors import UsageError
from opkit.model.names import split_commas
from opkit.model.units import unit_names
from opkit.packaging.format.manifest import Manifest
from opkit.packaging.format.package import Package
from opkit.packaging.format.run_file import write_run
from opkit.packaging.pipeline import Assembled, build_packages
from opkit.packaging.toolchain import BuildOptions
from opkit.plan.accounting import Unused
from opkit.plan.planner import make_plans
from opkit.plan.records import Plan, SkippedOperator
from opkit.plan.selection import Selection
from opkit.read.project import open_project

if TYPE_CHECKING:
    from opkit.api.torch_wheel import TorchWheel

FILE_FORMATS = ("run", "wheel")
HOSTS = ("x86_64", "aarch64")
_logger = logging.getLogger("opkit.package")

PathLike = str | os.PathLike[str]
Names = str | Iterable[str]
ProgressDisplay = Callable[[], AbstractContextManager[Callable[[Progress], None] | None]]


@dataclass(frozen=True)
class PackageRequest:
    """The options of `opkit package`. docs/building.md says what each means."""

    project: PathLike | None = None
    compute_units: Names = ()
    ops: Names = ()
    exclude: Names = ()
    categories: Names = ()
    experimental: bool = False
    module_extensions: Sequence[PathLike] = ()
    vendor: str = ""
    split_by_category: bool = False
    toolchain: str = ""
    toolkit: PathLike | None = None
    output: PathLike | None = None
    formats: Names = ()
    wheel_version: str = "0.1.0"
    torch: bool = False
    kernels: Sequence[PathLike] = ()
    debug: bool = False
    sanitize: bool = False
    binary_only: bool = False
    host_arch: str = ""
    compiler: str = ""
    ccache: bool = False
    jobs: int = 0
    keep_going: bool = False
    scheduler: str = ""
    tls_ca_file: PathLike | None = None
    tls_cert: PathLike | None = None
    tls_key: PathLike | None = None
    no_tls: bool = False


class WrittenPackage(NamedTuple):
    paths: Sequence[Path]
    manifest: Manifest
    skipped: Sequence[SkippedOperator]
    unused: Sequence[Unused]
    warnings: Sequence[Diagnostic]
    actions: int
    results: Sequence[Result]
    """Empty when the package came from the cache whole."""

    @property
    def path(self) -> Path:
        return self.paths[0]


def package(project: PathLike | None = None, **options: Any) -> list[WrittenPackage]:
    """Builds the operators of a project, and returns one record for each package that it wrote.

    The options are those of `opkit package`, as `PackageRequest` names them. It prints nothing.
    """
    return PackageJob(PackageRequest(project, **options)).run()


class PackageJob:
    """A request that has been checked and planned. Nothing is compiled or written until `run`."""

    def __init__(self, request: PackageRequest) -> None:
        self._request = request
        self._cluster = _cluster_of(request)
        self._formats = sorted(split_commas(request.formats)) or ["run"]
        options = _build_options(request)
        self.toolchain_name = request.toolchain or default_toolchain(options.toolkit)
        toolchain = toolchain_named(self.toolchain_name)
        toolchain.check(options)
        for name in self._formats:
            _require_choice("format", name, FILE_FORMATS)
        if "wheel" in self._formats and not toolchain.kind.is_compiled:
            raise UsageError("a wheel cannot hold a source package", "Build it where CANN is installed.")
        self._torch: TorchWheel | None = None
        if request.torch and not ("wheel" in self._formats and toolchain.kind.is_for_npu):
            raise UsageError(
                "--torch builds an extension into a wheel for the NPU", "Add --format wheel --toolchain cann."
            )
        if request.kernels and not request.torch:
            raise UsageError("--kernel is for the PyTorch extension", "Add --torch.")

        if request.project is not None and not os.path.isdir(request.project):
            raise UsageError(f"there is no folder {request.project}")
        if request.jobs < 0:
            raise UsageError(f"jobs is {request.jobs}", "Give 0 for the number of cores, or more.")
        units = unit_names(request.compute_units, aicpu=True)
        project = open_project(
            _path(request.project),
            extensions=[Path(os.path.abspath(folder)) for folder in request.module_extensions],
            toolkit=toolchain.toolkit_root(options),
            units=units,
        )
        self.root = project.root
        ops, exclude, categories = map(split_commas, (request.ops, request.exclude, request.categories))
        selection = Selection(units, ops, exclude, categories, request.experimental, request.vendor)
        plans, self.warnings, self.unused = make_plans(
            project, selection, toolchain.purpose(), split_by_category=request.split_by_category
        )
        sources = (path for plan in plans for path in plan.paths.values())
        self._options = replace(options, source_commit=source_commit(project.root, sources))
        self.toolchains = [toolchain(plan, self._options) for plan in plans]
        if request.torch:
            from opkit.api.torch_wheel import TorchWheel

            self._torch = TorchWheel(
                plans, [Path(path) for path in request.kernels], project.config.torch_namespace, self._options
            )
            self.warnings = [*self.warnings, *self._torch.warnings]

    @property
    def plans(self) -> list[Plan]:
        return [toolchain.plan for toolchain in self.toolchains]

    def first_actions(self) -> list[Action]:
        """Those that are known before any has run."""
        targets = [action for toolchain in self.toolchains for action in toolchain.targets()]
        return in_order([*targets, *(self._torch.targets if self._torch else ())])

    def run(
        self,
        progress: ProgressDisplay = nullcontext,
        warn: Callable[[str], None] = _logger.warning,
        *,
        needs_results: bool = False,
    ) -> list[WrittenPackage]:
        request = self._request
        folder = Path(request.output or self.root / "dist").absolute()
        settings = (self._options, self._formats, request.wheel_version)
        earlier = FinishedPackages(self.plans, "" if self._torch else self.toolchains[0].identity, settings)
        if not needs_results and (finished := earlier.recall(folder)):
            return [self._record(plan, item, []) for plan, item in zip(self.plans, finished, strict=True)]
        with ExitStack() as stack:
            built = self._build(stack, progress, warn)
            finished = [
                Finished(item.manifest, self._write(place, item, folder), len(found))
                for place, (item, found) in enumerate(built)
            ]
            earlier.remember(finished, [item.results for item in built])
        return [
            self._record(plan, item, list(assembled.results.values()))
            for plan, item, assembled in zip(self.plans, finished, built, strict=True)
        ]

    def _build(
        self, stack: ExitStack, progress: ProgressDisplay, warn: Callable[[str], None]
    ) -> list[Assembled]:
        if not any(toolchain.targets() for toolchain in self.toolchains):
            return build_packages(self.toolchains, None)
        request = self._request
        machines = stack.enter_context(self._cluster(warn))
        builder = stack.enter_context(
            Builder(jobs=request.jobs, keep_going=request.keep_going, machines=machines)
        )
        with progress() as on_progress:
            builder.on_progress = on_progress or builder.on_progress
            if self._torch:
                self._torch.build(builder)
            return build_packages(self.toolchains, builder)

    def _write(self, place: int, built: Package, folder: Path) -> list[Path]:
        paths = []
        if "wheel" in self._formats:
            from opkit.packaging.format.wheel import write_wheel

            addition = self._torch.addition(place, built) if self._torch else None
            paths.append(write_wheel(built, folder, self._request.wheel_version, addition))
        if "run" in self._formats:
            paths.append(write_run(built, folder, entry=self.toolchains[0].installer))
        return paths

    def _record(self, plan: Plan, finished: Finished, results: list[Result]) -> WrittenPackage:
        manifest, paths, actions = finished
        return WrittenPackage(paths, manifest, plan.skipped, self.unused, self.warnings, actions, results)


def _path(given: PathLike | None) -> Path | None:
    return None if given is None else Path(given)


def _require_choice(option: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise UsageError(f"there is no {option} {value!r}", f"Give {' or '.join(choices)}.")


def _build_options(request: PackageRequest) -> BuildOptions:
    if request.host_arch:
        _require_choice("host architecture", request.host_arch, HOSTS)
    return BuildOptions(
        toolkit=_path(request.toolkit),
        compiler=request.compiler,
        architecture=request.host_arch,
        debug=request.debug,
        sanitize=request.sanitize,
        binary_only=request.binary_only,
        ccache=find_program("ccache", hint="Install it, or leave out --ccache.") if request.ccache else "",
    )


def _cluster_of(request: PackageRequest) -> Callable[[Callable[[str], None]], AbstractContextManager[Any]]:
    """What connects to the machines that the request names. It gives None when it names none."""
    ca_file, certificate, key = map(_path, (request.tls_ca_file, request.tls_cert, request.tls_key))
    if not (request.scheduler or ca_file or certificate or key or request.no_tls):
        return lambda warn: nullcontext()
    from opkit.actions.remote import Connection, cluster

    connection = Connection(request.scheduler, ca_file, certificate, key, request.no_tls)
    connection.check()
    return lambda warn: cluster(connection, request.jobs, warn)
