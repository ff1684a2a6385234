"""The AI CPU operators of the upstream repositories."""

import json
import re

import pytest


@pytest.mark.parametrize(("name", "count"), [("ops-math", 78), ("ops-nn", 25), ("ops-cv", 8)])
def test_every_one_is_listed_with_its_op_type(opkit, upstream, name, count):
    root, expected = upstream / name, set()
    for folder in (
        path for path in root.glob("**/op_kernel_aicpu") if "tests" not in path.relative_to(root).parts
    ):
        types = [op_type for path in folder.glob("*.json") for op_type in json.loads(path.read_bytes())]
        for path in folder.glob("*_def.cpp"):
            types += re.findall(r"OP_ADD\((\w+)", path.read_text("utf-8"))
        expected |= {(str(folder.parent.relative_to(root)), op_type) for op_type in types}
    rows = opkit("list", "-C", root, "--compute-unit=aicpu", "--format=json").json
    assert {(row["folder"], row["op_type"]) for row in rows} == expected
    assert len(rows) == count
