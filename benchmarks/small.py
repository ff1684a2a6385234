"""Every command and the Python API, on one new operator and on the samples."""

from __future__ import annotations

import shutil
import sys
from itertools import count
from pathlib import Path

from benchmarks.timing import OPKIT, REPOSITORY, Bench, Sample, versus

SCHEMA_CHECK = [
    Path(OPKIT).with_name("check-jsonschema"),
    "--schemafile",
    REPOSITORY / "schemas/binary.schema.json",
]


def commands(bench: Bench) -> None:
    bench.section("Commands, on one new operator")
    project = bench.folder / "one"
    imports = [sys.executable, "-c", "import typer, cookiecutter.main"]
    floor, new = bench.time(imports, [OPKIT, "new", "my_op"], cwd=project, before=lambda: bench.fresh("one"))
    bench.row("`new`", new, f"importing typer and cookiecutter: {floor.seconds:.3g} s")
    (binary,) = project.glob("*/my_op/op_host/config/*/*.json")
    hook, peer = bench.time([OPKIT, "validate", binary], [*SCHEMA_CHECK, binary], cwd=project, runs=15)
    bench.row("`validate FILE`, which is the hook", hook, versus("check-jsonschema", peer, hook))
    for arguments in (
        "--help",
        "show my_op",
        "list",
        "sync --check",
        "explain attr-count",
        "add-unit my_op ascend910_93 --dry-run",
        "rename my_op other --dry-run",
        "package",
        "cache",
    ):
        bench.measure(f"`{arguments}`", *arguments.split(), cwd=project)
    bench.row("`doctor`", bench.time([OPKIT, "doctor"], statuses=(0, 1))[0])
    bench.measure("`inspect`", "inspect", *project.glob("dist/*.run"))


def cpu(bench: Bench) -> None:
    bench.section("On the CPU")
    project = bench.fresh("cpu")
    bench.fresh("cache")
    bench.once([OPKIT, "new", "my_op"], project)
    bench.measure("`test` of a new operator, empty cache", "test", "my_op", cwd=project, runs=1)
    names = (f"op_{letter}" for letter in "abcdefghijklmnopqrstuvwxyz")
    pairs = [
        [bench.once([OPKIT, verb, name], project) for verb in ("new", "test")]
        for name, _ in zip(names, range(3), strict=False)
    ]
    new, test = sorted(pairs, key=lambda pair: pair[1])[1]
    bench.row(
        "`new`, then `test`, with the runtime cached", test._replace(seconds=new.seconds + test.seconds)
    )
    bench.measure("`test`, nothing changed", "test", "my_op", cwd=project)
    bench.measure("`show --shape`", "show", "my_op", "--shape", "8,1024", cwd=project)

    _calls(bench, next(project.glob("*/my_op")), "ascend910b", "")
    registers = bench.fresh("registers")
    bench.once([OPKIT, "new", "my_op", "--compute-unit", "ascend950"], registers)
    _calls(bench, next(registers.glob("*/my_op")), "ascend950", ", with Reg on ascend950")

    bench.once([OPKIT, "new", "product", "--template", "matmul"], project)
    for size in (100, 1024, 2000):
        (own, numpy), megabytes = bench.probe("product", next(project.glob("*/product")), str(size))
        note = (
            f"{own / numpy:.1f} times NumPy's {numpy:.3g} s in float32, on one thread" if size > 100 else ""
        )
        bench.row(f"One call, multiplying half matrices of {size:,} x {size:,}", Sample(own, megabytes), note)

    bench.once([OPKIT, "new", "direct_add", "--template", "direct"], project)
    (source,) = project.glob("*/direct_add/*.asc")
    for case, runs in (("first time", 1), ("cached", 0)):
        bench.measure(f"`compile`, {case}", "compile", source, "-DDTYPE=float", cwd=project, runs=runs)
    (seconds,), megabytes = bench.probe("jit_hit", source)
    bench.row("`opkit.jit`, cached in the process", Sample(seconds, megabytes))

    samples = shutil.copytree(REPOSITORY / "samples", bench.folder / "samples")
    bench.measure("Samples: `validate`", "validate", cwd=samples)
    bench.measure("Samples: `package`", "package", "--output", "source", cwd=samples)
    for arguments in ("test", "package --toolchain cpu"):
        bench.measure(f"Samples: `{arguments}`, first time", *arguments.split(), cwd=samples, runs=1)
        bench.measure(f"Samples: `{arguments}`, cached", *arguments.split(), cwd=samples, runs=3)
    (package,) = samples.glob("dist/*.run")
    place = ["--install-path", str(bench.folder / "installed")]
    install, remove = bench.time([OPKIT, "install", package, *place], [OPKIT, "uninstall", "samples", *place])
    bench.row("Samples: `install`", install)
    bench.row("Samples: `uninstall`", remove)


def _calls(bench: Bench, folder: Path, unit: str, kind: str) -> None:
    edits = count()

    def edit_kernel() -> None:
        with open(folder / "op_kernel/my_op.cpp", "a", encoding="utf-8") as file:
            file.write(f"int edit{next(edits)};\n")

    script = [sys.executable, "-m", "benchmarks.probes", "one_call", folder, unit]
    bench.once(script)
    bench.row(f"A new process loads and calls, nothing changed{kind}", bench.time(script)[0])
    bench.row("The same after a kernel edit", bench.time(script, before=edit_kernel)[0])
    for length in (1000, 16_000_000):
        (own, numpy), megabytes = bench.probe("call", folder, unit, str(length))
        note = f"{own / numpy:.1f} times NumPy's {numpy:.3g} s" if length > 1000 else ""
        bench.row(f"One call, adding {length:,} float32{kind}", Sample(own, megabytes), note)


def checking(bench: Bench) -> None:
    bench.section("Checking")
    for name in ("activation/scaled_swish", "math/blend", "math/row_mean", "norm/row_rms_norm"):
        for shape in (("1000", "4000"), ("100000", "40")):
            (own, unchecked), megabytes = bench.probe("checking", REPOSITORY / "samples" / name, *shape)
            case = f"One call of {name.partition('/')[2]}, {' x '.join(shape)}"
            bench.row(case, Sample(own, megabytes), f"{own / unchecked:.2f} times that with `skip_races`")


def overhead(bench: Bench) -> None:
    bench.section("The build mechanism")
    times, megabytes = bench.probe("actions", "3000")
    for case, seconds in zip(("that copy a file", "all cached"), times, strict=True):
        bench.row(f"3,000 actions, {case}", Sample(seconds, megabytes), f"{seconds / 3:.2f} ms each")
