"""Failures that users can cause. The command line prints these without a traceback."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from opkit.model.diagnostics import Diagnostic, Location, Severity


class OpkitError(Exception):
    """Bad input or a failed build. `hint` says what to do about it."""

    exit_status = 1
    findings: tuple[Diagnostic, ...] = ()
    """What it is about, where that has a place or a rule."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint

    def __reduce__(self) -> tuple[object, ...]:
        # Subclasses have other constructors, and errors cross between processes.
        return type(self).__new__, (type(self),), vars(self)

    def __str__(self) -> str:
        return f"{self.message}\n{self.hint}" if self.hint else self.message


class UsageError(OpkitError):
    """A wrong call."""

    exit_status = 2


class ReadError(OpkitError):
    """A file that cannot be read, with the place and the rule under which `validate` reports it."""

    def __init__(self, location: Location, message: str, hint: str = "", rule: str = "unreadable") -> None:
        super().__init__(f"{location}: {message}", hint)
        self.diagnostic = Diagnostic(rule, Severity.ERROR, location, message, hint)
        self.findings = (self.diagnostic,)


class BeyondCpuError(OpkitError):
    """Code that may be right for a device, and that the CPU runtime cannot run."""


class UntestedRowError(OpkitError):
    """A test's call cannot reach the dtype row that it is for."""


class FindingsError(OpkitError):
    """Work that stops because of errors in the user's files."""

    def __init__(self, message: str, diagnostics: Sequence[Diagnostic], hint: str = "") -> None:
        super().__init__(message, hint)
        self.findings = tuple(diagnostics)

    def __str__(self) -> str:
        return "\n".join([*(f"{d.location}: {d.message}" for d in self.findings), super().__str__()])


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known names, or nothing when none is near."""
    from difflib import get_close_matches

    by_lower = {candidate.lower(): candidate for candidate in known}
    nearest = get_close_matches(name.lower()[:200], by_lower, n=3)
    return f"Did you mean {' or '.join(by_lower[match] for match in nearest)}?" if nearest else ""
