"""What a tree's build script gives CMake for a release build of a custom package."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from opkit.model import fs
from opkit.model.config import PRESETS_NAME
from opkit.model.diagnostics import Location
from opkit.model.targets import TOOLKIT, Checkout
from opkit.model.units import UNITS
from opkit.read.cmake.disk import BUILD
from opkit.read.cmake.state import State
from opkit.read.cmake.unknown import new_mark
from opkit.read.text import locate, read_bytes

_ON = "BUILD_OPEN_PROJECT BUILD_WITH_INSTALLED_DEPENDENCY_CANN_PKG ENABLE_CUSTOM ENABLE_PACKAGE"
_OFF = (
    "BENCHMARK BUILD_OPS_RTY_KERNEL ENABLE_BUILT_IN ENABLE_CROSS_COMPILE ENABLE_STATIC ENABLE_TEST"
    " DISABLE_AICPU NO_AICPU OP_API_UT OP_GRAPH_UT OP_HOST_UT OP_KERNEL_AICPU_UT"
    " OP_KERNEL_UT UT_TEST_ALL"
)
_OPTIONS = {
    **dict.fromkeys(_ON.split(), "ON"),
    **dict.fromkeys(_OFF.split(), "OFF"),
    "CMAKE_BUILD_TYPE": "Release",
    "ASCEND_CANN_PACKAGE_PATH": TOOLKIT,
    "CUSTOM_ASCEND_CANN_PACKAGE_PATH": TOOLKIT,
}
_PLATFORM = {
    **dict.fromkeys(("UNIX", "LINUX", "CMAKE_HOST_UNIX", "CMAKE_COMPILER_IS_GNUCXX"), "1"),
    **dict.fromkeys(("CMAKE_SYSTEM_NAME", "CMAKE_HOST_SYSTEM_NAME"), "Linux"),
    **dict.fromkeys(("CMAKE_C_COMPILER_ID", "CMAKE_CXX_COMPILER_ID"), "GNU"),
    "CMAKE_SIZEOF_VOID_P": "8",
    "CMAKE_BINARY_DIR": BUILD,
}
_TOOLKIT_VARIABLES = (
    "ASCEND_HOME_PATH",
    "ASCEND_TOOLKIT_HOME",
    "ASCEND_AICPU_PATH",
    "ASCEND_CANN_PACKAGE_PATH",
)
OF_THE_MACHINE = (
    "CMAKE_SYSTEM_PROCESSOR CMAKE_HOST_SYSTEM_PROCESSOR CMAKE_SYSTEM CMAKE_SYSTEM_VERSION CMAKE_VERSION"
    " CMAKE_MAJOR_VERSION CMAKE_MINOR_VERSION CMAKE_PATCH_VERSION CMAKE_COMMAND CMAKE_ROOT CMAKE_GENERATOR"
    " CMAKE_C_COMPILER CMAKE_CXX_COMPILER CMAKE_C_COMPILER_VERSION CMAKE_CXX_COMPILER_VERSION"
    " CMAKE_INSTALL_PREFIX CMAKE_CROSSCOMPILING CMAKE_CURRENT_LIST_LINE"
)
"""Variables that CMake sets, and whose values opkit cannot know."""


class BuildScript(NamedTuple):
    """What the text of `build.sh` shows."""

    project_name: str = ""
    """The `OPS_PROJECT_NAME` that it exports, which starts the names of generated APIs."""
    clones: tuple[Checkout, ...] = ()


def read_build_script(top: str) -> BuildScript:
    path = Path(top, "build.sh")
    content = read_bytes(path) if fs.isfile(path) else b""
    exported = b"OPS_PROJECT_NAME" in content and re.search(
        rb"""(?:^|[\r\n]|\xef\xbb\xbf)[ \t]*export[ \t]+OPS_PROJECT_NAME=["']?(\w+)""", content
    )
    clones = []
    for found in (
        re.finditer(rb"https://[\w./-]+/([\w-]+)\.git\b", content) if b"git clone" in content else ()
    ):
        if b"third_party/" + found[1] in content:
            name, location = found[1].decode(), locate(path, content, found.start())
            clones.append(Checkout(name, Path(top, "third_party", name), found[0].decode(), "", location))
    return BuildScript(exported[1].decode() if exported else "", tuple(clones))


def any_build() -> State:
    """What holds for every tree and unit."""
    state = State()
    state.scopes[0].update(_PLATFORM)
    state.globals.update({("CACHE", "", name): value for name, value in _OPTIONS.items()})
    state.globals.update({("ENV", "", name): TOOLKIT for name in _TOOLKIT_VARIABLES})
    state.globals["ENV", "", "ASCEND_OPP_PATH"] = f"{TOOLKIT}/opp"
    return state


def build_of(top: str, unit: str, is_experimental: bool) -> State:
    """With no `unit`, that is unknown."""
    state = any_build()
    known = UNITS.get(unit)
    options = {
        "ASCEND_COMPUTE_UNIT": unit,
        "SOC_VERSION": known.soc if known else unit,
        "ENABLE_EXPERIMENTAL": "ON" if is_experimental else "OFF",
        "CANN_3RD_LIB_PATH": f"{top}/third_party",
        # DrivingSDK builds in stages, and its libraries in this one.
        "BUILD_STAGE": "1",
        "USE_ARCH35": "ON" if known and known.is_regbase else "OFF",
    }
    if fs.isfile(f"{top}/{PRESETS_NAME}"):
        from opkit.read.presets import cache_variables

        options = cache_variables(Path(top, PRESETS_NAME)) | options
    if not unit:
        mark = new_mark(Location(Path(top, "CMakeLists.txt")), "the compute unit")
        options |= dict.fromkeys(("ASCEND_COMPUTE_UNIT", "SOC_VERSION", "USE_ARCH35"), mark)
    for name, value in options.items():
        state.globals.setdefault(("CACHE", "", name), value)
    state.scopes[0]["CMAKE_SOURCE_DIR"] = top
    return state
