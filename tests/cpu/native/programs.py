"""Programs that hold kernels and the engine, built as opkit builds them."""

import shutil
from pathlib import Path

import pytest

from opkit.actions.runner import build
from opkit.cpu.compile.compiler import Compiler
from opkit.cpu.compile.native import FAMILIES, runtime_headers
from opkit.packaging.format.package import write_tree

PROBES = Path(__file__).parent / "probes"
TOOLCHAINS = {
    "g++": ("g++", []),
    "clang++": ("clang++", []),
    "aarch64": ("aarch64-linux-gnu-g++", ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]),
}


def require_tools(*tools):
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"needs {tool}")


def stage_headers(folder):
    write_tree(runtime_headers("*/*.h"), folder)


def build_program(toolchain, arch, sources):
    """The command that runs it."""
    name, emulator = TOOLCHAINS[toolchain]
    require_tools(name, *emulator[:1])
    compiler = Compiler(shutil.which(name))
    inputs = {**runtime_headers("checks/*.h"), **sources}
    objects = [
        compiler.compile(source, compiler.kernel(arch), [source], inputs)
        for source in sources
        if source.endswith(".cpp")
    ]
    program = compiler.program("the probe", [*objects, *compiler.engine(FAMILIES)])
    return [*emulator, build([program])[program].path()]
