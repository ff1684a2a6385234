"""From toolchains to packages. `opkit.package` and the finisher of a source package both go this way."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from opkit.actions.graph import Action
from opkit.actions.results import BuildError, Result, Results
from opkit.actions.runner import Builder
from opkit.packaging.format.package import Package
from opkit.packaging.toolchain import Toolchain


class Assembled(NamedTuple):
    package: Package
    """Its files lie in the cache, which may be pruned once the builder is closed."""
    results: Results


def build_packages(toolchains: Sequence[Toolchain], builder: Builder | None) -> list[Assembled]:
    """All of them, or none. Toolchains without targets need no builder."""
    results: list[Results] = []
    failures: list[Result] = []
    for toolchain in toolchains:
        try:
            results.append(_run(toolchain, builder) if builder else {})
        except BuildError as error:
            if not (builder and builder.keep_going):
                raise toolchain.explain_failure(error) from None
            failures += error.failures
    if failures:
        raise BuildError(failures, {})
    return [Assembled(toolchain.assemble(found), found) for toolchain, found in zip(toolchains, results)]


def _run(toolchain: Toolchain, builder: Builder) -> Results:
    results: dict[Action, Result] = {}
    targets = toolchain.targets()
    while targets:
        # A later round finds an earlier round's work in the cache, and must not report it as cached.
        results = {**builder.run(targets), **results}
        targets = toolchain.more_targets(results)
    return results
