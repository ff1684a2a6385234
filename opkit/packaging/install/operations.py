"""Installing and removing one vendor. Nothing is written until every check has passed."""

from __future__ import annotations

import io
import os
import shlex
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from opkit.model.diagnostics import Severity
from opkit.model.errors import OpkitError, UsageError, did_you_mean
from opkit.packaging.format import carried, layout
from opkit.packaging.format.contents import describe, is_vendor, vendors_in
from opkit.packaging.format.files import Content, Tree, list_files
from opkit.packaging.format.manifest import Manifest
from opkit.packaging.format.package import Package, write_tree
from opkit.packaging.format.verify import is_packaged, raise_for_damage, some, verify
from opkit.packaging.format.wheel import write_zip
from opkit.packaging.install import swap
from opkit.packaging.install.machine import graph_mode_warnings, mismatches, this_machine
from opkit.packaging.install.ownership import carry_over, holdings, receipt
from opkit.packaging.install.search_path import opp_folder, read_priority, search_order, write_priority
from opkit.packaging.install.target import InstallTarget, check_loadable, choose_target, is_seen_by_cann


@dataclass(frozen=True)
class InstallOptions:
    install_path: Path | None = None
    force: bool = False
    for_all: bool = False
    quiet: bool = False
    dry_run: bool = False
    toolkit: Path | None = None
    jobs: int | None = None
    binary_only: bool = False

    def say(self, message: str) -> None:
        if not self.quiet:
            print(message)


Finish = Callable[[Path, Path, InstallOptions], Package]
"""Builds a source package, given its vendor folder and an empty folder to work in."""


def install(source: Path, options: InstallOptions, finish: Finish | None = None) -> Path:
    """Install the vendor folder of an unpacked package, and return where it now is."""
    manifest = describe(source)
    problems = verify(source, manifest)
    raise_for_damage(manifest, problems)
    if options.binary_only and manifest.kind.is_compiled:
        raise UsageError("--binary-only is for a source package", "Give it to `opkit package` for any other.")
    opp = opp_folder(options.toolkit)
    target = _checked_target(manifest, options, opp)
    machine = this_machine(opp)
    # What a source package installs is known only once it is built.
    names = () if not manifest.kind.is_compiled else list_files(source)
    _stop_unless_forced(
        manifest, [*mismatches(manifest, machine), *_losses(manifest, names, target.folder)], options
    )
    warnings = [problem.message for problem in problems if problem.severity is Severity.WARNING]
    for warning in (*warnings, *graph_mode_warnings(manifest, machine)):
        _warn(warning)
    if options.dry_run:
        print(f"Would install {manifest.vendor}, a {manifest.label}, to {target.folder}")
        return target.folder

    with tempfile.TemporaryDirectory(prefix="opkit-") as work:
        if manifest.kind.is_compiled:
            package = Package(manifest, _packaged_files(source))
        elif finish is None:
            raise OpkitError("this installer cannot build a source package", "Use `opkit install`.")
        else:
            package = finish(source, Path(work), options)
            if not options.force:
                # The toolkit that built it need not be the one that will load it.
                _stop_unless_forced(manifest, list(mismatches(package.manifest, machine)), options)
        _put_in_place(package, target, options)

    options.say(f"Installed {manifest.vendor}, a {package.manifest.label}, to {target.folder}")
    if manifest.kind.is_for_npu:
        _advise(manifest, target, opp, options)
    return target.folder


def uninstall(folder: Path, options: InstallOptions) -> None:
    # Elsewhere, a folder that looks like a vendor may be CANN's own operators or someone's sources.
    is_installed = folder.parent.name == "vendors" or (folder / layout.UNINSTALLER).exists()
    if not is_installed or not folder.parent.is_dir():
        raise _not_installed(folder)
    with swap.exclusive(folder):
        priority = read_priority(folder.parent)
        held = holdings(folder)
        if not held.installed and (os.path.lexists(folder) or folder.name not in priority):
            raise _not_installed(folder)
        # Of a link, only the link is removed.
        kept = [] if folder.is_symlink() else sorted(held.edited + held.added)
        outcome = f"{folder}, except what no installer wrote: {some(kept)}" if kept else str(folder)
        if options.dry_run:
            print(f"Would remove {outcome}")
            return
        if folder.name in priority:
            write_priority(folder.parent, [name for name in priority if name != folder.name])
        if kept:
            carry_over(kept, folder, swap.staging_folder(folder))
            swap.replace_with_staged(folder)
        elif os.path.lexists(folder):
            swap.discard(folder)
    options.say(f"Removed {outcome}")


def installed_folder(vendor: str, options: InstallOptions) -> Path:
    return choose_target(vendor, options.install_path, opp_folder(options.toolkit)).folder


def _not_installed(folder: Path) -> OpkitError:
    installed = [path.name for path in vendors_in(folder.parent) if path != folder]
    return OpkitError(f"no vendor is installed at {folder}", did_you_mean(folder.name, installed))


def _checked_target(manifest: Manifest, options: InstallOptions, opp: Path | None) -> InstallTarget:
    refusal = OpkitError(
        "a cpu package holds no NPU code, so it is never installed where CANN looks",
        "Pass --install-path=DIR with another folder, or package with --toolchain cann or source.",
    )
    if not manifest.kind.is_for_npu and options.install_path is None:
        raise refusal
    target = choose_target(manifest.vendor, options.install_path, opp)
    if manifest.kind.is_for_npu:
        check_loadable(target)
    elif is_seen_by_cann(target.folder, opp):
        raise refusal
    existing = next(folder for folder in target.folder.parents if os.path.lexists(folder))
    if not existing.is_dir() or not os.access(existing, os.W_OK | os.X_OK):
        raise OpkitError(f"cannot write to {existing}", "Pass --install-path=DIR with a folder of your own.")
    return target


def _losses(manifest: Manifest, files: Collection[str], folder: Path) -> Iterator[str]:
    """What replacing the installed folder would take away."""
    if folder.exists() and not folder.is_dir():
        yield f"it would delete {folder}, which is not a vendor"
    held = holdings(folder)
    if overwritten := held.edited + [name for name in held.added if _is_in_the_way(name, files)]:
        yield f"it would replace files that were edited or added by hand: {some(overwritten)}"
    if not held.installed and held.added:
        yield f"{folder} is not a vendor, and holds {some(held.added)}"
    if not held.installed:
        return
    try:
        installed = describe(folder)
    except OpkitError as error:
        yield f"it would replace a vendor whose operators cannot be listed: {error.message}"
        return
    if not manifest.kind.is_for_npu and installed.kind.has_npu_kernels:
        yield "it would replace NPU kernels with CPU ones"
    kept = {(operator.op_type, operator.unit) for operator in manifest.operators}
    lost: dict[str, list[str]] = {}
    for operator in installed.operators:
        if (operator.op_type, operator.unit) not in kept:
            lost.setdefault(operator.unit, []).append(operator.op_type)
    for unit, op_types in lost.items():
        yield f"it would remove these installed operators for {unit}: {', '.join(op_types)}"


def _is_in_the_way(name: str, files: Collection[str]) -> bool:
    parents = map(str, PurePosixPath(name).parents)
    return (
        name in files
        or any(parent in files for parent in parents)
        or any(file.startswith(f"{name}/") for file in files)
    )


def _stop_unless_forced(manifest: Manifest, reasons: list[str], options: InstallOptions) -> None:
    if reasons and not options.force:
        raise OpkitError(
            f"{manifest.vendor} was not installed: {'; '.join(reasons)}",
            "Nothing was changed. Pass --force to install it anyway.",
        )
    for reason in reasons:
        _warn(reason)


def _packaged_files(source: Path) -> Tree:
    files = {name: path for name, path in list_files(source).items() if is_packaged(name)}
    inside = source.resolve()
    for name, path in files.items():
        if not os.path.isfile(path) or not path.resolve().is_relative_to(inside):
            raise OpkitError(f"{name} is neither a file nor a link to a file of the vendor")
    return files


def _put_in_place(package: Package, target: InstallTarget, options: InstallOptions) -> None:
    folder = target.folder
    with _umask(options.for_all) as umask:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with swap.exclusive(folder):
            files = {**package.files, **receipt(package.files), **_scripts(package.manifest, folder)}
            if not options.force:
                # Another install may have finished since the first look.
                _stop_unless_forced(package.manifest, list(_losses(package.manifest, files, folder)), options)
            priority = read_priority(folder.parent) if target.register else []
            staged = swap.staging_folder(folder)
            write_tree(files, staged)
            for name in files:
                if name.endswith((".sh", ".bash", ".so")):
                    (staged / name).chmod(0o777 & ~umask)
            if package.manifest.units:
                # Graph mode needs this folder even when it is empty, as it is in CANN's binary-only packages.
                (staged / layout.impl_folder(folder.name)).mkdir(parents=True, exist_ok=True)
            held = holdings(folder)
            others = held.added + (held.plugins if package.manifest.opkit_version else [])
            if kept := [name for name in others if not _is_in_the_way(name, files)]:
                carry_over(kept, folder, staged)
                options.say(f"Keeping what the package does not have: {some(kept)}")
            swap.replace_with_staged(folder)
            if target.register:
                others = [name for name in priority if name != folder.name]
                write_priority(folder.parent, [folder.name, *others], 0o666 & ~umask)


@contextmanager
def _umask(for_all: bool) -> Iterator[int]:
    """The user's umask, except that the owner can always delete the vendor and nobody else can change it."""
    before = os.umask(0o022)
    umask = 0o022 if for_all else before & 0o077 | 0o022
    os.umask(umask)
    try:
        yield umask
    finally:
        os.umask(before)


def _scripts(manifest: Manifest, folder: Path) -> dict[str, Content]:
    uninstaller = io.BytesIO()
    write_zip(dict(sorted(carried.program(carried.INSTALLER).items())), uninstaller)
    arguments = f'"$here/../{layout.UNINSTALLER}" "${{here%/*}}" --remove-this-folder'
    scripts: dict[str, Content] = {
        layout.UNINSTALLER: uninstaller.getvalue(),
        layout.UNINSTALL_SCRIPT: carried.script("launcher.sh", arguments=arguments),
    }
    if manifest.kind.is_for_npu:
        scripts[layout.SET_ENV] = carried.script("set_env.bash", folder=shlex.quote(str(folder)))
    return scripts


def _advise(manifest: Manifest, target: InstallTarget, opp: Path | None, options: InstallOptions) -> None:
    order = [Path(os.path.realpath(entry.folder)) for entry in search_order(opp)]
    folder = Path(os.path.realpath(target.folder))
    command = f"source {shlex.quote(str(target.folder / layout.SET_ENV))}"
    if folder not in order:
        options.say(f"To use it, run: {command}")
        return
    ours = {(operator.op_type, operator.unit) for operator in manifest.operators}
    for earlier in filter(is_vendor, order[: order.index(folder)]):
        # Someone else's damaged vendor is no reason to fail an install that is done.
        with suppress(OpkitError, OSError):
            hidden = {op.op_type for op in describe(earlier).operators if (op.op_type, op.unit) in ours}
            if hidden:
                _warn(
                    f"{earlier} comes first and hides {some(sorted(hidden))}; to change that, run: {command}"
                )


def _warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)
