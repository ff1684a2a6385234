"""`opkit package`."""

from __future__ import annotations

import sys
from enum import Enum
from pathlib import Path
from typing import Annotated

from typer import Option

from opkit.actions.report import command_line
from opkit.api.packaging import FILE_FORMATS, HOSTS, PackageJob, PackageRequest
from opkit.api.toolchains import TOOLCHAINS
from opkit.cli import options as shared
from opkit.cli.build_output import print_summary, progress_display, summary_document
from opkit.cli.options import user_path
from opkit.cli.output import count, print_diagnostics, print_json
from opkit.cli.unused import print_unused, unused_documents


class PackageFormat(str, Enum):
    RUN = "run"
    WHEEL = "wheel"
    TEXT = "text"
    JSON = "json"


class Split(str, Enum):
    CATEGORY = "category"


HostArchitecture = Enum("HostArchitecture", {name: name for name in HOSTS}, type=str)  # type: ignore[misc]
ToolchainName = Enum("ToolchainName", {name: name for name in TOOLCHAINS}, type=str)  # type: ignore[misc]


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
    toolchain: Annotated[
        ToolchainName | None,
        Option("--toolchain", help="Default: cann when a toolkit is found, else source."),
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
    torch: Annotated[bool, Option("--torch", help="Build the PyTorch extension into the wheel.")] = False,
    kernels: shared.KernelsOption = None,
    debug: Annotated[bool, Option("--debug", help="Keep symbols, and do not optimise.")] = False,
    sanitize: Annotated[bool, Option("--sanitize", help="Instrument the kernels for the sanitizer.")] = False,
    binary_only: Annotated[bool, Option("--binary-only", help="Ship no sources.")] = False,
    host_arch: Annotated[
        HostArchitecture | None, Option(help="The host that the package is for. Default: this one.")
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
    chosen = [item.value for item in formats or ()]
    request = PackageRequest(
        directory,
        compute_units=units or (),
        ops=ops or (),
        exclude=exclude or (),
        categories=categories or (),
        experimental=experimental,
        module_extensions=[user_path(path, directory) for path in extensions or ()],
        vendor=vendor,
        split_by_category=split_by is Split.CATEGORY,
        toolchain=toolchain.value if toolchain else "",
        toolkit=toolkit,
        output=output,
        formats=[name for name in chosen if name in FILE_FORMATS],
        wheel_version=wheel_version,
        torch=torch,
        kernels=[user_path(path, directory) for path in kernels or ()],
        debug=debug,
        sanitize=sanitize,
        binary_only=binary_only,
        host_arch=host_arch.value if host_arch else "",
        compiler=compiler,
        ccache=ccache,
        jobs=jobs or 0,
        keep_going=keep_going,
        scheduler=scheduler,
        tls_ca_file=tls_ca_file,
        tls_cert=tls_cert,
        tls_key=tls_key,
        no_tls=no_tls,
    )
    job = PackageJob(request)
    print_diagnostics(job.warnings)
    print_unused(job.unused)
    print(f"Toolchain {job.toolchain_name}: {job.toolchains[0].description}", file=sys.stderr)
    if dry_run:
        _print_commands(job, "json" in chosen)
        return
    # The slowest kernels are known only from the actions' own results.
    written = job.run(lambda: progress_display(explain), _warn, needs_results=bool(slowest))
    if "json" in chosen:
        not_built = {"unused": unused_documents(job.unused, job.root)}
        print_json([summary_document(item, slowest) | not_built for item in written])
    else:
        print_summary(written, slowest)


def _warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)


def _print_commands(job: PackageJob, as_json: bool) -> None:
    actions = job.first_actions()
    if as_json:
        print_json([{"action": action.name, "command": command_line(action)} for action in actions])
        return
    for action in actions:
        print(f"# {action.name}\n{command_line(action)}")
    for plan in job.plans:
        kernels = count(sum(len(operator.kernels) for operator in plan.core_operators), "kernel")
        print(f"# Would write the vendor {plan.vendor} for {', '.join(plan.units)} with {kernels}")
