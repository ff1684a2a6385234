"""Running one command on this machine, in a folder that holds only its inputs."""

from __future__ import annotations

import errno
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from opkit.actions.cache import Blob, Cache, CancelledError, files_below
from opkit.actions.graph import Trace, expand
from opkit.actions.tools import Tools
from opkit.actions.tracing import Tracer

_LOG_BYTES = 128 * 1024
_LEAST_FREE_BYTES = 1024 * 1024
# So that an interrupt also ends what a command has started. A session of its own would escape `nice`.
_OWN_GROUP: dict[str, Any] = (
    {"process_group": 0} if sys.version_info >= (3, 11) else {"start_new_session": True}
)


class Job(NamedTuple):
    """An action with its inputs named by content. It can go to another machine."""

    command: Sequence[str]
    inputs: Mapping[str, str]
    outputs: Sequence[str]
    environment: Mapping[str, str]
    tools: Tools
    launcher: Sequence[str] = ()
    links: Sequence[tuple[str, str]] = ()
    nothing_to_do: str = ""
    trace: Trace = Trace.NOTHING
    inner_options: Sequence[str] = ()


class CommandOutcome(NamedTuple):
    outputs: dict[str, Blob]
    seconds: float
    log: str
    reads: Mapping[str, str]
    problem: str = ""


class Machines(Protocol):
    """Where jobs run. A job's inputs are in the local cache before, and its outputs after."""

    slots: int
    """How many jobs run at once."""
    cores: int
    """How many cores one job may use when it runs alone."""

    def admit(self, tools: Tools) -> None:
        """Raise `OpkitError` when no machine has these tools."""

    def execute(self, job: Job, cache: Cache, work: str, stop: threading.Event) -> CommandOutcome: ...

    def interrupt(self) -> None:
        """End all running jobs."""


def processor_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class ThisMachine:
    def __init__(self, slots: int = 0) -> None:
        self.slots = self.cores = slots or processor_count()
        self._running: set[subprocess.Popen[bytes]] = set()

    def admit(self, tools: Tools) -> None:
        """The tools were found here."""

    def execute(self, job: Job, cache: Cache, work: str, stop: threading.Event) -> CommandOutcome:
        # Compilers report the physical path of their working folder.
        outer = os.path.realpath(tempfile.mkdtemp(dir=work))
        folder = f"{outer}/root"
        try:
            _lay_out(job, cache, folder)
            tracer = Tracer(job.trace, (*job.command, *job.inner_options), job.tools, cache, outer)
            job = job._replace(
                command=(*job.command, *tracer.arguments()),
                environment={**job.environment, **tracer.environment()},
            )
            started = time.monotonic()
            problem = self._call(job, outer, folder, stop)
            seconds = time.monotonic() - started
            if stop.is_set():
                raise CancelledError
            # op_build, for one, exits with 0 after a write that failed.
            if shutil.disk_usage(outer).free < _LEAST_FREE_BYTES:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            log = _read_log(f"{outer}/log").replace(f"{folder}/", "")
            missing = [
                name for name in job.outputs if name[-1] != "/" and not os.path.isfile(f"{folder}/{name}")
            ]
            if missing and not problem:
                problem = f"it did not write {', '.join(missing)}"
            reads = tracer.answers(job.inputs, failed=bool(problem))
            if problem and job.nothing_to_do and job.nothing_to_do in log:
                return CommandOutcome({}, seconds, log, reads)
            return CommandOutcome(
                {} if problem else _collect(job, cache, folder), seconds, log, reads, problem
            )
        finally:
            shutil.rmtree(outer, ignore_errors=True)

    def interrupt(self) -> None:
        for process in list(self._running):
            _kill_group(process)

    def _call(self, job: Job, outer: str, folder: str, stop: threading.Event) -> str:
        command = [expand(word, folder, sys.executable) for word in (*job.launcher, *job.command)]
        declared = {name: expand(value, folder, sys.executable) for name, value in job.environment.items()}
        environment = {**job.tools.process_environment(), "TMPDIR": outer, **declared}
        with open(f"{outer}/log", "wb") as log:
            try:
                process = subprocess.Popen(
                    command,
                    cwd=folder,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    **_OWN_GROUP,
                )
            except OSError as error:
                return f"cannot start {command[0]}: {error.strerror}"
        self._running.add(process)
        if stop.is_set():
            _kill_group(process)
        status = process.wait()
        self._running.discard(process)
        if status < 0:
            return f"ended by signal {-status} ({signal.strsignal(-status)})"
        return f"exit status {status}" if status else ""


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


def _lay_out(job: Job, cache: Cache, folder: str) -> None:
    for parent in sorted({"", *map(os.path.dirname, (*job.inputs, *job.outputs, *dict(job.links)))}):
        os.makedirs(f"{folder}/{parent}", exist_ok=True)
    for name, target in job.links:
        os.symlink(target, f"{folder}/{name}")
    cache.require(job.inputs.values())
    for name, digest in job.inputs.items():
        # Not symbolic links: CANN's scripts look for files beside their own real path.
        try:
            os.link(cache.place("files", digest), f"{folder}/{name}")
        except OSError:
            shutil.copy(cache.serve(digest), f"{folder}/{name}")


def _collect(job: Job, cache: Cache, folder: str) -> dict[str, Blob]:
    paths = dict.fromkeys(
        path
        for name in job.outputs
        for path in (files_below(f"{folder}/{name}") if name.endswith("/") else [f"{folder}/{name}"])
    )
    links = {path: cache.add(Path(path)) for path in paths if os.path.islink(path)}
    return {path[len(folder) + 1 :]: links.get(path) or cache.adopt(path) for path in paths}


def _read_log(path: str) -> str:
    with open(path, "rb") as stream:
        text = stream.read(_LOG_BYTES)
        end = stream.seek(0, os.SEEK_END)
        if end > _LOG_BYTES:
            stream.seek(end - _LOG_BYTES // 2)
            text = text[: _LOG_BYTES // 2] + b"\n[...]\n" + stream.read()
    return text.decode("utf-8", "replace")
