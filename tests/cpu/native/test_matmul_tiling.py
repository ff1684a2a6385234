import pytest

from tests.cpu.native.matmul_tilings import answers_to, broken_rules, random_requests


@pytest.mark.parametrize("unit", ["ascend910b", "ascend950"])
def test_each_answer_is_legal_by_the_manual(unit, monkeypatch):
    monkeypatch.delenv("OPKIT_CHECKOUTS", raising=False)
    requests = random_requests(10_000, unit)
    answers = answers_to(requests, unit)
    assert answers.accepted.all()
    assert broken_rules(requests, answers, unit) == {}

    answers.base_k[7] += 4096
    assert {"L0A", "L0B"} & broken_rules(requests, answers, unit).keys()
