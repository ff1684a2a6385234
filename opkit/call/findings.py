"""What a run says about an operator's code."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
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
        # Notes come last: one often explains the failure.
        shown = sorted(findings, key=lambda finding: finding.severity is Severity.NOTE)
        super().__init__("\n".join([message, *map(str, shown)]), hint)
        self.findings = tuple(findings)


class OperatorWarning(UserWarning):
    """The operator does something that may go wrong on a device."""


class CallError(UsageError, TypeError, ValueError):
    """Arguments that do not fit the operator's definition."""
