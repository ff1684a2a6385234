"""`list` and `package` on unmodified upstream checkouts."""

import gzip
import json
import os
import re
import subprocess

import pytest

TREES = {"ops-math": 43, "ops-nn": 204, "ops-cv": 28, "DrivingSDK": 90}
UNIT_TEST_BRANCH = re.compile(rb"#\s*ifdef\s+__CCE_[KU]T_TEST__.*?#\s*(else|endif)", re.DOTALL)
# The trees have other files of these names.
FROM_CANN = ("kernel_utils.h", "op_kernel/math_util.h")


@pytest.mark.parametrize("tree", TREES)
def test_list_accounts_for_every_operator(opkit, upstream, shared_data, tree):
    with gzip.open(shared_data / "ops-info" / f"{tree}.jsonl.gz") as lines:
        records = [json.loads(line) for line in lines]
    declared = sorted(
        op_type
        for record in records
        if not record["def"].startswith(("experimental/", "examples/"))
        for op_type, units in record["ops"].items()
        if "ascend910b" in units
    )
    rows = opkit("list", "-C", upstream / tree, "-u", "ascend910b", "--format", "json").json
    rows = [row for row in rows if row["compute_unit"] == "ascend910b"]
    rows = [row for row in rows if not row["category"].startswith(("experimental", "examples"))]
    assert (
        sorted(row["op_type"] for row in rows if not (row["skipped"] or "").startswith("not declared"))
        == declared
    )
    assert len(declared) == TREES[tree]


@pytest.mark.parametrize("tree", TREES)
def test_a_source_package_holds_what_its_kernels_include(opkit, upstream, tmp_path, tree):
    opkit("package", "-C", upstream / tree, "-u", "ascend910b", "--toolchain", "source", "--output", tmp_path)
    (package,) = tmp_path.glob("*.run")
    subprocess.run(["sh", package, "--noexec", f"--extract={tmp_path / 'x'}"], check=True)
    (staged,) = (tmp_path / "x").glob("packages/vendors/*/op_impl/ai_core/tbe/*_impl")
    walk = os.walk(upstream / tree)
    in_tree = {name for parent, _, names in walk if "/tests" not in parent for name in names}
    sources = [path for path in staged.rglob("*") if path.suffix in (".h", ".cpp")]
    assert sources
    missing = set()
    for source in sources:
        content = UNIT_TEST_BRANCH.sub(b"", source.read_bytes())
        for name in re.findall(rb'^\s*#\s*include\s*"([^"]+)"', content, re.MULTILINE):
            name = name.decode()
            if name in FROM_CANN:
                continue
            places = (source.parent / name, staged / "ascendc/common" / name)
            if os.path.basename(name) in in_tree and not any(
                os.path.isfile(os.path.normpath(p)) for p in places
            ):
                missing.add(f"{source.relative_to(staged)}: {name}")
    assert not missing
