"""The PyTorch extensions of `opkit package --format wheel --torch`: one for each package."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from opkit.actions.results import Results
from opkit.actions.runner import Builder
from opkit.extension.building import find_frameworks, link_extension
from opkit.extension.sources import make_extension
from opkit.extension.wheel import wheel_addition
from opkit.model.cann_folders import host_architecture
from opkit.model.config import vendor_namespace
from opkit.model.errors import UsageError
from opkit.packaging.format.package import Package
from opkit.packaging.format.wheel import WheelAddition
from opkit.packaging.toolchain import BuildOptions
from opkit.plan.records import Plan


class TorchWheel:
    def __init__(
        self, plans: Sequence[Plan], kernels: Sequence[Path], namespace: str, options: BuildOptions
    ) -> None:
        if options.architecture not in ("", host_architecture()):
            message = (
                "the PyTorch extension is linked with this machine's torch, so it cannot be for another host"
            )
            raise UsageError(message, f"Build it on {options.architecture}.")
        if kernels and len(plans) > 1:
            raise UsageError(
                "--kernel needs one package, and this selection makes several", "Build them one by one."
            )
        self._kernels = kernels
        self._frameworks = find_frameworks()
        extensions = [
            make_extension([plan], kernels, namespace or vendor_namespace(plan.vendor)) for plan in plans
        ]
        self.warnings = [warning for extension in extensions for warning in extension.warnings]
        self.targets = [
            link_extension(item, self._frameworks, options.compiler, debug=options.debug)
            for item in extensions
        ]
        self._results: Results = {}

    def build(self, builder: Builder) -> None:
        self._results = builder.run(self.targets)

    def addition(self, place: int, package: Package) -> WheelAddition:
        return wheel_addition(
            package, self._results[self.targets[place]].path(), self._kernels, self._frameworks
        )
