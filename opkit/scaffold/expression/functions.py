"""The functions that an expression may call, and the primitive operations that they come down to."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import NamedTuple


class FormulaFunction(NamedTuple):
    parameters: str
    numpy: str
    """A call with `np` for the module, or the body of a helper when `is_helper`."""
    expansion: str = ""
    """In terms of other functions. Empty for a primitive."""
    is_helper: bool = False


FUNCTIONS = {
    "abs": FormulaFunction("a", "np.abs(a)"),
    "exp": FormulaFunction("a", "np.exp(a)"),
    "log": FormulaFunction("a", "np.log(a)"),
    "sqrt": FormulaFunction("a", "np.sqrt(a)"),
    "sin": FormulaFunction("a", "np.sin(a)"),
    "cos": FormulaFunction("a", "np.cos(a)"),
    "erf": FormulaFunction("a", "np.vectorize(math.erf, otypes=[float])(a)", is_helper=True),
    "min": FormulaFunction("a b", "np.minimum(a, b)"),
    "max": FormulaFunction("a b", "np.maximum(a, b)"),
    "where": FormulaFunction("a b c", "np.where(a, b, c)"),
    "pow": FormulaFunction("a b", "a ** b", "a ** b"),
    "square": FormulaFunction("a", "np.square(a)", "a * a"),
    "rsqrt": FormulaFunction("a", "1 / np.sqrt(a)", "1 / sqrt(a)"),
    "reciprocal": FormulaFunction("a", "1 / a", "1 / a"),
    "relu": FormulaFunction("a", "np.maximum(a, 0)", "max(a, 0)"),
    "clip": FormulaFunction("a b c", "np.clip(a, b, c)", "min(max(a, b), c)"),
    "sinh": FormulaFunction("a", "np.sinh(a)", "(exp(a) - exp(-a)) * 0.5"),
    "cosh": FormulaFunction("a", "np.cosh(a)", "(exp(a) + exp(-a)) * 0.5"),
    "tanh": FormulaFunction("a", "np.tanh(a)", "-2 / (exp(a * 2) + 1) + 1"),
    "softplus": FormulaFunction("a", "np.logaddexp(a, 0)", "max(a, 0) + log(exp(-abs(a)) + 1)"),
    "sigmoid": FormulaFunction("a", "1 / (1 + np.exp(-a))", "1 / (exp(-a) + 1)", is_helper=True),
    "silu": FormulaFunction("a", "a / (1 + np.exp(-a))", "a / (exp(-a) + 1)", is_helper=True),
    "gelu": FormulaFunction(
        "a",
        "a * (1 + np.vectorize(math.erf, otypes=[float])(a / math.sqrt(2))) / 2",
        "a * 0.5 * (erf(a / sqrt(2)) + 1)",
        is_helper=True,
    ),
}
ALIASES = {"ln": "log", "minimum": "min", "maximum": "max", "clamp": "clip", "power": "pow"}

PRIMITIVES: dict[str, Callable[..., float]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "min": min,
    "max": max,
    "pow": math.pow,
    "abs": abs,
    "exp": math.exp,
    "log": math.log,
    "sqrt": math.sqrt,
    "sin": math.sin,
    "cos": math.cos,
    "erf": math.erf,
    # A selection, named after the CMPMODE that it applies to its first two operands.
    "LT": lambda a, b, yes, no: yes if a < b else no,
    "LE": lambda a, b, yes, no: yes if a <= b else no,
    "GT": lambda a, b, yes, no: yes if a > b else no,
    "GE": lambda a, b, yes, no: yes if a >= b else no,
    "EQ": lambda a, b, yes, no: yes if a == b else no,
    "NE": lambda a, b, yes, no: yes if a != b else no,
}
SELECTIONS = frozenset(name for name in PRIMITIVES if name.isupper())
LIBRARY = {"sin": "Sin", "cos": "Cos", "erf": "Erf", "pow": "Power"}
"""The primitives that come from CANN's math library, which needs scratch space."""
