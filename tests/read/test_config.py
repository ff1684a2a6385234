import json

import pytest

from opkit.model.errors import ReadError, UsageError
from opkit.model.units import resolve_unit
from opkit.read.config import read_config
from opkit.read.project import open_project
from tests.trees import write_tree

CLEAN = """# 项目
version: 1
vendor: acme
compute_units: [Ascend910B3, ascend310p]
include_folders: [inc]
host:
  defines: [A=1]
"""
ONE_LINE = (
    "{vendor: acme, compute_units: [ascend910b, ASCEND310P], include_folders: [inc/], host: {defines: [A=1]}}"
)


def read(root, content):
    return read_config(write_tree(root, {"opkit.yaml": content, "inc/a.h": ""}) / "opkit.yaml")


@pytest.mark.parametrize("saved", [CLEAN, CLEAN.encode("utf-8-sig"), CLEAN.replace("\n", "\r\n"), ONE_LINE])
def test_format_version_1_however_it_is_saved(tmp_path, saved):
    config = read(tmp_path, saved)
    assert (config.vendor, config.compute_units) == ("acme", ("ascend910b", "ascend310p"))
    assert (config.include_folders, config.host.defines) == ((tmp_path / "inc",), ("A=1",))


def test_an_empty_file_has_the_defaults(tmp_path):
    assert read(tmp_path, "# nothing yet\n").vendor == "customize"


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("version: 1\nvendr: a\n", 2, "Did you mean vendor"),
        ("vendor: a\nvendor: b\n", 2, "twice"),
        ("vendor: ../x\n", 1, "letters"),
        ("version: 2\nfuture: 1\n", 1, "Upgrade"),
        ("compute_units:\n  - ascend910b\n  - ascend91b\n", 3, "ascend910b"),
        ("compute_units: ascend910b\n", 1, "list"),
        ("include_folders: [gone]\n", 1, "no folder gone"),
        ("shared_sources: ['*.cpp']\n", 1, "no file matches"),
        ("host:\n\tdefines: []\n", 2, "tabs"),
        ("operators:\n  abs:\n    aclnn: aclnn_iner\n", 3, "aclnn_inner"),
        (CLEAN.encode("gbk"), 1, "UTF-8"),
        ("[" * 100_000, 1, "nest"),
        ("a: &a [*a]\n", 1, "limit"),
        (ALIASES, None, "limit"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_mistakes_are_located(tmp_path, content, line, cause):
    with pytest.raises(ReadError, match=cause) as raised:
        read(tmp_path, content)
    assert line in (None, raised.value.diagnostic.location.line)


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ("ascend910b", "ascend910b"),
        ("Ascend910B", "ascend910b"),
        ("Ascend910B4-1", "ascend910b"),
        ("ai_core-ascend910b1", "ascend910b"),
        ("Ascend910_9382", "ascend910_93"),
        ("Ascend950PR_9599", "ascend950"),
        ("Ascend910A", "ascend910"),
    ],
)
def test_chip_names_map_to_units(text, unit):
    assert resolve_unit(text).name == unit


def test_an_unknown_unit_is_a_wrong_call():
    with pytest.raises(UsageError, match="ascend910b"):
        resolve_unit("ascend910b9")


def test_an_msopgen_project_keeps_its_vendor_and_units(tmp_path):
    variables = {"vendor_name": {"value": "acme"}, "ASCEND_COMPUTE_UNIT": {"value": "ascend310p;ascend910b"}}
    write_tree(
        tmp_path, {"CMakePresets.json": json.dumps({"configurePresets": [{"cacheVariables": variables}]})}
    )
    config = open_project(tmp_path).config
    assert (config.vendor, config.compute_units) == ("acme", ("ascend310p", "ascend910b"))
    config = open_project(write_tree(tmp_path, {"opkit.yaml": "vendor: other"})).config
    assert (config.vendor, config.compute_units) == ("other", ("ascend310p", "ascend910b"))


def test_an_unknown_unit_in_the_default_preset_stops_only_what_needs_it(opkit, tmp_path):
    presets = [{"name": "other"}, {"name": "default", "cacheVariables": {"ASCEND_COMPUTE_UNIT": "ascend310"}}]
    write_tree(tmp_path, {"CMakePresets.json": json.dumps({"configurePresets": presets})})
    assert "unknown compute unit 'ascend310'" in opkit("list", status=1).err
    opkit("list", "--compute-unit", "ascend910b")
    opkit("validate")
    write_tree(tmp_path, {"opkit.yaml": "compute_units: [ascend310p]"})
    assert opkit("list").out.startswith("ascend310p")


def test_the_other_suffix_is_not_passed_over(opkit, tmp_path):
    write_tree(tmp_path, {"opkit.yml": "vendor: acme"})
    assert "Name it opkit.yaml" in opkit("list", status=1).err


def test_defines_for_the_api_alone(tmp_path):
    config = open_project(write_tree(tmp_path, {"opkit.yaml": "host: {api_defines: [A]}"})).config
    assert (config.host.defines, config.host.api_defines) == ((), ("A",))
