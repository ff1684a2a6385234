"""Each fault of CANN's own installer, and each reported failure that an installer can prevent."""

import json
import os
import shutil
import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opkit.model.errors import OpkitError
from opkit.model.vendors import VENDOR_NAME
from opkit.packaging.format import layout
from opkit.packaging.format.manifest import PackageKind, read_manifest
from opkit.packaging.format.package import write_tree
from opkit.packaging.install.operations import InstallOptions, install
from opkit.packaging.install.search_path import read_priority, write_priority
from tests.packaging.packages import (
    cann_files,
    contents,
    make_opp,
    package,
    run_file,
    sh,
    snapshot,
    vendor_folder,
)


@pytest.fixture
def run(tmp_path):
    return lambda **options: run_file(tmp_path / "dist", **options)


def operators(folder):
    return {operator.op_type for operator in read_manifest(folder).operators}


def test_an_upgrade_that_loses_operators_names_them_and_stops(opkit, opp, run):
    opkit("install", run(ops=("Abs", "Neg", "Sin")))
    before = snapshot(opp)
    assert "ascend910b: Neg, Sin" in sh(run(ops=("Abs", "Cos")), status=1).stderr
    assert snapshot(opp) == before
    assert "Neg, Sin" in sh(run(ops=("Abs", "Cos")), "--force").stderr
    assert operators(opp / "vendors/acme") == {"Abs", "Cos"}


def test_losing_a_unit_counts_as_losing_operators(opkit, opp, run):
    opkit("install", run(units=("ascend310p", "ascend910b")))
    assert "ascend310p: Abs" in opkit("install", run(), status=1).err


def test_operators_that_canns_installer_put_there_are_protected_too(opkit, opp, run):
    write_tree(cann_files(ops=("Neg",)), opp / "vendors/acme")
    assert "Neg" in opkit("install", run(), status=1).err


@pytest.mark.parametrize("name", ["notes.txt", layout.MANIFEST])
def test_a_folder_of_unknown_content_is_kept(opkit, opp, run, name):
    write_tree({name: b"mine"}, opp / "vendors/acme")
    assert "--force" in opkit("install", run(), status=1).err
    assert contents(opp / "vendors/acme") == {name: b"mine"}


def test_no_old_file_survives_an_upgrade(opkit, opp, run):
    opkit("install", run(extra={"old/kernel.o": b"old"}))
    opkit("install", run(ops=("Abs", "Neg")))
    assert not (opp / "vendors/acme/old").exists()
    assert sorted(os.listdir(opp / "vendors")) == ["acme", "config.ini"]
    opkit("inspect", opp / "vendors/acme")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("load_priority=acme-x\n", "load_priority=acme,acme-x\n"),
        ("load_priority=my_acme,acme,b", "load_priority=acme,my_acme,b\n"),
        ("load_priority=\n", "load_priority=acme\n"),
        ("", "load_priority=acme\n"),
        ("\ufeff# 注释\r\nload_priority = a, b\r\n", "load_priority=acme,a,b\n# 注释\n"),
    ],
)
def test_load_priority_is_edited_as_a_list(opkit, opp, run, before, after):
    (opp / "vendors/config.ini").write_bytes(before.encode())
    opkit("install", run())
    assert (opp / "vendors/config.ini").read_bytes() == after.encode()


@given(names=st.lists(st.from_regex(VENDOR_NAME, fullmatch=True), unique=True, max_size=4))
def test_any_priority_list_comes_back(tmp_path, names):
    write_priority(tmp_path, names)
    assert read_priority(tmp_path) == names


def test_other_vendors_and_the_mode_of_the_config_are_untouched(opkit, opp, run):
    other = vendor_folder(opp / "vendors", vendor="acme-x", ops=("Neg",))
    config = opp / "vendors/config.ini"
    config.write_text("load_priority=acme-x\n")
    config.chmod(0o664)
    before = snapshot(other), other.stat().st_mode, other.parent.stat().st_mode, config.stat().st_mode
    opkit("install", run())
    opkit("uninstall", "acme")
    assert (
        snapshot(other),
        other.stat().st_mode,
        other.parent.stat().st_mode,
        config.stat().st_mode,
    ) == before
    assert config.read_text() == "load_priority=acme-x\n"


@pytest.mark.parametrize("value", ["{}", "{}/", "{}:", "/elsewhere/vendors/b:{}"])
def test_a_vendor_folder_on_the_search_path_is_upgraded_in_place(
    opkit, opp, run, tmp_path, monkeypatch, value
):
    opkit("install", run(), "--install-path", "mine")
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", value.format(tmp_path / "mine/vendors/acme"))
    opkit("install", run(ops=("Abs", "Neg")))
    assert operators(tmp_path / "mine/vendors/acme") == {"Abs", "Neg"}
    assert os.listdir(tmp_path / "mine/vendors") == ["acme"]
    assert not (tmp_path / "mine/vendors/acme/vendors").exists()
    assert not os.listdir(opp / "vendors")


def test_reinstalling_after_sourcing_set_env(run, tmp_path):
    sh(run(), f"--install-path={tmp_path}")
    set_env = tmp_path / "vendors/acme" / layout.SET_ENV
    sh("-c", 'source "$0" && sh "$1"', set_env, run(ops=("Abs", "Neg")), shell="bash")
    assert os.listdir(tmp_path / "vendors") == ["acme"]
    assert operators(tmp_path / "vendors/acme") == {"Abs", "Neg"}


def test_a_root_in_the_variable_is_created(opkit, run, tmp_path, monkeypatch):
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", str(tmp_path / "new/root"))
    assert "set_env.bash" in opkit("install", run()).out
    assert operators(tmp_path / "new/root/vendors/acme") == {"Abs"}


def test_a_wheels_tree_is_left_alone_and_reported_as_hiding(opkit, opp, run, tmp_path, monkeypatch):
    in_wheel = vendor_folder(tmp_path / "site-packages/acme_ops/vendors")
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", str(in_wheel))
    before = snapshot(in_wheel)
    assert f"{in_wheel} comes first and hides Abs" in opkit("install", run()).err
    assert snapshot(in_wheel) == before
    assert operators(opp / "vendors/acme") == {"Abs"}


def test_without_a_target_nothing_is_guessed(opkit, run):
    assert "--install-path" in opkit("install", run(), status=1).err
    assert "colon" in opkit("install", run(), "--install-path", "a:b", status=2).err


def test_an_upgrade_honours_the_install_path_and_asks_nothing(opp, run, tmp_path):
    for ops in (("Abs",), ("Abs", "Neg")):
        sh(run(ops=ops), f"--install-path={tmp_path}/a b")
    assert operators(tmp_path / "a b/vendors/acme") == {"Abs", "Neg"}
    assert not os.listdir(opp / "vendors")


def test_the_uninstall_script_needs_no_config(opkit, run, tmp_path):
    opkit("install", run(), "--install-path", "a b")
    sh("uninstall.sh", cwd=tmp_path / "a b/vendors/acme/scripts")
    assert not os.listdir(tmp_path / "a b/vendors")


def test_uninstalling_the_last_vendor_leaves_no_empty_list(opkit, opp, run):
    opkit("install", run())
    assert "Did you mean acme?" in opkit("uninstall", "acne", status=1).err
    opkit("uninstall", opp / "vendors/acme")
    assert not os.listdir(opp / "vendors")


@pytest.mark.parametrize("path", ["cann/opp/built-in", "project/", "cann/opp/vendors/notes"])
def test_uninstall_removes_only_vendors(opkit, opp, tmp_path, path):
    write_tree({"project/op_api/aclnn_abs.cpp": b"", "cann/opp/vendors/notes/a.txt": b""}, tmp_path)
    before = snapshot(tmp_path)
    opkit("uninstall", path, status=1)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        ({"architecture": "riscv64"}, "built for riscv64 hosts"),
        ({"toolkit_version": "9.2.0"}, "CANN 9.2.0, newer than this 8.5.0"),
        ({"units": ("ascend310p",)}, "for ascend310p, and this machine has ascend910b"),
    ],
)
def test_a_package_for_another_machine_leaves_no_trace(opkit, opp, run, npu_smi, facts, message):
    npu_smi("Ascend 910B3")
    before = snapshot(opp)
    assert message in opkit("install", run(**facts), status=1).err
    assert snapshot(opp) == before
    assert message in opkit("install", run(**facts), "--force").err


@pytest.mark.parametrize(
    ("chip", "board", "status"),
    [("Ascend 910B4", "", 0), ("Ascend910", "9392", 1), ("Ascend 310P3", "", 1), ("Ascend 999", "", 0)],
)
def test_only_a_known_chip_of_another_unit_stops_an_install(opkit, opp, run, npu_smi, chip, board, status):
    npu_smi(chip, board)
    opkit("install", run(), "--dry-run", status=status)
    assert not os.listdir(opp / "vendors")


def test_a_version_that_graph_mode_skips_is_reported(opkit, run, tmp_path):
    make_opp(tmp_path / "new", version="9.1.0", accepted=">=9.0, <=9.1, 8.3")
    assert "graph mode skips" in opkit("install", run(), "--toolkit", "new").err
    assert not opkit("install", run(toolkit_version="8.3.RC1"), "--toolkit", "new").err


def test_a_manifest_that_names_only_the_release_is_judged_by_its_version_file(opkit, tmp_path):
    make_opp(tmp_path / "old", version="7.7.0.1.238", accepted=">=6.3, <=7.7")
    version = {layout.VERSION_INFO: b"custom_opp_compiler_version=7.7.0.1.238\n"}
    folder = vendor_folder(tmp_path, toolkit_version="8.1.RC1", extra=version)
    manifest = json.loads((folder / layout.MANIFEST).read_bytes())
    del manifest["compiler_version"]
    (folder / layout.MANIFEST).write_text(json.dumps(manifest))
    assert not opkit("install", folder, "--toolkit", "old").err
    make_opp(tmp_path / "older", version="7.6.0.1.220")
    error = opkit("install", folder, "--toolkit", "older", status=1).err
    assert "CANN 8.1.RC1 (compiler 7.7.0.1.238), newer than this 7.6.0.1.220" in error


def test_a_cpu_package_never_enters_canns_tree(opkit, opp, run, tmp_path, monkeypatch):
    path = run(kind=PackageKind.CPU)
    (tmp_path / "link").symlink_to(opp)
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", str(tmp_path / "listed/vendors/acme"))
    for root in ((), ("--install-path", opp), ("--install-path", "link"), ("--install-path", "listed")):
        assert "no NPU code" in opkit("install", path, "--force", *root, status=1).err
    monkeypatch.delenv("ASCEND_OPP_PATH")
    monkeypatch.delenv("ASCEND_HOME_PATH")
    opkit("install", path, "--install-path", opp, status=1)
    assert not os.listdir(opp / "vendors")


def test_a_source_package_is_finished_before_the_target_is_touched(tmp_path):
    source = vendor_folder(tmp_path, kind=PackageKind.SOURCE, architecture="noarch")
    options = InstallOptions(install_path=tmp_path / "root")

    def fail(*_):
        raise OpkitError("no toolkit")

    with pytest.raises(OpkitError, match="no toolkit"):
        install(source, options, fail)
    assert not (tmp_path / "root").exists()
    folder = install(source, options, lambda *_: package(extra={"built": b"1"}))
    assert read_manifest(folder).kind is PackageKind.CANN
    assert (folder / "built").exists()


def test_a_damaged_tree_is_not_installed(opkit, tmp_path):
    source = vendor_folder(tmp_path)
    (source / layout.VERSION_INFO).write_text("changed")
    assert (
        "version.info has changed"
        in opkit("install", source, "--install-path", "root", "--force", status=1).err
    )
    assert not (tmp_path / "root").exists()


@pytest.mark.parametrize(
    ("umask", "flags", "mode"),
    [(0o027, (), 0o750), (0o000, (), 0o755), (0o077, ("--install-for-all",), 0o755)],
)
def test_modes(opkit, run, tmp_path, umask, flags, mode):
    path = run()
    before = os.umask(umask)
    try:
        opkit("install", path, "--install-path", "root", *flags)
    finally:
        os.umask(before)
    for entry in (tmp_path / "root").rglob("*"):
        runs = entry.is_dir() or entry.suffix in (".sh", ".bash")
        assert stat.S_IMODE(entry.stat().st_mode) == (mode if runs else mode & 0o666), entry


@pytest.mark.parametrize("shell", ["bash", "sh"])
def test_set_env_adds_no_repeated_or_empty_entries(opkit, run, tmp_path, shell):
    opkit("install", run(), "--install-path", "it's $a [b]*")
    folder = tmp_path / "it's $a [b]*/vendors/acme"
    script = 'set -eu; . "$1"; . "$1"; printenv ASCEND_CUSTOM_OPP_PATH LD_LIBRARY_PATH'
    result = sh(
        "-c", script, "", folder / layout.SET_ENV, shell=shell, ASCEND_CUSTOM_OPP_PATH=f"/x:{folder}:"
    )
    assert result.stdout.splitlines() == [f"{folder}:/x", f"{folder}/op_api/lib"]


def test_set_env_follows_a_moved_vendor(opkit, run, tmp_path):
    opkit("install", run(), "--install-path", "before")
    shutil.move(tmp_path / "before", tmp_path / "after")
    script = f"source after/vendors/acme/{layout.SET_ENV}; printenv ASCEND_CUSTOM_OPP_PATH"
    assert sh("-c", script, cwd=tmp_path, shell="bash").stdout == f"{tmp_path}/after/vendors/acme\n"
