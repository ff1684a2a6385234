"""PyTorch: the simulator as a kernel, `opkit bind`, and the host's time for a call through an extension."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

from benchmarks.timing import OPKIT, REPOSITORY, Bench, Sample

WIDE = [
    *(word for name in "abcdefgh" for word in ("--input", name)),
    *("--output", "y", "--output", "z"),
    *(
        word
        for item in ("scale:float=1.0", "n:int=2", "flag:bool=true", "axes:list_int=[1,2]")
        for word in ("--attr", item)
    ),
]


def calls(bench: Bench, peer: Path | None) -> None:
    from opkit.api.binding import project_extension
    from opkit.plan.selection import Selection
    from opkit.read.project import open_project
    from tests.doubles.torch_npu import build_extension, install_torch_npu

    bench.section("PyTorch")
    project = bench.fresh("torch")
    bench.once([OPKIT, "new", "narrow"], project)
    bench.once([OPKIT, "new", "wide", "--template", "generic", *WIDE], project)
    bench.measure("`bind` of two operators, empty cache", "bind", cwd=project, runs=1)
    bench.measure("`bind --check`, nothing changed", "bind", "--check", cwd=project)
    (real, loaded, fake), megabytes = bench.probe("registered", project / "custom/narrow")
    bench.row(
        "One call of a registered operator",
        Sample(real, megabytes),
        f"{real / loaded:.2f} times `opkit.load`",
    )
    bench.row("Its shapes for symbolic sizes", Sample(fake, megabytes))

    libraries = project / "vendor/op_api/lib"
    libraries.mkdir(parents=True)
    source = REPOSITORY / "benchmarks/idle_cann.cpp"
    subprocess.run(
        ["g++", "-O2", "-shared", "-fPIC", source, "-o", libraries / "libcust_opapi.so"], check=True
    )
    for name in ("libascendcl.so", "libnnopbase.so"):
        (libraries / name).symlink_to("libcust_opapi.so")
    frameworks = install_torch_npu(project / "site", libraries)
    extension = project_extension(open_project(project), Selection(), [], "own")
    built = build_extension(extension, frameworks, project / "own.so")
    os.environ["ASCEND_CUSTOM_OPP_PATH"] = str(project / "vendor")
    os.environ["LD_LIBRARY_PATH"] = str(libraries)
    for name, case in (("narrow", "3 tensors"), ("wide", "10 tensors and 4 attributes")):
        for mode, shapes in (("inference_mode", "2"), ("no_grad", "2"), ("inference_mode", "500")):
            (own, *others), megabytes = bench.probe(
                "extension", project / "site", name, mode, shapes, built, *filter(None, [peer])
            )
            note = "".join(
                f"`EXEC_NPU_CMD`: {other:.3g} s, {other / own:.2f} times as long" for other in others
            )
            bench.row(f"Extension: {case}, `{mode}`, {shapes} shapes in turn", Sample(own, megabytes), note)
    for variable in ("ASCEND_CUSTOM_OPP_PATH", "LD_LIBRARY_PATH"):
        del os.environ[variable]
