"""Synchronisation bugs that upstream fixed: `pipe-hazard` names them before the fix, and not after."""

import io
import json
import subprocess
import tarfile
import warnings

import numpy as np
import pytest

import opkit

RANDOM = np.random.default_rng(0)
CALLS = {
    "sinkhorn": [RANDOM.random((64, 256), np.float32)],
    "masked_select_v3": [RANDOM.integers(2**40, size=5000), RANDOM.random(5000) < 0.5],
}


@pytest.mark.parametrize("name", CALLS)
def test_a_fixed_bug_is_found_at_the_parent_and_gone_at_the_fix(shared_data, histories, tmp_path, name):
    fixes = json.loads((shared_data / "sync-fixes.json").read_bytes())
    (fix,) = (
        each for each in fixes if each["operator"] == name and each["trial_checker"].startswith("finds")
    )
    (repository,) = histories.glob(f"*{fix['repo'].partition('/')[2]}")
    repository = repository / "repo" if (repository / "repo").is_dir() else repository

    def hazards(commit):
        folders = [fix["op_dir"], "common/inc", "scripts/kernel/binary_config"]
        packed = subprocess.check_output(["git", "-C", repository, "archive", commit, *folders])
        with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
            archive.extractall(tmp_path / commit, filter="data")
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            opkit.load(tmp_path / commit / fix["op_dir"], project=tmp_path / commit)(*CALLS[name])
        # sinkhorn has another hazard, in another file, that no commit has mended.
        found = (each for each in caught if each.filename.endswith(fix["file"]))
        return [str(each.message) for each in found if "pipe-hazard" in str(each.message)]

    assert hazards(fix["fix_commit"] + "^")
    assert hazards(fix["fix_commit"]) == []
