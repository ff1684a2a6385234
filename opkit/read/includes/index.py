"""The headers below a folder, by name, for an include that no search path answers."""

from __future__ import annotations

import os
import re
from functools import cached_property

from opkit.model import fs
from opkit.model.limits import MAX_FOLDER_DEPTH
from opkit.read.discovery import holds_no_sources

# Tests have stand-ins for headers, and these other folders have copies.
_NOT_SEARCHED = frozenset({"test", "tests", "docs", "build_out", "dist", "node_modules", "__pycache__"})
_LEADING_DOTS = re.compile(r"^(\.\.?/)+")


def tail_of(name: str) -> str:
    """The part of an include that says which file it is, wherever its folder lies."""
    return _LEADING_DOTS.sub("", os.path.normpath(name))


class HeaderIndex:
    def __init__(self, root: str) -> None:
        self._root = root

    def ending_in(self, tail: str) -> list[str]:
        return [path for path in self.named_like(tail) if path.endswith(f"/{tail}") and fs.isfile(path)]

    def named_like(self, tail: str) -> list[str]:
        """Those with the same file name, in any letter case."""
        return self._by_name.get(os.path.basename(tail).lower(), [])

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for parent, folders, names in fs.walk(self._root):
            below = parent[len(self._root) :]
            if below.count("/") > MAX_FOLDER_DEPTH or (below and holds_no_sources({*folders, *names})):
                folders.clear()
                continue
            folders[:] = sorted(name for name in folders if name[0] != "." and name not in _NOT_SEARCHED)
            if not below and "build" in folders:
                folders.remove("build")
            for name in names:
                if name[0] != ".":
                    by_name.setdefault(name.lower(), []).append(f"{parent}/{name}")
        return by_name
