"""What an operator's CMake files declare about its build."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from opkit.model.errors import UsageError, did_you_mean
from opkit.model.kernels import KernelOptions
from opkit.model.limits import MAX_DECLARATION_BYTES
from opkit.model.project import Declaration, KernelDeclaration
from opkit.model.units import UNITS, resolve_unit
from opkit.read.cmake import CMakeFile, Command
from opkit.read.text import read_bytes

ACLNN_TYPES = ("aclnn", "aclnn_inner", "aclnn_exclude", "no_need_aclnn")

_KEYWORDS = {
    "modules": "OPTYPE ACLNNTYPE DEPENDENCIES COMPUTE_UNIT TILING_DIR"
    " DIR DISABLE_IN_OPP HOSTNAME MODE HOSTCPU",
    "kernel": "COMPUTE_UNITS KERNEL_SRC SIMPLIFIED_KEY IMPL_MODE AUTO_SYNC OPTIONS",
    "msopgen": "OP_NAME OP_TYPE COMPUTE_UNIT OPTIONS KERNEL_DIR KERNEL_FILE",
}
_CALLS = {
    "add_modules_sources": "modules",
    "add_all_modules_sources": "modules",
    "add_modules_sources_with_soc": "modules",
    "add_kernel_sources": "kernel",
    "add_ops_compile_options": "msopgen",
    "npu_op_kernel_options": "msopgen",
    "npu_op_kernel_sources": "msopgen",
}
_ANY_CALL = re.compile("|".join(_CALLS).encode())
# What upstream's builds set when they make a custom package.
_BUILD_VARIABLES = dict.fromkeys(
    ("BUILD_OPEN_PROJECT", "BUILD_WITH_INSTALLED_DEPENDENCY_CANN_PKG", "ENABLE_CUSTOM", "ENABLE_PACKAGE"),
    "ON",
)
_UNIT_VARIABLE = "ASCEND_COMPUTE_UNIT"


def read_declaration(folder: Path) -> Declaration:
    reader = _Reader(folder.name)
    for part in ("", "op_host", "op_kernel"):
        path = os.path.join(folder, part, "CMakeLists.txt")
        content = read_bytes(Path(path), MAX_DECLARATION_BYTES) if os.path.lexists(path) else b""
        if _ANY_CALL.search(content.lower()) or b"\0" in content:
            reader.read(CMakeFile(Path(path), content))
    return Declaration(reader.aclnn_types, tuple(reader.dependencies), reader.tiling, tuple(reader.kernels))


def impl_modes(text: str) -> dict[str, Any]:
    """`KernelOptions` for a list of modes. With `optional`, the first serves calls that name none."""
    modes = text.split(",")
    first, *further = [mode for mode in modes if mode != "optional"] or ["high_performance"]
    is_default = "optional" in modes or first == "high_performance"
    return {"impl_mode": first + ",optional" * is_default, "further_impl_modes": tuple(further)}


class _Reader:
    def __init__(self, name: str) -> None:
        self.name = name
        self.aclnn_types: dict[str, str] = {}
        self.dependencies: dict[str, None] = {}
        self.tiling: dict[str, str] = {}
        self.kernels: list[KernelDeclaration] = []

    def read(self, file: CMakeFile) -> None:
        if b"\0" in file.content:
            raise file.error(0, "the file is not UTF-8", "Save it as UTF-8.")
        # A file that looks at the unit is read once for each.
        for unit in UNITS if _UNIT_VARIABLE.encode() in file.content else [""]:
            for command in file.commands({**_BUILD_VARIABLES, _UNIT_VARIABLE: unit}):
                kind = _CALLS.get(command.name)
                if kind is None:
                    continue
                arguments = _by_keyword(file, command, _KEYWORDS[kind].split())
                if kind == "modules":
                    self._modules(file, command, arguments)
                    continue
                declared = (_kernel if kind == "kernel" else _msopgen)(file, command, arguments)
                if not unit:
                    self.kernels.append(declared)
                elif unit in declared.units or not declared.units:
                    self.kernels.append(replace(declared, units=(unit,)))

    def _modules(self, file: CMakeFile, command: Command, arguments: dict[str, list[str]]) -> None:
        stems, aclnn_types = arguments["OPTYPE"] or [self.name], arguments["ACLNNTYPE"]
        if aclnn_types and len(stems) != len(aclnn_types):
            message = f"OPTYPE has {len(stems)} names, but ACLNNTYPE has {len(aclnn_types)}"
            raise file.error(command.offset, message, "Give one ACLNNTYPE for each name.")
        for aclnn_type in aclnn_types:
            if aclnn_type not in ACLNN_TYPES:
                raise file.error(
                    command.offset, f"unknown ACLNNTYPE {aclnn_type!r}", did_you_mean(aclnn_type, ACLNN_TYPES)
                )
        self.aclnn_types.update(zip(stems, aclnn_types, strict=False))
        self.dependencies.update(dict.fromkeys(arguments["DEPENDENCIES"]))
        self.tiling.update(
            zip(map(str.lower, arguments["COMPUTE_UNIT"]), arguments["TILING_DIR"], strict=False)
        )


def _by_keyword(file: CMakeFile, command: Command, keywords: list[str]) -> dict[str, list[str]]:
    """As `cmake_parse_arguments`. What comes before the first keyword is under the empty key."""
    groups: dict[str, list[str]] = {keyword: [] for keyword in ["", *keywords]}
    current = groups[""]
    for argument in command.arguments:
        if argument and argument in groups:
            current = groups[argument]
        elif len(argument) > 4 and argument.upper() in groups:
            # Short keywords, such as MODE, may well be an operator's name.
            message = f"CMake does not take {argument!r} for a keyword"
            raise file.error(command.offset, message, f"Write {argument.upper()}.")
        else:
            current.append(argument)
    return groups


def _kernel(file: CMakeFile, command: Command, arguments: dict[str, list[str]]) -> KernelDeclaration:
    def single(keyword: str, default: str) -> str:
        return next(filter(None, arguments[keyword]), default)

    key_modes = {"0": 0, "1": 1, "none": None}
    key_mode = single("SIMPLIFIED_KEY", "0").lower()
    if key_mode not in key_modes:
        raise file.error(command.offset, f"SIMPLIFIED_KEY is {key_mode!r}", "Write 0, 1 or None.")
    options = {
        "key_mode": key_modes[key_mode],
        **impl_modes(single("IMPL_MODE", KernelOptions.impl_mode)),
        "auto_sync": single("AUTO_SYNC", "true").lower() != "false",
        "compile_options": tuple(arguments["OPTIONS"]),
    }
    entry = single("KERNEL_SRC", "")
    entry = entry and entry.removesuffix(".cpp") + ".cpp"
    return KernelDeclaration(tuple(map(str.lower, arguments["COMPUTE_UNITS"])), entry, options)


def _msopgen(file: CMakeFile, command: Command, arguments: dict[str, list[str]]) -> KernelDeclaration:
    try:
        units = tuple(resolve_unit(chip).name for chip in arguments["COMPUTE_UNIT"])
    except UsageError as error:
        raise file.error(command.offset, error.message, error.hint) from None
    # The npu_op_* calls name their CMake target first.
    positional = arguments[""][command.name.startswith("npu_op_") :]
    op_type = next(iter(arguments["OP_NAME"] + arguments["OP_TYPE"] + positional), "ALL")
    entry = (
        "/".join(arguments["KERNEL_DIR"][:1] + arguments["KERNEL_FILE"][:1])
        if arguments["KERNEL_FILE"]
        else ""
    )
    options = {"compile_options": tuple(arguments["OPTIONS"])}
    return KernelDeclaration(units, entry, options, "" if op_type == "ALL" else op_type)
