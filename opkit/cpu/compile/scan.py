"""What a kernel's preprocessed text says about its entry, tiling keys and tiling structs.

CANN's compiler reads these from the text too, so they are literals or macros in every real kernel.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from opkit.model.cpp_text import LITERAL
from opkit.model.dtypes import DTYPES
from opkit.model.formats import FORMATS

_NUMBER = re.compile(r"(0[xX][\da-fA-F]+|0[bB][01]+|\d+)[uUlL]*")
_WORD = re.compile(r"\w")
_MARK = re.compile(LITERAL.decode() + "|[(),]")
_NAMED = {
    "true": 1,
    "false": 0,
    **{f"C_{dtype.enumerator}": dtype.code for dtype in DTYPES.values()},
    **{f"C_FORMAT_{name}": code for name, code in FORMATS.items()},
}


KERNEL_TYPES = {
    0: "AIV_ONLY",
    1: "AIC_ONLY",
    4: "MIX_AIV_1_0",
    5: "MIX_AIC_1_0",
    6: "MIX_AIC_1_1",
    7: "MIX_AIC_1_2",
    8: "AICORE",
    9: "VECTORCORE",
    10: "MIX_AICORE",
    11: "MIX_VECTOR_CORE",
}
"""By the number that a template key gives each."""


class UnknownKernelTypeError(ValueError):
    """Holds the text that stands where a kernel type should."""


class UnreadableNumberError(ValueError):
    """Holds the text of an expression that is neither a literal nor a name for one."""


class EntryFunction(NamedTuple):
    parameters: list[str]
    """Their names."""
    is_template: bool


def calls(text: str, pattern: str) -> Iterator[tuple[re.Match[str], list[str]]]:
    """Each use of a macro or function whose name matches, with its arguments."""
    # A leading \b would keep `re` from searching for the literal that the pattern starts with.
    for found in re.finditer(rf"{pattern}\s*\(", text):
        if _WORD.match(text[found.start() - 1 : found.start()]):
            continue
        arguments, start, depth = [], found.end(), 0
        for mark in _MARK.finditer(text, start):
            if depth == 0 and mark[0] in (",", ")"):
                arguments.append(text[start : mark.start()].strip())
                start = mark.end()
                if mark[0] == ")":
                    break
            else:
                depth += {"(": 1, ")": -1}.get(mark[0], 0)
        yield found, [argument for argument in arguments if argument]


class KernelText:
    def __init__(self, text: str) -> None:
        self.text = text

    def entry(self, name: str) -> EntryFunction | None:
        for found, parameters in calls(self.text, rf"void\s+{re.escape(name)}"):
            if all("*" in parameter or "GM_ADDR" in parameter for parameter in parameters):
                start = max(self.text.rfind(mark, 0, found.start()) for mark in ";{}")
                names = [re.findall(r"\w*$", parameter)[0] for parameter in parameters]
                return EntryFunction(names, "template" in self.text[start + 1 : found.start()])
        return None

    def defines_type(self, name: str) -> bool:
        return name in self._types

    @cached_property
    def _types(self) -> set[str]:
        return set(re.findall(r"\b(?:struct|class|using)\s+(?:alignas\(\w+\)\s*)?(\w+)\s*[{:=]", self.text))

    def numbered_keys(self) -> list[int]:
        """The keys that `TILING_KEY_IS` and `TILING_KEY_LIST` test, in the order of the source."""
        tested = [(found.start(), keys[0]) for found, keys in calls(self.text, r"TILING_KEY_VAR\s*==")]
        tested += [
            (found.start(), found[1]) for found in re.finditer(r"TILING_KEY_VAR\s*==\s*(\w+)", self.text)
        ]
        tested += [
            (found.start(), key) for found, keys in calls(self.text, "TILING_KEY_LIST") for key in keys
        ]
        return list(dict.fromkeys(self.number(key) for _, key in sorted(tested, key=lambda item: item[0])))

    @cached_property
    def registers_matmul_client(self) -> bool:
        return "products::register_objects(" in self.text and "using Matmul = MatmulClient" in self.text

    @cached_property
    def registered_structs(self) -> list[tuple[str, str]]:
        """Pairs of a preprocessor condition and the tiling struct under it. The default comes last."""
        by_key = calls(self.text, "REGISTER_TILING_FOR_TILINGKEY")
        default = calls(self.text, "REGISTER_TILING_DEFAULT")
        return [
            *((arguments[0].strip('"'), ", ".join(arguments[1:])) for _, arguments in by_key),
            *(("1", ", ".join(arguments)) for _, arguments in default),
        ]

    def kernel_type(self, key: int) -> str:
        """Such as `MIX_AIC_1_2`. Empty where the kernel does not say."""
        by_key = [
            arguments[-1]
            for _, arguments in calls(self.text, "KERNEL_TASK_TYPE")
            if self.number(arguments[0]) == key
        ]
        default = [arguments[0] for _, arguments in calls(self.text, "KERNEL_TASK_TYPE_DEFAULT")]
        stated = next(iter(by_key + default), "")
        name = stated.strip("() ").rpartition("KERNEL_TYPE_")[2]
        if stated and name not in KERNEL_TYPES.values():
            raise UnknownKernelTypeError(stated)
        return name

    def has_number(self, expression: str) -> bool:
        try:
            self.number(expression)
        except UnreadableNumberError:
            return False
        return True

    def number(self, expression: str, depth: int = 8) -> int:
        word = expression.strip("() \t\n").rpartition("::")[2].strip()
        if literal := _NUMBER.fullmatch(word):
            digits = literal[1]
            return int(digits, 8 if digits.isdigit() and digits[0] == "0" else 0)
        if word in _NAMED:
            return _NAMED[word]
        constant = word.isidentifier() and re.search(
            rf"\bconst(?:expr)?\b[^;=()]*\b{word}\s*=([^;]+);", self.text
        )
        if not constant or not depth:
            raise UnreadableNumberError(expression)
        return self.number(constant[1], depth - 1)
