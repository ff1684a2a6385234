"""Arguments that aclnn would change or refuse, and the chip that a device reports."""

import pytest

from opkit.model.units import resolve_chip, resolve_unit
from tests.doubles.npu import install_vendor, run_python
from tests.trees import operator_files, write_tree

DEFINITION = """
#include "register/op_def_registry.h"
class Width : public ops::OpDef {
public:
    explicit Width(const char* name) : OpDef(name)
    {
        Input("v").DataType({ge::DT_INT32, ge::DT_INT64}).ValueDepend(ops::OPTIONAL);
        Output("y").DataType({ge::DT_FLOAT, ge::DT_FLOAT});
        Attr("axes").AttrType(ops::OPTIONAL).ListInt();
        AICore().AddConfig("ascend910b");
    }
};
OP_ADD(Width);
"""
# The result is the size of an element of the kernel that runs.
LIBRARY = """
static int Start(float bytes, aclIntArray* axes, aclTensor* y, uint64_t* size, aclOpExecutor** executor)
{
    return axes->items.empty() ? 561103 : Prepare(size, executor, [=] { *(float*)y->data = bytes; });
}
extern "C" int aclnnWidthGetWorkspaceSize(
    aclIntArray* v, aclIntArray* axes, aclTensor* y, uint64_t* size, aclOpExecutor** executor)
{
    TestRequireKind(v, "aclIntArray");
    return Start(8, axes, y, size, executor);
}
extern "C" int aclnnWidthTensorGetWorkspaceSize(
    aclTensor* v, aclIntArray* axes, aclTensor* y, uint64_t* size, aclOpExecutor** executor)
{
    TestRequireKind(v, "aclTensor");
    return Start(v->dtype == 3 ? 4 : 8, axes, y, size, executor);
}
SECOND_FUNCTION(aclnnWidth)
"""
START = """
import sys, numpy as np, opkit, pytest
from opkit.model.errors import OpkitError
op = opkit.load(sys.argv[1], device="npu")
def width(dtype, axes=(0,)):
    return op(np.ones(2, dtype), axes=axes, out=(1,))[0]
"""


@pytest.fixture(scope="module")
def vendor(npu_toolkit, tmp_path_factory):
    return install_vendor(npu_toolkit, tmp_path_factory.mktemp("vendors") / "mine", {"Width": {}}, LIBRARY)


@pytest.fixture
def run(npu_toolkit, vendor, tmp_path):
    def run(script, tiling):
        sources = {"width/op_host/width_def.cpp": DEFINITION, "width/op_host/width_tiling.cpp": tiling}
        folder = write_tree(tmp_path, operator_files("width") | sources) / "width"
        run_python(START + script, folder, ASCEND_HOME_PATH=npu_toolkit, ASCEND_CUSTOM_OPP_PATH=vendor)

    return run


def test_each_integer_type_reaches_its_own_kernel(run):
    run("assert [width(name) for name in ('int32', 'int64', 'int32')] == [4, 8, 4]", "// GetInputTensor\n")


def test_tiling_is_never_given_device_memory_to_read(run):
    script = """
assert width("int64") == 8
with pytest.raises(OpkitError, match="only as int64, not int32"):
    width("int32")
"""
    run(script, "auto* values = context->GetInputTensor(0)->GetData<int32_t>();\n")


def test_an_empty_list_is_named_when_the_call_fails(run):
    script = """
with pytest.raises(OpkitError, match="561103") as raised:
    width("int64", axes=[])
assert "give axes an item" in raised.value.hint
"""
    run(script, "")


@pytest.mark.parametrize(("chip", "unit"), [("Ascend910B", "ascend910"), ("Ascend910B2", "ascend910b")])
def test_the_unit_of_a_device(npu_toolkit, chip, unit):
    script = "from opkit.npu.acl import open_device; print(open_device(0).unit.name)"
    assert run_python(script, ASCEND_HOME_PATH=npu_toolkit, TEST_SOC_NAME=chip).stdout.strip() == unit
    assert resolve_chip(chip).name == unit
    assert resolve_unit(chip).name == "ascend910b"
