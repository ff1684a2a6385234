"""`opkit validate`."""

import sys
from collections import Counter
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Annotated

import typer

from opkit.checks.catalog import Choice
from opkit.checks.reports.formats import REPORTS
from opkit.checks.run import Outcome, Request
from opkit.checks.run import validate as run_checks
from opkit.cli.changes import print_diff, write_changes
from opkit.cli.explain import complete_rule
from opkit.cli.options import ProjectOption, split_commas, user_path
from opkit.cli.output import count
from opkit.model.diagnostics import Severity
from opkit.model.errors import OpkitError
from opkit.read.project import open_project

ReportFormat = Enum("ReportFormat", {name: name for name in REPORTS}, type=str)  # type: ignore[misc]


def _rules_option(name: str, help_text: str) -> object:
    return typer.Option(name, metavar="RULE", autocompletion=complete_rule, help=help_text)


def validate(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Files or folders. Default: the whole project."),
    ] = None,
    directory: ProjectOption = None,
    report: Annotated[ReportFormat, typer.Option("--format", help="The form of the output.")] = ReportFormat[
        "text"
    ],
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 for warnings too.")] = False,
    select: Annotated[
        list[str] | None,
        _rules_option("--select", "Only these rules: names, patterns such as 'ini-*', or all."),
    ] = None,
    extend_select: Annotated[list[str] | None, _rules_option("--extend-select", "These rules too.")] = None,
    ignore: Annotated[list[str] | None, _rules_option("--ignore", "Not these rules.")] = None,
    fix: Annotated[bool, typer.Option("--fix", help="Apply the safe fixes, and report the rest.")] = False,
    diff: Annotated[
        bool, typer.Option("--diff", help="Show what --fix would change, and exit with 1 if anything.")
    ] = False,
) -> None:
    """Check binary JSON and key ini files against the operators' definitions.

    A definition or a folder stands for its whole operator. `opkit explain` lists the rules.

    Example: opkit validate math/my_op --fix
    """
    targets = [user_path(path, directory) for path in paths or ()] or [open_project(directory).root]
    choice = Choice(*map(split_commas, (select, extend_select, ignore)))
    outcome = run_checks(targets, directory, Request(choice, fix or diff, cache(_installed_opp)))
    failing = {Severity.ERROR, Severity.WARNING} if strict else {Severity.ERROR}
    failed = any(found.severity in failing for found in outcome.diagnostics)
    as_text = report.value == "text"
    if diff:
        print_diff(outcome.changes, sys.stdout if as_text else sys.stderr)
        print(f"--fix would change {count(len(outcome.changes), 'file')}.", file=sys.stderr)
        failed |= bool(outcome.changes)
    else:
        failed |= not write_changes(outcome.changes, "fixed", sys.stdout if as_text else sys.stderr)
    if not (diff and as_text):
        REPORTS[report.value](outcome.diagnostics)
    if as_text:
        print(_summary(outcome, fix or diff), file=sys.stderr if diff else sys.stdout)
    raise typer.Exit(int(failed))


def _installed_opp() -> Path | None:
    from opkit.build.toolkit import find_toolkit

    try:
        toolkit = find_toolkit()
    except OpkitError:
        return None
    return toolkit.opp if toolkit else None


def _summary(outcome: Outcome, fixed: bool) -> str:
    if not outcome.file_count and not outcome.diagnostics:
        return "Found no definition, binary JSON or key ini to check."
    severities = Counter(found.severity for found in outcome.diagnostics)
    totals = [count(severities[severity], severity.value) for severity in Severity if severities[severity]]
    summary = f"Checked {count(outcome.file_count, 'file')}: {', '.join(totals) or 'no findings'}"
    summary += " left." if fixed and outcome.changes else "."
    fixable = sum(found.fixable for found in outcome.diagnostics)
    return summary + f" [*] {fixable} can be fixed with --fix." * bool(fixable)
