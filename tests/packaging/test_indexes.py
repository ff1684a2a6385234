import json

import pytest

from opkit.model.errors import OpkitError
from opkit.packaging.format import layout
from opkit.packaging.format.indexes import (
    IndexEntry,
    kernel_files,
    kernel_indexes,
    read_compiled_kernel,
    read_index,
)
from opkit.packaging.format.metadata import metadata_files
from opkit.packaging.format.package import write_tree
from tests.packaging.packages import compiled_kernel, signature

UNIT = "ascend910b"


def indexes(*kernels, unit=UNIT):
    return {name.rpartition("/")[2]: json.loads(text) for name, text in kernel_indexes(unit, kernels).items()}


@pytest.mark.parametrize(
    ("fields", "core_type", "multi"),
    [
        ({"coreType": "AiCore"}, 1, None),
        ({"coreType": "VectorCore", "taskRation": "tilingKey"}, 2, None),
        ({"coreType": "MIX", "taskRation": "1:2"}, 0, None),
        ({"coreType": "MIX", "taskRation": "tilingKey"}, 0, 1),
        ({"coreType": "MIX_AIV"}, 4, None),
    ],
)
def test_core_types(fields, core_type, multi):
    (entry,) = indexes(compiled_kernel("Abs", **fields))["binary_info_config.json"]["Abs"]["binaryList"]
    assert (entry["coreType"], entry.get("multiKernelType")) == (core_type, multi)


def test_an_unknown_core_type_is_an_error_except_on_ascend310b():
    kernel = compiled_kernel("Abs", coreType="")
    with pytest.raises(OpkitError, match="unknown core type"):
        indexes(kernel)
    assert (
        indexes(kernel, unit="ascend310b")["binary_info_config.json"]["Abs"]["binaryList"][0]["coreType"]
        == -1
    )


def test_parameters_name_the_match_modes_as_the_runtime_does():
    tensor = {"name": "x", "index": 0, "dtype_match_mode": "DtypeByte", "format_match_mode": "FormatAgnostic"}
    support = {"inputs": [[tensor], None], "attrs": [{"name": "axis", "dtype": "int", "value": 0}]}
    parameters = indexes(compiled_kernel("Abs", support=support))["binary_info_config.json"]["Abs"]["params"]
    assert parameters["inputs"] == [
        [{"name": "x", "index": 0, "dtypeMode": "bit", "formatMode": "static_nd_agnostic"}]
    ]
    assert parameters["attrs"] == [{"name": "axis"}]


def test_an_op_type_may_hold_an_underscore_and_a_kernel_name_a_dot():
    (entry,) = indexes(compiled_kernel("My_Op", "v1.2"))["binary_info_config.json"]["My_Op"]["binaryList"]
    assert entry["jsonPath"] == f"{UNIT}/my_op/My_Op_v1.2.json"


def test_relocatable_and_keyless_kernels_stay_out_of_the_main_index():
    keyless = compiled_kernel("Abs", "b", support={"simplifiedKey": None})
    made = indexes(keyless, compiled_kernel("Abs", "a_relocatable"), compiled_kernel("Abs"))
    assert [entry["binInfo"]["jsonFilePath"][-10:] for entry in made["abs.json"]["binList"]] == [
        "Abs_a.json",
        "Abs_b.json",
    ]
    assert len(made["binary_info_config.json"]["Abs"]["binaryList"]) == 1
    assert len(made["relocatable_kernel_info_config.json"]["Abs"]["binaryList"]) == 1


def test_two_kernels_cannot_share_a_file():
    with pytest.raises(OpkitError, match="two kernels of Abs"):
        indexes(compiled_kernel("Abs"), compiled_kernel("Abs"))


def test_both_dialects_read_alike(tmp_path):
    write_tree(kernel_indexes(UNIT, [compiled_kernel("Abs")]), tmp_path)
    keys, binary = ("Abs/d=0,p=0/1,2/1,2", "Abs/d=1,p=0/1,2/1,2"), f"{UNIT}/abs/Abs_a.o"
    older = {
        "Abs": {"binaryList": [{"coreType": 2, "simplifiedKey": key, "binPath": binary} for key in keys]}
    }
    (tmp_path / "older.json").write_text(json.dumps(older))
    expected = {"Abs": [IndexEntry(keys, 2, binary)]}
    assert read_index(tmp_path / "older.json") == read_index(tmp_path / layout.kernel_index(UNIT)) == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("Abs_a.o", b"other code", "SHA-256"),
        ("Abs_a.o", b"", "missing or empty"),
        ("Abs_a.json", b"{", "not valid JSON"),
        ("Abs_a.json", b"{}", "'binFileName' is missing"),
    ],
)
def test_a_compilers_result_is_checked(tmp_path, name, content, message):
    write_tree(kernel_files(UNIT, [compiled_kernel("Abs")]), tmp_path)
    folder = tmp_path / layout.kernel_folder(UNIT, "abs")
    assert (
        read_compiled_kernel("Abs", "abs", folder / "Abs_a.json").description["filePath"]
        == f"{UNIT}/abs/Abs_a.json"
    )
    (folder / name).write_bytes(content)
    with pytest.raises(OpkitError, match=message):
        read_compiled_kernel("Abs", "abs", folder / "Abs_a.json")


def test_metadata():
    operators = [(UNIT, signature("Neg")), (UNIT, signature("Abs")), ("ascend310p", signature("Abs"))]
    files = metadata_files("acme", operators, "7.7.0.1.238")
    assert files[layout.ops_info_file(UNIT)].startswith(b'{\n    "Abs":{\n')
    assert list(json.loads(files[layout.ops_info_file("ascend310p")])) == ["Abs"]
    assert list(json.loads(files[layout.SUPPORTED_OPS])) == ["Abs", "Neg"]
    assert files[layout.VERSION_INFO] == b"custom_opp_compiler_version=7.7.0.1.238\n"
    assert layout.VERSION_INFO not in metadata_files("acme", operators)
