"""`list` and `package` on unmodified upstream checkouts. catlass is at the commit that vllm-ascend pins."""

import gzip
import json
import subprocess
from pathlib import Path

import pytest

from opkit.cann.source import read_source_package
from opkit.model.aclnn import generated_headers
from opkit.model.operator_kinds import OperatorKind
from opkit.read.includes.outside import CannHeaders, Side, is_system_header

TREES = {"ops-math": 43, "ops-nn": 204, "ops-cv": 28, "DrivingSDK": 90}
# The fewest AI Core operators that a package must hold.
PACKAGES = {
    ("ops-math", "ascend910b"): 42,
    ("ops-math", "ascend950"): 291,
    ("ops-nn", "ascend910b"): 203,
    ("ops-cv", "ascend910b"): 27,
    ("ops-cv", "ascend950"): 57,
    ("DrivingSDK", "ascend910b"): 90,
    ("DrivingSDK", "ascend950"): 25,
    ("ops-transformer", "ascend910b"): 65,
    ("vllm-ascend", "ascend910b"): 36,
    ("sgl-kernel-npu/csrc/attentions", "ascend910b"): 3,
    ("sgl-kernel-npu/csrc/deepep/ops2", "ascend910b"): 9,
    ("afd-plugin", "ascend910_93"): 2,
}
DEVICE_MACROS = {
    "ascend910b": [
        "-D__NPU_ARCH__=2201",
        "-D__CCE_AICORE__=220",
        "-D__DAV_C220_VEC__",
        "-D__DAV_C220_CUBE__",
    ],
    "ascend950": ["-D__NPU_ARCH__=3510", "-D__CCE_AICORE__=310", "-D__DAV_C310__"],
}


@pytest.fixture(autouse=True)
def checkouts(upstream, monkeypatch):
    monkeypatch.setenv("OPKIT_CHECKOUTS", str(upstream))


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


@pytest.mark.parametrize(("tree", "unit"), PACKAGES)
def test_a_compiler_finds_all_that_a_package_includes(opkit, upstream, tmp_path, tree, unit):
    opkit("package", "-C", upstream / tree, "-u", unit, "--toolchain", "source", "--output", tmp_path)
    (package,) = tmp_path.glob("*.run")
    subprocess.run(["sh", package, "--noexec", f"--extract={tmp_path / 'x'}"], check=True)
    (vendor,) = (tmp_path / "x").glob("packages/vendors/*")
    plan, _ = read_source_package(vendor)
    assert len(plan.of_kind(OperatorKind.AI_CORE)) >= PACKAGES[tree, unit]

    missing = {}
    macros = [*DEVICE_MACROS.get(unit, DEVICE_MACROS["ascend910b"]), "-DTILING_KEY_IS(key)=1"]
    for operator in plan.of_kind(OperatorKind.AI_CORE):
        own = [word for word in operator.options.compile_options if word.startswith("-D")]
        folders = ["ascendc/common", *operator.kernel_include_folders]
        missing |= not_found(plan, operator.kernel_entry, folders, [*macros, *own], Side.KERNEL)
    defines = [f"-D{define}" for options in plan.by_role.values() for define in options.defines]
    for source, folders in plan.include_folders.items():
        if source.endswith((".cpp", ".cc")):
            side = Side.AICPU if "/op_kernel_aicpu/" in source else Side.HOST
            missing |= not_found(plan, source, folders, defines, side)
    generated = {
        name
        for item in plan.of_kind(OperatorKind.AI_CORE)
        for name in generated_headers(item.base_signature, item.aclnn_type)
    }
    assert {name: source for name, source in missing.items() if name not in generated} == {}


def not_found(plan, source, folders, options, side):
    """The headers that g++ asks for, and that neither the package, CANN nor the system has."""
    base = Path(str(plan.files[source]).removesuffix(source))
    command = ["g++", "-M", "-MG", "-w", "-nostdinc", "-x", "c++", *options, *(f"-I{one}" for one in folders)]
    # A condition on one of CANN's macros is an error here, after which the compiler goes on.
    rule = subprocess.run([*command, source], cwd=base, capture_output=True, text=True, check=False).stdout
    assert source in rule
    cann = CannHeaders(side)
    names = (name for name in rule.replace("\\\n", " ").split()[1:] if not (base / name).exists())
    others = (name for name in names if not is_system_header(name) and "Eigen/" not in name)
    return {
        name: source for name in others if not (cann.newest_with(name, cann.folders) or cann.may_have(name))
    }
