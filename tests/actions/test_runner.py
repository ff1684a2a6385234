import os
import signal
import subprocess
import sys
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opkit.actions.cache import Cache
from opkit.actions.graph import THREADS, WORK, Action
from opkit.actions.results import BuildError
from opkit.actions.runner import Builder, build
from opkit.actions.tools import Tools, compiler_tools
from opkit.model.errors import OpkitError
from tests.actions.shell import ran, shell

pytestmark = pytest.mark.usefixtures("own_cache")


def test_outputs_feed_later_actions(tmp_path):
    (tmp_path / "a b.txt").write_text("file ")
    first = shell(
        "first",
        "cat in/源 given > d/one; echo two > d/two",
        {"in/源": tmp_path / "a b.txt", "given": b"bytes "},
        ["d/"],
    )
    second = shell(
        "second", "cat mounted/* single > out", {"mounted/": first.output(), "single": first.output("d/two")}
    )
    results = build([second])
    assert results[second].path().read_text() == "file bytes two\ntwo\n"
    assert sorted(results[first].files("d/")) == ["one", "two"]
    assert ran(build([second])) == {}


def test_an_unchanged_output_stops_the_rebuild_and_each_run_is_explained(tmp_path):
    source = tmp_path / "source"

    def rebuild(text, script="head -c1 in > out", **settings):
        source.write_text(text)
        first = shell("first", script, {"in": source}, **settings)
        return ran(build([shell("second", "cp in out", {"in": first.output()})]))

    assert rebuild("ab") == dict.fromkeys(["first", "second"], "it has not been built before")
    assert rebuild("ac") == {"first": f"{source} changed"}
    assert rebuild("xc") == {"first": f"{source} changed", "second": "in changed"}
    assert rebuild("xc", environment={"MODE": "1"}) == {"first": "$MODE was added"}
    assert rebuild("xc", "head -c 1 in > out") == {"first": "the command changed, $MODE was removed"}
    assert rebuild("xc", tuning={"JOBS": "3"}, launcher=["env"]) == {}


def test_an_edit_that_keeps_size_and_time_is_noticed(tmp_path):
    source = tmp_path / "large"
    for letter in b"ab":
        source.write_bytes(bytes([letter]) * 2**21)
        os.utime(source, (1, 1))
        time.sleep(0.05)
        action = shell("first", "head -c1 in > out", {"in": source})
        assert build([action])[action].path().read_bytes() == bytes([letter])


def test_a_command_sees_only_what_it_declares(monkeypatch):
    monkeypatch.setenv("UNDECLARED", "leak")
    action = shell(
        "env",
        'echo "$UNDECLARED|$(ls)|$JOBS" > out; test "$HERE" = "$(pwd -P)"',
        environment={"HERE": WORK},
        tuning={"JOBS": THREADS},
    )
    assert build([action], jobs=3)[action].path().read_text() in ("||3\n", "|out|3\n")


def test_changed_tools_rebuild(tmp_path):
    (tmp_path / "include").mkdir()

    def rebuild():
        tools = Tools(
            "kit", (f"{tmp_path}/tool",), (f"{tmp_path}/include",), (("cat", f"{tmp_path}/version"),)
        )
        return ran(build([shell("one", "touch out", tools=tools)]))

    rebuild()
    for name in ("tool", "include/x.h", "version"):
        assert rebuild() == {}
        (tmp_path / name).write_text("new")
        assert rebuild() == {"one": "the toolchain (kit) changed"}


def test_the_compilers_variables_are_part_of_its_identity(monkeypatch):
    before = compiler_tools("/bin/true").identity
    monkeypatch.setenv("LIBRARY_PATH", "/opt/lib")
    assert compiler_tools("/bin/true").identity != before


def refuse(files):
    raise OpkitError(f"{len(files)} bad file")


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (shell("bad", "echo oops; touch out; exit 3"), "bad failed: exit status 3\noops"),
        (shell("bad", "true"), "it did not write out"),
        (shell("bad", "kill -9 $$"), "ended by signal 9"),
        (shell("bad", "touch out", check=refuse), "1 bad file"),
        (Action("bad", ["/no/such/tool"], {}, ["out"]), "cannot start /no/such/tool"),
    ],
)
def test_a_failure_is_reported_and_never_cached(action, message):
    for _ in range(2):
        with pytest.raises(BuildError, match=message):
            build([action])


@pytest.mark.parametrize(("keep_going", "built"), [(False, []), (True, ["other"])])
def test_keep_going_builds_what_does_not_need_the_failure(keep_going, built):
    bad = shell("bad", "false", cost=9)
    actions = [shell("after", "cp in out", {"in": bad.output()}), shell("other", "touch out")]
    with pytest.raises(BuildError) as raised:
        build(actions, jobs=1, keep_going=keep_going)
    assert list(ran(raised.value.results)) == built


def test_the_longest_chain_starts_first_by_guess_and_then_by_the_last_time():
    def order(version):
        inputs = {"version": version}
        head = shell("head", "cp version out", inputs, cost=1)
        actions = [
            shell("slow", "sleep 0.4; touch out", inputs, cost=0.1),
            shell("middle", "touch out", inputs, cost=5),
            shell("tail", "cp in out", {"in": head.output()}, cost=10),
        ]
        started = []
        build(actions, jobs=1, on_progress=lambda step: step.result or started.append(step.action.name))
        return started

    assert order(b"1") == ["head", "tail", "middle", "slow"]
    assert order(b"2")[0] == "slow"


def test_a_log_shows_the_paths_of_this_clone(tmp_path):
    for clone in ("one", "two"):
        (tmp_path / clone).write_text("same")
        script = 'echo "$(pwd -P)/src/b/../a b.h:3: warning, see src/a b.h and src/a"; touch out'
        action = shell("warn", script, {"src/a b.h": tmp_path / clone})
        assert (
            build([action])[action].log
            == f"{tmp_path / clone}:3: warning, see {tmp_path / clone} and src/a\n"
        )


def test_a_source_edited_during_the_build_is_not_cached_under_its_old_content(tmp_path):
    source = tmp_path / "source"
    source.write_text("old")
    action = shell("copy", "cp in out", {"in": source})
    with pytest.raises(OpkitError, match="changed during the build"):
        build([action], on_progress=lambda step: source.write_text("new"))


def test_inputs_are_linked_and_not_copied():
    large = shell("large", "echo header > out")
    user = shell("user", "ls -i in > out", {"in": large.output()})
    results = build([user])
    assert int(results[user].path().read_text().split()[0]) == results[large].path().stat().st_ino


@settings(max_examples=15)
@given(
    st.lists(st.tuples(st.sampled_from("ab"), st.sets(st.integers(0, 5), max_size=3)), min_size=1, max_size=6)
)
def test_any_graph_gives_what_a_plain_evaluation_gives(nodes):
    actions, expected = [], []
    for index, (letter, wanted) in enumerate(nodes):
        needs = sorted(need for need in wanted if need < index)
        inputs = {"0": letter.encode(), **{f"{need + 1}": actions[need].output() for need in needs}}
        actions.append(shell(f"node {index}", "cat [0-9] > out", inputs))
        expected.append(letter + "".join(expected[need] for need in needs))
    results = build(actions, jobs=3)
    assert [results[action].path().read_text() for action in actions] == expected


def start_build(script):
    program = (
        "import sys; from opkit.actions.graph import Action; from opkit.actions.runner import build;"
        "action = Action('one', ['sh', '-c', sys.argv[1]], {}, ['out']);"
        "print(build([action])[action].path().read_text())"
    )
    return subprocess.Popen(
        [sys.executable, "-c", program, script],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        # A shell's background job inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def test_eight_processes_run_an_action_once(tmp_path):
    script = f"echo run >> {tmp_path}/runs; printf who > out; sleep 1; printf le >> out"
    builds = [start_build(script) for _ in range(8)]
    assert [process.communicate()[0] for process in builds] == [b"whole\n"] * 8
    assert (tmp_path / "runs").read_text() == "run\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_build_leaves_nothing_that_misleads_the_next(tmp_path, number):
    os.mkfifo(tmp_path / "alive")
    wait = f"test -e {tmp_path}/go || (echo $$; exec sleep 60) > {tmp_path}/alive"
    script = f"printf who > out; {wait}; printf le >> out"
    process = start_build(script)
    with open(tmp_path / "alive") as alive:
        group = int(alive.readline())
        process.send_signal(number)
        process.communicate(timeout=30)
        (tmp_path / "go").touch()
        assert start_build(script).communicate()[0] == b"whole\n"
        if number == signal.SIGKILL:
            os.killpg(group, signal.SIGKILL)
        # The pipe closes when the command's own child has ended too.
        started = time.monotonic()
        assert alive.read() == "" and time.monotonic() - started < 30
    assert os.listdir(Cache().place("work")) == []


def test_two_builders_in_one_process_share_the_cache():
    action = shell("one", "touch out")
    with Builder() as first, Builder() as second:
        assert ran(first.run([action])) and not ran(second.run([action]))
