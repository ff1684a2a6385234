"""One folder's files become operators."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from opkit.model import fs
from opkit.model.aicpu import AICPU_FOLDER
from opkit.model.definition import Definition
from opkit.model.diagnostics import Diagnostic, Location, Severity
from opkit.model.errors import ReadError
from opkit.model.names import snake_case
from opkit.model.project import Declaration, Folder, FolderContents, KernelDeclaration, Operator
from opkit.read.definition import read_definitions
from opkit.read.definition_build import DefinitionBuild
from opkit.read.discovery import definition_stem, host_sources, list_sources, registers_operator
from opkit.read.text import read_bytes

if TYPE_CHECKING:
    from opkit.read.project import Project

_UNIT_REGISTRATION = b"REGISTER_OP_AICORE_CONFIG"


class FolderDefinitions(NamedTuple):
    found: list[tuple[Definition, tuple[Path, ...]]]
    """Each with its extensions."""
    unreadable: dict[Path, Diagnostic]
    inactive: tuple[Path, ...]


def read_folder(project: Project, folder: Folder) -> FolderContents:
    root, config = project.root, project.config
    diagnostics: list[Diagnostic] = []
    found, unreadable, inactive = read_folder_definitions(project, folder, diagnostics)
    declaration = Declaration()
    try:
        declaration = project.cmake.declaration(
            folder, (unit for definition, _ in found for unit in definition.units)
        )
    except ReadError as error:
        diagnostics.append(error.diagnostic)
    only_one = len({definition.op_type for definition, _ in found}) == 1 and folder.path != root
    operators = []
    for definition, extensions in found:
        stem = definition_stem(definition.location.path)
        alone_in_file = sum(other.location.path == definition.location.path for other, _ in found) == 1
        name = (
            folder.path.name
            if stem and only_one
            else (stem if alone_in_file else "") or snake_case(definition.op_type)
        )
        settings = config.operators.get(name, {})
        declared = declaration.aclnn_types
        aclnn_type = settings.get("aclnn") or declared.get(stem or definition.location.path.stem)
        aclnn_type = aclnn_type or declared.get(definition.op_type, declaration.usual_aclnn_type)
        dependencies = tuple(dict.fromkeys([*declaration.dependencies, *settings.get("dependencies", ())]))
        entry = (
            [KernelDeclaration(tuple(definition.units), settings["kernel_entry"])]
            if "kernel_entry" in settings
            else []
        )
        own = replace(declaration, dependencies=dependencies, kernels=(*entry, *declaration.kernels))
        operators.append(Operator(name, folder, definition, own, aclnn_type, extensions))
    if fs.isdir(folder.path / AICPU_FOLDER):
        from opkit.read.aicpu import read_aicpu_operators

        operators += read_aicpu_operators(project, folder, diagnostics)
    return FolderContents(folder, tuple(operators), declaration, tuple(diagnostics), unreadable, inactive)


def read_folder_definitions(
    project: Project, folder: Folder, diagnostics: list[Diagnostic], only: Path | None = None
) -> FolderDefinitions:
    """Those of a folder, or of one file."""
    files, local_extensions = _classify(folder, diagnostics)
    found, unreadable, inactive = [], {}, []
    build = DefinitionBuild(project, folder)
    for path in [only] if only else files:
        stem = definition_stem(path) or path.stem
        stems = [definition_stem(other) or other.stem for other in files] or [stem]
        candidates = [
            *local_extensions,
            *extension_files(folder, project.root, project.config.module_extensions),
        ]
        extensions = tuple(file for file in candidates if _owner(file, stems) == stem)
        try:
            read = read_definitions(
                path, extensions, build.find_header, build.defines(path), build.forced_headers(path)
            )
            if not read.definitions and (only or definition_stem(path)):
                raise ReadError(
                    Location(path), "this file registers no operator", "End it with OP_ADD(<OpType>)."
                )
        except ReadError as error:
            diagnostics.append(error.diagnostic)
            unreadable[path] = error.diagnostic
            continue
        diagnostics += read.diagnostics
        found += [(definition, extensions) for definition in read.definitions]
        if (skipped := _inactive_registrations(path, read.definitions)) and read.definitions:
            diagnostics += skipped
        elif skipped:
            inactive.append(path)
    return FolderDefinitions(found, unreadable, tuple(inactive))


def _inactive_registrations(path: Path, definitions: Sequence[Definition]) -> list[Diagnostic]:
    """For each `OP_ADD` that the preprocessor took away."""
    content = read_bytes(path)
    if content.count(b"OP_ADD") <= len(definitions):
        return []
    from opkit.read.cpp.outline import outline

    source = outline(path, content)
    known = {definition.location.line for definition in definitions}
    places = (source.locate(match.start()) for match in re.finditer(rb"\bOP_ADD\s*\(", source.code))
    message = "this OP_ADD is under an #if that does not hold, so its operator is not built"
    hint = "To build it, add the macro to host.defines in opkit.yaml."
    return [
        Diagnostic("inactive-definition", Severity.WARNING, place, message, hint)
        for place in places
        if place.line not in known
    ]


def extension_files(folder: Folder, root: Path, extension_folders: Sequence[Path]) -> list[Path]:
    """What module extensions hold for a folder. Upstream's category does not include `experimental`."""
    places = dict.fromkeys(
        "op_host" if folder.path == root else f"{category}/{folder.path.name}/op_host".lstrip("/")
        for category in (folder.category, folder.full_category)
    )
    sources = (file for base in extension_folders for place in places for file in list_sources(base / place))
    return [Path(file) for file in sources if "_def" in Path(file).name]


def _owner(extension: Path, stems: Sequence[str]) -> str:
    return max((stem for stem in stems if extension.name.startswith(stem)), key=len, default="")


def _classify(folder: Folder, diagnostics: list[Diagnostic]) -> tuple[list[Path], list[Path]]:
    """The folder's definition files, and those that only add a compute unit."""
    definitions, extensions = [], []
    try:
        sources = host_sources(folder.path)
    except ReadError as error:
        diagnostics.append(error.diagnostic)
        sources = []
    for path in sources:
        try:
            content = read_bytes(path)
        except ReadError as error:
            diagnostics.append(error.diagnostic)
            continue
        if registers_operator(content):
            definitions.append(path)
        elif _UNIT_REGISTRATION in content:
            extensions.append(path)
        elif path.name.endswith("_def.cpp"):
            definitions.append(path)
    return definitions, extensions
