"""Every include ends as a file of the package, a header of CANN or the system, or an error at its line."""

import posixpath
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opkit.model.errors import FindingsError
from opkit.read.includes import libraries
from opkit.read.includes.project import BuildPurpose
from tests.plan.planning import kernel_words, plan, planned, preprocess, staged_words, tiling_words
from tests.trees import operator_files, write_tree

KERNEL = "math/abs/op_kernel/abs.cpp"
TILING = "math/abs/op_host/abs_tiling.cpp"
BOTH = pytest.mark.parametrize(("source", "words"), [(KERNEL, kernel_words), (TILING, tiling_words)])


@pytest.fixture
def tree(tmp_path):
    root = write_tree(tmp_path / "project", operator_files("math/abs", units=("ascend910b", "ascend950")))
    return lambda files: write_tree(root, files)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "staged"


def refusal(root, **selection):
    with pytest.raises(FindingsError) as raised:
        plan(root, **selection)
    (only,) = raised.value.findings
    return only


def copies(whole, name):
    return [file for file in whole.paths if file.endswith(f"/{name}")]


@pytest.mark.parametrize("source", [KERNEL, TILING, "math/abs/op_api/aclnn_abs.cpp"])
@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gone.h", "gone.h is not in the project, in CANN 8.1 or 9.1"),
        ("register/gone.h", "register/gone.h is not in the project"),
        ("lib/Tile.h", "is spelled lib/tile.h on disk"),
        ("lib\\tile.h", "has a backslash"),
        ("twin.h", "could be .*one/twin.h, .*two/twin.h"),
    ],
)
def test_a_header_that_cannot_be_had_is_an_error_at_its_line(tree, source, name, message):
    files = {source: f'// first\n#include "{name}"\n', "lib/tile.h": "", "one/twin.h": "", "two/twin.h": ""}
    with pytest.raises(FindingsError, match=f"{source}:2:1: .*{message}"):
        plan(tree(files))


def test_a_broken_link_is_not_replaced_by_a_namesake(tree):
    root = tree({KERNEL: '#include "tile.h"\n', "lib/tile.h": ""})
    (root / KERNEL).with_name("tile.h").symlink_to("moved.h")
    assert "is a link to moved.h" in refusal(root).message


@BOTH
@pytest.mark.parametrize("include", ['"sub/far.h"', "<far.h>", '"../../../../../sub/far.h"'])
def test_the_only_match_is_used(tree, out, source, words, include):
    files = {
        source: f"#include {include}\n",
        "deep/sub/far.h": '#include "near.h"\n',
        "deep/sub/near.h": "near",
    }
    stand_ins = {"tests/sub/far.h": "test", ".private/sub/far.h": "hidden", "experimental/sub/far.h": "other"}
    assert words(plan(tree(files | stand_ins)), out) == ["near"]


@BOTH
def test_an_only_match_brings_no_namesake_of_another_header_onto_the_path(tree, out, source, words):
    files = {
        source: '#include "a.h"\n#include "x/b.h"\n#include "y/b.h"\n#include "c.h"\n',
        "lib/x/a.h": "a",
        "lib/x/b.h": "xb",
        "lib/y/b.h": "yb",
        "lib/y/c.h": '#include "b.h"',
    }
    assert words(plan(tree(files)), out) == ["a", "xb", "yb", "yb"]


@BOTH
def test_include_next_goes_on_after_its_own_folder(tree, out, source, words):
    files = {
        "opkit.yaml": "include_folders: [first, second, third]",
        source: '#include "a.h"\n',
        "first/a.h": "one\n#include_next <a.h>\n",
        "second/a.h": "two",
        "third/a.h": "three",
    }
    assert words(plan(tree(files)), out) == ["one", "two"]


@BOTH
def test_each_header_is_staged_once_and_cycles_end(tree, out, source, words):
    files = {
        "opkit.yaml": "include_folders: [inc]",
        source: '#include "lib/a.h"\n#include "lib/self/self/base.h"\n',
        "inc/lib/a.h": '#pragma once\n#include "lib/b.h"\n#include "lib/base.h"\na',
        "inc/lib/b.h": '#pragma once\n#include "lib/a.h"\n#include "self/b.h"\n#include "base.h"\nb',
        "inc/lib/base.h": "#pragma once\nbase",
    }
    root = tree(files)
    (root / "inc/lib/self").symlink_to(".")
    whole = plan(root)
    assert [len(copies(whole, name)) for name in ("a.h", "b.h", "base.h")] == [1, 1, 1]
    assert words(whole, out) == ["base", "b", "a"]


def test_one_kernel_header_under_several_names_is_one_file(tree, out):
    spellings = ["../neg/neg.h", "../../neg/op_kernel/neg.h", "../../../math/neg/op_kernel/neg.h"]
    files = operator_files("math/neg") | {"math/neg/op_kernel/neg.h": "#pragma once\nneg"}
    whole = plan(tree(files | {KERNEL: "".join(f'#include "{name}"\n' for name in spellings)}))
    assert copies(whole, "neg.h") == ["ascendc/neg/neg.h"]
    assert kernel_words(whole, out) == ["neg"]


def test_operators_get_their_own_files_through_one_spelling(tree, out):
    files = operator_files("math/neg")
    for name in ("abs", "neg"):
        files[f"math/{name}/op_kernel/{name}.cpp"] = '#include "../op_host/data.h"\n'
        files[f"math/{name}/op_host/data.h"] = name
    whole = plan(tree(files))
    assert [kernel_words(whole, out, index) for index in (0, 1)] == [["abs"], ["neg"]]


@BOTH
@pytest.mark.parametrize(
    "text",
    [
        '#if __has_include("there.h")\nfound\n#endif\n',
        '#if __has_include("gone.h")\n#include "gone.h"\n#else\nfound\n#endif\n',
        '#define HEADER "found.h"\n#include HEADER\n',
        "#define TEXT(x) #x\n#define NAME(x) TEXT(x.h)\n#include NAME(found)\n",
        '#include "sub/../found.h"\n',
    ],
)
def test_directives_that_are_easy_to_miss(tree, out, source, words, text):
    folder = posixpath.dirname(source)
    files = {"there.h": "", "found.h": "found", "sub/unused.h": "", ".private/key.h": ""}
    whole = plan(tree({source: text} | {f"{folder}/{name}": content for name, content in files.items()}))
    assert words(whole, out) == ["found"]
    assert not copies(whole, "unused.h") + copies(whole, "key.h")


def test_a_computed_include_that_cannot_be_told_is_refused(tree):
    assert "cannot tell which file `HEADER` names" in refusal(tree({KERNEL: "#include HEADER\n"})).message


@pytest.mark.parametrize(
    ("condition", "refused_on"),
    [
        ("#if __NPU_ARCH__ == 3510", ["ascend950"]),
        ("#if defined(__CCE_AICORE__) && __CCE_AICORE__ == 220", ["ascend910b"]),
        ("#if defined(__DAV_C310__) || defined(__DAV_310R6__)", ["ascend950"]),
        ("#if __CCE_AICORE__ == 310\n#else", ["ascend910b"]),
        ("#ifdef __CCE_KT_TEST__", []),
        ("#ifdef NEVER_DEFINED", []),
        ("#if 0", []),
        ("#if __NPU_ARCH__ == 3510\n#define NEW 1\n#else\n#define NEW 0\n#endif\n#if NEW", ["ascend950"]),
        ("#if ORIG_DTYPE_X == DT_FLOAT", ["ascend910b", "ascend950"]),
        ("#if ORIG_DTYPE_X\n#define OWN\n#ifdef OWN\n#else", []),
        ("#ifndef GUARD\n#define GUARD", ["ascend910b", "ascend950"]),
    ],
)
@pytest.mark.parametrize("header", ["gone.h", "step.h"])
def test_only_what_the_unit_may_reach_must_exist(tree, condition, refused_on, header):
    step = {"math/abs/op_kernel/step.h": '#include "gone.h"\n'}
    ends = "#endif\n" * (condition.count("#if") - condition.count("#endif"))
    root = tree({KERNEL: f'{condition}\n#include "{header}"\n{ends}'} | step)
    for unit in ("ascend910b", "ascend950"):
        if unit in refused_on:
            assert refusal(root, units=(unit,)).rule == "missing-header"
        else:
            assert plan(root, units=(unit,)).operators


def test_a_header_of_an_old_release_is_named_and_a_toolkit_overrules_the_table(tree, tmp_path):
    root = tree(
        {KERNEL: '#include "kernel_operator.h"\n#include "inner_interface/inner_kernel_operator_intf.h"\n'}
    )
    (warning,) = planned(root).warnings
    assert (warning.location.line, "CANN 8.1, which 9.1 no longer has" in warning.message) == (2, True)
    headers = ["include/register/op_def_registry.h", "asc/include/kernel_operator.h", "asc/include/new.h"]
    toolkit = write_tree(tmp_path / "cann", dict.fromkeys(headers, ""))
    assert "in the toolkit in" in refusal(root, toolkit=toolkit).message
    assert not planned(tree({KERNEL: '#include "new.h"\n'}), toolkit=toolkit).warnings


def test_the_building_machines_own_headers(tree, tmp_path):
    root = tree({TILING: "#include <vector>\n#include <sys/types.h>\n#include <mine/lib.h>\n"})
    assert "system_headers" in refusal(root).hint
    assert not planned(tree({"opkit.yaml": "system_headers: ['mine/*']"})).warnings
    write_tree(tmp_path, {"opt/mine/lib.h": ""})
    (warning,) = planned(tree({"opkit.yaml": f"host: {{options: [-I{tmp_path}/opt]}}"})).warnings
    assert "the package does not hold it" in warning.message


def test_an_absolute_path_cannot_travel(tree, tmp_path):
    root = tree({TILING: f'#include "{tmp_path}/k.h"\n', "../k.h": ""})
    assert "absolute path" in refusal(root).message
    assert tmp_path / "k.h" in planned(root, BuildPurpose()).plans[0].files.values()


def test_a_flat_projects_host_code_finds_the_kernels_headers(tmp_path, out):
    files = {name.removeprefix("math/abs/"): text for name, text in operator_files("math/abs").items()}
    files |= {
        "op_host/abs_tiling.cpp": '#include "data.h"\n',
        "op_kernel/data.h": "data",
        "old/data.h": "old",
    }
    assert tiling_words(plan(write_tree(tmp_path / "flat", files)), out) == ["data"]


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ("-I${CMAKE_CURRENT_SOURCE_DIR}/../../two", "#include <twin.h>\n"),
        ("-I${UNSET} -I ${CMAKE_CURRENT_SOURCE_DIR}/../../two", '#include "twin.h"\n'),
        ("-include ${CMAKE_CURRENT_SOURCE_DIR}/../../two/twin.h", ""),
    ],
)
def test_a_kernels_options_name_files_that_the_package_takes_along(tree, out, options, text):
    cmake = {"math/abs/CMakeLists.txt": f"add_ops_compile_options(ALL OPTIONS {options})"}
    root = tree({KERNEL: text, "one/twin.h": "one", "two/twin.h": "two"} | cmake)
    whole = plan(root)
    assert str(root) not in whole.to_json()
    assert kernel_words(whole, out) == ["two"]


def test_search_paths_come_from_the_trees_cmake(tree, out):
    files = {"one/twin.h": "one", "two/twin.h": "two", TILING: '#include "twin.h"\n'}
    assert tiling_words(plan(tree(files | {"CMakeLists.txt": "include_directories(two one)"})), out) == [
        "two"
    ]


def test_a_checkout_has_one_name_wherever_it_lies(tree, tmp_path, out, monkeypatch):
    root = tree({KERNEL: '#include "catlass/catlass.hpp"\n#include "atvoss/dag.h"\n'})
    library = {
        "catlass/include/catlass/catlass.hpp": '#include "tla/tuple.hpp"\n',
        "catlass/include/tla/tuple.hpp": "tuple",
        "opbase/pkg_inc/op_common/atvoss/dag.h": "dag",
    }
    monkeypatch.setenv("OPKIT_CHECKOUTS", str(write_tree(tmp_path / "here", library)))
    by_variable = plan(root)
    assert kernel_words(by_variable, out) == ["tuple", "dag"]
    monkeypatch.delenv("OPKIT_CHECKOUTS")
    write_tree(tmp_path / "far/away", library)
    tree({"opkit.yaml": "checkouts: {catlass: ../far/away/catlass, opbase: ../far/away/opbase}"})
    assert plan(root).to_json() == by_variable.to_json()


def test_a_missing_submodule_is_named_once_with_its_address_and_commit(tree):
    modules = '[submodule "x"]\r\n\tpath = third_party/catlass\r\n\turl = https://example.org/catlass.git\r\n'
    root = tree({KERNEL: '#include "catlass/a.hpp"\n#include "tla/b.hpp"\n', ".gitmodules": modules})
    commit = "12345678" * 5
    for command in (
        "init -q",
        f"update-index --add --cacheinfo 160000,{commit},third_party/catlass",
        "-c user.name=a -c user.email=a@example.org commit -qm first",
    ):
        subprocess.run(["git", *command.split()], cwd=root, check=True)
    error = refusal(root)
    assert error.rule == "missing-checkout"
    assert f"https://example.org/catlass.git at {commit}" in error.hint


def test_a_header_only_library_travels_from_where_it_is_installed(tree, tmp_path, out, monkeypatch):
    json = libraries.library_of("nlohmann/json.hpp")._replace(installed=(str(tmp_path / "usr"),))
    monkeypatch.setattr(libraries, "LIBRARIES", (json,))
    root = tree({TILING: "#include <nlohmann/json.hpp>\n"})
    assert "github.com/nlohmann/json" in refusal(root).hint
    write_tree(tmp_path, {"usr/nlohmann/json.hpp": "json"})
    assert tiling_words(plan(root), out) == ["json"]


def test_the_refusal_says_how_to_package_the_rest(tree):
    others = operator_files("math/neg", cmake="DEPENDENCIES abs") | operator_files("math/sign")
    root = tree({KERNEL: '#include "gone.h"\n'} | others)
    with pytest.raises(FindingsError, match=r"--exclude abs,neg$"):
        plan(root)
    assert [operator.name for operator in plan(root, exclude=("abs", "neg")).operators] == ["sign"]


FOLDERS = [
    "math/abs/op_kernel",
    "math/abs/op_kernel/sub",
    "math/abs/op_host",
    "inc",
    "inc/sub",
    "lib",
    "far/a",
]
HEADERS = st.lists(
    st.builds("{}/{}".format, st.sampled_from(FOLDERS), st.sampled_from(["p.h", "q.h", "r.h"])),
    min_size=2,
    max_size=8,
    unique=True,
)


@BOTH
@given(headers=HEADERS, data=st.data())
def test_a_compiler_reads_the_same_from_a_package_as_from_the_tree(
    tmp_path_factory, source, words, headers, data
):
    files = {}
    for index, path in enumerate([source, *headers]):
        lines = ["#pragma once", f"file{index}"]
        for target in data.draw(st.lists(st.sampled_from(headers), max_size=3)):
            spellings = [f'"{posixpath.relpath(target, posixpath.dirname(path))}"']
            for base in ("inc", "lib"):
                name = posixpath.relpath(target, base)
                spellings += [f'"{name}"', f"<{name}>"]
            lines.append(f"#include {data.draw(st.sampled_from(spellings))}")
        files[path] = "\n".join(lines) + "\n"
    searched = {
        "CMakeLists.txt": "include_directories(inc lib)",
        "opkit.yaml": "include_folders: [inc, lib]",
        "inc/.keep": "",
        "lib/.keep": "",
    }
    root = write_tree(tmp_path_factory.mktemp("tree"), operator_files("math/abs") | files | searched)
    assert words(plan(root), tmp_path_factory.mktemp("staged")) == preprocess(root, source, ["inc", "lib"])


def test_a_prototype_header_may_include_what_upstream_never_reads(tree, out):
    header = "math/abs/op_graph/abs_proto.h"
    whole = plan(tree({header: '#include "built_in/all_ops.h"\nprototype\n'}))
    assert staged_words(whole, out, f"host/{header}", ()) == ["prototype"]


def test_host_code_may_share_a_kernel_header_that_names_another_as_staged(tree, out):
    files = {
        TILING: '#include "../op_kernel/arch35/key.h"\n',
        "math/abs/op_kernel/arch35/key.h": '#include "../../common/arch35/base.h"\n',
        "math/common/op_kernel/arch35/base.h": "base",
    }
    assert tiling_words(plan(tree(files)), out) == ["base"]


def test_a_librarys_includes_for_other_compilers_may_be_missing(tree, tmp_path):
    header = "../catlass/include/catlass/a.hpp"
    files = {"opkit.yaml": "checkouts: {catlass: ../catlass}", KERNEL: '#include "catlass/a.hpp"\n'}
    assert plan(tree(files | {header: "#ifdef __ALTIVEC__\n#include <altivec.h>\n#endif\n"})).operators
    assert refusal(tree({header: '#include "catlass/gone.hpp"\n'})).location.path.name == "a.hpp"
