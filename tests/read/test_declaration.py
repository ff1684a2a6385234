import pytest

from opkit.model.errors import ReadError
from opkit.model.kernels import KernelOptions
from opkit.model.project import Folder
from opkit.read.kernel_settings import kernel_entry, kernel_options
from opkit.read.project import open_project
from tests.trees import definition, operator_files, write_tree

DECLARATION = """# 算子 (comment
set(UNITS "ascend950" "mc62")
set(DIRS arch35)
list(APPEND DIRS arch38)
add_modules_sources(HOSTNAME ${OPHOST_NAME} OPTYPE abs ACLNNTYPE aclnn_inner
    COMPUTE_UNIT ${UNITS} TILING_DIR ${DIRS} DEPENDENCIES neg sign)
"""


def read_declaration(folder):
    return open_project(folder).cmake.declaration(Folder(folder, ""))


def settings(root, files, unit="ascend910b"):
    project = open_project(write_tree(root, files))
    (operator,) = project.operators_named("abs")
    entry = kernel_entry(operator, unit).relative_to(operator.folder.path / "op_kernel")
    return str(entry), kernel_options(project, operator, unit)


@pytest.mark.parametrize(
    "saved",
    [
        DECLARATION.encode(),
        DECLARATION.encode("utf-8-sig"),
        DECLARATION.encode("gbk"),
        DECLARATION.replace("\n", "\r").encode(),
        DECLARATION.replace("\n", "\r\n").replace(" ", "\t").encode(),
        DECLARATION.split("\n", 1)[1].replace("\n", " ").encode(),
        DECLARATION.replace("add_modules_sources", "ADD_MODULES_SOURCES ").encode(),
    ],
)
def test_a_declaration_however_it_is_saved(tmp_path, saved):
    declaration = read_declaration(write_tree(tmp_path, {"op_host/CMakeLists.txt": saved}))
    assert declaration.aclnn_types == {"abs": "aclnn_inner"}
    assert declaration.dependencies == ("neg", "sign")
    assert declaration.tiling_folders == {"ascend950": "arch35", "mc62": "arch38"}


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("\nadd_modules_sources(OPTYPE a", 2, "no closing"),
        ('add_modules_sources(\n"a)', 2, "quotation"),
        ("add_modules_sources(OPTYPE a b ACLNNTYPE aclnn)", 1, "ACLNNTYPE has 1"),
        ("add_modules_sources(OPTYPE a ACLNNTYPE aclnn_exlude)", 1, "aclnn_exclude"),
        ("add_kernel_sources(SIMPLIFIED_KEY 3)", 1, "0, 1 or None"),
        ("add_kernel_sources" + "(" * 100, 1, "limit"),
        ("set(A x)" + " set(A ${A}${A})" * 60 + " add_kernel_sources()", 1, "limit"),
    ],
)
def test_mistakes_are_located(tmp_path, text, line, cause):
    with pytest.raises(ReadError, match=cause) as raised:
        read_declaration(write_tree(tmp_path, {"CMakeLists.txt": text}))
    assert raised.value.diagnostic.location.line == line


def test_the_defaults(tmp_path):
    assert settings(tmp_path, operator_files("math/abs")) == ("abs.cpp", KernelOptions())


def test_op_file_names_the_entry(tmp_path):
    extra = (
        'OpAICoreConfig c; c.ExtendCfgInfo("opFile.value", "abs_apt"); AICore().AddConfig("ascend950", c);'
    )
    files = operator_files("math/abs", extra=extra)
    assert settings(tmp_path, files, "ascend950")[0] == "abs_apt.cpp"
    assert settings(tmp_path, files, "ascend910b")[0] == "abs.cpp"


def test_add_kernel_sources_applies_to_its_units(tmp_path):
    files = operator_files("math/abs", units=("ascend910b", "ascend950")) | {
        "math/abs/op_host/config/ascend910b/abs_simplified_key.ini": "[Abs]\ndefault=1\n",
        "math/abs/op_kernel/CMakeLists.txt": """add_kernel_sources(KERNEL_SRC arch35/k.cpp
            COMPUTE_UNITS ascend950
            SIMPLIFIED_KEY None AUTO_SYNC false IMPL_MODE high_precision,keep_fp16 OPTIONS "-a b" -c)""",
    }
    expected = KernelOptions(None, "high_precision", ("keep_fp16",), False, ("-a b", "-c"))
    assert settings(tmp_path, files, "ascend950") == ("arch35/k.cpp", expected)
    assert settings(tmp_path, files, "ascend910b") == ("abs.cpp", KernelOptions(key_mode=1))


def test_repository_tables_and_opkit_yaml(tmp_path):
    files = operator_files("math/abs") | {
        "scripts/kernel/binary_config/all_ops_impl_mode.ini": "Abs=high_performance,high_precision\n",
        "scripts/kernel/binary_config/ascendc_config.json": """[{"name": "Abs",
            "compute_units": ["ascend910b"],
            "auto_sync": {"ascend910b": false}, "compile_options": {"ascend910b": ["-x"]},
            "impl_mode": "high_precision"}]""",
    }
    expected = KernelOptions(0, "high_precision,optional", ("high_performance",), False, ("-x",))
    assert settings(tmp_path, files)[1] == expected
    files["opkit.yaml"] = "operators: {abs: {key_mode: 1, impl_mode: keep_fp16, kernel_entry: k.cpp}}"
    assert settings(tmp_path, files) == ("k.cpp", KernelOptions(1, "keep_fp16", (), False, ("-x",)))


def test_msopgen_options_leave_out_the_debug_branch(tmp_path):
    cmake = """if("${CMAKE_BUILD_TYPE}x" STREQUAL "Debugx")
        add_ops_compile_options(ALL OPTIONS -g -O0)
    endif()
    add_ops_compile_options(Abs COMPUTE_UNIT Ascend910B1 OPTIONS -DA)
    npu_op_kernel_options(kernels Other OPTIONS -DB)
    if(ASCEND_COMPUTE_UNIT STREQUAL "ascend310p")
        npu_op_kernel_options(kernels ALL OPTIONS -DC)
    endif()"""
    files = {
        "op_host/abs.cpp": definition("Abs", units=("ascend910b", "ascend310p")),
        "op_kernel/CMakeLists.txt": cmake,
    }
    assert settings(tmp_path, files)[1].compile_options == ("-DA",)
    assert settings(tmp_path, files, "ascend310p")[1].compile_options == ("-DC",)
