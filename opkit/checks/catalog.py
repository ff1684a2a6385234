"""All rules, which of them apply to a file, and their texts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from opkit.checks.registry import RULES, Rule
from opkit.checks.rules import (
    attributes,
    generators,
    ini,
    keys,
    names,
    operators,
    placement,
    reading,
    rows,
    sources,
    tensors,
    text,
)
from opkit.model.errors import ReadError, UsageError, did_you_mean

if TYPE_CHECKING:
    from opkit.model.config import Config

_SECTIONS = {
    "The file": text,
    "Op type and kernel names": names,
    "Tensors": tensors,
    "Attributes": attributes,
    "Dtypes and formats": rows,
    "Simplified keys": keys,
    "File names and places": placement,
    "The key ini": ini,
    "Operators": operators,
    "What CANN's generators refuse": generators,
    "Kernel and tiling sources": sources,
    "Reading": reading,
}


class RuleChoice(NamedTuple):
    """Rule names or patterns from the command line. They win over `opkit.yaml`."""

    select: tuple[str, ...] = ()
    """In place of the default rules."""
    extend_select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()


class RuleFilter:
    def __init__(self, root: Path, config: Config, choice: RuleChoice) -> None:
        self._root = root
        rules = config.rules
        defaults = {name for name, rule in RULES.items() if rule.default}
        ignored = _configured(config, rules.ignore, "ignore")
        configured = (defaults | _configured(config, rules.select, "select")) - ignored
        chosen = expand(choice.select) if choice.select else configured
        self._selected = (chosen | expand(choice.extend_select)) - expand(choice.ignore)
        self._ignored = (ignored - self._selected) | expand(choice.ignore)
        self._per_path = {
            pattern: _configured(config, names, "per_path_ignores", pattern)
            for pattern, names in rules.per_path_ignores.items()
        }

    def selects(self, name: str) -> bool:
        return name in self._selected

    def ignores(self, name: str, path: Path) -> bool:
        """A finding that stops other checks is reported unless this holds, selected or not."""
        if name in self._ignored:
            return True
        patterns = [pattern for pattern, names in self._per_path.items() if name in names]
        if not patterns:
            return False
        relative = path.relative_to(self._root) if path.is_relative_to(self._root) else path
        return any(_matches(relative, pattern) for pattern in patterns)


def expand(patterns: Iterable[str]) -> set[str]:
    """The rules that names, patterns such as `ini-*`, or `all` stand for."""
    names = set()
    for pattern in patterns:
        wanted = "*" if pattern.lower() == "all" else pattern.lower().replace("_", "-")
        matches = [name for name in RULES if fnmatchcase(name, wanted)]
        if not matches:
            hint = did_you_mean(pattern, RULES) or "`opkit explain` lists them."
            raise UsageError(f"there is no rule {pattern!r}", hint)
        names.update(matches)
    return names


def sections() -> Iterator[tuple[str, list[Rule]]]:
    for title, module in _SECTIONS.items():
        yield title, [rule for rule in RULES.values() if rule.module == module.__name__]


def describe(rule: Rule, level: int = 1) -> str:
    """A rule's text as Markdown."""
    facts = f"Severity: {rule.severity.value}."
    facts += "" if rule.default else f" Off unless selected, as with `--extend-select {rule.name}`."
    facts += f"\n\n`--fix`: {rule.fix}" if rule.fix else ""
    return f"{'#' * level} {rule.name}\n\n{rule.summary}\n\n{rule.explanation}\n\n{facts}\n"


def rules_page() -> str:
    """The content of docs/rules.md."""
    page = [
        "# Rules\n",
        "What [`opkit validate`](validating.md) reports. `opkit explain RULE` prints one of these texts,\n"
        "and `opkit explain --all` writes this page.\n",
        "| Rule | Severity | `--fix` | Finds |\n|---|---|---|---|",
    ]
    for rule in (rule for _, rules in sections() for rule in rules):
        fix = "yes" if rule.fix else ""
        page.append(f"| [{rule.name}](#{rule.name}) | {rule.level} | {fix} | {rule.summary} |")
    page.append("")
    for title, rules in sections():
        page += [f"## {title}\n", *(describe(rule, 3) for rule in rules)]
    return "\n".join(page)


def _configured(config: Config, patterns: Iterable[str], *keys: str) -> set[str]:
    names = set()
    for index, pattern in enumerate(patterns):
        try:
            names |= expand([pattern])
        except UsageError as error:
            raise ReadError(config.locate("validate", *keys, index), error.message, error.hint) from None
    return names


def _matches(relative: Path, pattern: str) -> bool:
    """A pattern may name the file or a folder above it, and without a slash any part of the path."""
    pattern = pattern.removeprefix("./").rstrip("/")
    candidates = [path.as_posix() for path in (relative, *relative.parents)]
    candidates += relative.parts if "/" not in pattern else ()
    forms = (pattern.lstrip("/"), pattern.replace("**/", ""))
    return any(fnmatchcase(candidate, form) for candidate in candidates for form in forms)
