"""opkit's `matmul_tiling` beside that of asc-devkit."""

import pytest

from tests.cpu.native.matmul_tilings import answers_to, random_requests


@pytest.mark.parametrize("unit", ["ascend910b", "ascend950"])
def test_it_accepts_what_canns_accepts(upstream, unit, monkeypatch):
    requests = random_requests(10_000, unit)
    monkeypatch.delenv("OPKIT_CHECKOUTS", raising=False)
    ours = answers_to(requests, unit)
    monkeypatch.setenv("OPKIT_CHECKOUTS", str(upstream))
    theirs = answers_to(requests, unit)
    print(
        unit,
        "CANN accepts",
        theirs.accepted.sum(),
        "and opkit",
        ours.accepted[theirs.accepted > 0].sum(),
        "of those",
    )
    assert (ours != theirs).any()
    assert ours.accepted[theirs.accepted > 0].mean() >= 0.99


def test_with_a_checkout_the_answers_are_canns(upstream, monkeypatch):
    """The figures come from a build of CANN's sources alone."""
    monkeypatch.setenv("OPKIT_CHECKOUTS", str(upstream))
    requests = random_requests(2, "ascend910b")
    requests[:] = [(37, 129, 65, 0, 0, 0, 0, 48), (512, 1024, 512, 0, 0, 0, 0, 48)]
    answers = answers_to(requests, "ascend910b")
    assert [row[1:8] for row in answers.tolist()] == [
        (1, 48, 144, 65, 48, 144, 80),
        (44, 47, 256, 512, 48, 256, 64),
    ]
