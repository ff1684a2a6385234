"""No package, however broken, gives a traceback or writes outside its folder."""

import gzip
import json
import os
import shutil
import tarfile
import tempfile
import zlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opkit.model.errors import OpkitError
from opkit.model.limits import MAX_INDEX_VALUES
from opkit.packaging.doctor.inspection import inspect_vendor
from opkit.packaging.format import extraction, layout
from opkit.packaging.format.package import write_tree
from opkit.packaging.format.unpack import opened, unpack
from opkit.packaging.format.wheel import write_wheel
from tests.packaging.packages import (
    cann_files,
    contents,
    makeself_file,
    package,
    run_file,
    tar_member,
    wheel_like,
)

VENDOR = "packages/vendors/acme"
END = bytes(1024)
JSON_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.sampled_from(["", "../..", "/", "\0", "\ud800", "x" * 5000]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["", "name", "\0"]), inner, max_size=2)
    ),
    max_leaves=3,
)


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    return {"run": run_file(folder).read_bytes(), "wheel": write_wheel(package(), folder).read_bytes()}


@given(form=st.sampled_from(["run", "wheel"]), place=st.floats(0, 0.99999), bit=st.integers(0, 8))
def test_damage_is_refused_or_harmless(originals, tmp_path, form, place, bit):
    data = bytearray(originals[form])
    position = int(place * len(data))
    if bit == 8:
        del data[position:]
    else:
        data[position] ^= 1 << bit
    (tmp_path / "damaged").write_bytes(data)
    try:
        with opened(tmp_path / "damaged") as (vendor,):
            assert contents(vendor) == package().files
    except OpkitError as error:
        assert "damaged" in error.message


def replace_somewhere(data, document):
    if not document or not isinstance(document, (dict, list)) or data.draw(st.integers(0, 5)) == 0:
        return data.draw(JSON_VALUES)
    key = data.draw(st.sampled_from(list(document) if isinstance(document, dict) else range(len(document))))
    document[key] = replace_somewhere(data, document[key])
    return document


@pytest.mark.parametrize("files", [package().files, cann_files()], ids=["opkit", "cann"])
@given(data=st.data())
def test_any_json_in_any_place_is_reported(opkit, files, data):
    name = data.draw(st.sampled_from(sorted(name for name in files if name.endswith(".json"))))
    changed = json.dumps(replace_somewhere(data, json.loads(files[name]))).encode()
    with tempfile.TemporaryDirectory() as folder:
        write_tree({**files, name: changed}, Path(folder, "acme"))
        assert opkit("inspect", folder, "--combinations", status=None).status in (0, 1)
        assert opkit("install", folder, "--install-path", folder, "--dry-run", status=None).status in (
            0,
            1,
            2,
        )


@pytest.mark.parametrize(
    "members",
    [
        [tar_member("../outside", b"x")],
        [tar_member("a/../../outside", b"x")],
        [tar_member("/outside", b"x")],
        [tar_member("../outside", type=tarfile.DIRTYPE)],
        [tar_member("link", type=tarfile.SYMTYPE, linkname=".."), tar_member("link/outside", b"x")],
        [tar_member(f"{VENDOR}/link", type=tarfile.SYMTYPE, linkname="../../../../private")],
        [tar_member(f"{VENDOR}/link", type=tarfile.LNKTYPE, linkname="../private")],
        [tar_member("loop", type=tarfile.SYMTYPE, linkname="loop")],
        [tar_member("pipe", type=tarfile.FIFOTYPE)],
        [tar_member("twice", b"1"), tar_member("twice", b"2")],
        [tar_member("file", b"1"), tar_member("file/below", b"2")],
        [tar_member("a/" * 2000 + "deep")],
        [tar_member("name", type=tarfile.GNUTYPE_LONGNAME, size=2**33)],
        [tar_member("name", b"x", type=tarfile.GNUTYPE_LONGNAME)] * 3000,
        [tar_member("huge", size=2**35)],
    ],
)
def test_an_archive_stays_inside_its_folder(tmp_path, members):
    (tmp_path / "private").write_text("private")
    archive = gzip.compress(b"".join([tar_member(f"{VENDOR}/op_impl/a"), *members, END]))
    with pytest.raises(OpkitError, match="cannot unpack"):
        unpack(makeself_file(tmp_path / "a.run", archive), tmp_path / "out")
    assert sorted(os.listdir(tmp_path)) == ["a.run", "out", "private"]
    assert b"private" not in contents(tmp_path / "out").values()


def test_a_wheel_stays_inside_its_folder(tmp_path):
    (tmp_path / "a.whl").write_bytes(wheel_like({"vendors/a/../../../outside": b"x"}))
    with pytest.raises(OpkitError, match="cannot hold"):
        unpack(tmp_path / "a.whl", tmp_path / "out")
    assert list(contents(tmp_path)) == ["a.whl"]


def test_a_decompression_bomb_is_stopped_early(tmp_path, monkeypatch):
    monkeypatch.setattr(extraction, "FREE_EXPANSION_BYTES", 2**20)
    compressor = zlib.compressobj(wbits=31)
    parts = [compressor.compress(part) for part in (tar_member("zeros", size=2**25), bytes(2**25), END)]
    with pytest.raises(OpkitError, match="expands more than"):
        unpack(makeself_file(tmp_path / "a.run", b"".join(parts) + compressor.flush()), tmp_path / "out")
    assert (tmp_path / "out/zeros").stat().st_size < 2**24


def test_too_many_members(tmp_path, monkeypatch):
    monkeypatch.setattr(extraction, "MAX_ARCHIVE_MEMBERS", 3)
    with pytest.raises(OpkitError, match="more than 3 members"):
        unpack(run_file(tmp_path), tmp_path / "out")


def test_too_many_json_values_are_reported_by_the_packages_name(opkit, tmp_path):
    manifest = tar_member(f"{VENDOR}/{layout.MANIFEST}", b"[" + b"[]," * (MAX_INDEX_VALUES // 2) + b"0]")
    makeself_file(tmp_path / "a.run", manifest + END)
    assert f"a.run: {VENDOR}/{layout.MANIFEST} has more than" in opkit("inspect", "a.run", status=1).err


def test_without_a_checksum_in_the_header_gzips_own_is_checked(tmp_path):
    archive = bytearray(gzip.compress(tar_member(f"{VENDOR}/op_impl/a") + END))
    assert unpack(makeself_file(tmp_path / "a.run", archive, checksum="0" * 64), tmp_path / "whole")
    archive[-6] ^= 1
    with pytest.raises(OpkitError, match="CRC"):
        unpack(makeself_file(tmp_path / "a.run", archive, checksum="0" * 64), tmp_path / "damaged")


def test_newer_formats_ask_for_an_upgrade(opkit, originals, tmp_path):
    (tmp_path / "a.run").write_bytes(originals["run"].replace(b"format 1.", b"format 2.", 1))
    assert "upgrade opkit" in opkit("inspect", "a.run", status=1).err
    write_tree({layout.MANIFEST: b'{"format_version": 2}'}, tmp_path / "acme")
    assert "Upgrade opkit" in opkit("inspect", "acme", status=1).err


def test_link_loops_and_pipes_in_a_folder_are_findings(tmp_path):
    write_tree(package().files, tmp_path)
    (tmp_path / "loop.so").symlink_to("loop.so")
    (tmp_path / layout.VERSION_INFO).unlink()
    os.mkfifo(tmp_path / layout.VERSION_INFO)
    shutil.rmtree(tmp_path / layout.OPS_INFO)
    (tmp_path / layout.OPS_INFO).symlink_to("config")
    messages = {problem.message for problem in inspect_vendor(tmp_path).problems}
    assert {"version.info is missing", "loop.so is not in the manifest"} <= messages
