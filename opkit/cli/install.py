"""`opkit install` and `opkit uninstall`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from opkit.cli.options import DryRunOption, ProjectOption, user_path
from opkit.packaging.format.package import Package
from opkit.packaging.format.unpack import opened
from opkit.packaging.install import operations as installer

InstallPathOption = Annotated[
    Path | None,
    typer.Option("--install-path", metavar="DIR", help="Use DIR/vendors/ and not CANN's own tree."),
]
ToolkitOption = Annotated[
    Path | None,
    typer.Option("--toolkit", metavar="DIR", help="A CANN toolkit. Default: that of the environment."),
]


def install(
    package: Annotated[Path, typer.Argument(help="A .run of opkit or of CANN, a wheel or a vendor folder.")],
    install_path: InstallPathOption = None,
    force: Annotated[
        bool,
        typer.Option(
            "--force", help="Install although operators or edits would be lost, or the machine differs."
        ),
    ] = False,
    for_all: Annotated[
        bool, typer.Option("--install-for-all", help="Let every user read the vendor, whatever the umask.")
    ] = False,
    toolkit: ToolkitOption = None,
    jobs: Annotated[
        int | None,
        typer.Option("--jobs", "-j", min=1, help="Compilers to run at once, for a source package."),
    ] = None,
    binary_only: Annotated[
        bool, typer.Option("--binary-only", help="Install none of a source package's sources.")
    ] = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print only warnings and errors.")] = False,
    dry_run: DryRunOption = False,
    directory: ProjectOption = None,
) -> None:
    """Install a package, replacing the vendor of the same name in one step.

    Example: opkit install dist/*.run --install-path ~/operators
    """
    options = installer.InstallOptions(
        install_path=install_path and install_path.expanduser(),
        force=force,
        for_all=for_all,
        quiet=quiet,
        dry_run=dry_run,
        toolkit=_toolkit_root(toolkit),
        jobs=jobs,
        binary_only=binary_only,
    )
    with opened(user_path(package, directory)) as folders:
        for folder in folders:
            installer.install(folder, options, _finish)


def uninstall(
    vendor: Annotated[str, typer.Argument(help="A vendor's name, or the path of its folder.")],
    install_path: InstallPathOption = None,
    toolkit: ToolkitOption = None,
    dry_run: DryRunOption = False,
    directory: ProjectOption = None,
) -> None:
    """Remove one vendor and its entry in config.ini.

    Example: opkit uninstall acme --install-path ~/operators
    """
    options = installer.InstallOptions(
        install_path=install_path and install_path.expanduser(),
        dry_run=dry_run,
        toolkit=_toolkit_root(toolkit),
    )
    is_path = "/" in vendor
    folder = user_path(Path(vendor), directory) if is_path else installer.installed_folder(vendor, options)
    installer.uninstall(folder, options)


def _toolkit_root(chosen: Path | None) -> Path | None:
    from opkit.cann.toolkit import require_toolkit

    return chosen and require_toolkit(chosen).root


def _finish(source: Path, work: Path, options: installer.InstallOptions) -> Package:
    from opkit.cann.finish import finish

    return finish(source, work, options)
