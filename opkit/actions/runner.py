"""Running a graph of actions."""

from __future__ import annotations

import errno
import heapq
import itertools
import queue
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

from opkit.actions.cache import Cache, CacheEntry, LostFileError
from opkit.actions.graph import Action, expand_threads, graph_of
from opkit.actions.keys import Contents, expected_seconds, key_of, note_run, reason_to_run, recipe_of, summary
from opkit.actions.pruning import clear_leftovers, prune, size_limit
from opkit.actions.reads import Present
from opkit.actions.results import BuildError, Result, Results
from opkit.actions.sandbox import Job, Machines, ThisMachine
from opkit.model import fs
from opkit.model.errors import OpkitError

# Pruning to below the limit leaves room for some builds before the next scan.
_PRUNE_TO = 0.8


class Progress(NamedTuple):
    action: Action
    result: Result | None
    """None when the action starts. An action served from the cache reports only its result."""
    done: int
    total: int


class Builder:
    """Runs actions. Within its `with` block, no pruning removes the files of their results."""

    def __init__(
        self,
        *,
        jobs: int = 0,
        keep_going: bool = False,
        on_progress: Callable[[Progress], None] | None = None,
        cache: Cache | None = None,
        machines: Machines | None = None,
    ) -> None:
        self.cache = cache or Cache()
        self.machines = machines or ThisMachine(jobs)
        self.keep_going = keep_going
        self.on_progress = on_progress or (lambda progress: None)
        self._limit = size_limit()
        self._exits = ExitStack()
        self.work = ""

    def __enter__(self) -> Builder:
        try:
            self.work = self._exits.enter_context(self.cache.lease())
        except OSError as error:
            raise self._cache_error(error) from error
        return self

    def __exit__(self, *raised: object) -> None:
        with self._exits, suppress(OSError):
            clear_leftovers(self.cache)
            if self.cache.count() > self._limit:
                prune(self.cache, int(self._limit * _PRUNE_TO))

    def run(self, targets: Iterable[Action]) -> Results:
        """The result of each target and of all that it needs. Raises `BuildError` when actions fail."""
        assert self.work, "use a Builder in a with block"
        targets = list(targets)
        graph = graph_of(targets)
        ran: dict[Action, Result] = {}
        for attempts_left in range(len(graph), -1, -1):
            try:
                results = _Run(self, graph, ran).finish()
                self.cache.require(
                    blob.digest for target in targets for blob in results[target].outputs.values()
                )
                break
            except LostFileError:
                # The damaged file has been removed, so the next pass runs the action that makes it.
                if not attempts_left:
                    raise
            except OSError as error:
                if error.errno in (errno.ENOSPC, errno.EDQUOT):
                    raise self._cache_error(error) from error
                raise
        return results

    def _cache_error(self, error: OSError) -> OpkitError:
        return OpkitError(
            f"cannot write to the cache {self.cache.folder}: {error.strerror}",
            "Run `opkit cache prune --all`, or set OPKIT_CACHE_DIR to a folder with more room.",
        )


def build(targets: Iterable[Action], **settings: Any) -> Results:
    """Run actions with a `Builder` of these settings."""
    with Builder(**settings) as builder:
        return builder.run(targets)


@contextmanager
def _exit_on_termination() -> Iterator[None]:
    """Commands run in groups of their own, which a signal to this one does not reach."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(number) is signal.SIG_DFL:
                    signal.signal(number, lambda number, frame: sys.exit(128 + number))
                    stack.callback(signal.signal, number, signal.SIG_DFL)
        yield


class _Run:
    """One pass over a graph. Cached actions are settled in the calling thread, the rest in a pool."""

    def __init__(
        self, builder: Builder, graph: dict[Action, list[Action]], ran: dict[Action, Result]
    ) -> None:
        self.builder = builder
        self.cache = builder.cache
        self.graph = graph
        self.ran = ran
        self.contents = Contents(self.cache)
        self.present = Present(self.cache)
        self.sorter = TopologicalSorter(graph)
        self.results: dict[Action, Result] = {}
        self.failures: list[Result] = []
        self.waiting: list[tuple[float, int, Action, dict[str, Any]]] = []
        self.arrivals = itertools.count()
        self.stop = threading.Event()

    def finish(self) -> Results:
        self.sorter.prepare()
        self._settle_ready()
        if self.waiting:
            for tools in {action.tools.identity: action.tools for action in self.graph}.values():
                self.builder.machines.admit(tools)
            with _exit_on_termination(), ThreadPoolExecutor(self.builder.machines.slots, "opkit") as pool:
                try:
                    self._drain(pool)
                except BaseException:
                    self.stop.set()
                    self.builder.machines.interrupt()
                    raise
        if self.failures:
            raise BuildError(sorted(self.failures, key=lambda item: item.action.name), self.results)
        return self.results

    def _drain(self, pool: Executor) -> None:
        finished: queue.SimpleQueue[Future[Result]] = queue.SimpleQueue()
        running = 0
        while True:
            # After a failure, running actions still finish: their results serve the next build.
            going = self.builder.keep_going or not self.failures
            while going and self.waiting and running < self.builder.machines.slots:
                _, _, action, recipe = heapq.heappop(self.waiting)
                self._report(action, None)
                running += 1
                threads = max(1, self.builder.machines.cores // (running + len(self.waiting)))
                pool.submit(self._make, action, recipe, threads).add_done_callback(finished.put)
            if not running:
                return
            self._record(finished.get().result())
            running -= 1
            self._settle_ready()

    def _settle_ready(self) -> None:
        while ready := self.sorter.get_ready():
            for action in ready:
                recipe = recipe_of(action, self.contents.of(action, self.results))
                entry = self.cache.lookup(key_of(recipe))
                # What ran in an earlier pass may have seen a file change, and would run for ever.
                if entry and (action in self.ran or not self.present.changes(entry.reads)):
                    self._record(Result(action, self.cache, *entry))
                else:
                    heapq.heappush(self.waiting, (-self._paths[action], next(self.arrivals), action, recipe))

    @cached_property
    def _paths(self) -> dict[Action, float]:
        """For each action, the seconds of the longest chain of work that starts with it."""
        seconds = dict.fromkeys(self.graph, 0.0)
        for action in reversed(list(TopologicalSorter(self.graph).static_order())):
            seconds[action] += expected_seconds(self.cache, action)
            for needed in self.graph[action]:
                seconds[needed] = max(seconds[needed], seconds[action])
        return seconds

    def _record(self, result: Result) -> None:
        action = result.action
        if (recording := fs.recording.get()) is not None:
            recording.merge(result.reads)
            recording.merge(action.tools.reads)
        if result.problem:
            self.failures.append(result)
        else:
            if result.ran:
                self.ran[action] = result
            self.results[action] = (
                replace(result, reason=self.ran[action].reason) if action in self.ran else result
            )
            self.sorter.done(action)
        self._report(action, result)

    def _report(self, action: Action, result: Result | None) -> None:
        self.builder.on_progress(Progress(action, result, len(self.results), len(self.graph)))

    def _make(self, action: Action, recipe: dict[str, Any], threads: int) -> Result:
        key = key_of(recipe)
        with self.cache.lock(key, self.stop):
            entry = self.cache.lookup(key)
            changes = Present(self.cache).changes(entry.reads) if entry else []
            if entry and not changes:
                return Result(action, self.cache, *entry)
            reason = summary(changes) or reason_to_run(self.cache, action, recipe)
            self.contents.store_sources(action)
            tuning = {name: expand_threads(value, threads) for name, value in action.tuning.items()}
            environment = {**tuning, **action.environment}
            job = Job(
                action.command,
                recipe["inputs"],
                action.outputs,
                environment,
                action.tools,
                action.launcher,
                tuple(action.links.items()),
                action.nothing_to_do,
                action.trace,
                action.inner_options,
            )
            outputs, seconds, log, reads, problem = self.builder.machines.execute(
                job, self.cache, self.builder.work, self.stop
            )
            result = Result(action, self.cache, outputs, seconds, log, reads, reason, problem)
            if not problem and action.check:
                files = result.files()
                try:
                    action.check(files)
                except OpkitError as error:
                    result = replace(result, problem=str(error))
            if not result.problem:
                self.cache.write_record("results", key, CacheEntry(outputs, seconds, log, reads))
                note_run(self.cache, action, recipe, seconds)
            return result
