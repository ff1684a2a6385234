"""What an extension adds to a vendor's wheel."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from opkit.extension.building import Frameworks
from opkit.extension.wheel_loader import EXTENSION
from opkit.model.resources import PACKAGE
from opkit.packaging.format import layout
from opkit.packaging.format.files import Content, content_hash
from opkit.packaging.format.package import Package
from opkit.packaging.format.wheel import WheelAddition

_LOADING = """
from ._torch_loader import load

load(VENDOR_PATH, {manifest!r}, {digest!r}, {versions!r})
"""


def wheel_addition(
    package: Package, extension: Path, kernels: Sequence[Path], frameworks: Frameworks
) -> WheelAddition:
    versions = {name: item.version for name, item in frameworks._asdict().items()}
    digest = content_hash(package.files[layout.MANIFEST])
    files: dict[str, Content] = {path.name: path for path in kernels}
    files |= {EXTENSION: extension, "_torch_loader.py": PACKAGE / "extension/wheel_loader.py"}
    code = _LOADING.format(manifest=layout.MANIFEST, digest=digest, versions=versions)
    requirements = [f"{name}=={version.partition('+')[0]}" for name, version in versions.items()]
    return WheelAddition(files, code, requirements, f"torch{versions['torch'].partition('+')[0]}")
