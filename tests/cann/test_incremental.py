import os
import shutil

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.cann.projects import TBE, binaries, kernel, operator, tiling, two_operators
from tests.doubles.toolkit import calls
from tests.trees import definition, write_tree

SCALE_KERNELS = ["asc_opc Scale ascend910b float16", "asc_opc Scale ascend910b float32"]


def test_a_clone_at_another_path_runs_nothing(double, tmp_path, package):
    first = package("-C", write_tree(tmp_path / "one", two_operators()))
    second = package("-C", write_tree(tmp_path / "另一个 clone", two_operators()))
    assert second.reasons == {} and second.path.read_bytes() == first.path.read_bytes()


@pytest.mark.parametrize(
    ("file", "text", "expected"),
    [
        ("op_kernel/factor.h", "// factor 2\n", SCALE_KERNELS),
        ("op_kernel/unused.h", "// nobody includes this\n", []),
        ("op_host/scale_tiling.cpp", tiling("scale", "width"), SCALE_KERNELS),
        ("op_host/scale_tiling.cpp", tiling("scale") + "// a comment\n", []),
        ("op_host/scale_infershape.cpp", "int rank = 2;\n", []),
        ("op_host/scale_def.cpp", definition("Scale", ("ascend910b", "ascend310p")), ["op_build Scale"]),
    ],
    ids=["header", "unused", "tiling", "comment", "inference", "another unit"],
)
def test_an_edit_rebuilds_only_what_can_see_it(double, project, package, file, text, expected):
    package()
    calls(double)
    write_tree(project, {f"math/scale/{file}": text})
    built = package()
    assert calls(double) == expected
    assert not [name for name in built.reasons if "shift" in name.lower()]


def test_explain_names_the_file_and_the_package_has_the_new_source(
    double, project, opkit, package, own_cache
):
    package("--ops", "scale")
    write_tree(project, {"math/scale/op_kernel/factor.h": "// factor 3\n"})
    assert (
        opkit("package", "--ops", "scale", "--explain").err.count("math/scale/op_kernel/factor.h changed")
        == 2
    )
    tree = package("--ops", "scale").tree
    assert tree[f"{TBE}/customize_impl/ascendc/scale/factor.h"] == b"// factor 3\n"
    assert "factor 3" in binaries(tree, "scale")[0]["source"]


def test_a_setting_in_the_environment_is_never_served_stale(double, project, package, monkeypatch):
    package()
    monkeypatch.setenv("ASCEND_RT_VISIBLE_DEVICES", "3")
    assert package().reasons == {}
    monkeypatch.setenv("ASCENDC_DUMP", "0")
    assert binaries(package("--ops", "shift").tree, "shift")[0]["settings"] == {"ASCENDC_DUMP": "0"}


def test_another_toolkit_or_a_patched_one_is_never_served_stale(double, project, package):
    package("--ops", "shift")
    other = shutil.copytree(double, project / ".other", symlinks=True)
    assert len(package("--ops", "shift", "--toolkit", other).ran("kernel")) == 2
    with open(other / "include/cann.h", "a") as header:
        header.write("// patched\n")
    reasons = package("--ops", "shift", "--toolkit", other).reasons
    assert reasons["compile nn/shift/op_host/shift_tiling.cpp for tiling"].startswith("the toolchain")


def test_a_removed_operator_leaves_the_package(double, project, package):
    package()
    shutil.rmtree(project / "nn")
    assert not [
        name for name, content in package().tree.items() if b"shift" in (name.encode() + content).lower()
    ]


def edited_files(kind, name, number):
    folder, options = f"math/{name}", {"compile_options": [f"-DN={number}"]}
    return {
        "add": operator(folder, '#include "limit.h"'),
        "kernel": {f"{folder}/op_kernel/{name}.cpp": kernel(name, f'#include "limit.h"\n// {number}')},
        # It hides the shared header of the same name.
        "own header": {f"{folder}/op_kernel/limit.h": f"// own {number}\n"},
        "shared header": {"include/limit.h": f"// shared {number}\n"},
        "tiling": {f"{folder}/op_host/{name}_tiling.cpp": tiling(name, f"field{number}")},
        "host source": {f"{folder}/op_host/more_tiling.cpp": f"int {name}_more = {number};\n"},
        "definition": {
            f"{folder}/op_host/{name}_def.cpp": definition(name.title()).replace(
                "DT_FLOAT16", "DT_INT32", number * 2
            )
        },
        "options": {"opkit.yaml": f"include_folders: [include]\noperators: {{scale: {options}}}\n"},
    }[kind]


KINDS = ["add", "kernel", "own header", "shared header", "tiling", "host source", "definition", "options"]
EDITS = st.tuples(
    st.sampled_from([*KINDS, "remove", "remove extras"]),
    st.sampled_from(["scale", "shift"]),
    st.integers(0, 2),
)


@settings(max_examples=int(os.environ.get("OPKIT_TEST_EDIT_SEQUENCES", 3)))
@example([("own header", "scale", 1), ("remove extras", "scale", 0)])
@given(st.lists(EDITS, min_size=2, max_size=3))
def test_an_incremental_package_equals_a_clean_build(double, tmp_path_factory, package, edits):
    root = tmp_path_factory.mktemp("project")
    for kind in ("add", "shared header", "options"):
        write_tree(root, edited_files(kind, "scale", 0))
    package("-C", root)
    for kind, name, number in edits:
        if kind == "remove":
            shutil.rmtree(root / "math/shift", ignore_errors=True)
        elif kind == "remove extras":
            for extra in ("op_kernel/limit.h", "op_host/more_tiling.cpp"):
                (root / "math" / name / extra).unlink(missing_ok=True)
        else:
            if not (root / "math" / name).exists():
                write_tree(root, edited_files("add", name, 0))
            write_tree(root, edited_files(kind, name, number))
        incremental = package("-C", root).path.read_bytes()
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("OPKIT_CACHE_DIR", str(tmp_path_factory.mktemp("empty")))
            assert package("-C", root).path.read_bytes() == incremental
