"""The AI CPU libraries of a package, cross-compiled for the device's aarch64 cores."""

from __future__ import annotations

import os
from collections.abc import Sequence

from opkit.actions.graph import Action, Input, Trace
from opkit.actions.tools import compiler_tools, eigen_folders
from opkit.cann.compiler import build_type_flags, source_inputs
from opkit.cann.linker import HARDENING, numbered_objects
from opkit.cann.toolkit import Toolkit, find_library
from opkit.model.aicpu import FRAMEWORK_ENTRY
from opkit.model.cann_folders import AICPU_FOLDERS, host_architecture
from opkit.model.config import HostOptions
from opkit.model.errors import OpkitError
from opkit.model.targets import SourceRole
from opkit.packaging.format import layout
from opkit.packaging.toolchain import BuildOptions
from opkit.plan.records import HOST_ROOT, AicpuLibrary, Plan

_COMMON = ("-std=c++17", "-fPIC", "-fno-common", "-fstack-protector-all")
# CANN's archives hold protobuf and Eigen under names of their own.
_FRAMEWORK = (
    *(
        "-fvisibility=hidden",
        "-fvisibility-inlines-hidden",
        "-DDISABLE_COMPILE_V1",
        "-Dgoogle=ascend_private",
    ),
    *(
        "-DEigen=ascend_Eigen",
        "-DEIGEN_MPL2_ONLY",
        "-DEIGEN_NO_DEBUG",
        "-DEIGEN_HAS_CXX11_MATH",
        "-DEIGEN_OS_GNULINUX",
    ),
)
_OLD_PLACE = "opp/built-in/op_impl/aicpu/aicpu_kernel"
# The framework and its protobuf. They are for the device, though newer toolkits keep them with the host's.
_ARCHIVES = (
    ("lib64/libaicpu_context.a", "lib64/libbase_ascend_protobuf.a"),
    (f"{_OLD_PLACE}/lib/Ascend/libcpu_kernels_context.a", f"{_OLD_PLACE}/lib/Ascend/libascend_protobuf.a"),
    (f"{_OLD_PLACE}/lib/libcpu_kernels_context.a", f"{_OLD_PLACE}/lib/Ascend/libascend_protobuf.a"),
)


def aicpu_tree(plan: Plan, toolkit: Toolkit, options: BuildOptions) -> dict[str, Input]:
    """By name in the vendor tree."""
    if not plan.aicpu_libraries:
        return {}
    compiler = _Compiler(plan, toolkit, options)
    return {
        layout.AICPU_CONFIG: plan.aicpu_descriptions.encode(),
        **{
            f"{layout.AICPU_LIBRARIES}/{item.name}": compiler.link(item).output()
            for item in plan.aicpu_libraries
        },
    }


class _Compiler:
    def __init__(self, plan: Plan, toolkit: Toolkit, options: BuildOptions) -> None:
        self._plan, self._toolkit, self._options = plan, toolkit, options
        path = toolkit.program("aarch64-target-linux-gnu-g++") or toolkit.program("aarch64-linux-gnu-g++")
        if path is None:
            hint = "Install the whole toolkit or aarch64-linux-gnu-g++, or use --exclude."
            raise OpkitError(f"{toolkit.describe()} has no compiler for AI CPU operators", hint)
        self._path = str(path)
        self._tree = plan.by_role.get(SourceRole.AICPU.value, HostOptions())
        self._bases = (toolkit.root, toolkit.root / f"{host_architecture()}-linux")
        self._include_folders = [
            *toolkit.header_folders(AICPU_FOLDERS),
            *eigen_folders(),
        ]
        self._tools = compiler_tools(self._path) + toolkit.tools

    def link(self, library: AicpuLibrary) -> Action:
        inputs = numbered_objects(self._compile(library, name) for name in library.sources)
        archives = self._archives() if FRAMEWORK_ENTRY in library.entries else []
        folders = self._toolkit.device_library_folders
        # A tree's CMake also names libraries of other releases.
        wished = [name for name in self._tree.libraries if find_library(name, folders)]
        command = [
            *(
                self._path,
                "-shared",
                "-o",
                library.name,
                f"-Wl,-soname,{library.name}",
                HARDENING,
                "-Wl,-Bsymbolic",
            ),
            *(() if self._options.debug else ["-s"]),
            *inputs,
            *("-Wl,--whole-archive", *archives, "-Wl,--no-whole-archive"),
            *(f"-Wl,--exclude-libs={os.path.basename(protobuf)}" for protobuf in archives[1:]),
            # The device finds out that an entry point is missing only when the operator runs.
            *(f"-Wl,--require-defined={entry}" for entry in library.entries),
            *(f"-L{folder}" for folder in folders),
            *(f"-l{name}" for name in library.options.libraries),
        ]
        if wished:
            command += ["-Wl,--as-needed", *(f"-l{name}" for name in wished)]
        label = f"link {library.name} (AI CPU)"
        return Action(label, command, inputs, [library.name], self._tools, trace=Trace.LIBRARIES)

    def _compile(self, library: AicpuLibrary, name: str) -> Action:
        folders: Sequence[str] = self._plan.include_folders.get(name, ())
        command = [
            *(self._path, "-c", name, "-o", "object.o", *_COMMON),
            *(_FRAMEWORK if FRAMEWORK_ENTRY in library.entries else ()),
            *self._plan.tree_options(SourceRole.AICPU, name),
            *build_type_flags(self._options),
            *(() if self._options.debug else ["-DNDEBUG"]),
            "-U_GLIBCXX_USE_CXX11_ABI",
            f"-D_GLIBCXX_USE_CXX11_ABI={int(library.options.cxx11_abi)}",
            *(f"-D{define}" for define in library.options.defines),
            *(f"-I{folder}" for folder in (*folders, *self._include_folders)),
            *library.options.options,
        ]
        return Action(
            f"compile {name.removeprefix(f'{HOST_ROOT}/')} for {library.name}",
            self._toolkit.expand(command),
            source_inputs(self._plan, name, folders),
            ["object.o"],
            self._tools,
            launcher=self._options.launcher,
            cost=20,
            trace=Trace.HEADERS,
        )

    def _archives(self) -> list[str]:
        for paths in ([str(base / name) for name in names] for names in _ARCHIVES for base in self._bases):
            if all(map(os.path.isfile, paths)):
                return paths
        hint = "Install the whole toolkit, or leave the AI CPU operators out with --exclude."
        raise OpkitError(f"{self._toolkit.describe()} lacks {' or '.join(_ARCHIVES[0])}", hint)
