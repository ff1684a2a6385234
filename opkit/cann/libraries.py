"""The host side of a package: its API, tiling and prototype libraries, and their headers."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping

from opkit.actions.graph import PYTHON, Action, Input, Output
from opkit.cann.compiler import HostCompiler, Role
from opkit.cann.generation import Generated, generate
from opkit.cann.grouping import grouped
from opkit.cann.toolkit import Toolkit
from opkit.packaging.format import layout
from opkit.packaging.format.manifest import host_architecture
from opkit.packaging.toolchain import BuildOptions
from opkit.plan.records import HostSources, Plan, PlannedOperator

_TILING = posixpath.basename(layout.tiling_library(""))
_API_HEADER = re.compile(rb"aclnn\w+\.h")
# The kernel compiler only logs a library that does not load, and then compiles without its structures.
_LOAD = b"""\
import ctypes, os, sys
try:
    ctypes.CDLL("./" + sys.argv[1])
except OSError as error:
    sys.exit(f"{error}\\nName what defines it in DEPENDENCIES or in opkit.yaml.")
os.link(sys.argv[1], "loaded.so")
os._exit(0)
"""


class HostLibraries:
    def __init__(self, plan: Plan, toolkit: Toolkit, options: BuildOptions) -> None:
        self._plan = plan
        self._toolkit = toolkit
        # op_build and the kernel compiler load libraries here, whichever host the package is for.
        self._native = HostCompiler(plan, toolkit, options, host_architecture())
        crossing = options.architecture not in ("", host_architecture())
        self.compiler = (
            HostCompiler(plan, toolkit, options, options.architecture) if crossing else self._native
        )
        self.generated = {
            key: generate(variants, self._native, toolkit)
            for key, variants in grouped(plan.operators, _definition_key).items()
        }
        self._by_type = {
            op_type: variants[0]
            for op_type, variants in grouped(plan.operators, lambda op: op.op_type).items()
        }
        self._tiling_by_folder = grouped(
            (
                (name, op)
                for op in plan.operators
                for name in op.sources.tiling
                if name not in op.sources.definitions
            ),
            lambda pair: posixpath.dirname(pair[0]),
        )
        self._loaded: dict[tuple[str, ...], Action] = {}
        self._mentions: dict[str, set[str]] = {}

    def tree(self) -> dict[str, Input]:
        """By name in the vendor tree."""
        architecture = self.compiler.architecture
        helpers = self._helpers()
        libraries = {
            layout.tiling_library(architecture): (Role.TILING, self._tiling_objects(), []),
            layout.proto_library(architecture): (Role.PROTO, self._proto_objects(), helpers),
            layout.API_LIBRARY: (Role.API, self._api_objects(), helpers),
        }
        tree = self._headers()
        for name, (role, objects, archives) in libraries.items():
            if objects:
                file = posixpath.basename(name)
                tree[name] = self.compiler.link(file, file, role, objects + archives).output()
        if layout.tiling_library(architecture) in tree:
            tree[layout.TILING_LINK] = tree[layout.tiling_library(architecture)]
        return tree

    def fusion_passes(self) -> list[str]:
        """Sources that are left out: they need the graph-building library that upstream's CMake generates."""
        return list(filter(_is_fusion_pass, self._sources(lambda part: part.graph)))

    def tiling_for_kernels(self, operator: PlannedOperator) -> Output | None:
        """A library of this operator's tiling alone, so that editing another's recompiles nothing here."""
        names = self._tiling_sources(operator)
        if names and names not in self._loaded:
            label = f"the tiling of {operator.name}"
            objects = [self._native.source(name, Role.TILING) for name in names]
            inputs: dict[str, Input] = {
                _TILING: self._native.link(label, _TILING, Role.TILING, objects).output(),
                "load.py": _LOAD,
            }
            command = [PYTHON, "-I", "load.py", _TILING]
            self._loaded[names] = Action(
                f"load {label}", command, inputs, ["loaded.so"], self._toolkit.tools, cost=0.2
            )
        return self._loaded[names].output() if names else None

    def _tiling_sources(self, operator: PlannedOperator) -> tuple[str, ...]:
        """Upstream links all tiling together, so operators call one another without declaring it."""
        names = dict.fromkeys(operator.sources.tiling + operator.support.tiling)
        fresh = list(names)
        while fresh:
            folders = sorted({posixpath.dirname(name) for name in self._plan.closure(fresh)})
            owners = (
                op
                for folder in folders
                for _, op in self._tiling_by_folder.get(folder, ())
                if op.unit == operator.unit
            )
            reached = (
                name
                for op in owners
                for name in op.sources.tiling + op.support.tiling
                if name not in op.sources.definitions
            )
            fresh = [name for name in dict.fromkeys(reached) if name not in names]
            names.update(dict.fromkeys(fresh))
        return tuple(names)

    def _sources(self, role: Callable[[HostSources], Iterable[str]]) -> list[str]:
        parts = (
            part
            for op in self._plan.operators + self._plan.aicpu.operators
            for part in (op.sources, op.support)
        )
        return sorted({name for part in parts for name in role(part)})

    def _generated(self, operator: PlannedOperator) -> Generated:
        return self.generated[_definition_key(operator)]

    def _generated_objects(self, role: Role, files: Mapping[str, Input]) -> list[Action]:
        return [self.compiler.generated(name, role, files) for name in files if name.endswith(".cpp")]

    def _tiling_objects(self) -> list[Action]:
        objects = [
            self.compiler.source(name, Role.TILING) for name in self._sources(lambda part: part.tiling)
        ]
        for generated in map(self._generated, self._by_type.values()):
            objects += self._generated_objects(Role.TILING, generated.fallback)
        return objects

    def _proto_objects(self) -> list[Action]:
        names = self._sources(lambda part: part.inference + part.graph)
        names = [name for name in names if not _is_fusion_pass(name)]
        objects = []
        for operator in self._plan.aicpu.operators:
            names += operator.sources.graph_headers
        for operator in self._by_type.values():
            # A prototype written by hand replaces the generated one, as upstream.
            names += operator.sources.graph_headers
            if not operator.sources.graph_headers:
                objects += self._generated_objects(Role.PROTO, self._generated(operator).proto)
        return objects + [self.compiler.source(name, Role.PROTO) for name in names]

    def _api_objects(self) -> list[Action]:
        objects: list[Action] = []
        headers: dict[str, Input] = {}
        for generated in map(self._generated, self._by_type.values()):
            objects += self._generated_objects(Role.API, generated.api)
            headers.update(generated.api)
        for name in self._sources(lambda part: part.api):
            mentioned = {
                header for file in self._plan.closure([name]) for header in self._api_headers_in(file)
            }
            included = {header: headers[header] for header in sorted(mentioned & headers.keys())}
            objects.append(self.compiler.source(name, Role.API, included))
        return objects

    def _api_headers_in(self, name: str) -> set[str]:
        if name not in self._mentions:
            self._mentions[name] = set(
                map(bytes.decode, _API_HEADER.findall(self._plan.files[name].read_bytes()))
            )
        return self._mentions[name]

    def _helpers(self) -> list[Action]:
        """Shared sources, such as logging, serve the other two libraries as well."""
        owned = {name for op in self._plan.operators for name in op.sources.tiling}
        names = [name for name in self._sources(lambda part: part.tiling) if name not in owned]
        objects = [self.compiler.source(name, Role.TILING) for name in names]
        return [self.compiler.archive("libshared.a", objects)] if objects else []

    def _headers(self) -> dict[str, Input]:
        headers: dict[str, Input] = {
            f"{layout.PROTO_HEADERS}/{posixpath.basename(name)}": self._plan.files[name]
            for operator in self._plan.aicpu.operators
            for name in operator.sources.graph_headers
        }
        for operator in self._by_type.values():
            generated, own = self._generated(operator), operator.sources
            public = generated.api if operator.aclnn_type == "aclnn" else {}
            for folder, made, written in (
                (layout.API_HEADERS, public, own.api_headers + operator.support.api_headers),
                (layout.PROTO_HEADERS, {} if own.graph_headers else generated.proto, own.graph_headers),
            ):
                headers.update({f"{folder}/{name}": made[name] for name in made if name.endswith(".h")})
                headers.update(
                    {f"{folder}/{posixpath.basename(name)}": self._plan.files[name] for name in written}
                )
        return headers


def _is_fusion_pass(name: str) -> bool:
    return "/op_graph/fusion_pass/" in name


def _definition_key(operator: PlannedOperator) -> tuple[str, ...]:
    return (operator.op_type, *operator.sources.definitions)
