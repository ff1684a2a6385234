"""Every command of a build, against a copy in `snapshots/`: the doubles do not miss every lost flag.

After an intended change, run this with OPKIT_TEST_UPDATE_SNAPSHOTS=1 and read the difference.
"""

import json
import os
import re
from dataclasses import replace
from pathlib import Path

import pytest

from opkit.actions.graph import THREADS, THREADS_OR_ZERO, expand, graph_of
from opkit.cann.toolchain import CannToolchain
from opkit.model.config import HostOptions
from opkit.model.targets import TOOLKIT, SourceRole
from opkit.packaging.toolchain import BuildOptions
from tests.cann.projects import HOST, operator, plan_of
from tests.trees import write_tree

SNAPSHOTS = Path(__file__).parent / "snapshots"
KERNEL_OPTIONS = ("-mllvm", "-hoist", "--cce-auto-sync=off", "--oom", "--op_relocatable_kernel_binary=true")


def full_plan(root):
    """With something in every field that reaches a command, whatever the planner would choose."""
    plan = plan_of(write_tree(root, {**operator("nn/shift"), "nn/shift/op_api/shift.cpp": ""}))
    (shift,) = plan.operators
    shift = replace(
        shift,
        kernels=shift.kernels[:1],
        options=replace(shift.options, compile_options=KERNEL_OPTIONS),
        kernel_include_folders=("ascendc/library",),
    )
    return replace(
        plan,
        operators=(shift,),
        include_folders=dict.fromkeys(plan.includes, ("host/include",)),
        by_role={
            role.value: HostOptions((f"OF_{role.name}",), (f"-I{TOOLKIT}/{role.value}",), ("opapi", "absent"))
            for role in SourceRole
        },
        host=HostOptions(("DISABLE_COMPILE_V1",), ("-Wall",), ("m",), ("FOR_API",)),
    )


def described(action):
    yield f"# {action.name}"
    yield " ".join(action.command)
    for name, value in {**action.environment, **action.tuning}.items():
        yield f"  {name}={value}"
    for name, target in action.links.items():
        yield f"  {name} -> {target}"
    if action.kind == "kernel":
        yield f"  reads {' '.join(sorted(action.inputs))}"
    if action.name.startswith("adapter"):
        yield from (
            f"  {name}: {value}".rstrip() for name, value in json.loads(action.inputs["request.json"]).items()
        )


def snapshot(toolchain, toolkit):
    actions = sorted(graph_of(toolchain.targets()), key=lambda action: action.name)
    tools = actions[0].tools
    lines = ["# environment of CANN's tools"]
    lines += (
        f"  {name}={value}" for name, value in sorted({**tools.environment, **tools.search_paths}.items())
    )
    lines += (line for action in actions for line in ["", *described(action)])
    text = expand("\n".join(lines) + "\n", "$WORK", "python")
    text = text.replace(THREADS, "$THREADS").replace(THREADS_OR_ZERO, "$THREADS_OR_ZERO")
    text = text.replace(str(toolkit), "$CANN").replace(HOST, "$HOST")
    return re.sub(r"^/\S*/", "", text, flags=re.MULTILINE)


@pytest.mark.parametrize(("layout", "debug"), [("8.1", False), ("8.5", False), ("8.5", True)])
def test_no_command_changes_unnoticed(doubles, tmp_path, monkeypatch, layout, debug):
    for name in filter(
        re.compile(r"ASCENDC_|BISHENG_|CCEC_|HI_PYTHON|C\w*PATH|LIBRARY_PATH").match, [*os.environ]
    ):
        monkeypatch.delenv(name)
    options = BuildOptions(toolkit=doubles[layout], compiler="g++", debug=debug)
    text = snapshot(CannToolchain(full_plan(tmp_path), options), doubles[layout])
    path = SNAPSHOTS / (f"{layout}-debug.txt" if debug else f"{layout}.txt")
    if os.environ.get("OPKIT_TEST_UPDATE_SNAPSHOTS"):
        path.write_text(text, "utf-8")
    assert text == path.read_text("utf-8")
