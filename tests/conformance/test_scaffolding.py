"""`new`, `add-unit` and `rename` on files and operators that others wrote."""

import csv
import random
import shutil
import subprocess
import sys
from collections import Counter

import pytest


def test_each_ir_file_gives_operators_that_build_or_a_located_fault(opkit, shared_data, tmp_path):
    files = sorted((shared_data / "ir").glob("*.json"))
    refused = 0
    for file in files:
        root = tmp_path / file.stem
        root.mkdir()
        result = opkit("new", "-C", root, "--from", file, status=None)
        if result.status:
            assert f"{file.name}:" in result.err
            refused += 1
        else:
            assert opkit("validate", "-C", root, "--format", "json").status == 0
            opkit("package", "-C", root, "--toolchain", "cpu", "--output", root / "dist")
    assert refused < len(files) / 4


@pytest.mark.parametrize("repository", ["ops-math", "ops-nn"])
def test_changed_operators_validate_and_compute_as_before(opkit, upstream, shared_data, tmp_path, repository):
    with open(shared_data / "cpu-candidates.tsv", encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["repo"] == repository]
    rows = [row for row in rows if row["trial_run"] == "match" and not row["attr_overrides"]]
    random.Random(0).shuffle(rows)
    main, experimental = (
        [row for row in rows if row["op_dir"].startswith("exp") == flag] for flag in (False, True)
    )
    root = tmp_path / repository
    shutil.copytree(
        upstream / repository, root, symlinks=True, ignore=shutil.ignore_patterns("st", "docs", ".git")
    )

    def findings(folder):
        found = opkit("validate", "-C", root, folder, "--format", "json", status=None).json
        return Counter((each["rule"], each["severity"]) for each in found)

    def computes(folder, row):
        call = (
            "--reference",
            row["numpy_reference"],
            "--shape",
            "8x256",
            "--dtype",
            row["dtypes_of_first_input"].split(",")[0],
        )
        command = [sys.executable, "-m", "opkit", "test", "-C", root, folder, *call]
        return subprocess.run(command, capture_output=True, check=False).returncode == 0

    ran = 0
    for row in (main[:4] + experimental)[:10]:
        old = root / row["op_dir"]
        new = old.with_name(f"{old.name}_mine")
        before, ran_before = findings(old), computes(old, row)
        opkit("rename", "-C", root, old, new.name)
        assert not old.exists() and not findings(new) - before, old
        if not (new / "op_host/config/ascend310b").exists():
            added = opkit("add-unit", "-C", root, new, "ascend310b", status=None)
            assert added.status == 0 or "already" in added.err, added.err
            assert not {key for key in findings(new) - before if key[1] == "error"}, old
        assert not ran_before or computes(new, row), old
        ran += ran_before
    print(f"{repository}: 10 changed, {ran} of them ran on the CPU before and after")
    assert ran
