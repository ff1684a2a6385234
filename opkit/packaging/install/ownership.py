"""Which files of an installed vendor an installer wrote. Only those are ever removed."""

from __future__ import annotations

import json
import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from opkit.model.errors import OpkitError
from opkit.packaging.format import layout
from opkit.packaging.format.files import Tree, content_hash, list_files, read_json
from opkit.packaging.format.manifest import read_manifest
from opkit.packaging.format.verify import is_packaged

# CANN's installer keeps no record, so its files are known by their places.
_DESCRIBES_OPERATORS = re.compile(r"op_impl/((ai|vector)_core/tbe|cpu)/config/.*\.json")
_PLUGIN = re.compile(
    r"framework/\w+/lib[^/]*\.so|custom_fusion_passes/[^/]*\.so|op_impl/ai_core/tbe/op_master_device/lib/.*\.so"
)
_FROM_CANN = re.compile(
    rf"{_DESCRIBES_OPERATORS.pattern}|{_PLUGIN.pattern}|version\.info|{layout.MANIFEST}|{layout.SUPPORTED_OPS}"
    r"|op_(api|proto)/(inc|include)/.*\.h|op_(api|proto)/lib/(.*/)?lib(cust|es)_[^/]*\.so"
    r"|op_impl/(ai|vector)_core/tbe/(kernel/.*\.(o|json)|op_tiling/.*\.so|[^/]*_impl/.*\.(py|c|cc|cpp|h|hpp|inc))"
    r"|op_impl/cpu/aicpu_kernel/impl/[^/]*\.so|scripts/(help\.info|install\.sh|upgrade\.sh)"
)


class Holdings(NamedTuple):
    """By name in the vendor."""

    installed: list[str]
    """As an installer left them."""
    edited: list[str]
    added: list[str]

    @property
    def plugins(self) -> list[str]:
        """What opkit does not build, so that none of its packages replaces it."""
        return list(filter(_PLUGIN.fullmatch, self.installed))


def holdings(folder: Path) -> Holdings:
    files = list_files(folder) if folder.is_dir() else {}
    recorded = _recorded(folder)
    is_from_cann = layout.UNINSTALLER in files or any(map(_DESCRIBES_OPERATORS.fullmatch, files))
    found = Holdings([], [], [])
    for name, path in files.items():
        if recorded is None:
            is_known = is_from_cann and (_FROM_CANN.fullmatch(name) or not is_packaged(name))
            (found.installed if is_known else found.added).append(name)
        elif name == layout.MANIFEST or not is_packaged(name):
            found.installed.append(name)
        elif name not in recorded:
            found.added.append(name)
        else:
            is_same = os.path.isfile(path) and content_hash(path) == recorded[name]
            (found.installed if is_same else found.edited).append(name)
    return found


def receipt(files: Tree) -> dict[str, bytes]:
    """For a package that has no manifest to say what it installed."""
    hashes = {} if layout.MANIFEST in files else {name: content_hash(item) for name, item in files.items()}
    return {layout.RECEIPT: json.dumps(hashes, indent=1).encode()} if hashes else {}


def carry_over(names: list[str], folder: Path, staged: Path) -> None:
    """Gives the files a second name, so that they keep their modes, their owners and any late write."""
    for name in names:
        for parent in reversed(Path(name).parents):
            if not (staged / parent).is_dir():
                (staged / parent).mkdir()
                status = (folder / parent).stat()
                (staged / parent).chmod(status.st_mode | 0o700)
                with suppress(PermissionError):
                    os.chown(staged / parent, status.st_uid, status.st_gid)
        try:
            os.link(folder / name, staged / name, follow_symlinks=False)
        except PermissionError:
            # Some shared folders have no hard links.
            shutil.copy2(folder / name, staged / name, follow_symlinks=False)


def _recorded(folder: Path) -> Mapping[str, str] | None:
    with suppress(OpkitError):
        return read_manifest(folder).files
    with suppress(OpkitError):
        hashes = read_json(folder / layout.RECEIPT)
        return hashes if isinstance(hashes, dict) else None
    return None
