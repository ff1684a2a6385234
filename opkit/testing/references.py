"""References as functions or as NumPy expressions, applied to a call."""

from __future__ import annotations

import ast
import builtins
import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from statistics import NormalDist
from types import CodeType
from typing import Any

import numpy as np

from opkit.model.definition import Signature
from opkit.model.errors import UsageError, did_you_mean
from opkit.testing.comparison import widen

Reference = Callable[..., Any] | str

_NAMES = {
    "np": np,
    "sigmoid": lambda x: np.exp(-np.logaddexp(0, -x)),
    "erf": np.vectorize(math.erf, otypes=[float]),
    "erfc": np.vectorize(math.erfc, otypes=[float]),
    "erfinv": np.vectorize(
        lambda x: NormalDist().inv_cdf((x + 1) / 2) / math.sqrt(2) if abs(x) < 1 else math.nan, otypes=[float]
    ),
}


def compile_expression(text: str, signature: Signature) -> CodeType:
    """An expression of the inputs and attributes by their names."""
    try:
        tree = ast.parse(text.strip(), mode="eval")
    except (SyntaxError, ValueError) as error:
        raise UsageError(f"the reference {text!r} is not a Python expression: {error.args[0]}") from None
    nodes = list(ast.walk(tree))
    own = [item.name for item in signature.inputs] + [item.name for item in signature.attributes]
    bound = {node.arg for node in nodes if isinstance(node, ast.arg)}
    bound |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    for name in (node.id for node in nodes if isinstance(node, ast.Name)):
        if name not in (*own, *bound, *_NAMES) and not hasattr(builtins, name):
            hint = f"{did_you_mean(name, own)} It can use {', '.join([*own, *_NAMES])}."
            raise UsageError(
                f"the reference uses {name}, which {signature.op_type} does not have", hint.strip()
            )
    return compile(tree, "<reference>", "eval")


def evaluate(
    reference: Reference, signature: Signature, inputs: Sequence[Any], attributes: Mapping[str, Any]
) -> Any:
    """The reference gets copies of the inputs, with floats widened to 64 bits."""
    __tracebackhide__ = True
    wide = [_wide_copy(value) for value in inputs]
    values = {item.name: attributes.get(item.name, item.fallback) for item in signature.attributes}
    with np.errstate(all="ignore"):
        if isinstance(reference, str):
            named = {port.name: value for port, value in zip(signature.inputs, wide, strict=True)}
            return eval(compile_expression(reference, signature), {**_NAMES, **values, **named})
        return reference(*wide, **_accepted(reference, len(wide), values))


def _wide_copy(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_wide_copy, value))
    return None if value is None else widen(value.copy())


def _accepted(function: Callable[..., Any], input_count: int, values: Mapping[str, Any]) -> Mapping[str, Any]:
    if isinstance(function, np.ufunc):
        return {}
    parameters = list(inspect.signature(function).parameters.values())
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return values
    names = [
        item.name
        for place, item in enumerate(parameters)
        if place >= input_count or item.kind is item.KEYWORD_ONLY
    ]
    return {name: values[name] for name in names if name in values}
