"""Running users' code in a process of its own. Each run starts a fresh one."""

from __future__ import annotations

import os
import posixpath
import re
import signal
import socket
import subprocess
import sys
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

from opkit.call.settings import Settings
from opkit.cpu.compile import protocol
from opkit.cpu.compile.compiler import Compiler, emulator
from opkit.cpu.compile.native import RUNTIME_ROOT
from opkit.cpu.run.arena import Arena
from opkit.model.diagnostics import NOWHERE, Diagnostic, Location, Related, Severity

_BASE_SECONDS = 10
_MOST_SECONDS = 1e7
_SECONDS_PER_BYTE = 0.5e-6
_PRINTED_BYTES = 1024 * 1024


@dataclass(frozen=True)
class Library:
    """Compiled user code, and the worker that loads it."""

    path: Path
    worker: Path
    compiler: Compiler
    sources: Mapping[str, Path]
    """Where the files are that the code names in `__FILE__`."""

    def locate(self, record: protocol.Record) -> Location:
        """The place that a record's file and line stand for."""
        name = posixpath.normpath(record["file"] or ".")
        return NOWHERE if name == "." else Location(self.sources.get(name, Path(name)), record["line"])


@dataclass(frozen=True)
class Reply:
    library: Library
    records: list[protocol.Record]
    findings: list[Diagnostic]
    """A crash or a hang is among them, as an error."""

    def all(self, kind: str) -> list[protocol.Record]:
        return [record for record in self.records if record["kind"] == kind]

    def first(self, kind: str) -> protocol.Record | None:
        return next(iter(self.all(kind)), None)


def run_worker(
    library: Library, request: Iterable[protocol.Field], arena: Arena, settings: Settings
) -> Reply:
    slowdown = 5 if library.compiler.sanitize or emulator() else 1
    seconds = min(
        settings.timeout or slowdown * (_BASE_SECONDS + arena.size * _SECONDS_PER_BYTE), _MOST_SECONDS
    )
    with ExitStack() as stack:
        request_file, reply, out, err = (stack.enter_context(TemporaryFile(buffering=0)) for _ in range(4))
        request_file.write(protocol.encode(request))
        ours, theirs = map(stack.enter_context, socket.socketpair())
        shared = [request_file.fileno(), reply.fileno(), theirs.fileno()]
        arguments = [
            f"/dev/fd/{shared[0]}",
            f"/dev/fd/{shared[1]}",
            str(shared[2]),
            str(int(seconds * 1000) + 1),
        ]
        process = subprocess.Popen(
            [*emulator(), str(library.worker), *arguments],
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
            pass_fds=shared,
            env=_environment(settings),
        )
        theirs.close()
        status = _attend(process, ours, arena, seconds)
        records = protocol.decode(reply.readall())
        printed, complaints = (
            os.pread(file.fileno(), _PRINTED_BYTES, 0).decode(errors="replace") for file in (out, err)
        )

    sys.stdout.write(printed)
    findings = [_finding(library, record) for record in records if record["kind"] == "finding"]
    result = Reply(library, records, list(dict.fromkeys(findings)))
    if result.first("done") and not result.first("failure"):
        sys.stderr.write(complaints)
    else:
        result.findings.append(_death(result, status, seconds, complaints))
    return result


def _attend(process: subprocess.Popen[bytes], channel: socket.socket, arena: Arena, seconds: float) -> int:
    # The worker limits its own CPU time. This limit is for one that sleeps.
    channel.settimeout(10 * seconds)
    try:
        with suppress(ConnectionError):
            arena.serve(channel)
        channel.close()
        return process.wait()
    except TimeoutError:
        return -signal.SIGPROF
    finally:
        process.kill()
        process.wait()


def _environment(settings: Settings) -> dict[str, str]:
    # Aborting lets the worker's handler say where the code was.
    extra = {
        "ASAN_OPTIONS": "detect_leaks=0:abort_on_error=1:print_legend=0",
        "UBSAN_OPTIONS": "abort_on_error=1",
    }
    if settings.coverage_dir:
        extra.update(GCOV_PREFIX=settings.coverage_dir, GCOV_PREFIX_STRIP="1000")
    return {**os.environ, **extra}


def _finding(library: Library, record: protocol.Record) -> Diagnostic:
    earlier = library.locate({"file": record.get("earlier_file"), "line": record.get("earlier_line")})
    return Diagnostic(
        record["rule"],
        Severity(record["severity"]),
        library.locate(record),
        record["message"],
        related=() if earlier == NOWHERE else (Related(earlier, "the earlier call"),),
        block=None if record["block"] < 0 else record["block"],
        count=record["count"],
    )


def _death(reply: Reply, status: int, seconds: float, complaints: str) -> Diagnostic:
    stop = reply.first("stop") or {
        "signal": max(-status, 0),
        "frames": [],
        "file": "",
        "line": 0,
        "block": -1,
    }
    failure = reply.first("failure")
    said = failure["message"] if failure else complaints.strip()
    if missing := re.search(r"undefined symbol: (\w+)", said):
        name = _tool(reply.library, "c++filt", missing[1]).strip()
        rule, message = (
            "undefined-symbol",
            f"neither the operator's sources nor the CPU runtime define {name}",
        )
    elif summary := re.search(r"(?:SUMMARY: AddressSanitizer: |runtime error: )(.*)", said):
        access = re.search(r"^(READ|WRITE) of size \d+", said, re.MULTILINE)
        rule, message = "sanitizer", f"{summary[1].split()[0]}: {access[0].lower()}" if access else summary[1]
    elif stop["signal"] == signal.SIGPROF:
        rule, message = (
            "hang",
            f"still running after {seconds:.3g} s of CPU time; --timeout or timeout= allows more",
        )
    else:
        cause = (
            signal.strsignal(stop["signal"]) if stop["signal"] else f"the process ended with status {status}"
        )
        rule, message = "crash", f"{cause}\n{said[-2000:]}".strip()
    file, line = _innermost_user_line(reply.library, stop["frames"]) or (stop["file"], stop["line"])
    record = {
        **stop,
        "rule": rule,
        "severity": "error",
        "message": message,
        "file": file,
        "line": line,
        "count": 1,
    }
    return _finding(reply.library, record)


def _innermost_user_line(library: Library, addresses: list[int]) -> tuple[str, int] | None:
    lines = (
        _tool(library, "addr2line", "--inlines", "--exe", str(library.path), *map(hex, addresses))
        if addresses
        else ""
    )
    for name, line in re.findall(r"^(\./.*?):(\d+)", lines, re.MULTILINE):
        if not posixpath.normpath(name).startswith((RUNTIME_ROOT, "entry.cpp")):
            return name, int(line)
    return None


def _tool(library: Library, name: str, *arguments: str) -> str:
    command = [library.compiler.companion(name), *arguments]
    return os.fsdecode(subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).stdout)
