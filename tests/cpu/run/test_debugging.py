"""The calls behind a finding, and gdb."""

import subprocess
import sys

import numpy as np
import pytest

import opkit as api
from opkit.testing import OperatorWarning
from tests.cpu.native.programs import require_tools

KERNEL = "math/scale/op_kernel/scale.cpp"
HELPERS = """\
template <class T> __aicore__ inline void Inner(LocalTensor<T> tile, uint32_t count) {
    Add(tile, tile, tile, count);
}
template <class T> __aicore__ inline void Outer(LocalTensor<T> tile, uint32_t count) {
    Inner(tile, count);
}
template <int"""


@pytest.fixture
def racy(project, edit):
    edit(KERNEL, "PipeBarrier<PIPE_ALL>();\n        if constexpr", "\n        if constexpr")
    edit(KERNEL, "Add(tile, tile, tile, count);", "Outer(tile, count);")
    edit(KERNEL, "template <int", HELPERS)
    return project


def in_gdb(project, commands, *options):
    require_tools("gdb")
    call = ["test", "-C", project, "scale", "--reference", "2 * x", "--shape", "77", "--dtype", "float32"]
    return subprocess.run(
        [sys.executable, "-m", "opkit", *call, *options],
        input=commands,
        capture_output=True,
        text=True,
        timeout=120,
    )


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_finding_shows_the_calls_from_the_entry(racy, monkeypatch, compiler):
    require_tools(compiler)
    monkeypatch.setenv("CXX", compiler)
    with pytest.warns(OperatorWarning) as caught:
        api.load(racy / "math/scale")(np.ones(8, np.float32))
    calls = [line.partition("scale.cpp:")[2] for line in str(caught[0].message).splitlines()[1:]]
    assert caught[0].lineno == 7
    assert calls == ["28: the earlier call", "31: scale calls Outer", "10: Outer calls Inner"]


def test_gdb_stops_at_the_entry_and_goes_on(project):
    done = in_gdb(project, "backtrace\ncontinue\n", "--gdb")
    assert "scale<2, float>" in done.stdout
    assert "GET_TILING_DATA(data, tiling);" in done.stdout
    assert done.returncode == 0


def test_gdb_stops_at_breakpoints_in_tiling_and_kernel(project):
    places = ["--break", "op_host/scale_tiling.cpp:11", "--break", "scale.cpp:23"]
    done = in_gdb(project, "print factor\ncontinue\nprint count\ncontinue\n", *places)
    assert "$1 = 2\n" in done.stdout
    assert "$1 = 77\n" in done.stdout
    assert done.returncode == 0


def test_gdb_stops_at_a_finding(racy):
    done = in_gdb(racy, "continue\ncontinue\n", "--gdb")
    stopped = done.stdout.partition("[pipe-hazard] Add reads")[2]
    assert stopped.index("in Inner<float>") < stopped.index("in Outer<float>")
    assert done.returncode == 1
