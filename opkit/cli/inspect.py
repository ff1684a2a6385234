"""`opkit inspect`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

from opkit.cli.options import Format, FormatOption, ProjectOption, user_path
from opkit.cli.output import count, print_json
from opkit.cli.plain_text import print_lines
from opkit.model.errors import OpkitError, did_you_mean
from opkit.model.names import split_commas
from opkit.packaging.doctor.diagnosis import is_named
from opkit.packaging.doctor.inspection import InspectedOperator, Inspection, inspect_vendor
from opkit.packaging.doctor.libraries import ElfLibrary, is_library, read_library
from opkit.packaging.format.contents import TensorType
from opkit.packaging.format.unpack import opened


def inspect(
    path: Annotated[Path, typer.Argument(help="A .run, a wheel, an installed vendor or a shared library.")],
    ops: Annotated[
        list[str] | None,
        typer.Option("--ops", metavar="A,B", help="List only these operators, with their combinations."),
    ] = None,
    with_combinations: Annotated[
        bool, typer.Option("--combinations", help="List every operator's dtypes and formats.")
    ] = False,
    output_format: FormatOption = Format.TEXT,
    directory: ProjectOption = None,
) -> None:
    """List and verify a package, whether opkit or CANN made it, without running it.

    Example: opkit inspect dist/*.run --ops AddRelu
    """
    path = user_path(path, directory)
    if is_library(path.name) and path.is_file():
        library = read_library(path)
        if output_format is Format.JSON:
            print_json({"path": str(path), "vendors": [], "libraries": [library.document(path.name)]})
        else:
            print_lines(_library_lines(path.name, library))
        return

    with opened(path) as folders:
        vendors = [inspect_vendor(folder) for folder in folders]
    if names := split_commas(ops):
        vendors = _narrowed(vendors, names)
    if output_format is Format.JSON:
        print_json({"path": str(path), "vendors": [vendor.document() for vendor in vendors]})
    else:
        for vendor in vendors:
            print_lines(_vendor_lines(vendor, with_combinations or bool(names)))
    if not all(vendor.intact for vendor in vendors):
        raise typer.Exit(1)


def _narrowed(vendors: list[Inspection], names: tuple[str, ...]) -> list[Inspection]:
    known = {operator.op_type for vendor in vendors for operator in vendor.manifest.operators}
    wanted: set[str] = set()
    for name in names:
        named = {op_type for op_type in known if is_named(op_type, name)}
        if not named:
            raise OpkitError(f"the package has no operator {name!r}", did_you_mean(name, known))
        wanted |= named
    return [
        vendor._replace(operators=[op for op in vendor.operators if op.packaged.op_type in wanted])
        for vendor in vendors
    ]


def _vendor_lines(vendor: Inspection, with_combinations: bool) -> Iterator[str]:
    manifest = vendor.manifest
    yield f"Vendor {manifest.vendor}: {manifest.label}"
    origin = {
        "opkit": manifest.opkit_version,
        "CANN": manifest.toolkit_version,
        "commit": manifest.source_commit,
    }
    if any(origin.values()):
        yield "  built with " + ", ".join(f"{name} {value}" for name, value in origin.items() if value)
    for unit, group in groupby(vendor.operators, lambda operator: operator.packaged.unit):
        operators = list(group)
        kernels = sum(len(operator.packaged.kernels) for operator in operators)
        yield ""
        yield f"{unit}: {count(len(operators), 'operator')}, {count(kernels, 'kernel')}"
        yield from _operator_lines(operators, with_combinations)
    for name, library in vendor.libraries.items():
        yield ""
        yield from _library_lines(name, library)
    yield ""
    yield from (f"{problem.severity.value}: {problem.message}" for problem in vendor.problems)
    checked = "all files match the manifest" if manifest.files else "no manifest; indexes and kernels agree"
    totals = f"{count(vendor.operator_count, 'operator')}, {count(vendor.kernel_count, 'kernel')}"
    verdict = checked if vendor.intact else "DAMAGED"
    yield f"{manifest.vendor}: {totals}, {count(vendor.file_count, 'file')}; {verdict}"


def _operator_lines(operators: list[InspectedOperator], with_combinations: bool) -> Iterator[str]:
    width = max(len(operator.packaged.op_type) for operator in operators)
    for packaged, combinations, _ in operators:
        counts = f"{count(len(packaged.kernels), 'kernel')}, {count(len(combinations), 'combination')}"
        yield f"  {packaged.op_type:{width}}  {counts}"
        for row in combinations if with_combinations else ():
            inputs = _tensors(tensor for tensor in row if not tensor.is_output)
            yield f"    {inputs} -> {_tensors(tensor for tensor in row if tensor.is_output)}"


def _tensors(tensors: Iterable[TensorType]) -> str:
    return ", ".join(f"{tensor.name}: {tensor.dtype} {tensor.format}".rstrip() for tensor in tensors)


def _library_lines(name: str, library: ElfLibrary) -> Iterator[str]:
    yield f"{name} ({library.machine})"
    measures = {measure.replace("_", "-"): has for measure, has in library.hardening._asdict().items()}
    facts = {
        "needs": library.needed,
        "searches": library.search_path,
        "hardening": [measure for measure, has in measures.items() if has],
        "without": [measure for measure, has in measures.items() if not has],
    }
    yield from (f"  {fact}: {', '.join(items)}" for fact, items in facts.items() if items)
