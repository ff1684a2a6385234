"""`opkit show OP --shape ...`."""

from __future__ import annotations

import sys
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from opkit.call.binding import Array
from opkit.cli.call_options import case_selection
from opkit.cli.options import Format
from opkit.cli.output import print_json
from opkit.cpu.run.cost import Cost
from opkit.model.definition import Definition
from opkit.model.diagnostics import Severity
from opkit.model.errors import UsageError
from opkit.model.limits import MAX_SHAPE_ELEMENTS
from opkit.model.units import default_unit
from opkit.read.discovery import enclosing_folder
from opkit.testing.case import cases
from opkit.testing.tiling_report import MOST_RUN_ELEMENTS, TilingReport, report_tiling

_SHOWN_ITEMS = 16


def show_tiling(
    definitions: Sequence[Definition],
    units: Sequence[str],
    output_format: Format,
    shapes: Sequence[str],
    dtype: str = "",
    attributes: Sequence[str] | None = None,
    ranges: Sequence[str] | None = None,
    project: Path | None = None,
) -> bool:
    """Prints what tiling decides for one call. False when the kernel then breaks a rule."""
    # An operator may have one definition for each architecture.
    operators = {(item.op_type, enclosing_folder(item.location.path)) for item in definitions}
    if len(operators) != 1:
        raise UsageError(
            f"--shape takes one operator, and got {len(operators)}", "Name it: opkit show OP --shape 8,1024"
        )
    definition = definitions[0]
    folder = definition.location.path.parent
    declared = ChainMap(*(dict(item.units) for item in definitions))
    reports = []
    for unit in units or [default_unit({**definition.units, **declared})]:
        signature = declared.get(unit, definition.base)
        selection = case_selection(signature, shapes, dtype, attributes, ranges, MAX_SHAPE_ELEMENTS)
        case = cases(folder, op=definition.op_type, compute_unit=unit, project=project, **selection)[0]
        # What the kernel prints must not end up in the JSON.
        with redirect_stdout(sys.stderr):
            reports.append(report_tiling(folder, unit, case, project))
    if output_format is Format.JSON:
        print_json([_document(report) for report in reports])
    else:
        print("\n\n".join("\n".join(_lines(report)) for report in reports))
    findings = [finding for report in reports for finding in report.findings]
    for finding in findings:
        print(finding, file=sys.stderr)
    return not any(finding.severity is Severity.ERROR for finding in findings)


def _document(report: TilingReport) -> dict[str, object]:
    def tensors(ports: Mapping[str, Sequence[Array]]) -> list[object]:
        return [
            {"name": name, "dtype": array.dtype.name, "shape": array.shape}
            for name, arrays in ports.items()
            for array in arrays
        ]

    tiling = report.tiling
    return {
        "op_type": report.op_type,
        "compute_unit": report.unit.name,
        "inputs": tensors(report.inputs),
        "outputs": tensors(report.outputs),
        "kernel": report.kernel,
        "blocks": tiling.blocks if tiling else 0,
        "tiling_key": tiling and tiling.key,
        "workspace_bytes": tiling.workspace if tiling else 0,
        "ub_bytes": report.ub_bytes,
        "ub_capacity": report.unit.sizes.ub,
        "fields": report.fields,
        "tiling_data": tiling.data.hex() if tiling else "",
        "imitates_matmul_tiling": bool(tiling and tiling.imitates_matmul_tiling),
        "cost": report.cost and _cost_document(report.cost),
        "findings": [finding.document() for finding in report.findings],
    }


def _cost_document(cost: Cost) -> dict[str, object]:
    return {
        **cost._asdict(),
        "pipes": {name: load._asdict() for name, load in cost.pipes.items()},
        "tensors": {name: traffic._asdict() for name, traffic in cost.tensors.items()},
        "advice": list(cost.advice()),
    }


def _lines(report: TilingReport) -> Iterator[str]:
    yield f"{report.op_type} on {report.unit.name}"
    rows = [
        (
            f"{side} {name}",
            ", ".join(f"{array.dtype.name} {list(array.shape)}" for array in arrays) or "absent",
        )
        for side, ports in (("input", report.inputs), ("output", report.outputs))
        for name, arrays in ports.items()
    ]
    tiling, unit = report.tiling, report.unit
    if tiling is None:
        yield from _aligned([*rows, ("blocks", "0: every output is empty, so nothing is launched")])
        return
    own_workspace = max(tiling.workspace - unit.system_workspace, 0)
    rows += [
        ("kernel", report.kernel),
        ("tiling key", str(tiling.key)),
        ("blocks", str(tiling.blocks)),
        ("workspace", f"{tiling.workspace} bytes, {own_workspace} of them for the kernel"),
    ]
    if report.ub_bytes is not None:
        rows.append(
            ("UB", f"{report.ub_bytes} of {unit.sizes.ub} bytes ({report.ub_bytes / unit.sizes.ub:.0%})")
        )
    yield from _aligned(rows)
    yield f"Tiling data, {len(tiling.data)} bytes"
    yield from _aligned(list(_flattened(report.fields, "")) or [("bytes", tiling.data.hex(" ", -4))])
    if tiling.imitates_matmul_tiling:
        yield "Matmul's tiling is opkit's own: it is legal, and CANN may choose other tiles and cores"
    if report.cost:
        yield from _cost_lines(report.cost)
    elif report.is_tiled_only:
        yield f"Only tiling ran: the kernel runs for tensors of up to {MOST_RUN_ELEMENTS} elements"


def _cost_lines(cost: Cost) -> Iterator[str]:
    rows = [
        (f"pipe {name}", f"{load.bytes} bytes, instructions: {load.calls}")
        for name, load in cost.pipes.items()
    ]
    for name, traffic in cost.tensors.items():
        moved = {"read": traffic.read, "written": traffic.written}
        parts = [f"{count} bytes {verb}" for verb, count in moved.items() if count]
        if traffic.runs:
            mean = sum(moved.values()) // (traffic.runs + traffic.scalar_accesses)
            parts.append(f"copied in runs of {mean} bytes on average")
        if traffic.scalar_accesses:
            parts.append(f"{traffic.scalar_accesses} of the elements one at a time")
        rows.append((name, ", ".join(parts)))
    balance = f"{cost.working_cores} of {cost.cores} work, the busiest {cost.imbalance:.2f} times their mean"
    yield "Cost"
    yield from _aligned([*rows, ("cores", balance), ("busiest pipe", cost.busiest_pipe)])
    yield from (f"advice: {text}" for text in cost.advice())


def _flattened(fields: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif isinstance(value, list) and len(value) > _SHOWN_ITEMS:
            yield prefix + name, f"{value[:_SHOWN_ITEMS]} and {len(value) - _SHOWN_ITEMS} more"
        else:
            yield prefix + name, str(value)


def _aligned(rows: Sequence[tuple[str, str]]) -> Iterator[str]:
    width = max(len(label) for label, _ in rows)
    return (f"  {label:<{width}}  {text}".rstrip() for label, text in rows)
