"""The `math` command: C's operators on 64-bit integers."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable

from opkit.model.limits import MAX_NESTING
from opkit.read.cmake.interpreter import Interpreter
from opkit.read.cmake.unknown import mark_in
from opkit.read.cmake.values import CommandError, wrong_arguments


def _divide(left: int, right: int) -> int:
    if right == 0:
        raise CommandError("this divides by zero")
    quotient = abs(left) // abs(right)
    return quotient if (left < 0) == (right < 0) else -quotient


_OPERATORS: dict[str, tuple[int, Callable[[int, int], int]]] = {
    "|": (1, operator.or_),
    "^": (2, operator.xor),
    "&": (3, operator.and_),
    "<<": (4, lambda left, right: left << (right & 63)),
    ">>": (4, lambda left, right: left >> (right & 63)),
    "+": (5, operator.add),
    "-": (5, operator.sub),
    "*": (6, operator.mul),
    "/": (6, _divide),
    "%": (6, lambda left, right: left - right * _divide(left, right)),
}
_UNARY: dict[str, Callable[[int], int]] = {"+": operator.pos, "-": operator.neg, "~": operator.invert}


def run_math(run: Interpreter, arguments: list[str]) -> None:
    match arguments:
        case ["EXPR", name, *rest] if mark := mark_in(*rest):
            run.state.set(name, mark)
        case ["EXPR", name, text] | ["EXPR", name, text, "OUTPUT_FORMAT", "DECIMAL"]:
            run.state.set(name, str(_evaluate(run, text)))
        case ["EXPR", name, text, "OUTPUT_FORMAT", "HEXADECIMAL"]:
            run.state.set(name, hex(_evaluate(run, text) % 2**64))
        case _:
            raise wrong_arguments("math")


def _evaluate(run: Interpreter, text: str) -> int:
    # CMake skips other characters with a warning.
    tokens = ["", *reversed(re.findall(r"0[xX][0-9a-fA-F]+|[0-9]+|<<|>>|[-+*/%|&^~()]", text))]
    run.spend(len(tokens) // 4)
    error = CommandError(f"{text[:60]!r} is not an expression of whole numbers")

    def operand(depth: int) -> int:
        token = tokens.pop()
        if depth > MAX_NESTING:
            raise CommandError(f"the expression nests deeper than the limit of {MAX_NESTING}")
        if token in _UNARY:
            return _wrapped(_UNARY[token](operand(depth + 1)))
        if token == "(":
            value = expression(1, depth + 1)
            if tokens.pop() == ")":
                return value
        elif token[:1].isdigit() and len(token) < 100:
            value = int(token, 16 if token[1:2] in ("x", "X") else 10)
            if value < 2**63:
                return value
        raise error

    def expression(lowest: int, depth: int) -> int:
        value = operand(depth)
        while tokens[-1] in _OPERATORS and _OPERATORS[tokens[-1]][0] >= lowest:
            precedence, apply = _OPERATORS[tokens.pop()]
            value = _wrapped(apply(value, expression(precedence + 1, depth + 1)))
        return value

    result = expression(1, 0)
    if tokens != [""]:
        raise error
    return result


def _wrapped(value: int) -> int:
    return (value + 2**63) % 2**64 - 2**63
