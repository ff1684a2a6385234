"""The value of an `#if` expression in which some names have no known value. None stands for unknown."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from typing import Protocol

from opkit.model.limits import MAX_NESTING
from opkit.read.includes.directives import PROBE, Include, include_of

_TOKEN = re.compile(rb"__has_include\w*\s*\([^)]*\)|\w+|&&|\|\||[<>=!]=|<<|>>|\S")
_NUMBER = re.compile(rb"(0[xX][0-9a-fA-F]+|0|[1-9]\d{0,18})[lL]*")
_WORDS = {b"and": b"&&", b"or": b"||", b"not": b"!", b"true": b"1", b"false": b"0"}
_LEVELS = (b"||", b"&&", b"|", b"^", b"&", b"== !=", b"< > <= >=", b"<< >>", b"+ -", b"* / %")
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS) for symbol in symbols.split()}
# Division and shifts are left unknown: no include depends on them, and Python's differ from C's.
_OPERATIONS: dict[bytes, Callable[[int, int], int]] = {
    b"==": operator.eq,
    b"!=": operator.ne,
    b"<": operator.lt,
    b">": operator.gt,
    b"<=": operator.le,
    b">=": operator.ge,
    b"+": operator.add,
    b"-": operator.sub,
    b"*": operator.mul,
    b"|": operator.or_,
    b"^": operator.xor,
    b"&": operator.and_,
}


class Names(Protocol):
    def is_defined(self, name: bytes) -> bool | None: ...

    def value(self, name: bytes) -> int | None: ...

    def has_include(self, include: Include) -> bool | None: ...


class _UnreadableError(Exception):
    pass


def evaluate(expression: bytes, names: Names) -> int | None:
    parser = _Parser(expression, names)
    try:
        value = parser.binary(0, 0)
    except _UnreadableError:
        return None
    return None if parser.tokens else value


def both(left: int | None, right: int | None) -> bool | None:
    if left == 0 or right == 0:
        return False
    return None if left is None or right is None else True


def negation(value: int | None) -> bool | None:
    return None if value is None else not value


class _Parser:
    def __init__(self, expression: bytes, names: Names) -> None:
        self.tokens = [_WORDS.get(token, token) for token in reversed(_TOKEN.findall(expression))]
        self._names = names

    def binary(self, lowest: int, depth: int) -> int | None:
        left = self._operand(depth)
        while self.tokens and _PRECEDENCE.get(self.tokens[-1], -1) >= lowest:
            symbol = self.tokens.pop()
            left = _apply(symbol, left, self.binary(_PRECEDENCE[symbol] + 1, depth + 1))
        return left

    def _operand(self, depth: int) -> int | None:
        token = self._next()
        if depth > MAX_NESTING:
            raise _UnreadableError
        if token == b"(":
            value = self.binary(0, depth + 1)
            self._expect(b")")
            return value
        if token == b"!":
            return negation(self._operand(depth + 1))
        if token == b"-":
            return _apply(token, 0, self._operand(depth + 1))
        if token == b"defined":
            return self._names.is_defined(self._tested_name())
        if token.startswith(b"__has_include"):
            operand = token.partition(b"(")[2].strip()
            return self._names.has_include(include_of(operand, 0)) if PROBE.fullmatch(token) else None
        if token[:1].isdigit():
            number = _NUMBER.fullmatch(token)
            return int(number[1], 0) if number else None
        if not token.replace(b"_", b"a").isalnum():
            raise _UnreadableError
        return self._skip_call() if self.tokens[-1:] == [b"("] else self._names.value(token)

    def _tested_name(self) -> bytes:
        name = self._next()
        if name == b"(":
            name = self._next()
            self._expect(b")")
        return name

    def _skip_call(self) -> int | None:
        depth = 0
        while depth := depth + {b"(": 1, b")": -1}.get(self._next(), 0):
            pass
        return None

    def _expect(self, token: bytes) -> None:
        if self._next() != token:
            raise _UnreadableError

    def _next(self) -> bytes:
        if not self.tokens:
            raise _UnreadableError
        return self.tokens.pop()


def _apply(symbol: bytes, left: int | None, right: int | None) -> int | None:
    if symbol == b"&&":
        return both(left, right)
    if symbol == b"||":
        return negation(both(negation(left), negation(right)))
    if left is None or right is None or symbol not in _OPERATIONS:
        return None
    value = _OPERATIONS[symbol](left, right)
    return value if abs(value) < 2**63 else None
