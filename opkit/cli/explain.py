"""`opkit explain`."""

from __future__ import annotations

from typing import Annotated

import typer

from opkit.checks.catalog import describe, expand, rules_page, sections
from opkit.checks.registry import RULES
from opkit.cli.options import ProjectOption


def complete_rule(incomplete: str) -> list[str]:
    return [name for name in RULES if name.startswith(incomplete)]


def explain(
    rule: Annotated[
        str | None, typer.Argument(autocompletion=complete_rule, help="Default: list all rules.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Print every rule, as a Markdown page.")] = False,
    directory: ProjectOption = None,
) -> None:
    """Say what a rule of `opkit validate` finds, and why that matters.

    Example: opkit explain attr-count
    """
    if everything:
        print(rules_page(), end="")
    elif rule:
        print("\n".join(describe(RULES[name]) for name in sorted(expand([rule]))), end="")
    else:
        width = max(map(len, RULES))
        for title, rules in sections():
            print(title)
            for item in rules:
                print(f"  {item.name:{width}}  {item.level:7}  {item.summary}")
