"""`opkit doctor`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated

import typer

from opkit.api.checkup import check_this_machine
from opkit.cli.install import ToolkitOption
from opkit.cli.options import Format, FormatOption, ProjectOption
from opkit.cli.output import count, print_json
from opkit.cli.plain_text import print_lines
from opkit.packaging.doctor.checkup import Checkup
from opkit.packaging.doctor.diagnosis import Vendor


def doctor(
    op: Annotated[
        str, typer.Argument(help="An op type or aclnn function: show which vendor provides or hides it.")
    ] = "",
    toolkit: ToolkitOption = None,
    output_format: FormatOption = Format.TEXT,
    directory: ProjectOption = None,
) -> None:
    """Show the toolkit in use, what is missing, and the vendors in CANN's search order.

    Example: opkit doctor aclnnAddRelu
    """
    checkup = check_this_machine(toolkit, op)

    if output_format is Format.JSON:
        print_json(checkup.document())
    else:
        chosen = (
            checkup.toolkit.describe()
            if checkup.toolkit
            else "none found; source CANN's set_env.sh, or pass --toolkit"
        )
        print_lines([f"Toolkit: {chosen}", *_lines(checkup, op)])
    if not checkup.healthy:
        raise typer.Exit(1)


def _lines(checkup: Checkup, op: str) -> Iterator[str]:
    yield f"Host: {checkup.machine.architecture}"
    yield f"NPUs: {', '.join(checkup.machine.units) or 'none recognised'}"
    yield f"Toolchains that work here: {', '.join(checkup.toolchains)}"
    yield from (f"  {name}: {path or 'missing'}" for name, path in checkup.programs.items())

    yield ""
    yield "Vendors, in search order:" if checkup.vendors else "Vendors: none"
    for position, vendor in enumerate(checkup.vendors, 1):
        yield from _vendor_lines(position, vendor)
    if checkup.providers:
        yield ""
        yield f"{op}:"
        units: dict[str, list[str]] = {}
        for provider in checkup.providers:
            units.setdefault(f"{provider.status}: {provider.op_type} in {provider.folder}", []).append(
                provider.unit
            )
        for place, names in units.items():
            yield from (f"  {place}", f"    for {', '.join(names)}")
    if checkup.problems:
        yield ""
        yield from (f"{problem.severity.value}: {problem.message}" for problem in checkup.problems)


def _vendor_lines(position: int, vendor: Vendor) -> Iterator[str]:
    yield f"  {position}. {vendor.folder} ({vendor.source})" if vendor.source else f"  -  {vendor.folder}"
    if manifest := vendor.manifest:
        op_types = {operator.op_type for operator in manifest.operators}
        yield f"     {manifest.label}, {count(len(op_types), 'operator')}"
    yield from (f"     {problem.severity.value}: {problem.message}" for problem in vendor.problems)
