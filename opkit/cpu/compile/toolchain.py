"""A package of every kernel variant, compiled for this machine and indexed as CANN's are."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from opkit.actions.graph import Action
from opkit.actions.results import BuildError, Results
from opkit.actions.tools import find_compiler
from opkit.cpu.compile.compiler import Compiler
from opkit.cpu.compile.host import TilingClasses, build_host
from opkit.cpu.compile.kernel_files import KernelFiles
from opkit.cpu.compile.kernels import VariantSource, entry_symbol
from opkit.cpu.compile.messages import explain_failure
from opkit.cpu.compile.native import runtime_digest
from opkit.cpu.compile.purpose import SIMULATION
from opkit.cpu.compile.steps import Steps, together
from opkit.model.cann_folders import host_architecture
from opkit.model.errors import OpkitError, UsageError
from opkit.model.kernels import Kernel
from opkit.model.keys import NoKey, key_scheme, simplified_keys
from opkit.model.operator_kinds import OperatorKind
from opkit.packaging.format import layout
from opkit.packaging.format.files import Content
from opkit.packaging.format.indexes import CompiledKernel, kernel_files
from opkit.packaging.format.manifest import PackageKind, manifest_of
from opkit.packaging.format.metadata import metadata_files
from opkit.packaging.format.package import Package, seal
from opkit.packaging.toolchain import COMPILER, BuildOptions, Toolchain
from opkit.plan.records import Plan, PlannedOperator
from opkit.read.includes.project import BuildPurpose

PLAN_FILE = "cpu/plan.json"
RUNTIME_FILE = "cpu/runtime.json"


LACKS_DETERMINISTIC_FORM = "lacksDeterministicForm"
"""In a kernel's description: its code depends on DETERMINISTIC_MODE, and was built with 0."""


def host_library_file(operator: PlannedOperator) -> str:
    return f"cpu/{operator.unit}/{operator.op_type}.so"


class _Variant(NamedTuple):
    kernel: Kernel
    keys: Sequence[int]
    library: Action
    has_deterministic_form: bool


class _Built(NamedTuple):
    operator: PlannedOperator
    host: Action
    variants: Sequence[_Variant]


class CpuToolchain(Toolchain):
    kind = PackageKind.CPU

    def __init__(self, plan: Plan, options: BuildOptions) -> None:
        super().__init__(plan, options)
        if not plan.core_operators:
            raise UsageError("the cpu toolchain packages no AI CPU operators", "`opkit test` runs them here.")
        self.compiler = Compiler(
            find_compiler(options.compiler), options.sanitize, debug=options.debug, launcher=options.launcher
        )
        self.description = f"{self.compiler.path} and opkit's CPU runtime"
        if names := [operator.name for operator in plan.of_kind(OperatorKind.AI_CPU)]:
            self.description += f"\nAI CPU operators are left out: {', '.join(names)}"
        self._built: list[_Built] = []
        self._steps = together(map(self._build_operator, plan.core_operators))
        self.identity = self.compiler.tools.identity
        self._first_round: Sequence[Action] | None = None

    @classmethod
    def works_with(cls, programs: Mapping[str, Path | None]) -> bool:
        return programs[COMPILER] is not None

    @classmethod
    def check(cls, options: BuildOptions) -> None:
        if options.architecture not in ("", host_architecture()):
            raise UsageError("the cpu toolchain builds only for this machine's architecture")

    @classmethod
    def purpose(cls) -> BuildPurpose:
        return SIMULATION

    def explain_failure(self, error: BuildError) -> OpkitError:
        return explain_failure(error)

    def targets(self) -> Sequence[Action]:
        if self._first_round is None:
            self._first_round = next(self._steps)
        return self._first_round

    def more_targets(self, results: Results) -> Sequence[Action]:
        try:
            return self._steps.send(results)
        except StopIteration as end:
            self._built = end.value or self._built
            return []

    def assemble(self, results: Results) -> Package:
        plan = self.plan
        runtime = {"format_version": 1, "headers": runtime_digest(), "sanitize": self.options.sanitize}
        files: dict[str, Content] = {
            **metadata_files(
                plan.vendor, ((operator.unit, operator.signature) for operator in plan.core_operators)
            ),
            **{host_library_file(built.operator): results[built.host].path() for built in self._built},
            PLAN_FILE: replace(plan, includes={}, include_folders={}).to_json().encode(),
            RUNTIME_FILE: json.dumps(runtime).encode(),
        }
        for unit in plan.units:
            kernels = [
                _described(built.operator, variant, results)
                for built in self._built
                for variant in built.variants
                if built.operator.unit == unit
            ]
            files.update(kernel_files(unit, kernels))
        manifest = manifest_of(plan, self.kind, host_architecture(), source_commit=self.options.source_commit)
        return seal(manifest, files)

    def _build_operator(self, operator: PlannedOperator) -> Steps[_Built]:
        host = yield from build_host(self.compiler, self.plan, operator)
        variants = yield from together(
            self._build_variant(operator, item, host.classes) for item in operator.kernels
        )
        return _Built(operator, host.library, variants)

    def _build_variant(
        self, operator: PlannedOperator, kernel: Kernel, classes: TilingClasses
    ) -> Steps[_Variant]:
        files = KernelFiles(self.plan, operator, kernel)
        scanned = yield from VariantSource(self.compiler, files).scan()
        objects = []
        for key in scanned.instances or [0]:
            cores = yield from scanned.cores(key, classes)
            objects += scanned.sealed(key, scanned.compile(key, classes, cores))
        library = self.compiler.link(kernel.name, objects)
        yield [library]
        return _Variant(kernel, sorted(scanned.instances), library, files.has_deterministic_form)


def kernel_description_file(operator: PlannedOperator, kernel: Kernel) -> str:
    return f"{layout.kernel_folder(operator.unit, operator.signature.op_file)}/{kernel.name}.json"


def _described(operator: PlannedOperator, variant: _Variant, results: Results) -> CompiledKernel:
    kernel, result = variant.kernel, results[variant.library]
    support = {name: kernel.entry[name] for name in ("inputs", "outputs", "attrs") if name in kernel.entry}
    scheme = key_scheme(kernel, operator.options.key_mode)
    if not isinstance(scheme, NoKey):
        keys = simplified_keys(operator.op_type, kernel, operator.options)
        support = {"simplifiedKeyMode": scheme.mode, "simplifiedKey": keys, **support}
    description = {
        "binFileName": kernel.name,
        "binFileSuffix": ".o",
        "kernelName": kernel.name,
        "coreType": "VectorCore",
        "sha256": result.outputs["library.so"].digest,
        "kernelList": [{"tilingKey": key, "kernelName": entry_symbol(key)} for key in variant.keys],
        "supportInfo": support,
        **({LACKS_DETERMINISTIC_FORM: True} if variant.has_deterministic_form else {}),
    }
    return CompiledKernel(operator.op_type, operator.signature.op_file, description, result.path())
