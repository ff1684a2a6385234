"""The examples of catlass for ascend910b."""

from tests.conformance.catlass_examples import examples, problem_of


def test_the_examples_pass_their_own_check(upstream, tmp_path):
    problems = {folder.name: problem_of(folder, tmp_path / folder.name) for folder in examples(upstream)}
    print(*(f"{name}: {problem}" for name, problem in problems.items() if problem), sep="\n")
    assert list(problems.values()).count("") >= 20
