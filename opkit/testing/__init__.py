"""Helpers for an operator's pytest files. docs/testing.md shows their use."""

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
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

_MODULES = ("opkit.call.findings", "opkit.testing.comparison", "opkit.testing.case")


def __getattr__(name: str) -> object:
    """Imported on first use: the command line imports this package too, and needs no NumPy."""
    if name not in __all__:
        raise AttributeError(f"module 'opkit.testing' has no attribute {name!r}")
    return next(getattr(module, name) for module in map(import_module, _MODULES) if hasattr(module, name))
