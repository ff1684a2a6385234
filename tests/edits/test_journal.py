"""Commands that change a project, when they are killed, run out of space, or meet other writers."""

import errno
import itertools
import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from opkit.cli.app import run
from opkit.edits.changes import Change, Changes, NewFile
from opkit.edits.lock import JOURNAL, settle
from opkit.model.errors import OpkitError
from opkit.model.units import UNITS
from tests.packaging.test_interruption import start, wait
from tests.trees import REPOSITORY, definition, operator_files, write_tree

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

CONFIG = "math/abs/op_host/config"
JSON = f"{CONFIG}/ascend910b/abs_binary.json"
WRITES = ("open", "pwrite", "ftruncate", "fsync", "mkdir", "rename", "symlink", "unlink", "rmdir")
NEED_SPACE = ("open", "pwrite", "fsync", "mkdir", "rename", "symlink")
COMMANDS = {
    "new": "new other --template direct",
    "rename": "rename abs magnitude",
    "add-unit": "add-unit abs ascend950",
    "sync": "sync --prune",
    "fix": "validate --fix",
}


def state(root):
    def of(path):
        return os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()

    # `new` writes clangd's file as a change of its own, once the operator is whole.
    paths = (path for path in root.rglob("*") if path.name != "compile_commands.json")
    return {str(path.relative_to(root)): (path.lstat().st_mode, of(path)) for path in paths}


@pytest.fixture
def tree(opkit, tmp_path):
    """With something for each command to do."""
    root = write_tree(tmp_path / "tree", operator_files("math/abs", ("ascend910b", "ascend310p")))
    write_tree(root, {"opkit.yaml": "operators:\n  abs: {auto_sync: false}\n"})
    opkit("sync", "-C", root)
    for path in root.glob(f"{CONFIG}/*/*.json"):
        document = json.loads(path.read_bytes())
        document["op_list"].append({**document["op_list"][0], "bin_filename": "Abs_again"})
        path.write_text("\ufeff" + json.dumps(document, indent=4), encoding="utf-8")
    (root / "latest").symlink_to("math/abs/op_kernel/abs.cpp")
    return root


def interrupted(arguments, root, step, how):
    """Runs a command in a process of its own. Returns its exit status, or None if it had no such step."""
    steps, reached = itertools.count(), root.with_name("reached")
    reached.unlink(missing_ok=True)

    def failing(name, real):
        def call(subject, *more, **options):
            path = os.readlink(f"/proc/self/fd/{subject}") if isinstance(subject, int) else subject
            is_ours = os.path.abspath(more[0] if name == "symlink" else path).startswith(str(root))
            if is_ours and not (name == "open" and not more[0] & os.O_CREAT) and not options:
                number = next(steps)
                if number == step:
                    reached.touch()
                    if name == "pwrite":
                        real(subject, more[0][: len(more[0]) // 2], more[1])
                    if how == "kill":
                        os.kill(os.getpid(), signal.SIGKILL)
                if number == step or (number > step and how == "stays full" and name in NEED_SPACE):
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return real(subject, *more, **options)

        return call

    def command():
        for name in WRITES:
            setattr(os, name, failing(name, getattr(os, name)))
        os._exit(run([*arguments, "-C", str(root)]))

    status = wait(start(command))
    return status if reached.exists() else None


@pytest.mark.parametrize("how", ["kill", "full", "stays full"])
@pytest.mark.parametrize("command", COMMANDS)
def test_after_the_next_command_the_tree_is_the_old_or_the_new_one(opkit, tree, command, how):
    arguments, work = COMMANDS[command].split(), tree.with_name("work")
    shutil.copytree(tree, work, symlinks=True)
    opkit(*arguments, "-C", work, status=None)
    old, new = state(tree), state(work)
    assert old != new
    for step in itertools.count():
        shutil.rmtree(work)
        shutil.copytree(tree, work, symlinks=True)
        status = interrupted(arguments, work, step, how)
        if status is None:
            break
        if how == "full":
            assert state(work) in (old, new), f"a command that can still write left step {step} to the next"
        opkit("list", "-C", work)
        assert state(work) in (old, new), step
        assert status or state(work) == new, f"step {step} failed, and the command succeeded"
    assert step > 8 and state(work) == new


def half_renamed(tree):
    """Killed after all of its edits and some of its moves."""
    for step in itertools.count():
        assert interrupted(COMMANDS["rename"].split(), tree, step, "kill")
        if (tree / "math/abs/op_kernel/magnitude.cpp").exists():
            return
        settle(tree)


def test_taking_back_may_itself_be_killed(opkit, tree):
    old = state(tree)
    half_renamed(tree)
    for step in itertools.count():
        if interrupted(["list"], tree, step // 2, "kill") is None:
            break
    assert step > 4 and state(tree) == old


def test_an_edit_made_after_the_kill_is_kept_and_named(opkit, tree):
    half_renamed(tree)
    (edited,) = tree.glob("math/abs/op_host/*_def.cpp")
    edited.write_text(text := edited.read_text() + "// mine\n")
    assert "abs_def.cpp" in opkit("list", "-C", tree, status=1).err
    assert (tree / "math/abs/op_host/abs_def.cpp").read_text() == text
    assert not (tree / JOURNAL).exists()


def test_a_copy_of_a_half_changed_tree_is_mended_too(opkit, tree):
    old = state(tree)
    half_renamed(tree)
    copy = shutil.copytree(tree, tree.with_name("copy"), symlinks=True)
    assert "taken back" in opkit("validate", copy / "math/abs", status=None).err
    assert state(copy) == old and (tree / JOURNAL).exists()


def test_a_copied_journal_cannot_reach_outside_its_tree(opkit, tree):
    outside = write_tree(tree.parent, {"outside": "new"}) / "outside"
    half_renamed(tree)
    heading = (tree / JOURNAL).read_text().partition("\n")[0]
    (tree / JOURNAL).write_text(
        f"{heading}\n" + json.dumps({"steps": [["Write", "../outside", "old", "new"]]})
    )
    assert "was copied here" in opkit("list", "-C", tree, status=1).err
    assert outside.read_text() == "new"


def test_a_file_that_only_has_the_journals_name_stays(opkit, tree):
    write_tree(tree, {JOURNAL: "my diary"})
    assert "not a journal" in opkit("list", "-C", tree, status=1).err
    assert (tree / JOURNAL).read_text() == "my diary"


def test_of_twenty_concurrent_calls_none_is_lost(opkit, tmp_path):
    units = [name for name, unit in UNITS.items() if unit.platform and name != "ascend910b"][:5]
    names = ["a", "b", "c", "d"]
    # All in one file, so that every call edits what every other one has read.
    text = "".join(definition(name.upper()) for name in names)
    write_tree(tmp_path, {"op_host/all.cpp": text, **{f"op_kernel/{name}.cpp": "" for name in names}})
    environment = {**os.environ, "PYTHONPATH": str(REPOSITORY)}
    calls = [
        subprocess.Popen([sys.executable, "-m", "opkit", "add-unit", name, unit], env=environment)
        for name in names
        for unit in units
    ]
    assert [call.wait() for call in calls] == [0] * 20
    shown = opkit("show", ".", "--format", "json").json
    assert [set(each["ops_info"]) for each in shown] == [{"ascend910b", *units}] * 4


def test_a_line_saved_meanwhile_is_not_overwritten(tmp_path):
    write_tree(tmp_path, {"a": "1", "b": "1 and mine"})
    changes = Changes(tmp_path).add(Change(tmp_path / name, b"1", b"2") for name in "ab")
    with pytest.raises(OpkitError, match="b has changed since it was read"):
        changes.apply()
    assert {name: content for name, (_, content) in state(tmp_path).items()} == {
        "a": b"1",
        "b": b"1 and mine",
    }


def test_a_refused_result_is_taken_back_without_losing_a_new_neighbour(tmp_path):
    def refuse():
        write_tree(tmp_path, {"new/mine": "x"})
        raise OpkitError("no")

    with pytest.raises(OpkitError, match="no"):
        Changes(tmp_path, {tmp_path / "new/deep/a": NewFile(b"a")}, confirm=refuse).apply()
    assert sorted(state(tmp_path)) == ["new", "new/mine"]


@pytest.mark.parametrize("command", ["rename", "add-unit", "sync", "fix"])
def test_modes_owners_and_links_are_kept(opkit, tree, command):
    files = [path for path in tree.rglob("*") if path.is_file() and not path.is_symlink()]
    twins = [tree.parent / str(number) for number in range(len(files))]
    for path, twin in zip(files, twins, strict=True):
        path.chmod(0o640)
        if not os.geteuid():
            os.chown(path, 1234, 5678)
        os.link(path, twin)
    before = [twin.stat()[:6] for twin in twins], [twin.read_bytes() for twin in twins]
    opkit(*COMMANDS[command].split(), "-C", tree, status=None)
    assert [twin.stat()[:6] for twin in twins] == before[0]
    assert [twin.read_bytes() for twin in twins] != before[1]
    assert (tree / "latest").is_symlink() and (tree / "latest").is_file()


@pytest.mark.parametrize("command", ["rename", "sync", "fix"])
def test_a_read_only_file_stops_the_whole_change(opkit, tree, command):
    (tree / JSON).chmod(0o444)
    old = state(tree)
    assert "read-only" in opkit(*COMMANDS[command].split(), "-C", tree, status=1).err
    assert state(tree) == old


@pytest.mark.parametrize("link", ["file", "folder", "hard"])
def test_pruning_one_unit_spares_the_entries_of_another_that_shares_the_file(opkit, tmp_path, link):
    narrow = "OpAICoreConfig narrow;" + "".join(
        f"narrow.{port}.DataType({{ge::DT_FLOAT16}}).Format({{ge::FORMAT_ND}});"
        for port in ('Input("x")', 'Output("y")')
    )
    extra = f'{narrow} AICore().AddConfig("ascend310p", narrow);'
    write_tree(tmp_path, operator_files("math/abs", extra=extra))
    opkit("sync", "-u", "ascend910b")
    other = tmp_path / CONFIG / "ascend310p"
    if link == "folder":
        other.symlink_to("ascend910b")
    else:
        other.mkdir()
        (os.symlink if link == "file" else os.link)(tmp_path / JSON, other / "abs_binary.json")
    old = state(tmp_path)
    for selection in ([], ["-u", "ascend310p"]):
        assert "share this file" in opkit("sync", "--prune", *selection, status=1).err
        assert state(tmp_path) == old


def test_units_that_share_a_file_and_agree_are_synced_and_renamed(opkit, tree):
    shutil.rmtree(tree / CONFIG / "ascend310p")
    (tree / CONFIG / "ascend310p").mkdir()
    (tree / CONFIG / "ascend310p/abs_binary.json").symlink_to("../ascend910b/abs_binary.json")
    opkit("sync", "--prune", "-C", tree)
    opkit("rename", "abs", "size", "-C", tree)
    link = tree / "math/size/op_host/config/ascend310p/size_binary.json"
    assert os.readlink(link) == "../ascend910b/size_binary.json"
    assert json.loads(link.read_bytes())["op_type"] == "Size"
