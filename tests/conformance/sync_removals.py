"""Removes one barrier, flag pair or queue step at a time from upstream's kernels, and counts what is found.

    python -m tests.conformance.sync_removals --upstream DIR --table TSV [PATTERN]

A kernel is compiled once, with a switch around each. sync_order.py judges which removals matter.
"""

import argparse
import contextlib
import io
import math
import os
import re
import shutil
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import opkit
from opkit.cpu.compile.native import runtime_files
from opkit.model.errors import OpkitError
from opkit.testing.case import Case
from tests.conformance.cpu_sweep import QUADRATIC, best_row, read_table, spec_of
from tests.conformance.sync_order import has_unordered_accesses

_START = r"(?<=[;{}])(\s*(?://.*\n\s*)*)"
_BARRIER = re.compile(rf"{_START}((?:AscendC::)?(?:PipeBarrier<\w+>\(\)|pipe_barrier\(\w+\));)")
_FLAGS = re.compile(
    rf"{_START}((?:AscendC::)?(?:SetFlag|set_flag)\b[^;]*;\s*(?:AscendC::)?(?:WaitFlag|wait_flag)\b[^;]*;)"
)
_QUEUE = r"((?:this->)?(\w+))\.(?:template )?"
_ENQUEUE = re.compile(rf"(?<![\w.>]){_QUEUE}EnQue(?:<[^<>]*>)?\((\w+)\)")
_DEQUEUE = re.compile(rf"(?<![\w.>]){_QUEUE}DeQue<([\w:]+)>\(\)")
_ENTRY = re.compile(r"__global__[^;{]*\{")
_CHECKER_HEADERS = ("machine/core.h", "machine/access.h", "machine/events.h", "checks/checker.h")
_ELEMENTS, _CORES = 2**18, 2


def add_switches(folder):
    """Returns what each number switches off."""
    syncs = []

    def switch(name):
        syncs.extend([name] * (name not in syncs))
        return f"removals::is_removed({syncs.index(name)})"

    def statement(kind, path):
        def replace(match):
            line = match.string.count("\n", 0, match.start(2)) + 1
            return f"{match[1]}if (!{switch(f'{kind} {path.name}:{line}')}) {{ {match[2]} }}"

        return replace

    def enqueue(match):
        return (
            f"({switch(f'queue {match[2]}')} ? removals::keep(&{match[1]}, {match[3]}) : ({match[0]}, true))"
        )

    def dequeue(match):
        return f"({switch(f'queue {match[2]}')} ? removals::take<{match[3]}>(&{match[1]}) : {match[0]})"

    for path in sorted(path for path in folder.rglob("*.[ch]*") if "arch35" not in path.parts):
        text = _BARRIER.sub(statement("barrier", path), path.read_text("utf-8", "replace"))
        text = _FLAGS.sub(statement("flags", path), text)
        text = _DEQUEUE.sub(dequeue, _ENQUEUE.sub(enqueue, text))
        if _ENTRY.search(text):
            switches = os.path.relpath(folder / "removals.h", path.parent)
            text = f'#include "{switches}"\n#line 1\n' + _ENTRY.sub(r"\g<0> removals::trace();", text)
        # It is a link into the checkout.
        path.unlink()
        path.write_text(text, "utf-8")
    # A kernel cannot include the engine's headers, as CANN lacks them.
    parts = [next(iter(runtime_files(name).values())) for name in _CHECKER_HEADERS]
    header = "".join(path.read_text() for path in [*parts, Path(__file__).with_suffix(".h")])
    (folder / "removals.h").write_text(re.sub(r'#include "opkit/.*', "", header))
    return syncs


def make_case(folder, name, row):
    operator = opkit.load(folder)
    spec = spec_of(name, row, operator.signature)
    shape = spec.shapes[0]
    if isinstance(shape, tuple) and not QUADRATIC.search(name):
        shape = (shape[0] * (_ELEMENTS // math.prod(shape)) + 1, *shape[1:])
    dtypes = best_row(operator.signature, spec.dtype)
    return Case(
        operator, operator.signature, dtypes, shape, spec.attrs, spec.absent, spec.inputs, 0, cores=_CORES
    )


def run(case, removed):
    """Whether two accesses are unordered, and whether opkit says so. None if the kernel does not finish."""
    os.environ["REMOVED_SYNC"] = str(removed)
    trace = Path(os.environ["SYNC_TRACE"])
    trace.write_text("")
    try:
        case.run()
    except (OpkitError, TypeError, ValueError, IndexError):
        return None
    if not trace.stat().st_size:
        return None
    auto_sync = case.operator.backend.program.operator.options.is_auto_synchronised
    is_unordered = has_unordered_accesses(trace.read_text(), auto_sync)
    return is_unordered, any(finding.rule == "pipe-hazard" for finding in case.operator.findings)


def try_removals(folder, name, row, least):
    """Empty unless the whole kernel has no hazard, and reaches so many synchronisations."""
    reached = Path(os.environ["REACHED_SYNCS"])
    reached.write_text("")
    syncs = add_switches(folder / "op_kernel")
    with contextlib.suppress(OpkitError):
        if len(syncs) >= least and run(case := make_case(folder, name, row), -1) == (False, False):
            numbers = sorted(map(int, reached.read_text().split()))
            return {syncs[number]: run(case, number) for number in numbers if len(numbers) >= least}
    return {}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--upstream", type=Path, required=True)
    parser.add_argument("--table", type=Path, required=True)
    parser.add_argument("--least", type=int, default=5, help="synchronisations that a call must reach")
    parser.add_argument("pattern", nargs="?", default="")
    options = parser.parse_args()
    table = [item for item in read_table(options.table).items() if re.search(options.pattern, item[0])]
    total = Counter()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory(dir=options.upstream) as scratch:
        os.environ.update(SYNC_TRACE=f"{scratch}/trace", REACHED_SYNCS=f"{scratch}/reached")
        os.environ["OPKIT_CHECKOUTS"] = str(options.upstream)
        for name, row in table:
            if not (options.upstream / name / "op_kernel").is_dir():
                continue
            if not (copy := Path(scratch, row["repo"])).exists():
                shutil.copytree(options.upstream / row["repo"], copy, symlinks=True, copy_function=os.link)
            with contextlib.redirect_stdout(io.StringIO()):
                results = try_removals(Path(scratch, name), name, row, options.least)
            total["operators"] += bool(results)
            for sync, result in results.items():
                verdicts = {(True, True): "found", (True, False): "missed", (False, True): "only reported"}
                verdict = verdicts.get(result, "harmless") if result else "did not finish"
                total.update([verdict, f"{verdict} {sync.split()[0]}"])
                print(name, sync, verdict, flush=True)
    print(dict(sorted(total.items())))


if __name__ == "__main__":
    main()
