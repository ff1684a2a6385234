"""How the outcome of a call reaches its caller, and the test that is running."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

from opkit.call.findings import OperatorError, OperatorWarning
from opkit.model.diagnostics import NOWHERE, Diagnostic, Severity


@dataclass
class Observation:
    """One call of an operator or of a launcher."""

    name: str
    findings: Sequence[Diagnostic] = ()
    rows: Sequence[str] = ()
    """All the dtype rows that the operator declares."""
    row: str = ""
    """The one whose kernel ran. Empty when none did."""
    has_deterministic_mode: bool = False
    is_judged: bool = field(default=False, init=False)
    """Whether the caller has been given the findings to decide on."""

    def of(self, severity: Severity) -> list[Diagnostic]:
        return [finding for finding in self.findings if finding.severity is severity]


observers: list[Callable[[Observation], None]] = []


class Observed:
    """Something that is called, and keeps the findings of its last call."""

    last_call = Observation("")

    @property
    def findings(self) -> tuple[Diagnostic, ...]:
        """All that the last call found, notes included. A test that reads them judges them itself."""
        self.last_call.is_judged = True
        return tuple(self.last_call.findings)

    def _report(self, call: Observation) -> None:
        __tracebackhide__ = True
        self.last_call = call
        for observer in observers:
            observer(call)
        # What is raised here is the caller's to catch.
        call.is_judged, was_judged = True, call.is_judged
        if call.of(Severity.ERROR):
            raise OperatorError(f"{call.name} failed", call.findings)
        for finding in call.of(Severity.WARNING):
            _warn(finding)
        call.is_judged = was_judged


def allowing(rules: Collection[str], findings: Sequence[Diagnostic]) -> list[Diagnostic]:
    """The findings, with the warnings of these rules as notes."""
    return [
        replace(finding, severity=Severity.NOTE)
        if finding.severity is Severity.WARNING and finding.rule in rules
        else finding
        for finding in findings
    ]


def require_no_warnings(calls: Sequence[Observation]) -> None:
    __tracebackhide__ = True
    faulty = [call for call in calls if not call.is_judged and call.of(Severity.WARNING)]
    if faulty:
        findings = list(dict.fromkeys(finding for call in faulty for finding in call.findings))
        rules = dict.fromkeys(item.rule for item in findings if item.severity is Severity.WARNING)
        raise OperatorError(
            f"{faulty[0].name} can go wrong on a device",
            findings,
            f"If that is harmless here, give the operator `allow: [{', '.join(rules)}]` in opkit.yaml.",
        )


def _warn(finding: Diagnostic) -> None:
    text = str(replace(finding, location=NOWHERE)).removeprefix("warning")
    if finding.path:
        warnings.warn_explicit(text, OperatorWarning, str(finding.path), finding.line)
    else:
        warnings.warn(text, OperatorWarning, stacklevel=4)
