import shutil
from pathlib import Path

import pytest

import opkit as api

OPERATORS = Path(__file__).parent / "operators"
collect_ignore = ["operators"]


@pytest.fixture(scope="session")
def faulty():
    return api.load(OPERATORS / "math/faulty")


@pytest.fixture(scope="session")
def gather_sum():
    return api.load(OPERATORS / "math/gather_sum")


@pytest.fixture(scope="session")
def scale():
    return api.load(OPERATORS / "math/scale")


@pytest.fixture
def project(tmp_path):
    """A copy to edit. The cache still serves it, since keys hold no paths."""
    return Path(shutil.copytree(OPERATORS, tmp_path / "算子 tree"))


@pytest.fixture
def edit(project):
    def replace(name, old, new):
        path = project / name
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new), encoding="utf-8")

    return replace
