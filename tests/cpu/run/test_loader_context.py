"""Host code and kernels get what CANN's loaders give them, and what then goes wrong is named."""

import warnings

import numpy as np
import pytest

import opkit as api
from opkit.model.errors import ReadError
from opkit.testing import OperatorError, cases

X = np.arange(64, dtype=np.float32)
TILING, KERNEL = "math/scale/op_host/scale_tiling.cpp", "math/scale/op_kernel/scale.cpp"
LIST_HOST, LIST_KERNEL = "math/gather_sum/op_host/gather_sum.cpp", "math/gather_sum/op_kernel/gather_sum.cpp"
LAST_STEP = "return context->SetBlockDim(1);"


@pytest.fixture
def in_tiling(edit):
    return lambda code: edit(TILING, LAST_STEP, f"{code}\n{LAST_STEP}")


@pytest.fixture
def in_kernel(edit):
    return lambda code: edit(KERNEL, "TPipe pipe;", f"{code}\nTPipe pipe;")


@pytest.fixture
def found(project):
    """The severity, rule and message of each finding of a call."""

    def call(*arguments, operator="scale", **options):
        loaded = api.load(project / "math" / operator, **options)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                loaded(*arguments or [X])
                findings = loaded.findings
            except OperatorError as error:
                findings = error.findings
        return [f"{item.severity.value} {item.rule}: {item.message}" for item in findings]

    return call


@pytest.fixture
def generated_api(edit):
    edit("opkit.yaml", "aclnn_exclude", "aclnn")


def rules(findings):
    return [text.partition(":")[0] for text in findings]


def with_hand_written_api(project, aclnn_type="aclnn_exclude"):
    (project / "math/scale/op_host/CMakeLists.txt").write_text(
        f"add_modules_sources(OPTYPE scale ACLNNTYPE {aclnn_type})\n"
    )


def test_a_barrier_between_cores_needs_the_schedule_mode(edit, in_kernel, found):
    in_kernel("SyncAll(); if (GetBlockIdx() > 0) return;")
    assert found() == []
    edit(TILING, "SetBlockDim(1)", "SetBlockDim(2)")
    assert rules(found()) == ["warning schedule-mode"]
    edit(TILING, "return context", "context->SetScheduleMode(1); return context")
    assert found() == []


def test_a_mixed_kernel_has_two_vector_cores_for_each_block(edit, in_kernel, project):
    edit(TILING, "SetBlockDim(1)", "SetBlockDim(3)")
    in_kernel(
        "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2); if ASCEND_IS_AIC { return; }"
        "reinterpret_cast<__gm__ T*>(y)[GetBlockIdx()] = 100 * GetBlockNum() + 10 * GetTaskRation()"
        " + GetSubBlockIdx(); return;"
    )
    assert api.load(project / "math/scale")(X[:6]).tolist() == [320, 321] * 3


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("KERNEL_TASK_TYPE(1 + 1, KERNEL_TYPE_MIX_AIC_1_2);", "the tiling key `1 \\+ 1` is not a number"),
        ("KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_1_2);", "`KERNEL_TYPE_MIX_1_2` is no kernel type"),
    ],
)
def test_a_kernel_type_that_cannot_be_read_is_refused_at_its_line(code, message, in_kernel, project):
    in_kernel(code)
    line = (project / KERNEL).read_text("utf-8").partition(code)[0].count("\n") + 1
    with pytest.raises(ReadError, match=f"scale.cpp:{line}:1: {message}"):
        api.load(project / "math/scale")(X)


@pytest.mark.parametrize(("aclnn_type", "is_generated"), [("aclnn_inner", True), ("no_need_aclnn", False)])
def test_only_a_generated_api_skips_tiling_parse(aclnn_type, is_generated, found, project):
    with_hand_written_api(project, aclnn_type)
    assert rules(found()) == ([] if is_generated else ["warning tiling-parse"])


@pytest.mark.usefixtures("generated_api")
def test_an_absent_input_keeps_its_slot(edit, project):
    edit(LIST_HOST, "platform.GetCoreNumAiv()}", "context->GetInputShape(2)->GetStorageShape().GetDim(0)}")
    _, echo, _ = api.load(project / "math/gather_sum")([X[:5]], None, X[:5])
    assert echo[-1] == 5


def test_compile_info_is_there_only_under_a_hand_written_api(edit, in_tiling, found, project):
    in_tiling("if (!context->GetCompileInfo()) return ge::GRAPH_FAILED;")
    edit(
        TILING,
        ".Tiling(Tile)",
        ".Tiling(Tile).TilingParse<int>([](gert::TilingParseContext*) { return 0u; })",
    )
    assert rules(found()) == ["note compile-info", "error host-status"]
    with_hand_written_api(project)
    assert found() == []


def test_a_platform_key_that_opkit_lacks_is_named(in_tiling, found):
    in_tiling(
        'std::string value; context->GetPlatformInfo()->GetPlatformRes("AICoreSpec", "smask_buffer", value);'
    )
    (finding,) = found()
    assert finding.startswith("warning platform-key") and "AICoreSpec.smask_buffer" in finding


def test_a_hand_written_api_needs_tiling_parse_and_lets_empty_tensors_through(in_tiling, found, project):
    in_tiling("context->SetBlockDim(64 / context->GetInputShape(0)->GetStorageShape().GetDim(0));")
    assert (found(), rules(found(X[:0]))) == ([], ["note empty-tensor"])
    with_hand_written_api(project)
    assert rules(found()) == ["warning tiling-parse"]
    assert rules(found(X[:0])) == ["warning empty-tensor"]


@pytest.mark.usefixtures("generated_api")
def test_a_kernel_that_tests_no_key_has_only_zero(edit, found):
    edit(LIST_KERNEL, "TILING_KEY_IS(10) || TILING_KEY_IS(11)", "true")
    assert found([X], None, X, operator="gather_sum") == [
        "error tiling-key: tiling chose the key 10, and the kernel is built only for 0"
    ]


def test_tiling_data_has_the_room_of_the_kernels_struct(in_tiling, found):
    in_tiling("context->GetRawTilingData()->SetDataSize(24);")
    assert rules(found()) == ["error tiling-data-size"]


def test_tiling_data_that_is_never_written_is_named(edit, found):
    edit(TILING, "context->GetTilingData<ScaleTilingData>()->length =", "")
    assert "tiling wrote none" in found()[0]


@pytest.mark.usefixtures("generated_api")
def test_a_list_does_not_know_its_length_under_a_generated_api(edit, found):
    edit(LIST_KERNEL, "data.count", "inputs.GetSize()")
    assert found([X], None, X, operator="gather_sum") == []
    assert "tensor-list: GetSize gives 1 for a list of 2" in found([X, X], None, X, operator="gather_sum")[0]


def test_the_users_workspace_begins_after_the_systems(edit, in_tiling, in_kernel, found):
    in_kernel(
        "GlobalTensor<T> spare; spare.SetGlobalBuffer((__gm__ T*)GetUserWorkspace(workspace));"
        "spare.SetValue(0, 1);"
    )
    in_tiling("context->GetWorkspaceSizes(1)[0] = 1024;")
    assert rules(found()) == ["error workspace-size"]
    edit(TILING, "= 1024", "= 1024 + (16 << 20)")
    assert found() == []


def test_a_tiling_class_has_the_size_that_it_has_in_cann(edit, project):
    edit(LIST_HOST, "platform.GetCoreNumAiv()}", "sizeof(Inner)}")
    assert api.load(project / "math/gather_sum")([X], None, X)[1][-1] == 216 + 32


@pytest.mark.parametrize(
    ("unit", "expression", "value"),
    [
        ("ascend910b", 'context->GetPlatformInfo()->GetCoreNumByType("AIV")', 48),
        ("ascend910b", "size(CoreMemType::HBM)", 64 << 30),
        ("ascend910b", "chip.CalcTschBlockDim(50, 24, 48)", 0),
        ("ascend950", "size(CoreMemType::L0_C) + size(CoreMemType::L1)", (256 + 512) << 10),
    ],
)
def test_the_platform_has_canns_numbers(edit, in_tiling, found, unit, expression, value):
    edit("math/scale/op_host/scale_def.cpp", "ascend910b", unit)
    edit(
        TILING, "namespace optiling {", '#include "tiling/platform/platform_ascendc.h"\nnamespace optiling {'
    )
    in_tiling(
        "using namespace platform_ascendc; PlatformAscendC chip(context->GetPlatformInfo());"
        "auto size = [&](CoreMemType kind) { uint64_t n; chip.GetCoreMemSize(kind, n); return n; };"
        f"if ({expression} != {value}ull) return ge::GRAPH_FAILED;"
    )
    assert found(compute_unit=unit) == []


def test_what_upstreams_sources_use_compiles(edit, in_tiling, in_kernel, found):
    headers = ("base/alog_pub.h", "toolchain/slog.h", "err_msg.h", "log/log.h")
    includes = "".join(f'#include "{name}"\n' for name in headers)
    edit(TILING, "namespace optiling {", f"{includes}namespace optiling {{")
    in_tiling("if (CheckLogLevel(static_cast<int32_t>(OP), DLOG_DEBUG) == 1) return ge::GRAPH_FAILED;")
    in_kernel("const int64_t length = data.length ASSERT(data.length > 0); if (length != 64) return;")
    edit(
        KERNEL,
        "using namespace AscendC;",
        "template <class T> void Total(AscendC::LocalTensor<float> a) { ReduceSum<float>(a, a, a, 8); }\n"
        "using namespace AscendC;",
    )
    assert found() == []


def test_an_attribute_that_is_read_as_another_type_is_named(in_tiling, found):
    in_tiling("context->GetAttrs()->GetFloat(0);")
    [finding] = found()
    assert finding.startswith("warning attribute-type")
    assert "factor" in finding


def test_a_dimension_that_inference_leaves_unset_is_named(edit, found):
    infer = "[](gert::InferShapeContext* c) { c->GetOutputShape(0)->SetDimNum(1); return 0u; }"
    edit(TILING, "Ops::Base::InferShape4Elewise", infer)
    assert found() == ["error infer-shape: InferShape gives y 1 dimensions, and leaves dimension 0 unset"]


def test_swapped_entry_parameters_are_named(edit, in_tiling, found):
    in_tiling("context->GetWorkspaceSizes(1)[0] = 32 << 20;")
    edit(KERNEL, "GM_ADDR workspace, GM_ADDR tiling", "GM_ADDR tiling, GM_ADDR workspace")
    assert rules(found()) == ["error entry-parameters", "note entry-parameters"]


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        (TILING, "const uint64_t factor = ", "const uint64_t factor = context->GetDeterministic() ? 10 : "),
        (KERNEL, "Add(tile", "\n#if DETERMINISTIC_MODE\nif (0)\n#endif\nAdd(tile"),
    ],
)
def test_a_case_also_runs_in_deterministic_mode_if_that_matters(edit, project, file, old, new):
    edit(file, old, new)
    folder = project / "math/scale"
    np.testing.assert_array_equal(api.load(folder)(X), 2 * X)
    assert (api.load(folder, deterministic=True)(X) != 2 * X).any()
    with pytest.raises(AssertionError, match=r"^in deterministic mode, y differs"):
        cases(folder, shapes=[(64,)])[0].check("2 * x")
