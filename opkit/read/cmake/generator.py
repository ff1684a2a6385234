"""Generator expressions, for C++ sources in the build tree of a release build."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from opkit.read.cmake.unknown import mark_in, maybe
from opkit.read.cmake.values import compare_versions, is_off, is_surely_set

OBJECTS = "objects of "
"""Starts an item that stands for the object files of a target."""

_LITERALS = {"COMMA": ",", "SEMICOLON": ";", "ANGLE-R": ">", "QUOTE": '"'}
_FACTS = {
    "CONFIG": "Release",
    "COMPILE_LANGUAGE": "CXX",
    "LINK_LANGUAGE": "CXX",
    "PLATFORM_ID": "Linux",
    "C_COMPILER_ID": "GNU",
    "CXX_COMPILER_ID": "GNU",
}
_VERSIONS = {"LESS": (-1,), "LESS_EQUAL": (-1, 0), "EQUAL": (0,), "GREATER_EQUAL": (0, 1), "GREATER": (1,)}


class GeneratorContext(NamedTuple):
    target: str
    """The one that is being compiled."""
    property: Callable[[str, str], str]
    unknown: Callable[[str], str]
    """Gives the mark for an expression that is not evaluated."""


def generate(text: str, context: GeneratorContext) -> str:
    # For each open expression: its name, then its parameters.
    levels: list[list[str]] = [[""]]
    for piece in re.split(r"(\$<|[>:,])", text):
        level = levels[-1]
        if piece == "$<":
            levels.append([""])
        elif len(levels) > 1 and piece == (":" if len(level) == 1 else ","):
            level.append("")
        elif piece == ">" and len(levels) > 1 and not level[-1].endswith(("<toolkit", "<build")):
            levels.pop()
            levels[-1][-1] += _value(level[0], level[1:], context)
        else:
            level[-1] += piece
    return levels[0][0] if len(levels) == 1 else levels[0][0] + context.unknown("$<")


def _exists(target: str, context: GeneratorContext) -> str:
    kind = context.property(target, "TYPE")
    return mark_in(kind) or str(int(bool(kind)))


def _doubtful(text: str, mark: str) -> str:
    return ";".join(maybe(text.split(";"), mark)) if text else ""


def _value(name: str, values: list[str], context: GeneratorContext) -> str:
    whole = ",".join(values)
    if mark := mark_in(name):
        return _doubtful(whole, mark)
    match name, values:
        case (
            "1" | "BUILD_INTERFACE" | "BUILD_LOCAL_INTERFACE" | "LINK_ONLY" | "COMPILE_ONLY" | "TARGET_NAME",
            _,
        ):
            return whole
        case "0" | "INSTALL_INTERFACE", _:
            return ""
        case "IF", [condition, one, other]:
            if mark := mark_in(condition):
                return f"{_doubtful(one, mark)};{_doubtful(other, mark)}"
            return one if condition == "1" else other
        case "AND" | "OR", _ if (decisive := str(int(name == "OR"))) in values:
            return decisive
        case "BOOL", _ if is_surely_set(whole):
            return "1"
        case _ if mark := mark_in(whole):
            return mark
        case "AND" | "OR", _:
            return str(int(name == "AND"))
        case "BOOL", _:
            return str(int(not is_off(whole)))
        case "NOT", [value]:
            return str(int(value == "0"))
        case "STREQUAL" | "EQUAL", [left, right]:
            return str(int(left == right))
        case "IN_LIST", [item, items]:
            return str(int(item in items.split(";")))
        case "LOWER_CASE" | "UPPER_CASE", _:
            return whole.lower() if name == "LOWER_CASE" else whole.upper()
        case "TARGET_EXISTS", [target]:
            return _exists(target, context)
        case "TARGET_NAME_IF_EXISTS", [target]:
            return _value(_exists(target, context), [target], context)
        case "TARGET_PROPERTY", [*target, setting] if len(target) < 2:
            owner = target[0] if target else context.target
            if _exists(owner, context) == "1" and "$<" not in (value := context.property(owner, setting)):
                return value
        case "TARGET_OBJECTS", [target]:
            return OBJECTS + target
        case "COMPILE_LANG_AND_ID", [language, *compilers]:
            return str(int(language == "CXX" and "GNU" in compilers))
        case _, [] if name in _LITERALS or name in _FACTS:
            return (_LITERALS | _FACTS)[name]
        case _ if name in _FACTS:
            return str(int(_FACTS[name].lower() in map(str.lower, values)))
        case _, [left, right] if name.startswith("VERSION_") and name[8:] in _VERSIONS:
            return str(int(compare_versions(left, right) in _VERSIONS[name[8:]]))
    return context.unknown(f"$<{name[:40]}>")
