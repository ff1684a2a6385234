"""`opkit test` and `opkit show --shape`."""

import pytest

from tests.cpu.run.conftest import OPERATORS
from tests.trees import write_tree


@pytest.fixture(autouse=True)
def quick_pytest(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


def test_test_files_pass_and_fail_with_the_kernel(opkit, project, edit):
    result = opkit("test", "-C", project)
    assert "4 passed" in result.out
    assert "left out 2 operator folders" in result.err
    edit("math/scale/op_kernel/scale.cpp", "Add(tile, tile, tile", "Mul(tile, tile, tile")
    assert (
        "y differs from the reference" in opkit("test", "-C", project, "scale", "-k", "float32", status=1).out
    )


def test_a_reference_needs_no_test_file(opkit):
    call = ("test", OPERATORS / "math/faulty", "--shape", "3x5", "--range", "1,2", "--reference")
    assert "1 passed" in opkit(*call, "np.abs(x)").out
    assert "1 failed" in opkit(*call, "x", "--attr", "fault=device data", "--strict", status=1).out


def test_coverage_counts_the_code_of_other_tiling_keys_as_missed(opkit, tmp_path):
    out = opkit("test", "-C", OPERATORS, "scale", "-k", "float32", "--lcov", tmp_path / "lines.info").out
    rows = {
        line.split()[0].rpartition("/")[2]: line.split()[2:] for line in out.splitlines() if ".cpp " in line
    }
    assert rows["scale_tiling.cpp"] == ["100%"]
    assert rows["scale.cpp"][1:] == ["27"]
    assert "DA:25,3\nDA:27,0\n" in (tmp_path / "lines.info").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["faulty"], 1, "faulty has no test file"),
        (["scale", "-u", "ascend310p"], 1, "not declared for ascend310p"),
        (["scael"], 2, "Did you mean"),
        (["--reference", "x"], 2, "takes one operator"),
        (["scale", "--shape", "3"], 2, "go with --reference"),
        (["scale", "--reference", "x +"], 2, "not a Python expression"),
        (["scale", "--reference", "z"], 2, "It can use x, factor"),
        (["scale", "--reference", "x", "--shape", "3,a"], 2, "not a shape"),
        (["scale", "--reference", "x", "--shape", "99999,99999"], 2, "too large"),
        (["scale", "--reference", "x", "--attr", "factor=two"], 2, "has the type int"),
    ],
)
def test_wrong_calls(opkit, arguments, status, message):
    assert message in opkit("test", "-C", OPERATORS, *arguments, status=status).err


def test_show_reads_nested_fields_and_arrays(opkit):
    call = ("show", "-C", OPERATORS, "gather_sum", "--shape", "5", "--attr", "weight=0.25")
    [report] = opkit(*call, "--format", "json").json
    assert (report["blocks"], report["tiling_key"], report["workspace_bytes"]) == (1, 11, 2**24 + 64)
    echo = [-7, 1, 2, 4, 196352, 48]
    assert report["fields"] == {"count": 3, "inner": {"weight": 0.25}, "length": 5, "echo": echo}
    assert "inner.weight  0.25" in opkit(*call).out


def test_show_measures_ub(opkit):
    out = opkit("show", "-C", OPERATORS, "scale", "--shape", "x=7,9", "--dtype", "int32").out
    assert "4096 of 196608 bytes" in out
    assert "length  63" in out


@pytest.mark.parametrize("category", ["math", "random"])
def test_a_category_may_have_the_name_of_a_python_module(opkit, project, category, monkeypatch):
    (project / "math").rename(project / category)
    test = project / category / "scale/tests/test_modules.py"
    test.write_text("def test_modules():\n    import math, random\n    assert math.pi and random.random\n")
    (project / "pytest.ini").touch()
    monkeypatch.chdir(project)
    assert "1 passed" in opkit("test", "scale", "-k", "test_modules").out


def test_dash_c_names_the_root_of_a_project_that_has_no_mark(opkit, project, edit):
    (project / "opkit.yaml").unlink()
    write_tree(project, {"include/project_limits.h": ""})
    tiling = project / "math/scale/op_host/scale_tiling.cpp"
    tiling.write_bytes(b'#include "project_limits.h"\n' + tiling.read_bytes())
    assert "passed" in opkit("test", "-C", project, "scale", "-k", "float32").out
    assert "passed" in opkit("test", "-C", project, "scale", "--shape", "8", "--reference", "2 * x").out
    assert opkit("show", "-C", project, "scale", "--shape", "8", "--format", "json").json


def test_a_missing_header_stops_a_call_only_if_the_cpu_compiles_its_source(opkit, project):
    write_tree(project, {"math/scale/op_api/aclnn_scale.cpp": '#include "gone.h"\n'})
    opkit("show", "-C", project, "scale", "--shape", "8")
    kernel = project / "math/scale/op_kernel/scale.cpp"
    kernel.write_bytes(b'\n#include "kernel_gone.h"\n' + kernel.read_bytes())
    assert "scale.cpp:2:1" in opkit("show", "-C", project, "scale", "--shape", "8", status=1).err
