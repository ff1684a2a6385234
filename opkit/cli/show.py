"""`opkit show`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated

import typer

from opkit.cli.call_options import AttributesOption, DTypeOption, RangesOption, ShapesOption
from opkit.cli.options import ExtensionsOption, Format, FormatOption, ProjectOption, UnitsOption, user_path
from opkit.cli.output import console, print_diagnostics, print_json
from opkit.model.definition import Definition, Signature
from opkit.model.diagnostics import Severity, display_path
from opkit.model.errors import OpkitError, UsageError
from opkit.model.ops_info import ops_info
from opkit.model.units import AICPU_UNIT, unit_names
from opkit.read.paths import definitions_at
from opkit.read.project import Project, open_project


def show(
    targets: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PATH|OP]...", help="Definition files, folders or operators. Default: the project."
        ),
    ] = None,
    units: UnitsOption = None,
    extensions: ExtensionsOption = None,
    shapes: ShapesOption = None,
    dtype: DTypeOption = "",
    attributes: AttributesOption = None,
    ranges: RangesOption = None,
    output_format: FormatOption = Format.TEXT,
    directory: ProjectOption = None,
) -> None:
    """Show operators' signatures, or what tiling decides for a call.

    Example: opkit show my_op --shape 8,1024 --dtype float16
    """
    if (dtype or attributes or ranges) and not shapes:
        raise UsageError("--dtype, --attr and --range describe a call, which needs --shape too")
    project = open_project(directory)
    paths = [path for target in targets or () for path in _paths(project, target, directory)]
    paths = paths or [project.root]
    extension_folders = [user_path(path, directory) for path in extensions or ()]
    definitions, diagnostics = definitions_at(paths, directory, extension_folders)
    wanted = unit_names(units, aicpu=True)
    failed = any(diagnostic.severity is Severity.ERROR for diagnostic in diagnostics)
    if shapes or (wanted and AICPU_UNIT not in wanted):
        # They have no tiling, and no unit of their own.
        definitions = [item for item in definitions if not item.aicpu] or definitions
        if shapes and any(item.aicpu for item in definitions):
            raise UsageError("--shape shows tiling, which AI CPU operators do not have")
    if shapes and not failed:
        from opkit.cli.tiling import show_tiling

        raise typer.Exit(
            not show_tiling(definitions, wanted, output_format, shapes, dtype, attributes, ranges, directory)
        )
    if output_format is Format.JSON:
        print_json([_document(definition, wanted) for definition in definitions])
    else:
        for definition in definitions:
            _draw(definition, wanted)
    print_diagnostics(diagnostics)
    if not definitions and not diagnostics:
        raise OpkitError(
            f"there are no operators in {', '.join(map(str, paths))}", "`opkit new NAME` makes one."
        )
    raise typer.Exit(failed)


def _paths(project: Project, target: str, directory: Path | None) -> list[Path]:
    path = user_path(Path(target), directory)
    if os.path.lexists(path):
        return [path]
    if not target.isidentifier():
        raise UsageError(f"there is no file or folder {target}")
    return [operator.definition.location.path for operator in project.operators_named(target)]


def _signatures(definition: Definition, units: tuple[str, ...]) -> dict[str, Signature]:
    return {unit: signature for unit, signature in definition.units.items() if not units or unit in units}


def _document(definition: Definition, units: tuple[str, ...]) -> dict[str, object]:
    return {
        "op_type": definition.op_type,
        "definition": display_path(definition.location.path),
        "ops_info": {
            unit: definition.aicpu or ops_info(signature)
            for unit, signature in _signatures(definition, units).items()
        },
    }


def _draw(definition: Definition, units: tuple[str, ...]) -> None:
    from rich import box
    from rich.table import Column, Table
    from rich.text import Text

    out = console()
    out.print(Text.assemble((definition.op_type, "bold"), f"  {definition.location}"), soft_wrap=True)
    for attribute in definition.base.attributes:
        default = "" if attribute.required else f" = {attribute.default!r}"
        out.print(f"attribute {attribute.name}: {attribute.type}{default}")
    if definition.aicpu:
        op_info = definition.aicpu["opInfo"]
        out.print(Text(f"AI CPU: {op_info['functionName']} in {op_info['kernelSo']}", "cyan"))
        for role, ports in (("input", definition.base.inputs), ("output", definition.base.outputs)):
            for port in ports:
                out.print(Text(f"{port.param_type} {role} {port.name}: {', '.join(port.dtypes)}"))
        out.print()
        return
    alike: dict[tuple[object, ...], list[str]] = {}
    for unit, signature in _signatures(definition, units).items():
        alike.setdefault((signature.ports, signature.op_file), []).append(unit)
    for names in alike.values():
        signature = definition.units[names[0]]
        headers = [
            f"{port.name}\n{role}" + (f", {port.param_type}" if port.param_type != "required" else "")
            for role, ports in (("input", signature.inputs), ("output", signature.outputs))
            for port in ports
        ]
        table = Table(*(Column(header, overflow="fold") for header in headers), box=box.SQUARE)
        for row in range(signature.row_count):
            table.add_row(*(f"{port.dtypes[row]} {port.formats[row]}" for port in signature.ports))
        out.print(Text(", ".join(names), "cyan"), table)
    out.print()
