"""The entry point of a source package: build with this machine's CANN, then install."""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path

from opkit.actions.report import print_progress
from opkit.actions.results import BuildError
from opkit.actions.runner import Builder
from opkit.cann.source import read_source_package
from opkit.cann.toolchain import CannToolchain
from opkit.cann.toolkit import find_toolkit
from opkit.model.diagnostics import display_path
from opkit.model.errors import OpkitError
from opkit.packaging.format import layout
from opkit.packaging.format.package import Package, write_tree
from opkit.packaging.install import installer
from opkit.packaging.install.operations import InstallOptions
from opkit.packaging.pipeline import build_packages
from opkit.plan.records import HOST_ROOT


def finish(source_tree: Path, work: Path, options: InstallOptions) -> Package:
    if find_toolkit(options.toolkit) is None:
        raise OpkitError(
            "there is no CANN toolkit to finish this source package's build, so nothing was installed",
            "Source the toolkit's set_env.sh, or pass --toolkit=DIR.",
        )
    plan, build_options = read_source_package(source_tree)
    binary_only = build_options.binary_only or options.binary_only
    toolchain = CannToolchain(plan, replace(build_options, toolkit=options.toolkit, binary_only=binary_only))
    if not options.quiet:
        print(f"Building with {toolchain.description}", file=sys.stderr)
    with Builder(jobs=options.jobs or 0, on_progress=None if options.quiet else print_progress) as builder:
        try:
            ((package, _),) = build_packages([toolchain], builder)
        except BuildError as error:
            raise OpkitError(_as_in_the_project(error.message, source_tree, plan.vendor)) from None
        # Once the builder is closed, another build may prune the cache.
        write_tree(package.files, work)
    return Package(package.manifest, {name: work / name for name in package.files})


def _as_in_the_project(log: str, source_tree: Path, vendor: str) -> str:
    """The unpacked files are gone by the time that anyone reads of them."""
    for folder in (layout.source_file(vendor, f"{HOST_ROOT}/"), layout.impl_folder(vendor)):
        log = log.replace(f"{display_path(source_tree / folder)}/", "")
    return log


if __name__ == "__main__":
    sys.exit(installer.main(finish))
