"""Finding a project's root, its operator folders and their definition files. Nothing is parsed."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from opkit.model import fs
from opkit.model.config import CONFIG_NAME, PRESETS_NAME
from opkit.model.diagnostics import Location
from opkit.model.errors import ReadError
from opkit.model.limits import MAX_FOLDER_DEPTH
from opkit.model.project import EXAMPLES, EXPERIMENTAL, SCRIPTS, Folder
from opkit.read.text import read_bytes

OPERATOR_PARTS = frozenset({"op_host", "ophost", "op_kernel", "op_kernel_aicpu", "op_api", "op_graph"})
SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx")
"""In any letter case."""
_DEFINITION_NAME = re.compile(r"(.+?)_def(?![a-z]).*\.(?i:cpp|cc|cxx)")

_HOST_PARTS = frozenset({"config", "op_api", "op_tiling", "build", "test", "tests"})
_SOURCE_PARTS = frozenset({"op_host", "ophost", "op_kernel", "op_kernel_aicpu"})
_VENDOR_PARTS = frozenset({"op_api", "op_proto", "framework", "version.info"})
_NEVER_CATEGORIES = frozenset({"__pycache__", "node_modules", "build_out", "third_party"})
# These hold tests and copies of operators.
_NOT_CATEGORIES_AT_ROOT = frozenset({"build", "cmake", "dist", "docs", "tests"})


def find_root(start: Path) -> Path | None:
    """The nearest folder at or above `start` that is marked as a project, within one git repository."""
    for folder in (start, *start.parents):
        if fs.exists(f"{folder}/{CONFIG_NAME}") or has_presets(folder) or _has_upstreams_build(folder):
            return folder
        if fs.exists(f"{folder}/.git"):
            break
    return None


def _has_upstreams_build(folder: Path) -> bool:
    return fs.exists(f"{folder}/build.sh") and fs.exists(f"{folder}/cmake/func.cmake")


def current_root() -> Path:
    """The marked root, else the current folder, or the operator's when that is one of its parts."""
    here = Path.cwd()
    parts = (folder for folder in (here, *here.parents[:2]) if folder.name in OPERATOR_PARTS)
    return find_root(here) or next((part.parent for part in parts), here)


def has_presets(folder: Path) -> bool:
    """Any CMake project may have the file. One that does not speak of Ascend is not ours to read."""
    path = folder / PRESETS_NAME
    try:
        return fs.isfile(path) and b"ASCEND_" in read_bytes(path).replace(b"\0", b"")
    except ReadError:
        return True


def is_operator_folder(path: Path | str) -> bool:
    return any(fs.isdir(f"{path}/{part}") for part in OPERATOR_PARTS)


def enclosing_folder(path: Path, root: Path | None = None) -> Path | None:
    """The operator folder that holds `path`, or that `path` is."""
    parts = path.parts
    below = len(root.parts) if root and path.is_relative_to(root) else max(1, len(parts) - 5)
    last = len(parts)
    for end in range(below, len(parts)):
        if parts[end] in OPERATOR_PARTS:
            # Upstream's unit tests have op_host and op_kernel folders of their own.
            if {"tests", "test"}.isdisjoint(parts[max(below, end - 2) : end]):
                return Path(*parts[:end])
            last = end - 1
            break
    ancestors = (Path(*parts[:end]) for end in range(last, below - 1, -1))
    return next(filter(is_operator_folder, ancestors), None)


def describe_folder(path: Path, root: Path) -> Folder:
    parents = path.parts[len(root.parts) : -1] if path.is_relative_to(root) else ()
    area = parents[0] if parents[:1] in ((EXPERIMENTAL,), (EXAMPLES,), (SCRIPTS,)) else ""
    # A repository may hold a fork of upstream's tree, with its examples and the template of its generator.
    aside = ((depth, name) for depth, name in enumerate(parents) if name in (EXAMPLES, SCRIPTS))
    area = area or next(
        (name for depth, name in aside if _has_upstreams_build(root.joinpath(*parents[:depth]))), ""
    )
    return Folder(path, "/".join(parents[area == EXPERIMENTAL :]), area)


def walk_folders(start: Path, root: Path, skipped: frozenset[str] = frozenset()) -> Iterator[Folder]:
    """The operator folders at or below `start`, in name order, each once whatever links lead to it."""
    for path, names in walk_tree(start, root, skipped):
        if not OPERATOR_PARTS.isdisjoint(names):
            yield describe_folder(Path(path), root)


def walk_tree(
    start: Path, root: Path, skipped: frozenset[str] = frozenset()
) -> Iterator[tuple[str, Collection[str]]]:
    """Each folder that may be or hold an operator, with the names in it."""
    seen: set[tuple[int, int]] = set()
    pending = [(str(start), 0)]
    links: list[tuple[str, int]] = []
    # Links come last, so that a folder is found under its real name when it has one in the tree.
    while pending or links:
        path, depth = (pending or links).pop()
        try:
            status = os.stat(path)
            entries = {entry.name: entry for entry in fs.entries(path)}
        except OSError as error:
            raise _unreadable(error) from None
        if (status.st_dev, status.st_ino) in seen or (depth and holds_no_sources(entries)):
            continue
        seen.add((status.st_dev, status.st_ino))
        if depth > MAX_FOLDER_DEPTH:
            raise ReadError(Location(Path(path)), f"folders nest deeper than the limit of {MAX_FOLDER_DEPTH}")
        at_root = path == str(root)
        yield path, entries
        if not at_root and not OPERATOR_PARTS.isdisjoint(entries):
            continue
        unwanted = OPERATOR_PARTS | _NEVER_CATEGORIES | (_NOT_CATEGORIES_AT_ROOT if at_root else frozenset())
        for name in sorted(entries.keys() - unwanted, reverse=True):
            entry = entries[name]
            if name.startswith(".") or entry.path in skipped:
                continue
            if not entry.is_symlink():
                if entry.is_dir():
                    pending.append((entry.path, depth + 1))
            elif fs.isdir(entry.path) and not Path(fs.realpath(root)).is_relative_to(fs.realpath(entry.path)):
                links.append((entry.path, depth + 1))


def holds_no_sources(entries: Collection[str]) -> bool:
    """A virtual environment, a build folder, a cache, or an installed vendor tree."""
    if "CMakeCache.txt" in entries:
        # CMake may also have been run among the sources.
        return "CMakeLists.txt" not in entries
    if "op_impl" in entries and _SOURCE_PARTS.isdisjoint(entries):
        return not _VENDOR_PARTS.isdisjoint(entries) or len(entries) == 1
    return "pyvenv.cfg" in entries or "CACHEDIR.TAG" in entries


def host_folder(folder: Path) -> Path:
    """cann-ops-adv and its forks call it `ophost`, and keep the kernel in the operator's folder itself."""
    return folder / ("ophost" if fs.isdir(f"{folder}/ophost") else "op_host")


def definition_stem(path: Path) -> str:
    """`abs` for `abs_def.cpp`. Empty for a file that is not named as a definition."""
    match = _DEFINITION_NAME.fullmatch(path.name)
    return match[1] if match else ""


def _refuse_locked(error: OSError) -> None:
    """A folder that is not there has no sources, but one that cannot be opened may have."""
    if isinstance(error, PermissionError):
        raise _unreadable(error)


def _unreadable(error: OSError) -> ReadError:
    return ReadError(Location(Path(error.filename)), f"cannot read the folder: {error.strerror}")


def list_sources(folder: Path | str, *, recursive: bool = False) -> list[str]:
    """The C++ sources of a folder, which need not exist, in name order."""
    found: list[str] = []
    for parent, _, names in fs.walk(folder, onerror=_refuse_locked):
        found += (f"{parent}/{name}" for name in filter(_is_source, names))
        if not recursive:
            break
    return sorted(found)


def subfolders(folder: Path | str) -> list[str]:
    """The names of those that are neither hidden nor links, in order."""
    _, names, _ = next(fs.walk(folder, onerror=_refuse_locked), ("", [], []))
    return sorted(name for name in names if name[0] != "." and not fs.islink(f"{folder}/{name}"))


def _is_source(name: str) -> bool:
    return name[0] != "." and name.lower().endswith(SOURCE_SUFFIXES)


def host_sources(folder: Path) -> list[Path]:
    """The files that may hold a definition: those of `op_host` and of its architecture folders.

    Unless the folder is one operator's, each may have a folder of its own in `op_host`.
    """
    found: list[Path] = []
    host = host_folder(folder)
    for parent, folders, names in fs.walk(host, onerror=_refuse_locked):
        found += (Path(parent, name) for name in sorted(filter(_is_source, names)))
        nested = parent == str(host) and f"{folder.name}_def.cpp" not in names
        folders[:] = sorted(
            name
            for name in folders
            if name.startswith("arch") or (nested and name[0] != "." and name not in _HOST_PARTS)
        )
    return found


def loose_definitions(start: Path, root: Path) -> list[Path]:
    """The definition files at or below a folder that has no operator folders."""
    sources = (Path(file) for path, _ in walk_tree(start, root) for file in list_sources(path))
    return [path for path in sources if registers_operator(read_bytes(path))]


def registers_operator(content: bytes) -> bool:
    # The second spelling is UTF-16, which the reader then refuses by name.
    return b"OP_ADD" in content or b"O\0P\0_\0A\0D\0D" in content


def is_category_name(name: str, *, at_root: bool) -> bool:
    """Whether `walk_folders` looks for operators in a folder of this name."""
    return name not in OPERATOR_PARTS | _NEVER_CATEGORIES and not (
        at_root and name in _NOT_CATEGORIES_AT_ROOT
    )
