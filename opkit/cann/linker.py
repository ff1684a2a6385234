"""Linking host libraries against a toolkit, each with a check that its symbols are defined."""

from __future__ import annotations

import inspect
import json
import posixpath
from collections.abc import Iterable, Sequence
from dataclasses import replace
from enum import Enum
from functools import cache

from opkit.actions.graph import PYTHON, Action, Input, Output, Trace
from opkit.actions.tools import Tools, find_program
from opkit.cann import symbols
from opkit.cann.compiler import HostCompiler
from opkit.cann.toolkit import Toolkit
from opkit.model.errors import OpkitError
from opkit.model.targets import SourceRole
from opkit.packaging.toolchain import BuildOptions
from opkit.plan.records import HOST_ROOT, Plan

HARDENING = "-Wl,-z,relro,-z,now,-z,noexecstack"
_REGISTRY = ("exe_graph", "register", "tiling_api")
# Newer toolkits split acl_rt out of ascendcl, the next two out of the libraries above, and add ops_base.
_WHERE_PRESENT = ("acl_rt", "ascendcl", "mmpa", "unified_dlog", "ops_base")
_OPERATORS = "opapi_math"
"""The functions such as `l0op::Cast` that hand-written APIs call."""
_OF_THE_SYSTEM = ("dl", "m", "pthread", "rt")


class HostLibrary(Enum):
    """By the roles of the sources that it is made of."""

    DEFINITION = (SourceRole.DEFINITION, SourceRole.TILING, SourceRole.INFERENCE)
    TILING = (SourceRole.TILING,)
    PROTO = (SourceRole.INFERENCE, SourceRole.GRAPH)
    API = (SourceRole.API,)


class HostLinker:
    def __init__(self, plan: Plan, toolkit: Toolkit, options: BuildOptions, compiler: HostCompiler) -> None:
        self.compiler = compiler
        self._plan, self._toolkit, self._options = plan, toolkit, options
        architecture = compiler.architecture
        self._folders = toolkit.library_folders(architecture)
        if compiler.is_cross and not self._folders:
            raise OpkitError(
                f"{toolkit.describe()} has no libraries for {architecture} hosts",
                f"Install a toolkit that has devlib/linux/{architecture}, or use --toolchain source.",
            )
        names = [*_REGISTRY, *_WHERE_PRESENT, _OPERATORS, "rt2_registry", "nnopbase"]
        names += (name for given in (*plan.by_role.values(), plan.host) for name in given.libraries)
        found = {name: toolkit.library(name, architecture) for name in names}
        self._present = {name: str(path) for name, path in found.items() if path}
        self.tools: Tools = replace(compiler.tools, files=(*compiler.tools.files, *self._present.values()))
        self._loaded_from = [str(path) for path in (*self._folders, *toolkit.loaded_folders)]
        self._archives: dict[tuple[Action, ...], Action] = {}

    def link(
        self,
        label: str,
        file: str,
        library: HostLibrary,
        objects: Sequence[Action],
        spare: Sequence[Action] = (),
    ) -> Output:
        """Of the `spare` objects, it takes only those that define what the others use."""
        inputs = numbered_objects(objects)
        if spare:
            inputs["libspare.a"] = self._archive(label, spare).output()
        command = [self.compiler.path, "-shared", "-o", file, f"-Wl,-soname,{file}", HARDENING]
        if not self._options.debug:
            command.append("-s")
        if library in (HostLibrary.TILING, HostLibrary.API):
            command.append("-Wl,-Bsymbolic")
        command += [*inputs, *(f"-L{folder}" for folder in self._folders), *self._libraries(library)]
        linked = Action(
            f"link {label}{self.compiler.suffix}", command, inputs, [file], self.tools, trace=Trace.LIBRARIES
        )
        return self._check(label, linked.output(), [*objects, *spare]).output()

    def _archive(self, label: str, objects: Sequence[Action]) -> Action:
        key = tuple(objects)
        if key not in self._archives:
            inputs = numbered_objects(objects)
            self._archives[key] = Action(
                f"archive the helpers of {label}{self.compiler.suffix}",
                [find_program("ar", hint="Install binutils."), "qcsD", "libspare.a", *inputs],
                inputs,
                ["libspare.a"],
                self.compiler.tools,
                cost=0.1,
            )
        return self._archives[key]

    def _check(self, label: str, library: Output, objects: Sequence[Action]) -> Action:
        """CANN only logs a library that does not load, and goes on without the vendor's operators."""
        numbered = numbered_objects(objects)
        sources = (_source_of(action).removeprefix(f"{HOST_ROOT}/") for action in dict.fromkeys(objects))
        request = {
            "compiler": self.compiler.path,
            "linked_from": list(map(str, self._folders)),
            "loaded_from": self._loaded_from,
            "sources": dict(zip(numbered, sources)),
        }
        return Action(
            f"check {label}{self.compiler.suffix}",
            [PYTHON, "-I", "-S", "symbols.py", library.name],
            {
                "symbols.py": _checking_program(),
                symbols.REQUEST: json.dumps(request).encode(),
                library.name: library,
                **numbered,
            },
            [symbols.CHECKED],
            self.tools,
            cost=0.1,
        )

    def _libraries(self, library: HostLibrary) -> list[str]:
        runtime = "acl_rt" if "acl_rt" in self._present and "ascendcl" not in self._present else "ascendcl"
        always = {HostLibrary.API: ("nnopbase", runtime), HostLibrary.TILING: ("nnopbase", *_REGISTRY)}
        needed = always.get(library, _REGISTRY)
        by_role = (self._plan.by_role.get(role.value) for role in library.value)
        # A tree's CMake also names libraries of other releases, and those that it builds itself.
        wished = [*(name for given in by_role if given for name in given.libraries), *_WHERE_PRESENT]
        if library is HostLibrary.API:
            wished.append(_OPERATORS)
        available = (name for name in wished if name in self._present or name in _OF_THE_SYSTEM)
        further = dict.fromkeys((*self._plan.host.libraries, *_REGISTRY, *available))
        arguments = []
        if library in (HostLibrary.TILING, HostLibrary.PROTO):
            arguments += ["-Wl,--whole-archive", "-lrt2_registry", "-Wl,--no-whole-archive"]
        # The kernel compiler looks up CANN's own functions through the tiling library.
        arguments += ["-Wl,--no-as-needed", *(f"-l{name}" for name in needed), "-Wl,--as-needed"]
        return arguments + [f"-l{name}" for name in further if name not in needed]


def numbered_objects(objects: Iterable[Action]) -> dict[str, Input]:
    """The outputs under distinct names that still tell a linker's reader where each came from."""
    inputs: dict[str, Input] = {}
    for action in dict.fromkeys(objects):
        stem = posixpath.basename(_source_of(action))
        name = f"objects/{stem}.o"
        inputs[f"objects/{len(inputs)}-{stem}.o" if name in inputs else name] = action.output()
    return inputs


def _source_of(compilation: Action) -> str:
    return next(word for word in compilation.command if word in compilation.inputs)


@cache
def _checking_program() -> bytes:
    return inspect.getsource(symbols).encode()
