"""Spreading many small, independent jobs over the cores."""

from __future__ import annotations

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TypeVar

from opkit.model import fs
from opkit.model.errors import OpkitError

Job = TypeVar("Job")
Result = TypeVar("Result")

_JOBS_PER_PROCESS = 40
"""With fewer, starting a process costs more than it saves."""
_MAX_PROCESSES = 4
_CHUNK = 4


def map_jobs(function: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
    """The results in order. Processes are forked, so only the results need to be picklable."""
    if len(jobs) < 2 * _JOBS_PER_PROCESS:
        return [function(job) for job in jobs]
    # The first job runs here, so that all processes inherit what it imports and caches.
    results = {0: function(jobs[0])}

    def run(indexes: Iterable[int]) -> dict[int, Result]:
        return {index: function(jobs[index]) for index in indexes if index}

    for share in map_shares(run, len(jobs), _JOBS_PER_PROCESS):
        results |= share
    return [results[index] for index in range(len(jobs))]


def map_shares(function: Callable[[Iterable[int]], Result], count: int, least: int) -> list[Result]:
    """Calls the function once in each process, with that one's share of the indexes below `count`.

    A process is started for `least` indexes or more. The first result is this process's own.
    """
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
    processes = min(cores, _MAX_PROCESSES, count // least)
    # A fork would copy the locks that other threads hold, and a recording would not hear it.
    if processes < 2 or threading.active_count() > 1 or fs.recording.get() is not None:
        return [function(range(count))]
    chunk = max(_CHUNK, count // 200)
    # Each process takes the next chunk when it is free. A byte is read from a pipe whole and once.
    chunks, filling = os.pipe()
    os.write(filling, bytes(range(-(-count // chunk))))
    os.close(filling)

    def share() -> Iterator[int]:
        while taken := os.read(chunks, 1):
            yield from range(taken[0] * chunk, min(count, (taken[0] + 1) * chunk))

    with ExitStack() as stack:
        stack.callback(os.close, chunks)
        others = [stack.enter_context(_forked(lambda: function(share()))) for _ in range(processes - 1)]
        return [function(share()), *(result() for result in others)]


@contextmanager
def _forked(function: Callable[[], Result]) -> Iterator[Callable[[], Result]]:
    """Gives a function that waits for the result, or raises what the process raised."""
    reading, writing = os.pipe()
    process = os.fork()
    if not process:
        try:
            try:
                outcome = pickle.dumps((function(), None))
            except Exception as error:
                outcome = pickle.dumps((None, error))
            with open(writing, "wb") as pipe:
                pipe.write(outcome)
        finally:
            os._exit(0)
    os.close(writing)

    def result() -> Result:
        outcome = stream.read()
        if not outcome:
            raise OpkitError("a process that opkit started to read the project was killed")
        value: Result
        value, error = pickle.loads(outcome)
        if error:
            raise error
        return value

    try:
        with open(reading, "rb") as stream:
            yield result
    finally:
        os.kill(process, signal.SIGKILL)
        os.waitpid(process, 0)
