"""asc-devkit's examples for Reg and for the cube."""

import pytest

from tests.conformance.devkit_examples import count_passing, examples


@pytest.fixture(autouse=True)
def canns_own_tiling(upstream, monkeypatch):
    """Several examples rely on the split that CANN's `matmul_tiling` chooses."""
    monkeypatch.setenv("OPKIT_CHECKOUTS", str(upstream))


def test_the_reg_examples_pass_their_own_check(upstream, tmp_path):
    assert count_passing(examples(upstream, rb"\b(Reg|MicroAPI)::"), tmp_path, "3510") >= 34


def test_the_matmul_examples_pass_their_own_check(upstream, tmp_path):
    assert count_passing(examples(upstream, rb"\bMatmul(Impl)?<"), tmp_path) >= 38


def test_the_mmad_examples_pass_their_own_check(upstream, tmp_path):
    assert count_passing(examples(upstream, rb"\bMmad(Mx)?\b"), tmp_path) >= 26
