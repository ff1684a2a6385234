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
from opkit.model.diagnostics import Diagnostic
from opkit.model.errors import UsageError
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
            files = [_reference_test(request, chosen, Path(scratch))] if request.reference else chosen.files()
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
