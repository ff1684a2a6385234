"""Writing a `.run`: a shell header, then a gzipped tar archive."""

from __future__ import annotations

import hashlib
import shlex
import tarfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from opkit.model.errors import OpkitError
from opkit.packaging.format import carried
from opkit.packaging.format.compression import gzip_chunks
from opkit.packaging.format.files import Content, Tree, atomic_write, content_size, open_content, read_blocks
from opkit.packaging.format.package import Package, archive_time, package_name

RUN_FORMAT = 1
UNHASHED_LINES = 3
"""The header's checksum stands on this line and covers all after it."""

_NO_CHECKSUM = "0" * 64
# Small files gain nothing from being links: their text compresses well.
_SMALLEST_LINKED_BYTES = 8 * 1024


def write_run(package: Package, folder: Path, *, entry: str = carried.INSTALLER) -> Path:
    """`entry` is the module that the package runs to install itself."""
    manifest = package.manifest
    root = f"packages/vendors/{manifest.vendor}"
    members: dict[str, Content] = {
        "install.sh": carried.script("launcher.sh", arguments=f'"$here/installer" "$here/{root}"'),
        **{f"installer/{name}": content for name, content in carried.program(entry).items()},
        **{f"{root}/{name}": content for name, content in package.files.items()},
    }
    hashes = {f"{root}/{name}": digest for name, digest in manifest.files.items()}
    header = _header(f"Vendor {manifest.vendor}: {manifest.label}")

    path = folder / package_name(manifest)
    digest = hashlib.sha256(header.split(b"\n", UNHASHED_LINES)[-1])
    with atomic_write(path, mode=0o755) as stream:
        stream.write(header)
        for chunk in gzip_chunks(_tar_chunks(members, hashes)):
            digest.update(chunk)
            stream.write(chunk)
        stream.seek(header.index(_NO_CHECKSUM.encode()))
        stream.write(digest.hexdigest().encode())
    return path


def _header(label: str) -> bytes:
    values = {"format": str(RUN_FORMAT), "sha256": _NO_CHECKSUM, "label": shlex.quote(label)}
    lines = carried.script("header.sh", skip="", **values).count(b"\n")
    return carried.script("header.sh", skip=str(lines), **values)


def _tar_chunks(members: Tree, hashes: Mapping[str, str]) -> Iterator[bytes]:
    """The archive, with equal files stored once: units of one architecture share their kernels."""
    time = archive_time()
    first_with_hash: dict[str, str] = {}
    for name, content in sorted(members.items()):
        member = tarfile.TarInfo(name)
        member.mtime, member.size = time, content_size(content)
        member.mode = 0o755 if name.endswith((".sh", ".so")) else 0o644
        if name in hashes and member.size >= _SMALLEST_LINKED_BYTES:
            first = first_with_hash.setdefault(hashes[name], name)
            if first != name:
                member.type, member.linkname, member.size = tarfile.LNKTYPE, first, 0
        yield member.tobuf(tarfile.GNU_FORMAT, encoding="utf-8")
        if member.isreg():
            with open_content(content) as stream:
                yield from read_blocks(stream)
                if stream.tell() != member.size:
                    raise OpkitError(f"{name} changed while it was being packaged")
            yield bytes(-member.size % tarfile.BLOCKSIZE)
    yield bytes(2 * tarfile.BLOCKSIZE)
