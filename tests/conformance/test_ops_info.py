"""Every upstream definition against what CANN's `op_build` made of it."""

import gzip
import hashlib
import json

import pytest

from opkit.model.aclnn import aclnn_functions
from opkit.model.ops_info import ops_info, ops_info_ini
from opkit.read.definition import read_definitions

FILE_COUNTS = {"ops-math": 477, "ops-nn": 667, "ops-cv": 82, "DrivingSDK": 107}


@pytest.fixture(scope="module", params=FILE_COUNTS)
def pairs(request, upstream, shared_data):
    """Each file's reference record, and its definitions."""
    with gzip.open(shared_data / "ops-info" / f"{request.param}.jsonl.gz") as lines:
        records = [json.loads(line) for line in lines]
    assert len(records) == FILE_COUNTS[request.param]
    paths = [upstream / request.param / record["def"] for record in records]
    assert [hashlib.sha256(path.read_bytes()).hexdigest() for path in paths] == [r["sha256"] for r in records]
    return [(record, read_definitions(path).definitions) for record, path in zip(records, paths, strict=True)]


def by_type_and_unit(definitions, render):
    return {item.op_type: {unit: render(found) for unit, found in item.units.items()} for item in definitions}


def test_objects(pairs):
    for record, definitions in pairs:
        assert by_type_and_unit(definitions, ops_info) == record["ops"], record["def"]


def test_ini_text(pairs):
    for record, definitions in pairs:
        sections = by_type_and_unit(definitions, lambda found: ops_info_ini(found).splitlines()[1:])
        expected = {
            name: {u: text.splitlines() for u, text in units.items()} for name, units in record["ini"].items()
        }
        assert sections == expected, record["def"]


def test_aclnn_signatures(pairs):
    for record, definitions in pairs:
        if "aclnn_error" not in record:
            functions = {
                name: [[parameter.c_type, parameter.name] for parameter in parameters]
                for definition in definitions
                for name, parameters in aclnn_functions(definition.base).items()
            }
            expected = {f"aclnn{name}GetWorkspaceSize": value for name, value in record["aclnn"].items()}
            assert functions == expected | record.get("aclnn_variants", {}), record["def"]
