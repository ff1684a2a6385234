"""The `source` toolchain: all that can be made without CANN, and what finishes the build where CANN is."""

from __future__ import annotations

import json
from pathlib import Path

from opkit.actions.results import Results
from opkit.cann.kernel_options import sort_options
from opkit.model.errors import UsageError
from opkit.model.operator_kinds import OperatorKind
from opkit.packaging.format import layout
from opkit.packaging.format.files import Content, read_json
from opkit.packaging.format.manifest import PackageKind, manifest_of, read_manifest
from opkit.packaging.format.metadata import metadata_files
from opkit.packaging.format.package import Package, seal
from opkit.packaging.toolchain import BuildOptions, Toolchain
from opkit.plan.records import Plan

_PLAN = f"{layout.SOURCE_FOLDER}/plan.json"
_OPTIONS = f"{layout.SOURCE_FOLDER}/options.json"
_PORTABLE_OPTIONS = ("debug", "sanitize", "binary_only")


class SourceToolchain(Toolchain):
    kind = PackageKind.SOURCE
    installer = "opkit.cann.finish"
    description = "no compiler: the build finishes where the package is installed"

    def __init__(self, plan: Plan, options: BuildOptions) -> None:
        super().__init__(plan, options)
        for operator in plan.core_operators:
            # Refuses here what would fail on the machine that installs.
            sort_options(operator)

    @classmethod
    def check(cls, options: BuildOptions) -> None:
        if options.binary_only:
            raise UsageError(
                "a source package holds all of the sources, so it cannot be --binary-only",
                "Build where CANN is, or pass --toolkit. To install no sources from a source package, "
                "give --binary-only when you install it.",
            )
        if options.architecture or options.compiler:
            raise UsageError(
                "a source package is built by the machine that installs it",
                "Leave out --host-arch and --compiler, or use --toolchain cann.",
            )

    def assemble(self, results: Results) -> Package:
        plan = self.plan
        files: dict[str, Content] = {
            layout.source_file(plan.vendor, name): path for name, path in plan.files.items()
        }
        files.update(metadata_files(plan.vendor, ((op.unit, op.signature) for op in plan.core_operators)))
        for operator in plan.core_operators:
            document = {"op_type": operator.op_type, "op_list": [kernel.entry for kernel in operator.kernels]}
            for kernel in operator.kernels:
                document.update(kernel.file_fields)
            name = f"{layout.SOURCE_FOLDER}/kernels/{operator.unit}/{operator.name}_binary.json"
            files[name] = json.dumps(document).encode()
        if plan.of_kind(OperatorKind.AI_CPU):
            files[layout.AICPU_CONFIG] = plan.aicpu_descriptions.encode()
        files[_PLAN] = plan.to_json().encode()
        files[_OPTIONS] = json.dumps(
            {name: getattr(self.options, name) for name in _PORTABLE_OPTIONS}
        ).encode()
        return seal(manifest_of(plan, self.kind, source_commit=self.options.source_commit), files)


def read_source_package(folder: Path) -> tuple[Plan, BuildOptions]:
    """What the vendor tree of a source package was made from."""
    manifest = read_manifest(folder)
    text = (folder / _PLAN).read_text("utf-8")
    plan = Plan.from_json(text, lambda name: folder / layout.source_file(manifest.vendor, name))
    stored = read_json(folder / _OPTIONS)
    return plan, BuildOptions(
        source_commit=manifest.source_commit, **{name: stored[name] for name in _PORTABLE_OPTIONS}
    )
