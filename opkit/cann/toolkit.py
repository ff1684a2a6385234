"""Finding an installed CANN toolkit. Its parts are found by which files exist, not by its version."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from opkit.model import fs
from opkit.model.cann_folders import HOST_FOLDERS, host_architecture
from opkit.model.errors import OpkitError
from opkit.model.targets import TOOLKIT

if TYPE_CHECKING:
    from opkit.actions.tools import Tools

VARIABLES = ("ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME")
DEFAULT_BASES = ("~/Ascend", "/usr/local/Ascend")
ROOTS_IN_BASE = ("cann", "ascend-toolkit/latest")
ROOTS = ("", "latest/", *(f"{root}/" for root in ROOTS_IN_BASE))
"""Where a toolkit may be, below a folder that a variable names."""
RUNTIME_FOLDERS = ("lib64", "runtime/lib64")
"""Where a toolkit keeps `libascendcl.so`."""

# In these tables, {arch} is the architecture of the host that is built for, and {host} that of this one.
_PROGRAMS = """
    bin {arch}-linux/bin compiler/bin compiler/ccec_compiler/bin tools/ccec_compiler/bin
    tools/bisheng_compiler/bin toolkit/toolchain/hcc/bin
"""
_OP_BUILD = "tools/opbuild/op_build toolkit/tools/opbuild/op_build"
_GENERATOR = """
    {arch}-linux/tikcpp/ascendc_kernel_cmake/fwk_modules/util/ascendc_impl_build.py
    compiler/tikcpp/ascendc_kernel_cmake/fwk_modules/util/ascendc_impl_build.py
    tools/op_project_templates/ascendc/customize/cmake/util/ascendc_impl_build.py
"""
# What upstream's CMake files put on the host's path. Folders that hold common file names come last.
_NATIVE_LIBRARIES = "lib64"
_CROSS_LIBRARIES = """
    devlib/linux/{arch} {host}-linux/devlib/linux/{arch} {arch}-linux/lib64 {arch}-linux/devlib
    compiler/lib64/stub/{arch} runtime/lib64/stub/{arch}
"""
_DEVICE_LIBRARIES = "lib64/device/lib64 {host}-linux/lib64/device/lib64"
# devlib has a stub of the driver's library, without which nothing loads on a host that has no NPU.
_LOADED_LIBRARIES = """
    lib64 lib64/plugin/opskernel lib64/plugin/nnengine
    opp/built-in/op_impl/ai_core/tbe/op_tiling/lib/linux/{arch} devlib {arch}-linux/devlib
"""
_DRIVER_OPTIONS = "python/site-packages/asc_opc_tool/constant.py python/site-packages/opc_tool/constant.py"
_KEY_COMPILER = """
    python/site-packages/asc_op_compile_base/asc_op_compiler/ascendc_compile_base.py
    python/site-packages/tbe/tikcpp/ascendc_compile_base.py
"""
_PYTHON = "python/site-packages opp/built-in/op_impl/ai_core/tbe"
# What a compile reads besides the programs. People do patch these by hand.
_READ_FOLDERS = """
    include {arch}-linux/pkg_inc {arch}-linux/asc {arch}-linux/ascendc compiler/tikcpp
    python/site-packages/asc_op_compile_base python/site-packages/asc_opc_tool
    python/site-packages/opc_tool python/site-packages/tbe/tikcpp
"""
_VERSION_FILES = "compiler/version.info {arch}-linux/ascend_toolkit_install.info"
_SETTINGS = r"(ASCENDC_|BISHENG_|CCEC_)(?!PAR_COMPILE_JOB).*|ACLNN_OPTIONAL_PARAM_CHECK|HI_PYTHON"


@dataclass(frozen=True)
class Toolkit:
    root: Path
    reason: str
    """Why this one was chosen."""

    @property
    def compiler_version(self) -> str:
        """What a vendor's `version.info` records. Before 8.5 it is not the release's name."""
        return self._fact("Version")

    @property
    def release(self) -> str:
        return self._fact("version") or self._fact("version_dir") or self.compiler_version

    @property
    def opp(self) -> Path:
        return self.root / "opp"

    @cached_property
    def opp_without_vendors(self) -> list[Path]:
        """What `opp` holds of CANN's own."""
        return sorted(path for path in self.opp.glob("*") if path.name != "vendors")

    def expand(self, options: Iterable[str]) -> list[str]:
        return [option.replace(TOOLKIT, str(self.root)) for option in options]

    def describe(self) -> str:
        return f"CANN {self.release or 'of unknown version'} in {self.root} ({self.reason})"

    @cached_property
    def parts(self) -> dict[str, Path | None]:
        """The programs and scripts that a build of operators runs."""
        return {
            "op_build": _first(self._existing(_OP_BUILD)),
            "ascendc_impl_build.py": _first(self._existing(_GENERATOR)),
            "asc_opc": self.program("asc_opc", "opc"),
            "bisheng": self.program("bisheng", "ccec"),
            "make": self.program("make"),
        }

    @property
    def missing(self) -> list[str]:
        return [name for name, path in self.parts.items() if path is None]

    def require(self, name: str) -> Path:
        path = self.parts[name]
        if path is None:
            raise OpkitError(
                f"{self.describe()} has no {name}",
                "Install the whole toolkit, 8.1 or later. `opkit doctor` lists what is missing.",
            )
        return path

    def driver_has(self, option: str) -> bool:
        """Whether `asc_opc` knows an option. Given one that it does not, it still exits with 0."""
        if self._driver_options:
            return option.lstrip("-").encode() in self._driver_options
        return self.require("asc_opc").name != "opc"

    @cached_property
    def has_older_job_variable(self) -> bool:
        """Whether only `ASCENDC_PAR_COMPILE_JOB` makes it compile several tiling keys at a time."""
        script = self._first_text(_KEY_COMPILER)
        return bool(script) and b"TILINGKEY_PARALLEL_JOB" not in script

    def program(self, *names: str) -> Path | None:
        """Any of the names in the toolkit wins over `PATH`, which may hold another toolkit."""
        from opkit.actions.tools import which

        places = (_path_list(self._places(_PROGRAMS)), None)
        found = (which(name, place) for place in places for name in names)
        return _first(Path(path) for path in found if path)

    @cached_property
    def include_folders(self) -> tuple[Path, ...]:
        return self.header_folders(HOST_FOLDERS)

    def header_folders(self, names: Iterable[str]) -> tuple[Path, ...]:
        return tuple(_distinct(self._existing(" ".join(names))))

    def library_folders(self, architecture: str = "") -> list[Path]:
        native = architecture in ("", host_architecture())
        return _distinct(self._existing(_NATIVE_LIBRARIES if native else _CROSS_LIBRARIES, architecture))

    @property
    def device_library_folders(self) -> list[Path]:
        """For the device's own aarch64 cores."""
        return _distinct([*self._existing(_DEVICE_LIBRARIES), *self.library_folders("aarch64")])

    @property
    def loaded_folders(self) -> list[Path]:
        """Where its libraries find one another on this machine."""
        return self._existing(_LOADED_LIBRARIES)

    def library(self, name: str, architecture: str = "") -> Path | None:
        return find_library(name, self.library_folders(architecture))

    @cached_property
    def tools(self) -> Tools:
        """With what `set_env.sh` sets. The script is not run: that of 8.1 always selects `latest`."""
        from opkit.actions.tools import Tools

        root = str(self.root)
        generator = self.parts["ascendc_impl_build.py"]
        programs = (path for name, path in self.parts.items() if path and name != "make")
        folders = [*self._existing(_READ_FOLDERS), *([generator.parent] if generator else [])]
        return Tools(
            f"CANN {self.release}",
            files=tuple(map(str, (*self._places(_VERSION_FILES), *programs))),
            folders=tuple(map(str, _distinct(folders))),
            environment={
                **fs.variables(_SETTINGS),
                **dict.fromkeys((*VARIABLES, "ASCEND_AICPU_PATH"), root),
                "ASCEND_OPP_PATH": str(self.opp),
                "TOOLCHAIN_HOME": f"{root}/toolkit",
                # Without these, CANN's tools fail in silence.
                "ASCEND_SLOG_PRINT_TO_STDOUT": "1",
                "ASCEND_GLOBAL_LOG_LEVEL": "3",
            },
            search_paths={
                "PATH": _path_list(self._places(_PROGRAMS)),
                "LD_LIBRARY_PATH": _path_list(self._places(_LOADED_LIBRARIES)),
                "PYTHONPATH": _path_list(self._places(_PYTHON)),
            },
        )

    @cached_property
    def _driver_options(self) -> bytes:
        return self._first_text(_DRIVER_OPTIONS)

    def _first_text(self, table: str) -> bytes:
        path = _first(self._existing(table))
        return path.read_bytes() if path else b""

    def _places(self, table: str, architecture: str = "") -> list[Path]:
        names = table.format(arch=architecture or host_architecture(), host=host_architecture())
        return [self.root / name for name in names.split()]

    def _existing(self, table: str, architecture: str = "") -> list[Path]:
        return [path for path in self._places(table, architecture) if fs.exists(path)]

    def _fact(self, key: str) -> str:
        from opkit.packaging.format.files import read_settings

        values = (read_settings(path).get(key) for path in self._places(_VERSION_FILES))
        return next(filter(None, values), "")


def find_toolkit(chosen: Path | None = None) -> Toolkit | None:
    """The toolkit that an option names, else the environment, else a default place."""
    named = {"--toolkit": str(chosen or ""), **{name: fs.variable(name) for name in VARIABLES}}
    for reason, place in named.items():
        if place:
            toolkit = _toolkit_in(place, ROOTS, reason)
            if toolkit is None:
                # Falling back would build with a toolkit that the user did not ask for.
                raise OpkitError(
                    f"{reason} names {place}, which holds no CANN toolkit",
                    "Name the toolkit's root, such as /usr/local/Ascend/cann.",
                )
            return toolkit
    found = (_toolkit_in(base, ROOTS_IN_BASE, "a default place") for base in DEFAULT_BASES)
    return next(filter(None, found), None)


def find_library(name: str, folders: Iterable[Path]) -> Path | None:
    """The file that `-l<name>` finds."""
    files = (folder / f"lib{name}{suffix}" for folder in folders for suffix in (".so", ".a"))
    return _first(file for file in files if fs.isfile(file))


def default_roots() -> list[str]:
    return [f"{base}/{root}" for base in DEFAULT_BASES for root in ROOTS_IN_BASE]


def require_toolkit(chosen: Path | None = None) -> Toolkit:
    toolkit = find_toolkit(chosen)
    if toolkit is None:
        raise OpkitError(
            f"no CANN toolkit was found in {', '.join(DEFAULT_BASES)} or through {VARIABLES[0]}",
            "Source the toolkit's set_env.sh, or pass --toolkit=DIR.",
        )
    return toolkit


def _toolkit_in(base: str, roots: Iterable[str], reason: str) -> Toolkit | None:
    for root in roots:
        toolkit = Toolkit(Path(fs.realpath(os.path.join(os.path.expanduser(base), root))), reason)
        if toolkit._existing(f"{_VERSION_FILES} {_OP_BUILD} bin/bisheng bin/ccec compiler/bin/ccec"):
            return toolkit
    return None


def _first(paths: Iterable[Path]) -> Path | None:
    return next(iter(paths), None)


def _distinct(paths: Iterable[Path]) -> list[Path]:
    """A toolkit reaches most folders through several links."""
    by_target: dict[str, Path] = {}
    for path in paths:
        by_target.setdefault(fs.realpath(path), path)
    return list(by_target.values())


def _path_list(paths: Iterable[Path]) -> str:
    return os.pathsep.join(map(str, paths))
