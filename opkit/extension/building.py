"""Compiles an extension against the PyTorch and the torch_npu of this Python."""

from __future__ import annotations

import re
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from opkit.actions.graph import Action, Trace
from opkit.actions.tools import compiler_tools, find_compiler
from opkit.extension.sources import LIBRARY_SOURCE, Extension
from opkit.model.errors import OpkitError

_VERSION = re.compile(r"""^__version__ = ['"](.+)['"]""", re.MULTILINE)
_STANDARD = re.compile(r"CXX_STANDARD (\d+)")


class InstalledPackage(NamedTuple):
    folder: Path
    version: str


class Frameworks(NamedTuple):
    """Found and not imported, since torch_npu loads only where CANN's driver is."""

    torch: InstalledPackage
    torch_npu: InstalledPackage

    @property
    def language_flags(self) -> list[str]:
        folder = self.torch.folder
        standard = _STANDARD.search(
            (folder / "share/cmake/Torch/TorchConfig.cmake").read_text(encoding="utf-8")
        )
        has_new_abi = b"__cxx11" in (folder / "lib/libc10.so").read_bytes()
        return [f"-std=c++{standard[1] if standard else 17}", f"-D_GLIBCXX_USE_CXX11_ABI={int(has_new_abi)}"]

    @property
    def include_flags(self) -> list[str]:
        torch, npu = (package.folder / "include" for package in self)
        folders = (
            torch,
            torch / "torch/csrc/api/include",
            npu,
            npu / "third_party/acl/inc",
            npu / "third_party/hccl/inc",
        )
        return [word for folder in folders for word in ("-isystem", str(folder))]

    @property
    def link_flags(self) -> list[str]:
        return [
            *(f"-L{package.folder}/lib" for package in self),
            "-ltorch_npu",
            "-ltorch_cpu",
            "-lc10",
            "-ldl",
        ]


def find_frameworks() -> Frameworks:
    return Frameworks(_installed("torch"), _installed("torch_npu"))


def _installed(name: str) -> InstalledPackage:
    spec = find_spec(name)
    folder = Path(spec.origin).parent if spec and spec.origin else None
    version = (
        folder
        and (folder / "version.py").is_file()
        and _VERSION.search((folder / "version.py").read_text(encoding="utf-8"))
    )
    if not folder or not version:
        raise OpkitError(
            f"this Python has no {name}", "Install the torch and the torch_npu that the wheel is for."
        )
    return InstalledPackage(folder, version[1])


def link_extension(
    extension: Extension, frameworks: Frameworks, compiler: str = "", *, debug: bool = False
) -> Action:
    compiler = find_compiler(compiler)
    tools = compiler_tools(compiler)
    flags = [
        *frameworks.language_flags,
        *(["-O0", "-g"] if debug else ["-O2"]),
        "-w",
        "-fPIC",
        "-fsigned-char",
        "-I.",
    ]
    flags += [
        "-fvisibility=hidden",
        "-fvisibility-inlines-hidden",
        "-fno-strict-aliasing",
        "-fstack-protector-strong",
    ]
    included = {name: text for name, text in extension.files.items() if "/" in name}
    objects = {}
    for name in extension.sources:
        needs_torch = name == LIBRARY_SOURCE
        objects[f"{name}.o"] = Action(
            f"compile {name} of the PyTorch extension",
            [
                compiler,
                *flags,
                *(frameworks.include_flags if needs_torch else []),
                "-c",
                name,
                "-o",
                "object.o",
            ],
            {**included, name: extension.files[name]},
            ["object.o"],
            tools,
            cost=30 if needs_torch else 2,
            trace=Trace.HEADERS,
        ).output()
    # torch_npu's own needs are CANN's libraries, which the machine that builds may lack.
    strictness = [
        "-Wl,--no-undefined,--allow-shlib-undefined,-z,relro,-z,now,-z,noexecstack",
        *([] if debug else ["-s"]),
    ]
    command = [compiler, "-shared", *objects, *strictness, *frameworks.link_flags, "-o", "extension.so"]
    return Action(
        "link the PyTorch extension", command, objects, ["extension.so"], tools, trace=Trace.LIBRARIES
    )
