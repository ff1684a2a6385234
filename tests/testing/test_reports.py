"""`opkit test --format`."""

import pytest


@pytest.fixture
def operator(opkit, tmp_path):
    opkit("new", "twice", "--expr", "y = x + x", "--dtype", "float32")
    return next(tmp_path.rglob("op_kernel")).parent


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    path.write_text(text.replace(old, new, 1), encoding="utf-8")
    return text[: text.index(old)].count("\n") + 1


def kernel_of(operator):
    return next(
        path for path in (operator / "op_kernel").iterdir() if "AllocTensor" in path.read_text("utf-8")
    )


def test_a_passing_run_has_no_findings_and_pytest_writes_to_standard_error(opkit, operator):
    result = opkit("test", "--format", "json", "-k", "1003")
    assert (result.json, "1 passed" in result.err) == ([], True)


def test_a_broken_rule_has_its_line_in_every_format(opkit, operator, tmp_path):
    kernel = kernel_of(operator)
    line = edit(kernel, "Add(yWide", "AscendC::SetFlag<AscendC::HardEvent::V_S>(9); Add(yWide")
    path = str(kernel.relative_to(tmp_path))
    (found,) = opkit("test", "--format", "json", "-k", "1003 or 8x256", status=1).json
    assert [found[key] for key in ("rule", "severity", "path", "line", "block")] == [
        "event-id",
        "error",
        path,
        line,
        0,
    ]
    github = opkit("test", "--format", "github", "-k", "1003", status=1).out
    assert github.startswith(f"::error title=opkit (event-id),file={path},line={line},")
    (result,) = opkit("test", "--format", "sarif", "-k", "1003", status=1).json["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["region"]["startLine"] == line


def test_a_wrong_value_and_a_file_that_cannot_be_collected_are_findings_of_the_test(opkit, operator):
    edit(kernel_of(operator), "Add(yWide", "Sub(yWide")
    (operator / "tests/test_broken.py").write_text("import absent_module\n")
    broken, wrong = opkit("test", "--format", "json", "-k", "1003", status=1).json
    assert (broken["rule"], wrong["rule"]) == ("test-failed", "test-failed")
    assert broken["path"].endswith("tests/test_broken.py") and "absent_module" in broken["message"]
    assert wrong["path"].endswith("tests/test_twice.py") and "1003" in wrong["message"]
