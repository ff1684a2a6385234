"""`opkit package`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from enum import Enum
from pathlib import Path
from typing import Annotated

from typer import Option

from opkit.actions.graph import in_order
from opkit.actions.report import command_line
from opkit.actions.results import Results
from opkit.actions.runner import Builder
from opkit.actions.tools import find_program
from opkit.api.commit import source_commit
from opkit.api.finished import Finished, FinishedPackages
from opkit.api.toolchains import (
    create_toolchain,
    default_kind,
    purpose_of,
    run_toolchains,
    toolkit_of,
)
from opkit.cann.source import FINISHER
from opkit.cli import options as shared
from opkit.cli.build_output import Written, print_summary, progress_display, summary_document
from opkit.cli.options import split_commas, unit_names, user_path
from opkit.cli.output import count, print_diagnostics, print_json
from opkit.cli.unused import print_unused, unused_documents
from opkit.model.errors import UsageError
from opkit.packaging.format.manifest import PackageKind
from opkit.packaging.format.package import Package
from opkit.packaging.format.run_file import write_run
from opkit.packaging.toolchain import BuildOptions, Toolchain
from opkit.plan.planner import make_plans
from opkit.plan.records import Plan
from opkit.plan.selection import Selection
from opkit.read.project import open_project


class PackageFormat(str, Enum):
    RUN = "run"
    WHEEL = "wheel"
    TEXT = "text"
    JSON = "json"


class Split(str, Enum):
    CATEGORY = "category"


class Architecture(str, Enum):
    X86_64 = "x86_64"
    AARCH64 = "aarch64"


def _pem_file(name: str, meaning: str) -> object:
    return Option(name, metavar="FILE", exists=True, dir_okay=False, help=meaning)


def package(
    units: shared.UnitsOption = None,
    ops: shared.OpsOption = None,
    exclude: shared.ExcludeOption = None,
    categories: shared.CategoriesOption = None,
    experimental: shared.ExperimentalOption = False,
    extensions: shared.ExtensionsOption = None,
    vendor: Annotated[
        str, Option(metavar="NAME", help="The vendor. Default: opkit.yaml, else customize.")
    ] = "",
    split_by: Annotated[
        Split | None, Option(help="Write one package, with its own vendor, for each.")
    ] = None,
    kind: Annotated[
        PackageKind | None, Option("--toolchain", help="Default: cann when a toolkit is found, else source.")
    ] = None,
    toolkit: Annotated[
        Path | None, Option(metavar="DIR", help="The CANN toolkit. Default: ASCEND_HOME_PATH.")
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="DIR", file_okay=False, help="Default: dist in the project."),
    ] = None,
    formats: Annotated[
        list[PackageFormat] | None,
        Option("--format", help="run (default) or wheel; json reports as JSON. Repeatable."),
    ] = None,
    wheel_version: Annotated[str, Option(metavar="VERSION", help="The version of a wheel.")] = "0.1.0",
    debug: Annotated[bool, Option("--debug", help="Keep symbols, and do not optimise.")] = False,
    sanitize: Annotated[bool, Option("--sanitize", help="Instrument the kernels for the sanitizer.")] = False,
    binary_only: Annotated[bool, Option("--binary-only", help="Ship no sources.")] = False,
    host_arch: Annotated[
        Architecture | None, Option(help="The host that the package is for. Default: this one.")
    ] = None,
    compiler: Annotated[str, Option(metavar="CXX", help="The C++ compiler for that host.")] = "",
    ccache: Annotated[bool, Option("--ccache", help="Compile through ccache.")] = False,
    jobs: Annotated[
        int | None, Option("--jobs", "-j", min=1, max=4096, metavar="N", help="Default: the number of cores.")
    ] = None,
    keep_going: Annotated[
        bool, Option("--keep-going", "-k", help="Build all that can be built after a failure.")
    ] = False,
    explain: Annotated[bool, Option("--explain", help="Say why each action ran.")] = False,
    slowest: Annotated[
        int | None, Option(min=0, metavar="N", help="List the N kernels that take longest.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Print the commands, and run none.")] = False,
    scheduler: Annotated[str, Option(metavar="ADDRESS", help="Run the actions on this Dask cluster.")] = "",
    tls_ca_file: Annotated[
        Path | None, _pem_file("--tls-ca-file", "The cluster's certificate authority.")
    ] = None,
    tls_cert: Annotated[Path | None, _pem_file("--tls-cert", "This machine's certificate.")] = None,
    tls_key: Annotated[Path | None, _pem_file("--tls-key", "Its key, unless that file holds it.")] = None,
    no_tls: Annotated[
        bool,
        Option(
            "--no-tls",
            help="Allow a cluster without TLS where you trust every user and machine that can reach it.",
        ),
    ] = False,
    directory: shared.ProjectOption = None,
) -> None:
    """Build the selected operators into a package.

    Example: opkit package --compute-unit ascend910b --ops add_custom --vendor acme
    """
    formats = formats or []
    if scheduler or tls_ca_file or tls_cert or tls_key or no_tls:
        from opkit.actions.remote import Connection, cluster

        connection = Connection(scheduler, tls_ca_file, tls_cert, tls_key, no_tls)
        connection.check()
    options = BuildOptions(
        toolkit=toolkit,
        compiler=compiler,
        architecture=host_arch.value if host_arch else "",
        debug=debug,
        sanitize=sanitize,
        binary_only=binary_only,
        ccache=find_program("ccache", hint="Install it, or leave out --ccache.") if ccache else "",
    )
    kind = kind or default_kind(options)
    if kind is PackageKind.SOURCE and binary_only:
        raise UsageError(
            "a source package holds all of the sources, so it cannot be --binary-only",
            "Build where CANN is, or pass --toolkit. To install no sources from a source package, "
            "give --binary-only when you install it.",
        )
    chosen_units = unit_names(units, aicpu=True)
    extension_folders = [user_path(path, directory) for path in extensions or ()]
    project = open_project(
        directory, extensions=extension_folders, toolkit=toolkit_of(kind, options), units=chosen_units
    )
    if kind is PackageKind.SOURCE and PackageFormat.WHEEL in formats:
        raise UsageError("a wheel cannot hold a source package", "Build it where CANN is installed.")
    selection = Selection(
        chosen_units,
        split_commas(ops),
        split_commas(exclude),
        split_commas(categories),
        experimental,
        vendor,
    )
    purpose = purpose_of(kind)
    plans, warnings, unused = make_plans(project, selection, purpose, split_by_category=bool(split_by))
    print_diagnostics(warnings)
    print_unused(unused)
    sources = (path for plan in plans for path in plan.paths.values())
    options = replace(options, source_commit=source_commit(project.root, sources))
    toolchains = [create_toolchain(kind, plan, options) for plan in plans]
    print(f"Toolchain {kind.value}: {toolchains[0].description}", file=sys.stderr)
    if dry_run:
        _print_commands(plans, toolchains, PackageFormat.JSON in formats)
        return

    folder = (output or project.root / "dist").absolute()
    files = sorted(set(formats) - {PackageFormat.JSON, PackageFormat.TEXT})
    earlier = FinishedPackages(plans, toolchains[0], (options, files, wheel_version))
    results: list[Results] = [{} for _ in plans]
    # The slowest kernels are known only from the actions' own results.
    finished = [] if slowest else earlier.recall(folder)
    if not finished:
        with ExitStack() as stack:
            if any(toolchain.targets for toolchain in toolchains):
                machines = stack.enter_context(cluster(connection, jobs or 0, _warn)) if scheduler else None
                builder = stack.enter_context(
                    Builder(jobs=jobs or 0, keep_going=keep_going, machines=machines)
                )
                with progress_display(explain) as builder.on_progress:
                    results = run_toolchains(toolchains, builder)
            # Nothing is written until every package has been built.
            packages = [
                toolchain.assemble(found) for toolchain, found in zip(toolchains, results, strict=True)
            ]
            finished = [
                Finished(built.manifest, _write(built, folder, formats, wheel_version), len(found))
                for built, found in zip(packages, results, strict=True)
            ]
            earlier.remember(finished, results)
    written = [
        Written(plan, *item, list(found.values()))
        for plan, item, found in zip(plans, finished, results, strict=True)
    ]
    if PackageFormat.JSON in formats:
        not_built = {"unused": unused_documents(unused, project.root)}
        print_json([summary_document(item, slowest) | not_built for item in written])
    else:
        print_summary(written, slowest)


def _warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)


def _write(built: Package, folder: Path, formats: Sequence[PackageFormat], wheel_version: str) -> list[Path]:
    paths = []
    if PackageFormat.WHEEL in formats:
        from opkit.packaging.format.wheel import write_wheel

        paths.append(write_wheel(built, folder, wheel_version))
    if PackageFormat.RUN in formats or not paths:
        source = built.manifest.kind is PackageKind.SOURCE
        paths.append(write_run(built, folder, entry=FINISHER) if source else write_run(built, folder))
    return paths


def _print_commands(plans: Sequence[Plan], toolchains: Sequence[Toolchain], as_json: bool) -> None:
    actions = in_order(action for toolchain in toolchains for action in toolchain.targets)
    if as_json:
        print_json([{"action": action.name, "command": command_line(action)} for action in actions])
        return
    for action in actions:
        print(f"# {action.name}\n{command_line(action)}")
    for plan in plans:
        kernels = count(sum(len(operator.kernels) for operator in plan.operators), "kernel")
        print(f"# Would write the vendor {plan.vendor} for {', '.join(plan.units)} with {kernels}")
