"""The commit that a package is built from."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

_SETTINGS = re.compile(
    r"(.*/)?(opkit\.yaml|CMakeLists\.txt|CMakePresets\.json)|.*(\.cmake|_binary\.json|\.ini)"
)


def source_commit(root: Path, sources: Iterable[Path]) -> str:
    """Empty outside a git repository, and when the project differs from the commit."""
    commit = _git(root, "rev-parse", "--verify", "--quiet", "HEAD")
    if not commit:
        return ""
    # To compare files, git would run the programs that the repository's own settings name.
    filters = _git(root, "config", "-z", "--name-only", "--get-regexp", r"^filter\.") or ""
    harmless = [
        word for name in ("core.fsmonitor", *filters.split("\0")) if name for word in ("-c", f"{name}=")
    ]
    if _git(root, *harmless, "status", "--porcelain", "-uno", "--ignore-submodules=dirty", "--", ".") != "":
        return ""
    built = {os.path.relpath(path, root) for path in sources}
    untracked = _git(root, *harmless, "ls-files", "-z", "--others", "--exclude-standard") or ""
    if any(name in built or _SETTINGS.fullmatch(name) for name in untracked.split("\0")):
        return ""
    ignored = _git(
        root, *harmless, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"
    )
    # A folder with a repository of its own is a checkout, which the commit pins.
    own = tuple(name for name in (ignored or "").split("\0") if name and not _holds_a_checkout(root / name))
    return "" if any(name.startswith(own) for name in built) else commit.strip()


def _holds_a_checkout(folder: Path) -> bool:
    return (folder / ".git").exists() or any(folder.glob("*/.git"))


def _git(root: Path, *arguments: str) -> str | None:
    """None when it fails."""
    command = ["git", "--no-optional-locks", "-C", str(root), *arguments]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    except FileNotFoundError:
        return None
    return None if done.returncode else os.fsdecode(done.stdout)
