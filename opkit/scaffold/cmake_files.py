"""The CMake files of a new operator, in the terms that the tree around it has."""

from __future__ import annotations

import re
from pathlib import Path

from opkit.read.text import read_bytes

CATEGORY_LIST = re.compile(rb"^[ \t]*set\s*\(\s*OPS?_CATEGORY_LIST\b([^)]*?)(\s*)\)", re.MULTILINE)
_MATH_CALL = "add_all_modules_sources({})"
_NN_CALL = "add_modules_sources(HOSTNAME ${OPHOST_NAME} MODE PRIVATE DIR ${CMAKE_CURRENT_SOURCE_DIR} {})"
_HOST_CALL = "add_modules_sources({})"
_DEFINITION_TARGETS = {"aclnn": "op_host_aclnn", "aclnn_inner": "op_host_aclnnInner"}


class CmakeDialect:
    """Of one CMake project. A tree without CMake gets that of ops-math."""

    def __init__(self, top: Path) -> None:
        own = optional_bytes(top / "CMakeLists.txt")
        text = b"\n".join([own, *map(optional_bytes, sorted(top.glob("cmake/*.cmake")))])
        self._lower = re.sub(rb"#[^\r\n]*", b"", text).lower()
        self.has_targets = self._has(r"add_library\s*\(\s*op_host_aclnn\s")
        """As in ops-transformer and its forks, whose operators give their definitions to a target."""
        has_categories = bool(CATEGORY_LIST.search(optional_bytes(top / "cmake" / "variables.cmake")))
        self.is_checkout = has_categories and not self.has_targets
        """Of ops-math, ops-nn or ops-cv."""
        self.is_like_nn = self.is_checkout and self._defines("add_category_subdirectory")
        self._is_project = self._has(r"project\s*\(")

    @property
    def call(self) -> str:
        """With `{}` for the operator's arguments."""
        return _NN_CALL if self.is_like_nn else _MATH_CALL

    def files(self, folder: Path, call: str, sources: list[str]) -> dict[str, str | None]:
        """What takes the place of a `CMakeLists.txt` that holds `call`. `sources` are those of `op_host`."""
        found = re.fullmatch(r"add_all_modules_sources\((OPTYPE \w+ ACLNNTYPE (\w+))\)\s*", call)
        if not found:
            return {}
        lines = self._for_targets(folder, found[2], sources) if self.has_targets else []
        if not self.has_targets and (self._defines("add_all_modules_sources") or not self._is_project):
            return {}
        if self._defines("add_modules_sources"):
            lines.append(_HOST_CALL.format(found[1]))
        elif not self.has_targets:
            # The build finds sources by itself, as DrivingSDK's does.
            return {} if self.is_checkout else {"CMakeLists.txt": None}
        return {
            "CMakeLists.txt": "add_subdirectory(op_host)\n",
            "op_host/CMakeLists.txt": "\n".join([*lines, ""]),
        }

    def _for_targets(self, folder: Path, aclnn_type: str, sources: list[str]) -> list[str]:
        lines = []
        # Some categories of a tree need this call, and in others it would list the operator twice.
        neighbour = next(iter(sorted(folder.parent.glob("*/op_host/*_def.cpp"))), None)
        beside = optional_bytes(neighbour.with_name("CMakeLists.txt")) if neighbour else None
        if self._defines("add_op_to_compiled_list") and (
            beside is None or b"_compiled_list" in beside.lower()
        ):
            lines.append("add_op_to_compiled_list()")
        targets = {"_def.": _DEFINITION_TARGETS.get(aclnn_type, "op_host_aclnnExc")}
        if not self._defines("add_modules_sources"):
            targets |= {"_tiling.": "optiling", "_infershape.": "opsproto"}
        for part, target in targets.items():
            lines += [f"target_sources({target} PRIVATE {name})" for name in sources if part in name]
        return lines

    def _has(self, pattern: str) -> bool:
        return bool(re.search(pattern.encode(), self._lower))

    def _defines(self, name: str) -> bool:
        return name.encode() in self._lower and self._has(rf"(macro|function)\s*\(\s*{name}[\s)]")


def optional_bytes(path: Path) -> bytes:
    return read_bytes(path) if path.is_file() else b""
