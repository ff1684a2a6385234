"""The table of toolchains."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path

from opkit.cann.toolkit import find_toolkit
from opkit.model.errors import UsageError
from opkit.packaging.toolchain import Toolchain

# By name, so that a command imports only the one that it uses.
TOOLCHAINS = {
    "source": "opkit.cann.source:SourceToolchain",
    "cann": "opkit.cann.toolchain:CannToolchain",
    "cpu": "opkit.cpu.compile.toolchain:CpuToolchain",
}


def default_toolchain(toolkit: Path | None) -> str:
    return "cann" if find_toolkit(toolkit) else "source"


def toolchain_named(name: str) -> type[Toolchain]:
    if name not in TOOLCHAINS:
        raise UsageError(f"there is no toolchain {name!r}", f"Toolchains: {', '.join(TOOLCHAINS)}.")
    module, _, member = TOOLCHAINS[name].partition(":")
    toolchain: type[Toolchain] = getattr(import_module(module), member)
    return toolchain
