"""Installs that are killed, run out of space, overlap, or have no privileges."""

import errno
import itertools
import os
import shutil
import signal
import sys
import tempfile
import traceback
from pathlib import Path

import pytest

from opkit.model.resources import PACKAGE
from opkit.packaging.format import carried
from opkit.packaging.format.package import write_tree
from opkit.packaging.install import swap
from opkit.packaging.install.operations import InstallOptions, install, uninstall
from opkit.packaging.install.search_path import read_priority
from tests.packaging.packages import cann_files, contents, vendor_folder

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

OPTIONS = InstallOptions(quiet=True)
CHANGES = {"open", "os.chmod", "os.mkdir", "os.remove", "os.rename", "os.rmdir", "ctypes.dlopen"}
NOBODY = 65534


def start(function):
    if pid := os.fork():
        return pid
    try:
        function()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def wait(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def killed_at(step, function):
    """Whether the function got as far as its change to the file system with that number."""
    steps = itertools.count()

    def hook(event, arguments):
        reads = event == "open" and not arguments[2] & os.O_CREAT
        if event in CHANGES and not reads and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    status = wait(start(lambda: (sys.addaudithook(hook), function())))
    assert status in (0, -signal.SIGKILL)
    return bool(status)


@pytest.fixture(autouse=True)
def small_uninstaller(monkeypatch, tmp_path):
    """Compressing the real one would take most of these tests' time."""
    monkeypatch.setattr(carried, "program", lambda entry: {})
    # A killed process cannot remove its temporary folder.
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


@pytest.fixture
def versions(tmp_path, opp):
    """Two sources, each with what it installs. The second is left installed."""
    (opp / "vendors/config.ini").write_text("load_priority=other\n")
    sources = [vendor_folder(tmp_path / mark, extra={mark: b""}) for mark in ("new", "old")]
    return [(source, contents(install(source, OPTIONS))) for source in sources]


@pytest.mark.parametrize("can_exchange", [True, False])
def test_a_killed_upgrade_leaves_one_whole_vendor(opp, versions, monkeypatch, can_exchange):
    (new_source, new), (old_source, old) = versions
    folder = opp / "vendors/acme"
    if not can_exchange:
        monkeypatch.setattr(swap, "_exchange", lambda *_: False)
    elif not swap._exchange(new_source, old_source) or not swap._exchange(new_source, old_source):
        pytest.skip("this file system cannot exchange folders")
    outcomes = []
    while killed_at(len(outcomes), lambda: install(new_source, OPTIONS)):
        if not can_exchange and not folder.exists():
            with swap.exclusive(folder):
                assert contents(folder) == old
        assert contents(folder) in (old, new)
        assert read_priority(folder.parent) == ["acme", "other"]
        outcomes.append(contents(folder) == new)
        install(old_source, OPTIONS)
        assert sorted(os.listdir(folder.parent)) == ["acme", "config.ini"]
    assert contents(folder) == new
    assert outcomes == sorted(outcomes) and outcomes.count(False) > 10 and outcomes.count(True) > 10


def test_a_killed_uninstall_leaves_all_or_nothing(opp, versions):
    source, whole = versions[1]
    folder = opp / "vendors/acme"
    step = 0
    while killed_at(step, lambda: uninstall(folder, OPTIONS)):
        assert contents(folder) == whole if folder.exists() else read_priority(folder.parent) == ["other"]
        install(source, OPTIONS)
        step += 1
    assert step > 10 and not folder.exists()


def test_a_full_disk_keeps_the_old_vendor(opp, versions, monkeypatch):
    def full(source, target):
        Path(target).touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shutil, "copyfile", full)
    with pytest.raises(OSError, match="No space"):
        install(versions[0][0], OPTIONS)
    assert contents(opp / "vendors/acme") == versions[1][1]
    assert sorted(os.listdir(opp / "vendors")) == ["acme", "config.ini"]


def test_installs_at_the_same_time_are_all_registered(opp, tmp_path):
    sources = [vendor_folder(tmp_path, vendor=f"v{number}", ops=(f"Op{number}",)) for number in range(6)]
    processes = [start(lambda source=source: install(source, OPTIONS)) for source in sources * 2]
    assert {wait(pid) for pid in processes} == {0}
    assert sorted(read_priority(opp / "vendors")) == [source.name for source in sources]


def test_a_user_without_privileges_can_replace_and_delete_an_install(monkeypatch):
    def as_user():
        if os.getuid() == 0:
            os.chown(home, NOBODY, NOBODY)
            os.setuid(NOBODY)
        if not os.access(PACKAGE / "packaging/format/scripts", os.R_OK):
            os._exit(77)
        folder = home / "vendors/acme"
        write_tree({**cann_files(), "scripts/uninstall.sh": b""}, folder)
        (folder / "scripts").chmod(0o550)
        install(vendor_folder(home / "source"), InstallOptions(install_path=home))
        shutil.rmtree(home / "vendors")

    # pytest's folders are closed to other users.
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        home = Path(name)
        monkeypatch.setattr(tempfile, "tempdir", name)
        status = wait(start(as_user))
    if status == 77:
        pytest.skip("other users cannot read this checkout")
    assert status == 0
