"""The actions of a binary package, and the vendor tree that their results make."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from opkit.actions.graph import Action, Input, Output
from opkit.actions.results import Results
from opkit.cann.adapter import adapter
from opkit.cann.aicpu import aicpu_tree
from opkit.cann.compiler import folder_markers
from opkit.cann.grouping import grouped
from opkit.cann.headers import all_prototypes
from opkit.cann.kernels import compiled_kernels, kernel_actions, kernel_name, omissions, searched_folders
from opkit.cann.libraries import HostLibraries
from opkit.cann.toolkit import require_toolkit
from opkit.model.definition import Signature
from opkit.model.errors import OpkitError
from opkit.packaging.format import layout
from opkit.packaging.format.files import Content
from opkit.packaging.format.indexes import kernel_files
from opkit.packaging.format.manifest import Manifest, PackageKind, manifest_of
from opkit.packaging.format.metadata import metadata_files
from opkit.packaging.format.package import Package, seal
from opkit.packaging.toolchain import COMPILER, BuildOptions, Toolchain
from opkit.plan.records import Plan, PlannedOperator


class CannToolchain(Toolchain):
    kind = PackageKind.CANN

    def __init__(self, plan: Plan, options: BuildOptions) -> None:
        super().__init__(plan, options)
        self._toolkit = require_toolkit(options.toolkit)
        self._adapters: dict[tuple[str, ...], Action] = {}
        host = HostLibraries(plan, self._toolkit, options)
        self._architecture = host.compiler.architecture
        self._tree = host.tree() | ({} if options.binary_only else self._graph_mode_sources())
        self._tree |= aicpu_tree(plan, self._toolkit, options)
        self._kernels = [
            (operator, action)
            for operator in plan.core_operators
            for action in kernel_actions(
                plan,
                operator,
                self._adapter([operator]),
                host.for_kernels.library(operator),
                self._toolkit,
                options,
            )
        ]
        self.description = f"{self._toolkit.describe()}, with {host.compiler.path}"
        for line in dict.fromkeys(
            line for op in plan.core_operators for line in omissions(op, self._toolkit)
        ):
            self.description += f"\n{line}"
        self._targets = [
            # Each holds opkit's reading of a definition against CANN's.
            *(generated.action for generated in host.generated.values()),
            *(item.action for item in self._tree.values() if isinstance(item, Output)),
            *(action for _, action in self._kernels),
        ]

    @classmethod
    def works_with(cls, programs: Mapping[str, Path | None]) -> bool:
        return programs.keys() != {COMPILER} and all(programs.values())

    @classmethod
    def toolkit_root(cls, options: BuildOptions) -> Path:
        return require_toolkit(options.toolkit).root

    def targets(self) -> Sequence[Action]:
        return self._targets

    def assemble(self, results: Results) -> Package:
        plan, toolkit = self.plan, self._toolkit
        files: dict[str, Content] = {
            name: results[item.action].path(item.name) if isinstance(item, Output) else item
            for name, item in self._tree.items()
        }
        files.update(all_prototypes(files, (name for name in files if isinstance(self._tree[name], Output))))
        signatures = ((operator.unit, self._shipped(operator.signature)) for operator in plan.core_operators)
        files.update(metadata_files(plan.vendor, signatures, toolkit.compiler_version))
        for unit, runs in grouped(self._kernels, lambda run: run[0].unit).items():
            kernels = (
                kernel for op, action in runs for kernel in compiled_kernels(op, results[action].files())
            )
            files.update(kernel_files(unit, kernels))
        return seal(self._manifest(results), files)

    def _manifest(self, results: Results) -> Manifest:
        """With the kernels that were compiled: options add relocatable ones, and leave others out."""
        built: dict[tuple[str, str], list[str]] = {
            (op.op_type, op.unit): [] for op in self.plan.core_operators
        }
        for operator, action in self._kernels:
            if results[action].outputs:
                built[operator.op_type, operator.unit].append(kernel_name(action))
        for operator, _ in self._kernels:
            if not built[operator.op_type, operator.unit]:
                raise OpkitError(
                    f"no kernel of {operator.name} on {operator.unit} has a key that its --tiling_key names",
                    "Mend that option, or remove it.",
                )
        toolkit, commit = self._toolkit, self.options.source_commit
        manifest = manifest_of(self.plan, self.kind, self._architecture, toolkit.release, commit)
        operators = tuple(
            op._replace(kernels=tuple(built.get((op.op_type, op.unit), op.kernels)))
            for op in manifest.operators
        )
        return replace(manifest, operators=operators, compiler_version=toolkit.compiler_version)

    def _adapter(self, variants: list[PlannedOperator]) -> Output:
        key = (variants[0].op_type, *(variant.unit for variant in variants))
        if key not in self._adapters:
            self._adapters[key] = adapter(variants, self._toolkit)
        return self._adapters[key].output()

    def _graph_mode_sources(self) -> dict[str, Input]:
        """Graph mode compiles a kernel for the exact shapes when it runs."""
        plan = self.plan
        names = plan.closure(operator.kernel_entry for operator in plan.core_operators)
        folders = {folder for operator in plan.core_operators for folder in searched_folders(operator)}
        empty = (
            folder for folder in sorted(folders) if not any(name.startswith(f"{folder}/") for name in names)
        )
        staged: dict[str, Input] = {**{name: plan.files[name] for name in names}, **folder_markers(empty)}
        tree = {layout.source_file(plan.vendor, name): content for name, content in staged.items()}
        for op_file, variants in grouped(plan.core_operators, lambda op: op.signature.op_file).items():
            tree[layout.adapter_file(plan.vendor, op_file)] = self._adapter(variants)
        return tree

    def _shipped(self, signature: Signature) -> Signature:
        if not self.options.binary_only:
            return signature
        # Tells graph mode not to look for sources.
        return replace(
            signature, settings={**signature.settings, "jitCompile.flag": "static_false,dynamic_false"}
        )
