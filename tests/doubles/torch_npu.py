"""A stand-in for torch_npu as an installed package, and extensions that are built against it."""

import shutil
from importlib.util import find_spec
from pathlib import Path

from opkit.actions.graph import Action, Trace
from opkit.actions.runner import build
from opkit.actions.tools import compiler_tools, find_compiler
from opkit.extension.building import Frameworks, InstalledPackage, link_extension
from tests.doubles.npu import PARTS


def install_torch_npu(site, cann_libraries):
    """`site` is for `sys.path`. `cann_libraries` is a folder with `libascendcl.so`."""
    folder = Path(shutil.copytree(PARTS / "torch_npu", site / "torch_npu"))
    torch = InstalledPackage(Path(find_spec("torch").origin).parent, "")
    frameworks = Frameworks(torch, InstalledPackage(folder, ""))
    compiler = find_compiler()
    sources = PARTS / "torch_npu"
    files = {str(path.relative_to(sources)): path for path in (sources / "device.cpp", *sources.rglob("*.h"))}
    includes = ["-Iinclude", "-isystem", f"{torch.folder}/include"]
    libraries = [
        f"-L{torch.folder}/lib",
        "-ltorch_cpu",
        "-lc10",
        "-L.",
        "-lascendcl",
        "-Wl,-soname,libtorch_npu.so",
    ]
    command = [compiler, *frameworks.language_flags, *includes, "-O1", "-fPIC", "-c", "device.cpp"]
    compiled = Action(
        "compile torch_npu", command, files, ["device.o"], compiler_tools(compiler), trace=Trace.HEADERS
    )
    inputs = {"device.o": compiled.output(), "libascendcl.so": cann_libraries / "libascendcl.so"}
    linked = Action(
        "link torch_npu", [compiler, "-shared", "device.o", *libraries, "-o", "out.so"], inputs, ["out.so"]
    )
    (folder / "lib").mkdir()
    shutil.copyfile(build([linked])[linked].path(), folder / "lib/libtorch_npu.so")
    return frameworks


def build_extension(extension, frameworks, path):
    linked = link_extension(extension, frameworks)
    return Path(shutil.copyfile(build([linked])[linked].path(), path))
