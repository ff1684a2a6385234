"""asc-devkit's examples for Reg and for the cube."""

from tests.conformance.devkit_examples import count_passing, examples


def test_the_reg_examples_pass_their_own_check(upstream, tmp_path):
    assert count_passing(examples(upstream, rb"\b(Reg|MicroAPI)::"), tmp_path, "3510") >= 34


def test_the_matmul_examples_pass_their_own_check(upstream, tmp_path):
    assert count_passing(examples(upstream, rb"\bMatmul(Impl)?<"), tmp_path) >= 38


def test_the_mmad_examples_pass_their_own_check(upstream, tmp_path):
    assert count_passing(examples(upstream, rb"\bMmad(Mx)?\b"), tmp_path) >= 26
