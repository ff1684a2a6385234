"""Calls such as `ReduceSum<float>(...)` where `AscendC` is not in scope.

The device compiler finds the function through its arguments. In C++17, g++ does so only once some function
template of that name is visible.
"""

from __future__ import annotations

import re

from opkit.cpu.compile.scan import KernelText

_TEMPLATE_CALL = re.compile(
    r"(Reduce(?:Sum|Max|Min|Mean|Prod|Any|All)|(?:Whole|Block|Pair|Repeat)Reduce(?:Sum|Max|Min)"
    r"|(?:Add|Sub|Mul|Div|Max|Min|Compare)s?|And|Or|Not|Xor|Abs|Exp|Ln|Log|Sqrt|Rsqrt|Reciprocal|Relu|LeakyRelu|Axpy"
    r"|Shift(?:Left|Right)|Cast|Duplicate|CompareScalar|Select|Gather(?:Mask|b)?|Scatter|Brcb|Broad[cC]ast|Copy"
    r"|DataCopy(?:Pad)?|DataCacheCleanAndInvalid|Transpose|TransDataTo5HD|Sort(?:32)?|MrgSort|Sum|Mean|CumSum"
    r"|Soft[mM]ax(?:Grad)?|Sigmoid|Silu|Swish|Gelu|Tanh?|Sin|Cos|Erfc?|Power|Floor|Ceil|Round|Sign|InitOutput"
    r"|(?:Load|Store)(?:Un)?Align(?:Pre|Post)?|DataCopy(?:Gather|Scatter|UnAlign)|(?:Un)?Pack|Truncate|Arange"
    r"|(?:Un)?[sS]queeze|Mask(?:Un)?Pack|Shift(?:Left|Right)s|(?:De)?Interleave)\s*<"
)
_GOES_BEFORE_A_NAME = re.compile(r"[\w:.>]")


def declare_found_by_argument(source: KernelText) -> str:
    text = source.text
    names = {
        found[1]
        for found in _TEMPLATE_CALL.finditer(text)
        if not _GOES_BEFORE_A_NAME.match(text[found.start() - 1 : found.start()])
    }
    namespaces = set(re.findall(r"namespace\s+(\w+)", text)) if names else set()
    free = sorted(name for name in names - namespaces if not source.defines_type(name))
    if not free:
        return ""
    overloads = "".join(f"template <class> void {name}(OpkitNever);\n" for name in free)
    space = "namespace opkit::by_argument"
    return f"{space} {{\nclass OpkitNever;\n{overloads}}}\nusing {space};"
