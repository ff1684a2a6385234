"""Spreading many small, independent jobs over the cores."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

_JOBS_PER_PROCESS = 40
"""With fewer, starting a process costs more than it saves."""
_MAX_PROCESSES = 4
_CHUNK = 8

_inherited: list[Callable[[int], Any]] = []


def map_jobs(function: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
    """The results in order. Processes are forked, so only the results need to be picklable."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
    processes = min(cores, _MAX_PROCESSES, len(jobs) // _JOBS_PER_PROCESS)
    # A fork would copy the locks that other threads hold.
    if processes < 2 or threading.active_count() > 1:
        return [function(job) for job in jobs]
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    # The first job runs here, so that all processes inherit what it imports and caches.
    first = function(jobs[0])
    try:
        pool = ProcessPoolExecutor(processes, get_context("fork"))
    except (OSError, NotImplementedError):
        # Some sandboxes have no semaphores.
        return [first, *map(function, jobs[1:])]
    _inherited[:] = [lambda index: function(jobs[index])]
    try:
        return [first, *pool.map(_run_inherited, range(1, len(jobs)), chunksize=_CHUNK)]
    finally:
        pool.shutdown(cancel_futures=True)
        _inherited.clear()


def _run_inherited(index: int) -> Any:
    return _inherited[0](index)
