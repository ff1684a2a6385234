"""Options that describe a call of an operator, for `opkit test --reference` and `opkit show --shape`."""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from opkit.model.definition import Signature
from opkit.model.errors import UsageError, did_you_mean
from opkit.model.limits import MAX_TENSOR_BYTES

_LONGEST_SHAPE = 80

ShapesOption = Annotated[
    list[str] | None,
    typer.Option(
        "--shape",
        metavar="[INPUT=]8,1024",
        help="An input's shape, by name or in the definition's order. The others take the first shape.",
    ),
]
DTypeOption = Annotated[str, typer.Option("--dtype", metavar="DTYPE", help="The dtype of the first input.")]
AttributesOption = Annotated[
    list[str] | None, typer.Option("--attr", "-a", metavar="NAME=VALUE", help="An attribute's value.")
]
RangesOption = Annotated[
    list[str] | None,
    typer.Option("--range", metavar="[INPUT=]LOW,HIGH", help="The range of random values. Default: -4,4."),
]


def case_selection(
    signature: Signature,
    shapes: Sequence[str] | None,
    dtype: str,
    attributes: Sequence[str] | None,
    ranges: Sequence[str] | None,
    most_elements: int = MAX_TENSOR_BYTES // 8,
) -> dict[str, Any]:
    """The arguments of `opkit.testing.cases` that these options stand for."""
    names = [port.name for port in signature.inputs]
    selection: dict[str, Any] = {"attrs": dict(_attribute(signature, text) for text in attributes or ())}
    for attribute in signature.attributes:
        if attribute.fallback is None and attribute.name not in selection["attrs"]:
            raise UsageError(
                f"the attribute {attribute.name} is required", f"Add --attr {attribute.name}=VALUE."
            )
    if dtype:
        selection["dtypes"] = [dtype]
    if shapes:
        unnamed = iter(name for name in names if not any(text.startswith(f"{name}=") for text in shapes))
        pairs = [text.rpartition("=") for text in shapes]
        selection["shapes"] = [
            {_input(name or next(unnamed, ""), names): _shape(dims, most_elements) for name, _, dims in pairs}
        ]
    for name, _, bounds in (text.rpartition("=") for text in ranges or ()):
        chosen = [_input(name, names)] if name else names
        selection.setdefault("inputs", {}).update(dict.fromkeys(chosen, _range(bounds)))
    return selection


def _input(name: str, names: Sequence[str]) -> str:
    if name not in names:
        problem = f"there is no input {name!r}" if name else "there are more shapes than inputs"
        raise UsageError(problem, f"The inputs are {', '.join(names)}.")
    return name


def _shape(text: str, most_elements: int) -> tuple[int, ...]:
    dims = [dim for dim in re.split(r"[,x×*\s]+", text.strip("()[] ")) if dim]
    if not all(dim.isdecimal() for dim in dims):
        raise UsageError(f"{text!r} is not a shape", "Write it as 8,1024 or 8x1024.")
    if len(text) > _LONGEST_SHAPE or math.prod(max(int(dim), 1) for dim in dims) > most_elements:
        raise UsageError(
            f"the shape {text[:_LONGEST_SHAPE]} is too large",
            f"The limit is {most_elements} elements.",
        )
    return tuple(map(int, dims))


def _range(text: str) -> tuple[float, float]:
    try:
        low, high = sorted(map(float, text.split(",")))
    except ValueError:
        raise UsageError(f"{text!r} is not a range", "Write it as 0.5,4.") from None
    return low, high


def _attribute(signature: Signature, text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    types = {attribute.name: attribute.type for attribute in signature.attributes}
    if name not in types:
        hint = did_you_mean(name, types) or f"It has {', '.join(types) or 'none'}."
        raise UsageError(f"{signature.op_type} has no attribute {name!r}", hint)
    if types[name] == "str":
        return name, value
    try:
        parsed = float(value) if types[name] == "float" else ast.literal_eval(value.title())
    except (ValueError, SyntaxError):
        raise UsageError(f"the attribute {name} has the type {types[name]}, and got {value!r}") from None
    return name, [parsed] if types[name].startswith("list") and isinstance(parsed, (int, float)) else parsed
