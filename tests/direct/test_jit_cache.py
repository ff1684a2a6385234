"""What must and must not compile a kernel again."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from opkit import jit
from opkit.actions.runner import Builder
from opkit.model.errors import OpkitError, UsageError
from opkit.packaging.doctor.libraries import read_library
from tests.doubles.npu import BISHENG, compiles, copy_toolkit
from tests.trees import write_tree

LOAD = (
    "import ctypes, sys, opkit; print(ctypes.CDLL(opkit.jit(sys.argv[1], defines={'SLOW': 1}).path).factor())"
)


def wait_for_a_compile(toolkit):
    deadline = time.monotonic() + 120
    while not (toolkit / "calls.log").exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_eight_processes_compile_once_and_all_load_a_whole_file(toolkit, source):
    (toolkit / "hold").touch()
    command = [
        sys.executable,
        "-c",
        f"import opkit.api.jit; print(flush=True); input(); {LOAD}",
        source,
    ]
    environment = {**os.environ, "LD_LIBRARY_PATH": str(toolkit / "lib64")}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    processes = [subprocess.Popen(command, env=environment, **pipes) for _ in range(8)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.write(b"\n")
    try:
        wait_for_a_compile(toolkit)
    finally:
        (toolkit / "hold").unlink()
    assert [process.communicate()[0] for process in processes] == [b"2\n"] * 8
    assert len(compiles(toolkit)) == 1


def test_threads_wait_for_their_own_kernel_and_for_no_other(toolkit, source):
    (toolkit / "hold").touch()
    with ThreadPoolExecutor(3) as pool:
        try:
            slow = [pool.submit(jit, source, defines={"SLOW": 1}) for _ in range(2)]
            wait_for_a_compile(toolkit)
            assert pool.submit(jit, source).result(120).launchers
            assert not any(future.done() for future in slow)
        finally:
            (toolkit / "hold").unlink()
    assert all(read_library(future.result().path).needed for future in slow)
    assert len(compiles(toolkit)) == 2


def test_a_hit_in_the_process_starts_no_build(toolkit, source, monkeypatch):
    kernel = jit(source, defines={"A": 1, "B": 2})
    monkeypatch.delattr(Builder, "run")
    assert jit(str(source), defines={"B": 2, "A": 1}) is kernel


def test_a_copy_of_the_sources_and_the_command_line_share_the_cache(toolkit, source, tmp_path, opkit):
    path = jit(source).path
    moved = source.parent.rename(tmp_path / "elsewhere") / source.name
    assert opkit("compile", moved, "--format", "json").json == {
        "path": str(path),
        "device": "npu",
        "compute_unit": "ascend910b",
        "compiler": str(toolkit / BISHENG),
        "cached": True,
    }


def append(path, text):
    path.write_bytes(path.read_bytes() + text.encode())


def test_each_change_compiles_again(toolkit, source, monkeypatch):
    changes = {
        "the source": lambda: append(source, "int more;\n"),
        "a header of a header": lambda: append(source.with_name("number.h"), "// edited\n"),
        "a header that hides CANN's": lambda: write_tree(
            source.parent, {"acl/acl.h": "#include <acl/acl.h>\n"}
        ),
        "an override": lambda: monkeypatch.setenv("OPKIT_JIT_AIV_AS_MIX", "1"),
        "the sanitizer": lambda: monkeypatch.setenv("MS_SANITIZE_MEMORY", "1"),
        "the version": lambda: monkeypatch.setenv("OPKIT_JIT_VERSION", "2.0"),
        "a header of CANN": lambda: append(toolkit / "include/acl/acl.h", "// patched\n"),
        "the compiler": lambda: append(toolkit / BISHENG, "# patched\n"),
        "the toolkit's version": lambda: append(toolkit / "compiler/version.info", "timestamp=1\n"),
    }
    jit(source)
    for name, change in changes.items():
        compiles(toolkit)
        change()
        jit(source)
        jit(source)
        assert len(compiles(toolkit)) == 1, name


def test_a_link_that_moves_to_another_toolkit_is_followed(toolkit, source, tmp_path, monkeypatch):
    newer, link = copy_toolkit(toolkit, tmp_path / "newer"), tmp_path / "latest"
    link.symlink_to(toolkit)
    monkeypatch.setenv("ASCEND_HOME_PATH", str(link))
    jit(source)
    link.unlink()
    link.symlink_to(newer)
    jit(source)
    assert len(compiles(newer)) == 1


@pytest.mark.parametrize("how", ["folder", "macro", "absolute"])
def test_headers_count_however_they_are_named(toolkit, tmp_path, how):
    header = write_tree(tmp_path / "far", {"value.h": "#define VALUE 1\n"}) / "value.h"
    name = {"folder": "<value.h>", "macro": "HEADER", "absolute": f'"{header}"'}[how]
    text = f'#include {name}\nextern "C" int value() {{ return VALUE; }}\n'
    settings = {"include_folders": [header.parent], "defines": {"HEADER": '"value.h"'}}
    first = jit(text, **settings)
    header.write_text("#define VALUE 2\n")
    assert jit(text, **settings).path != first.path


def test_defines_that_would_join_to_the_same_text_differ(toolkit, source):
    jit(source, defines={"A": "1&B=2"})
    jit(source, defines={"A": 1, "B": 2})
    assert len(compiles(toolkit)) == 2


def test_half_a_file_is_never_cached(toolkit, source):
    (toolkit / "cut-short").touch()
    with pytest.raises(OpkitError, match="not a readable ELF library"):
        jit(source)
    (toolkit / "cut-short").unlink()
    assert "launch" in jit(source).launchers


def test_a_damaged_library_is_built_again(toolkit, source):
    path = jit(source).path
    whole = path.read_bytes()
    path.chmod(0o700)
    path.write_bytes(bytes(len(whole)))
    assert jit(source).path.read_bytes() == whole


def test_a_failed_compile_takes_nothing_away(toolkit, source):
    path = jit(source).path
    append(source, "this is not C++\n")
    with pytest.raises(OpkitError, match=r"my 算子/scale\.asc:15:"):
        jit(source)
    assert read_library(path).needed


def test_the_cache_of_another_user_is_refused(toolkit, source, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    with pytest.raises(OpkitError, match="belongs to another user"):
        jit(source)


def test_clearing_the_cache_spares_other_files(toolkit, source, tmp_path, opkit):
    path = jit(source).path
    (tmp_path / "cache/notes.txt").write_text("mine")
    opkit("cache", "prune", "--all")
    assert not path.exists()
    assert (tmp_path / "cache/notes.txt").read_text() == "mine"
    assert jit(source).path.exists()


def test_switches_are_read_and_not_only_present(toolkit, source, monkeypatch):
    jit(source)
    monkeypatch.setenv("OPKIT_JIT_AIV_AS_MIX", "0")
    monkeypatch.setenv("MS_SANITIZE_MEMORY", "off")
    jit(source)
    assert len(compiles(toolkit)) == 1
    monkeypatch.setenv("OPKIT_JIT_AIV_AS_MIX", "maybe")
    with pytest.raises(UsageError, match="OPKIT_JIT_AIV_AS_MIX"):
        jit(source)
