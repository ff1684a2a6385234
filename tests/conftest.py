import json
import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from opkit.cli.app import run
from tests.doubles.npu import copy_toolkit, make_npu_toolkit

settings.register_profile(
    "opkit",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=HealthCheck,
)
settings.load_profile("opkit")


def pytest_addoption(parser):
    parser.addoption("--upstream", type=Path, help="folder of checkouts: ops-math, ops-nn, ops-cv, ...")
    parser.addoption(
        "--shared-data", type=Path, help="folder of reference data: ops-info/, real-package/, ..."
    )
    parser.addoption("--histories", type=Path, help="folder of the upstream git repositories")
    parser.addoption("--torch-npu", type=Path, help="the folder torch_npu/ of its unpacked wheel")
    parser.addoption("--scratch-peer", type=Path, help="cpu/native/scratch_points.cpp, built against CANN")


def _folder_option(name):
    @pytest.fixture(scope="session")
    def fixture(request):
        return (request.config.getoption(name) or pytest.skip(f"needs {name}")).resolve()

    return fixture


upstream = _folder_option("--upstream")
shared_data = _folder_option("--shared-data")
histories = _folder_option("--histories")
real_torch_npu = _folder_option("--torch-npu")
scratch_peer = _folder_option("--scratch-peer")


@pytest.fixture(scope="session", autouse=True)
def isolated_environment(tmp_path_factory):
    """Tests share one cache of their own, and see no CANN that they did not set up."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    hidden = {name: value for name, value in os.environ.items() if name.startswith("ASCEND_")}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPKIT_CACHE_DIR", os.environ.get("OPKIT_TEST_CACHE_DIR", str(base / "cache")))
        for name in hidden:
            patch.delenv(name)
        patch.delenv("OPKIT_CHECKOUTS", raising=False)
        yield hidden


@pytest.fixture
def own_cache(tmp_path_factory, monkeypatch):
    """For a test that must start cold, or that damages the cache."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("OPKIT_CACHE_DIR", str(folder))
    return folder


@pytest.fixture(scope="session")
def npu_toolkit(tmp_path_factory):
    return make_npu_toolkit(tmp_path_factory.mktemp("cann"))


@pytest.fixture
def toolkit(npu_toolkit, tmp_path, monkeypatch):
    """A toolkit with an NPU, and a cache, that the test may change."""
    root = copy_toolkit(npu_toolkit, tmp_path / "Ascend/cann")
    monkeypatch.setenv("ASCEND_HOME_PATH", str(root))
    monkeypatch.setenv("OPKIT_CACHE_DIR", str(tmp_path / "cache"))
    return root


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def opkit(tmp_path, monkeypatch, capfd):
    """Runs the command line in this process, in `tmp_path`, and checks the exit status unless it is None."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments, status=0):
        capfd.readouterr()
        result = Result(run([str(argument) for argument in arguments]), *capfd.readouterr())
        assert status is None or result.status == status, result.out + result.err
        return result

    return call
