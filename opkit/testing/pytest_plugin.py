"""What opkit adds to every run of pytest, so that an operator passes only where it is right.

A warning of the runtime fails its test, an operator that the CPU cannot run is skipped, and the summary
names the dtype rows that no test called.
"""

from __future__ import annotations

import json
import warnings
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any

import pytest

from opkit.call.observing import Observation, observers, require_no_warnings
from opkit.model.diagnostics import Diagnostic, Location, Severity
from opkit.model.errors import BeyondCpuError, OpkitError, UntestedRowError


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("opkit")
    group.addoption(
        "--opkit-strict", action="store_true", help="fail for an operator that the CPU cannot run"
    )
    group.addoption(
        "--opkit-brief", action="store_true", help="show an operator's failure as its message, once"
    )
    group.addoption(
        "--opkit-findings", metavar="FILE", help="append each finding to a file, as a line of JSON"
    )


def pytest_configure(config: pytest.Config) -> None:
    judge = _Judge(config)
    config.pluginmanager.register(judge)
    observers.append(judge.calls.append)
    config.add_cleanup(observers.pop)  # type: ignore[arg-type]


class _Judge:
    def __init__(self, config: pytest.Config) -> None:
        self.calls: list[Observation] = []
        self._config = config
        self._first_test_with: dict[str, str] = {}
        self._is_tested: dict[str, dict[str, bool]] = {}
        self._beyond_cpu: dict[str, None] = {}
        self._huge_shapes: dict[str, str] = {}

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        __tracebackhide__ = True
        with _leaving_recorded_warnings():
            yield
        require_no_warnings(self.calls)

    pytest_runtest_setup = pytest_runtest_teardown = pytest_runtest_call

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        error = call.excinfo and call.excinfo.value
        is_beyond_cpu = isinstance(error, BeyondCpuError) and not self._config.option.opkit_strict
        if report.failed and isinstance(error, OpkitError):
            if is_beyond_cpu or isinstance(error, UntestedRowError):
                report.outcome = "skipped"
                report.longrepr = (str(item.path), (item.location[1] or 0) + 1, f"Skipped: {error.message}")
            elif self._config.option.opkit_brief:
                first = self._first_test_with.setdefault(str(error), item.nodeid)
                report.longrepr = str(error) if first == item.nodeid else f"As in {first.rpartition('/')[2]}."
        if report.failed:
            found = (str(finding) for one in self.calls for finding in one.findings)
            if unseen := [line for line in dict.fromkeys(found) if line not in str(error)]:
                report.sections.append(("opkit findings", "\n".join(unseen)))
        # As plain attributes, since those travel from the workers of xdist.
        declared = {one.name: list(one.rows) for one in self.calls if one.rows}
        if declared or is_beyond_cpu:
            ran = sorted({(one.name, one.row) for one in self.calls if one.row})
            reason = error.message if is_beyond_cpu and isinstance(error, OpkitError) else ""
            vars(report).update(opkit=(declared, ran, reason))
        notes = (found for one in self.calls for found in one.of(Severity.NOTE) if found.rule == "huge-shape")
        if huge := {str(found.location): str(found) for found in notes}:
            vars(report).update(opkit_huge_shapes=huge)
        if self._config.option.opkit_findings:
            vars(report).update(
                opkit_findings=[
                    found.document(absolute=True) for found in self._findings(item, report, error)
                ]
            )
        self.calls.clear()
        return report

    def _findings(self, item: pytest.Item, report: pytest.TestReport, error: object) -> list[Diagnostic]:
        found = [finding for one in self.calls for finding in one.findings]
        if not report.failed:
            # A test that passes has judged its warnings and errors itself.
            return [finding for finding in found if finding.severity is Severity.NOTE]
        if isinstance(error, OpkitError):
            found += error.findings
        if all(finding.severity is Severity.NOTE for finding in found):
            place = Location(item.path, (item.location[1] or 0) + 1)
            found.append(
                Diagnostic("test-failed", Severity.ERROR, place, f"{item.name}: {str(error).strip()}")
            )
        return found

    def _write_down(self, documents: list[dict[str, Any]]) -> None:
        # Under xdist, every report reaches the controller too.
        if documents and not hasattr(self._config, "workerinput"):
            with open(self._config.option.opkit_findings, "a", encoding="utf-8") as file:
                file.writelines(json.dumps(document) + "\n" for document in documents)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed and self._config.option.opkit_findings:
            place = Location(self._config.rootpath / report.fspath)
            reason = "\n".join(
                line[1:].strip() for line in report.longreprtext.splitlines() if line.startswith("E ")
            )
            self._write_down(
                [Diagnostic("test-failed", Severity.ERROR, place, reason).document(absolute=True)]
            )

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._write_down(vars(report).get("opkit_findings", []))
        self._huge_shapes.update(vars(report).get("opkit_huge_shapes", {}))
        declared, ran, reason = vars(report).get("opkit", ({}, (), ""))
        for name, rows in declared.items():
            self._is_tested[name] = dict.fromkeys(rows, False) | self._is_tested.get(name, {})
        for name, row in ran:
            if row:
                self._is_tested[name][row] = True
        if reason:
            self._beyond_cpu[reason] = None

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for note in self._huge_shapes.values():
            terminalreporter.line(note, yellow=True)
        for reason in self._beyond_cpu:
            terminalreporter.line(f"skipped: {reason}", yellow=True)
        for name, rows in self._is_tested.items():
            if untested := [row for row, is_tested in rows.items() if not is_tested]:
                terminalreporter.line(f"not tested: {name} for {'; '.join(untested)}", yellow=True)


@contextmanager
def _leaving_recorded_warnings() -> Iterator[None]:
    """A test that records warnings, as `pytest.warns` does, judges them itself."""
    show = warnings.showwarning

    def mark(*arguments: Any) -> None:
        show(*arguments)

    def observe(call: Observation) -> None:
        # Each recorder puts Python's own function back for as long as it lasts.
        call.is_judged |= warnings.showwarning is not mark

    warnings.showwarning = mark  # type: ignore[assignment]
    observers.append(observe)
    try:
        yield
    finally:
        observers.remove(observe)
        warnings.showwarning = show
