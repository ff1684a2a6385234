"""`opkit compile`."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from opkit.cli.options import Format, FormatOption, ProjectOption, user_path
from opkit.cli.output import print_json


def _print_stub(wanted: bool) -> None:
    if wanted:
        from opkit.direct.stub import stub_source

        print(stub_source(), end="")
        raise typer.Exit


def compile_kernel(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A source with a kernel and its launcher.")],
    kernel_type: Annotated[
        str, typer.Option(metavar="TYPE", help="aiv, aic, mix, or mix_1_0, mix_0_1, mix_1_1.")
    ] = "aiv",
    defines: Annotated[
        list[str] | None, typer.Option("--define", "-D", metavar="NAME[=VALUE]", help="Define a macro.")
    ] = None,
    include_folders: Annotated[
        list[Path] | None, typer.Option("--include", "-I", metavar="DIR", help="Look for headers here.")
    ] = None,
    unit: Annotated[
        str,
        typer.Option("--compute-unit", "-u", metavar="UNIT", help="Default: opkit.yaml, else ascend910b."),
    ] = "",
    device: Annotated[
        str, typer.Option(metavar="cpu|npu", help="Default: npu when bisheng is found, else cpu.")
    ] = "",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Copy the library out of the cache.")
    ] = None,
    sanitize: Annotated[
        bool | None, typer.Option(help="Instrument memory accesses. Default: MS_SANITIZE_MEMORY.")
    ] = None,
    version: Annotated[str, typer.Option(metavar="TEXT", help="The string KERNEL_VERSION.")] = "",
    lazy_runtime: Annotated[
        bool, typer.Option("--lazy-runtime", help="Look for libascendcl.so at the first call, not at load.")
    ] = False,
    options: Annotated[
        list[str] | None, typer.Option("--option", "-X", metavar="ARG", help="One more argument for bisheng.")
    ] = None,
    toolkit: Annotated[Path | None, typer.Option(metavar="DIR", help="The CANN toolkit.")] = None,
    log_level: Annotated[
        str, typer.Option(metavar="LEVEL", help="error, warning, info, or debug for the commands.")
    ] = "",
    print_stub: Annotated[
        bool,
        typer.Option(
            "--print-stub",
            callback=_print_stub,
            is_eager=True,
            help="Print the source of the stub that --lazy-runtime links, for a build of your own.",
        ),
    ] = False,
    output_format: FormatOption = Format.TEXT,
    directory: ProjectOption = None,
) -> None:
    """Build a direct-launch kernel as a shared library, and print its path.

    Example: opkit compile add.asc -D DTYPE=half -o libadd.so
    """
    from opkit.direct.building import LibraryRequest, build_library
    from opkit.read.project import project_of

    source = user_path(file, directory)
    macros = (define.partition("=") for define in defines or ())
    request = LibraryRequest(
        str(source),
        kernel_type,
        tuple((name, value if equals else "1") for name, equals, value in macros),
        tuple(str(user_path(folder, directory)) for folder in include_folders or ()),
        unit or next(iter(project_of(source, directory).config.compute_units), ""),
        device,
        sanitize,
        version,
        lazy_runtime,
        tuple(options or ()),
        os.path.abspath(toolkit) if toolkit else "",
    )
    built = build_library(request, log_level)
    path = built.copy_to(output) if output else built.path
    if output_format is Format.JSON:
        facts = {"device": built.device, "compute_unit": built.unit.name, "compiler": built.compiler}
        print_json({"path": str(path), **facts, "cached": not built.compiled})
        return
    if built.cpu and not device:
        print("note: bisheng was not found, so this library runs on the CPU", file=sys.stderr)
    print(path)
