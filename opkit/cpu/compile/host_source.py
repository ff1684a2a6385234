"""One tiling, inference or AI CPU source of a plan, as a compile for the CPU."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import chain

from opkit.actions.graph import Action, Input
from opkit.cpu.compile import headers
from opkit.cpu.compile.compiler import STAND_INS, Compiler, Dialect
from opkit.cpu.compile.steps import source_texts
from opkit.model.targets import SourceRole
from opkit.plan.records import Plan


def compile_source(
    compiler: Compiler,
    dialect: Dialect,
    plan: Plan,
    source: str,
    role: SourceRole,
    defines: Sequence[str],
    *,
    first: Sequence[str] = (),
    last_folders: Sequence[str] = (),
) -> Action:
    """The tree's macros override the options of `first`, and `defines` override the tree's."""
    plan.require(source)
    closure, folders = plan.closure([source]), plan.include_folders.get(source, ())
    texts = source_texts(plan, closure).values()
    stand_ins = headers.stand_ins(texts, headers.AICPU if role is SourceRole.AICPU else headers.HOST)
    inputs: dict[str, Input] = {name: plan.files[name] for name in closure}
    inputs.update({f"{STAND_INS}/{name}": text for name, text in stand_ins.items()})
    inputs.update({f"{folder}/.keep": b"" for folder in folders})
    arguments = [
        *first,
        *_tree_flags(plan, source, role, texts),
        *(f"-D{define}" for define in defines),
        *(f"-I{folder}" for folder in (*folders, STAND_INS, *last_folders)),
        source,
    ]
    return compiler.compile(f"{source.partition('/')[2]} for the CPU", dialect, arguments, inputs)


def _tree_flags(plan: Plan, source: str, role: SourceRole, texts: Collection[str]) -> list[str]:
    """So that the code that ships is tested. The macros that `texts` do not name are for CANN's headers."""
    options = plan.tree_options(role, source)
    macros = {word[2:].partition("=")[0]: word for word in options if word.startswith(("-D", "-U"))}
    # Those of the standard library must be as the runtime has them.
    named = (
        name for name in macros if not name.startswith("_GLIBCXX") and any(name in text for text in texts)
    )
    defines = (macros[name] for name in named if macros[name].startswith("-D"))
    included = plan.includes[source]
    return [*defines, *chain(*(pair for pair in plan.forced_headers(options) if pair[1] in included))]
