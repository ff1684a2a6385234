"""The conditions of `if` and `while`, reduced in the order in which CMake reduces them."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from opkit.read.cmake.unknown import MARK, if_present, mark_in
from opkit.read.cmake.values import (
    CommandError,
    as_bytes,
    compare_versions,
    is_off,
    is_on,
    is_surely_set,
    split,
)

if TYPE_CHECKING:
    from opkit.read.cmake.interpreter import Interpreter

Term = tuple[str, bool]
"""Its text, and whether it was quoted."""
Truth = bool | str
"""A mark where it is unknown."""

_ORDERS = {"LESS": (-1,), "LESS_EQUAL": (-1, 0), "EQUAL": (0,), "GREATER_EQUAL": (0, 1), "GREATER": (1,)}
_COMPARISONS = {
    kind + name: (kind, signs) for kind in ("", "STR", "VERSION_") for name, signs in _ORDERS.items()
}
_UNARY = {
    "EXISTS",
    "IS_DIRECTORY",
    "IS_SYMLINK",
    "IS_ABSOLUTE",
    "COMMAND",
    "POLICY",
    "TARGET",
    "TEST",
    "DEFINED",
}
_BINARY = {*_COMPARISONS, "MATCHES", "IN_LIST", "IS_NEWER_THAN", "PATH_EQUAL"}
_NUMBER = r"(?i)\s*[-+]?(?:(0x[0-9a-f]+)|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?|inf(?:inity)?|nan)"


def holds(run: Interpreter, terms: list[Term]) -> Truth:
    if len(terms) == 1 and terms[0][0] != "(":
        return _truth(run, terms[0])
    groups: list[list[Term]] = [[]]
    for term in terms:
        if term == ("(", False):
            groups.append([])
        elif term == (")", False) and len(groups) > 1:
            inner = _reduce(run, groups.pop())
            groups[-1].append(_term(inner))
        else:
            groups[-1].append(term)
    if len(groups) > 1:
        raise CommandError("the parentheses of this condition do not match")
    return _reduce(run, groups[0])


def _reduce(run: Interpreter, terms: list[Term]) -> Truth:
    if not terms:
        return False
    for level in _LEVELS:
        length = 0
        while len(terms) > 1 and len(terms) != length:
            length, index = len(terms), 0
            while index < len(terms) - 1:
                level(run, terms, index)
                index += 1
    if len(terms) > 1:
        if mark := mark_in(*(text for text, _ in terms)):
            return mark
        raise CommandError(f"CMake cannot read the condition {' '.join(text for text, _ in terms)[:80]!r}")
    return _truth(run, terms[0])


def _term(truth: Truth) -> Term:
    return (truth if isinstance(truth, str) else "1" if truth else "0", True)


def _unary(run: Interpreter, terms: list[Term], index: int) -> None:
    word, is_quoted = terms[index]
    if word in _UNARY and not is_quoted:
        terms[index : index + 2] = [_term(_test(run, word, terms[index + 1][0]))]


def _binary(run: Interpreter, terms: list[Term], index: int) -> None:
    word, is_quoted = terms[index + 1]
    if terms[index] == ("MATCHES", False):
        # What is left of `${EMPTY} MATCHES x`.
        terms[index : index + 2] = [_term(False)]
    elif word in _BINARY and not is_quoted and index + 2 < len(terms):
        terms[index : index + 3] = [_term(_compare(run, terms[index], word, terms[index + 2]))]


def _negation(run: Interpreter, terms: list[Term], index: int) -> None:
    if terms[index] == ("NOT", False):
        truth = _truth(run, terms[index + 1])
        terms[index : index + 2] = [_term(truth if isinstance(truth, str) else not truth)]


def _junction(run: Interpreter, terms: list[Term], index: int) -> None:
    word, is_quoted = terms[index + 1]
    if word in ("AND", "OR") and not is_quoted and index + 2 < len(terms):
        left, right = _truth(run, terms[index]), _truth(run, terms[index + 2])
        decisive = word == "OR"
        truth = decisive if decisive in (left, right) else left if isinstance(left, str) else right
        terms[index : index + 3] = [_term(truth)]


_LEVELS: tuple[Callable[[Interpreter, list[Term], int], None], ...] = (_unary, _binary, _negation, _junction)


def _truth(run: Interpreter, term: Term) -> Truth:
    text, is_quoted = term
    if text in ("0", "1"):
        return text == "1"
    if MARK in text:
        return mark_in(text)
    if is_on(text) or is_off(text):
        return is_on(text)
    if (not text[0].isalpha() or text.lower() in ("inf", "infinity", "nan")) and re.fullmatch(_NUMBER, text):
        return _number(text) != 0
    value = "" if is_quoted else run.state.text(text)
    if MARK in value:
        return is_surely_set(value) or mark_in(value)
    return not is_off(value)


def _test(run: Interpreter, word: str, operand: str) -> Truth:
    if MARK in operand:
        return mark_in(operand)
    if word == "IS_ABSOLUTE":
        return operand.startswith(("/", "~"))
    if word == "POLICY":
        return bool(re.fullmatch(r"CMP0(0[0-9][0-9]|1[0-3][0-9]|14[0-2])", operand)) or run.unknown(
            "CMake's version"
        )
    if word == "COMMAND":
        return run.has_command(operand.lower())
    if word == "TEST":
        return False
    if word == "TARGET":
        value = run.state.globals.get(("TARGET", operand, "TYPE"), run.state.unknown_names.get(("", "")))
    elif word != "DEFINED":
        found = run.disk.test(word, operand)
        return run.unknown(f"whether there is {operand}") if found is None else found
    elif operand.startswith("ENV{") and operand.endswith("}"):
        value = run.environment(operand[4:-1]) or None
    elif operand.startswith("CACHE{") and operand.endswith("}"):
        value = run.state.globals.get(("CACHE", "", operand[6:-1]), run.state.unknown_names.get(("", "")))
    else:
        value = run.state.get(operand)
    if value and MARK in value:
        return is_surely_set(value) or mark_in(value)
    return value is not None


def _operand(run: Interpreter, term: Term) -> str:
    text, is_quoted = term
    value = None if is_quoted or MARK in text else run.state.get(text)
    return text if value is None else value


def _compare(run: Interpreter, left_term: Term, word: str, right_term: Term) -> Truth:
    left = _operand(run, left_term)
    if word == "IN_LIST":
        listed = mark_in(right_term[0]) or run.state.text(right_term[0])
        run.spend(len(listed) // 256)
        items = split(listed, keep_empty=True) or ([] if run.state.get(right_term[0]) is None else [""])
        if not left and MARK in listed:
            return mark_in(listed)
        if MARK in left or left in items:
            return mark_in(left) or True
        return (
            mark_in(*(item for item in items if MARK in if_present(item) or if_present(item) == left))
            or False
        )
    if word == "MATCHES":
        from opkit.read.cmake.regex import matches

        return matches(run, right_term[0], left)
    if word == "IS_NEWER_THAN":
        return run.unknown("the times of files")
    right = _operand(run, right_term)
    if mark := mark_in(left, right):
        is_empty_test = word == "STREQUAL" and "" in (left, right)
        return False if is_empty_test and is_surely_set(left + right) else mark
    if word == "PATH_EQUAL":
        return re.sub("/+", "/", left) == re.sub("/+", "/", right)
    kind, signs = _COMPARISONS[word]
    if kind == "VERSION_":
        return compare_versions(left, right) in signs
    if kind == "STR":
        left, right = as_bytes(left), as_bytes(right)
        return (left > right) - (left < right) in signs
    one, other = _number(left), _number(right)
    return (one < other and -1 in signs) or (one == other and 0 in signs) or (one > other and 1 in signs)


def _number(text: str) -> float:
    """The number with which the text starts, as `sscanf` reads it. Every comparison with NaN is false."""
    found = re.match(_NUMBER, text[:200])
    if not found:
        return float("nan")
    return float.fromhex(found[0]) if found[1] else float(found[0])
