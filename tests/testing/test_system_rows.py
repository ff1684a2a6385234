"""`opkit test --st`."""

import pytest

HEADER = "testcase_name,op_name,input_shapes,input_dtypes,output_shapes,output_dtypes,attributes,is_enabled\n"
ROW = """{},scaled,"((3, 50),)","('float32',)","((3, 50),)","('float32',)","{{'alpha': 2.5}}",{}\n"""
GOLDEN = """\
__golden__ = {{"kernel": {{"scaled": "expected"}}}}

def expected(x, *, alpha, **facts):
    assert facts["input_dtypes"] == ("float32",)
    return {}
"""
COMMAND = ("test", "scaled", "--st")


@pytest.fixture
def tests(opkit, tmp_path):
    opkit("new", "scaled", "--expr", "y = x * alpha", "--dtype", "float32", "--compute-unit", "ascend950")
    folder = next(tmp_path.rglob("op_kernel")).parent / "tests"
    for name in ("st/arch35", "assets"):
        (folder / name).mkdir(parents=True)
    (folder / "st/arch35/rows.csv").write_text(HEADER + ROW.format("on", True) + ROW.format("off", False))
    (folder / "assets/golden.py").write_text(GOLDEN.format("x * alpha"))
    return folder


def test_enabled_rows_run_however_the_file_was_saved(opkit, tests):
    rows = tests / "st/arch35/rows.csv"
    rows.write_bytes(rows.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert "1 passed" in opkit(*COMMAND).out
    assert not list(tests.rglob("__pycache__"))


@pytest.mark.parametrize(("result", "message"), [("x * 2", "y differs"), ("None", "nothing was compared")])
def test_a_golden_that_disagrees_or_says_nothing_fails(opkit, tests, result, message):
    (tests / "assets/golden.py").write_text(GOLDEN.format(result))
    assert message in opkit(*COMMAND, status=1).out


def test_a_bad_cell_has_its_line(opkit, tests):
    (tests / "st/arch35/rows.csv").write_text(HEADER + ROW.format("on", True).replace("2.5}", "open('x')}"))
    assert "rows.csv:2:1: attributes is no Python literal" in opkit(*COMMAND, status=1).out


def test_rows_of_another_architecture_are_none(opkit, tests):
    (tests / "st/arch35").rename(tests / "st/arch22")
    assert "has no rows for ascend950" in opkit(*COMMAND, status=1).err


def test_a_missing_golden_is_named(opkit, tests):
    (tests / "assets/golden.py").unlink()
    assert "golden.py is missing" in opkit(*COMMAND, status=1).err
