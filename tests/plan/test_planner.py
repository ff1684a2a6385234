import shutil

import pytest

from opkit.model.errors import FindingsError, OpkitError, ReadError, UsageError
from opkit.plan.planner import make_plans
from opkit.plan.records import Plan
from opkit.plan.selection import Selection
from opkit.plan.single import Origin, plan_folder
from opkit.read.includes.project import BuildPurpose
from opkit.read.project import open_project
from tests.plan.planning import plan, plans
from tests.trees import definition, operator_files, write_tree


@pytest.fixture
def root(tmp_path):
    attribute = 'this->Attr("axes").AttrType(OPTIONAL).ListInt({1, 2});'
    files = {
        **operator_files("math/abs", units=("ascend910b", "ascend310p"), extra=attribute),
        **operator_files("math/neg", cmake="DEPENDENCIES abs", kernel='#include "../abs/abs.h"\n'),
        **operator_files("nn/gelu", cmake="DEPENDENCIES neg"),
        **operator_files("nn/relu", units=("ascend950",)),
        **operator_files("experimental/math/abs"),
        **operator_files("examples/demo"),
        "math/abs/op_kernel/abs.h": '#include "../inc/platform.h"\n#include "kernel_operator.h"\n',
        "common/inc/op_kernel/platform.h": "",
    }
    return write_tree(tmp_path / "project", files)


def built(plan):
    return [f"{operator.category}/{operator.name}" for operator in plan.operators]


def test_every_operator_is_built_or_has_a_reason(root):
    whole = plan(root)
    assert built(whole) == ["math/abs", "math/neg", "nn/gelu"]
    assert {skipped.name: skipped.reason for skipped in whole.skipped} == {
        "relu": "not declared for ascend910b, only for ascend950",
        "demo": "in examples/: name it with --ops",
        "abs": "experimental: add --experimental",
    }


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        ({"ops": ("gelu",)}, ["math/abs", "math/neg", "nn/gelu"]),
        ({"ops": ("Neg",)}, ["math/abs", "math/neg"]),
        ({"ops": ("demo",)}, ["examples/demo"]),
        ({"categories": ("math",)}, ["math/abs", "math/neg"]),
        ({"exclude": ("gelu", "neg")}, ["math/abs"]),
        ({"experimental": True}, ["experimental/math/abs"]),
    ],
)
def test_selection(root, selection, expected):
    assert built(plan(root, **selection)) == expected


def test_units_do_not_leak(root):
    operators = plan(root, units=("ascend310p", "ascend950")).operators
    assert [(operator.name, operator.unit) for operator in operators] == [
        ("abs", "ascend310p"),
        ("relu", "ascend950"),
    ]


@pytest.mark.parametrize(
    ("selection", "error", "message"),
    [
        ({"ops": ("gleu",)}, UsageError, "(?i)Did you mean gelu"),
        ({"exclude": ("nothing",)}, UsageError, "no operator"),
        ({"categories": ("maths",)}, UsageError, "Did you mean math"),
        ({"exclude": ("abs",)}, UsageError, "depends on it"),
        ({"vendor": "a/../b"}, UsageError, "vendor"),
        ({"ops": ("relu",)}, OpkitError, "not declared for ascend910b"),
        ({"units": ("ascend910b", "kirinx90")}, OpkitError, "no operator can be built for kirinx90"),
    ],
)
def test_what_cannot_be_selected(root, selection, error, message):
    with pytest.raises(error, match=message):
        plan(root, **selection)


@pytest.mark.parametrize(
    "fault",
    [
        {"nn/gelu/op_host/gelu_def.cpp": definition("Gelu", extra="Unknown();")},
        {"nn/gelu/op_host/config/ascend910b/gelu_binary.json": "{"},
        {"nn/gelu/op_kernel/CMakeLists.txt": "add_kernel_sources(KERNEL_SRC gone.cpp)"},
    ],
)
def test_a_fault_stops_only_builds_that_select_it(root, fault):
    write_tree(root, fault)
    with pytest.raises(FindingsError):
        plan(root)
    assert built(plan(root, categories=("math",))) == ["math/abs", "math/neg"]
    assert built(plan(root, exclude=("gelu",))) == ["math/abs", "math/neg"]


def test_kernel_includes_resolve_as_staged(root):
    whole = plan(root, ops=("neg",))
    closure = whole.closure(["ascendc/neg/neg.cpp"])
    assert closure == ["ascendc/abs/abs.h", "ascendc/inc/platform.h", "ascendc/neg/neg.cpp"]
    assert whole.files["ascendc/inc/platform.h"] == root / "common/inc/op_kernel/platform.h"


def test_host_headers_and_the_folders_that_find_them(root):
    files = {
        "math/abs/op_host/abs_tiling.cpp": '\ufeff#include "op_host/util.h"\n// #include "abs_def.cpp"\n',
        "common/inc/op_host/util.h": "#include <far.h>\n",
        "../outside/far.h": "",
        "opkit.yaml": "include_folders: [../outside]",
    }
    whole = plan(write_tree(root, files), ops=("neg",))
    source = "host/math/abs/op_host/abs_tiling.cpp"
    assert whole.closure([source]) == ["host/_up1/outside/far.h", "host/common/inc/op_host/util.h", source]
    assert whole.include_folders[source] == ("host/_up1/outside", "host/common/inc")
    assert source in whole.operators[1].support.tiling


def test_no_file_from_outside_enters_a_package_unasked(root):
    write_tree(
        root, {"../secret.h": "", "math/abs/op_host/abs_tiling.cpp": '\n#include "../../../../secret.h"\n'}
    )
    with pytest.raises(FindingsError, match=r"abs_tiling\.cpp:2:1: .* outside the project"):
        plan(root)


def test_a_plan_is_the_same_in_a_clone_and_survives_json(root, tmp_path):
    original = plan(root)
    text = plan(shutil.copytree(root, tmp_path / "克隆 2")).to_json()
    assert text == original.to_json()
    assert Plan.from_json(text, root.joinpath) == original


def test_each_category_gets_its_own_vendor_and_its_dependencies(root):
    plans = make_plans(
        open_project(root), Selection(vendor="acme"), BuildPurpose(), split_by_category=True
    ).plans
    assert {part.vendor: built(part) for part in plans} == {
        "acme_math": ["math/abs", "math/neg"],
        "acme_nn": ["math/abs", "math/neg", "nn/gelu"],
    }


def test_an_architecture_folder_has_its_own_definition_and_kernel(tmp_path):
    files = {
        "kernels/box/op_host/iou.cpp": definition("Iou"),
        "kernels/box/op_host/arch35/iou.cpp": definition("Iou", units=("ascend950",)),
        "kernels/box/op_kernel/iou.cpp": "",
        "kernels/box/op_kernel/arch35/iou.cpp": "",
    }
    parts = plans(write_tree(tmp_path, files), units=("ascend910b", "ascend950"))
    assert [(op.kernel_entry, *op.sources.tiling) for part in parts for op in part.operators] == [
        ("ascendc/iou/iou.cpp", "host/kernels/box/op_host/iou.cpp"),
        ("ascendc/iou/arch35/iou.cpp", "host/kernels/box/op_host/arch35/iou.cpp"),
    ]
    assert not any(part.skipped for part in parts)


def test_further_implementation_modes_are_compiled_too(root):
    write_tree(root, {"opkit.yaml": "operators: {abs: {impl_mode: 'high_performance,high_precision'}}"})
    runs = plan(root, ops=("abs",)).operators[0].compilations()
    assert [options.impl_mode for _, options in runs] == ["high_performance,optional"] * 2 + [
        "high_precision"
    ] * 2
    assert len({kernel.name for kernel, _ in runs}) == 4


def test_options_for_a_misspelt_operator_are_refused(root):
    with pytest.raises(ReadError, match=r"opkit\.yaml:2:3: there is no operator 'gleu'"):
        plan(write_tree(root, {"opkit.yaml": "operators:\n  gleu: {auto_sync: false}"}))


def test_one_folder_is_planned_alone(root):
    (root / "opkit.yaml").touch()
    assert built(plan_folder(Origin(root / "nn/gelu", "ascend910b"))) == ["nn/gelu"]
    assert built(plan_folder(Origin(root, "ascend910b", "abs"))) == ["math/abs"]
    with pytest.raises(UsageError, match="Give op= one of"):
        plan_folder(Origin(root / "math", "ascend910b"))


def test_operators_with_folders_of_their_own_in_op_host(tmp_path):
    files = {
        "op_host/add/add_host.cpp": definition("Add"),
        "op_host/add/add_tiling.cpp": "",
        "op_host/sub_def.cpp": definition("Sub"),
        "op_host/helpers.cpp": "",
        "op_kernel/CMakeLists.txt": "npu_op_kernel_sources(k OP_TYPE Add KERNEL_DIR add KERNEL_FILE k.cpp)",
        "op_kernel/add/k.cpp": "",
        "op_kernel/sub/sub.cpp": "",
    }
    add, sub = plan(write_tree(tmp_path, files)).operators
    assert (add.kernel_entry, sub.kernel_entry) == ("ascendc/add/add/k.cpp", "ascendc/sub/sub/sub.cpp")
    names = {name.rsplit("/", 1)[1] for name in add.sources.tiling}
    assert names == {"add_host.cpp", "add_tiling.cpp", "helpers.cpp"}


@pytest.mark.parametrize("selection", [{"ops": ("add",)}, {"exclude": ("sub",)}, {"exclude": ("Sub",)}])
def test_an_unreadable_neighbour_can_be_left_out(tmp_path, selection):
    files = {"op_host/add.cpp": definition("Add"), "op_host/sub.cpp": definition("Sub", extra="Unknown();")}
    write_tree(tmp_path, files | {"op_kernel/add.cpp": ""})
    with pytest.raises(FindingsError):
        plan(tmp_path)
    planned = plan(tmp_path, **selection)
    assert built(planned) == ["/add"]
    assert not any(name.endswith("sub.cpp") for name in planned.files)


def test_a_path_tells_operators_of_one_name_apart(root):
    write_tree(root, operator_files("old/gelu"))
    assert built(plan(root, exclude=("old/gelu/",))) == ["math/abs", "math/neg", "nn/gelu"]
    assert built(plan(root, ops=("old/gelu",))) == ["old/gelu"]
    write_tree(root, {"old/gelu/op_host/gelu_def.cpp": "broken"})
    assert "nn/gelu" in built(plan(root, exclude=("old/gelu",)))


def test_operators_of_one_name_never_get_each_others_headers(tmp_path):
    for category, op_type in (("a", "First"), ("b", "Second")):
        files = {
            "op_host/op_def.cpp": definition(op_type),
            f"op_kernel/{op_type.lower()}.cpp": '#include "same.h"',
            "op_kernel/same.h": '#include "own.h"',
            "op_kernel/own.h": op_type,
        }
        write_tree(tmp_path / category / "op", files)
    with pytest.raises(OpkitError, match="would both be staged as ascendc/op/own"):
        plan(tmp_path)


def test_one_op_file_for_two_types_is_refused_before_the_package_ships(tmp_path):
    files = {"op_host/a.cpp": definition("NllLoss") + definition("NLLLoss"), "op_kernel/nll_loss.cpp": ""}
    with pytest.raises(OpkitError, match="NllLoss and NLLLoss would share the adapter"):
        plan(write_tree(tmp_path, files))


def test_a_declaration_in_another_letter_case_is_never_passed_over(tmp_path):
    calls = """ADD_MODULES_SOURCES(OPTYPE SoftPlus ACLNNTYPE aclnn_exclude)
        add_kernel_sources(COMPUTE_UNITS Ascend910B AUTO_SYNC False)"""
    write_tree(tmp_path, operator_files("nn/soft_plus") | {"nn/soft_plus/CMakeLists.txt": calls})
    (operator,) = plan(tmp_path).operators
    assert (operator.aclnn_type, operator.options.auto_sync) == ("aclnn_exclude", False)
    write_tree(tmp_path, {"nn/soft_plus/CMakeLists.txt": calls.replace("ACLNNTYPE", "aclnntype")})
    with pytest.raises(FindingsError, match="does not take 'aclnntype' for a keyword"):
        plan(tmp_path)


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("CMakeLists.txt", "add_kernel_sources()\n"),
        ("op_host/config/ascend910b/abs_simplified_key.ini", "; a comment line\n"),
        ("op_kernel/abs.h", '#include "a.h"\n'),
    ],
)
def test_files_past_a_limit_are_refused(root, name, line):
    write_tree(root / "math/abs", {name: line * 10_000})
    with pytest.raises(OpkitError, match="than the limit of"):
        plan(root)
