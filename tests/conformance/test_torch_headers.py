"""The bindings of vllm-ascend's operators, compiled against the real headers of PyTorch and torch_npu."""

import re
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest

from opkit.actions.runner import build
from opkit.api.binding import project_extension
from opkit.extension.building import Frameworks, InstalledPackage, link_extension
from opkit.plan.selection import Selection
from opkit.read.project import open_project

UNITS = ("ascend910b", "ascend910_93", "ascend950", "ascend310p", "aicpu")


def defined_and_called(tree):
    texts = [path.read_text(errors="replace") for path in tree.rglob("*") if path.suffix in (".h", ".cpp")]
    called, declared, generated = (
        {name for text in texts for name in re.findall(pattern, text)}
        for pattern in (
            r"EXEC_NPU_CMD\(\s*aclnn([A-Z]\w+)",
            r"aclnnStatus\s+aclnn(\w+)GetWorkspaceSize",
            r"OP_ADD\((\w+)",
        )
    )
    return {f"aclnn{name}" for name in called & (declared | generated)}


def test_the_bindings_of_vllm_ascend_compile_and_link(upstream, real_torch_npu, tmp_path, monkeypatch):
    monkeypatch.setenv("OPKIT_CHECKOUTS", str(upstream))
    tree = upstream / "vllm-ascend/csrc"
    extension = project_extension(open_project(tree, units=UNITS), Selection(UNITS), [], "vllm")
    torch = InstalledPackage(Path((find_spec("torch") or pytest.skip("needs PyTorch")).origin).parent, "")
    linked = link_extension(extension, Frameworks(torch, InstalledPackage(real_torch_npu, "")))
    library = shutil.copy(build([linked])[linked].path(), tmp_path)
    assert (
        "RunOpApi"
        in subprocess.run(["nm", "-D", "--undefined-only", library], capture_output=True, text=True).stdout
    )
    wanted = defined_and_called(tree)
    bound = {name for name in wanted if f'"{name}",'.encode() in extension.files["bindings.cpp"]}
    print(len(bound), "of", len(wanted), sorted(wanted - bound), *extension.warnings, sep="\n")
    assert len(bound) >= 42
    for schema in extension.schemas:
        assert pytest.importorskip("torch")._C.parse_schema(f"vllm::{schema.name}{schema.text}")
