"""Unmodified upstream operators on the CPU runtime. The whole table takes about twenty CPU-minutes."""

import numpy as np
import pytest

import opkit as api
from opkit.testing import OperatorError, OperatorWarning, cases
from tests.conformance import cpu_sweep


def test_most_operators_build_and_match_numpy(upstream, shared_data):
    table = cpu_sweep.read_table(shared_data / "cpu-candidates.tsv")
    counts = cpu_sweep.counts(list(cpu_sweep.sweep(table, upstream)))
    floors = {
        "builds": 350,
        "match": 170,
        "match outside experimental": 30,
        "match in bfloat16": 1,
        "broadcast": 1,
        "axis reduction": 1,
    }
    assert {name: counts[name] for name, floor in floors.items() if counts[name] < floor} == {}


@pytest.mark.parametrize("repository", ["ops-nn", "ops-cv"])
def test_fault_the_last_core_runs_past_its_tensors(upstream, repository):
    x = np.ones((1, 37, 3, 43), np.float32)
    with pytest.warns(OperatorWarning, match="gm-write-out-of-bounds.*block 47"):
        api.load(upstream / repository / "examples/add_example")(x, x)


def test_fault_log_has_the_wrong_sign(upstream):
    [case] = cases(
        upstream / "ops-math/experimental/math/log", shapes=[(64,)], dtypes=["float32"], inputs={"x": (2, 4)}
    )
    case.check("-np.log(x)")
    with pytest.raises(AssertionError, match="in 64 of 64 elements"):
        case.check("np.log(x)")


@pytest.mark.parametrize(
    ("folder", "shapes", "attributes", "message"),
    [
        ("ops-math/experimental/conversion/tril", [(16, 256)], {"diagonal": 0}, "chose the key 4"),
        ("ops-math/experimental/conversion/triu", [(16, 256)], {"diagonal": 0}, "chose the key 4"),
        ("ops-math/experimental/math/sub_v2", [(64,), (64,)], {}, "leaves the shape of y unset"),
        ("ops-nn/experimental/activation/soft_plus_v2", [(1003,)], {}, "(?s)DataCopy.*never written"),
    ],
)
def test_fault_that_fails_the_call(upstream, folder, shapes, attributes, message):
    with pytest.raises(OperatorError, match=message):
        api.load(upstream / folder)(*(np.ones(shape, np.float32) for shape in shapes), **attributes)
