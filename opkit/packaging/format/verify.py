"""Checking a vendor folder against its manifest and against what CANN needs of it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from opkit.model.diagnostics import Diagnostic, Severity, display_path, unplaced
from opkit.model.errors import OpkitError
from opkit.packaging.format import layout
from opkit.packaging.format.contents import describe, read_ops_info, read_unit_index
from opkit.packaging.format.files import check_member_name, content_hash, list_files
from opkit.packaging.format.indexes import read_compiled_kernel
from opkit.packaging.format.manifest import Manifest

_CANN_LIBRARIES = ("libopapi", "libnnopbase", "libascendcl", "libop_common")


def require_intact(folder: Path) -> Manifest:
    manifest = describe(folder)
    raise_for_damage(manifest, verify(folder, manifest))
    return manifest


def raise_for_damage(manifest: Manifest, problems: Iterable[Diagnostic]) -> None:
    if errors := [problem.message for problem in problems if problem.severity is Severity.ERROR]:
        raise OpkitError(f"the vendor {manifest.vendor} is damaged: {some(errors, separator='; ')}")


def some(items: Iterable[str], separator: str = ", ", limit: int = 5) -> str:
    items = list(items)
    return separator.join(items[:limit]) + (f" and {len(items) - limit} more" if len(items) > limit else "")


def is_packaged(name: str) -> bool:
    """False for the files that installing or using a vendor adds to it."""
    return name not in layout.WRITTEN_BY_INSTALLER and "__pycache__" not in name.split("/")


def verify(folder: Path, manifest: Manifest) -> list[Diagnostic]:
    files = list_files(folder)
    errors = list(_differences(files, manifest)) if manifest.opkit_version else []
    warnings: list[str] = []
    added = filter(is_packaged, files.keys() - manifest.files.keys() - {layout.MANIFEST})
    for name in sorted(added) if manifest.opkit_version else ():
        # People add files, such as a plugin, to a vendor that is installed.
        (warnings if layout.UNINSTALLER in files else errors).append(f"{name} is not in the manifest")
    if manifest.kind.has_npu_kernels:
        try:
            errors = errors or list(_kernel_errors(folder))
        except OpkitError as error:
            errors.append(error.message)
        warnings += _warnings(folder, files, manifest)
    inside = display_path(folder) + os.sep
    return [
        unplaced("vendor", severity, message.replace(inside, ""))
        for severity, messages in ((Severity.ERROR, errors), (Severity.WARNING, warnings))
        for message in messages
    ]


def _differences(files: dict[str, Path], manifest: Manifest) -> Iterator[str]:
    for name, expected in manifest.files.items():
        if name not in files or not os.path.isfile(files[name]):
            yield f"{name} is missing"
        elif content_hash(files[name]) != expected:
            yield f"{name} has changed"


def _kernel_errors(folder: Path) -> Iterator[str]:
    for unit in read_ops_info(folder):
        for op_type, entries in read_unit_index(folder, unit).items():
            for entry in entries:
                try:
                    check_member_name(entry.binary)
                    binary = folder / layout.KERNELS / entry.binary
                    read_compiled_kernel(op_type, "", binary.with_suffix(".json"), binary)
                except (OpkitError, OSError) as error:
                    yield f"{op_type} on {unit}: {error}"


def _warnings(folder: Path, files: Iterable[str], manifest: Manifest) -> Iterator[str]:
    for name in files:
        file_name = name.rpartition("/")[2]
        if file_name.partition(".so")[0] in _CANN_LIBRARIES:
            yield f"{name} can be loaded in place of CANN's own {file_name}"
    impl = layout.impl_folder(Path(os.path.abspath(folder)).name)
    if manifest.units and not os.path.isdir(folder / impl):
        yield f"graph mode skips this vendor, because {impl} is missing; was the folder renamed?"
    for unit in manifest.units:
        bare = [op.op_type for op in manifest.operators if op.unit == unit and not op.kernels]
        if bare:
            yield f"on {unit} there is no compiled kernel, which aclnn calls need, for {some(bare)}"
