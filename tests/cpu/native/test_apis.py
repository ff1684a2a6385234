"""Every Ascend C API, with every dtype that it takes, on every architecture."""

import io
import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from opkit.cpu.compile.native import RUNTIME_ROOT
from opkit.model.architectures import ARCHITECTURES
from opkit.model.dtypes import DTYPES
from tests.cpu.native.apis import (
    cube,
    library,
    machine,
    manual,
    matmul,
    register_units,
    registers,
    threads,
    vector,
)
from tests.cpu.native.apis.case import BYTES, ELEMENT_TYPES, Values, numpy_type
from tests.cpu.native.programs import build_program, stage_headers

BENCH = Path(__file__).parent / "apis/bench.h"
# One unit in the last place, and for float what expf and its kin lose besides.
TOLERANCES = {"float16": 1e-3, "bfloat16": 8e-3, "float32": 4e-6, "double": 0}
BUILDS = [*(("g++", number) for number in ARCHITECTURES), ("clang++", 3510), ("aarch64", 3510)]


def cases_of(architecture):
    modules = (machine, vector, library, register_units, registers, manual, threads)
    every = (case for module in modules for case in module.cases(architecture))
    return [case for case in every if not case.declared or getattr(architecture, case.declared)]


def source_of(cases, architecture):
    definitions = (f"CASE({number}, {case.code})" for number, case in enumerate(cases))
    calls = (
        f"run(case_{number}<{DTYPES[name].cpp}>, {ELEMENT_TYPES.index(name)}, {case.blocks});"
        for number, case in enumerate(cases)
        for name in case.dtypes_on(architecture)
    )
    return "\n".join(['#include "bench.h"', *definitions, "int main() {", *calls, "}"]).encode()


def read_result(output):
    printed = b""
    while not (line := output.readline()).startswith(b"@@ "):
        assert line, "the program stopped"
        printed += line
    tensors = {"out": output.read(BYTES), "gout": output.read(BYTES)}
    return {**json.loads(line[3:]), **tensors, "printed": printed.decode()[:-1]}


def check(case, values, result):
    if case.needs and not getattr(values.architecture, case.needs):
        assert result["rules"] == ["api-unavailable"]
        return
    assert tuple(result["rules"]) == case.rules
    with np.errstate(all="ignore"):
        expected = case.expected(values)
    if case.where == "printed":
        assert result["printed"] == expected
    elif case.where == "noted":
        assert list(map(float, result["noted"])) == expected
    elif not case.rules:
        for where in ("out", "gout"):
            check_tensor(
                result[where],
                np.ravel(expected if where == case.where else []),
                case.result or values.name,
                values,
            )


def check_tensor(content, expected, name, values):
    dtype = numpy_type(name)
    with np.errstate(all="ignore"):
        actual, wanted = np.frombuffer(content, dtype, expected.size), expected.astype(dtype)
        if name in TOLERANCES and actual.tobytes() != wanted.tobytes():
            tolerance = TOLERANCES[name]
            np.testing.assert_allclose(actual.astype(float), wanted.astype(float), tolerance, tolerance / 8)
        elif name not in TOLERANCES:
            np.testing.assert_array_equal(actual, wanted)
    assert content[actual.nbytes :] == values.stored[2].tobytes()[actual.nbytes :], "it writes too much"


@pytest.mark.parametrize(("toolchain", "number"), BUILDS)
def test_each_api_gives_what_numpy_does(toolchain, number):
    architecture = ARCHITECTURES[number]
    cases = cases_of(architecture)
    values = {name: Values(name, architecture) for name in ELEMENT_TYPES}
    command = build_program(
        toolchain, number, {"bench.h": BENCH, "cases.cpp": source_of(cases, architecture)}
    )
    stored = b"".join(item.stored.tobytes() for item in values.values())
    output = io.BytesIO(subprocess.run(command, input=stored, stdout=subprocess.PIPE, timeout=120).stdout)
    wrong = []
    for case in cases:
        for name in case.dtypes_on(architecture):
            result = read_result(output)
            try:
                check(case, values[name], result)
            except AssertionError as error:
                wrong.append(f"{case.code} for {name}: {' '.join(str(error).split())[:300]}")
    if wrong:
        pytest.fail("\n".join(wrong))


def defined_apis(folder, number):
    """Ascend C's functions and methods start with a capital, and opkit's own do not."""
    command = ["g++", "-std=c++17", "-E", f"-I{RUNTIME_ROOT}", f"-D__NPU_ARCH__={number}", "-xc++", "-"]
    prelude = '#include "opkit/language/prelude.h"'
    text = subprocess.run(
        command, input=prelude, cwd=folder, capture_output=True, text=True, check=True
    ).stdout
    pieces = re.split(r'^# \d+ "(.*)".*\n', text, flags=re.MULTILINE)
    own = "".join(
        code
        for file, code in zip(pieces[1::2], pieces[2::2], strict=True)
        if file.startswith(RUNTIME_ROOT) and "out_of_scope" not in file and "scratch_sizes" not in file
    )
    defined = re.findall(r"\b([A-Z]\w+)\s*\((?:[^()]|\([^()]*\))*\)\s*(?:const\s*)?\{", own)
    return set(defined) - set(re.findall(r"\b(?:struct|class) (\w+)", own))


@pytest.mark.parametrize("number", ARCHITECTURES)
def test_each_api_has_a_case(tmp_path, number):
    stage_headers(tmp_path)
    apis = defined_apis(tmp_path, number)
    # A unit declares some of the cube's APIs only to refuse them.
    of_cube = [*cube.cases(), *matmul.cases()]
    cases = [*cases_of(ARCHITECTURES[number]), *of_cube]
    called = {name for case in cases for name in re.findall(r"(\w+)[(<]", case.code)}
    assert {"Add", "SoftMax", "AllocTensor", "IBWait", "TransDataTo5HD"} <= apis
    assert sorted(apis - called) == []
