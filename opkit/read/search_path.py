"""Where host sources look for their headers."""

from __future__ import annotations

import os
from functools import cache
from pathlib import Path

from opkit.model.config import Config
from opkit.model.project import Folder

TILING_HEADERS = "common/inc/op_host"
"""Shape inference does not look here: opbase has headers of the same names."""
# Upstream's builds put these on every operator's include path.
_BELOW_ROOT = (
    "",
    "common/inc",
    TILING_HEADERS,
    "common/inc/op_api",
    "common/inc/external",
    "common/inc/common",
    "common/stub/op_api",
    "include",
)


def own_folders(folder: Folder) -> list[str]:
    """What upstream adds to the include path for an operator, and so for all that depend on it."""
    path = str(folder.path)
    return [f"{path}/op_host", f"{path}/op_api", f"{path}/op_host/op_api", path, os.path.dirname(path)]


def host_search_path(folder: Folder, root: Path, config: Config) -> list[Path]:
    """The folders in order. They need not exist."""
    own = [Path(path) for path in own_folders(folder) if path != os.path.dirname(root)]
    return list(dict.fromkeys([*own, *_shared_folders(root, config.include_folders)]))


@cache
def _shared_folders(root: Path, include_folders: tuple[Path, ...]) -> list[Path]:
    return [*include_folders, *(root / name for name in _BELOW_ROOT)]
