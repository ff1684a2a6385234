"""What a rule is. A decorated function in `opkit/checks/rules/` is the whole of one."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from opkit.model.diagnostics import Location, Severity
from opkit.read.json_document import Keys

if TYPE_CHECKING:
    from opkit.checks.editing import JsonDraft

ERROR, WARNING, NOTE = Severity.ERROR, Severity.WARNING, Severity.NOTE

Place = Location | Keys
"""A location, or the keys of a value in the JSON file that is being checked."""
JsonFix = Callable[["JsonDraft"], object]
Subject = TypeVar("Subject")


class Breach(NamedTuple):
    """What a rule yields for each place. Those with one `cause` are reported as one."""

    place: Place
    message: str
    hint: str = ""
    related: tuple[tuple[Place, str], ...] = ()
    cause: Hashable = None
    severity: Severity | None = None
    """In place of the rule's own."""
    fix: JsonFix | bytes | None = None
    """A safe change to the file's data, or the file's new content."""
    cann_only: bool = False
    """Only CANN's own build scripts choke on it, so it does not stop `opkit package`."""


class Rule(NamedTuple):
    name: str
    severity: Severity
    text: str
    """A line that says what it finds, then paragraphs of Markdown."""
    module: str
    fix: str = ""
    """What `--fix` does."""
    default: bool = True

    @property
    def level(self) -> str:
        return self.severity.value if self.default else "off"

    @property
    def summary(self) -> str:
        return self.text.strip().partition("\n")[0]

    @property
    def explanation(self) -> str:
        return "\n".join(line.strip() for line in self.text.strip().splitlines()[2:])


RULES: dict[str, Rule] = {}


class RuleStage(Generic[Subject]):
    """The rules that look at one kind of subject."""

    def __init__(self) -> None:
        self.checks: list[tuple[Rule, Callable[[Subject], Iterable[Breach]]]] = []

    def rule(
        self, severity: Severity, *, fix: str = "", default: bool = True
    ) -> Callable[[Callable[[Subject], Iterable[Breach]]], None]:
        """Registers a check. Its name is the rule's name, and its docstring the rule's text."""

        def register(check: Callable[[Subject], Iterable[Breach]]) -> None:
            name = check.__name__.replace("_", "-")
            rule = Rule(name, severity, check.__doc__ or "", check.__module__, fix, default)
            RULES[rule.name] = rule
            self.checks.append((rule, check))

        return register
