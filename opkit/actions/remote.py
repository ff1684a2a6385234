"""Running jobs on a Dask cluster that shares no file system with this machine."""

from __future__ import annotations

import asyncio
import concurrent.futures
import os
import re
import stat
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from opkit.actions import worker
from opkit.actions.cache import Cache, CancelledError, LostFileError
from opkit.actions.reads import Present
from opkit.actions.sandbox import CommandOutcome, Job, ThisMachine
from opkit.actions.tools import Tools
from opkit.model.errors import OpkitError, UsageError
from opkit.model.version import VERSION

_CONNECT_SECONDS = 15
_POLL_SECONDS = 0.5
_ATTEMPTS = 5
_SILENT_SECONDS = 30
"""Workers send a heartbeat at least every five seconds, whatever they run."""
_INTERRUPT_SECONDS = 5
_INSTALL = "Install it with: pip install 'ascend-opkit[distributed]'"


class Connection(NamedTuple):
    address: str = ""
    ca_file: Path | None = None
    certificate: Path | None = None
    key: Path | None = None
    no_tls: bool = False

    @property
    def url(self) -> str:
        return (
            self.address if "://" in self.address else f"{'tls' if self.ca_file else 'tcp'}://{self.address}"
        )

    def check(self) -> None:
        """Refuse a connection that would send sources, and take binaries, in the clear."""
        files = (self.ca_file, self.certificate, self.key)
        if not self.address:
            if any(files) or self.no_tls:
                raise UsageError("the TLS options need --scheduler")
            return
        scheme = _scheme(self.url)
        if scheme == "tls" and (not self.ca_file or not self.certificate or self.no_tls):
            raise UsageError("a tls:// scheduler needs --tls-ca-file and --tls-cert, and excludes --no-tls")
        if scheme == "tcp" and any(files):
            raise UsageError(
                f"{self.url} would not use the certificates", "Write the address as tls://HOST:PORT."
            )
        if scheme == "tcp" and not self.no_tls:
            raise UsageError(
                f"without TLS, anyone who can reach {self.url} can change the build, even on this machine",
                "Use tls:// with --tls-ca-file and --tls-cert, or --no-tls where you trust them all.",
            )
        key = self.key or self.certificate
        if (
            key
            and key.stat().st_mode & stat.S_IROTH
            and all(os.stat(up).st_mode & stat.S_IXOTH for up in key.resolve().parents)
        ):
            raise UsageError(
                f"every user can read the key in {key}, and so join the cluster", f"Run: chmod o-r {key}"
            )

    def allows(self, worker_address: str) -> bool:
        return self.no_tls or urlsplit(worker_address).scheme == "tls"


@contextmanager
def cluster(connection: Connection, jobs: int, warn: Callable[[str], None]) -> Iterator[Cluster]:
    connection.check()
    try:
        import dask.config
        from distributed import Client, Security
    except ImportError:
        raise OpkitError("--scheduler needs Dask", _INSTALL) from None
    files = {
        "tls_ca_file": connection.ca_file,
        "tls_client_cert": connection.certificate,
        "tls_client_key": connection.key,
    }
    given = {name: str(path) for name, path in files.items() if path}
    try:
        client = Client(
            connection.url,
            security=Security(require_encryption=bool(given), **given),
            timeout=_CONNECT_SECONDS,
            set_as_default=False,
            # Workers need to be reachable only from the scheduler.
            direct_to_workers=False,
        )
    except (OSError, RuntimeError) as error:
        raise OpkitError(f"cannot reach the scheduler {connection.url}: {error}") from None
    # Files travel as the arguments of tasks.
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        yield Cluster(client, connection, jobs, warn)


class Cluster:
    """Chooses each job's worker itself, so that it can send just the files which that worker lacks."""

    def __init__(self, client: Any, connection: Connection, jobs: int, warn: Callable[[str], None]) -> None:
        self._warn = cache(warn)
        self._here = ThisMachine()
        self._room_here = threading.Semaphore(self._here.slots)
        self._silent: set[str] = set()
        self._client = client
        self._connection = connection
        self._build = uuid.uuid4().hex
        self._changed = threading.Condition()
        self._free: dict[str, int] = {}
        self._objections: dict[tuple[str, str], str] = {}
        self._asking = threading.Lock()
        threads = self._workers()
        self.slots = jobs or sum(threads.values()) or 1
        self.cores = min(threads.values(), default=1)

    def admit(self, tools: Tools) -> None:
        self._matching(tools)

    def execute(self, job: Job, cache: Cache, work: str, stop: threading.Event) -> CommandOutcome:
        for _ in range(_ATTEMPTS):
            with self._slot(job.tools, stop) as address, suppress(_WorkerLostError):
                outcome = self._execute_on(address, job, cache, stop)
                if not (changes := Present(cache).changes(outcome.reads)):
                    return outcome
                self._warn(
                    f"compared with the worker {address}, {changes[0]} here, so what reads it is built here"
                )
                with self._room_here:
                    return self._here.execute(job, cache, work, stop)
        return CommandOutcome({}, 0, "", {}, f"{_ATTEMPTS} workers were lost while running it")

    def interrupt(self) -> None:
        # Cancelling a task would leave its compiler running.
        self._here.interrupt()
        addresses = list(self._free.keys() - self._silent)
        asked = _in_background(
            lambda: self._client.run(worker.interrupt, self._build, workers=addresses, on_error="ignore")
        )
        concurrent.futures.wait([asked], _INTERRUPT_SECONDS)

    def _execute_on(self, address: str, job: Job, cache: Cache, stop: threading.Event) -> CommandOutcome:
        files: dict[str, bytes] = {}
        while True:
            reply: worker.RemoteReply = self._call(address, stop, worker.execute, self._build, job, files)
            if reply.outcome is not None:
                break
            files |= {digest: Path(cache.serve(digest)).read_bytes() for digest in reply.missing}
        received = {cache.add(content).digest for content in reply.files}
        if not received.issuperset(blob.digest for blob in reply.outcome.outputs.values()):
            raise LostFileError(f"the worker {address} sent damaged files")
        return reply.outcome

    def _call(
        self, address: str, stop: threading.Event, function: Callable[..., Any], *arguments: object
    ) -> Any:
        from distributed import KilledWorker

        # Dask would look through plain arguments for tasks of its own.
        call = worker.RemoteCall(function, arguments)
        future = self._client.submit(call, workers=[address], key=f"opkit-{uuid.uuid4().hex}")
        try:
            return self._result(future, address, stop)
        except KilledWorker:
            raise _WorkerLostError from None
        except (concurrent.futures.CancelledError, asyncio.CancelledError):
            raise self._lost() from None
        except OSError as error:
            raise OpkitError(f"the worker {address} failed: {error}") from None
        finally:
            future.release()

    def _result(self, future: Any, address: str, stop: threading.Event) -> Any:
        while not stop.is_set():
            try:
                return future.result(_POLL_SECONDS)
            except (asyncio.TimeoutError, concurrent.futures.TimeoutError):
                # What is bound to a lost worker would wait for ever.
                if address not in self._workers():
                    raise _WorkerLostError from None
        raise CancelledError

    @contextmanager
    def _slot(self, tools: Tools, stop: threading.Event) -> Iterator[str]:
        address = ""
        while not address:
            if stop.is_set():
                raise CancelledError
            matching = self._matching(tools)
            with self._changed:
                best = max(matching, key=self._free.__getitem__)
                if self._free[best]:
                    address = best
                    self._free[address] -= 1
                else:
                    self._changed.wait(_POLL_SECONDS)
        try:
            yield address
        finally:
            with self._changed:
                self._free[address] += 1
                self._changed.notify_all()

    def _workers(self) -> dict[str, int]:
        """The threads of each worker that is there now, and answers."""
        try:
            present: dict[str, tuple[int, float]] = self._client.run_on_scheduler(worker.roll_call)
        except (OSError, AttributeError) as error:
            raise self._lost() from error
        self._silent = {address for address, (_, seconds) in present.items() if seconds > _SILENT_SECONDS}
        for address in sorted(self._silent):
            self._warn(f"the worker {address} has stopped answering, so other workers get its jobs")
        threads = {address: count for address, (count, _) in present.items() if address not in self._silent}
        with self._changed:
            self._free = {**threads, **self._free}
        return threads

    def _lost(self) -> OpkitError:
        return OpkitError(f"lost the scheduler {self._connection.url}", "Finished work is cached.")

    def _matching(self, tools: Tools) -> list[str]:
        with self._asking:
            verdicts = {address: self._verdict(address, tools) for address in self._workers()}
        matching = [address for address, objection in verdicts.items() if not objection]
        if not matching:
            verdicts |= dict.fromkeys(self._silent, "it has stopped answering")
            found = "".join(f"\n  {address}: {objection}" for address, objection in verdicts.items())
            raise OpkitError(
                f"no worker can run {tools.label or 'the build'}{found or ': the scheduler has none'}",
                "A worker needs this version of opkit, and the same tools at the same paths as here.",
            )
        return matching

    def _verdict(self, address: str, tools: Tools) -> str:
        """What speaks against a worker. Empty when nothing does."""
        if not self._connection.allows(address):
            return "it does not use TLS"
        if (address, tools.identity) not in self._objections:
            call = worker.RemoteCall(worker.objection, (VERSION, tools, tools.identity))
            try:
                asked = _in_background(
                    lambda: self._client.run(worker.off_the_event_loop, call, workers=[address])
                )
                verdict = self._result(asked, address, threading.Event())[address]
            except _WorkerLostError:
                return "it has stopped answering"
            except Exception as error:
                verdict = f"{type(error).__name__}: {error}"
            self._objections[address, tools.identity] = verdict
        return self._objections[address, tools.identity]


class _WorkerLostError(Exception):
    pass


def _in_background(function: Callable[[], Any]) -> concurrent.futures.Future[Any]:
    """Dask's calls to a worker have no time limit, and must not keep the process alive."""
    future: concurrent.futures.Future[Any] = concurrent.futures.Future()

    def run() -> None:
        try:
            future.set_result(function())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def _scheme(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        if re.fullmatch(r"(tcp|tls)://[\w.:\[\]-]+", url) and parts.hostname and parts.port:
            return parts.scheme
    raise UsageError(
        f"{url!r} is not a scheduler's address", "Write it as tls://HOST:PORT or tcp://HOST:PORT."
    )
