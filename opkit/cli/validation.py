"""What `opkit validate` does once its options are parsed. It does not import typer."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from opkit.checks.catalog import RuleChoice
from opkit.checks.fixing import validate_and_fix
from opkit.checks.reports.formats import REPORTS
from opkit.checks.run import CheckOutcome, CheckRequest, validate
from opkit.cli.changes import print_changes, print_diff
from opkit.cli.output import count
from opkit.model.diagnostics import Severity
from opkit.model.errors import OpkitError

_DEFAULT_RULES = RuleChoice()


def check_and_report(
    targets: Sequence[Path],
    directory: Path | None = None,
    choice: RuleChoice = _DEFAULT_RULES,
    report: str = "text",
    *,
    strict: bool = False,
    fix: bool = False,
    diff: bool = False,
) -> int:
    """Returns the exit status."""
    as_text = report == "text"
    request = CheckRequest(choice, fix or diff, cache(_installed_opp))
    if fix and not diff:
        outcome = validate_and_fix(targets, directory, request)
        print_changes(outcome.changes, "fixed", sys.stdout if as_text else sys.stderr)
    else:
        outcome = validate(targets, directory, request)
    failing = {Severity.ERROR, Severity.WARNING} if strict else {Severity.ERROR}
    failed = any(found.severity in failing for found in outcome.diagnostics)
    if diff:
        print_diff(outcome.changes, sys.stdout if as_text else sys.stderr)
        print(f"--fix would change {count(len(outcome.changes), 'file')}.", file=sys.stderr)
        failed |= bool(outcome.changes)
    if not (diff and as_text):
        REPORTS[report](outcome.diagnostics)
    if as_text:
        print(_summary(outcome, fix or diff), file=sys.stderr if diff else sys.stdout)
    return int(failed)


def _installed_opp() -> Path | None:
    from opkit.cann.toolkit import find_toolkit

    try:
        toolkit = find_toolkit()
    except OpkitError:
        return None
    return toolkit.opp if toolkit else None


def _summary(outcome: CheckOutcome, fixed: bool) -> str:
    if not outcome.file_count and not outcome.diagnostics:
        return "Found no definition, binary JSON or key ini to check."
    severities = Counter(found.severity for found in outcome.diagnostics)
    totals = [count(severities[severity], severity.value) for severity in Severity if severities[severity]]
    summary = f"Checked {count(outcome.file_count, 'file')}: {', '.join(totals) or 'no findings'}"
    summary += " left." if fixed and outcome.changes else "."
    fixable = sum(found.fixable for found in outcome.diagnostics)
    return summary + (f" [*] {fixable} can be fixed with --fix." if fixable else "")
