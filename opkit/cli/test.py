"""`opkit test`."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from opkit.call.settings import Settings
from opkit.cli.call_options import AttributesOption, DTypeOption, RangesOption, ShapesOption, case_selection
from opkit.cli.options import ProjectOption, UnitsOption, unit_names, user_path
from opkit.cli.output import count
from opkit.model.diagnostics import display_path
from opkit.model.errors import UsageError
from opkit.npu.names import device_index
from opkit.read.project import open_project
from opkit.testing import suite
from opkit.testing.suite_selection import UnitSuite, select_suites


def test(
    targets: Annotated[
        list[str] | None,
        typer.Argument(metavar="[OP]...", help="Operators, by name or folder. Default: all that have tests."),
    ] = None,
    units: UnitsOption = None,
    reference: Annotated[
        str,
        typer.Option(
            metavar="EXPRESSION", help="Compare one operator with NumPy, in place of its test files."
        ),
    ] = "",
    shapes: ShapesOption = None,
    dtype: DTypeOption = "",
    attributes: AttributesOption = None,
    ranges: RangesOption = None,
    coverage: Annotated[bool, typer.Option("--coverage", help="Report the lines that never ran.")] = False,
    lcov: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Also write the line counts for lcov.")
    ] = None,
    sanitize: Annotated[bool, typer.Option("--sanitize", help="Build with ASan and UBSan.")] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Fail for an operator that the CPU cannot run.")
    ] = False,
    timeout: Annotated[
        float,
        typer.Option(min=0, metavar="SECONDS", show_default=False, help="The most CPU time for one call."),
    ] = 0,
    device: Annotated[
        str, typer.Option(metavar="cpu|npu[:N]", help="npu calls the installed operators through aclnn.")
    ] = "cpu",
    keyword: Annotated[str, typer.Option("-k", metavar="WORDS", help="Only these tests, as in pytest.")] = "",
    exit_first: Annotated[bool, typer.Option("-x", help="Stop at the first failure.")] = False,
    directory: ProjectOption = None,
) -> None:
    """Build operators for the CPU and run their pytest files.

    --shape, --dtype, --attr and --range describe the calls of --reference.

    Example: opkit test my_op --reference 'np.abs(x)'
    """
    if not reference and (shapes or dtype or attributes or ranges):
        raise UsageError("--shape, --dtype, --attr and --range go with --reference")
    on_cpu = device_index(device) is None
    if not on_cpu and (coverage or lcov):
        raise UsageError("coverage is counted on the CPU only")
    if reference and len(targets or ()) != 1:
        raise UsageError(f"--reference takes one operator, and got {len(targets or ())}")
    paths = {target: user_path(Path(target), directory) for target in targets or ()}
    suites = select_suites(open_project(directory), paths, unit_names(units, aicpu=True), directory, _note)
    options = [*([f"-k={keyword}"] if keyword else []), *(["-x"] if exit_first else [])]
    if strict:
        options.append("--opkit-strict")
    passed = True
    with tempfile.TemporaryDirectory(prefix="opkit-") as scratch:
        for chosen in suites:
            if reference:
                files = [
                    _reference_test(
                        Path(scratch), chosen, reference, shapes, dtype, attributes, ranges, directory
                    )
                ]
            else:
                files = chosen.files()
            tested = count(len(chosen.operators) + len(chosen.direct_files), "operator")
            print(f"Testing {tested} for {chosen.unit} on the {device.upper()}")
            counts = scratch if coverage or lcov else ""
            root = os.path.abspath(directory) if directory else ""
            settings = Settings(chosen.unit, sanitize, counts, timeout, device, root)
            passed &= suite.run_pytest(files, settings, options)
        if reference and not shapes and not passed:
            _note("if the operator supports only some shapes or values, give --shape or --range")
        if coverage or lcov:
            _report_coverage(Path(scratch), lcov)
    raise typer.Exit(not passed)


def _note(text: str) -> None:
    print(f"note: {text}", file=sys.stderr)


def _reference_test(
    folder: Path,
    chosen: UnitSuite,
    reference: str,
    shapes: Sequence[str] | None,
    dtype: str,
    attributes: Sequence[str] | None,
    ranges: Sequence[str] | None,
    project: Path | None,
) -> Path:
    from opkit.testing.case import cases
    from opkit.testing.references import compile_expression

    if len(chosen.operators) != 1:
        raise UsageError(f"--reference takes one operator with a definition, and got {len(chosen.operators)}")
    operator, unit = chosen.operators[0][0], chosen.unit
    signature = operator.definition.units[unit]
    selection = case_selection(signature, shapes, dtype, attributes, ranges)
    # A wrong call is reported here, and not as a failure of every case.
    compile_expression(reference, signature)
    cases(operator.folder.path, op=operator.op_type, compute_unit=unit, project=project, **selection)
    return suite.write_reference_test(folder, operator, reference, selection)


def _report_coverage(folder: Path, lcov: Path | None) -> None:
    from opkit.cpu.run.coverage import lcov_text, line_counts, missed_ranges

    counts = line_counts(folder)
    if lcov:
        lcov.write_text(lcov_text(counts), encoding="utf-8")
    rows = [
        (display_path(path), list(lines.values()), missed_ranges(lines)) for path, lines in counts.items()
    ]
    rows.append(("total", [hits for _, lines, _ in rows for hits in lines], []))
    width = max(len(name) for name, _, _ in rows)
    print(f"\n{'Coverage':<{width}}  Lines    Ran  Missed")
    for name, hits, missed in rows:
        share = 100 * sum(map(bool, hits)) // max(len(hits), 1)
        print(f"{name:<{width}}  {len(hits):>5}  {share:>4}%  {', '.join(missed)}".rstrip())
