"""What goes into the API, tiling and prototype libraries, and that each of them loads."""

import shutil
from dataclasses import replace

import pytest

from opkit.cann.mentions import Mentions
from opkit.model.config import HostOptions
from opkit.model.targets import TOOLKIT
from tests.cann.projects import (
    API,
    PROTO,
    TILING,
    built_tree,
    flat_project,
    operator,
    plan_of,
    registrations,
    tiling,
)
from tests.trees import write_tree

INFERENCE = "nn/shift/op_host/shift_infershape.cpp"
HAND_WRITTEN_API = "nn/shift/op_api/shift.cpp"
PARSE = "IMPL_OP_OPTILING(Shift).Tiling(TileShift).TilingParse<int>(nullptr);"


@pytest.fixture
def shift(tmp_path):
    return write_tree(tmp_path, operator("nn/shift"))


def calling(declaration, call):
    return f"{declaration};\nstatic int value = ({call}, 1);\n"


def test_each_role_gets_the_flags_of_the_tree_and_then_those_of_the_project(double, shift):
    def expecting(role):
        return f"#if ROLE != {role} || LAST != 2\n#error\n#endif\n"

    files = {
        INFERENCE: "",
        "nn/shift/op_host/shift_tiling.cpp": tiling("shift", before=expecting(2)),
        HAND_WRITTEN_API: expecting(3) + calling('extern "C" int l0Cast()', "l0Cast()"),
        "nn/shift/op_graph/shift_proto.h": expecting(4),
    }
    plan = plan_of(write_tree(shift, files))
    by_role = {
        role: HostOptions((f"ROLE={number}", "LAST=1"), libraries=("of_another_release", "opapi", "dl"))
        for number, role in enumerate(("inference", "tiling", "api", "graph"), 1)
    }
    host = HostOptions(("LAST=2",), (f'-DFROM_TOOLKIT="{TOOLKIT}/include/cann.h"',))
    contents = {**plan.files, f"host/{INFERENCE}": f"{expecting(1)}#include FROM_TOOLKIT\n".encode()}
    tree = built_tree(replace(plan, by_role=by_role, host=host, files=contents))
    assert b"libopapi.so" in tree[API] and b"libopapi.so" not in tree[TILING]


@pytest.mark.parametrize(
    "setting", ["defines: [DISABLE_COMPILE_V1]", "options: [-DDISABLE_COMPILE_V1=1, -D, DISABLE_COMPILE_V1]"]
)
def test_prototypes_register_although_the_project_disables_older_registrations(
    double, project, package, setting
):
    files = {
        "opkit.yaml": f"host:\n  {setting}\n",
        "nn/shift/op_graph/shift_proto.h": "REG_OP(Shift);\n",
        INFERENCE: "#ifndef DISABLE_COMPILE_V1\n#error\n#endif\n",
    }
    write_tree(project, files)
    tree = package().tree
    assert {"Proto Scale", "Proto Shift"} <= {*registrations(tree[PROTO])}
    everything = tree["op_proto/inc/op_proto.h"]
    assert b"REG_OP(Scale)" in everything and b'#include "shift_proto.h"' in everything


@pytest.mark.parametrize(
    ("source", "library"), [(INFERENCE, "libcust_opsproto_rt2.0.so"), (HAND_WRITTEN_API, "libcust_opapi.so")]
)
def test_an_undefined_symbol_is_named_with_its_user_and_a_cure(double, shift, opkit, source, library):
    write_tree(shift, {source: calling("namespace ops { int Absent(int); }", "ops::Absent(1)")})
    error = opkit("package", status=1).err
    assert f"check {library} failed" in error and "undefined symbol ops::Absent(int)" in error
    assert f"used by {source}\n" in error and "DEPENDENCIES" in error
    assert not (shift / "dist").exists()


def test_the_library_of_cann_that_defines_a_symbol_is_named(double, shift, opkit, package):
    write_tree(shift, {HAND_WRITTEN_API: calling('extern "C" int l0Cast()', "l0Cast()")})
    assert "Add opapi to host.libraries" in opkit("package", status=1).err
    write_tree(shift, {"opkit.yaml": "host:\n  libraries: [opapi]\n"})
    assert b"libopapi.so" in package().tree[API]


def test_a_cross_build_checks_its_symbols_against_what_the_host_will_load(
    cross_toolkit, shift, opkit, package
):
    # Only the native libregister.so shows that it brings in the library of this function.
    write_tree(shift, {INFERENCE: calling('extern "C" int PlatformCores()', "PlatformCores()")})
    package("--host-arch=aarch64")
    write_tree(shift, {INFERENCE: calling("int Absent()", "Absent()")})
    error = opkit("package", "--host-arch=aarch64", status=1).err
    assert "(aarch64) failed" in error and f"undefined symbol Absent()\n  used by {INFERENCE}" in error


def test_weak_symbols_may_stay_undefined(double, shift, package):
    write_tree(shift, {INFERENCE: calling("[[gnu::weak]] int Absent()", "Absent ? Absent() : 0")})
    assert "Proto Shift" in registrations(package().tree[PROTO])


def test_every_library_may_call_ascendcl(any_double, shift, package):
    log = calling('extern "C" void aclAppLog()', "aclAppLog()")
    write_tree(shift, {INFERENCE: log, "nn/shift/op_host/shift_tiling.cpp": tiling("shift", before=log)})
    tree = package().tree
    assert registrations(tree[TILING]) and registrations(tree[PROTO])


def test_inference_may_call_a_helper_that_is_taken_for_tiling(double, shift, package):
    helper = {"nn/shift/op_host/helpers.cpp": "int Rank() { return 2; }\n"}
    write_tree(shift, {**helper, INFERENCE: calling("int Rank()", "Rank()")})
    assert registrations(package().tree[PROTO]) == ["Proto Shift"]


def test_a_flat_project_has_every_host_file_in_both_libraries(double, tmp_path, package):
    header = '#include "register/op_impl_registry.h"\n'
    files = {
        "op_host/helpers.cpp": f"{header}int Rank() {{ return 2; }}\n"
        "IMPL_OP_INFERSHAPE(Shift).InferShape(nullptr);\n"
        "#ifdef OP_PROTO_LIB\nREG_OP(Extra);\n#endif\n",
        "op_host/shift_infershape.cpp": calling("int Rank()", "Rank()") + "int Width() { return 4; }\n",
        "op_host/shift_tiling.cpp": tiling("shift", before=calling("int Width()", "Width()")),
    }
    write_tree(tmp_path, flat_project("shift") | files)
    tree = package().tree
    in_tiling, in_proto = set(registrations(tree[TILING])), set(registrations(tree[PROTO]))
    assert {"Tiling Shift", "Inference Shift"} <= in_tiling & in_proto
    assert in_proto - in_tiling == {"Proto Shift", "Proto Extra"}


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("IMPL_OP_OPTILING(Shift).Tiling(TileShift);", ["Placeholder parse Shift"]),
        (PARSE, ["Own parse"]),
        (f"#if 1\n{PARSE}\n#endif", ["Placeholder parse Shift", "Own parse"]),
    ],
    ids=["absent", "present", "perhaps"],
)
def test_every_tiling_has_a_parse_function_and_its_own_wins(double, shift, package, statement, expected):
    (shift / "nn/shift/op_host/shift_tiling.cpp").unlink()
    text = tiling("shift").replace("IMPL_OP_OPTILING(Shift).Tiling(TileShift);", statement)
    # By its name, it would be linked before the definition.
    write_tree(shift, {"nn/shift/op_host/a_tiling.cpp": text})
    assert [line for line in registrations(package().tree[TILING]) if "parse" in line] == expected


@pytest.mark.parametrize(
    "text",
    [
        f"// {PARSE}",
        f"/*\n{PARSE}\n*/",
        f'auto text = "{PARSE}";',
        f"#ifdef NEWER\n{PARSE}\n#endif",
        f"#define UNUSED \\\n{PARSE}",
        "IMPL_OP_OPTILING(Shift).Tiling(f); IMPL_OP_OPTILING(Other).TilingParse<int>(g);",
        "IMPL_OP_OPTILING(Shift).Tiling(f)\n#if 0\n.TilingParse<int>(g)\n#endif\n;",
    ],
)
def test_a_parse_function_that_may_not_be_compiled_does_not_count(shift, text):
    plan = replace(plan_of(shift), files={"x.cpp": text.encode()})
    assert "Shift" not in Mentions(plan).parsed_types("x.cpp")


def test_a_debug_build_needs_no_option_newer_than_the_compiler_of_cann(double, shift, package):
    script = '#!/bin/sh\ncase "$*" in *-ffile-prefix-map*|*-fmacro-prefix-map*) exit 1 ;; esac\n'
    write_tree(shift, {".gcc7": script + f'exec {shutil.which("g++")} "$@"\n'})
    (shift / ".gcc7").chmod(0o755)
    assert b".debug_info" in package("--debug", "--compiler", shift / ".gcc7").tree[TILING]


@pytest.mark.parametrize("start", ["* A comment that lacks its start.\n*/", "namespace ge {"])
def test_a_prototype_is_cut_out_of_a_header_that_cannot_compile(double, shift, package, start):
    text = f"{start}\nREG_OP(Shift)\n    .OP_END_FACTORY_REG(Shift)\n"
    write_tree(shift, {"nn/shift/op_graph/shift_proto.h": text})
    assert "Proto Shift" in registrations(package().tree[PROTO])


def test_a_name_that_two_operators_define_has_a_cure(double, project, opkit):
    write_tree(
        project,
        {f"{folder}/op_host/twice.cpp": "int Twice() { return 1; }" for folder in ("math/scale", "nn/shift")},
    )
    error = opkit("package", status=1).err
    assert "multiple definition of `Twice()'" in error and "out with --exclude" in error
