"""What a command read outside its folder, and the answers that stand for it."""

import ast
import os
import shutil
import time

import pytest

from opkit.actions import reads, tracing
from opkit.actions.graph import Action, Trace
from opkit.actions.reads import Reads
from opkit.actions.runner import build
from opkit.actions.tools import compiler_tools, find_compiler
from opkit.model import fs
from tests.actions.shell import ran, shell
from tests.trees import REPOSITORY, write_tree

pytestmark = pytest.mark.usefixtures("own_cache")


def compile_with(compiler, text, *options):
    path = shutil.which(compiler) or pytest.skip(f"needs {compiler}")
    command = [path, "-c", "a.cpp", "-o", "a.o", *options]
    return Action("a", command, {"a.cpp": text.encode()}, ["a.o"], compiler_tools(path), trace=Trace.HEADERS)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_reason_names_the_header_whatever_its_path_holds(tmp_path, compiler):
    first, second = tmp_path / "not yet", tmp_path / "a $b #c: 目录"
    write_tree(second, {"sub/x.h": "#include <cstdint>\nint x = 1;", "unrelated.h": ""})
    action = compile_with(compiler, "#include <sub/x.h>", f"-I{first}", "-isystem", str(second))
    build([action])
    write_tree(second, {"unrelated.h": "edited", "new.h": ""})
    assert ran(build([action])) == {}
    for folder, name, reason in (
        (second, "sub/x.h", f"{second}/sub/x.h changed"),
        (first, "other.h", f"{first} was added"),
        (first, "cstdint", f"{first}/cstdint was added"),
    ):
        write_tree(folder, {name: "#include <cstdint>\n" if "x" in name else ""})
        assert ran(build([action])) == {"a": reason}
        assert ran(build([action])) == {}


def test_a_header_that_changes_during_the_compile_is_not_trusted(tmp_path):
    header = write_tree(tmp_path, {"x.h": "int x = 1;"}) / "x.h"
    script = f'"$0" "$@"; echo "int x = 2;" > {header}'
    action = compile_with("g++", f'#include "{header}"')
    action = Action(
        "a",
        action.command,
        action.inputs,
        ["a.o"],
        action.tools,
        trace=action.trace,
        launcher=["sh", "-c", script],
    )
    first = build([action])[action].path()
    assert build([action])[action].path() != first


def test_a_path_that_a_macro_only_spells_is_not_read(tmp_path):
    log = write_tree(tmp_path, {"log": "1"}) / "log"
    action = shell("device", "touch out", {"a.h": f'#define LOG "{log}"'.encode()}, trace=Trace.DEVICE)
    build([action])
    log.write_text("2")
    assert ran(build([action])) == {}


def test_a_compiler_below_the_command_reports_through_the_environment(tmp_path):
    clang = shutil.which("clang++") or pytest.skip("needs clang++")
    write_tree(tmp_path, {"x.h": "int x = 1;"})
    # Neither the command's words nor its inputs name the header.
    script = f"echo '#include <x.h>' | {clang} -I {tmp_path} -xc++ -c - -o out"
    action = shell("nested", script, trace=Trace.DEVICE)
    build([action])
    write_tree(tmp_path, {"x.h": "int x = 2;"})
    assert ran(build([action])) == {"nested": f"{tmp_path}/x.h changed"}


@pytest.mark.parametrize("reports", [True, False], ids=["new linker", "old linker"])
def test_a_library_that_changes_or_is_hidden_links_again(tmp_path, monkeypatch, reports):
    if not reports:
        monkeypatch.setattr(tracing.Tracer, "arguments", lambda self: [])
    write_tree(tmp_path, {"late dir/libx.a": "!<arch>\n", "early/.keep": ""})
    compiler = find_compiler()
    command = [compiler, "-shared", "-o", "out", f"-L{tmp_path}/early", f"-L{tmp_path}/late dir", "-lx"]
    action = Action("link", command, {}, ["out"], compiler_tools(compiler), trace=Trace.LIBRARIES)
    build([action])
    for name, change in (("late dir/libx.a", "changed"), ("early/libx.so", "was added")):
        assert ran(build([action])) == {}
        write_tree(tmp_path, {name: "INPUT(-lm)"})
        assert ran(build([action])) == {"link": f"{tmp_path}/{name} {change}"}


@pytest.mark.parametrize(
    ("ask", "harmless", "change"),
    [
        (lambda top: fs.isfile(top / "a/b.h"), "a/other.h", "a/b.h"),
        (lambda top: fs.listdir(top / "a"), "b/c", "a/c"),
        (lambda top: list(fs.walk(top / "src")), "x", "src/deep/er/new"),
        (lambda top: fs.glob(top, "src/**/*.cpp"), "src/deep/er/old", "src/deep/er/new.cpp"),
        (lambda top: fs.glob(top, "*/deep"), "src/deep/x", "a/deep/x"),
    ],
)
def test_answers_hold_until_what_was_asked_changes(tmp_path, ask, harmless, change):
    write_tree(tmp_path, {"src/deep/er/old": "", "a/.keep": ""})
    recorded = Reads()
    with recorded.recording():
        ask(tmp_path)
    write_tree(tmp_path, {harmless: "x"})
    time.sleep(0.03)
    assert recorded.hold()
    write_tree(tmp_path, {change: "x"})
    assert not recorded.hold()


def test_an_edit_that_no_timestamp_shows_is_noticed(tmp_path, monkeypatch):
    frozen = (time.time_ns() + 600 * 10**9,)
    for module in (reads, "opkit.actions.cache"):
        monkeypatch.setattr(f"{getattr(module, '__name__', module)}.stamp_of", lambda path: frozen)
    recorded, path = Reads(), write_tree(tmp_path, {"a": "1"}) / "a"
    recorded.note(fs.Question.CONTENT, str(path))
    assert recorded.hold()
    path.write_text("2")
    assert not recorded.hold()


def test_what_reads_a_project_asks_only_through_fs():
    direct = {
        "scandir",
        "environ",
        "getenv",
        "is_file",
        "rglob",
        "iterdir",
        "resolve",
        "read_text",
        "read_bytes",
    }
    of_os = {name for name in vars(fs) if hasattr(os, name) or hasattr(os.path, name)} - {"os"} | {
        "glob",
        "is_dir",
    }
    found = {
        f"{path.name}: {ast.unparse(node)}"
        for layer in ("read", "plan")
        for path in (REPOSITORY / "opkit" / layer).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Attribute) and node.attr in direct | of_os and not node.attr.startswith("_")
        if ast.unparse(node.value) not in ("fs", "entry", "disk")
    }
    # opkit's own table, and a file of the plan, which has been read already.
    assert found == {"outside.py: (TABLES / f'{release}.txt').read_text", "records.py: file.read_bytes"}
