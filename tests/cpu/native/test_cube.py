"""The cube's instructions and Matmul, as kernels of one direct-launch source."""

import warnings
from pathlib import Path

import numpy as np
import pytest

import opkit
from opkit.model.architectures import ARCHITECTURES
from opkit.model.dtypes import DTYPES
from opkit.model.errors import OpkitError
from tests.cpu.native.apis import cube, matmul
from tests.cpu.native.apis.case import numpy_type
from tests.cpu.native.apis.cube_case import UNTOUCHED
from tests.cpu.native.programs import require_tools

UNITS = {"ascend910b": 2201, "ascend950": 3510}
LAUNCHER = """extern "C" void run_{0}(const void* a, const void* b, void* more, void* c) {{
    case_{0}<<<1, nullptr, nullptr>>>((GM_ADDR)a, (GM_ADDR)b, (GM_ADDR)more, (GM_ADDR)c);
}}"""


def cases_of(number):
    return [case for module in (cube, matmul) for case in module.cases() if case.only(ARCHITECTURES[number])]


def source_of(cases):
    lines = ['#include "cube_bench.h"']
    for number, case in enumerate(cases):
        types = f"{DTYPES[case.factor].cpp}, {DTYPES[case.result].cpp}"
        lines += [f"CASE(case_{number}, {case.cores}, {types}, {case.code})", LAUNCHER.format(number)]
    return "\n".join(lines)


def problem_of(launcher, case):
    a, b = (np.ascontiguousarray(matrix.astype(numpy_type(case.factor))) for matrix in case.inputs)
    more = np.frombuffer(bytes(case.more).ljust(16384, b"\0"), np.uint8).copy()
    c = np.full(8192, UNTOUCHED, numpy_type(case.result))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            launcher(a.view(np.uint8), b.view(np.uint8), more, c)
    except (OpkitError, Warning) as error:
        return "" if case.rule and f"[{case.rule}]" in str(error) else str(error)
    if case.rule:
        return f"no {case.rule}"
    expected = np.full_like(c, UNTOUCHED)
    expected[: np.size(case.expected)] = np.ravel(case.expected)
    wrong = np.flatnonzero(c != expected)[:4]
    return f"at {wrong}: {c[wrong]}, not {expected[wrong]}" if wrong.size else ""


@pytest.mark.parametrize(
    ("unit", "compiler"), [*((unit, "g++") for unit in UNITS), ("ascend910b", "clang++")]
)
def test_each_kernel_gives_what_numpy_does_or_breaks_its_rule(unit, compiler, monkeypatch):
    require_tools(compiler)
    monkeypatch.setenv("CXX", compiler)
    cases = cases_of(UNITS[unit])
    folder = Path(__file__).parent / "apis"
    kernel = opkit.jit(source_of(cases), compute_unit=unit, include_folders=[folder], device="cpu")
    problems = [(case.code, problem_of(kernel[f"run_{number}"], case)) for number, case in enumerate(cases)]
    wrong = [f"{code}\n    {problem[:400]}" for code, problem in problems if problem]
    assert not wrong, "\n".join(wrong)
