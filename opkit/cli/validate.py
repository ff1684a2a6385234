"""`opkit validate`."""

from pathlib import Path
from typing import Annotated

import typer

from opkit.checks.catalog import RuleChoice
from opkit.cli.explain import complete_rule
from opkit.cli.options import ProjectOption, user_path
from opkit.cli.report_option import TEXT_REPORT, ReportOption
from opkit.cli.validation import check_and_report
from opkit.model.names import split_commas
from opkit.read.project import open_project


def _rules_option(name: str, help_text: str) -> object:
    return typer.Option(name, metavar="RULE", autocompletion=complete_rule, help=help_text)


def validate(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Files or folders. Default: the whole project."),
    ] = None,
    directory: ProjectOption = None,
    report: ReportOption = TEXT_REPORT,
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
    choice = RuleChoice(*map(split_commas, (select, extend_select, ignore)))
    raise typer.Exit(
        check_and_report(targets, directory, choice, report.value, strict=strict, fix=fix, diff=diff)
    )
