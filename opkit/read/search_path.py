"""Where host sources look for their headers."""

from __future__ import annotations

import os
from pathlib import Path

from opkit.model.config import Config
from opkit.model.project import Folder

# Upstream's builds put these on every operator's include path.
_BELOW_ROOT = (
    "",
    "common/inc",
    "common/inc/op_host",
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
    own = [path for path in map(Path, own_folders(folder)) if path != root.parent]
    return list(dict.fromkeys([*own, *(root / name for name in _BELOW_ROOT), *config.include_folders]))
