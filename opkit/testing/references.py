"""References as functions or as expressions, of NumPy or of PyTorch, applied to a call."""

from __future__ import annotations

import ast
import builtins
import copy
import inspect
import math
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from statistics import NormalDist
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from opkit.call.tensors import as_arrays, as_tensors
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
_TORCH_MODULES = {"torch": "torch", "F": "torch.nn.functional"}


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
        if name not in (*own, *bound, *_NAMES, *_TORCH_MODULES) and not hasattr(builtins, name):
            hint = f"{did_you_mean(name, own)} It can use {', '.join([*own, *_NAMES, *_TORCH_MODULES])}."
            raise UsageError(
                f"the reference uses {name}, which {signature.op_type} does not have", hint.strip()
            )
    return compile(tree, "<reference>", "eval")


def evaluate(
    reference: Reference,
    signature: Signature,
    inputs: Sequence[Any],
    attributes: Mapping[str, Any],
    tensors: bool = False,
) -> Any:
    """The reference gets copies of the inputs, with floats widened to 64 bits.

    They are tensors if `tensors` says so, or if the reference is of PyTorch or names it.
    """
    __tracebackhide__ = True
    wide = [_wide_copy(value) for value in inputs]
    values = {item.name: attributes.get(item.name, item.fallback) for item in signature.attributes}
    with np.errstate(all="ignore"):
        if isinstance(reference, str):
            code = compile_expression(reference, signature)
            named = {port.name: value for port, value in zip(signature.inputs, wide, strict=True)}
            used = _global_names(code) & _TORCH_MODULES.keys() - named.keys() - values.keys()
            if used or tensors:
                named = {name: as_tensors(value) for name, value in named.items()}
            modules = {name: _torch_module(_TORCH_MODULES[name]) for name in used}
            return as_arrays(eval(code, {**_NAMES, **modules, **values, **named}))
        if _is_module(reference):
            reference = copy.deepcopy(reference).double().forward  # type: ignore[attr-defined]
            tensors = True
        arguments = as_tensors(wide) if tensors or _uses_torch(reference) else wide
        result = reference(*arguments, **_accepted(reference, len(wide), values))
        # PyTorch's results with several parts are tuples of their own types.
        return as_arrays(tuple(result) if isinstance(result, tuple) else result)


def _torch_module(name: str) -> ModuleType:
    if not find_spec("torch"):
        raise UsageError("the reference uses PyTorch, which is not installed", "Run `pip install torch`.")
    return import_module(name)


def _is_module(reference: object) -> bool:
    return "torch" in sys.modules and isinstance(reference, sys.modules["torch"].nn.Module)


def _uses_torch(function: Any) -> bool:
    """A function that names NumPy too makes its own tensors, as upstream's golden scripts do."""
    function = inspect.unwrap(function.func if isinstance(function, partial) else function)
    named = [function]
    if inspect.isfunction(function) and _package_of(function) != "torch":
        named = [function.__globals__.get(name) for name in _global_names(function.__code__)]
        named += inspect.getclosurevars(function).nonlocals.values()
        if "from_numpy" in _global_names(function.__code__):
            return False
    packages = set(map(_package_of, named))
    return "torch" in packages and "numpy" not in packages


def _package_of(value: Any) -> str:
    owner = getattr(value, "__objclass__", value)
    name = owner.__name__ if isinstance(owner, ModuleType) else getattr(owner, "__module__", None)
    return str(name).partition(".")[0]


def _global_names(code: CodeType) -> set[str]:
    inner = (item for item in code.co_consts if isinstance(item, CodeType))
    return set(code.co_names).union(*map(_global_names, inner))


def _wide_copy(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_wide_copy, value))
    return None if value is None else widen(value.copy())


def _accepted(function: Callable[..., Any], input_count: int, values: Mapping[str, Any]) -> Mapping[str, Any]:
    if isinstance(function, np.ufunc) or inspect.isbuiltin(function) or inspect.ismethoddescriptor(function):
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
