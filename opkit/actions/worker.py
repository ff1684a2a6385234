"""What runs on a Dask worker. It keeps files in that machine's own cache."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from opkit.actions.cache import CancelledError
from opkit.actions.runner import Builder
from opkit.actions.sandbox import CommandOutcome, Job, ThisMachine
from opkit.actions.tools import Tools
from opkit.model.version import VERSION

_running: dict[threading.Event, tuple[str, ThisMachine]] = {}


@dataclass(frozen=True)
class RemoteCall:
    function: Callable[..., Any]
    arguments: tuple[object, ...]

    def __call__(self) -> Any:
        return self.function(*self.arguments)


class RemoteReply(NamedTuple):
    """An outcome with the contents of its outputs, or the hashes of the inputs that the worker lacks."""

    outcome: CommandOutcome | None
    files: Sequence[bytes] = ()
    missing: Sequence[str] = ()


async def off_the_event_loop(call: RemoteCall) -> Any:
    """Hashing a toolkit takes long enough for a worker to miss its heartbeats."""
    return await asyncio.to_thread(call)


def roll_call(dask_scheduler: Any) -> dict[str, tuple[int, float]]:
    """On the scheduler: each worker's threads, and the seconds since it was last heard from."""
    from distributed.metrics import time

    workers = dask_scheduler.workers.items()
    return {address: (state.nthreads, time() - state.last_seen) for address, state in workers}


def objection(version: str, tools: Tools, identity: str) -> str:
    if version != VERSION:
        return f"it has opkit {VERSION}, not {version}"
    return "" if replace(tools).identity == identity else "its tools differ"


def execute(build: str, job: Job, files: Mapping[str, bytes]) -> RemoteReply:
    machine, stop = ThisMachine(1), threading.Event()
    with Builder(machines=machine) as builder:
        cache = builder.cache
        for content in files.values():
            cache.add(content)
        missing = [digest for digest in set(job.inputs.values()) if not cache.holds(digest)]
        if missing:
            return RemoteReply(None, missing=missing)
        _running[stop] = build, machine
        try:
            outcome = machine.execute(job, cache, builder.work, stop)
        except CancelledError:
            return RemoteReply(CommandOutcome({}, 0, "", {}, "interrupted"))
        finally:
            del _running[stop]
        return RemoteReply(
            outcome, [Path(cache.serve(blob.digest)).read_bytes() for blob in outcome.outputs.values()]
        )


def interrupt(build: str) -> None:
    for stop, (owner, machine) in list(_running.items()):
        if owner == build:
            stop.set()
            machine.interrupt()
