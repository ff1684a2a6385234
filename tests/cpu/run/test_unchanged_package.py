"""An unchanged cpu package comes from the cache whole, and never when something differs."""

import hashlib
import os
from pathlib import Path

import pytest

from opkit.api.loading import load
from opkit.cpu.compile.toolchain import CpuToolchain


@pytest.fixture
def package(opkit):
    opkit("new", "twice", "--expr", "y = x * 2", "--dtype", "float32")

    def build(*arguments):
        (summary,) = opkit("package", "--toolchain", "cpu", "--format", "json", *arguments).json
        return summary, Path(summary["path"]).read_bytes()

    return build


def test_nothing_is_planned_again(package, monkeypatch):
    first, content = package()
    os.remove(first["path"])
    monkeypatch.delattr(CpuToolchain, "targets")
    second, same = package()
    assert same == content
    assert os.access(second["path"], os.X_OK)
    assert (second["ran"], second["cached"]) == ([], first["cached"] + len(first["ran"]))


def test_each_difference_is_built(package, monkeypatch, tmp_path):
    seen = [package()[1], package("--vendor", "other")[1]]
    with monkeypatch.context() as patch:
        patch.setenv("SOURCE_DATE_EPOCH", "1700000000")
        seen.append(package()[1])
    kernel = tmp_path / "custom/twice/op_kernel/twice.h"
    kernel.write_text(kernel.read_text().replace("Muls(", "Adds("))
    summary, content = package()
    assert len({*seen, content}) == 4
    assert load(summary["path"], op="twice")([5.0]).tolist() == [7.0]


def test_a_damaged_copy_is_not_served(package):
    content = package()[1]
    (cached,) = Path(os.environ["OPKIT_CACHE_DIR"]).glob(f"*/files/{hashlib.sha256(content).hexdigest()}")
    cached.chmod(0o600)
    cached.write_bytes(content[::-1])
    assert package()[1] == content
