import gzip
import os
import random
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opkit.model.cann_folders import host_architecture
from opkit.model.errors import OpkitError
from opkit.model.vendors import check_vendor_name
from opkit.packaging.format import carried, layout
from opkit.packaging.format.compression import gzip_chunks
from opkit.packaging.format.manifest import PackageKind
from opkit.packaging.format.package import seal
from opkit.packaging.format.run_file import write_run
from opkit.packaging.format.unpack import opened
from tests.packaging.packages import contents, package, run_file, sh

NOISE = random.Random(0).randbytes(300_000)
SHELLS = [shell for shell in ("sh", "bash", "zsh") if shutil.which(shell)]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return run_file(tmp_path_factory.mktemp("a 包's $x"))


def test_the_name_states_kind_units_and_architecture(tmp_path):
    path = run_file(tmp_path, units=("ascend910b", "ascend310p"))
    assert path.name == f"acme-cann-ascend910b+ascend310p-{host_architecture()}.run"
    assert os.access(path, os.X_OK)


def test_the_bytes_depend_only_on_names_and_content(tmp_path):
    source = tmp_path / "b.txt"
    source.write_bytes(b"b")
    source.chmod(0o700)
    first = run_file(tmp_path / "1", extra={"a.txt": b"a", "b.txt": source})
    second = run_file(tmp_path / "2", extra={"b.txt": b"b", "a.txt": b"a"})
    assert first.read_bytes() == second.read_bytes()


@settings(max_examples=8)
@given(st.lists(st.integers(0, 4 * len(NOISE)) | st.sampled_from([0, 512 * 1024]), max_size=3))
def test_gzip_does_not_depend_on_threads_or_chunks(sizes):
    chunks = [((NOISE[:9000] + b"text ") * 140)[:size] for size in sizes]
    packed = b"".join(gzip_chunks(chunks, threads=1))
    assert packed == b"".join(gzip_chunks([b"".join(chunks)], threads=5))
    assert gzip.decompress(packed) == b"".join(chunks)


@settings(max_examples=20)
@given(
    st.dictionaries(
        st.text(st.characters(exclude_characters="/\0", exclude_categories=["Cs"]), max_size=50),
        st.binary(max_size=600) | st.just(NOISE[:9000]),
        max_size=5,
    )
)
def test_any_files_come_back(files):
    made = package(extra={f"{'d' * 60}/f{name}": content for name, content in files.items()})
    with tempfile.TemporaryDirectory() as folder, opened(write_run(made, Path(folder))) as (vendor,):
        assert contents(vendor) == made.files


def test_equal_files_are_stored_once_and_installed_apart(tmp_path):
    path = run_file(tmp_path, extra={"a.bin": NOISE, "b.bin": NOISE})
    assert path.stat().st_size < 1.5 * len(NOISE)
    sh(path, f"--install-path={tmp_path}")
    first, second = tmp_path / "vendors/acme/a.bin", tmp_path / "vendors/acme/b.bin"
    assert first.read_bytes() == second.read_bytes() == NOISE
    assert not first.samefile(second)


def test_a_failed_write_keeps_the_earlier_package(tmp_path):
    (tmp_path / "gone").write_bytes(b"x")
    before = run_file(tmp_path / "dist").read_bytes()
    made = package(extra={"gone": tmp_path / "gone"})
    (tmp_path / "gone").unlink()
    with pytest.raises(FileNotFoundError):
        write_run(made, tmp_path / "dist")
    assert list(contents(tmp_path / "dist").values()) == [before]


@pytest.mark.parametrize("name", ["../x", "/x", "a//b", "a/./b", ""])
def test_a_name_cannot_leave_the_vendor(name):
    with pytest.raises(OpkitError, match="cannot hold"):
        seal(package().manifest, {name: b""})


@pytest.mark.parametrize("vendor", ["a,b", "a:b", "../a", ".a", "a b", "$(x)", "config.ini", ""])
def test_vendor_names_that_cann_cannot_list(vendor):
    with pytest.raises(OpkitError, match="cannot be a vendor's name"):
        check_vendor_name(vendor)


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("folder", ["new/out 目录", "-x"])
def test_extracting_needs_only_tar_and_gzip(run, tmp_path, shell, folder):
    (tmp_path / "bin").mkdir()
    for tool in ("tar", "gzip"):
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    arguments = (os.path.relpath(run, tmp_path), "--noexec", f"--extract={folder}")
    sh(*arguments, cwd=tmp_path, shell=shutil.which(shell), PATH=tmp_path / "bin", LC_ALL="C")
    assert contents(tmp_path / folder / "packages/vendors/acme") == package().files


def test_the_flags_that_install_nothing(run):
    assert "--install-path=DIR" in sh(run, "--help").stdout
    assert "cann package for ascend910b" in sh(run, "--info").stdout
    assert "packages/vendors/acme/version.info" in sh(run, "--list").stdout
    assert "good" in sh(run, "--check").stdout
    assert "8.5.0" in sh(run, "--tar", "xOf", "packages/vendors/acme/version.info").stdout
    assert "--instal-path" in sh(run, "--instal-path=x", status=2).stderr
    assert "needs a folder" in sh(run, "--noexec", "--extract=", status=2).stderr
    assert "expected a folder" in sh(run, "--install-path=", status=2).stderr


def test_install_uninstall_and_leave_nothing_behind(run, tmp_path):
    (tmp_path / "tmp").mkdir()
    environment = {"cwd": tmp_path, "TMPDIR": tmp_path / "tmp", "HOME": tmp_path, "LC_ALL": "C"}
    assert sh(run, "--quiet", "--install-path=~/安装 dir", **environment).stdout == "SUCCESS\n"
    assert contents(tmp_path / "安装 dir/vendors/acme").items() >= package().files.items()
    sh(run, "--uninstall", "--install-path", "安装 dir", **environment)
    assert not contents(tmp_path)


@pytest.mark.parametrize("keep", [200, 1500, -5000, -1])
def test_a_file_cut_short_does_nothing(run, tmp_path, keep):
    (tmp_path / "cut.run").write_bytes(run.read_bytes()[:keep])
    result = sh("cut.run", "--extract=out", "--install-path=out", cwd=tmp_path, status=None)
    assert result.returncode
    assert not (tmp_path / "out").exists()


def test_text_in_the_manifest_is_not_run(tmp_path):
    path = run_file(tmp_path, architecture="'$(touch ran)\n`touch ran`@SKIP@")
    assert "$(touch ran)" in sh(path, "--info", cwd=tmp_path).stdout
    sh(path, "--noexec", "--extract=out", cwd=tmp_path)
    assert not (tmp_path / "ran").exists()


def test_an_old_python_is_named(run, tmp_path):
    sh(run, "--noexec", f"--extract={tmp_path}")
    (tmp_path / "dirname").symlink_to(shutil.which("dirname"))
    result = sh(
        tmp_path / "install.sh", shell=shutil.which("sh"), PATH=tmp_path, OPKIT_PYTHON="/bin/false", status=1
    )
    assert "needs Python 3.9" in result.stderr


def test_the_installer_runs_on_python_3_9(run, tmp_path):
    pythons = [*Path.home().glob(".pyenv/versions/3.9.*/bin/python"), *Path("/usr/bin").glob("python3.9")]
    if not pythons:
        pytest.skip("needs Python 3.9")
    for _ in ("install", "upgrade"):
        sh(run, f"--install-path={tmp_path}", OPKIT_PYTHON=pythons[0])
    sh(tmp_path / "vendors/acme/scripts/uninstall.sh", OPKIT_PYTHON=pythons[0])
    assert not contents(tmp_path)


def test_a_carried_program_needs_nothing_else(tmp_path):
    from opkit.packaging.format.package import write_tree

    files = carried.program(carried.INSTALLER)
    assert not any(
        name.startswith(("opkit/actions", "opkit/cann", "opkit/cli", "opkit/read")) for name in files
    )
    write_tree(files, tmp_path)
    assert "--install-path" in sh("-I", "-S", tmp_path, "--help", shell=sys.executable).stdout


def test_a_cpu_package_installs_without_a_search_path_script(tmp_path):
    sh(run_file(tmp_path, kind=PackageKind.CPU), f"--install-path={tmp_path}")
    assert (tmp_path / "vendors/acme" / layout.MANIFEST).exists()
    assert not (tmp_path / "vendors/acme" / layout.SET_ENV).exists()
