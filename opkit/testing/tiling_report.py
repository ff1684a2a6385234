"""What tiling decides for a call, and what the kernel then does with UB."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from opkit.api.loading import open_program
from opkit.call.binding import Array, bind
from opkit.call.settings import Settings
from opkit.cpu.run.backend import CpuBackend
from opkit.cpu.run.host import Tiling
from opkit.cpu.run.tiling_fields import tiling_fields
from opkit.model.diagnostics import Diagnostic
from opkit.model.units import UNITS, ComputeUnit
from opkit.testing.case import Case


class TilingReport(NamedTuple):
    op_type: str
    unit: ComputeUnit
    inputs: Mapping[str, Sequence[Array]]
    outputs: Mapping[str, Sequence[Array]]
    kernel: str
    tiling: Tiling | None
    """None when every output is empty, so that nothing is launched."""
    fields: Mapping[str, Any]
    ub_bytes: int | None
    """The most that one block allocates. None when the kernel did not finish."""
    findings: Sequence[Diagnostic]


def report_tiling(folder: Path, unit: str, case: Case, project: Path | None = None) -> TilingReport:
    """Runs the case once, since only the kernel knows its buffers."""
    settings = Settings(unit, project=str(project or ""))
    backend = CpuBackend(open_program(folder, case.signature.op_type, settings, debug=True), settings)
    call = bind(case.signature, case.inputs, case.attrs)
    outcome = backend.run(call)
    fields, ub_bytes = {}, None
    if outcome.tiling and outcome.reply:
        # GET_TILING_DATA_MEMBER reads a part, so the largest read is the whole struct.
        if read := max(outcome.reply.all("tiling_read"), key=lambda record: record["bytes"], default=None):
            fields = tiling_fields(
                outcome.reply.library.path, read["line"], read["bytes"], outcome.tiling.data
            )
        ub_bytes = (outcome.reply.first("launch") or {}).get("peak_ub_bytes")
    return TilingReport(
        case.signature.op_type,
        UNITS[unit],
        {port.name: arrays for port, arrays in zip(case.signature.inputs, call.inputs, strict=True)},
        {port.name: arrays for port, arrays in zip(case.signature.outputs, outcome.tensors, strict=True)},
        outcome.variant.name if outcome.variant else "",
        outcome.tiling,
        fields,
        ub_bytes,
        outcome.findings,
    )
