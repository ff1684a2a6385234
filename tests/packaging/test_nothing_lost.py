"""Installing, removing and extracting spare all that no installer wrote."""

import os

import pytest

from opkit.packaging.format.package import write_tree
from tests.packaging.packages import cann_files, contents, run_file, sh, snapshot, vendor_folder

PLUGIN = "framework/onnx/libcust_onnx_parsers.so"
KERNEL = "op_impl/ai_core/tbe/acme_impl/dynamic/abs.cpp"


@pytest.fixture
def vendor(opkit, opp, tmp_path):
    opkit("install", vendor_folder(tmp_path / "old", extra={KERNEL: b"old", "op_api/include/gone.h": b""}))
    return opp / "vendors/acme"


def test_added_files_outlast_a_reinstall_and_an_uninstall(opkit, vendor, tmp_path):
    write_tree({PLUGIN: b"mine", "private/notes": b"mine"}, vendor)
    (vendor / "private").chmod(0o700)
    (vendor / "link").symlink_to("/nowhere")
    before = snapshot(vendor)
    mine = {vendor / name: before[vendor / name] for name in (PLUGIN, "private", "private/notes", "link")}
    assert PLUGIN in opkit("install", vendor_folder(tmp_path / "new")).out
    assert mine.items() <= snapshot(vendor).items() and not (vendor / "op_api/include/gone.h").exists()
    assert "not in the manifest" in opkit("inspect", vendor).out
    assert PLUGIN in opkit("uninstall", "acme").out
    assert snapshot(vendor).keys() == {*mine, vendor / "framework", vendor / "framework/onnx"}
    assert not (vendor.parent / "config.ini").exists()


@pytest.mark.parametrize("name", [KERNEL, "new.txt", "folder", "file/inside"])
def test_an_edit_or_a_file_in_the_way_is_named_in_a_refusal(opkit, vendor, tmp_path, name):
    write_tree({name: b"mine"}, vendor)
    newer = vendor_folder(
        tmp_path / "new", extra=dict.fromkeys((KERNEL, "new.txt", "folder/x", "file"), b"new")
    )
    before = snapshot(vendor)
    assert name in opkit("install", newer, status=1).err
    assert snapshot(vendor) == before
    opkit("install", newer, "--force")
    assert b"mine" not in contents(vendor).values()


def test_uninstalling_keeps_an_edited_file(opkit, vendor):
    write_tree({KERNEL: b"patched"}, vendor)
    sh(vendor / "scripts/uninstall.sh")
    assert contents(vendor) == {KERNEL: b"patched"}


def test_a_source_folder_that_looks_like_a_vendor_is_not_uninstalled(opkit, tmp_path):
    files = {KERNEL: b"mine", "src/a.cpp": b"mine", "op_api/include/a.h": b"mine"}
    write_tree(files, tmp_path / "vendors/acme")
    assert "no vendor is installed" in opkit("uninstall", "vendors/acme", status=1).err
    assert contents(tmp_path / "vendors/acme") == files


def test_of_a_vendor_from_canns_installer_only_its_own_kinds_of_file_go(opkit, opp, tmp_path):
    vendor = opp / "vendors/acme"
    files = {**cann_files(), PLUGIN: b"plugin", KERNEL: b"", "notes.txt": b"mine"}
    write_tree(files, vendor)
    opkit("install", vendor_folder(tmp_path))
    assert {PLUGIN, "notes.txt"} <= contents(vendor).keys() and KERNEL not in contents(vendor)
    write_tree(files, opp / "vendors/other")
    opkit("uninstall", "other")
    assert contents(opp / "vendors/other") == {"notes.txt": b"mine"}


def test_what_opkit_installs_of_canns_package_is_known_exactly(opkit, opp, tmp_path):
    write_tree({**cann_files(), "odd/file": b""}, tmp_path / "acme")
    opkit("install", tmp_path / "acme")
    write_tree({KERNEL: b"mine"}, opp / "vendors/acme")
    opkit("uninstall", "acme")
    assert contents(opp / "vendors/acme") == {KERNEL: b"mine"}


def test_all_is_on_the_disk_before_the_swap(opkit, vendor, tmp_path, monkeypatch):
    flushed, fsync = {}, os.fsync

    def record(descriptor):
        flushed[os.fstat(descriptor).st_ino] = (vendor / "new").exists()
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", record)
    opkit("install", vendor_folder(tmp_path / "new", extra={"new": b""}))
    assert {flushed[path.stat().st_ino] for path in (vendor, *vendor.rglob("*"))} == {False}
    assert all(flushed[path.stat().st_ino] for path in (vendor.parent, vendor.parent / "config.ini"))


@pytest.mark.parametrize("name", ["install.sh", "packages", "installer/__main__.py"])
def test_extracting_overwrites_nothing_of_the_users(tmp_path, name):
    write_tree({name: b"mine"}, tmp_path / "out")
    done = sh(run_file(tmp_path), "--noexec", f"--extract={tmp_path / 'out'}", status=1)
    assert name in done.stderr and contents(tmp_path / "out") == {name: b"mine"}


def test_extracting_again_replaces_only_the_earlier_extraction(tmp_path):
    out, extract = tmp_path / "o u t", ("--noexec", f"--extract={tmp_path / 'o u t'}")
    write_tree({"notes": b"mine"}, out)
    sh(run_file(tmp_path / "old", extra={"a b/旧": b""}), *extract)
    newer = run_file(tmp_path / "new", ops=("Abs", "Neg"), extra={"a b/新": b""})
    sh(newer, *extract)
    sh(newer, "--noexec", f"--extract={tmp_path / 'fresh'}")
    assert contents(out) == {**contents(tmp_path / "fresh"), "notes": b"mine"}
    sh(newer, *extract, LC_ALL="C")
    (out / "install.sh").write_text("edited")
    assert "install.sh" in sh(newer, *extract, status=1).stderr


@pytest.mark.parametrize("name", ["v1/files/thesis.tex", "v1/work/draft", "v1/README"])
def test_a_folder_that_opkit_never_made_is_no_cache(opkit, own_cache, name):
    write_tree({name: b"mine"}, own_cache)
    assert "opkit did not make" in opkit("cache", "prune", "--all", status=1).err
    assert contents(own_cache) == {name: b"mine"}


def test_pruning_spares_what_was_put_into_a_cache(opkit, own_cache):
    opkit("cache")
    files = {f"v1/{part}/mine": b"mine" for part in ("files", "results", "notes", "work")}
    write_tree(files, own_cache)
    opkit("cache", "prune", "--all")
    assert files.items() <= contents(own_cache).items()
