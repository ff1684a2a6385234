"""Where host sources usually find their headers, for a tree whose CMake does not say."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from opkit.model.aicpu import AICPU_FOLDER
from opkit.model.config import Config
from opkit.model.project import Folder
from opkit.model.targets import SourceRole
from opkit.read.discovery import host_folder

_TILING_HEADERS = "common/inc/op_host"
"""Shape inference does not look here: opbase has headers of the same names."""
# Upstream's builds put these on every operator's include path.
_BELOW_ROOT = (
    "",
    "common/inc",
    _TILING_HEADERS,
    "common/inc/op_api",
    "common/inc/external",
    "common/inc/common",
    "common/stub/op_api",
    "include",
)


def usual_folders(
    folder: Folder, root: Path, config: Config, role: SourceRole, needed: Sequence[Folder] = ()
) -> list[str]:
    """In order. They need not exist."""
    configured = map(str, config.include_folders)
    if role is SourceRole.AICPU:
        return [f"{folder.path}/{AICPU_FOLDER}", *configured, f"{root}/common/inc"]
    below_root = [name for name in _BELOW_ROOT if name != _TILING_HEADERS or role is not SourceRole.INFERENCE]
    folders = [
        *_own_folders(folder),
        *configured,
        *(f"{root}/{name}".rstrip("/") for name in below_root),
        *(path for other in needed for path in _own_folders(other)),
        # msopgen's projects keep their tiling structs with the kernel.
        f"{folder.path}/op_kernel",
    ]
    return [path for path in dict.fromkeys(folders) if path != os.path.dirname(root)]


def _own_folders(folder: Folder) -> list[str]:
    """What upstream adds to the include path for an operator, and so for all that depend on it."""
    path, host = str(folder.path), str(host_folder(folder.path))
    return [host, f"{path}/op_api", f"{host}/op_api", path, os.path.dirname(path)]
