"""What a call asks of the pipes and of global memory. These are counts, and predict no time."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from opkit.cpu.compile.protocol import Record
from opkit.cpu.run.worker import Reply

PIPES = ("S", "V", "MTE2", "MTE3", "MTE1", "M", "FIX")
_VECTOR_CORE_PIPES = PIPES[:4]
_BYTES_A_CYCLE = (np.inf, 256, 32, 32, 256, 512, 32)
"""A repeat, a fractal, and the rates of ascend910b's platform file. A call takes a cycle at least."""
_EFFICIENT_RUN_BYTES = 512


class PipeLoad(NamedTuple):
    calls: int
    bytes: int


class Traffic(NamedTuple):
    """As `RegionTraffic` of launch.h."""

    read: int
    distinct_read: int
    written: int
    runs: int
    short_runs: int
    scalar_accesses: int


class Cost(NamedTuple):
    pipes: Mapping[str, PipeLoad]
    tensors: Mapping[str, Traffic]
    busiest_pipe: str
    working_cores: int
    cores: int
    imbalance: float
    """The load of the busiest core's busiest pipe, over the mean of the cores that work."""

    def advice(self) -> Iterator[str]:
        for name, traffic in self.tensors.items():
            times = traffic.read / max(traffic.distinct_read, 1)
            # Each core needs its own copy of a weight.
            is_once_a_core = self.working_cores > 2 and abs(times - self.working_cores) <= 0.1 * times
            if times >= 1.5 and not is_once_a_core:
                how_often = "twice" if round(times, 1) == 2 else f"{times:.3g} times"
                yield f"{name} is read {how_often}; keep it in the UB if it fits"
            if traffic.short_runs > max(traffic.runs / 2, 4 * self.working_cores):
                yield f"{name} is mostly copied in runs of under {_EFFICIENT_RUN_BYTES} bytes; lengthen them"
            if traffic.scalar_accesses > 64 * self.working_cores:
                yield f"{name} is accessed one element at a time; copy it in tiles"
        vector = self.pipes["V"]
        if vector.calls > 64 * self.working_cores and vector.bytes < 256 * vector.calls:
            yield "vector instructions cover less than one repeat on average; give each more elements"
        if self.imbalance >= 1.5:
            yield f"the busiest core has {self.imbalance:.2g} times the mean load; share the work more evenly"
        moved = self.pipes["MTE2"].bytes + self.pipes["MTE3"].bytes
        if self.working_cores <= self.cores / 2 and moved > 256 * 1024 * self.working_cores:
            yield f"only {self.working_cores} of {self.cores} cores work; split the call further"


def cost_of(reply: Reply, cores: int) -> Cost:
    records = reply.all("load")
    # Blocks past the last core wait for one. There are half as many cube cores.
    of_kinds = [
        _core_loads([item for item in records if item["is_cube"] == is_cube], cores >> is_cube)
        for is_cube in (0, 1)
    ]
    loads = np.concatenate(of_kinds)
    pipes = PIPES if len(of_kinds[1]) else _VECTOR_CORE_PIPES
    cycles = np.maximum(loads[..., 0], loads[..., 1] / _BYTES_A_CYCLE)
    busiest = cycles.max(axis=1)
    # A cube core is compared with cube cores only.
    working = [own[own > 0] for own in np.split(busiest, [len(of_kinds[0])])]
    traffic = {record["name"]: Traffic(*record["counts"]) for record in reply.all("traffic")}
    return Cost(
        {pipe: PipeLoad(*counts) for pipe, counts in zip(pipes, loads.sum(axis=0).tolist(), strict=False)},
        {name: counts for name, counts in traffic.items() if any(counts)},
        PIPES[cycles.max(axis=0).argmax()],
        sum(map(len, working)),
        len(loads),
        max((float(own.max() / own.mean()) for own in working if len(own)), default=1.0),
    )


def _core_loads(records: Sequence[Record], cores: int) -> NDArray[np.int64]:
    loads = np.zeros((cores if records else 0, len(PIPES), 2), np.int64)
    for block, record in enumerate(records):
        loads[block % cores] += np.reshape(record["counts"], (-1, 2))
    return loads
