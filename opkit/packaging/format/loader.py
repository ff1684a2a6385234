"""Puts a wheel's vendor on CANN's search path. Wheels hold a copy of this file, so it stands alone."""

from __future__ import annotations

import os
import sys
import warnings
from pathlib import Path

SEARCH_PATH = "ASCEND_CUSTOM_OPP_PATH"

_CANN_LIBRARIES = (b"/libascendcl.so", b"/libnnopbase.so", b"/libge_runner.so")


def search_path_entries() -> list[str]:
    return [entry for entry in os.environ.get(SEARCH_PATH, "").split(":") if entry]


def activate(vendor: Path) -> None:
    entries = search_path_entries()
    if str(vendor) in map(os.path.realpath, entries):
        return
    # A copy of this vendor that the user has put on the path, such as a rebuilt one, keeps its priority.
    overridden = any(Path(entry).name == vendor.name and os.path.isdir(entry) for entry in entries)
    entries.insert(len(entries) if overridden else 0, str(vendor))
    os.environ[SEARCH_PATH] = ":".join(entries)
    if _cann_is_loaded():
        warnings.warn(
            f"CANN was started before the vendor {vendor.name} was imported. It reads its search path once, "
            "so it may not find these operators. Import this package before torch and torch_npu, "
            f"or start Python with {SEARCH_PATH}={os.environ[SEARCH_PATH]}",
            RuntimeWarning,
            stacklevel=3,
        )


def _cann_is_loaded() -> bool:
    try:
        mapped = Path("/proc/self/maps").read_bytes()
    except OSError:
        mapped = b""
    return "torch_npu" in sys.modules or any(library in mapped for library in _CANN_LIBRARIES)
