"""What a tree's CMake gives a host source holds on the CPU too, so that the code that ships is tested."""

from __future__ import annotations

from collections.abc import Collection
from itertools import chain

from opkit.model.targets import SourceRole
from opkit.plan.records import Plan


def tree_flags(plan: Plan, source: str, role: SourceRole, texts: Collection[str]) -> list[str]:
    """`texts` are those of all that it includes. The macros that they do not name are for CANN's headers."""
    options = plan.tree_options(role, source)
    macros = {word[2:].partition("=")[0]: word for word in options if word.startswith(("-D", "-U"))}
    # Those of the standard library must be as the runtime has them.
    named = (
        name for name in macros if not name.startswith("_GLIBCXX") and any(name in text for text in texts)
    )
    defines = (macros[name] for name in named if macros[name].startswith("-D"))
    included = plan.includes[source]
    return [*defines, *chain(*(pair for pair in plan.forced_headers(options) if pair[1] in included))]
