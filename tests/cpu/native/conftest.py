import json
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from opkit.cpu.compile.compiler import ENGINE, runtime_files
from opkit.model.resources import PACKAGE

PROBES = Path(__file__).parent / "probes"
RUNTIME = PACKAGE / "cpu/native"
FLAGS = [
    *("-std=c++17", "-fno-strict-aliasing", "-ffp-contract=off", "-fsigned-char"),
]
TOOLCHAINS = {
    "g++": (["g++", "-O1"], []),
    "clang++": (["clang++"], []),
    "aarch64": (["aarch64-linux-gnu-g++", "-static"], ["qemu-aarch64"]),
}


class Finding(NamedTuple):
    rule: str
    severity: str
    file: str
    line: int
    block: int
    message: str


class Run(NamedTuple):
    y: np.ndarray
    findings: list
    completed: bool
    peak_ub_bytes: int
    unwritten: list


class Program:
    def __init__(self, command):
        self.command = command

    def run(self, name, x, count, dtype=np.float32, *, arguments=(), blocks=1):
        numbers = [blocks, count * np.dtype(dtype).itemsize, *(int(number) % 2**64 for number in arguments)]
        command = [*self.command, name, *map(str, numbers)]
        done = subprocess.run(command, input=x.tobytes(), stdout=subprocess.PIPE, check=True, timeout=60)
        head, _, body = done.stdout.partition(b"\n")
        report = json.loads(head)
        report["findings"] = [Finding(*fields) for fields in report["findings"]]
        return Run(np.frombuffer(body, dtype), **report)

    def __call__(self, *arguments, **options):
        """The output of a kernel that must break no rule."""
        run = self.run(*arguments, **options)
        assert run.findings == []
        return run.y


def _include_flag(folder):
    (folder / "opkit").symlink_to(RUNTIME)
    (folder / "kernel_operator.h").write_text('#include "opkit/language/prelude.h"\n')
    return f"-I{folder}"


def _installed(*tools):
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"needs {tool}")


@pytest.fixture(scope="session", params=TOOLCHAINS)
def probe(request, tmp_path_factory):
    """The kernels of probes/ for ascend910b, built with each toolchain."""
    compiler, emulator = TOOLCHAINS[request.param]
    _installed(compiler[0], *emulator)
    program = tmp_path_factory.mktemp("probe") / "probe"
    sources = [*runtime_files(*ENGINE).values(), *sorted(PROBES.glob("*.cpp"))]
    options = [
        _include_flag(program.parent),
        "-D__NPU_ARCH__=2201",
        "-Wall",
        "-Werror",
        "-pthread",
        "-ldl",
        "-o",
        program,
    ]
    subprocess.run([*compiler, *FLAGS, *sources, *options], check=True)
    return Program([*emulator, program])


@pytest.fixture(params=["g++", "clang++"])
def errors_of(request, tmp_path):
    """Compiles a kernel and returns the compiler's output, which is empty on success."""
    _installed(request.param)
    include = _include_flag(tmp_path)

    def compile_kernel(text, arch=2201):
        head = '#include "kernel_operator.h"\nusing namespace AscendC;\n#line 1\n'
        (tmp_path / "kernel.cpp").write_text(head + text, encoding="utf-8")
        limit = ["-ferror-limit=0"] * (request.param == "clang++")
        command = [request.param, *FLAGS, include, *limit, f"-D__NPU_ARCH__={arch}", "-w", "-c", "kernel.cpp"]
        return subprocess.run(
            command, cwd=tmp_path, capture_output=True, encoding="utf-8", check=False
        ).stderr

    return compile_kernel
