"""A test that is never collected fails nothing, so collection is itself tested."""

import subprocess
import sys

from tests.trees import REPOSITORY


def is_sample_data(path):
    return "operators" in path.parent.parts


def test_a_plain_pytest_collects_every_file_that_has_tests():
    command = [sys.executable, "-m", "pytest", "--collect-only", "-qq", "-p", "no:cacheprovider"]
    listing = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True, check=True).stdout
    collected = {line.partition(":")[0] for line in listing.splitlines()}
    files = (path.relative_to(REPOSITORY) for path in (REPOSITORY / "tests").rglob("*.py"))
    with_tests = {
        str(path)
        for path in files
        if not is_sample_data(path)
        and (path.name.startswith("test_") or b"\ndef test_" in (REPOSITORY / path).read_bytes())
    }
    assert len(with_tests) > 50
    assert not with_tests - collected
