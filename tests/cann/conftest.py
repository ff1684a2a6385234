import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

from opkit.cann import toolkit as discovery
from tests.cann.projects import HOST, package_tree, two_operators
from tests.doubles.toolkit import LAYOUTS, add_libraries, calls, make_toolkit
from tests.trees import write_tree


@pytest.fixture(scope="session")
def doubles(tmp_path_factory):
    return {layout: make_toolkit(tmp_path_factory.mktemp("Ascend"), layout) for layout in LAYOUTS}


@pytest.fixture
def double(doubles, monkeypatch):
    """The newer layout, found through the environment."""
    monkeypatch.setenv("ASCEND_HOME_PATH", str(doubles["8.5"]))
    calls(doubles["8.5"])
    return doubles["8.5"]


@pytest.fixture(params=LAYOUTS)
def any_double(request, doubles, monkeypatch):
    monkeypatch.setenv("ASCEND_HOME_PATH", str(doubles[request.param]))
    calls(doubles[request.param])
    return doubles[request.param]


@pytest.fixture
def cross_toolkit(any_double):
    """With the stubs of aarch64 hosts."""
    compiler = "aarch64-linux-gnu-g++"
    if HOST != "x86_64" or not shutil.which(compiler):
        pytest.skip("needs a cross compiler")
    stubs = any_double / "x86_64-linux/devlib/linux/aarch64"
    if not stubs.exists():
        add_libraries(stubs, compiler)
    return any_double


@pytest.fixture(params=[*LAYOUTS, pytest.param("real", marks=pytest.mark.cann)])
def any_toolkit(request, doubles, isolated_environment, monkeypatch):
    if request.param != "real":
        monkeypatch.setenv("ASCEND_HOME_PATH", str(doubles[request.param]))
        return doubles[request.param]
    for name, value in isolated_environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(discovery, "DEFAULT_BASES", REAL_BASES)
    root = (discovery.find_toolkit() or pytest.skip("needs a CANN toolkit")).root
    monkeypatch.setenv("ASCEND_HOME_PATH", str(root))
    return root


REAL_BASES = discovery.DEFAULT_BASES


@pytest.fixture(autouse=True)
def no_default_toolkit(monkeypatch):
    monkeypatch.setattr(discovery, "DEFAULT_BASES", ())


@pytest.fixture
def project(tmp_path):
    return write_tree(tmp_path, two_operators())


class Built(NamedTuple):
    path: Path
    reasons: dict
    report: dict

    @property
    def tree(self):
        return package_tree(self.path)

    def ran(self, verb):
        return sorted(name for name in self.reasons if name.startswith(verb))


@pytest.fixture
def package(opkit):
    def call(*arguments):
        (report,) = opkit("package", "--format", "json", *arguments).json
        return Built(Path(report["path"]), {item["action"]: item["reason"] for item in report["ran"]}, report)

    return call
