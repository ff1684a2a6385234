"""`opkit test`."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, TextIO

import typer

from opkit.call.settings import Settings
from opkit.checks.reports.formats import REPORTS
from opkit.cli.call_options import AttributesOption, DTypeOption, RangesOption, ShapesOption, case_selection
from opkit.cli.options import ProjectOption, UnitsOption, user_path
from opkit.cli.report_option import TEXT_REPORT, ReportOption
from opkit.model.diagnostics import display_path
from opkit.model.errors import UsageError
from opkit.model.units import unit_names
from opkit.testing.session import SuiteRequest, run_tests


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
    st: Annotated[
        bool, typer.Option("--st", help="Run the rows of tests/st/*.csv against tests/assets/golden.py.")
    ] = False,
    shapes: ShapesOption = None,
    dtype: DTypeOption = "",
    attributes: AttributesOption = None,
    ranges: RangesOption = None,
    coverage: Annotated[bool, typer.Option("--coverage", help="Report the lines that never ran.")] = False,
    lcov: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Also write the line counts for lcov.")
    ] = None,
    sanitize: Annotated[bool, typer.Option("--sanitize", help="Build with ASan and UBSan.")] = False,
    deterministic: Annotated[
        bool, typer.Option("--deterministic", help="Make every call in CANN's deterministic mode.")
    ] = False,
    gdb: Annotated[
        bool, typer.Option("--gdb", help="Stop in gdb at the kernel's entry, and at a finding.")
    ] = False,
    breakpoints: Annotated[
        list[str] | None,
        typer.Option(
            "--break", metavar="FILE:LINE|FUNCTION", help="Stop in gdb here, in place of the entry."
        ),
    ] = None,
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
    report: ReportOption = TEXT_REPORT,
    directory: ProjectOption = None,
) -> None:
    """Build operators for the CPU and run their pytest files.

    --shape, --dtype, --attr and --range describe the calls of --reference.

    Example: opkit test my_op --reference 'np.abs(x)'
    """
    if not reference and (shapes or dtype or attributes or ranges):
        raise UsageError("--shape, --dtype, --attr and --range go with --reference")
    options = {f"-k={keyword}": keyword, "-x": exit_first, "--opkit-strict": strict}
    gdb = gdb or bool(breakpoints)
    if gdb:
        from opkit.actions.tools import find_program

        find_program("gdb", hint="Install gdb.")
        options["--capture=no"] = True
    request = SuiteRequest(
        {target: user_path(Path(target), directory) for target in targets or ()},
        unit_names(units, aicpu=True),
        directory,
        Settings(
            sanitize=sanitize,
            timeout=timeout,
            device=device,
            deterministic=deterministic,
            gdb=gdb,
            breakpoints="\n".join(breakpoints or ()),
        ),
        [option for option, is_given in options.items() if is_given],
        coverage or lcov is not None,
        reference,
        lambda signature: case_selection(signature, shapes, dtype, attributes, ranges),
        st,
    )
    # pytest's own output is the text report.
    log = sys.stdout if report is TEXT_REPORT else sys.stderr
    verdict = run_tests(request, log, _note)
    if reference and not shapes and not verdict.passed:
        _note("if the operator supports only some shapes or values, give --shape or --range")
    if request.counts_lines:
        _report_coverage(verdict.line_counts, lcov, log)
    if report is not TEXT_REPORT:
        REPORTS[report.value](verdict.findings)
    raise typer.Exit(not verdict.passed)


def _note(text: str) -> None:
    print(f"note: {text}", file=sys.stderr)


def _report_coverage(counts: Mapping[Path, Mapping[int, int]], lcov: Path | None, log: TextIO) -> None:
    from opkit.cpu.run.coverage import lcov_text, missed_ranges

    if lcov:
        lcov.write_text(lcov_text(counts), encoding="utf-8")
    rows = [
        (display_path(path), list(lines.values()), missed_ranges(lines)) for path, lines in counts.items()
    ]
    rows.append(("total", [hits for _, lines, _ in rows for hits in lines], []))
    width = max(len(name) for name, _, _ in rows)
    print(f"\n{'Coverage':<{width}}  Lines    Ran  Missed", file=log)
    for name, hits, missed in rows:
        share = 100 * sum(map(bool, hits)) // max(len(hits), 1)
        print(f"{name:<{width}}  {len(hits):>5}  {share:>4}%  {', '.join(missed)}".rstrip(), file=log)
