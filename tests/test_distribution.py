"""The wheel holds all that the checkout does, and works on its own."""

import os
import subprocess
import sys
import zipfile

import pytest

from tests.trees import REPOSITORY


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The wheel, built by way of the sdist, and unpacked."""
    folder = tmp_path_factory.mktemp("wheel")
    command = [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, REPOSITORY]
    subprocess.run(command, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("ascend_opkit-*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def files(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder) for path in paths}


@pytest.mark.parametrize("name", ["opkit", "cookiecutters", "schemas"])
def test_no_file_is_left_out(site, name):
    inside = site / "opkit" / ("" if name == "opkit" else name)
    assert files(REPOSITORY / name) - files(inside) == set()


def test_the_main_job_gives_the_same_bytes_from_the_wheel_and_the_checkout(site, tmp_path):
    packages = []
    for name, source in (("wheel", site), ("项目 checkout", REPOSITORY)):
        folder = tmp_path / name
        folder.mkdir()
        environment = {**os.environ, "PYTHONPATH": str(source), "LC_ALL": "C"}
        for arguments in ("new my_op", "validate", "package --compute-unit ascend910b --toolchain source"):
            command = [sys.executable, "-m", "opkit", *arguments.split()]
            subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
        packages += [path.read_bytes() for path in folder.glob("dist/*.run")]
    assert len(packages) == 2
    assert packages[0] == packages[1]
