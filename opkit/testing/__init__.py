"""Helpers for an operator's pytest files. docs/testing.md shows their use."""

from opkit.call.findings import CallError, OperatorError, OperatorWarning
from opkit.testing.case import AWKWARD_SHAPES, Case, Values, cases, operator
from opkit.testing.comparison import assert_close

__all__ = [
    "AWKWARD_SHAPES",
    "CallError",
    "Case",
    "OperatorError",
    "OperatorWarning",
    "Values",
    "assert_close",
    "cases",
    "operator",
]
