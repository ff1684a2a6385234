"""Scaffolds and samples keep clear of what CANN's aclnn generator and loader cannot do."""

import re

from tests.trees import REPOSITORY


def test_an_empty_default_is_kept_and_never_passed(opkit, tmp_path):
    opkit("new", "pool", "-i", "x", "-o", "y", "-a", "window:list_int=[]", "-a", "step:int=1")
    folder = tmp_path / "custom/pool"
    assert "AttrType(OPTIONAL).ListInt()" in (folder / "op_host/pool_def.cpp").read_text()
    assert "aclCreateIntArray(windowAttrItems, 2)" in (folder / "examples/test_aclnn_pool.cpp").read_text()
    assert (folder / "tests/test_pool.py").read_text().count('"window": [2, 2]') == 2
    assert "aclnn cannot pass" in (folder / "README.md").read_text()


def test_an_optional_in_place_tensor_gets_no_generated_api(opkit, tmp_path):
    opkit("new", "keep", "-i", "x", "-i", "state:optional", "-o", "y", "-o", "state:optional")
    assert "aclnn_exclude" in (tmp_path / "custom/keep/CMakeLists.txt").read_text()
    opkit("validate", "--strict")


def test_a_sample_without_attributes_does_not_ask_for_them():
    """The loader leaves even their number undefined."""
    samples = REPOSITORY / "samples"
    shared = (samples / "common/inc/op_host/elementwise_tiling.h").read_text()
    bodies = dict(re.findall(r"graphStatus (\w+)\(.*?\n\{\n(.*?)\n\}", shared, re.DOTALL))
    plain = [path for path in samples.glob("*/*/op_host/*_def.cpp") if "Attr(" not in path.read_text()]
    assert plain
    for definition in plain:
        tiling = definition.with_name(definition.name.replace("_def", "_tiling")).read_text()
        assert "GetAttr" not in "".join([tiling, *(body for name, body in bodies.items() if name in tiling)])
