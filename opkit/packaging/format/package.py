"""A package before it takes the form of a `.run`, a wheel or a folder."""

from __future__ import annotations

import os
import shutil
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from opkit.model.errors import UsageError
from opkit.model.units import AICPU_UNIT
from opkit.model.vendors import check_vendor_name
from opkit.packaging.format import layout
from opkit.packaging.format.files import Tree, check_member_name, content_hash
from opkit.packaging.format.manifest import Manifest

# The earliest time that a zip file can hold.
_START_OF_1980 = 315532800
_START_OF_2100 = 4102444800


class Package(NamedTuple):
    manifest: Manifest
    files: Tree
    """The vendor tree, with the manifest's own file."""


def seal(manifest: Manifest, files: Tree) -> Package:
    """Record the files in the manifest."""
    check_vendor_name(manifest.vendor)
    names = sorted(files.keys() - {layout.MANIFEST})
    for name in names:
        check_member_name(name)
    manifest = replace(manifest, files={name: content_hash(files[name]) for name in names})
    return Package(manifest, {**files, layout.MANIFEST: manifest.to_json()})


def package_name(manifest: Manifest) -> str:
    units = "+".join(manifest.units) or AICPU_UNIT
    return f"{manifest.vendor}-{manifest.kind.value}-{units}-{manifest.architecture}.run"


def archive_time() -> int:
    """The one time that all members of an archive have."""
    value = os.environ.get("SOURCE_DATE_EPOCH") or "0"
    if not value.isdecimal() or int(value) > _START_OF_2100:
        raise UsageError(f"SOURCE_DATE_EPOCH must be a time in seconds, not {value!r}")
    return max(int(value), _START_OF_1980)


def write_tree(files: Tree, folder: Path) -> None:
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            path.write_bytes(content)
        else:
            shutil.copyfile(content, path)
