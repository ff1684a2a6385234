"""What a call raises and warns with."""

from __future__ import annotations

from collections.abc import Sequence

from opkit.model.diagnostics import Diagnostic, Severity
from opkit.model.errors import OpkitError, UsageError


class OperatorError(OpkitError):
    """The operator failed, crashed, or broke a rule of the hardware."""

    def __init__(self, message: str, findings: Sequence[Diagnostic], hint: str = "") -> None:
        # Notes come last: one often explains the failure.
        shown = sorted(findings, key=lambda finding: finding.severity is Severity.NOTE)
        super().__init__("\n".join([message, *map(str, shown)]), hint)
        self.findings = tuple(findings)


class OperatorWarning(UserWarning):
    """The operator does something that may go wrong on a device."""


class CallError(UsageError, TypeError, ValueError):
    """Arguments that do not fit the operator's definition."""
