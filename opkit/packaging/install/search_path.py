"""Where CANN looks for vendors: `ASCEND_CUSTOM_OPP_PATH`, then `load_priority` in `vendors/config.ini`."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from opkit.model.durability import flush
from opkit.packaging.format.files import atomic_write, read_small
from opkit.packaging.format.loader import SEARCH_PATH, search_path_entries

CONFIG = "config.ini"

_PRIORITY = re.compile(r"\s*load_priority\s*=(.*)")


class SearchEntry(NamedTuple):
    folder: Path
    source: str


def opp_folder(toolkit: Path | None = None) -> Path | None:
    """CANN's own operator tree."""
    folder = toolkit / "opp" if toolkit else os.environ.get("ASCEND_OPP_PATH")
    return Path(os.path.abspath(folder)) if folder else None


def search_order(opp: Path | None) -> list[SearchEntry]:
    entries = [SearchEntry(Path(entry), SEARCH_PATH) for entry in search_path_entries()]
    if opp:
        entries += [SearchEntry(opp / "vendors" / name, CONFIG) for name in read_priority(opp / "vendors")]
    return entries


def read_priority(vendors: Path) -> list[str]:
    lists = filter(None, map(_PRIORITY.match, _config_lines(vendors)))
    names = (name.strip() for match in lists for name in match[1].partition("#")[0].split(","))
    return list(dict.fromkeys(filter(None, names)))


def priority_is_first_line(vendors: Path) -> bool:
    """Graph mode reads no other line."""
    return any(map(_PRIORITY.match, _config_lines(vendors)[:1]))


def write_priority(vendors: Path, names: list[str], mode: int = 0o644) -> None:
    """Other lines stay, and so do the owner and the mode of an existing file."""
    # The caller holds the folder's lock, so these are from an installer that was killed.
    for leftover in vendors.glob(f".{CONFIG}.*.partial"):
        leftover.unlink()
    path = Path(os.path.realpath(vendors / CONFIG))
    lines = [line for line in _config_lines(vendors) if not _PRIORITY.match(line)]
    # CANN takes an empty list for a malformed file.
    if names:
        lines.insert(0, f"load_priority={','.join(names)}")
    if not any(line.strip() for line in lines):
        path.unlink(missing_ok=True)
        return
    with atomic_write(path) as stream:
        stream.write("".join(f"{line}\n" for line in lines).encode(errors="surrogateescape"))
        if path.exists():
            before = path.stat()
            mode = before.st_mode
            with suppress(PermissionError):
                os.fchown(stream.fileno(), before.st_uid, before.st_gid)
        os.fchmod(stream.fileno(), mode)
        stream.flush()
        os.fsync(stream.fileno())
    flush([path.parent])


def _config_lines(vendors: Path) -> list[str]:
    path = vendors / CONFIG
    return read_small(path).decode("utf-8-sig", "surrogateescape").splitlines() if path.exists() else []
