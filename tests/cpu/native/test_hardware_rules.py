import re
from pathlib import Path

import numpy as np
import pytest

from opkit.model.architectures import ARCHITECTURES
from opkit.model.resources import PACKAGE
from tests.cpu.native.test_apis import cases_of

SOURCE = Path(__file__).parent / "probes" / "rules.cpp"
X = np.zeros(100, np.float32)


def _marked_lines():
    kernel = None
    for number, line in enumerate(SOURCE.read_text(encoding="utf-8").splitlines(), 1):
        if opened := re.match(r"(?:RULE\w*|PROBE)\((\w+)\)", line):
            kernel = opened[1]
        if mark := re.search(r"// (note|warning|error): ([\w-]+)(?: in block (\d))?$", line):
            yield kernel, (mark[2], mark[1], SOURCE.name, number, int(mark[3] or 0))


EXPECTED = dict(_marked_lines())


@pytest.mark.parametrize("kernel", EXPECTED)
def test_a_rule_is_reported_at_its_line_and_only_when_broken(probe, kernel):
    def run(faulty):
        blocks = 48 + faulty if kernel == "barrier" else 2
        outputs = 0 if kernel.startswith("pipes_") else len(X)
        return probe.run(kernel, X, outputs, arguments=[faulty], blocks=blocks)

    assert [finding[:5] for finding in run(faulty=True).findings] == [EXPECTED[kernel]]
    sound = run(faulty=False)
    assert (sound.findings, sound.completed) == ([], True)


def test_every_rule_has_a_kernel_and_a_row_in_the_manual():
    files = [*PACKAGE.glob("cpu/native/[cmvlrst]*/*.cpp"), *PACKAGE.glob("cpu/native/library/*.h")]
    sources = "".join(path.read_text(encoding="utf-8") for path in files)
    rules = set(re.findall(r'"([a-z]+(?:-[a-z0-9]+)+|assertion)"', sources))
    manual = (Path(__file__).parents[3] / "docs" / "cpu-checks.md").read_text(encoding="utf-8")
    of_newer_units = {rule for case in cases_of(ARCHITECTURES[3510]) for rule in case.rules}
    assert {expected[0] for expected in EXPECTED.values()} | of_newer_units == rules
    assert set(re.findall(r"^\| `([a-z0-9-]+)` \| (?:note|warning|error)", manual, re.MULTILINE)) == rules


def test_unwritten_elements_are_listed_as_runs(probe):
    run = probe.run("every_other_block", X, 20, blocks=4)
    assert run.unwritten == [[5, 5], [15, 5]]
    assert "10 of the 20 elements of 'y'" in run.findings[0].message


def test_a_fatal_error_stops_the_launch_and_a_warning_does_not(probe):
    assert not probe.run("missing_enqueue", X, 100, arguments=[True]).completed
    overallocated = probe.run("allocation_past_the_end", X, 100, arguments=[True])
    assert (overallocated.completed, overallocated.peak_ub_bytes) == (True, 192 * 1024 + 32)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_fresh_memory_reads_as_nan(probe, dtype):
    assert np.isnan(probe.run("fresh_memory", X, 64 // np.dtype(dtype).itemsize, dtype).y).all()
