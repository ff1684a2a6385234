"""A direct-launch library for the CPU. It holds the runtime, so any program can load it."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from opkit.actions.graph import Action, Input
from opkit.actions.results import Results
from opkit.cpu.compile import headers, protocol
from opkit.cpu.compile.argument_lookup import declare_found_by_argument
from opkit.cpu.compile.compiler import STAND_INS, Compiler
from opkit.cpu.compile.devkit import canns_matmul_tiling
from opkit.cpu.compile.native import HOST_HEADERS, families_of, runtime_files
from opkit.cpu.compile.scan import KernelText
from opkit.cpu.compile.sides import CUBE_SIDE, VECTOR_ONLY, cores_of_objects, may_use_cube, seal_off
from opkit.direct.kernel_table import global_functions, table_source
from opkit.direct.rewrite import source_arguments, staged_inputs
from opkit.direct.settings import QUALIFIERS, DirectSettings
from opkit.model.cpp_text import c_string
from opkit.model.kernels import NO_AUTO_SYNC
from opkit.plan.records import DirectSources

_USES_EXCEPTIONS = re.compile(r"\b(?:try|throw)\b")
_HAS_OWN_CORES = re.compile(r"__schedmode__\s*\(\s*1\s*\)")
_NAMES_CUBE = re.compile(r"__cube__|__mix__\s*\(\s*[^0\s]|KERNEL_TYPE_(?:MIX_)?AIC")
_TILING_SOURCES = (
    "platform",
    "securec",
    "types",
    "tiling_data",
    "library_tiling",
    "matrix_tiling",
    "register_tiling",
    "matmul_tiling",
)


class CpuLibrary(NamedTuple):
    library: Action
    sides: Sequence[Action]
    """The objects of the user's source."""
    compiler: Compiler


@dataclass
class CpuBuild:
    name: str
    sources: DirectSources
    settings: DirectSettings
    compiler: Compiler

    def library(self, run: Callable[[list[Action]], Results]) -> CpuLibrary:
        """Builds all but the last link, which depends on what the objects call."""
        compiler = self.compiler
        runtime = [compiler.runtime_object("direct/runtime.cpp"), *self._tiling_objects()]
        vector, scan = self._side(), self._scan()
        results = run([vector, *scan, compiler.worker("launcher"), *runtime, *compiler.engine()])
        sides, objects = [vector], [vector]
        if scan:
            functions = global_functions(
                results[scan[0]].path().read_text(encoding="utf-8", errors="replace")
            )
            of_file = VECTOR_ONLY
            if any(function.cores != VECTOR_ONLY for function in functions):
                sides.append(cube := self._side(CUBE_SIDE))
                objects.append(seal_off(compiler, cube, ["opkit_no_symbol"]))
                results = {**results, **run([cube])}
                of_file = cores_of_objects(results[vector].path(), results[cube].path())
            objects.append(compiler.generated_object("table of kernels", table_source(functions, of_file)))
        families = families_of(*(results[side].path() for side in sides))
        library = compiler.standalone_library(self.name, [*runtime, *objects, *compiler.engine(families)])
        return CpuLibrary(library, sides, compiler)

    def _side(self, *flags: str) -> Action:
        dialect = self.compiler.kernel(self.settings.unit.npu_arch)
        name = f"{self.name} for the cube core" if flags else self.name
        return self.compiler.compile(name, dialect, [*flags, *self._arguments], self._inputs, "kernel")

    def _scan(self) -> list[Action]:
        """None where nothing hints at the cube."""
        architecture = self.settings.unit.architecture
        texts = [*self.texts, QUALIFIERS[self.settings.kernel_type], *self.settings.defines.values()]
        if not (architecture and architecture.split_cores) or not (
            may_use_cube(texts) or any(map(_NAMES_CUBE.search, texts))
        ):
            return []
        arguments = [*self._arguments, "-include", "opkit/direct/keep_qualifiers.h"]
        dialect = self.compiler.kernel(self.settings.unit.npu_arch)
        return [
            self.compiler.preprocess(f"find the kernels of {self.name}", dialect, arguments, self._inputs)
        ]

    def _tiling_objects(self) -> list[Action]:
        """For host code that asks about the platform or for a library's tiling."""
        if not any(headers.DIRECT_TILING.encode() in text for text in self._stand_ins.values()):
            return []
        values = protocol.platform_values(self.settings.unit).items()
        pairs = ", ".join(f"{{{c_string(key)}, {c_string(str(value))}}}" for key, value in values)
        setting = (
            f'#include "opkit/host/runtime.h"\nauto& opkit_unit = opkit::host::platform_values = {{{pairs}}};'
        )
        parts = [self.compiler.runtime_object(f"host/{name}.cpp") for name in _TILING_SOURCES]
        return [
            *parts,
            *canns_matmul_tiling(self.compiler, {}, self.texts),
            self.compiler.generated_object(f"numbers of {self.settings.unit.name}", setting.encode()),
        ]

    @cached_property
    def texts(self) -> list[str]:
        return [content.decode("utf-8", "replace") for content in self.sources.contents.values()]

    @cached_property
    def _stand_ins(self) -> dict[str, bytes]:
        return headers.stand_ins(self.texts, headers.DIRECT)

    @cached_property
    def _inputs(self) -> dict[str, Input]:
        return {
            **staged_inputs(self.sources, rewrite_launches=True),
            **runtime_files("direct/*.h", *HOST_HEADERS),
            **{f"{STAND_INS}/{path}": text for path, text in self._stand_ins.items()},
            "by_argument.h": declare_found_by_argument(KernelText("\n".join(self.texts))).encode(),
        }

    @cached_property
    def _arguments(self) -> list[str]:
        settings, sizes = self.settings, self.settings.unit.sizes
        return [
            # Only on demand, because the precompiled header was made without them.
            *(["-fexceptions"] if any(map(_USES_EXCEPTIONS.search, self.texts)) else []),
            *settings.macro_flags(QUALIFIERS[settings.kernel_type]),
            *(f"-DOPKIT_UB_BYTES={sizes.ub}", f"-DOPKIT_CORES={sizes.vector_blocks}"),
            f"-DOPKIT_ORDERING={'Manual' if NO_AUTO_SYNC in settings.options else 'AutoSync'}",
            f"-DOPKIT_HAS_OWN_CORES={int(any(map(_HAS_OWN_CORES.search, self.texts)))}",
            *("-include", "opkit/direct/cpu_launch.h", "-include", "by_argument.h"),
            *("-x", "c++", *source_arguments(self.sources), f"-I{STAND_INS}"),
        ]
