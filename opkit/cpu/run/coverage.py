"""Line counts of host and kernel sources, from gcov."""

from __future__ import annotations

import json
import posixpath
import subprocess
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import groupby
from pathlib import Path

from opkit.actions.results import Result
from opkit.cpu.compile.compiler import Compiler
from opkit.model.errors import OpkitError

LineCounts = Mapping[Path, Mapping[int, int]]


def keep_notes(folder: Path, compiled: Result, files: Mapping[str, Path]) -> None:
    """Puts an object's notes where workers will write its counts, with the places of its sources."""
    notes = folder / compiled.action.outputs[1]
    notes.write_bytes(compiled.path(notes.name).read_bytes())
    sources = {name: str(files[name]) for name in compiled.action.inputs if name in files}
    notes.with_suffix(".json").write_text(json.dumps(sources), encoding="utf-8")


def line_counts(folder: Path) -> LineCounts:
    """How often each line ran, over all dtypes and tiling keys."""
    counts: dict[Path, Counter[int]] = defaultdict(Counter)
    gcov = Compiler().companion("gcov")
    for notes in sorted(folder.glob("*.gcno")):
        done = subprocess.run(
            [gcov, "--json-format", "--stdout", notes.name], cwd=folder, capture_output=True
        )
        if done.returncode or not done.stdout:
            raise OpkitError(f"{gcov} failed: {done.stderr.decode(errors='replace').strip()}")
        sources = json.loads(notes.with_suffix(".json").read_text(encoding="utf-8"))
        for file in json.loads(done.stdout)["files"]:
            source = sources.get(posixpath.normpath(file["file"]))
            for line in file["lines"] if source else ():
                counts[Path(source)][line["line_number"]] += line["count"]
    return dict(sorted(counts.items()))


def lcov_text(counts: LineCounts) -> str:
    return "".join(
        f"SF:{path}\n"
        + "".join(f"DA:{line},{count}\n" for line, count in sorted(lines.items()))
        + "end_of_record\n"
        for path, lines in counts.items()
    )


def missed_ranges(lines: Mapping[int, int]) -> list[str]:
    """Runs of lines that never ran. Lines without code do not break a run."""
    runs = (list(run) for ran, run in groupby(sorted(lines), lambda line: lines[line] > 0) if not ran)
    return [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
