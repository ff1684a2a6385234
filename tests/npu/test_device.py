"""Calls through aclnn, against a runtime that ends the process at a wrong order or a leak."""

import json
import shutil

import pytest

from opkit.packaging.format.layout import MANIFEST
from tests.cann.projects import package_tree
from tests.doubles.npu import install_vendor, run_python
from tests.trees import operator_files, write_tree

DEFINITION = """
#include "register/op_def_registry.h"
namespace ops {
class Everything : public OpDef {
public:
    explicit Everything(const char* name) : OpDef(name)
    {
        Input("xs").ParamType(DYNAMIC).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Input("bias").ParamType(OPTIONAL).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Input("total").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_NCHW});
        Input("axes").ParamType(REQUIRED).DataType({ge::DT_INT32}).Format({ge::FORMAT_ND})
            .ValueDepend(REQUIRED);
        Input("alpha").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND}).Scalar();
        Input("betas").ParamType(REQUIRED).DataType({ge::DT_INT64}).Format({ge::FORMAT_ND}).ScalarList();
        Output("total").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_NCHW});
        Output("seen").ParamType(REQUIRED).DataType({ge::DT_DOUBLE}).Format({ge::FORMAT_ND})
            .OutputShapeDependOnCompute();
        Attr("count").AttrType(REQUIRED).Int();
        Attr("ratio").AttrType(OPTIONAL).Float(0.5);
        Attr("exact").AttrType(OPTIONAL).Bool(true);
        Attr("mode").AttrType(OPTIONAL).String("abc");
        Attr("sizes").AttrType(OPTIONAL).ListInt({7, 8});
        Attr("weights").AttrType(OPTIONAL).ListFloat({0.25});
        Attr("flags").AttrType(OPTIONAL).ListBool({false, true});
        AICore().AddConfig("ascend910b");
    }
};
OP_ADD(Everything);
}
"""
PROTOTYPE = """int aclnnEverythingGetWorkspaceSize(
    const aclTensorList *xs, aclTensor *biasOptional, aclTensor *totalRef, const aclIntArray *axes,
    const aclScalar *alpha, const aclScalarList *betas, int64_t count, double ratio, bool exact,
    char *modeOptional, const aclIntArray *sizesOptional, const aclFloatArray *weightsOptional,
    const aclBoolArray *flagsOptional, aclTensor *seenOut, uint64_t *workspaceSize,
    aclOpExecutor **executor)"""
LIBRARY = f"""
extern "C" {PROTOTYPE}
{{
    TestRequire(totalRef->format == 0 && seenOut->format == 2 && seenOut->dtype == 11, "a wrong type");
    return Prepare(workspaceSize, executor, [=] {{
        for (aclTensor* x : xs->items) {{
            for (int i = 0; i < x->count; ++i) *(float*)totalRef->data += ((float*)x->data)[i];
        }}
        const double bias = biasOptional ? *(float*)biasOptional->data : -1;
        const double seen[] = {{bias, double(axes->items.back()),
            *(float*)alpha->bytes, double(*(int64_t*)betas->items[1]->bytes), double(count), ratio,
            double(exact), double(modeOptional[1]), double(sizesOptional->items[1]),
            weightsOptional->items[0], double(flagsOptional->items[1])}};
        std::copy(seen, seen + 11, (double*)seenOut->data);
        seenOut->shape = {{11}};
    }});
}}
SECOND_FUNCTION(aclnnEverything)

extern "C" int aclnnPlusGetWorkspaceSize(
    aclTensor* x1, aclTensor* x2, aclTensor* y, uint64_t* size, aclOpExecutor** executor)
{{
    TestRequire(y->shape == x1->shape && y->dtype == 0, "the output has a wrong shape or dtype");
    return Prepare(size, executor, [=] {{
        for (int i = 0; i < y->count; ++i) {{
            ((float*)y->data)[i] = ((float*)x1->data)[i] + ((float*)x2->data)[i];
        }}
    }});
}}
SECOND_FUNCTION(aclnnPlus)
"""
PORT = {"dtype": "float32", "format": "ND", "paramType": "required"}
OPS_INFO = {
    "Everything": {},
    "Plus": {
        "input0": {"name": "x1", **PORT},
        "input1": {"name": "x2", **PORT},
        "output0": {"name": "y", **PORT},
    },
}
START = """
import ctypes, sys, numpy as np, opkit, pytest
from opkit.model.errors import OpkitError

op = opkit.load(sys.argv[1], device="npu", op=sys.argv[2])
assert "libascendcl" not in open("/proc/self/maps").read()

def everything(bias=None, **attributes):
    xs = [np.ones((2, 3), "float32"), np.ones(0, "float32"), np.float32(4)]
    inputs = xs, bias, np.float32([100]), [1, -3], 1.5, [0, 2**40]
    return op(*inputs, count=-9, out=[(1,), (20,)], **attributes)

def runtime():
    library = ctypes.CDLL("libascendcl.so")
    library.TestTakeCalls.restype = ctypes.c_char_p
    return library
"""


@pytest.fixture(scope="module")
def vendor(npu_toolkit, tmp_path_factory):
    folder = tmp_path_factory.mktemp("vendors") / "mine"
    return install_vendor(npu_toolkit, folder, OPS_INFO, LIBRARY, f"/* a, b */\n{PROTOTYPE};\n")


@pytest.fixture
def installed(npu_toolkit, vendor, monkeypatch):
    monkeypatch.setenv("ASCEND_HOME_PATH", str(npu_toolkit))
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", str(vendor))


@pytest.fixture
def everything(tmp_path):
    files = {**operator_files("math/everything"), "math/everything/op_host/everything_def.cpp": DEFINITION}
    return write_tree(tmp_path, files) / "math/everything"


def test_every_kind_of_parameter_arrives(installed, everything):
    script = f"""{START}
total, seen = everything()
assert total.tolist() == [110]
assert seen.tolist() == [-1, -3, 1.5, 2**40, -9, 0.5, 1, ord("b"), 8, 0.25, 1]
_, seen = everything(np.float32([6]), ratio=0.1, exact=False, mode="xyz", sizes=[0, 2**50], flags=[1, 0])
assert seen.tolist() == [6, -3, 1.5, 2**40, -9, 0.1, 0, ord("y"), 2**50, 0.25, 0]
"""
    run_python(script, everything, "")


def test_everything_is_freed_whichever_call_fails(installed, everything):
    script = f"""{START}
everything()
calls = [call for call in runtime().TestTakeCalls().decode().split() if not call.startswith("release")]
for number in range(1, len(calls) + 1):
    runtime().TestFailAt(number)
    with pytest.raises(OpkitError, match="failed"):
        everything()
    assert runtime().TestLiveCount() == 0, calls[number - 1]
assert everything()[0] == 110
print(len(calls), len(set(calls)))
"""
    assert run_python(script, everything, "").stdout.split() == ["30", "14"]


def test_the_order_of_calls_for_an_installed_vendor(npu_toolkit, vendor):
    script = f"""{START}
x = np.float32([[1, 2], [3, 4]])
assert op(x, x.T, out=(2, 2)).tolist() == [[2, 5], [5, 8]]
print(runtime().TestTakeCalls().decode())
with pytest.raises(OpkitError, match="does not tell the shape of y"):
    op(x, x)
runtime().TestFailAt(11)
with pytest.raises(OpkitError, match="aclnnPlusGetWorkspaceSize failed with status 507899\\nEE9999"):
    op(x, x, out=x)
"""
    assert run_python(script, vendor, "plus", ASCEND_HOME_PATH=npu_toolkit).stdout.split() == [
        "aclrtCreateStream",
        *["aclrtMalloc", "aclrtMemcpy", "aclCreateTensor"] * 3,
        *("GetWorkspaceSize", "aclrtMalloc", "release:executor", "aclrtLaunchKernel"),
        *("aclrtSynchronizeStream", "aclrtMemcpy", "release:memory"),
        *["release:aclTensor", "release:memory"] * 3,
        "release:stream",
    ]


def test_a_runtime_that_another_library_started_is_left_as_it_was(installed, npu_toolkit, everything):
    script = f"""{START}
from concurrent.futures import ThreadPoolExecutor
other, device = ctypes.CDLL(sys.argv[3]), ctypes.c_int32()
other.aclInit(None)
other.aclrtSetDevice(1)
everything()
assert ThreadPoolExecutor().submit(everything).result()[0] == 110
assert other.aclrtGetDevice(ctypes.byref(device)) == 0 and device.value == 1
other.aclrtResetDevice(0), other.aclrtResetDevice(1), other.aclFinalize()
"""
    run_python(script, everything, "", npu_toolkit / "lib64/libascendcl.so")


@pytest.fixture
def plus(installed, vendor, opkit, tmp_path, monkeypatch):
    """A scaffold, and a vendor that says of itself what a package of that scaffold does."""
    opkit("new", "plus", "--dtype", "float32")
    path = opkit("package", "--toolchain", "source", "--format", "json").json[0]["path"]
    copy = shutil.copytree(vendor, tmp_path / ".vendors/mine")
    write_tree(copy, {MANIFEST: package_tree(path)[MANIFEST]})
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", str(copy))
    return copy


CALL_PLUS = f"""{START}
x = np.ones(3, "float32")
assert op(x, x, out=(3,)).tolist() == [2] * 3
"""
EDITS = {
    "kernel": ("custom/plus/op_kernel/plus_tile.h", "// more\n"),
    "tiling": ("custom/plus/op_host/plus_tiling.cpp", "// more\n"),
    "new source": ("custom/plus/op_host/more_tiling.cpp", "int more;\n"),
    "kernel options": ("custom/plus/CMakeLists.txt", "add_ops_compile_options(Plus OPTIONS -DMORE)\n"),
    "host options": ("opkit.yaml", "host: {options: [-DMORE]}\n"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_installed_operator_from_other_sources_is_refused(plus, tmp_path, edit):
    name, text = EDITS[edit]
    script = f"""{CALL_PLUS}
open("custom/plus/README.md", "a").write("prose")
op(x, x, out=(3,))
open({name!r}, "a").write({text!r})
with pytest.raises(OpkitError, match="built from other sources"):
    op(x, x, out=(3,))
"""
    run_python(script, "custom/plus", "")


def test_a_clone_with_more_operators_has_the_same_sources(plus, opkit, tmp_path):
    clone = shutil.copytree(tmp_path / "custom", tmp_path / ".clone/custom").parent
    shutil.copy(tmp_path / "opkit.yaml", clone)
    opkit("new", "-C", clone, "other")
    assert "Warning" not in run_python(CALL_PLUS, clone / "custom/plus", "").stderr


def test_a_process_does_not_take_the_library_that_it_loaded_for_a_new_one(plus):
    script = f"""{CALL_PLUS}
open({str(plus / MANIFEST)!r}, "a").write(" ")
with pytest.raises(OpkitError, match="Restart Python"):
    op(x, x, out=(3,))
"""
    run_python(script, "custom/plus", "")


def test_a_vendor_that_does_not_record_its_sources_passes_only_where_allowed(plus, opkit, tmp_path):
    (plus / MANIFEST).unlink()
    call = ("test", "plus", "--device", "npu", "-k", "1003")
    assert "warning[unknown-sources]" in opkit(*call, status=1).out
    write_tree(tmp_path, {"opkit.yaml": "operators:\n  plus: {allow: [unknown-sources]}\n"})
    opkit(*call)


def test_one_test_file_serves_the_cpu_and_the_device(plus, opkit):
    on_npu = opkit("test", "plus", "--device", "npu").out
    assert "on the NPU" in on_npu
    assert " passed" in on_npu
    assert "EE1001: no such device" in opkit("test", "plus", "--device", "npu:5", "-x", status=1).out


def failure(folder, **environment):
    return run_python(f"{START}everything()", folder, "", status=1, **environment).stderr


def test_what_is_missing_is_named(everything, vendor):
    assert "Everything is not installed" in failure(everything)
    assert "needs CANN, and libascendcl.so was not found" in failure(
        everything, ASCEND_CUSTOM_OPP_PATH=vendor
    )


def test_the_first_vendor_that_has_the_operator_is_called(installed, everything, vendor, tmp_path):
    name = "op_impl/ai_core/tbe/config/ascend910b/info.json"
    write_tree(tmp_path, {f"other/{name}": "{}", f"first/{name}": json.dumps({"Everything": {}})})
    path = f"{tmp_path / 'other'}:{tmp_path / 'first'}:{vendor}"
    assert "first has no op_api/lib/libcust_opapi.so" in failure(everything, ASCEND_CUSTOM_OPP_PATH=path)


@pytest.mark.parametrize(
    "edit", [("Float(0.5)", "Int(1)"), ('Input("axes")', 'Input("sizes_optional")')], ids=["type", "order"]
)
def test_an_installation_of_another_signature_is_not_called(installed, everything, edit):
    (everything / "op_host/everything_def.cpp").write_text(DEFINITION.replace(*edit))
    assert "does not fit the operator's definition" in failure(everything)


def test_a_tensor_that_only_a_unit_declares_is_not_dropped(installed, everything):
    config = """OpAICoreConfig config;
        config.Input("extra").ParamType(OPTIONAL).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        AICore().AddConfig("ascend910b", config);"""
    text = DEFINITION.replace('AICore().AddConfig("ascend910b");', config)
    (everything / "op_host/everything_def.cpp").write_text(text)
    assert "has no parameter for extra" in failure(everything)


def test_the_runtime_notices_a_leak(npu_toolkit):
    script = """
import ctypes
from opkit.npu.acl import open_device
open_device(0).runtime.handle("aclrtMalloc", 8, 0)
"""
    assert "a leak: memory" in run_python(script, status=70, ASCEND_HOME_PATH=npu_toolkit).stderr
