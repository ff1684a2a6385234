"""Running the rules on one subject, and turning what they find into diagnostics."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import NamedTuple

from opkit.checks.catalog import RuleChoice, RuleFilter
from opkit.checks.config_files import owner_by_type
from opkit.checks.registry import ERROR, WARNING, Breach, Place, Rule, RuleStage, Subject
from opkit.checks.subjects import (
    BINARY,
    BINARY_SUFFIX,
    INI,
    INI_SUFFIX,
    JSON_TEXT,
    PLACEMENT,
    BinaryFile,
    ConfigFile,
    IniFile,
)
from opkit.model.diagnostics import Diagnostic, Location, Related
from opkit.model.errors import ReadError
from opkit.model.limits import MAX_DECLARATION_BYTES, MAX_FILE_BYTES
from opkit.read.binary_json import BinaryDocument
from opkit.read.kernel_settings import kernel_options
from opkit.read.key_ini import parse_key_ini, read_key_mode
from opkit.read.project import Project
from opkit.read.text import read_bytes

_MAX_CAUSES = 20
"""For one rule in one file. Past that, the file needs more than a list of its faults."""


class Hit(NamedTuple):
    """The findings of one rule that have one cause."""

    rule: Rule
    findings: list[Breach]


class FileReport(NamedTuple):
    diagnostics: list[Diagnostic]
    hits: list[Hit]
    document: BinaryDocument | None = None


class Checker:
    def __init__(self, project: Project, choice: RuleChoice, *, packaging: bool = False) -> None:
        self.project = project
        self.rules = RuleFilter(project.root, project.config, choice)
        self.is_packaging = packaging

    def check(self, stage: RuleStage[Subject], subject: Subject) -> list[Diagnostic]:
        """For subjects other than a config file."""
        found = (self._diagnose(hit) for hit in self._hits(stage, subject))
        return [item for item in found if not self.rules.ignores(item.rule, item.location.path)]

    def check_file(self, file: ConfigFile, content: bytes | None = None) -> FileReport:
        """`content` stands in for what is on disk."""
        hits: list[Hit] = []
        errors = []
        document = None
        try:
            content = read_config_file(file) if content is None else content
            if file.is_ini:
                ini = parse_key_ini(file.path, content)
                op_type = file.operator.op_type if file.operator else _neighbour_op_type(file.path)
                hits += self._hits(INI, IniFile(file, ini, op_type, self.key_mode(file, op_type)))
            else:
                document = BinaryDocument(file.path, content)
                hits += self._hits(JSON_TEXT, document)
                if not any(problem.fatal for problem in document.problems):
                    op_type = document.data["op_type"]
                    file = owner_by_type(self.project, file, op_type)
                    hits += self._hits(
                        BINARY, BinaryFile(self.project, file, document, self.key_mode(file, op_type))
                    )
        except ReadError as error:
            errors = self.unless_ignored([error.diagnostic])
        hits += self._hits(PLACEMENT, file._replace(root=self.project.root))
        hits = [hit for hit in hits if not self.rules.ignores(hit.rule.name, file.path)]
        return FileReport(errors + [self._diagnose(hit, document) for hit in hits], hits, document)

    def unless_ignored(self, diagnostics: list[Diagnostic]) -> list[Diagnostic]:
        """What reading found. Its errors hide other findings, so they need not be selected."""
        selected = (item for item in diagnostics if item.severity is ERROR or self.rules.selects(item.rule))
        return [item for item in selected if not self.rules.ignores(item.rule, item.location.path)]

    def key_mode(self, file: ConfigFile, op_type: str) -> int | None:
        try:
            if file.operator and file.signature:
                return kernel_options(self.project, file.operator, file.unit).key_mode
            return read_key_mode(
                file.path.with_name(file.path.name.removesuffix(BINARY_SUFFIX) + INI_SUFFIX), op_type
            )
        except ReadError as error:
            # A broken ini is a finding of its own.
            if not error.diagnostic.location.path.name.endswith(INI_SUFFIX):
                raise
            return 0

    def _hits(self, stage: RuleStage[Subject], subject: Subject) -> Iterator[Hit]:
        for rule, check in stage.checks:
            if self.rules.selects(rule.name) and (findings := list(check(subject))):
                by_cause: dict[Hashable, Hit] = {}
                for finding in findings:
                    by_cause.setdefault(finding.cause, Hit(rule, [])).findings.append(finding)
                hits = list(by_cause.values())
                yield from (
                    hits if len(hits) <= _MAX_CAUSES or not _are_in_one_file(hits) else _merge_rest(hits)
                )

    def _diagnose(self, hit: Hit, document: BinaryDocument | None = None) -> Diagnostic:
        def locate(place: Place) -> Location:
            if isinstance(place, Location):
                return place
            assert document
            return document.locate(*place)

        rule, findings = hit
        shown = next((item for item in findings if (item.severity or rule.severity) is ERROR), findings[0])
        others = len(findings) - 1
        return Diagnostic(
            rule.name,
            WARNING if self.is_packaging and shown.cann_only else shown.severity or rule.severity,
            locate(shown.place),
            f"{shown.message} (and {others} more in this file)" if others else shown.message,
            shown.hint,
            tuple(Related(locate(place), label) for place, label in shown.related),
            all(finding.fix is not None for finding in findings),
        )


def read_config_file(file: ConfigFile) -> bytes:
    return read_bytes(file.path, MAX_DECLARATION_BYTES if file.is_ini else MAX_FILE_BYTES)


def _are_in_one_file(hits: list[Hit]) -> bool:
    places = (hit.findings[0].place for hit in hits)
    return len({place.path if isinstance(place, Location) else None for place in places}) == 1


def _merge_rest(hits: list[Hit]) -> list[Hit]:
    rest = [finding for hit in hits[_MAX_CAUSES - 1 :] for finding in hit.findings]
    return [*hits[: _MAX_CAUSES - 1], Hit(hits[0].rule, rest)]


def _neighbour_op_type(ini: Path) -> str:
    """For an ini with no definition, the op type of the binary JSON beside it."""
    path = ini.with_name(ini.name.removesuffix(INI_SUFFIX) + BINARY_SUFFIX)
    try:
        data = BinaryDocument(path, read_bytes(path)).data
    except ReadError:
        return ""
    op_type = data.get("op_type") if isinstance(data, dict) else None
    return op_type if isinstance(op_type, str) else ""
