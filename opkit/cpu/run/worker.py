"""Running users' code in a process of its own. Each run starts a fresh one."""

from __future__ import annotations

import os
import re
import signal
import socket
import subprocess
import sys
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import pairwise
from tempfile import TemporaryFile
from typing import Any, Protocol

from opkit.call.settings import Settings
from opkit.cpu.compile import protocol
from opkit.cpu.compile.compiler import emulator
from opkit.cpu.run.debugger import under_gdb
from opkit.cpu.run.library import Library
from opkit.model.diagnostics import NOWHERE, Diagnostic, Related, Severity

FAULTS = ("crash", "sanitizer", "host-division")
"""The rules of code that went wrong, as against code that refused a call."""

_BASE_SECONDS = 10
_MOST_SECONDS = 1e7
_SECONDS_PER_BYTE = 0.5e-6
_PRINTED_BYTES = 1024 * 1024


class Server(Protocol):
    """What answers a worker through its socket."""

    @property
    def size(self) -> int:
        """The bytes of the tensors, for which the worker gets more time."""

    def serve(self, worker: socket.socket) -> None: ...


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
    library: Library, request: Iterable[protocol.Field], server: Server, settings: Settings
) -> Reply:
    slowdown = 5 if library.compiler.sanitize or emulator() else 1
    seconds = min(
        settings.timeout or slowdown * (_BASE_SECONDS + server.size * _SECONDS_PER_BYTE), _MOST_SECONDS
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
        command = [*emulator(), str(library.worker), *arguments]
        streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err}
        if settings.gdb:
            command, streams = stack.enter_context(under_gdb(command, library, settings)), {}
        process = subprocess.Popen(command, **streams, pass_fds=shared, env=_environment(settings))
        theirs.close()
        status = _attend(process, ours, server, None if settings.gdb else seconds)
        records = protocol.decode(reply.readall())
        printed, complaints = (
            os.pread(file.fileno(), _PRINTED_BYTES, 0).decode(errors="replace") for file in (out, err)
        )

    sys.stdout.write(printed)
    findings = [_finding(library, record) for record in records if record["kind"] == "finding"]
    result = Reply(library, records, list(dict.fromkeys(findings)))
    if result.first("done") and not result.first("failure"):
        sys.stderr.write(complaints)
    elif settings.gdb and not (result.first("stop") or result.first("failure")):
        # The user has left gdb.
        raise KeyboardInterrupt
    else:
        result.findings.append(_death(result, status, seconds, complaints))
    return result


def _attend(
    process: subprocess.Popen[bytes], channel: socket.socket, server: Server, seconds: float | None
) -> int:
    # The worker limits its own CPU time. This limit is for one that sleeps.
    channel.settimeout(seconds and 10 * seconds)
    try:
        with suppress(ConnectionError):
            server.serve(channel)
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
    severity, location = Severity(record["severity"]), library.locate(record)
    other = library.locate({"file": record.get("other_file"), "line": record.get("other_line")})
    related = [] if other == NOWHERE else [Related(other, record["other_label"])]
    # Operators that work have many notes, and each look-up starts a program.
    frames = [] if severity is Severity.NOTE else library.frames(record["frames"])
    if frames and frames[0].location.path == location.path:
        calls = [
            Related(outer.location, f"{outer.function} calls {inner.function}")
            for inner, outer in pairwise(frames)
        ]
        related += reversed(calls)
    return Diagnostic(
        record["rule"],
        severity,
        location,
        record["message"],
        related=tuple(related),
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
        name = reply.library.compiler.tool("c++filt", missing[1]).strip()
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
    record = {**stop, "rule": rule, "severity": "error", "message": message, "count": 1}
    if frames := reply.library.frames(stop["frames"]):
        record.update(file=str(frames[0].location.path), line=frames[0].location.line)
    return _finding(reply.library, record)
