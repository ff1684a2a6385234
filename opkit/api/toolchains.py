"""From a plan to a package, with any toolchain."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from opkit.actions.graph import Action
from opkit.actions.results import BuildError, Result, Results
from opkit.actions.runner import Builder
from opkit.cann.toolkit import find_toolkit, require_toolkit
from opkit.packaging.format.manifest import PackageKind
from opkit.packaging.toolchain import BuildOptions, Toolchain
from opkit.plan.records import Plan
from opkit.read.includes.project import BuildPurpose

_TOOLCHAINS = {
    PackageKind.SOURCE: ("opkit.cann.source", "SourceToolchain"),
    PackageKind.CANN: ("opkit.cann.toolchain", "CannToolchain"),
    PackageKind.CPU: ("opkit.cpu.compile.toolchain", "CpuToolchain"),
}


def default_kind(options: BuildOptions) -> PackageKind:
    return PackageKind.CANN if find_toolkit(options.toolkit) else PackageKind.SOURCE


def toolkit_of(kind: PackageKind, options: BuildOptions) -> Path | None:
    """The root of the toolkit that builds a package, if that is known."""
    return require_toolkit(options.toolkit).root if kind is PackageKind.CANN else None


def purpose_of(kind: PackageKind) -> BuildPurpose:
    if kind is PackageKind.CPU:
        from opkit.cpu.compile.purpose import SIMULATION

        return SIMULATION
    return BuildPurpose(is_for_another_machine=kind is PackageKind.SOURCE)


def create_toolchain(kind: PackageKind, plan: Plan, options: BuildOptions) -> Toolchain:
    module, name = _TOOLCHAINS[kind]
    toolchain: Toolchain = getattr(import_module(module), name)(plan, options)
    return toolchain


def run_toolchains(toolchains: Sequence[Toolchain], builder: Builder) -> list[Results]:
    results = []
    failures: list[Result] = []
    for toolchain in toolchains:
        try:
            results.append(run_toolchain(toolchain, builder))
        except BuildError as error:
            if not builder.keep_going:
                # A toolchain may know a shorter way to say what went wrong.
                raise getattr(toolchain, "explain_failure", lambda error: error)(error) from None
            failures += error.failures
    if failures:
        raise BuildError(failures, {})
    return results


def run_toolchain(toolchain: Toolchain, builder: Builder) -> Results:
    """A toolchain that needs results to know its further actions has a method `more_targets(results)`."""
    results: dict[Action, Result] = {}
    targets = toolchain.targets
    while targets:
        # A later round finds an earlier round's work in the cache, and must not report it as cached.
        results = {**builder.run(targets), **results}
        targets = getattr(toolchain, "more_targets", lambda results: ())(results)
    return results
