"""Where a vendor is installed."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

from opkit.model.errors import OpkitError, UsageError
from opkit.model.vendors import check_vendor_name
from opkit.packaging.format import layout
from opkit.packaging.format.contents import is_vendor
from opkit.packaging.format.loader import SEARCH_PATH, search_path_entries


class InstallTarget(NamedTuple):
    folder: Path
    """`<root>/vendors/<vendor>`."""
    register: bool
    """Whether the vendor goes to the front of the `config.ini` beside it."""


def choose_target(vendor: str, install_path: Path | None, opp: Path | None) -> InstallTarget:
    check_vendor_name(vendor)
    if install_path is not None:
        return InstallTarget(Path(os.path.abspath(install_path), "vendors", vendor), register=False)

    # CANN's runtime reads the variable as a list of vendor folders, and CANN's installer as one root.
    entries = [Path(os.path.abspath(entry)) for entry in search_path_entries()]
    for entry in entries:
        # A vendor that no installer wrote, such as a wheel's, belongs to someone else.
        is_ours = (entry / layout.SET_ENV).exists() or not is_vendor(entry)
        if entry.parts[-2:] == ("vendors", vendor) and is_ours:
            return InstallTarget(entry, register=False)
    if len(entries) == 1 and entries[0].parent.name != "vendors" and not is_vendor(entries[0]):
        return InstallTarget(entries[0] / "vendors" / vendor, register=True)

    if opp is None:
        raise OpkitError(
            "there is nowhere to install: ASCEND_OPP_PATH is not set",
            "Source CANN's set_env.sh, or pass --install-path=DIR.",
        )
    if not opp.is_dir():
        raise OpkitError(f"CANN's operator folder {opp} does not exist", "Source CANN's set_env.sh.")
    return InstallTarget(opp / "vendors" / vendor, register=True)


def check_loadable(target: InstallTarget) -> None:
    if ":" in str(target.folder):
        raise UsageError(f"{target.folder} has a colon, which {SEARCH_PATH} cannot hold")


def is_seen_by_cann(folder: Path, opp: Path | None) -> bool:
    real = Path(os.path.realpath(folder))
    trees = [opp, *map(os.environ.get, ("ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME"))]
    return (
        any(real.is_relative_to(os.path.realpath(tree)) for tree in trees if tree)
        or str(real) in map(os.path.realpath, search_path_entries())
        or any((vendors.parent / "built-in").is_dir() for vendors in (folder.parent, real.parent))
    )
