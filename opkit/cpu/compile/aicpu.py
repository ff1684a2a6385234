"""An AI CPU kernel as a library for this machine, compiled against opkit's own headers."""

from __future__ import annotations

from opkit.actions.graph import Action
from opkit.actions.tools import eigen_folders
from opkit.cpu.compile.compiler import Compiler
from opkit.cpu.compile.host_source import Compilation, compilation_of, compile_source
from opkit.cpu.compile.native import runtime_files
from opkit.model.dtypes import DTYPES
from opkit.model.formats import FORMATS
from opkit.model.targets import SourceRole
from opkit.plan.records import AicpuLibrary, Plan


def build_aicpu_kernel(compiler: Compiler, plan: Plan, library: AicpuLibrary) -> Action:
    objects = [
        compile_source(compiler, source, aicpu_compilation(plan, library, source))
        for source in library.sources
    ]
    return compiler.link(f"{library.name} for the CPU", objects)


def aicpu_compilation(plan: Plan, library: AicpuLibrary, source: str) -> Compilation:
    own = compilation_of(
        plan, source, SourceRole.AICPU, library.options, first=["-DNDEBUG"], last_folders=eigen_folders()
    )
    return Compilation(
        ["-include", "enums.h", *own.arguments],
        {**own.inputs, **runtime_files("aicpu/*.h"), "enums.h": enums_header()},
    )


def enums_header() -> bytes:
    """The AI CPU framework has enums of its own, with CANN's values and one other name."""
    names = {name: dtype.enumerator.replace("BF16", "BFLOAT16") for name, dtype in DTYPES.items()}
    dtypes = "".join(f"{names[name]} = {dtype.code}, " for name, dtype in DTYPES.items())
    formats = "".join(f"FORMAT_{name} = {code}, " for name, code in FORMATS.items())
    facts = "".join(f"X({names[name]}, {(dtype.bits + 7) // 8 or -1}) " for name, dtype in DTYPES.items())
    return (
        f"namespace aicpu {{\nenum DataType : int {{ {dtypes}DT_MAX }};\n"
        f"enum Format : int {{ {formats}}};\n}}\n"
        f"#define OPKIT_AICPU_DTYPES(X) {facts}\n"
    ).encode()
