"""The `faulty` operator goes wrong on request. A comment in its source marks the line to blame."""

import numpy as np
import pytest

import opkit as api
from opkit.testing import OperatorError, OperatorWarning
from tests.cpu.run.conftest import OPERATORS

X = np.arange(8, dtype=np.float32)


def blamed_faults(finding):
    return (
        finding.path.read_text(encoding="utf-8")
        .splitlines()[finding.line - 1]
        .partition("// ")[2]
        .split(", ")
    )


def first_error(operator, fault):
    with pytest.raises(OperatorError) as raised:
        operator(X, fault=fault)
    return next(finding for finding in raised.value.findings if finding.severity == "error")


def test_without_a_fault_nothing_is_found(faulty):
    np.testing.assert_array_equal(faulty(X), X)
    assert faulty.findings == ()


@pytest.mark.parametrize(
    ("fault", "rule", "block", "words"),
    [
        ("refuse", "host-log", None, 'no "形状" here'),
        ("host crash", "crash", None, "Segmentation fault"),
        ("shape", "infer-shape", None, "leaves the shape of y unset"),
        ("key", "tiling-key", None, "the key 2"),
        ("no blocks", "block-count", None, "0 blocks"),
        ("crash", "crash", 2, "Segmentation fault"),
        ("overrun", "gm-write", 2, "y"),
    ],
)
def test_an_error_names_the_line_and_the_block(faulty, fault, rule, block, words):
    finding = first_error(faulty, fault)
    assert (finding.rule[: len(rule)], finding.block) == (rule, block)
    assert words in finding.message
    assert fault in blamed_faults(finding)
    np.testing.assert_array_equal(faulty(X), X)


@pytest.mark.parametrize(
    ("fault", "rule"), [("unwritten", "output-unwritten"), ("raw overrun", "gm-raw-write")]
)
def test_errors_seen_in_memory_afterwards(faulty, fault, rule):
    assert first_error(faulty, fault).rule == rule


def test_a_hang_ends_at_the_time_limit():
    finding = first_error(api.load(OPERATORS / "math/faulty", timeout=0.2), "hang")
    assert (finding.rule, finding.block, finding.path.name) == ("hang", 2, "faulty.cpp")


@pytest.mark.parametrize("fault", ["device data", "short tiling"])
def test_warnings_are_python_warnings_at_the_users_line(faulty, fault):
    with pytest.warns(OperatorWarning) as caught:
        faulty(X, fault=fault)
    assert (caught[0].filename, caught[0].lineno) == (str(faulty.findings[0].path), faulty.findings[0].line)
    assert fault in blamed_faults(faulty.findings[0])


def test_out_stands_in_for_shape_inference(faulty):
    np.testing.assert_array_equal(faulty(X, fault="shape", out=(2, 4)), X.reshape(2, 4))


def test_sanitizers_catch_what_the_runtime_cannot_see():
    operator = api.load(OPERATORS / "math/faulty", sanitize=True)
    np.testing.assert_array_equal(operator(X), X)
    finding = first_error(operator, "stack")
    assert (finding.rule, finding.block, blamed_faults(finding)) == ("sanitizer", 2, ["stack"])
