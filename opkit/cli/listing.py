"""`opkit list`."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import typer

from opkit.cann.toolkit import find_toolkit
from opkit.cli.options import (
    CategoriesOption,
    ExcludeOption,
    ExperimentalOption,
    ExtensionsOption,
    Format,
    FormatOption,
    OpsOption,
    ProjectOption,
    UnitsOption,
    user_path,
)
from opkit.cli.output import count, print_diagnostics, print_json
from opkit.cli.tree import Node, print_tree
from opkit.cli.unused import print_unused, unused_documents
from opkit.model.diagnostics import Diagnostic
from opkit.model.names import split_commas
from opkit.model.operator_kinds import OperatorKind
from opkit.model.project import Folder
from opkit.model.units import AICPU_UNIT, unit_names
from opkit.plan.accounting import Unused
from opkit.plan.overview import overview
from opkit.plan.selection import Selection
from opkit.plan.survey import Entry
from opkit.read.discovery import definition_stem
from opkit.read.includes.project import BuildPurpose
from opkit.read.project import Project, no_operators, open_project

Row = dict[str, Any]


def list_operators(
    units: UnitsOption = None,
    ops: OpsOption = None,
    exclude: ExcludeOption = None,
    categories: CategoriesOption = None,
    experimental: ExperimentalOption = False,
    extensions: ExtensionsOption = None,
    output_format: FormatOption = Format.TEXT,
    directory: ProjectOption = None,
) -> None:
    """List what a package would hold, and why the rest is left out.

    Example: opkit list --compute-unit ascend910b --category math
    """
    toolkit = found.root if (found := find_toolkit()) else None
    chosen_units = unit_names(units, aicpu=True)
    extension_folders = [user_path(path, directory) for path in extensions or ()]
    project = open_project(directory, extensions=extension_folders, toolkit=toolkit, units=chosen_units)
    selection = Selection(
        chosen_units,
        split_commas(ops),
        split_commas(exclude),
        split_commas(categories),
        experimental,
    )
    surveyed, unused = overview(project, selection, BuildPurpose(is_for_another_machine=not toolkit))
    by_folder: dict[Folder, list[Unused]] = {}
    for item in unused:
        by_folder.setdefault(item.folder, []).append(item)
    on_cpu = surveyed.of_kind(OperatorKind.AI_CPU)
    entries = on_cpu + surveyed.of_kind(OperatorKind.AI_CORE)
    rows = [_row(project, entry, by_folder.get(entry.operator.folder, ())) for entry in entries]
    shown = [*surveyed.units, *([AICPU_UNIT] if on_cpu or not surveyed.units else [])]
    rows += (
        _unreadable_row(project, *fault, unit)
        for unit in surveyed.units or shown
        for fault in surveyed.unreadable
    )
    if output_format is Format.JSON:
        print_json(rows)
    else:
        for unit in shown:
            _draw(unit, [row for row in rows if row["compute_unit"] == unit])
    if not rows:
        print(no_operators(project.root), file=sys.stderr)
    print_unused(unused)
    errors = [error for _, error in surveyed.unreadable] + [entry.error for entry in entries if entry.error]
    print_diagnostics([*surveyed.warnings, *dict.fromkeys(errors)])
    raise typer.Exit(bool(errors))


def _row(project: Project, entry: Entry, unused: Sequence[Unused]) -> Row:
    operator = entry.operator
    return {
        "name": operator.name,
        "op_type": operator.op_type,
        "category": operator.folder.full_category,
        "compute_unit": entry.unit,
        "kernels": int(not entry.skipped) if operator.kind is OperatorKind.AI_CPU else len(entry.kernels),
        "extensions": [
            str(path.relative_to(project.root) if path.is_relative_to(project.root) else path)
            for path in operator.extensions
        ],
        "skipped": entry.skipped or None,
        "folder": os.path.relpath(operator.folder.path, project.root),
        "unused": unused_documents(unused, project.root),
    }


def _unreadable_row(project: Project, folder: Folder, error: Diagnostic, unit: str) -> Row:
    files = (path for path, fault in project.read(folder).unreadable.items() if fault == error)
    return {
        "name": next((definition_stem(path) or path.stem for path in files), folder.path.name),
        "op_type": None,
        "category": folder.full_category,
        "compute_unit": unit,
        "kernels": 0,
        "extensions": [],
        "skipped": f"{error.location.path.name} cannot be read: {error.message}",
        "folder": os.path.relpath(folder.path, project.root),
        "unused": [],
    }


def _draw(unit: str, rows: list[Row]) -> None:
    built = [row for row in rows if not row["skipped"]]
    totals = f"{count(len(built), 'operator')}, {count(sum(row['kernels'] for row in built), 'kernel')}"
    branches = []
    for category, members in groupby(rows, key=lambda row: row["category"]):
        leaves = list(map(_leaf, members))
        branches += [Node(category, "bold blue", children=leaves)] if category else leaves
    print_tree(Node(unit, "bold", f": {totals}, {len(rows) - len(built)} left out", branches))


def _leaf(row: Row) -> Node:
    extensions = [Node(f"+ {extension}", "cyan") for extension in row["extensions"]]
    if row["skipped"]:
        return Node(f"{row['name']}  left out: {row['skipped']}", "dim", children=extensions)
    return Node(row["name"], "green", f"  {row['op_type']}, {count(row['kernels'], 'kernel')}", extensions)
