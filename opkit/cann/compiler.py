"""Compiling and linking host code against a toolkit, for one architecture."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from enum import Enum

from opkit.actions.graph import WORK, Action, Input
from opkit.actions.tools import compiler_tools, find_compiler, find_program
from opkit.cann.toolkit import Toolkit
from opkit.model.errors import OpkitError
from opkit.packaging.format.manifest import host_architecture
from opkit.packaging.toolchain import BuildOptions
from opkit.plan.records import HOST_ROOT, Plan

_COMMON = (
    *("-std=c++17", "-fPIC", "-D_GLIBCXX_USE_CXX11_ABI=0"),
    *("-fvisibility=hidden", "-fvisibility-inlines-hidden", "-fstack-protector-strong"),
)
# Some distributions' compilers define _FORTIFY_SOURCE themselves.
_RELEASE = ("-O2", "-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=2")
_DEBUG = ("-O0", "-g", f"-ffile-prefix-map={WORK}=.")
# Upstream pastes hand-written prototypes into one file, so not all of them include what they use.
_PROTOTYPE_PRELUDE = ("-include", "graph/operator_reg.h", "-include", "register/op_impl_registry.h")
HARDENING = "-Wl,-z,relro,-z,now,-z,noexecstack"
_REGISTRY = ("exe_graph", "register", "tiling_api")
# Newer toolkits split these out of the libraries above.
_WHERE_PRESENT = ("mmpa", "unified_dlog")
# Each command runs in another folder, which ccache would otherwise take for a difference.
_CCACHE = {
    "CCACHE_BASEDIR": WORK,
    "CCACHE_NOHASHDIR": "1",
    "CCACHE_SLOPPINESS": "include_file_ctime,include_file_mtime",
}


class Role(Enum):
    """The library that an object is for. `OP_ADD` expands differently in each."""

    DEFINITION = "definition"
    TILING = "tiling"
    PROTO = "prototypes"
    API = "API"


_ROLE_OPTIONS = {
    Role.DEFINITION: ("-O0", "-U_FORTIFY_SOURCE"),
    Role.TILING: ("-DOP_TILING_LIB", "-fno-strict-aliasing"),
    Role.PROTO: ("-DOP_PROTO_LIB",),
    Role.API: (),
}


class HostCompiler:
    def __init__(self, plan: Plan, toolkit: Toolkit, options: BuildOptions, architecture: str) -> None:
        self.architecture = architecture
        self.path = _find_compiler(toolkit, options, architecture)
        self._plan = plan
        self._toolkit = toolkit
        self._options = options
        self._suffix = "" if architecture == host_architecture() else f" ({architecture})"
        self.tools = compiler_tools(self.path) + toolkit.tools
        names = (*_REGISTRY, *_WHERE_PRESENT, "rt2_registry", "nnopbase", "ascendcl", "acl_rt")
        found = {name: toolkit.library(name, architecture) for name in (*names, *plan.host.libraries)}
        self._libraries = {name: str(path) for name, path in found.items() if path}
        self._link_tools = replace(self.tools, files=(*self.tools.files, *self._libraries.values()))
        self._objects: dict[tuple[str, Role], Action] = {}

    def source(self, name: str, role: Role, generated: Mapping[str, Input] | None = None) -> Action:
        """The object of a source of the plan. `generated` holds headers that `op_build` writes for it."""
        if (name, role) not in self._objects:
            folders = [*self._plan.include_folders.get(name, ()), *["generated"] * bool(generated)]
            inputs = source_inputs(self._plan, name, folders)
            inputs.update({f"generated/{header}": output for header, output in (generated or {}).items()})
            self._objects[name, role] = self._compile(name, role, inputs, folders)
        return self._objects[name, role]

    def generated(self, name: str, role: Role, files: Mapping[str, Input]) -> Action:
        """The object of one of the files that `op_build` wrote."""
        inputs = {f"generated/{file}": output for file, output in files.items()}
        return self._compile(f"generated/{name}", role, inputs, ())

    def archive(self, name: str, objects: Sequence[Action]) -> Action:
        """From an archive, a link takes only the objects that it needs."""
        inputs = numbered_objects(objects)
        command = [find_program("ar", hint="Install binutils."), "qcsD", name, *inputs]
        return Action(f"archive {name}{self._suffix}", command, inputs, [name], self.tools, cost=0.1)

    def link(self, label: str, file: str, role: Role, objects: Iterable[Action]) -> Action:
        inputs = numbered_objects(objects)
        command = [
            *(self.path, "-shared", "-o", file, f"-Wl,-soname,{file}", HARDENING),
            *["-s"] * (not self._options.debug),
            *["-Wl,-Bsymbolic"] * (role in (Role.TILING, Role.API)),
            *inputs,
            *(f"-L{folder}" for folder in self._toolkit.library_folders(self.architecture)),
            *self._link_libraries(role),
        ]
        return Action(f"link {label}{self._suffix}", command, inputs, [file], self._link_tools)

    def _compile(self, name: str, role: Role, inputs: Mapping[str, Input], folders: Sequence[str]) -> Action:
        host = self._plan.host
        command = [
            *(self.path, "-c", "-x", "c++", name, "-o", "object.o", *_COMMON),
            *(_DEBUG if self._options.debug else () if role is Role.DEFINITION else _RELEASE),
            *_ROLE_OPTIONS[role],
            *_PROTOTYPE_PRELUDE * name.endswith(".h"),
            *(f"-D{define}" for define in host.defines + host.api_defines * (role is Role.API)),
            *(f"-I{folder}" for folder in (*folders, *self._toolkit.include_folders)),
            *host.options,
        ]
        return Action(
            f"compile {name.removeprefix(f'{HOST_ROOT}/')} for {role.value}{self._suffix}",
            command,
            inputs,
            ["object.o"],
            self.tools,
            tuning=_CCACHE,
            launcher=self._options.launcher,
            cost=3,
        )

    def _link_libraries(self, role: Role) -> list[str]:
        runtime = (
            "acl_rt" if "acl_rt" in self._libraries and "ascendcl" not in self._libraries else "ascendcl"
        )
        needed = {Role.API: ("nnopbase", runtime), Role.TILING: ("nnopbase", *_REGISTRY)}.get(role, _REGISTRY)
        registry = ("-Wl,--whole-archive", "-lrt2_registry", "-Wl,--no-whole-archive")
        further = (*self._plan.host.libraries, *_REGISTRY, *filter(self._libraries.get, _WHERE_PRESENT))
        return [
            *registry * (role in (Role.TILING, Role.PROTO)),
            # The kernel compiler looks up CANN's own functions through the tiling library.
            "-Wl,--no-as-needed",
            *(f"-l{name}" for name in needed),
            "-Wl,--as-needed",
            *(f"-l{name}" for name in further if name not in needed),
        ]


def source_inputs(plan: Plan, name: str, folders: Sequence[str]) -> dict[str, Input]:
    inputs: dict[str, Input] = {file: plan.files[file] for file in plan.closure([name])}
    # A path such as ../x.h resolves only through a folder that exists.
    return inputs | {f"{folder}/.keep": b"" for folder in folders}


def build_type_flags(options: BuildOptions) -> tuple[str, ...]:
    return _DEBUG if options.debug else _RELEASE


def numbered_objects(objects: Iterable[Action]) -> dict[str, Input]:
    """The outputs under distinct names that still tell a linker's reader where each came from."""
    inputs: dict[str, Input] = {}
    for action in dict.fromkeys(objects):
        source = next((word for word in action.command if word in action.inputs), "")
        stem, suffix = posixpath.basename(source), posixpath.splitext(action.outputs[0])[1]
        name = f"objects/{stem}{suffix}"
        inputs[f"objects/{len(inputs)}-{stem}{suffix}" if name in inputs else name] = action.output()
    return inputs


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
