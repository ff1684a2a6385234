"""Measurements from inside a process. Each returns numbers, which are printed."""

from __future__ import annotations

import os
import statistics
import sys
import timeit
from collections.abc import Callable
from pathlib import Path


def _median(call: Callable[[], object], runs: int) -> float:
    call()
    return statistics.median(timeit.repeat(call, number=1, repeat=runs))


def call(folder: str, unit: str, length: str) -> list[float]:
    """A call of an operator that adds two tensors, and NumPy's time for the same."""
    import numpy as np

    import opkit

    x, y = np.random.default_rng(0).random((2, int(length)), np.float32)
    add = opkit.load(folder, compute_unit=unit)
    assert np.array_equal(add(x, y), x + y)
    return [_median(lambda: add(x, y), 5), _median(lambda: x + y, 5)]


def product(folder: str, size: str) -> list[float]:
    """A call of an operator that multiplies two half matrices, and NumPy's time in float32 on one thread."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    import numpy as np

    import opkit

    a, b = np.random.default_rng(0).standard_normal((2, int(size), int(size))).astype(np.float16)
    wide_a, wide_b = a.astype(np.float32), b.astype(np.float32)
    multiply = opkit.load(folder)
    assert np.allclose(multiply(a, b), wide_a @ wide_b, 1e-3, 1e-3)
    return [_median(lambda: multiply(a, b), 5), _median(lambda: wide_a @ wide_b, 9)]


def checking(folder: str, rows: str, columns: str) -> list[float]:
    """A call with every check, and one without those for races and unwritten reads."""
    import numpy as np

    import opkit

    checked, unchecked = opkit.load(folder), opkit.load(folder, skip_races=True)
    x = np.random.default_rng(0).random((int(rows), int(columns)), np.float32)
    inputs = [x[0] if port.name == "gamma" else x for port in checked.signature.inputs]
    return [_median(lambda: checked(*inputs), 7), _median(lambda: unchecked(*inputs), 7)]


def one_call(folder: str, unit: str = "ascend910b") -> list[float]:
    import numpy as np

    import opkit

    x = np.ones(1000, np.float32)
    return [float(opkit.load(folder, compute_unit=unit)(x, x)[0])]


def jit_hit(source: str) -> list[float]:
    import opkit

    return [_median(lambda: opkit.jit(source, defines={"DTYPE": "float"}), 200)]


def registered(folder: str) -> list[float]:
    """A call through torch.ops, the same through `opkit.load`, and one with fake tensors."""
    import torch
    from torch._subclasses.fake_tensor import FakeTensorMode
    from torch.fx.experimental.symbolic_shapes import ShapeEnv

    import opkit

    add, loaded, x = opkit.torch.register(folder, "own"), opkit.load(folder), torch.ones(8, 125)
    times = [_median(lambda: add(x, x), 31), _median(lambda: loaded(x, x), 31)]
    mode = FakeTensorMode(shape_env=ShapeEnv())
    fake = mode.from_tensor(x, static_shapes=False)
    with mode:
        return [*times, _median(lambda: add(fake, fake), 31)]


def extension(site: str, name: str, mode: str, shapes: str, *libraries: str) -> list[float]:
    """For `own` and then `peer`, the time of a call from Python and of its task in the queue."""
    sys.path.insert(0, site)
    import torch
    import torch_npu

    torch_npu.native.TestPoison(False)
    for library in libraries:
        torch.ops.load_library(library)
    tensors = [torch.ones(8 + index % int(shapes), 64).to("npu") for index in range(500)]
    calls = [(x, x) if name == "narrow" else (*[x] * 8, 0.5, 3, False, [0, 1]) for x in tensors]
    operators = [
        getattr(namespace, name).default for namespace in (torch.ops.own, torch.ops.peer)[: len(libraries)]
    ]

    def seconds(operator: Callable[..., object]) -> float:
        start = timeit.default_timer()
        for arguments in calls:
            operator(*arguments)
        torch.npu.synchronize()
        return (timeit.default_timer() - start) / len(calls)

    with getattr(torch, mode)():
        rounds = [[seconds(operator) for operator in operators] for _ in range(201)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def actions(count: str) -> list[float]:
    """Seconds for actions that only copy a file: when they run, and when they are cached."""
    from opkit.actions.graph import Action
    from opkit.actions.runner import build

    def write(name: str, size: int) -> Path:
        Path(name).write_bytes(os.urandom(size))
        return Path(name).absolute()

    os.makedirs("actions")
    headers = {f"include/{n}.h": write(f"actions/{n}.h", 8000) for n in range(20)}
    sources = [write(f"actions/{n}.c", 20_000) for n in range(int(count))]
    graph = [Action(path.name, ["cp", "a.c", "a.o"], {**headers, "a.c": path}, ["a.o"]) for path in sources]
    return timeit.repeat(lambda: build(graph), number=1, repeat=2)


def archive(vendor: str, output: str) -> list[float]:
    """Seconds to hash and archive a vendor tree, and the archive's size."""
    from opkit.packaging.format.contents import describe
    from opkit.packaging.format.files import list_files
    from opkit.packaging.format.package import seal
    from opkit.packaging.format.run_file import write_run

    manifest = describe(Path(vendor))

    def write() -> Path:
        return write_run(seal(manifest, list_files(Path(vendor))), Path(output))

    return [_median(write, 5), write().stat().st_size]


if __name__ == "__main__":
    print(*globals()[sys.argv[1]](*sys.argv[2:]))
