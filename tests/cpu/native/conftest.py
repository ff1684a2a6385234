import json
import subprocess
from typing import NamedTuple

import numpy as np
import pytest

from opkit.cpu.compile.compiler import CORE_KIND, KERNEL_PRELUDE
from opkit.cpu.compile.native import RUNTIME_ROOT
from tests.cpu.native.programs import PROBES, TOOLCHAINS, build_program, require_tools, stage_headers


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
    trace: list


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


@pytest.fixture(scope="session", params=TOOLCHAINS)
def probe(request):
    """The kernels of probes/ for ascend910b, built with each toolchain."""
    sources = {path.name: path for path in sorted(PROBES.iterdir())}
    return Program(build_program(request.param, 2201, sources))


@pytest.fixture(params=["g++", "clang++"])
def errors_of(request, tmp_path):
    """Compiles a kernel and returns the compiler's output, which is empty on success."""
    require_tools(request.param)
    stage_headers(tmp_path)

    def compile_kernel(text, arch=2201):
        head = f'#include "{KERNEL_PRELUDE}"\n#include "{CORE_KIND}"\nusing namespace AscendC;\n#line 1\n'
        (tmp_path / "kernel.cpp").write_text(head + text, encoding="utf-8")
        command = [request.param, "-std=c++17", f"-I{RUNTIME_ROOT}", f"-D__NPU_ARCH__={arch}", "-w", "-c"]
        if request.param == "clang++":
            command.append("-ferror-limit=0")
        return subprocess.run(
            [*command, "kernel.cpp"], cwd=tmp_path, capture_output=True, encoding="utf-8", check=False
        ).stderr

    return compile_kernel
