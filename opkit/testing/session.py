"""One run of `opkit test`: pytest for each compute unit, and all that it found."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from opkit.call.settings import Settings
from opkit.model.definition import Signature
from opkit.model.diagnostics import Diagnostic, display_path
from opkit.model.errors import OpkitError, UsageError
from opkit.model.project import Operator
from opkit.npu.names import device_index
from opkit.read.project import open_project
from opkit.testing import suite
from opkit.testing.suite_selection import Note, UnitSuite, select_suites


@dataclass(frozen=True)
class SuiteRequest:
    targets: Mapping[str, Path]
    """What the user named, each with what it means as a path."""
    units: Sequence[str]
    directory: Path | None
    settings: Settings
    pytest_options: Sequence[str]
    counts_lines: bool
    reference: str
    select_cases: Callable[[Signature], dict[str, Any]]
    """The arguments of `cases` for the reference."""
    runs_rows: bool = False
    """Those of the operators' system tests, in place of their test files."""


class Verdict(NamedTuple):
    passed: bool
    findings: list[Diagnostic]
    line_counts: Mapping[Path, Mapping[int, int]]


def run_tests(request: SuiteRequest, log: TextIO, note: Note) -> Verdict:
    """pytest writes to `log`."""
    if request.counts_lines and device_index(request.settings.device) is not None:
        raise UsageError("coverage is counted on the CPU only")
    if request.reference and len(request.targets) != 1:
        raise UsageError(f"--reference takes one operator, and got {len(request.targets)}")
    if request.runs_rows and (request.reference or not request.targets):
        raise UsageError("--st takes the operators to test, and no --reference")
    directory = request.directory
    suites = select_suites(open_project(directory), request.targets, request.units, directory, note)
    passed = True
    with tempfile.TemporaryDirectory(prefix="opkit-") as scratch:
        found = Path(scratch, "findings.jsonl")
        found.touch()
        settings = replace(
            request.settings,
            coverage_dir=scratch if request.counts_lines else "",
            project=os.path.abspath(directory) if directory else "",
        )
        for chosen in suites:
            files = _test_files(request, chosen, Path(scratch))
            tested = len(chosen.operators) + len(chosen.direct_files)
            plural = "" if tested == 1 else "s"
            print(
                f"Testing {tested} operator{plural} for {chosen.unit} on the {settings.device.upper()}",
                file=log,
            )
            options = [*request.pytest_options, f"--opkit-findings={found}"]
            passed &= suite.run_pytest(files, replace(settings, compute_unit=chosen.unit), options, log)
        findings = (Diagnostic.from_document(json.loads(line)) for line in found.read_bytes().splitlines())
        counts = _line_counts(Path(scratch)) if request.counts_lines else {}
    return Verdict(passed, list(dict.fromkeys(findings)), counts)


def _test_files(request: SuiteRequest, chosen: UnitSuite, scratch: Path) -> list[Path]:
    if request.reference:
        return [_reference_test(request, chosen, scratch)]
    if request.runs_rows:
        return [_row_test(operator, chosen.unit, scratch) for operator, _ in chosen.operators]
    return chosen.files()


def _row_test(operator: Operator, unit: str, scratch: Path) -> Path:
    from opkit.testing.golden import script_of
    from opkit.testing.st_rows import rows_of

    folder = operator.folder.path
    if not rows_of(folder, unit):
        others = [other for other in operator.definition.units if rows_of(folder, other)]
        hint = (
            f"Give --compute-unit {others[0]}."
            if others
            else "They are CSV files with the columns op_name and input_shapes."
        )
        raise OpkitError(f"{display_path(folder / 'tests/st')} has no rows for {unit}", hint)
    if not script_of(folder).is_file():
        raise OpkitError(f"{display_path(script_of(folder))} is missing", "It gives the expected results.")
    return suite.write_row_test(Path(tempfile.mkdtemp(dir=scratch)), operator, unit)


def _line_counts(folder: Path) -> Mapping[Path, Mapping[int, int]]:
    from opkit.cpu.run.coverage import line_counts

    return line_counts(folder)


def _reference_test(request: SuiteRequest, chosen: UnitSuite, folder: Path) -> Path:
    from opkit.testing.case import cases
    from opkit.testing.references import compile_expression

    if len(chosen.operators) != 1:
        raise UsageError(f"--reference takes one operator with a definition, and got {len(chosen.operators)}")
    operator, unit = chosen.operators[0][0], chosen.unit
    signature = operator.definition.units[unit]
    selection = request.select_cases(signature)
    # A wrong call is reported here, and not as a failure of every case.
    compile_expression(request.reference, signature)
    cases(
        operator.folder.path, op=operator.op_type, compute_unit=unit, project=request.directory, **selection
    )
    return suite.write_reference_test(folder, operator, request.reference, selection)
