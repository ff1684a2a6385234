"""Where a new operator goes, and what the tree around it needs to build it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

from opkit.edits.changes import Change, Changes, NewFile
from opkit.model.config import CONFIG_VERSION
from opkit.model.diagnostics import NOWHERE, Location, display_path
from opkit.model.errors import OpkitError, UsageError
from opkit.model.project import EXAMPLES, EXPERIMENTAL, Folder
from opkit.model.resources import data_folder
from opkit.read.discovery import (
    describe_folder,
    find_root,
    host_sources,
    is_category_name,
    is_operator_folder,
)
from opkit.read.project import Project
from opkit.read.signature import refusal
from opkit.scaffold.cmake_files import CATEGORY_LIST, CmakeDialect, optional_bytes
from opkit.scaffold.templates import built_in, render

DEFAULT_CATEGORY = "custom"
_ADDS_EVERY_FOLDER = b"""\
file(GLOB CHILDREN RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/*)
foreach(CHILD ${CHILDREN})
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${CHILD}/CMakeLists.txt)
    add_subdirectory(${CHILD})
  endif()
endforeach()
"""


class Destination:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.root = project.root
        self.is_flat = is_operator_folder(self.root)
        """An msopgen project: all operators share one `op_host` and one `op_kernel`."""
        self.is_new = find_root(self.root) != self.root and not project.folders
        self._dialect = cache(CmakeDialect)

    def dialect(self, folder: Folder) -> CmakeDialect:
        return self._dialect(self.project.cmake.top(folder))

    def folder(self, name: str, category: str, location: Location) -> Folder:
        if self.is_flat:
            if category:
                raise refusal(location, f"{self.root} is a flat project, which has no categories")
            return describe_folder(self.root, self.root)
        parts = (category or DEFAULT_CATEGORY).removesuffix("/").split("/")
        for depth, part in enumerate(parts):
            if not re.fullmatch(r"\w[\w.-]*", part) or not is_category_name(part, at_root=not depth):
                hint = "A category is a folder below the project, such as activation or experimental/math."
                raise refusal(location, f"{category!r} cannot be a category", hint)
            if is_operator_folder(self.root.joinpath(*parts[: depth + 1])):
                raise refusal(location, f"{part!r} is an operator, and cannot be a category")
        if parts == [EXPERIMENTAL]:
            parts.append(DEFAULT_CATEGORY)
        path = self.root.joinpath(*parts, name)
        if os.path.lexists(path):
            raise OpkitError(f"{display_path(path)} exists already", "Choose another name, or remove it.")
        return describe_folder(path, self.root)

    def place(self, relative: str, name: str) -> str | None:
        """In a flat project, the files at an operator's top would be the project's own."""
        if not self.is_flat:
            return relative
        return {"CMakeLists.txt": None, "README.md": f"docs/{name}.md"}.get(relative, relative)

    def with_cmake_files(self, folder: Folder, files: dict[str, NewFile]) -> dict[str, NewFile]:
        """A template's `CMakeLists.txt` becomes what the tree has in its place."""
        if self.is_flat or "CMakeLists.txt" not in files:
            return files
        sources = [name[8:] for name in sorted(files) if re.fullmatch(r"op_host/\w+\.cpp", name)]
        call = files["CMakeLists.txt"].content.decode(errors="replace")
        texts = self.dialect(folder).files(folder.path, call, sources)
        kept = {name: file for name, file in files.items() if name not in texts}
        return kept | {name: NewFile(text.encode()) for name, text in texts.items() if text}

    def register(self, folder: Folder, changes: Changes) -> None:
        """Make the CMake files of an ops-math, ops-nn or ops-cv checkout reach the folder."""
        dialect = self.dialect(folder)
        if dialect.has_targets and not folder.path.parent.exists():
            place = display_path(folder.path.parent)
            changes.notes.append(f"{place} is a new folder, in which the tree's own build may not look.")
        if not dialect.is_checkout or self.is_flat or self.project.cmake.top(folder) != self.root:
            return
        parents = [parent for parent in folder.path.parents if parent.is_relative_to(self.root)][:-1]
        category = folder.category.split("/")[0]
        if dialect.is_like_nn:
            if "/" in folder.category:
                raise UsageError("this repository's build finds operators only one folder below a category")
        else:
            for parent in parents:
                if not (parent / "CMakeLists.txt").exists():
                    changes.created[parent / "CMakeLists.txt"] = NewFile(_ADDS_EVERY_FOLDER)
        if folder.area == EXAMPLES:
            return
        # ops-math adds every listed category of its main tree, whether or not the folder is there.
        if not folder.area or dialect.is_like_nn:
            _edit(changes, self.root / "cmake" / "variables.cmake", _with_category, category)
        _edit(
            changes, self.root / "CMakeLists.txt", _with_subdirectory, f"{folder.area}/{category}".lstrip("/")
        )

    def start_project(self, units: tuple[str, ...], changes: Changes) -> None:
        variables = {"name": "project", "version": CONFIG_VERSION, "compute_units": units}
        files = render(built_in("_project"), variables, {})
        for schema in ("binary", "opkit", "signature"):
            # A path into site-packages would not survive a clone.
            source = data_folder("schemas") / f"{schema}.schema.json"
            files[f".vscode/schemas/{source.name}"] = NewFile(source.read_bytes())
        for name, file in files.items():
            if os.path.lexists(self.root / name):
                changes.notes.append(f"{name} exists, so it was left as it is.")
            else:
                changes.created[self.root / name] = file


def check_name_is_free(
    project: Project,
    name: str,
    op_type: str,
    area: str,
    location: Location = NOWHERE,
    own: Path | None = None,
) -> None:
    """Two operators of one name or op type cannot be in one package. `own` is a definition to overlook."""
    registration = re.compile(rb"\bOP_ADD\s*\(\s*" + op_type.encode() + rb"\s*[,)]")
    for folder in project.folders:
        if folder.area != area:
            continue
        sources = host_sources(folder.path)
        # Where definitions have files of their own, nothing else needs reading.
        sources = [
            source for source in sources if "_def" in source.name and folder.path != project.root
        ] or sources
        if own in sources:
            sources.remove(own)
        elif folder.path.name == name and folder.path != project.root:
            raise OpkitError(
                f"there is an operator {name} already, in {display_path(folder.path)}", "Choose another name."
            )
        for source in sources:
            if registration.search(optional_bytes(source)):
                raise OpkitError(
                    f"{display_path(source)} defines the op type {op_type} already", "Choose another name."
                )


def _edit(changes: Changes, path: Path, edit: Callable[[bytes, bytes], bytes], name: str) -> None:
    old = optional_bytes(path)
    earlier = changes.edited.get(path, Change(path, old, old))
    changes.add([earlier._replace(new=edit(earlier.new, name.encode()))])


def _with_category(text: bytes, category: bytes) -> bytes:
    def extend(found: re.Match[bytes]) -> bytes:
        if category in re.findall(rb'[^\s"]+', re.sub(rb"#.*", b"", found[1])):
            return found[0]
        gap = re.search(rb"\r?\n[ \t]*", found[1])
        return b'%s%s"%s"%s)' % (found[0][: -len(found[2]) - 1], gap[0] if gap else b" ", category, found[2])

    return CATEGORY_LIST.sub(extend, text)


def _with_subdirectory(text: bytes, folder: bytes) -> bytes:
    """ops-cv names each category in its top-level file instead of reading the list."""
    if re.search(
        rb"CATEGORY_LIST|add_category_subdirectory|add_subdirectory\(%s\)" % re.escape(folder), text
    ):
        return text
    anchor = (
        rb"message\(STATUS .Build experimental.*?"
        if b"/" in folder
        else rb"add_subdirectory\((?!common)\w+\)"
    )
    line = rb"\g<0>\1add_subdirectory(" + folder + rb")\2"
    return re.sub(rb"(?m)^([ \t]+)" + anchor + rb"(\r?\n)", line, text, count=1)
