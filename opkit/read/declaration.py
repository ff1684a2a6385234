"""What the calls in a tree's CMake declare about the build of an operator folder."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from opkit.model.errors import ReadError, UsageError, did_you_mean
from opkit.model.kernels import KernelOptions
from opkit.model.project import Declaration, KernelDeclaration
from opkit.model.targets import TOOLKIT
from opkit.model.units import resolve_unit
from opkit.read.cmake.disk import BUILD, Disk, absolute, is_within
from opkit.read.cmake.unknown import ANY_MARK, MARK, NeedsParents, if_present, mark_in, refusal, shown
from opkit.read.cmake.values import by_keyword, first, split
from opkit.read.discovery import definition_stem

if TYPE_CHECKING:
    from opkit.read.cmake.folder_run import CommandCall, FolderRun

ACLNN_TYPES = ("aclnn", "aclnn_inner", "aclnn_exclude", "no_need_aclnn")

CALLS = {
    "add_modules_sources": "modules",
    "add_all_modules_sources": "modules",
    "add_modules_sources_with_soc": "modules",
    "add_modules_sources_aicpu": "modules",
    "add_mc2_modules_sources": "modules",
    "add_dependent_ops": "dependencies",
    "add_kernel_sources": "kernel",
    "add_ops_compile_options": "msopgen",
    "npu_op_kernel_options": "msopgen",
    "npu_op_kernel_sources": "msopgen",
    "opbuild": "generation",
    "npu_op_code_gen": "generation",
    "ascendc_library": "launch",
}
"""The calls that count, with their kinds."""

_IDLE_KEYWORDS = ("DIR", "DISABLE_IN_OPP", "HOSTNAME", "MODE", "HOSTCPU", "OP_API_INDEPENDENT", "OP_API_DIR")
"""Each takes one value, which declares nothing."""
_KEYWORDS = {
    "modules": ("OPTYPE", "ACLNNTYPE", "DEPENDENCIES", "COMPUTE_UNIT", "TILING_DIR", *_IDLE_KEYWORDS),
    "dependencies": (),
    "kernel": ("COMPUTE_UNITS", "KERNEL_SRC", "SIMPLIFIED_KEY", "IMPL_MODE", "AUTO_SYNC", "OPTIONS"),
    "msopgen": ("OP_NAME", "OP_TYPE", "COMPUTE_UNIT", "OPTIONS", "KERNEL_DIR", "KERNEL_FILE"),
}
_BY_PREFIX = {"aclnn": "aclnn", "aclnnInner": "aclnn_inner", "aclnnExc": "aclnn_exclude"}
_TARGETS = {f"op_host_{prefix}": aclnn_type for prefix, aclnn_type in _BY_PREFIX.items()}
_PATH_FLAGS = ("-I", "-isystem", "-iquote", "-include")


def declaration_of(run: FolderRun | None, project_name: str, above: FolderRun | None = None) -> Declaration:
    """`project_name` is the build script's `OPS_PROJECT_NAME`. `above` is the run of the shared files."""
    if run is None:
        return Declaration(usual_aclnn_type=_BY_PREFIX.get(project_name, "aclnn"))
    reader = _Reader(run)
    for call in above.calls if above else ():
        if CALLS[call.name] in ("msopgen", "generation") or reader.is_about_folder(call):
            reader.read(call)
    for call in run.calls:
        reader.read(call)
    for value in run.depends:
        if MARK in value:
            raise refusal(f"{reader.name}_depends", value)
        reader.dependencies.update(dict.fromkeys(split(value)))
    for one in (above, run) if above else (run,):
        reader.read_targets(one)
    exported = (above or run).state.globals.get(("ENV", "", "OPS_PROJECT_NAME"), project_name)
    if MARK in exported:
        raise refusal("OPS_PROJECT_NAME", exported)
    return Declaration(
        reader.aclnn_types,
        tuple(reader.dependencies),
        reader.tiling,
        tuple(reader.kernels),
        _BY_PREFIX.get(exported, "aclnn"),
    )


def for_units(declarations: Mapping[str, Declaration]) -> Declaration:
    """One that holds for each unit what its own does."""
    merged, *others = declarations.values()
    if all(other == merged for other in others):
        return merged
    kernels = [
        replace(kernel, units=(unit,))
        for unit, declaration in declarations.items()
        for kernel in sorted(declaration.kernels, key=lambda kernel: not kernel.units)
        if unit in kernel.units or not kernel.units
    ]
    every = declarations.values()
    return Declaration(
        {stem: kind for one in reversed([*every]) for stem, kind in one.aclnn_types.items()},
        tuple(dict.fromkeys(name for one in every for name in one.dependencies)),
        {unit: folder for one in every for unit, folder in one.tiling_folders.items()}
        | {
            unit: one.tiling_folders[unit] for unit, one in declarations.items() if unit in one.tiling_folders
        },
        tuple(kernels),
        merged.usual_aclnn_type,
    )


def impl_modes(text: str) -> dict[str, Any]:
    """`KernelOptions` for a list of modes. With `optional`, the first serves calls that name none."""
    modes = text.split(",")
    main, *further = [mode for mode in modes if mode != "optional"] or ["high_performance"]
    is_default = "optional" in modes or main == "high_performance"
    return {"impl_mode": f"{main},optional" if is_default else main, "further_impl_modes": tuple(further)}


class _Reader:
    def __init__(self, run: FolderRun) -> None:
        self.folder = run.folder
        self.name = os.path.basename(run.folder)
        self.disk = run.disk
        self.aclnn_types: dict[str, str] = {}
        self.dependencies: dict[str, None] = {}
        self.tiling: dict[str, str] = {}
        self.kernels: list[KernelDeclaration] = []

    def is_about_folder(self, call: CommandCall) -> bool:
        named = first(by_keyword(call.arguments, ("DIR",)), "DIR")
        return is_within(absolute(named, call.directory), self.folder)

    def read(self, call: CommandCall) -> None:
        kind = CALLS[call.name]
        if kind == "generation":
            self._generation(call)
        if kind not in _KEYWORDS:
            return
        arguments = _by_keyword(call, _KEYWORDS[kind])
        is_idle = kind == "msopgen" and not arguments["OPTIONS"] and not arguments["KERNEL_FILE"]
        if is_idle and not mark_in(*call.arguments):
            return
        if arguments.get("OPTIONS"):
            arguments["OPTIONS"] = _with_real_paths(arguments["OPTIONS"], call.directory, self.disk)
        _check_known(call, arguments)
        if kind == "modules":
            self._modules(call, arguments)
        elif kind == "dependencies":
            self.dependencies.update(dict.fromkeys(split(";".join(arguments[""]))))
        else:
            self.kernels.append((_kernel if kind == "kernel" else _msopgen)(call, arguments))

    def read_targets(self, run: FolderRun) -> None:
        """op_build runs on these targets, so they win over `ACLNNTYPE`."""
        properties = run.state.globals
        for target, aclnn_type in _TARGETS.items():
            sources = split(properties.get(("TARGET", target, "SOURCES"), ""))
            self._classify(sources, aclnn_type, f"whether it is a source of {target}")
        for (_, target, name), value in properties.items():
            if MARK not in target or name != "SOURCES" or "_def." not in value:
                continue
            if any(known.endswith(ANY_MARK.split(target)[-1]) for known in _TARGETS):
                raise refusal("the target of a definition", target)

    def _classify(self, sources: Iterable[str], aclnn_type: str, subject: str) -> None:
        for source in sources:
            path = if_present(source)
            if path.startswith(MARK) or is_within(os.path.normpath(path), self.folder):
                if MARK in source:
                    raise refusal(f"{os.path.basename(shown(path))}: {subject}", source)
                self.aclnn_types[definition_stem(Path(path)) or Path(path).stem] = aclnn_type

    def _generation(self, call: CommandCall) -> None:
        settings = ("PROJECT_NAME", "OPS_PROJECT_NAME", "OPS_ACLNN_GEN")
        groups = by_keyword(call.arguments, (*settings, "SRC", "OPS_SRC", "OUT_DIR", "PACKAGE", "OPTIONS"))
        prefix, is_generated = first(groups, *settings[:2]), first(groups, "OPS_ACLNN_GEN")
        if prefix or is_generated:
            _check_known(call, {"": [prefix, is_generated]})
            aclnn_type = "aclnn_exclude" if is_generated == "0" else _BY_PREFIX.get(prefix or "aclnn")
            if aclnn_type is None:
                message = f"opkit cannot start the names of APIs with {prefix!r}"
                raise ReadError(call.command.location, message, "Write aclnn or aclnnInner.")
            sources = groups.get("SRC", []) + groups.get("OPS_SRC", [])
            paths = (source if MARK in source else absolute(source, call.directory) for source in sources)
            self._classify(paths, aclnn_type, f"whether it is a source of {call.name}()")

    def _modules(self, call: CommandCall, arguments: dict[str, list[str]]) -> None:
        stems, aclnn_types = arguments["OPTYPE"] or [self.name], arguments["ACLNNTYPE"]
        if aclnn_types and len(stems) != len(aclnn_types):
            message = f"OPTYPE has {len(stems)} names, but ACLNNTYPE has {len(aclnn_types)}"
            raise ReadError(call.command.location, message, "Give one ACLNNTYPE for each name.")
        for aclnn_type in aclnn_types:
            if aclnn_type not in ACLNN_TYPES:
                hint = did_you_mean(aclnn_type, ACLNN_TYPES)
                raise ReadError(call.command.location, f"unknown ACLNNTYPE {aclnn_type!r}", hint)
        self.aclnn_types.update(zip(stems, aclnn_types, strict=False))
        self.dependencies.update(dict.fromkeys(arguments["DEPENDENCIES"]))
        self.tiling.update(
            zip(map(str.lower, arguments["COMPUTE_UNIT"]), arguments["TILING_DIR"], strict=False)
        )


def _by_keyword(call: CommandCall, keywords: tuple[str, ...]) -> dict[str, list[str]]:
    """As `cmake_parse_arguments`. What comes before the first keyword is under the empty key."""
    groups: dict[str, list[str]] = {keyword: [] for keyword in ("", *keywords)}
    current = groups[""]
    # The call passes its arguments on unquoted, which splits lists once more.
    for argument in (item for text in call.arguments for item in split(text) or [""]):
        if argument and argument in groups:
            current = groups[argument]
        elif len(argument) > 4 and argument.upper() in groups:
            # Short keywords, such as MODE, may well be an operator's name.
            message = f"CMake does not take {argument!r} for a keyword"
            raise ReadError(call.command.location, message, f"Write {argument.upper()}.")
        elif argument or current is groups[""] or current is groups.get("TILING_DIR"):
            current.append(argument)
    return groups


def _check_known(call: CommandCall, arguments: dict[str, list[str]]) -> None:
    if call.doubt:
        raise refusal(f"whether {call.name}() is called", call.doubt, call.command.location)
    for keyword, values in arguments.items():
        for value in values[1:] if keyword in _IDLE_KEYWORDS else values:
            if MARK in value:
                subject = f"{keyword or 'an argument'} of {call.name}()"
                raise refusal(subject, value, call.command.location)


def _with_real_paths(options: list[str], directory: str, disk: Disk) -> list[str]:
    """An include folder that is unknown is left out, as a header that it would hold is then reported."""
    joined: list[str] = []
    for option in options:
        if joined and if_present(joined[-1]) in _PATH_FLAGS and not if_present(option).startswith("-"):
            joined[-1] += option
        else:
            joined += (
                re.split(r"\s+(?=-)", option) if if_present(option).startswith(_PATH_FLAGS) else [option]
            )
    kept = []
    for option in joined:
        text = if_present(option)
        flag = next((flag for flag in _PATH_FLAGS if text.startswith(flag)), text)
        path = text[len(flag) :].strip()
        if not path or (flag == "-include" and (MARK in option or not path.startswith("/"))):
            kept.append(option)
        elif disk.only:
            raise NeedsParents
        elif MARK not in path and (MARK not in option or path.startswith(TOOLKIT)):
            # A toolkit's folder that may not be there does no harm.
            real = disk.real(absolute(path, directory))
            if not is_within(real, BUILD):
                kept.append(flag + real)
    return kept


def _kernel(call: CommandCall, arguments: dict[str, list[str]]) -> KernelDeclaration:
    key_modes = {"0": 0, "1": 1, "none": None}
    key_mode = first(arguments, "SIMPLIFIED_KEY").lower() or "0"
    if key_mode not in key_modes:
        raise ReadError(call.command.location, f"SIMPLIFIED_KEY is {key_mode!r}", "Write 0, 1 or None.")
    options = {
        "key_mode": key_modes[key_mode],
        **impl_modes(first(arguments, "IMPL_MODE") or KernelOptions.impl_mode),
        "auto_sync": first(arguments, "AUTO_SYNC").lower() != "false",
        "compile_options": tuple(arguments["OPTIONS"]),
    }
    entry = first(arguments, "KERNEL_SRC")
    entry = entry and entry.removesuffix(".cpp") + ".cpp"
    return KernelDeclaration(tuple(map(str.lower, arguments["COMPUTE_UNITS"])), entry, options)


def _msopgen(call: CommandCall, arguments: dict[str, list[str]]) -> KernelDeclaration:
    try:
        units = tuple(resolve_unit(chip).name for chip in arguments["COMPUTE_UNIT"])
    except UsageError as error:
        raise ReadError(call.command.location, error.message, error.hint) from None
    # The npu_op_* calls name their CMake target first.
    positional = arguments[""][1:] if call.name.startswith("npu_op_") else arguments[""]
    op_type = next(iter(arguments["OP_NAME"] + arguments["OP_TYPE"] + positional), "ALL")
    entry = (
        "/".join(arguments["KERNEL_DIR"][:1] + arguments["KERNEL_FILE"][:1])
        if arguments["KERNEL_FILE"]
        else ""
    )
    options = {"compile_options": tuple(arguments["OPTIONS"])}
    return KernelDeclaration(units, entry, options, "" if op_type == "ALL" else op_type)
