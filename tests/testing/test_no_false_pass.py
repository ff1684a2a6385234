"""`opkit test` and plain pytest pass an operator only where it is right, and say what they did not try."""

import json
import os
import re
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opkit import load
from opkit.call.settings import Settings
from opkit.model.errors import UsageError
from opkit.testing import OperatorError, OperatorWarning, assert_close, cases
from tests.cpu.run.conftest import edit, project  # noqa: F401
from tests.trees import REPOSITORY, write_tree

# ruff: noqa: F811

KERNEL, TILING = "math/scale/op_kernel/scale.cpp", "math/scale/op_host/scale_tiling.cpp"
STORE = "DataCopyPad(out[done], tile, bytes);\n        PipeBarrier<PIPE_ALL>();"
QUEUE = "TQue<TPosition::{}, 1> q; pipe.InitBuffer(q, 1, 4096); auto t = q.AllocTensor<T>(); q.FreeTensor(t);"
FAULTS = {
    "ub-overallocated": "TBuf<> big; pipe.InitBuffer(big, 400 * 1024);",
    "ub-write-past-buffer": "Duplicate(tile, T(0), 1024 + 8);",
    "gm-write-out-of-bounds": "if (done + count == data.length) DataCopy(out[data.length], tile, 16);",
    "gm-write-to-input": "in.SetValue(done, T(1));",
    "pipe-hazard": "Duplicate(tile, T(7), 8); DataCopyPad(tile, in[done], bytes, DataCopyPadExtParams<T>{});",
    "use-after-free": QUEUE.format("VECIN") + "Adds(tile, t, T(0), 8);",
}
X = np.ones(5, "float32")


@pytest.fixture(autouse=True)
def quick_pytest(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


def plain_pytest(folder, *arguments, plugins=("opkit.testing.pytest_plugin",)):
    command = [sys.executable, "-m", "pytest", "-q", *(f"-p{name}" for name in plugins), *arguments]
    environment = {**os.environ, "PYTHONPATH": str(REPOSITORY)}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True).stdout


@pytest.mark.parametrize("rule", FAULTS)
def test_a_warning_fails_although_the_numbers_are_right(opkit, project, edit, rule):
    edit(KERNEL, STORE, STORE + FAULTS[rule])
    out = opkit("test", "-C", project, "scale", "-k", "float32", status=1).out
    assert f"warning[{rule}]" in out and "differs" not in out
    write_tree(project, {"opkit.yaml": f"operators:\n  scale: {{allow: [{rule}]}}\n"})
    scale = load(project / "math/scale")
    scale(X)
    assert {(item.rule, item.severity.value) for item in scale.findings} >= {(rule, "note")}


def test_blocks_that_race_fail(opkit, project, edit):
    edit(TILING, "SetBlockDim(1)", "SetBlockDim(2)")
    edit(KERNEL, STORE, "if (GetBlockIdx() == 0) Duplicate(tile, T(7), count);" + STORE)
    assert "warning[gm-write-race]" in opkit("test", "-C", project, "scale", "-k", "float32", status=1).out


HAND_WRITTEN = """
import warnings, numpy as np, opkit, pytest
from opkit.testing import OperatorWarning
scale = opkit.load("math/scale")
call = lambda: scale(np.ones(5, "float32"))

def test_plain(): call()

@pytest.mark.filterwarnings("ignore")
def test_marked(): call()

def test_ignoring():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        call()

@pytest.fixture
def result(): return call()
def test_fixture(result): assert len(result)

def test_expecting():
    with pytest.warns(OperatorWarning): call()

def test_reading():
    call()
    assert scale.findings
"""


@pytest.mark.parametrize("options", [["-Wignore"], ["-pno:warnings"], ["-pxdist", "-n1"]])
def test_plain_pytest_fails_whatever_its_filters_say(project, edit, options):
    edit(KERNEL, STORE, STORE + FAULTS["gm-write-to-input"])
    out = plain_pytest(write_tree(project, {"test_it.py": HAND_WRITTEN}), "test_it.py", *options)
    failed = set(re.findall(r"^(?:FAILED|ERROR) test_it.py::test_(\w+)", out, re.MULTILINE))
    assert failed == {"plain", "marked", "ignoring", "fixture"} and "2 passed" in out
    assert "not tested: Scale for int32 -> int32" in out


def test_a_case_fails_without_the_plugin_too_and_an_install_registers_that(project, edit):
    edit(KERNEL, STORE, STORE + FAULTS["gm-write-to-input"])
    assert "1 failed" in plain_pytest(project, "-Wignore", "-k", "float32", plugins=())
    assert '"opkit.testing.pytest_plugin" =' in (REPOSITORY / "pyproject.toml").read_text("utf-8")


def test_notes_stand_beside_a_failure(opkit, project, edit):
    edit(KERNEL, "Add(tile, tile, tile", "Add(tile, tile, tile[1016]")
    out = opkit("test", "-C", project, "scale", "-k", "float32", status=1).out
    assert "differs" in out and "note[ub-read-past-buffer]" in out


def test_only_a_copy_can_lose_a_freed_output_buffer(project, edit):
    edit(KERNEL, STORE, STORE + QUEUE.format("VECOUT") + "Adds(tile, t, T(0), 8);")
    scale = load(project / "math/scale")
    scale(X)
    assert [(item.rule, item.severity.value) for item in scale.findings] == [("use-after-free", "note")]
    edit(KERNEL, "Adds(tile, t, T(0), 8);", "DataCopyPad(out[done], t, bytes);")
    with pytest.warns(OperatorWarning, match="use-after-free"):
        scale(X)


def test_every_warning_can_be_allowed_and_nothing_else(opkit, project):
    manual = "".join(path.read_text("utf-8") for path in REPOSITORY.glob("docs/*.md") if path.stem != "rules")
    rows = re.findall(r"^\| `([a-z]+(?:-[a-z]+)+)` \| ((?:note|warning|error).*)", manual, re.MULTILINE)
    schema = json.loads((REPOSITORY / "schemas/opkit.schema.json").read_bytes())
    allowed = schema["properties"]["operators"]["additionalProperties"]["properties"]["allow"]["items"][
        "enum"
    ]
    assert set(allowed) == {rule for rule, text in rows if "warning" in text}
    write_tree(project, {"opkit.yaml": "operators:\n  scale: {allow: [crash]}\n"})
    assert "opkit.yaml:2" in opkit("test", "-C", project, "scale", status=1).err


def test_a_direct_kernel_can_allow_a_rule_too(opkit, tmp_path):
    opkit("new", "plus", "--template", "direct")
    source = tmp_path / "custom/plus/plus.asc"
    source.write_text(
        re.sub(
            r"TPipe (\w+);",
            r"\g<0> AscendC::SetFlag<AscendC::HardEvent::S_V>(5);",
            source.read_text(),
        )
    )
    assert "warning[flag-left-set]" in opkit("test", "-x", status=1).out
    write_tree(tmp_path, {"opkit.yaml": "operators:\n  plus: {allow: [flag-left-set]}\n"})
    opkit("validate")
    opkit("test")


def test_rows_that_differ_only_in_an_output_are_each_tested(opkit, tmp_path):
    opkit("new", "conv", "--expr", "y = x * 2", "-i", "x:float32,float32", "-o", "y:float32,float16")
    assert "not tested" not in opkit("test", "-k", "1003").out
    kernel = tmp_path / "custom/conv/op_kernel/conv.h"
    fault = "if constexpr (sizeof(DTYPE_Y) == 2) Duplicate(yWide, 7.0f, count); Narrow(yLocal"
    kernel.write_text(kernel.read_text().replace("Narrow(yLocal", fault))
    out = opkit("test", "-k", "1003", status=1).out
    assert "float32-to-float16" in out and "1 failed, 1 passed" in out


@pytest.mark.parametrize("attribute", ["dst_type", "narrow"])
def test_a_row_that_an_attribute_chooses_is_not_forced_but_named(opkit, tmp_path, attribute):
    signature = ("-i", "x:float32,float32", "-o", "y:float32,float16", "-a", f"{attribute}:int=0")
    opkit("new", "conv", "--expr", f"y = x * 2 + {attribute}", *signature)
    inference = tmp_path / "custom/conv/op_host/conv_infershape.cpp"
    choice = "c->SetOutputDataType(0, *c->GetAttrs()->GetInt(0) ? ge::DT_FLOAT16 : ge::DT_FLOAT)"
    function = f".InferDataType([](gert::InferDataTypeContext* c) {{ return {choice}; }})"
    inference.write_text(inference.read_text().replace(".InferShape(", f"{function}.InferShape("))
    out = opkit("test", "conv", "--reference", "2 * x", "--shape", "9").out
    assert "not tested: Conv for float32 -> float16" in out and "1 passed" in out


def test_a_row_that_numpy_lacks_is_named(opkit, project, edit):
    edit("math/scale/op_host/scale_def.cpp", "ge::DT_INT32", "ge::DT_INT4")
    assert "not tested: Scale for int4 -> int4" in opkit("test", "-C", project, "scale").out


@pytest.mark.parametrize(
    ("file", "old", "new", "reason"),
    [
        (KERNEL, STORE, STORE + "AscendC::Conv2D(tile);", "Conv2D is out of scope"),
        (TILING, "namespace optiling {", '#include "acl/acl_prof.h"\nnamespace optiling {', "acl/acl_prof.h"),
    ],
)
def test_an_operator_beyond_the_cpu_is_a_visible_skip(opkit, project, edit, file, old, new, reason):
    opkit("new", "-C", project, "plus", "--dtype", "float32")
    edit(file, old, new)
    out = opkit("test", "-C", project, "-k", "1003 or float32-3x1001").out
    assert re.search(f"skipped: .*{reason}", out) and "1 passed, 1 skipped" in out
    opkit("test", "-C", project, "scale", "--strict", status=1)


def test_what_the_device_lacks_is_a_failure_and_no_skip(opkit, project, edit):
    edit(KERNEL, STORE, STORE + "Sqrt(tile, tile, 8);")
    assert "does not take this dtype" in opkit("test", "-C", project, "scale", "-k", "int32", status=1).out


@pytest.mark.parametrize("macro", ["ASCENDC_CPU_DEBUG", "__CCE_KT_TEST__"])
def test_branches_for_canns_debugger_are_not_compiled(project, edit, macro):
    edit(KERNEL, STORE, f"\n#ifdef {macro}\nDuplicate(tile, T(0), count);\n#endif\n{STORE}")
    launcher = "void launch(void* stream) { if (1 < 2) scale<2, float><<<1, nullptr,\n stream>>>(f(a), b); }"
    edit(KERNEL, "using namespace AscendC;", f"using namespace AscendC;\n#ifndef {macro}\n{launcher}\n#endif")
    assert load(project / "math/scale")(X)[0] == 2
    edit(KERNEL, STORE, "MicroAPI::RegTensor<T> r;")
    line = (project / KERNEL).read_text().partition("MicroAPI")[0].count("\n") + 1
    with pytest.raises(Exception, match=f"{KERNEL}:{line}:"):
        load(project / "math/scale")(X)


def test_options_reach_the_definition_the_host_code_and_the_kernel(project, edit):
    write_tree(project, {"forced.h": "#define ONE 1\n"})
    host = ["-O3", "-march=armv8-a", "-funsigned-char", "-D", "FACTOR_=10", "-Wp,-DGONE", "-UGONE"]
    kernel = ["--cce-auto-sync=off", "-mllvm", "-x", "-D", "MORE=100", "-include", f"{project}/forced.h"]
    settings = {
        "host": {"options": [*host, "-include", f"{project}/forced.h"]},
        "operators": {"scale": {"compile_options": kernel}},
    }
    write_tree(project, {"opkit.yaml": json.dumps(settings, ensure_ascii=False)})
    edit("math/scale/op_host/scale_def.cpp", "Int(2)", "Int(FACTOR_ * ONE)")
    checks = "static_assert(char(-1) > 0 && ONE);\n#if defined(GONE) || defined(LOG_CPP)\n#error\n#endif\n"
    edit(TILING, "namespace optiling {", checks + "namespace optiling {")
    edit(
        KERNEL,
        STORE,
        "Adds(tile, tile, T(MORE + ONE + HIGH_PERFORMANCE), count); PipeBarrier<PIPE_ALL>();" + STORE,
    )
    assert load(project / "math/scale")(X)[0] == 10 + 102


def test_findings_are_kept_after_a_call_that_raised(project, edit):
    edit(TILING, "SetBlockDim(1)", "SetBlockDim(0)")
    scale = load(project / "math/scale")
    with pytest.raises(OperatorError):
        scale(X)
    assert [item.rule for item in scale.findings] == ["block-count"]
    assert cases(project / "math/scale")


@given(
    st.integers(0, 2**32),
    st.sampled_from([4, 37, 500]),
    st.sampled_from([(-4, 4), (0, 1), (0, 0.1)]),
    st.booleans(),
)
def test_a_mean_over_eight_more_elements_fails_and_a_tree_of_float16_sums_passes(seed, rows, span, told):
    x = np.random.default_rng(seed).uniform(*span, (rows, 1000)).astype("float16")
    expected, inputs = x.mean(-1, dtype="float64"), {"x": x} if told else None
    assert_close(x.mean(-1, dtype="float32").astype("float16"), expected, inputs=inputs)
    with pytest.raises(AssertionError):
        assert_close((expected * 1000 / 1008).astype("float16"), expected, inputs=inputs)
    level = np.pad(x, ((0, 0), (0, 24)))
    while level.shape[-1] > 1:
        level = level[:, ::2] + level[:, 1::2]
    if span[0] == 0:
        assert_close(level[:, 0], expected * 1000, inputs={"x": x})


@pytest.mark.parametrize(
    ("dtype", "passes", "fails"), [("float16", 1e-3, 3e-3), (ml_dtypes.bfloat16, 1.2e-2, 3.2e-2)]
)
def test_sixteen_bit_tolerances_are_near_pytorchs(dtype, passes, fails):
    expected = np.ones(100)
    assert_close((expected + passes).astype(dtype), expected)
    with pytest.raises(AssertionError):
        assert_close((expected + fails).astype(dtype), expected)


@pytest.mark.parametrize("category", ["math", "json", "numpy", "test", "opkit"])
def test_no_folder_name_hides_a_module(opkit, project, category, monkeypatch):
    (project / "math").rename(project / category)
    opkit("new", "-C", project, "types", "--category", "random", "--dtype", "float32")
    text = f"def test_modules():\n    import random, types, {category} as it\n"
    text += f"    assert random.random and types.ModuleType and {str(project)!r} not in repr(it)\n"
    write_tree(project, {f"{category}/scale/tests/test_modules.py": text, f"{category}/conftest.py": ""})
    monkeypatch.chdir(project)
    assert "2 passed" in opkit("test", "-k", "test_modules or 1003").out
    assert "2 passed" in plain_pytest(project, "-k", "test_modules or 1003")


@pytest.mark.parametrize(("value", "is_on"), [("false", False), ("Off", False), ("0", False), ("true", True)])
def test_the_sanitizer_switch_is_read(monkeypatch, value, is_on):
    monkeypatch.setenv("OPKIT_SANITIZE", value)
    assert Settings.from_environment().sanitize is is_on
    monkeypatch.setenv("OPKIT_SANITIZE", "perhaps")
    with pytest.raises(UsageError, match="OPKIT_SANITIZE"):
        Settings.from_environment()
