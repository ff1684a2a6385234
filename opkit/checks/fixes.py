"""Applying the safe fixes of one file, in memory."""

from __future__ import annotations

from opkit.checks.checker import Checker, FileReport, read_config_file
from opkit.checks.editing import JsonDraft
from opkit.checks.subjects import ConfigFile
from opkit.edits.changes import Change

_MAX_PASSES = 50


def fix_file(checker: Checker, file: ConfigFile, report: FileReport) -> tuple[FileReport, Change | None]:
    """What is left of a report once no fix applies, and the change that gets there."""
    content = None
    rules: dict[str, None] = {}
    # One rule at a time, since a fix can move what the next one is about, or bring it to light.
    for _ in range(_MAX_PASSES):
        fixable = (hit.rule for hit in report.hits if any(item.fix is not None for item in hit.findings))
        if (rule := next(fixable, None)) is None:
            break
        content = _apply(report, rule.name)
        rules[rule.name] = None
        report = checker.check_file(file, content)
    return report, None if content is None else Change(
        file.path, read_config_file(file), content, ", ".join(rules)
    )


def _apply(report: FileReport, rule: str) -> bytes:
    draft = None
    for fix in (finding.fix for hit in report.hits if hit.rule.name == rule for finding in hit.findings):
        if isinstance(fix, bytes):
            return fix
        if fix is not None:
            assert report.document
            draft = draft or JsonDraft(report.document)
            fix(draft)
    assert draft
    return draft.content()
