"""`opkit.load`: an operator as a Python function."""

from __future__ import annotations

import os
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from opkit.actions.tools import find_compiler
from opkit.call.backend import Backend, Outcome
from opkit.call.binding import Call, bind, usage
from opkit.call.findings import Finding, raise_or_warn
from opkit.call.settings import Settings
from opkit.cpu.compile.compiler import Compiler
from opkit.cpu.run.backend import CpuBackend
from opkit.cpu.run.programs import PackageProgram, Program, SourceProgram
from opkit.model.definition import Signature
from opkit.model.units import AICPU_UNIT, DEFAULT_UNIT, unit_name
from opkit.npu.names import device_index
from opkit.packaging.format.layout import MANIFEST


class Operator:
    """Takes NumPy inputs in the definition's order, and attributes by keyword."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.findings: tuple[Finding, ...] = ()
        """All that the last call found, notes included."""

    @property
    def signature(self) -> Signature:
        return self.backend.signature()

    def __repr__(self) -> str:
        return f"<operator {usage(self.signature)}>"

    def __call__(self, /, *inputs: Any, **attributes: Any) -> Any:
        __tracebackhide__ = True
        call = bind(self.signature, inputs, attributes)
        outcome = self.backend.run(call)
        self.findings = tuple(outcome.findings)
        raise_or_warn(call.signature.op_type, outcome.findings)
        outputs = _returned(call, outcome)
        return outputs[0] if len(outputs) == 1 else outputs


def load(
    path: str | os.PathLike[str],
    compute_unit: str | None = None,
    *,
    op: str = "",
    device: str | None = None,
    sanitize: bool | None = None,
    timeout: float | None = None,
    project: str | os.PathLike[str] | None = None,
) -> Operator:
    """The operator in a folder or in a CPU package. `op` names it where there are several.

    The unit is ascend910b, or the package's, or that of the running `opkit test`. `timeout` is the most CPU
    seconds for a call. Nothing is compiled until a call needs it, and edits take effect at the next call.
    With `device="npu"`, calls go to the installed operator's aclnn functions. `project` is what `-C` is.
    """
    settings = Settings.from_environment()
    chosen = {"compute_unit": compute_unit, "sanitize": sanitize, "timeout": timeout, "device": device}
    overrides: dict[str, Any] = {name: value for name, value in chosen.items() if value is not None}
    settings = replace(
        settings, **overrides, project=os.path.abspath(project) if project else settings.project
    )
    if (index := device_index(settings.device or "cpu")) is not None:
        from opkit.npu.backend import npu_backend

        return Operator(npu_backend(Path(path), op, index, settings, open_program))
    program = open_program(Path(path), op, settings)
    if isinstance(program, SourceProgram) and program.operator.unit == AICPU_UNIT:
        from opkit.cpu.run.aicpu import AicpuBackend

        return Operator(AicpuBackend(program, settings))
    return Operator(CpuBackend(program, settings))


def open_program(path: Path, op: str, settings: Settings, *, debug: bool = False) -> Program:
    path = Path(os.path.abspath(path))
    unit = settings.compute_unit and unit_name(settings.compute_unit, aicpu=True)
    compiler = _compiler(find_compiler(), settings.sanitize, bool(settings.coverage_dir), debug)
    if path.suffix in (".run", ".whl") or (path / MANIFEST).exists():
        return PackageProgram(path, op, unit, compiler)
    return SourceProgram(path, op, unit or DEFAULT_UNIT, compiler, settings)


_compiler = cache(Compiler)


def _returned(call: Call, outcome: Outcome) -> tuple[Any, ...]:
    outputs = []
    for port, given, tensors in zip(call.signature.outputs, call.outputs, outcome.tensors, strict=True):
        arrays = list(tensors)
        for index, item in enumerate(given or ()):
            if item.array is not None and item.shape == arrays[index].shape:
                item.array[...] = arrays[index]
                arrays[index] = item.array
        outputs.append(arrays if port.param_type == "dynamic" else next(iter(arrays), None))
    return tuple(outputs)
