"""Upstream's cube operators for ascend910b, on an aligned and a ragged shape."""

import warnings

import numpy as np
import pytest

import opkit
from opkit.model.errors import OpkitError

# A share of the largest value. Kernels round between their steps.
TOLERANCES = {"float32": 1e-3, "float16": 4e-3, "bfloat16": 2e-2, "int8": 1.5 / 127}
NAMED = (
    *(f"ops-nn/matmul/{name}" for name in ("mat_mul_v3", "batch_mat_mul_v3", "quant_batch_matmul_v3")),
    *("ops-transformer/ffn/ffn", "ops-transformer/gmm/grouped_matmul"),
    "vllm-ascend/csrc/attention/sparse_flash_attention",
)


def room_for(expected):
    if isinstance(expected, list):
        return list(map(room_for, expected))
    return np.zeros_like(expected) if isinstance(expected, np.ndarray) else expected


def compare(actual, expected):
    if isinstance(expected, list):
        for pair in zip(actual, expected, strict=True):
            compare(*pair)
    elif isinstance(expected, np.ndarray):
        wanted = expected.astype(float)
        tolerance = TOLERANCES[expected.dtype.name] * abs(wanted).max()
        np.testing.assert_allclose(actual.astype(float), wanted, 0, tolerance)


def problem_of(folder, call):
    for ragged in (False, True):
        inputs, attrs, expected = call(ragged)
        try:
            operator = opkit.load(folder, compute_unit="ascend910b", timeout=120)
            outputs = operator.signature.outputs
            in_place = {port.name for port in operator.signature.inputs}
            out = [
                None if port.name in in_place else room_for(item)
                for port, item in zip(outputs, expected, strict=True)
            ]
            actual = operator(*inputs, **attrs, out=out if outputs[1:] else out[0])
            compare(actual if outputs[1:] else [actual], expected)
        except (OpkitError, AssertionError) as error:
            return f"{'ragged' if ragged else 'aligned'}: {error}"
    return ""


def test_they_match_their_references(upstream):
    pytest.importorskip("torch")
    from tests.conformance.cube_references import CALLS

    with warnings.catch_warnings(record=True):
        warnings.simplefilter("ignore")
        problems = {name: problem_of(upstream / name, call) for name, call in CALLS.items()}
    print(*(f"{name}: {problem}" for name, problem in problems.items() if problem), sep="\n")
    assert [name for name in NAMED if problems[name]] == []
    assert list(problems.values()).count("") >= 35
