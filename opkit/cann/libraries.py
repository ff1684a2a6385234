"""The host side of a package: which objects go into its API, tiling and prototype libraries."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping

from opkit.actions.graph import Action, Input
from opkit.cann.compiler import HostCompiler, is_flat
from opkit.cann.generation import Generated, generate
from opkit.cann.grouping import grouped
from opkit.cann.headers import shipped_headers
from opkit.cann.kernel_tiling import KernelTiling
from opkit.cann.linker import HostLibrary, HostLinker
from opkit.cann.mentions import Mentions
from opkit.cann.toolkit import Toolkit
from opkit.model.cann_folders import host_architecture
from opkit.model.operator_kinds import OperatorKind
from opkit.model.targets import SourceRole
from opkit.packaging.format import layout
from opkit.packaging.toolchain import BuildOptions
from opkit.plan.records import HostSources, Plan, PlannedOperator

_PROTOTYPE = re.compile(rb"^[ \t]*REG_OP\((\w+)\).*?OP_END_FACTORY_REG\(\1\)", re.DOTALL | re.MULTILINE)


class HostLibraries:
    def __init__(self, plan: Plan, toolkit: Toolkit, options: BuildOptions) -> None:
        def linker(architecture: str) -> HostLinker:
            return HostLinker(plan, toolkit, options, HostCompiler(plan, toolkit, options, architecture))

        self._plan = plan
        self._mentions = Mentions(plan)
        # op_build and the kernel compiler load libraries here, whichever host the package is for.
        native = linker(host_architecture())
        crossing = options.architecture not in ("", host_architecture())
        self._linker = linker(options.architecture) if crossing else native
        self.compiler = self._linker.compiler
        self.for_kernels = KernelTiling(plan, toolkit, native, self._mentions)
        self.generated = {
            key: generate(variants, native, toolkit)
            for key, variants in grouped(plan.core_operators, _definition_key).items()
        }
        self._operators = [
            variants[0] for variants in grouped(plan.core_operators, lambda op: op.op_type).values()
        ]
        self._definitions = set(self._sources(lambda part: part.definitions))
        self._tiling = self._sources(lambda part: part.tiling)
        self._inference = self._sources(lambda part: part.inference)

    def tree(self) -> dict[str, Input]:
        """By name in the vendor tree."""
        architecture = self.compiler.architecture
        libraries = {
            layout.tiling_library(architecture): (HostLibrary.TILING, self._tiling_objects()),
            layout.proto_library(architecture): (HostLibrary.PROTO, self._proto_objects()),
            layout.API_LIBRARY: (HostLibrary.API, self._api_objects()),
        }
        tree = shipped_headers(self._plan, ((op, self._generated(op)) for op in self._operators))
        helpers = self._helpers()
        for name, (library, objects) in libraries.items():
            if objects:
                file = posixpath.basename(name)
                tree[name] = self._linker.link(file, file, library, objects, helpers)
        if layout.tiling_library(architecture) in tree:
            tree[layout.TILING_LINK] = tree[layout.tiling_library(architecture)]
        return tree

    def _sources(self, role: Callable[[HostSources], Iterable[str]]) -> list[str]:
        parts = (part for op in self._plan.operators for part in (op.sources, op.support))
        return sorted({name for part in parts for name in role(part)})

    def _generated(self, operator: PlannedOperator) -> Generated:
        return self.generated[_definition_key(operator)]

    def _generated_objects(self, role: SourceRole, files: Mapping[str, Input]) -> list[Action]:
        return [self.compiler.generated(name, role, files) for name in files if name.endswith(".cpp")]

    def _tiling_objects(self) -> list[Action]:
        names = {*self._tiling, *self._parse_placeholders()}
        # The last registration wins, and a definition registers a parse function that does nothing.
        ordered = sorted(names, key=lambda name: (name not in self._definitions, name))
        objects = [self.compiler.source(name, SourceRole.TILING) for name in ordered]
        objects += self._flat_objects(self._inference, SourceRole.INFERENCE, SourceRole.TILING, self._tiling)
        for generated in map(self._generated, self._operators):
            objects += self._generated_objects(SourceRole.TILING, generated.fallback)
        return objects

    def _parse_placeholders(self) -> list[str]:
        """Definitions whose `OP_ADD` supplies the `TilingParse` without which graph mode drops a tiling."""
        parsed = {op_type for name in self._tiling for op_type in self._mentions.parsed_types(name)}
        return [
            name
            for op in self._operators
            if op.op_type not in parsed and (op.sources.tiling or op.support.tiling)
            for name in op.sources.definitions
            if name not in op.extensions
        ]

    def _proto_objects(self) -> list[Action]:
        graph = self._sources(lambda part: part.graph)
        objects = []
        for operator in self._plan.of_kind(OperatorKind.AI_CPU):
            graph += operator.sources.graph_headers
        for operator in self._operators:
            # A prototype written by hand replaces the generated one, as upstream.
            graph += operator.sources.graph_headers
            if not operator.sources.graph_headers:
                objects += self._generated_objects(SourceRole.GRAPH, self._generated(operator).proto)
        inference = [name for name in self._inference if name not in graph]
        objects += (self.compiler.source(name, SourceRole.INFERENCE) for name in inference)
        objects += self._flat_objects(self._tiling, SourceRole.TILING, SourceRole.INFERENCE, self._inference)
        return objects + list(map(self._graph_object, dict.fromkeys(graph)))

    def _graph_object(self, name: str) -> Action:
        """Upstream cuts the prototype out of its header, so some headers do not compile as they are."""
        text = self._plan.read(name) if name.endswith(".h") else b""
        is_whole = re.search(rb"namespace\s+ge\b", text) and text.count(b"{") == text.count(b"}")
        if not is_whole and (prototype := _PROTOTYPE.search(text)):
            file = f"{posixpath.basename(name)}.cpp"
            source = b'#include "graph/operator_reg.h"\nnamespace ge {\n%s\n}\n' % prototype[0]
            return self.compiler.generated(file, SourceRole.GRAPH, {file: source})
        return self.compiler.source(name, SourceRole.GRAPH)

    def _flat_objects(
        self, names: Iterable[str], role: SourceRole, other_role: SourceRole, present: list[str]
    ) -> list[Action]:
        """A flat project's sources of the other library. One object serves both where it can."""
        return [
            self.compiler.source(name, other_role if self._mentions.tells_libraries_apart(name) else role)
            for name in names
            if is_flat(name) and name not in self._definitions and name not in present
        ]

    def _api_objects(self) -> list[Action]:
        objects: list[Action] = []
        headers: dict[str, Input] = {}
        for generated in map(self._generated, self._operators):
            objects += self._generated_objects(SourceRole.API, generated.api)
            headers.update(generated.api)
        for name in self._sources(lambda part: part.api):
            mentioned = sorted(self._mentions.api_headers(name) & headers.keys())
            included = {header: headers[header] for header in mentioned}
            objects.append(self.compiler.source(name, SourceRole.API, included))
        return objects

    def _helpers(self) -> list[Action]:
        """A file's name tells its library, but any library may call its functions."""
        roles = {
            **dict.fromkeys(self._inference, SourceRole.INFERENCE),
            **dict.fromkeys(self._tiling, SourceRole.TILING),
        }
        return [
            self.compiler.source(name, role) for name, role in roles.items() if name not in self._definitions
        ]


def _definition_key(operator: PlannedOperator) -> tuple[str, ...]:
    return (operator.op_type, *operator.sources.definitions)
