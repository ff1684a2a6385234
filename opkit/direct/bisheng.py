"""A direct-launch library for the device."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from opkit.actions.graph import Action, Input, Trace
from opkit.actions.results import BuildError
from opkit.actions.tools import Tools, compiler_tools, which
from opkit.cann.toolkit import Toolkit, find_toolkit
from opkit.direct.rewrite import source_arguments, staged_inputs
from opkit.direct.settings import QUALIFIERS, DirectSettings
from opkit.direct.stub import stub_source
from opkit.model.errors import OpkitError
from opkit.model.resources import PACKAGE
from opkit.packaging.doctor.libraries import read_library
from opkit.plan.records import DirectSources

_LAUNCHER_HEADER = "opkit-launcher.h"
# What the tiling functions of the high-level API need. The driver does not add these.
_TILING_LIBRARIES = ("tiling_api", "register", "platform", "graph_base")
_DRIVER_LIBRARIES = (
    r"ascend\w*",
    "acl_rt",
    "runtime",
    "profapi",
    "unified_dlog",
    "mmpa",
    "c_sec",
    "error_manager",
)
_CANN_LIBRARY = re.compile(rf"lib({'|'.join(_DRIVER_LIBRARIES + _TILING_LIBRARIES)})\.so")
_NO_ASC = re.compile(r"language not recognized: 'asc'")
_NEEDS_ASC = "Use a newer CANN, or --device cpu. On this one, package the kernel as an operator."
_NO_ASCENDCL = re.compile(r"(cannot|unable to) find (library )?-lascendcl")


@dataclass(frozen=True)
class Bisheng:
    path: Path
    toolkit: Toolkit | None

    @cached_property
    def tools(self) -> Tools:
        own = compiler_tools(str(self.path))
        if self.toolkit is None:
            return own
        linked = filter(None, map(self.toolkit.library, _TILING_LIBRARIES))
        return own + self.toolkit.tools + Tools(files=tuple(map(str, linked)))

    def library(self, name: str, sources: DirectSources, settings: DirectSettings) -> Action:
        # 8.1 and the releases before it have compilers that are numbered below 8.
        if self.toolkit and re.match(r"[0-7]\.", self.toolkit.compiler_version):
            raise OpkitError(f"the bisheng of {self.toolkit.describe()} cannot compile `-x asc`", _NEEDS_ASC)
        inputs: dict[str, Input] = staged_inputs(sources, rewrite_launches=False)
        inputs[_LAUNCHER_HEADER] = PACKAGE / "cpu/native/direct/launcher.h"
        folders = [f"-L{folder}" for folder in (self.toolkit.library_folders() if self.toolkit else ())]
        present = [name for name in _TILING_LIBRARIES if self.toolkit and self.toolkit.library(name)]
        tiling = [f"-l{name}" for name in present]
        if settings.lazy_runtime:
            inputs["stub.o"] = self._stub().output()
            # The driver adds CANN's libraries by itself. Those that nothing refers to then drop out.
            before, after = ["-Wl,--as-needed", "stub.o"], [*folders, *tiling]
        else:
            as_needed = ["-Wl,--push-state,--as-needed", *tiling, "-Wl,--pop-state"] if tiling else []
            before, after = [], [*folders, *as_needed, "-lascendcl"]
        command = [
            *(str(self.path), *before, "-x", "asc", "-std=c++17", "-O2", "-shared", "-fPIC"),
            f"--npu-arch=dav-{settings.unit.npu_arch}",
            *(["-g", "--cce-enable-sanitizer"] if settings.sanitize else []),
            *settings.macro_flags(QUALIFIERS[settings.kernel_type]),
            *("-include", _LAUNCHER_HEADER, *source_arguments(sources), *settings.options),
            *(*after, "-o", "kernel.so"),
        ]
        check = _require_no_ascendcl if settings.lazy_runtime else _require_whole
        return Action(
            f"compile {name}",
            command,
            inputs,
            ["kernel.so"],
            self.tools,
            check=check,
            kind="kernel",
            trace=Trace.HEADERS | Trace.DEVICE,
        )

    def _stub(self) -> Action:
        command = [str(self.path), "-std=c++17", "-O2", "-fPIC", "-c", "stub.cpp", "-o", "stub.o"]
        inputs = {"stub.cpp": stub_source().encode()}
        return Action(
            "compile the ascendcl stub", command, inputs, ["stub.o"], self.tools, trace=Trace.HEADERS
        )


def find_bisheng(chosen: Path | None = None) -> Bisheng | None:
    """The toolkit's compiler, else one on `PATH`. A toolkit without a compiler is an error."""
    toolkit = find_toolkit(chosen)
    if toolkit:
        return Bisheng(toolkit.require("bisheng"), toolkit)
    found = which("bisheng") or which("ccec")
    if not found:
        return None
    # Its toolkit's headers and version belong in the cache key.
    around = (Toolkit(folder, "PATH") for folder in Path(os.path.realpath(found)).parents)
    return Bisheng(Path(found), next((item for item in around if item.release), None))


def cann_libraries(library: Path) -> list[str]:
    """The libraries of CANN without which this one does not load."""
    return [name for name in read_library(library).needed if _CANN_LIBRARY.match(name)]


def with_advice(error: BuildError) -> OpkitError:
    if _NO_ASCENDCL.search(error.message):
        error.hint = (
            "libascendcl.so comes with CANN's runtime: install that and source set_env.sh. "
            "With --lazy-runtime, the library looks for it at its first call."
        )
    elif _NO_ASC.search(error.message):
        error.hint = _NEEDS_ASC
    return error


def _require_whole(outputs: Mapping[str, Path]) -> None:
    """A compiler that was killed can leave half a file behind a wrapper that reports success."""
    read_library(outputs["kernel.so"])


def _require_no_ascendcl(outputs: Mapping[str, Path]) -> None:
    if "libascendcl.so" in cann_libraries(outputs["kernel.so"]):
        raise OpkitError(
            "the library still needs libascendcl.so: it calls a function that the stub does not forward",
            "`nm -u` on a build without --lazy-runtime and `opkit compile --print-stub` show which.",
        )
