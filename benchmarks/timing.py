"""Timing whole processes, and printing the results as a table."""

from __future__ import annotations

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

REPOSITORY = Path(__file__).resolve().parent.parent
OPKIT = str(Path(sys.executable).with_name("opkit"))
Command = Sequence[str | Path]


class Sample(NamedTuple):
    seconds: float
    megabytes: float
    """The peak resident size of the largest process."""
    output: str = ""


class Bench:
    def __init__(self, folder: Path, runs: int) -> None:
        self.folder = folder
        self.runs = runs
        self.cache = folder / "cache"

    def section(self, title: str) -> None:
        print(f"\n### {title}\n\n| Case | Seconds | Peak MB | Beside it |\n|---|--:|--:|---|", flush=True)

    def row(self, case: str, sample: Sample, note: str = "") -> Sample:
        print(f"| {case} | {sample.seconds:.3g} | {sample.megabytes:.0f} | {note} |", flush=True)
        return sample

    def once(self, command: Command, cwd: Path | None = None, statuses: Sequence[int] = (0,)) -> Sample:
        environment = {**os.environ, "OPKIT_CACHE_DIR": str(self.cache), "PYTHONPATH": str(REPOSITORY)}
        # An installed opkit has its bytecode, as the peers do.
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            start = time.perf_counter()
            process = subprocess.Popen(
                command, cwd=cwd or self.folder, env=environment, stdout=out, stderr=err
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            # Only the end is kept: a child starts with the peak size of this process.
            output, errors = (
                os.pread(file.fileno(), 4096, max(0, file.tell() - 4096)) for file in (out, err)
            )
        if process.returncode not in statuses:
            log = (output + errors).decode(errors="replace")
            sys.exit(f"{command[:6]} exited with {process.returncode}:\n{log}")
        return Sample(seconds, usage.ru_maxrss / 1024, output.decode(errors="replace"))

    def time(
        self,
        *commands: Command,
        cwd: Path | None = None,
        before: Callable[[], object] = lambda: None,
        runs: int = 0,
        statuses: Sequence[int] = (0,),
    ) -> list[Sample]:
        """The median run of each command. They take turns, so that a busy moment costs all alike."""
        samples: list[list[Sample]] = [[] for _ in commands]
        for _ in range(runs or self.runs):
            for own, command in zip(samples, commands, strict=True):
                before()
                own.append(self.once(command, cwd, statuses))
        return [statistics.median_low(own) for own in samples]

    def measure(self, case: str, *arguments: str | Path, cwd: Path | None = None, runs: int = 0) -> Sample:
        return self.row(case, self.time([OPKIT, *arguments], cwd=cwd, runs=runs)[0])

    def probe(self, name: str, *arguments: str | Path) -> tuple[list[float], float]:
        """The numbers that a function of probes.py measures in a process of its own, and its peak size."""
        sample = self.once([sys.executable, "-m", "benchmarks.probes", name, *arguments])
        return [float(word) for word in sample.output.split()], sample.megabytes

    def fresh(self, name: str) -> Path:
        path = self.folder / name
        shutil.rmtree(path, ignore_errors=True)
        path.mkdir()
        return path


def versus(name: str, peer: Sample, own: Sample) -> str:
    return f"{name}: {peer.seconds:.3g} s, {peer.seconds / own.seconds:.1f} times as long"
