"""`opkit.load`: an operator as a Python function."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from opkit.call.backend import Backend, Outcome
from opkit.call.binding import Call, bind, usage
from opkit.call.findings import OperatorError
from opkit.call.observing import Observation, Observed, allowing, observers
from opkit.call.settings import Settings
from opkit.call.tensors import as_arrays, as_tensors, is_tensor, mark_changed, tensors_in
from opkit.cpu.run.aicpu import AicpuBackend
from opkit.cpu.run.backend import CpuBackend
from opkit.cpu.run.huge_shapes import huge_shape_findings
from opkit.cpu.run.programs import PackageProgram, Program, SourceProgram
from opkit.model.definition import Signature
from opkit.model.diagnostics import Severity
from opkit.model.errors import UsageError
from opkit.model.operator_kinds import OperatorKind
from opkit.model.units import DEFAULT_UNIT, unit_name
from opkit.npu.names import device_index
from opkit.packaging.format.layout import MANIFEST
from opkit.plan.single import Origin


class LoadedOperator(Observed):
    """Takes arrays or tensors in the definition's order, and attributes by keyword."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend

    @property
    def signature(self) -> Signature:
        return self.backend.signature()

    def __repr__(self) -> str:
        return f"<operator {usage(self.signature)}>"

    def __call__(self, /, *inputs: Any, **attributes: Any) -> Any:
        __tracebackhide__ = True
        if not list(tensors_in([*inputs, *attributes.values()])):
            return self.run(bind(self.signature, inputs, attributes))
        keywords = {name: as_arrays(value) for name, value in attributes.items()}
        call = bind(self.signature, as_arrays(inputs), keywords)
        result = self.run(call)
        return _in_place_of(attributes["out"] if any(call.outputs) else None, keywords.get("out"), result)

    def run(self, call: Call) -> Any:
        __tracebackhide__ = True
        signature = call.signature
        name = signature.op_type
        rows = [self.row_name(signature, row) for row in range(signature.row_count)] if observers else []
        declared, allowed = list(dict.fromkeys(rows)), self.backend.allowed_rules()
        self.last_call = Observation(name)
        try:
            outcome = self.backend.run(call)
        except OperatorError as error:
            self.last_call.findings = error.findings
            raise
        row = rows[outcome.row] if rows and outcome.row is not None else ""
        self._report(
            Observation(
                name, allowing(allowed, outcome.findings), declared, row, outcome.has_deterministic_mode
            )
        )
        outputs = _returned(call, outcome)
        return outputs[0] if len(outputs) == 1 else outputs

    def try_huge_shapes(self, call: Call, severity: Severity) -> None:
        """Runs the host code for the call grown past 2^31 and 2^32 elements, and reports what breaks."""
        __tracebackhide__ = True
        found = (
            huge_shape_findings(self.backend, call, severity) if isinstance(self.backend, CpuBackend) else []
        )
        self._report(Observation(call.signature.op_type, allowing(self.backend.allowed_rules(), found)))

    def row_name(self, signature: Signature, row: int) -> str:
        """Rows of one name need one test. An AI CPU operator does not pair outputs with inputs."""
        inputs = ", ".join(port.dtypes[row] for port in signature.inputs)
        if inputs and self.is_aicpu:
            return inputs
        return f"{inputs} -> {', '.join(port.dtypes[row] for port in signature.outputs)}".strip()

    @property
    def is_aicpu(self) -> bool:
        return isinstance(self.backend, AicpuBackend)


def load(
    path: str | os.PathLike[str],
    compute_unit: str | None = None,
    *,
    op: str = "",
    device: str | None = None,
    sanitize: bool | None = None,
    timeout: float | None = None,
    project: str | os.PathLike[str] | None = None,
    deterministic: bool | None = None,
    skip_races: bool | None = None,
) -> LoadedOperator:
    """The operator in a folder or in a CPU package. `op` names it where there are several.

    The unit is ascend910b, or the package's, or that of the running `opkit test`. `timeout` is the most CPU
    seconds for a call. Nothing is compiled until a call needs it, and edits take effect at the next call.
    With `device="npu"`, calls go to the installed operator's aclnn functions. `project` is what `-C` is.
    """
    settings = Settings.from_environment()
    chosen = {"compute_unit": compute_unit, "sanitize": sanitize, "timeout": timeout, "device": device}
    chosen |= {"deterministic": deterministic, "skip_races": skip_races}
    overrides: dict[str, Any] = {name: value for name, value in chosen.items() if value is not None}
    settings = replace(
        settings, **overrides, project=os.path.abspath(project) if project else settings.project
    )
    if (index := device_index(settings.device or "cpu")) is not None:
        from opkit.npu.backend import npu_backend

        if settings.deterministic or settings.gdb:
            raise UsageError("deterministic mode and gdb are for the CPU only")
        return LoadedOperator(npu_backend(Path(path), op, index, settings, open_program))
    program = open_program(Path(path), op, settings)
    if isinstance(program, SourceProgram) and program.operator.kind is OperatorKind.AI_CPU:
        return LoadedOperator(AicpuBackend(program, settings))
    return LoadedOperator(CpuBackend(program, settings))


def open_program(path: Path, op: str, settings: Settings, *, debug: bool = False) -> Program:
    path = Path(os.path.abspath(path))
    unit = settings.compute_unit and unit_name(settings.compute_unit, aicpu=True)
    if path.suffix in (".run", ".whl") or (path / MANIFEST).exists():
        return PackageProgram(path, op, unit)
    root = Path(settings.project) if settings.project else None
    return SourceProgram(Origin(path, unit or DEFAULT_UNIT, op, root), settings, debug=debug or settings.gdb)


def _in_place_of(out: Any, arrays: Any, result: Any) -> Any:
    """The result as tensors. What was written into a tensor of `out`, through its array, is that tensor."""
    if is_tensor(out) and result is arrays:
        mark_changed(out, arrays)
        return out
    if isinstance(result, (list, tuple)) and out is not None:
        return type(result)(map(_in_place_of, out, arrays, result))
    return as_tensors(result)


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
