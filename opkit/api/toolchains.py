"""From a plan to a package, with any toolchain."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from opkit.actions.graph import Action
from opkit.actions.results import BuildError, Result, Results
from opkit.actions.runner import Builder
from opkit.cann.toolkit import find_toolkit, require_toolkit
from opkit.packaging.format.manifest import Kind
from opkit.packaging.toolchain import BuildOptions, Toolchain
from opkit.plan.records import Plan
from opkit.read.includes.project import BuildPurpose

_TOOLCHAINS = {
    Kind.SOURCE: ("opkit.cann.source", "SourceToolchain"),
    Kind.CANN: ("opkit.cann.toolchain", "CannToolchain"),
    Kind.CPU: ("opkit.cpu.compile.toolchain", "CpuToolchain"),
}


def default_kind(options: BuildOptions) -> Kind:
    return Kind.CANN if find_toolkit(options.toolkit) else Kind.SOURCE


def toolkit_of(kind: Kind, options: BuildOptions) -> Path | None:
    """The root of the toolkit that builds a package, if that is known."""
    return require_toolkit(options.toolkit).root if kind is Kind.CANN else None


def purpose_of(kind: Kind) -> BuildPurpose:
    if kind is Kind.CPU:
        from opkit.cpu.compile.purpose import SIMULATION

        return SIMULATION
    return BuildPurpose(is_for_another_machine=kind is Kind.SOURCE)


def create_toolchain(kind: Kind, plan: Plan, options: BuildOptions) -> Toolchain:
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
