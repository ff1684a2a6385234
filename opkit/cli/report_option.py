"""The option that chooses a report format for findings."""

from enum import Enum
from typing import Annotated

import typer

from opkit.checks.reports.formats import REPORTS

ReportFormat = Enum("ReportFormat", {name: name for name in REPORTS}, type=str)  # type: ignore[misc]
ReportOption = Annotated[ReportFormat, typer.Option("--format", help="The form of the output.")]
TEXT_REPORT = ReportFormat["text"]
