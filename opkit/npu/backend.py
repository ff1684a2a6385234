"""`opkit.load(..., device="npu")`: calls go to the installed operator."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

from opkit.actions.reads import Reads
from opkit.call.backend import Outcome
from opkit.call.binding import Call
from opkit.call.findings import CallError
from opkit.call.settings import Settings
from opkit.cpu.run.arena import Arena
from opkit.cpu.run.host import HostRun, Shapes
from opkit.cpu.run.output_rules import ruled_outputs
from opkit.cpu.run.programs import Program, SourceProgram
from opkit.model.definition import Signature
from opkit.model.diagnostics import Diagnostic
from opkit.model.errors import OpkitError, UsageError
from opkit.model.names import snake_case
from opkit.model.operator_kinds import OperatorKind
from opkit.model.picking import only_one, with_name
from opkit.model.units import UNITS, default_unit, resolve_unit
from opkit.npu import aclnn
from opkit.npu.acl import open_device
from opkit.npu.installed import choose_function, find_provider, load_functions
from opkit.npu.ops_info import signature_of
from opkit.npu.provenance import check_sources, require_as_loaded
from opkit.packaging.format.contents import is_vendor, read_ops_info
from opkit.packaging.format.loader import SEARCH_PATH, activate
from opkit.packaging.format.manifest import PackagedOperator
from opkit.read.cpp.comments import blank_comments

Inferred = tuple[int, Shapes, Sequence[Diagnostic]]
"""The row of the signature, and the outputs' shapes."""
_READS_VALUES = re.compile(rb"Get(?:\w*InputTensor|Const)")
"""The ways from a tiling context to an input's data: CANN's own, and opbase's helpers."""


class Description(Protocol):
    """What is known about an operator apart from its installed library."""

    def signatures(self) -> tuple[Signature, Signature, str]:
        """That of the compute unit, that of the aclnn functions, and how those were made."""

    def infer(self, call: Call) -> Inferred: ...

    def vendor(self) -> Path: ...

    def check(self, vendor: Path) -> Sequence[Diagnostic]:
        """Raises when the vendor's operator is not this one."""

    def allowed_rules(self) -> Sequence[str]: ...

    def may_read_values(self) -> bool:
        """Whether its tiling may read the data of an input."""


class NpuBackend:
    def __init__(self, description: Description, index: int) -> None:
        self.description = description
        self.index = index
        self._functions: dict[bool, tuple[Signature, aclnn.AclnnFunctions]] = {}
        self._vendor: Path | None = None

    def signature(self) -> Signature:
        return self.description.signatures()[0]

    def allowed_rules(self) -> Sequence[str]:
        return self.description.allowed_rules()

    def run(self, call: Call) -> Outcome:
        _, base, aclnn_type = self.description.signatures()
        # Once its library is loaded, the process stays with that vendor.
        vendor = self._vendor or self.description.vendor()
        doubts = self.description.check(vendor)
        functions = self._load(vendor, base, aclnn_type, as_tensors=False)
        self._vendor = vendor
        require_as_loaded(vendor)
        row, shapes, findings = self.description.infer(call)
        if port := aclnn.widened_input(call, row, base):
            # The variant that keeps the dtype gives tiling an address on the device.
            if self.description.may_read_values():
                raise CallError(
                    f"aclnn gives tiling the values of {port.name} only as int64, not {port.dtypes[row]}",
                    f"Pass {port.name} as int64. Only a graph reaches the other kernel with those values.",
                )
            functions = self._load(vendor, base, aclnn_type, as_tensors=True)
        with open_device(self.index).session() as session:
            return Outcome(aclnn.run(functions, session, call, row, shapes), [*doubts, *findings], row)

    def _load(
        self, vendor: Path, base: Signature, aclnn_type: str, *, as_tensors: bool
    ) -> aclnn.AclnnFunctions:
        if as_tensors not in self._functions or self._functions[as_tensors][0] != base:
            name, parameters = choose_function(vendor, base, aclnn_type, as_tensors)
            # The operator's library finds CANN's by name once they are loaded.
            open_device(self.index).runtime.load_nnopbase()
            self._functions[as_tensors] = base, load_functions(vendor, name, parameters, as_tensors)
        return self._functions[as_tensors][1]


class SourceFolder:
    """aclnn's callers allocate the outputs, so the operator's own inference runs on the CPU first."""

    def __init__(self, program: SourceProgram, settings: Settings) -> None:
        self.program = program
        self.settings = settings
        self._checked: tuple[Path, Reads, Sequence[Diagnostic]] | None = None

    def signatures(self) -> tuple[Signature, Signature, str]:
        self.program = self.program.refreshed()
        operator = self.program.operator
        return operator.signature, operator.base_signature, operator.aclnn_type

    def vendor(self) -> Path:
        return find_provider(self.program.operator.op_type)

    def check(self, vendor: Path) -> Sequence[Diagnostic]:
        if not (self._checked and self._checked[0] == vendor and self._checked[1].hold()):
            reads = Reads()
            with reads.recording():
                doubts = check_sources(vendor, self.program.operator.op_type, self.program.origin)
            self._checked = vendor, reads, doubts
        return self._checked[2]

    def allowed_rules(self) -> Sequence[str]:
        return self.program.operator.allowed_rules

    def may_read_values(self) -> bool:
        plan, operator = self.program.plan, self.program.operator
        names = plan.closure([*operator.sources.tiling, *operator.support.tiling])
        return any(_READS_VALUES.search(blank_comments(Path(name), plan.read(name))[1]) for name in names)

    def infer(self, call: Call) -> Inferred:
        dtypes = {tuple(port.dtypes[row] for port in call.signature.outputs) for row in call.rows}
        if len(dtypes) == 1 and None not in call.outputs:
            return _as_given(call)
        arena = Arena()
        numbers = [[arena.add(array) for array in arrays] for arrays in call.inputs]
        host = HostRun(
            self.program.host(), UNITS[self.program.operator.unit], call, arena, numbers, self.settings
        )
        host.ruled = ruled_outputs(self.program, call, self.settings)
        row = host.choose_row()
        return row, host.infer_shapes(row), host.findings


class VendorFolder:
    """An installed vendor, with no sources. Its ops-info gives the signature."""

    def __init__(self, folder: Path, op: str, unit: str) -> None:
        infos = read_ops_info(folder)
        unit = unit or default_unit(infos)
        if unit not in infos:
            raise UsageError(f"{folder} has no operators for {unit}")
        known = [PackagedOperator(op_type, unit, snake_case(op_type)) for op_type in infos[unit]]
        op_type = only_one(op, with_name(op, known), known, folder).op_type
        self.folder = folder
        self.signature = signature_of(op_type, infos[unit][op_type], folder)
        activate(folder)

    def signatures(self) -> tuple[Signature, Signature, str]:
        return self.signature, self.signature, "aclnn"

    def vendor(self) -> Path:
        provider = find_provider(self.signature.op_type)
        if not provider.samefile(self.folder):
            message = f"CANN would run the {self.signature.op_type} of {provider}, not that of {self.folder}"
            raise OpkitError(message, f"Put the latter first in {SEARCH_PATH}.")
        return provider

    def check(self, vendor: Path) -> Sequence[Diagnostic]:
        return ()

    def allowed_rules(self) -> Sequence[str]:
        return ()

    def may_read_values(self) -> bool:
        return True

    def infer(self, call: Call) -> Inferred:
        inputs = {port.name for port in call.signature.inputs}
        for port, given in zip(call.signature.outputs, call.outputs, strict=True):
            if given is None and port.name not in inputs and port.param_type != "optional":
                hint = "Pass out= with arrays or shapes, or load the operator's source folder."
                raise CallError(f"an installed operator does not tell the shape of {port.name}", hint)
        return _as_given(call)


def npu_backend(
    path: Path,
    op: str,
    index: int,
    settings: Settings,
    open_program: Callable[[Path, str, Settings], Program],
) -> NpuBackend:
    if path.suffix in (".run", ".whl"):
        hint = "Run `opkit install` on it, then load the operator's folder or the installed vendor's."
        raise UsageError(f"the NPU runs installed operators, and {path} is a package", hint)
    if is_vendor(path) and not (path / "op_host").exists():
        unit = settings.compute_unit and resolve_unit(settings.compute_unit).name
        return NpuBackend(VendorFolder(Path(os.path.realpath(path)), op, unit), index)
    program = open_program(path, op, settings)
    if not isinstance(program, SourceProgram):
        raise UsageError(f"{path} holds no sources", "Load the operator's folder or the installed vendor's.")
    if program.operator.kind is OperatorKind.AI_CPU:
        message = f"{program.operator.op_type} is an AI CPU operator, which has no aclnn functions"
        raise UsageError(message, "On a device, only a graph can run it.")
    return NpuBackend(SourceFolder(program, settings), index)


def _as_given(call: Call) -> Inferred:
    return call.rows[0], tuple(tuple(item.shape for item in given or ()) for given in call.outputs), ()
