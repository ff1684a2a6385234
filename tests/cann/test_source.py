"""Source packages, and finishing them where opkit is not installed."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from opkit.model.errors import OpkitError
from opkit.packaging.format.layout import RECEIPT, WRITTEN_BY_INSTALLER
from opkit.plan.records import Plan
from tests.cann.projects import TBE, folder_tree, kernel, operator
from tests.trees import write_tree


@pytest.fixture
def install(tmp_path_factory):
    """Runs a package with a bare interpreter: OPKIT_TEST_PYTHON, such as a Python 3.9, else this one."""
    home = tmp_path_factory.mktemp("host")
    python = (
        os.environ.get("OPKIT_TEST_PYTHON") or shutil.which("python3.9", path=os.defpath) or sys.executable
    )
    write_tree(home, {"bin/python3": f'#!/bin/sh\nexec "{python}" -S "$@"\n'})
    (home / "bin/python3").chmod(0o755)

    def call(path, *arguments):
        environment = {**os.environ, "PATH": f"{home}/bin:{os.environ['PATH']}", "HOME": str(home)}
        environment["OPKIT_CACHE_DIR"] = str(home / "cache")
        command = ["sh", path, f"--install-path={home}/target", *arguments]
        return subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True)

    call.home = home
    return call


def test_without_a_toolkit_the_package_is_source_and_reproducible(project, package, opkit, own_cache):
    built = package()
    assert built.path.name == "customize-source-ascend910b-noarch.run"
    assert built.tree.keys() >= {
        f"{TBE}/config/ascend910b/aic-ascend910b-ops-info.json",
        f"{TBE}/customize_impl/ascendc/scale/factor.h",
        "source/host/nn/shift/op_host/shift_tiling.cpp",
        "source/plan.json",
    }
    assert len(json.loads(built.tree["source/kernels/ascend910b/scale_binary.json"])["op_list"]) == 2
    clone = shutil.copytree(project, project / ".clone")
    assert package("-C", clone).path.read_bytes() == built.path.read_bytes()
    assert "source package for ascend910b" in opkit("package").out.splitlines()[-1]
    assert os.listdir(own_cache) == []


def test_a_finished_source_package_equals_a_direct_build(any_toolkit, project, package, install):
    done = install(package("--toolchain", "source").path, "--jobs=2")
    assert done.returncode == 0, done.stderr
    installed = folder_tree(install.home / "target/vendors/customize")
    direct = package().tree
    assert installed.keys() - direct.keys() == set(WRITTEN_BY_INSTALLER) - {RECEIPT}
    assert {name: installed[name] for name in direct} == direct


def test_build_options_travel_with_the_package(double, project, package, install):
    options = ("--ops", "shift", "--sanitize")
    assert (
        install(package("--toolchain", "source", *options).path, "--quiet", "--binary-only").returncode == 0
    )
    manifest = install.home / "target/vendors/customize/opkit-manifest.json"
    tree = package(*options, "--binary-only").tree
    assert manifest.read_bytes() == tree["opkit-manifest.json"]
    assert not [name for name in tree if name.endswith((".cpp", ".py")) and tree[name]]


@pytest.mark.skipif(os.path.exists("/usr/local/Ascend"), reason="needs a machine without CANN")
def test_without_cann_the_install_fails_and_changes_nothing(project, package, install):
    done = install(package().path)
    assert done.returncode == 1 and "no CANN toolkit" in done.stderr and "Traceback" not in done.stderr
    assert os.listdir(install.home) == ["bin"]


def test_a_compile_failure_fails_the_install(double, project, package, install):
    write_tree(project, {"nn/shift/op_kernel/shift.cpp": kernel("shift", "#error no such luck")})
    done = install(package("--toolchain", "source", "--ops", "shift").path)
    assert done.returncode == 1 and "no such luck" in done.stderr and "SUCCESS" not in done.stdout
    assert " ascendc/shift/shift.cpp:2:" in done.stderr
    assert not (install.home / "target").exists()


def test_an_unknown_operator_is_refused_before_anything_is_built(project, opkit):
    assert "did you mean scale" in opkit("package", "--ops=shift,scal", status=2).err.lower()
    assert not (project / "dist").exists()


def test_split_by_category_writes_one_vendor_each(project, opkit):
    reports = opkit(
        "package", "--split-by", "category", "--vendor", "acme", "-o", "out", "--format", "json"
    ).json
    assert {item["vendor"]: [op["name"] for op in item["operators"]] for item in reports} == {
        "acme_math": ["scale"],
        "acme_nn": ["shift"],
    }
    assert len(os.listdir(project / "out")) == 2


def test_what_is_left_out_is_said(project, opkit):
    write_tree(project, operator("experimental/nn/trial"))
    assert "Left out trial on ascend910b: experimental" in opkit("package").out


@pytest.mark.parametrize(
    ("change", "is_same"),
    [
        ("notes.txt", True),
        ("nn/shift/op_host/shift_tiling.cpp", False),
        ("nn/shift/op_host/more_tiling.cpp", False),
        ("nn/shift/op_host/CMakeLists.txt", False),
        ("nn/shift/op_host/local_tiling.cpp", False),
    ],
)
def test_the_manifest_records_the_commit_only_of_an_unchanged_tree(project, package, change, is_same):
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "commit.gpgsign=false"]
    write_tree(project, {".gitattributes": "* filter=mark\n", ".gitignore": "local*\n"})
    for arguments in ("init -q", "add .", "commit -q -m First"):
        subprocess.run(git + arguments.split(), check=True)
    for setting in ("filter.mark.clean", "core.fsmonitor"):
        subprocess.run([*git, "config", setting, "touch ran; cat"], check=True)
    head = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    write_tree(project, {change: "\n"})
    os.utime(project / "nn/shift/op_kernel/shift.cpp", (1, 1))
    assert json.loads(package().tree["opkit-manifest.json"])["source_commit"] == (head if is_same else "")
    assert not (project / "ran").exists()


def test_a_key_ini_that_has_no_effect_is_reported(project, opkit):
    ini = "nn/shift/op_host/config/ascend910b/shift_simplified_key.ini"
    write_tree(project, {ini: "[Shift]\nDefault=1\n"})
    assert "warning[ini-ignored-key]" in opkit("package").err


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--toolchain", "cann"], 1, "no CANN toolkit was found"),
        (["--toolkit", "."], 1, "holds no CANN toolkit"),
        (["--format", "wheel"], 2, "cannot hold a source package"),
        (["--host-arch", "aarch64"], 2, "built by the machine that installs it"),
        (["--binary-only"], 2, "holds all of the sources"),
        (["--binary-only", "--toolchain", "source"], 2, "holds all of the sources"),
        (["--no-tls"], 2, "need --scheduler"),
    ],
)
def test_calls_that_cannot_be_honoured(project, opkit, arguments, status, message):
    assert message in opkit("package", *arguments, status=status).err


def test_a_build_opens_no_socket(double, project, package, monkeypatch):
    monkeypatch.delattr("socket.socket")
    assert [package("--toolchain", kind).report["kind"] for kind in ("source", "cann")] == ["source", "cann"]


def test_a_plan_from_a_newer_opkit_is_refused_by_name():
    with pytest.raises(OpkitError, match="a newer opkit"):
        Plan.from_json('{"format_version":3,"plan":{"record":"Plan","new":1}}', Path)
