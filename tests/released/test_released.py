"""What commit 3dc727b stored.

It made `project.tar.gz` with `opkit new swish --expr 'y = x * sigmoid(alpha * x)' --dtype float16`, and
`cpu.run` from that with `--vendor old`. `source.run` is `two_operators()` and a fusion pass that cannot be
compiled. A package holds the installer of its time, so running one makes an install of that time.
`aicpu_plan.json` is the plan of `opkit new my_sum --template aicpu`.
"""

import json
import subprocess
from pathlib import Path

import pytest

from opkit import load
from opkit.model.errors import OpkitError
from opkit.model.operator_kinds import OperatorKind
from opkit.plan.records import Plan
from tests.cann.conftest import any_toolkit, double, doubles  # noqa: F401
from tests.cann.projects import PROTO, TILING, folder_tree
from tests.packaging.packages import sh

HERE = Path(__file__).parent


def test_a_project_validates_passes_and_packages(opkit):
    subprocess.run(["tar", "-xzof", HERE / "project.tar.gz"], check=True)
    assert "no findings" in opkit("validate", "--strict").out
    assert "13 passed" in opkit("test").out
    opkit("sync", "--check")
    assert "1 operator" in opkit("package", "--toolchain", "source").out


@pytest.mark.parametrize("installer", ["old", "new"])
def test_a_cpu_package_is_refused_by_name_and_still_installs(opkit, tmp_path, installer):
    # With --force, since it is for x86-64.
    arguments = (f"--install-path={tmp_path}", "--force")
    sh(HERE / "cpu.run", *arguments) if installer == "old" else opkit("install", HERE / "cpu.run", *arguments)
    for path in (HERE / "cpu.run", tmp_path / "vendors/old"):
        assert "Swish" in opkit("inspect", path).out
        with pytest.raises(OpkitError, match=r"CPU runtime \w+ of opkit 0\.1|cannot run"):
            load(path)
    opkit("uninstall", "old", "--install-path", tmp_path)
    assert not list((tmp_path / "vendors").iterdir())


def test_a_source_package_is_finished(any_toolkit, opkit, tmp_path):  # noqa: F811
    assert "Scale" in opkit("inspect", HERE / "source.run").out
    opkit("install", HERE / "source.run", "--install-path", tmp_path)
    installed = folder_tree(tmp_path / "vendors/customize")
    assert {"op_api/include/aclnn_scale.h", "op_api/include/aclnn_shift.h", TILING, PROTO} <= installed.keys()
    assert sum(name.endswith(".o") for name in installed) == 4


def test_a_device_install_is_inspected_replaced_and_removed(double, opkit, tmp_path):  # noqa: F811
    vendor = tmp_path / "vendors/customize"
    for command in (("install", HERE / "source.run"), ("uninstall", "customize")):
        sh(HERE / "source.run", f"--install-path={tmp_path}", "--force")
        assert "Shift" in opkit("inspect", vendor).out
        opkit(*command, "--install-path", tmp_path)
    assert not vendor.exists()


def test_a_plan_keeps_its_ai_cpu_operators_and_libraries():
    plan = Plan.from_json((HERE / "aicpu_plan.json").read_text(encoding="utf-8"), Path)
    assert [(operator.op_type, operator.kind) for operator in plan.operators] == [
        ("MySum", OperatorKind.AI_CPU)
    ]
    (library,) = plan.aicpu_libraries
    assert (library.entries, len(library.sources)) == (("RunCpuKernel",), 1)
    assert json.loads(plan.aicpu_descriptions)["MySum"]["opInfo"]["kernelSo"] == library.name
    assert Plan.from_json(plan.to_json(), Path) == plan
