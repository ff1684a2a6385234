"""Helpers for an operator's pytest files. docs/testing.md shows their use."""

from opkit.runtime.cases import AWKWARD_SHAPES, Case, Values, cases, operator
from opkit.runtime.comparison import assert_close
from opkit.runtime.findings import CallError, OperatorError, OperatorWarning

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
