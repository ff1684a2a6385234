"""The generated C++, built and run on the stand-ins for torch_npu and for CANN."""

import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from opkit.extension.sources import Extension
from tests.cann.projects import two_operators
from tests.doubles.npu import install_vendor, run_python
from tests.doubles.toolkit import make_toolkit
from tests.shaped_operators import FLOATS, X_TO_Y, shaped_operator, write_project

HERE = Path(__file__).parent
INTS = ".DataType({ge::DT_INT64, ge::DT_INT64})"
NZ = ".Format({ge::FORMAT_FRACTAL_NZ, ge::FORMAT_FRACTAL_NZ})"
HEADER = """aclnnStatus aclnnByHandGetWorkspaceSize(const aclTensor* x, float factor, int8_t n, aclDataType to,
    const aclScalar* plus, const char* mode, aclTensor* out, uint64_t* workspaceSize, aclOpExecutor** executor);"""
OPERATORS = [
    shaped_operator("twice"),
    shaped_operator(
        "halve_rows",
        'OP_CHECK_IF(x.GetDimNum() != 2, OP_LOGE(context, "two axes"), return 1); y = {(x[0] + 1) / 2, x[1]};',
    ),
    shaped_operator(
        "everything",
        "*context->GetOutputShape(1) = {9}; for (int i = 0; context->GetDynamicInputShape(0, i); ++i) *context->GetOutputShape(2 + i) = *context->GetDynamicInputShape(0, i);",
        f"""Input("xs").ParamType(DYNAMIC){FLOATS}; Input("total"){FLOATS}; Input("sizes").ValueDepend(REQUIRED){INTS};
        Input("alpha").Scalar(){FLOATS}; Input("bias").ParamType(OPTIONAL){FLOATS};
        Output("total"){FLOATS}; Output("echo"){FLOATS}; Output("copies").ParamType(DYNAMIC){FLOATS};
        Output("extra").ParamType(OPTIONAL){FLOATS};
        Attr("limit").Float(std::numeric_limits<float>::infinity());
        Attr("mode").AttrType(OPTIONAL).String("a"); Attr("flag").AttrType(OPTIONAL).Bool(true);
        Attr("axes").AttrType(OPTIONAL).ListInt(); Attr("weights").AttrType(OPTIONAL).ListFloat({{0.5}});
        Attr("flags").AttrType(OPTIONAL).ListBool({{true}});""",
    ),
    shaped_operator("layout", "y = {8};", f'Input("x"){FLOATS}.IgnoreContiguous(); Output("y"){FLOATS};'),
    shaped_operator("to_nz", ports=X_TO_Y[:-1] + f"{NZ};"),
    shaped_operator("by_hand", "", header=HEADER),
    shaped_operator("changed"),
    shaped_operator("missing"),
]
CONFIG = "operators: {by_hand: {torch: {shapes: {out: [n]}, dtypes: {out: to}}}}"
KERNEL = """
#include "acl/acl.h"
__global__ void fill(float* y, const float* x, float factor, int count) { while (count--) y[count] = x[count] * factor; }
extern "C" void launch(aclrtStream stream, const float* x, float* y, float factor, uint16_t count)
{
    fill<<<1, nullptr, stream>>>(y, x, factor, count);
}
"""


def environment(toolkit, frameworks, *folders):
    libraries = [toolkit / "lib64", frameworks.torch_npu.folder / "lib"]
    return {
        "PYTHONPATH": ":".join(map(str, [frameworks.torch_npu.folder.parent, *folders])),
        "LD_LIBRARY_PATH": ":".join(map(str, libraries)),
    }


def test_calls_on_the_npu(opkit, tmp_path, npu_toolkit, torch_npu):
    from tests.doubles.torch_npu import build_extension

    write_project(tmp_path, *OPERATORS, {"scale.asc": KERNEL}, config=CONFIG)
    opkit("compile", "scale.asc", "-o", "libscale.so", "--toolkit", npu_toolkit)
    opkit("bind", "--namespace", "acme", "--kernel", "libscale.so")
    folder = tmp_path / "torch_binding"
    files = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.*")}
    extension = build_extension(Extension("acme", (), files, ()), torch_npu, tmp_path / "extension.so")
    vendor = install_vendor(npu_toolkit, tmp_path / "opp/vendors/acme", {}, (HERE / "vendor.cpp").read_text())
    changed = "aclnnStatus aclnnChangedGetWorkspaceSize(const aclTensor *x, /* new */ int64_t n, const aclTensor *out, uint64_t *s, aclOpExecutor **e);"
    (vendor / "op_api/include/aclnn_changed.h").write_text(changed)
    (vendor / "op_api/include/aclnn_by_hand.h").write_text(HEADER)
    (vendor.parent / "config.ini").write_text("load_priority=absent, acme\r\n")
    script = (HERE / "calls.py").read_text()
    done = run_python(
        script, extension, ASCEND_OPP_PATH=tmp_path / "opp", **environment(npu_toolkit, torch_npu)
    )
    assert done.stdout.split() == [
        line[4:].partition("(")[0] for line in script.splitlines() if line.startswith("def check_")
    ]


@pytest.mark.skipif(not shutil.which("cmake"), reason="needs CMake")
def test_cmake_takes_the_sources(opkit, tmp_path):
    lists = "cmake_minimum_required(VERSION 3.16)\nproject(own CXX)\nadd_library(own SHARED own.cpp)\n"
    lists += "include(../torch_binding/bindings.cmake)\nopkit_add_bindings(own)\n"
    write_project(tmp_path, shaped_operator("twice"), {"own/CMakeLists.txt": lists, "own/own.cpp": ""})
    opkit("bind")
    subprocess.run(
        ["cmake", "-S", "own", "-B", "out", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"],
        check=True,
        capture_output=True,
    )
    commands = (tmp_path / "out/compile_commands.json").read_text()
    sources = list(tmp_path.glob("torch_binding/*.cpp"))
    assert len(sources) == 4 and all(str(path) in commands for path in sources)
    assert f"-I{tmp_path}/torch_binding" in commands


def test_a_wheel_needs_no_opkit_and_refuses_what_it_was_not_built_for(
    opkit, tmp_path, npu_toolkit, torch_npu, monkeypatch
):
    config = "operators: {scale: {torch: {shapes: {y: 'x.shape[:1]'}}}}"
    write_project(tmp_path, two_operators(), config=config)
    options = [
        "--toolkit",
        make_toolkit(tmp_path / "Ascend"),
        "--vendor",
        "acme",
        "--format",
        "wheel",
        "--torch",
    ]
    assert "this Python has no torch_npu" in opkit("package", *options, status=1).err
    monkeypatch.syspath_prepend(torch_npu.torch_npu.folder.parent)
    opkit("package", *options)
    [wheel] = tmp_path.glob("dist/acme_ops-0.1.0+cann.ascend910b.torch*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site := tmp_path / "site")
    assert "Requires-Dist: torch_npu==2.13.0" in next(site.glob("*.dist-info/METADATA")).read_text()
    variables = environment(npu_toolkit, torch_npu, site)
    use = "import sys; sys.modules['opkit'] = None; import acme_ops, torch; print(torch.ops.acme.scale(torch.ones(3, 4, device='meta')).shape)"
    assert run_python(use, **variables).stdout == "torch.Size([3])\n"
    other_torch = "import torch; torch.__version__ = '2.5.1'; import acme_ops"
    assert "and this is 2.5.1" in run_python(other_torch, status=1, **variables).stderr
    rebuilt = shutil.copytree(site / "acme_ops/vendors/acme", tmp_path / "rebuilt/acme")
    (rebuilt / "opkit-manifest.json").write_text("{}")
    assert (
        "another package"
        in run_python("import acme_ops", status=1, ASCEND_CUSTOM_OPP_PATH=rebuilt, **variables).stderr
    )


@pytest.mark.parametrize(
    "options", [["--torch"], ["--torch", "--format", "wheel", "--toolchain", "cpu"], ["--kernel", "a.so"]]
)
def test_only_a_wheel_for_the_npu_takes_an_extension(opkit, tmp_path, options):
    write_project(tmp_path, shaped_operator("twice"))
    assert "--torch" in opkit("package", *options, status=2).err
