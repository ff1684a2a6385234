"""What a run says about an operator's code."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from opkit.model.diagnostics import Severity, display_path
from opkit.model.errors import OpkitError, UsageError


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: Severity
    message: str
    path: Path | None = None
    line: int = 0
    block: int | None = None
    """The first block in which it happened. None outside a kernel."""
    count: int = 1

    def __str__(self) -> str:
        place = f"{display_path(self.path)}:{self.line}: " if self.path else ""
        block = "" if self.block is None else f"block {self.block}: "
        times = f" ({self.count} times)" if self.count > 1 else ""
        return f"{place}{self.severity.value}[{self.rule}]: {block}{self.message}{times}"


class OperatorError(OpkitError):
    """The operator failed, crashed, or broke a rule of the hardware."""

    def __init__(self, message: str, findings: Sequence[Finding], hint: str = "") -> None:
        shown = [str(finding) for finding in findings if finding.severity is not Severity.NOTE]
        super().__init__("\n".join([message, *shown]), hint)
        self.findings = tuple(findings)


class OperatorWarning(UserWarning):
    """The operator does something that may go wrong on a device."""


class CallError(UsageError, TypeError, ValueError):
    """Arguments that do not fit the operator's definition."""


def raise_or_warn(name: str, findings: Sequence[Finding]) -> None:
    __tracebackhide__ = True
    if any(finding.severity is Severity.ERROR for finding in findings):
        raise OperatorError(f"{name} failed", findings)
    for finding in findings:
        if finding.severity is Severity.WARNING:
            _warn(finding)


def _warn(finding: Finding) -> None:
    text = str(replace(finding, path=None)).removeprefix("warning")
    if finding.path:
        warnings.warn_explicit(text, OperatorWarning, str(finding.path), finding.line)
    else:
        warnings.warn(text, OperatorWarning, stacklevel=4)
