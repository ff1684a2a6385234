"""A vendor as a Python wheel, which puts itself on CANN's search path when it is imported."""

from __future__ import annotations

import base64
import csv
import io
import re
import shutil
import stat
import time
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

from opkit.model.errors import UsageError
from opkit.model.resources import PACKAGE
from opkit.model.version import VERSION
from opkit.packaging.format.files import Content, Tree, atomic_write, content_hash, content_size, open_content
from opkit.packaging.format.manifest import Manifest
from opkit.packaging.format.package import Package, archive_time

_PUBLIC_VERSION = re.compile(r"[0-9]+(\.[0-9]+)*((a|b|rc)[0-9]+)?(\.post[0-9]+)?(\.dev[0-9]+)?")

_MODULE = '''"""Custom operators for Ascend NPUs: {label}."""

from pathlib import Path

VENDOR_PATH = Path(__file__).resolve().parent / "vendors" / {vendor!r}
COMPUTE_UNITS = {units!r}
'''
_ACTIVATION = """
from ._loader import activate

activate(VENDOR_PATH)
"""


class WheelAddition(NamedTuple):
    """More for the wheel's module."""

    files: Tree
    code: str = ""
    """It runs when the module is imported, once the vendor is on the search path."""
    requirements: Sequence[str] = ()
    label: str = ""
    """For the wheel's version."""


def module_name(vendor: str) -> str:
    """What users install and import."""
    name = re.sub(r"[^a-z0-9]+", "_", f"{vendor.lower()}_ops").lstrip("_")
    return name if name.isidentifier() else f"vendor_{name}"


def check_wheel_version(version: str) -> None:
    if not _PUBLIC_VERSION.fullmatch(version):
        raise UsageError(f"{version!r} is not a wheel's version", "Write it like 1.2.0 or 1.2.0rc1.")


def write_wheel(
    package: Package, folder: Path, version: str = "0.1.0", addition: WheelAddition | None = None
) -> Path:
    addition = addition or WheelAddition({})
    manifest = package.manifest
    if not manifest.kind.is_compiled:
        raise UsageError("a wheel cannot finish a build", "Use --toolchain cann, or write a .run.")
    check_wheel_version(version)
    module = module_name(manifest.vendor)
    # Wheel tags cannot name a chip, so the local part of the version does.
    version += "+" + ".".join(filter(None, [manifest.kind.value, *manifest.units, addition.label])).replace(
        "_", "."
    )
    tag = f"py3-none-linux_{manifest.architecture}"
    info = f"{module}-{version}.dist-info"

    files: dict[str, Content] = {
        f"{module}/vendors/{manifest.vendor}/{name}": package.files[name] for name in sorted(package.files)
    }
    files |= {f"{module}/{name}": content for name, content in _python_files(manifest, addition).items()}
    files[f"{info}/METADATA"] = (
        f"Metadata-Version: 2.1\nName: {module}\nVersion: {version}\n"
        f"Summary: Custom operators for Ascend NPUs: {manifest.label}\nRequires-Python: >=3.8\n"
        + "".join(f"Requires-Dist: {requirement}\n" for requirement in addition.requirements)
    ).encode()
    files[f"{info}/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: opkit {VERSION}\nRoot-Is-Purelib: false\nTag: {tag}\n"
    ).encode()
    files[f"{info}/RECORD"] = _record(files, f"{info}/RECORD")

    path = folder / f"{module}-{version}-{tag}.whl"
    with atomic_write(path) as stream:
        write_zip(files, stream)
    return path


def write_zip(files: Tree, stream: BinaryIO) -> None:
    date = time.gmtime(archive_time())[:6]
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name, date)
            member.compress_type, member.file_size = zipfile.ZIP_DEFLATED, content_size(content)
            member.external_attr = (stat.S_IFREG | 0o644) << 16
            with open_content(content) as source, archive.open(member, "w") as target:
                shutil.copyfileobj(source, target)


def record_hash(content: Content, algorithm: str = "sha256") -> str:
    digest = base64.urlsafe_b64encode(bytes.fromhex(content_hash(content, algorithm)))
    return f"{algorithm}={digest.decode().rstrip('=')}"


def _python_files(manifest: Manifest, addition: WheelAddition) -> Tree:
    module = _MODULE.format(label=manifest.label, vendor=manifest.vendor, units=manifest.units)
    if not manifest.kind.is_for_npu:
        return {"__init__.py": module.encode()}
    return {
        "__init__.py": (module + _ACTIVATION + addition.code).encode(),
        "_loader.py": PACKAGE / "packaging/format/loader.py",
        **addition.files,
    }


def _record(files: Tree, own_name: str) -> bytes:
    rows = [(name, record_hash(content), content_size(content)) for name, content in files.items()]
    record = io.StringIO()
    csv.writer(record, lineterminator="\n").writerows([*rows, (own_name, "", "")])
    return record.getvalue().encode()
