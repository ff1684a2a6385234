import errno
import os
import shutil
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opkit.actions.cache import Cache
from opkit.actions.pruning import parse_size, prune, usage
from opkit.actions.runner import Builder, build
from opkit.model.errors import OpkitError
from tests.actions.shell import ran, shell

pytestmark = pytest.mark.usefixtures("own_cache")


def filler(name):
    return shell(name, f"yes {name} | head -c 100000 > out")


def in_turn(*names):
    for name in names:
        build([filler(name)])
        # File times advance in ticks.
        time.sleep(0.02)


def overwrite(change):
    def damage(path):
        status = path.stat()
        path.chmod(0o600)
        path.write_bytes(change(path.read_bytes()))
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

    return damage


@pytest.mark.parametrize("part", ["files", "results", "notes"])
@pytest.mark.parametrize(
    "damage", [Path.unlink, overwrite(lambda data: b""), overwrite(lambda data: data[:-2] + b"9]")]
)
def test_damage_costs_a_rebuild_and_never_a_wrong_result(part, damage):
    def chain(last):
        first = shell("first", "echo first > out")
        second = shell("second", "cat in in > out", {"in": first.output()})
        return shell("third", f"cat in > out; echo {last} >> out", {"in": second.output()})

    build([chain("a")])
    for path in Path(Cache().place(part)).iterdir():
        damage(path)
    # As in a new process.
    Cache._verified.clear()
    for last in "ab":
        action = chain(last)
        assert build([action])[action].path().read_text() == f"first\nfirst\n{last}\n"


def test_many_damaged_files_are_mended_together():
    parts = [shell(f"part {number}", f"echo {number} > out") for number in range(20)]
    build(parts)
    for path in Path(Cache().place("files")).iterdir():
        overwrite(lambda data: b"x" * len(data))(path)
    Cache._verified.clear()
    whole = shell(
        "whole", "cat * | wc -l > ../count; mv ../count out", {part.name: part.output() for part in parts}
    )
    steps = []
    assert int(build([whole], on_progress=steps.append)[whole].path().read_text()) == 20
    assert len(steps) < 100


def test_a_command_that_writes_to_its_input_does_not_poison_the_cache():
    first = shell("first", "echo clean > out")
    build([shell("vandal", "chmod u+w in; echo dirty > in; touch out", {"in": first.output()})])
    assert build([first])[first].path().read_text() == "clean\n"


def test_the_limit_drops_what_was_used_longest_ago(monkeypatch):
    monkeypatch.setenv("OPKIT_CACHE_SIZE", "380K")
    in_turn("a", "b", "c", "a", "d")
    assert usage(Cache()).size < 380 * 1024
    monkeypatch.delenv("OPKIT_CACHE_SIZE")
    assert list(ran(build(map(filler, "abcd")))) == ["b"]


def test_pruning_spares_a_running_build():
    in_turn("old", "used")
    with Builder() as builder:
        results = builder.run(map(filler, ["used", "new"]))
        time.sleep(0.02)
        builder.run([filler("later")])
        prune(Cache(), 0)
        assert all(result.path().exists() for result in results.values())
    assert list(ran(build(map(filler, ["old", "used", "new"])))) == ["old"]


@pytest.mark.parametrize("failing", ["replace", "mkdir", "pwrite"])
def test_a_full_disk_is_one_clear_error_and_the_next_build_works(monkeypatch, failing):
    def full(*arguments, **settings):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    cache, action = Cache(), shell("copy", "cp in out; echo more >> out", {"in": b"text "})
    with monkeypatch.context() as patch, pytest.raises(OpkitError, match=r"cache .*No space left"):
        patch.setattr(os, failing, full)
        build([action], cache=cache)
    assert os.listdir(cache.place("work")) == []
    assert build([action])[action].path().read_text() == "text more\n"


def test_a_cache_of_another_user_is_refused(monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    with pytest.raises(OpkitError, match="belongs to another user"):
        Cache()


def test_a_cache_removed_between_builds_is_made_again(own_cache):
    in_turn("a")
    shutil.rmtree(own_cache)
    assert ran(build([filler("a")]))


def test_the_command_shows_and_prunes_only_its_own_files(opkit, own_cache):
    (own_cache / "mine.txt").write_text("keep")
    in_turn("a", "b")
    assert "2 results" in opkit("cache").out
    assert opkit("cache", "prune", "--max-size", "150K", "--format", "json").json["results"] == 1
    pruned = opkit("cache", "prune", "--all").out
    assert pruned.startswith("Freed ") and "0 results, 0 B" in pruned
    assert (own_cache / "mine.txt").exists()
    assert "not a size" in opkit("cache", "prune", "--max-size", "lots", status=2).err


@given(st.integers(0, 10**6), st.sampled_from(["", "k", "M", "G", "T"]), st.sampled_from(["", "B", "b"]))
def test_sizes(number, unit, ending):
    assert parse_size(f"{number}{unit}{ending}") == number * 1024 ** ["", "k", "M", "G", "T"].index(unit)


def test_a_result_is_not_trusted_when_the_disk_filled_up_while_it_was_written(monkeypatch):
    roomy = shutil.disk_usage(".")
    with monkeypatch.context() as patch, pytest.raises(OpkitError, match="No space left"):
        patch.setattr(shutil, "disk_usage", lambda path: roomy._replace(free=0))
        build([filler("a")])
    assert ran(build([filler("a")]))
