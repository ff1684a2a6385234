"""What the checkers are shown, and what a kernel pays to compile."""

import subprocess

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opkit.actions.runner import build
from opkit.cpu.compile.compiler import Compiler
from opkit.cpu.compile.native import FAMILIES, RUNTIME_ROOT, families_of, runtime_files
from opkit.packaging.format.package import write_tree
from tests.cpu.native.programs import require_tools, stage_headers


def queue(source, target):
    return [
        *(f"{source} EnQue signals", f"{target} DeQue waits"),
        *(f"{target} FreeTensor signals", f"{source} AllocTensor waits"),
    ]


TRACES = {
    "counted": ["V Axpy updates UB 0+280", "V Axpy reads UB 4096+280"],
    "bits": ["V Compares writes UB 0+16", "V Compares reads UB 4096+512"],
    "reduced": ["V WholeReduceSum reads UB 4096+12 4352+12", "V WholeReduceSum writes UB 0+4 16+4"],
    "rows": ["V Sum reads UB 4096+12 4128+12", "V Sum writes UB 0+8", "V Sum signals", "V Sum waits"],
    "copies": [
        *(
            "MTE2 DataCopy writes UB 0+32 96+32",
            "MTE2 DataCopy reads GM 0+32",
            "MTE2 DataCopy reads GM 64+32",
        ),
        *("V DataCopy reads UB 0+32", "V DataCopy writes UB 4096+32"),
        "MTE3 DataCopyPad reads UB 4096+12 4128+12",
        *("MTE3 DataCopyPad writes GM 0+12", "MTE3 DataCopyPad writes GM 16+12"),
    ],
    "references": [
        *("S GetValue reads UB 4+4", "S SetValue writes UB 4+4"),
        *("S GetValue reads UB 4+4", "S GetValue reads GM 8+4", "S SetValue writes GM 8+4"),
        *("S GetValue reads UB 4+4", "S GetValue reads UB 4096+4"),
        *("S SetValue writes UB 4+4", "S SetValue writes UB 4096+4"),
    ],
    "flags": [
        *("MTE2 SetFlag signals", "V WaitFlag waits", "MTE3 PipeBarrier signals", "MTE3 PipeBarrier waits"),
        *("ALL SyncAll signals", "ALL SyncAll waits"),
    ],
    "input_queue": queue("MTE2", "V"),
    "output_queue": queue("V", "MTE3"),
    "through_queue": queue("MTE2", "MTE3"),
}


@pytest.mark.parametrize("name", TRACES)
def test_a_call_shows_its_pipe_and_its_exact_bytes(probe, name):
    assert probe.run(f"trace_{name}", np.empty(0), 0).trace == TRACES[name]


@settings(max_examples=20)
@given(
    mask=st.integers(1, 2**64 - 1)
    | st.binary(min_size=8, max_size=8).map(lambda b: int.from_bytes(b, "big") | 1),
    repeats=st.integers(1, 3),
    block_stride=st.integers(1, 3),
    repeat_stride=st.integers(0, 24),
)
def test_a_masked_instruction_touches_only_its_lanes(probe, mask, repeats, block_stride, repeat_stride):
    line = probe.run(
        "trace_masked", np.empty(0), 0, arguments=[mask, repeats, block_stride, repeat_stride]
    ).trace[0]
    runs = (map(int, run.split("+")) for run in line.split()[4:])
    assert {byte for start, length in runs for byte in range(start, start + length)} == {
        (repeat * repeat_stride + lane // 8 * block_stride) * 32 + lane % 8 * 4 + byte
        for repeat in range(repeats)
        for lane in range(64)
        for byte in range(4)
        if mask >> lane & 1
    }


@pytest.mark.parametrize(
    ("call", "families"),
    [
        ("Add(x, x, x, 8)", ()),
        ("Cast(x, x, RoundMode::CAST_RINT, 8)", ("cast",)),
        ("Sin(x, x, 8); ReduceSum(x, x, x, 8)", ("reduce", "math")),
        ("Sum(x, x, {1, 8, 8})", ("rows",)),
    ],
)
def test_a_kernel_needs_only_the_families_that_it_calls(call, families):
    compiler = Compiler()
    text = f"using namespace AscendC; void run(LocalTensor<float> x) {{ {call}; }}"
    kernel = compiler.compile("kernel", compiler.kernel(2201), ["k.cpp"], {"k.cpp": text.encode()})
    assert families_of(build([kernel])[kernel].path()) == families
    parts = {action.name.split()[-1] for action in compiler.worker("kernel", families).needs}
    assert parts & FAMILIES.keys() == set(families)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_engine_compiles_without_a_warning(tmp_path, compiler):
    require_tools(compiler)
    stage_headers(tmp_path)
    sources = runtime_files("machine/*.cpp", "checks/*.cpp", "vector/*.cpp", "library/*.cpp")
    write_tree(sources, tmp_path)
    text = "".join(f'#include "{name}"\n' for name in sources)
    options = [
        "-std=c++17",
        "-Wall",
        "-Wundef",
        "-Werror",
        "-fsyntax-only",
        f"-I{RUNTIME_ROOT}",
        "-D__NPU_ARCH__=3510",
    ]
    for source in (text, '#include "opkit/language/prelude.h"'):
        done = subprocess.run(
            [compiler, *options, "-xc++", "-"], input=source, cwd=tmp_path, capture_output=True, text=True
        )
        assert done.stderr == ""
