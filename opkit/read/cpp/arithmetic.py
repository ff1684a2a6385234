"""Literals and operators on numbers, with C++'s conversions on a 64-bit Linux host."""

from __future__ import annotations

import math
import operator
import re
import struct
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from opkit.read.cpp.values import (
    BOOL,
    DOUBLE,
    FALSE,
    FLOAT,
    INT,
    LONG,
    SIZE,
    TRUE,
    UINT,
    Number,
    Refusal,
    Type,
)

COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_EXACT = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_BITWISE = {"&": operator.and_, "|": operator.or_, "^": operator.xor}
_INTEGER = re.compile(r"(0x[\da-f]{1,32}|0b[01]{1,64}|0[0-7]{0,32}|[1-9]\d{0,31})(u?l{0,2}|l{1,2}u)")
_FLOATING = re.compile(
    r"((?:\d+\.\d*|\.\d+)(?:e[-+]?\d+)?|\d+e[-+]?\d+|0x[\da-f]+\.?[\da-f]*p[-+]?\d{1,3})(f?)"
)
_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})|x([\da-fA-F]+)|u([\da-fA-F]{4})|(.))", re.DOTALL)
_ESCAPED = dict(zip("abfnrtv\\'\"?", "\a\b\f\n\r\t\v\\'\"?", strict=False)) | {"\n": ""}


@lru_cache(maxsize=1024)
def number_literal(text: str) -> Number:
    text = text.lower().replace("'", "")
    if text[0] in "+-":
        # The grammar makes the sign a part of the literal.
        return unary(text[0], number_literal(text[1:]))
    if match := _FLOATING.fullmatch(text):
        value = float.fromhex(match[1]) if text.startswith("0x") else float(match[1])
        return cast(Number(value, DOUBLE), FLOAT if match[2] else DOUBLE)
    if match := _INTEGER.fullmatch(text):
        digits, suffix = match.groups()
        value = int(digits, 8 if digits[0] == "0" and digits.isdigit() else 0)
        for type in (INT, UINT, LONG, SIZE)[(2 if "l" in suffix else 0) :]:
            allowed = "u" not in suffix if type.arguments[1] else "u" in suffix or digits[0] == "0"
            if allowed and _wrap(value, type) == value:
                return Number(value, type)
    raise Refusal(f"opkit cannot evaluate the number {text[:40]}")


def unescape(text: str) -> str:
    def replace(match: re.Match[str]) -> str:
        octal, hexadecimal, code_point, letter = match.groups()
        if code_point:
            return chr(int(code_point, 16)).encode(errors="replace").decode("latin-1")
        if letter in _ESCAPED:
            return _ESCAPED[letter]
        if letter is None and (byte := int(octal, 8) if octal else int(hexadecimal, 16)) < 256:
            return chr(byte)
        raise Refusal("opkit does not know an escape sequence in this literal")

    return _ESCAPE.sub(replace, text) if "\\" in text else text


def _wrap(value: int, type: Type) -> int:
    bits, signed = type.arguments
    value &= (1 << bits) - 1
    return int(value - (1 << bits) if signed and value >> (bits - 1) else value)


def cast(number: Number, type: Type) -> Number:
    if number.type is type:
        return number
    value = number.value
    if type.kind == "bool":
        return TRUE if value else FALSE
    if type.kind == "floating":
        if type is FLOAT:
            try:
                value = struct.unpack("f", struct.pack("f", value))[0]
            except OverflowError:
                value = math.copysign(math.inf, value)
        return Number(float(value), type)
    integer = type.arguments[0] if type.kind == "enum" else type
    if isinstance(value, float) and (not math.isfinite(value) or _wrap(int(value), integer) != int(value)):
        raise Refusal(f"{value:g} does not fit in {type}")
    return Number(_wrap(int(value), integer), type)


def promoted(type: Type) -> Type:
    if type.kind == "enum":
        type = type.arguments[0]
    return INT if type is BOOL or (type.kind == "integer" and type.arguments[0] < 32) else type


def common_type(left: Type, right: Type) -> Type:
    left, right = promoted(left), promoted(right)
    if left is right:
        return left
    if "floating" in (left.kind, right.kind):
        return DOUBLE if DOUBLE in (left, right) else FLOAT
    return max(left, right, key=lambda type: (type.arguments[0], not type.arguments[1]))


def _result(value: Any, type: Type) -> Number:
    if type.kind == "floating":
        return cast(Number(value, DOUBLE), type)
    wrapped = _wrap(value, type)
    if wrapped != value and type.arguments[1]:
        raise Refusal(f"the result overflows {type}")
    return Number(wrapped, type)


def unary(symbol: str, operand: Number) -> Number:
    type = promoted(operand.type)
    if symbol == "~" and type.kind == "integer":
        return _result(~operand.value, type)
    if symbol in ("+", "-"):
        return _result(-operand.value if symbol == "-" else operand.value, type)
    raise Refusal(f"opkit cannot apply {symbol} to {operand.type}")


def binary(symbol: str, left: Number, right: Number) -> Number:
    type = common_type(left.type, right.type)
    a, b = cast(left, type).value, cast(right, type).value
    if symbol in COMPARISONS:
        return TRUE if COMPARISONS[symbol](a, b) else FALSE
    if symbol in _EXACT:
        return _result(_EXACT[symbol](a, b), type)
    if symbol in ("/", "%") and not b:
        raise Refusal("division by zero")
    if type.kind == "floating":
        if symbol == "/":
            return _result(a / b, type)
    elif symbol in ("/", "%"):
        quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
        return _result(quotient if symbol == "/" else a - quotient * b, type)
    elif symbol in _BITWISE:
        return Number(_BITWISE[symbol](a, b), type)
    elif symbol in ("<<", ">>"):
        type = promoted(left.type)
        if not 0 <= right.value < type.arguments[0]:
            raise Refusal(f"{type} cannot be shifted by {right.value}")
        shifted = left.value << right.value if symbol == "<<" else left.value >> right.value
        return Number(_wrap(shifted, type), type)
    raise Refusal(f"opkit cannot apply {symbol} to {left.type} and {right.type}")
