"""Whether a trace of one core has two accesses that the manual's rules leave unordered.

It shares nothing with the checker but the trace: it keeps sets of finished calls where that keeps clocks,
compares every unfinished access, and does not excuse a write that changes nothing.
"""

from collections import defaultdict

import numpy as np


def overlap(first, second):
    (starts, ends), (other_starts, other_ends) = first, second
    return bool(((starts[:, None] < other_ends) & (other_starts < ends[:, None])).any())


class Core:
    """Sets of calls are bits of an integer."""

    def __init__(self, auto_sync, most_accesses):
        self.auto_sync = auto_sync
        self.issued = defaultdict(int)
        self.finished_before = defaultdict(int)
        self.signals = {}
        self.accesses = []
        self.spans = np.zeros((2, most_accesses), np.int64)

    def finished_for(self, pipe):
        return self.finished_before[pipe] | self.finished_before["S"] | self.issued["S"]

    def drained(self, pipe):
        calls = self.finished_for(pipe)
        for each in self.issued if pipe == "ALL" else [pipe]:
            calls |= self.issued[each]
        return calls

    def signal(self, pipe, key):
        self.signals[key] = self.drained(pipe)

    def wait(self, pipe, key):
        if pipe == "ALL":
            self.finished_before["S"] |= self.drained(pipe)
        else:
            self.finished_before[pipe] |= self.signals.get(key, 0)

    def is_unordered(self, kind, pipe, number, runs):
        for earlier, earlier_pipe in self.conflicts(kind, pipe, number, runs):
            if self.finished_for(pipe) >> earlier & 1:
                continue
            if not self.auto_sync or not (pipe == "S" or pipe == earlier_pipe == "V"):
                return True
            self.finished_before[pipe] |= self.drained(earlier_pipe) & ~(1 << number)
        self.issued[pipe] |= 1 << number
        self.spans[:, len(self.accesses)] = runs[0].min(), runs[1].max()
        self.accesses.append((kind, pipe, number, runs))
        return False

    def conflicts(self, kind, pipe, number, runs):
        unfinished = ~self.finished_for(pipe) & ~(1 << number)
        starts, ends = self.spans[:, : len(self.accesses)]
        for index in np.flatnonzero((starts < runs[1].max()) & (runs[0].min() < ends)).tolist():
            earlier_kind, earlier_pipe, earlier, earlier_runs = self.accesses[index]
            clash = kind == "write" or kind != earlier_kind
            if clash and unfinished >> earlier & 1 and overlap(runs, earlier_runs):
                yield earlier, earlier_pipe


def has_unordered_accesses(trace, auto_sync):
    core = Core(auto_sync, trace.count("\n"))
    for kind, pipe, number, *numbers in map(str.split, trace.split("\n")[1:]):
        if kind in ("signal", "wait"):
            getattr(core, kind)(pipe, tuple(numbers))
        elif numbers:
            starts, sizes = np.array(numbers, np.int64).reshape(-1, 2).T
            if core.is_unordered(kind, pipe, int(number), (starts, starts + sizes)):
                return True
    return False
