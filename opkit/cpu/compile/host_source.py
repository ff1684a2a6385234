"""One tiling, inference or AI CPU source of a plan, as a compile for the CPU."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from opkit.actions.graph import Action, Input
from opkit.cpu.compile import headers
from opkit.cpu.compile.compiler import STAND_INS, Compiler
from opkit.cpu.compile.options import host_options
from opkit.cpu.compile.steps import source_texts
from opkit.model.config import HostOptions
from opkit.model.targets import SourceRole
from opkit.plan.records import Plan


class Compilation(NamedTuple):
    arguments: list[str]
    """Without the source itself."""
    inputs: dict[str, Input]


def compile_source(compiler: Compiler, source: str, compilation: Compilation) -> Action:
    name = f"{source.partition('/')[2]} for the CPU"
    return compiler.compile(name, compiler.host, [*compilation.arguments, source], compilation.inputs)


def compilation_of(
    plan: Plan,
    source: str,
    role: SourceRole,
    own: HostOptions,
    *,
    first: Sequence[str] = (),
    last_folders: Sequence[str] = (),
) -> Compilation:
    """In the order of a build for the device: `first`, the tree's options, then those of `opkit.yaml`."""
    plan.require(source)
    closure, folders = plan.closure([source]), plan.include_folders.get(source, ())
    texts = source_texts(plan, closure).values()
    stand_ins = headers.stand_ins(texts, headers.AICPU if role is SourceRole.AICPU else headers.HOST)
    inputs: dict[str, Input] = {name: plan.files[name] for name in closure}
    inputs.update({f"{STAND_INS}/{name}": text for name, text in stand_ins.items()})
    inputs.update({f"{folder}/.keep": b"" for folder in folders})
    shipped = [*plan.tree_options(role, source), *(f"-D{define}" for define in own.defines), *own.options]
    arguments = [
        *first,
        *(f"-I{folder}" for folder in (*folders, STAND_INS, *last_folders)),
        *host_options(shipped, inputs),
    ]
    return Compilation(arguments, inputs)
