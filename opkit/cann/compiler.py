"""Compiling host code against a toolkit, for one architecture."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

from opkit.actions.graph import WORK, Action, Input, Trace
from opkit.actions.tools import compiler_tools, find_compiler
from opkit.cann.toolkit import Toolkit
from opkit.model.cann_folders import host_architecture
from opkit.model.errors import OpkitError
from opkit.model.targets import LIBRARY_MACROS, SourceRole
from opkit.packaging.toolchain import BuildOptions
from opkit.plan.records import HOST_ROOT, Plan

_COMMON = (
    *("-std=c++17", "-fPIC", "-D_GLIBCXX_USE_CXX11_ABI=0"),
    *("-fvisibility=hidden", "-fvisibility-inlines-hidden", "-fstack-protector-strong"),
)
# Some distributions' compilers define _FORTIFY_SOURCE themselves.
_RELEASE = ("-O2", "-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=2")
_UNOPTIMISED = ("-O0", "-U_FORTIFY_SOURCE")
# CANN's own GCC 7.3 has no -ffile-prefix-map.
_DEBUG = (*_UNOPTIMISED, "-g", f"-fdebug-prefix-map={WORK}=.")
# Upstream pastes hand-written prototypes into one file, so not all of them include what they use.
_PROTOTYPE_PRELUDE = ("-include", "graph/operator_reg.h", "-include", "register/op_impl_registry.h")
_NO_REGISTRATION = re.compile(r"(-D ?)?DISABLE_COMPILE_V1(=.*)?")
# Each command runs in another folder, which ccache would otherwise take for a difference.
_CCACHE = {
    "CCACHE_BASEDIR": WORK,
    "CCACHE_NOHASHDIR": "1",
    # Its direct mode does not notice a new header that hides an old one.
    "CCACHE_NODIRECT": "1",
    "CCACHE_SLOPPINESS": "include_file_ctime,include_file_mtime",
}
_LABELS = {
    SourceRole.DEFINITION: "definition",
    SourceRole.TILING: "tiling",
    SourceRole.INFERENCE: "inference",
    SourceRole.GRAPH: "prototypes",
    SourceRole.API: "API",
}


class HostCompiler:
    def __init__(self, plan: Plan, toolkit: Toolkit, options: BuildOptions, architecture: str) -> None:
        self.architecture = architecture
        self.is_cross = architecture != host_architecture()
        self.suffix = f" ({architecture})" if self.is_cross else ""
        """Ends the names of its actions."""
        self.path = _find_compiler(toolkit, options, architecture)
        self.tools = compiler_tools(self.path) + toolkit.tools
        self._plan = plan
        self._toolkit = toolkit
        self._options = options
        self._objects: dict[tuple[str, SourceRole], Action] = {}

    def source(self, name: str, role: SourceRole, generated: Mapping[str, Input] | None = None) -> Action:
        """The object of a source of the plan. `generated` holds headers that `op_build` writes for it."""
        if (name, role) not in self._objects:
            folders = list(self._plan.include_folders.get(name, ()))
            if generated:
                folders.append("generated")
            inputs = source_inputs(self._plan, name, folders)
            inputs.update({f"generated/{header}": output for header, output in (generated or {}).items()})
            self._objects[name, role] = self._compile(name, role, inputs, folders)
        return self._objects[name, role]

    def generated(self, name: str, role: SourceRole, files: Mapping[str, Input]) -> Action:
        """The object of one of the files that `op_build` wrote."""
        inputs = {f"generated/{file}": output for file, output in files.items()}
        return self._compile(f"generated/{name}", role, inputs, ())

    def _compile(
        self, name: str, role: SourceRole, inputs: Mapping[str, Input], folders: Sequence[str]
    ) -> Action:
        host = self._plan.host
        # A definition runs once, in op_build.
        quick = role is SourceRole.DEFINITION and not self._options.debug
        own = self._plan.tree_options(role, name)
        # The plan has them for a source's own role, but a source may also be compiled as another.
        for _, header in self._plan.forced_headers(own):
            folders = [*dict.fromkeys([*folders, *self._plan.include_folders.get(header, ())])]
            inputs = {**source_inputs(self._plan, header, folders), **inputs}
        api_defines = host.api_defines if role is SourceRole.API else ()
        # A helper library's source goes into the API's library, but is no API source.
        api_defines = tuple(define for define in api_defines if f"-U{define.partition('=')[0]}" not in own)
        arguments = [
            *([f"-D{LIBRARY_MACROS[role]}"] if role in LIBRARY_MACROS else []),
            *(["-fno-strict-aliasing"] if role is SourceRole.TILING else []),
            *(_PROTOTYPE_PRELUDE if name.endswith(".h") else ()),
            *(f"-I{folder}" for folder in (*folders, *self._toolkit.include_folders)),
            *own,
            *(_UNOPTIMISED if quick else build_type_flags(self._options)),
            *(f"-D{define}" for define in host.defines + api_defines),
            *host.options,
        ]
        if role is SourceRole.GRAPH or "_proto." in name:
            arguments = _keeping_registrations(arguments)
        command = [self.path, "-c", "-x", "c++", name, "-o", "object.o", *_COMMON]
        return Action(
            f"compile {name.removeprefix(f'{HOST_ROOT}/')} for {_LABELS[role]}{self.suffix}",
            command + self._toolkit.expand(arguments),
            inputs,
            ["object.o"],
            self.tools,
            tuning=_CCACHE,
            launcher=self._options.launcher,
            cost=3,
            trace=Trace.HEADERS,
        )


def is_flat(source: str) -> bool:
    """Whether it lies in the project's own `op_host`, all of which CANN puts in both of its libraries."""
    return source.rpartition("/")[0] == f"{HOST_ROOT}/op_host"


def source_inputs(plan: Plan, name: str, folders: Sequence[str]) -> dict[str, Input]:
    return {**{file: plan.files[file] for file in plan.closure([name])}, **folder_markers(folders)}


def folder_markers(folders: Iterable[str]) -> dict[str, bytes]:
    """Files that make folders of the plan exist, as they must for a path such as ../x.h to resolve."""
    return {f"{folder}/.keep": b"" for folder in folders if not folder.startswith("/")}


def build_type_flags(options: BuildOptions) -> tuple[str, ...]:
    return _DEBUG if options.debug else _RELEASE


def _keeping_registrations(arguments: Iterable[str]) -> list[str]:
    """Under DISABLE_COMPILE_V1, a prototype registers nothing."""
    kept: list[str] = []
    for argument in arguments:
        match = _NO_REGISTRATION.fullmatch(argument)
        if match and not match[1] and kept[-1:] == ["-D"]:
            kept.pop()
        elif not (match and match[1]):
            kept.append(argument)
    return kept


def _find_compiler(toolkit: Toolkit, options: BuildOptions, architecture: str) -> str:
    if options.compiler and architecture == (options.architecture or host_architecture()):
        return find_compiler(options.compiler)
    if architecture == host_architecture():
        return find_compiler()
    found = toolkit.program(f"{architecture}-target-linux-gnu-g++", f"{architecture}-linux-gnu-g++")
    if found is None:
        hint = f"Install {architecture}-linux-gnu-g++, or name one with --compiler."
        raise OpkitError(f"there is no C++ compiler for {architecture}", hint)
    return str(found)
