"""Dividing the chosen operators among packages."""

from __future__ import annotations

import re
from dataclasses import replace

from opkit.model.errors import OpkitError
from opkit.model.operator_kinds import OperatorKind
from opkit.model.targets import SourceRole
from opkit.model.units import AICPU_UNIT
from opkit.plan.dependencies import dependency_folders
from opkit.plan.host_sources import folder_sources, operator_sources
from opkit.plan.survey import Survey
from opkit.read.project import Project


def by_category(project: Project, surveyed: Survey, vendor: str) -> dict[str, Survey]:
    """Each under its own vendor: packages of one vendor replace each other."""
    built = [entry.operator for entry in surveyed.built]
    parts: dict[str, Survey] = {}
    for category in dict.fromkeys(operator.folder.category for operator in built):
        own = [operator for operator in built if operator.folder.category == category]
        needed = {folder for operator in own for folder in dependency_folders(project, operator)}
        entries = tuple(
            entry
            for entry in surveyed.entries
            if entry.operator.folder.category == category or entry.operator.folder in needed
        )
        # A vendor's name is ASCII, and Chinese categories must still differ.
        spelled = category.encode("ascii", "backslashreplace").decode().replace("\\", "")
        name = re.sub(r"[^\w-]", "_", f"{vendor}_{spelled}").rstrip("_")
        if name in parts:
            raise OpkitError(
                f"two categories would both get the vendor {name}", f"Rename the folder {category}."
            )
        parts[name] = replace(surveyed, entries=entries)
    return parts


def by_host_libraries(project: Project, surveyed: Survey) -> list[Survey]:
    """One for all units, or one for each.

    A vendor has one tiling library, in which the last registration of an op type wins on every chip.
    """
    units = list(
        dict.fromkeys(entry.unit for entry in surveyed.of_kind(OperatorKind.AI_CORE) if not entry.skipped)
    )
    if len(units) < 2 or _share_host_code(project, surveyed):
        return [surveyed]
    return [
        replace(
            surveyed,
            units=(unit,),
            entries=tuple(entry for entry in surveyed.entries if entry.unit in (unit, AICPU_UNIT)),
        )
        for unit in units
    ]


def _share_host_code(project: Project, surveyed: Survey) -> bool:
    seen: dict[object, object] = {}
    for entry in surveyed.of_kind(OperatorKind.AI_CORE):
        if entry.skipped:
            continue
        operator, unit = entry.operator, entry.unit
        facts: dict[object, object] = {
            operator.op_type: (operator_sources(project, operator, unit), operator.aclnn_type),
            project.cmake.top(operator.folder): project.cmake.shared(operator.folder, unit).roles,
        }
        for folder in (operator.folder, *dependency_folders(project, operator)):
            declared = project.cmake.of_folder(folder, unit)
            flags = [(declared[role].defines, declared[role].options) for role in SourceRole]
            facts[folder] = folder_sources(project, folder, unit), flags
        if any(seen.setdefault(key, value) != value for key, value in facts.items()):
            return False
    return True
