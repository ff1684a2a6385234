"""What tiling decides for a call of any size, and what the kernel costs if the call is small enough."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from opkit.api.loading import open_program
from opkit.call.binding import Array, Call, Shape, numpy_dtype
from opkit.call.settings import Settings
from opkit.cpu.run.arena import is_phantom, phantom
from opkit.cpu.run.backend import CpuBackend, Decision
from opkit.cpu.run.cost import Cost, cost_of
from opkit.cpu.run.host import Tiling
from opkit.cpu.run.huge_shapes import huge_shape_findings, largest_input
from opkit.cpu.run.tiling_fields import tiling_fields
from opkit.model.diagnostics import Diagnostic, Severity
from opkit.model.units import UNITS, ComputeUnit
from opkit.testing.case import Case

MOST_RUN_ELEMENTS = 2**25
"""A call with a larger tensor is only tiled."""
_SMALL_AXIS = 256


class TilingReport(NamedTuple):
    op_type: str
    unit: ComputeUnit
    inputs: Mapping[str, Sequence[Array]]
    outputs: Mapping[str, Sequence[Array]]
    kernel: str
    tiling: Tiling | None
    """None when every output is empty, so that nothing is launched."""
    findings: Sequence[Diagnostic]
    fields: Mapping[str, Any] = {}
    is_tiled_only: bool = False
    ub_bytes: int | None = None
    """The most that one block allocates. None, like the cost, when the kernel did not finish."""
    cost: Cost | None = None


def report_tiling(folder: Path, unit: str, case: Case, project: Path | None = None) -> TilingReport:
    settings = Settings(
        unit, project=str(project or ""), deterministic=Settings.from_environment().deterministic
    )
    backend = CpuBackend(open_program(folder, case.signature.op_type, settings, debug=True), settings)
    call = _call_of(case)
    decision = backend.decide(call)
    outputs = {
        port.name: [phantom(shape, numpy_dtype(port.dtypes[decision.row])) for shape in shapes]
        for port, shapes in zip(case.signature.outputs, decision.shapes, strict=True)
    }
    inputs = {port.name: arrays for port, arrays in zip(case.signature.inputs, call.inputs, strict=True)}
    tiling = decision.tiling
    report = TilingReport(
        case.signature.op_type,
        UNITS[unit],
        inputs,
        outputs,
        decision.variant.name,
        tiling,
        decision.host.findings,
    )
    if tiling is None:
        return report
    if any(
        array.size > MOST_RUN_ELEMENTS for arrays in (*call.inputs, *outputs.values()) for array in arrays
    ):
        key = backend.built_key(decision.variant, tiling, decision.host)
        fields = tiling_fields(backend.program.kernel(decision.variant, key).path, tiling.data)
        findings = [*report.findings, *_lost_sizes(backend, call, report.findings)]
        return report._replace(findings=findings, fields=fields, is_tiled_only=True)
    return _after_run(report, backend, decision)


def _after_run(report: TilingReport, backend: CpuBackend, decision: Decision) -> TilingReport:
    outcome = backend.launch(decision, counts_cost=True)
    reply, tiling = outcome.reply, outcome.tiling
    assert reply and tiling
    report = report._replace(
        outputs=dict(zip(report.outputs, outcome.tensors, strict=True)), findings=outcome.findings
    )
    # GET_TILING_DATA_MEMBER reads a part, so the largest read is the whole struct.
    if read := max(reply.all("tiling_read"), key=lambda record: record["bytes"], default=None):
        report = report._replace(fields=tiling_fields(reply.library.path, tiling.data, read["line"]))
    if launch := reply.first("launch"):
        report = report._replace(
            ub_bytes=launch["peak_ub_bytes"], cost=cost_of(reply, report.unit.sizes.vector_blocks)
        )
    return report


def _call_of(case: Case) -> Call:
    """Inputs that are too large to run get no values."""
    assert isinstance(case.shape, Mapping)
    first = next(iter(case.shape.values()))
    shapes = {
        port.name: case.shape.get(port.name, first) for port in case.signature.inputs if not port.scalar
    }
    large = {name: shape for name, shape in shapes.items() if math.prod(shape) > MOST_RUN_ELEMENTS}
    call = replace(case, shape={**case.shape, **shapes, **dict.fromkeys(large, (1,))}).call()
    inputs = (
        tuple(phantom(large[port.name], array.dtype) for array in arrays) if port.name in large else arrays
        for port, arrays in zip(case.signature.inputs, call.inputs, strict=True)
    )
    return replace(call, inputs=tuple(inputs))


def _lost_sizes(backend: CpuBackend, call: Call, known: Sequence[Diagnostic]) -> list[Diagnostic]:
    """A narrowing shows only beside other sizes, so the call is made small and grown again."""
    main = largest_input(call)
    if main is None or main.size < 2**32:
        return []

    def shrunk(shape: Shape) -> Shape:
        return tuple(min(length, _SMALL_AXIS) for length in shape)

    inputs = (
        tuple(phantom(shrunk(array.shape), array.dtype) if is_phantom(array) else array for array in arrays)
        for arrays in call.inputs
    )
    found = huge_shape_findings(backend, replace(call, inputs=tuple(inputs)), Severity.WARNING)
    return [item for item in found if all(item.location != other.location for other in known)]
