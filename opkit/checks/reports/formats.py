"""The report formats of `validate` and `test`. A new one is a function and a line in `REPORTS`."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from opkit.checks.registry import RULES
from opkit.model.diagnostics import Diagnostic, Location, Severity, display_path
from opkit.model.version import VERSION


def report_text(diagnostics: Sequence[Diagnostic]) -> None:
    if diagnostics:
        from opkit.checks.reports.text import write_text

        write_text(diagnostics, sys.stdout)


def report_json(diagnostics: Sequence[Diagnostic]) -> None:
    print(json.dumps([found.document() for found in diagnostics], indent=2))


def report_github(diagnostics: Sequence[Diagnostic]) -> None:
    """Workflow commands. GitHub shows only ten of each kind, so the log gets the text report too."""
    from opkit.checks.reports.text import printable, write_text

    def escape(text: str, special: str = "%\r\n") -> str:
        return text.translate({ord(character): f"%{ord(character):02X}" for character in special})

    for found in diagnostics:
        path, line, column = found.location
        fields: dict[str, object] = {"title": f"opkit ({found.rule})"}
        if found.path:
            fields.update(file=display_path(path), line=line, col=column)
        properties = ",".join(
            name + "=" + escape(printable(str(value)), "%\r\n:,") for name, value in fields.items()
        )
        lines = [found.message, *(f"{location}: {label}" for location, label in found.related), found.hint]
        level = "notice" if found.severity is Severity.NOTE else found.severity.value
        print(f"::{level} {properties}::" + escape("\n".join(map(printable, filter(None, lines)))))
    sys.stdout.flush()
    write_text(diagnostics, sys.stderr)


def report_sarif(diagnostics: Sequence[Diagnostic]) -> None:
    """SARIF 2.1.0."""
    from urllib.parse import quote

    def place(location: Location) -> dict[str, object]:
        path = Path(display_path(location.path))
        uri = path.as_uri() if path.is_absolute() else quote(bytes(path))
        region = {"startLine": location.line, "startColumn": location.column}
        return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}

    rules = [
        {
            "id": rule.name,
            "shortDescription": {"text": rule.summary},
            "fullDescription": {"text": rule.explanation},
            "help": {"text": rule.explanation, "markdown": rule.explanation},
            "defaultConfiguration": {"level": rule.severity.value},
        }
        for rule in RULES.values()
        if any(found.rule == rule.name for found in diagnostics)
    ]
    results = [
        {
            "ruleId": found.rule,
            "level": found.severity.value,
            "message": {"text": f"{found.message}\n{found.hint}".strip()},
            "locations": [place(found.location)] if found.path else [],
            "relatedLocations": [
                {"id": index, **place(location), "message": {"text": label}}
                for index, (location, label) in enumerate(found.related)
            ],
        }
        for found in diagnostics
    ]
    tool = {"driver": {"name": "opkit", "version": VERSION, "rules": rules}}
    run = {"tool": tool, "columnKind": "unicodeCodePoints", "results": results}
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    print(json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2))


REPORTS: dict[str, Callable[[Sequence[Diagnostic]], None]] = {
    "text": report_text,
    "json": report_json,
    "github": report_github,
    "sarif": report_sarif,
}
