"""Writing the members of an untrusted archive below one folder, within limits."""

from __future__ import annotations

import io
import os
import posixpath
import shutil
import tarfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, BinaryIO

from opkit.model.errors import OpkitError
from opkit.model.limits import (
    FREE_EXPANSION_BYTES,
    MAX_ARCHIVE_BYTES,
    MAX_ARCHIVE_MEMBERS,
    MAX_COMPRESSION_RATIO,
)
from opkit.packaging.format.files import check_member_name, read_blocks

# Creating a file takes about as long as writing this much.
_MEMBER_COST_BYTES = 16 * 1024
_MAX_TAR_HEADER_BYTES = 16 * 1024
_MAX_LINK_CHAIN = 8


def check_member_count(count: int) -> None:
    if count > MAX_ARCHIVE_MEMBERS:
        raise OpkitError(f"it has more than {MAX_ARCHIVE_MEMBERS} members")


class Extraction:
    """Makes only folders and regular files, so no later member can be led outside through a link."""

    def __init__(self, destination: Path, packed_bytes: Callable[[], int]) -> None:
        """`packed_bytes` says how much of the archive has been read so far."""
        destination.mkdir(parents=True, exist_ok=True)
        self._destination = destination
        self._packed_bytes = packed_bytes
        self._files: set[str] = set()
        self._links: dict[str, str] = {}
        self._members = self._declared_bytes = self._work_bytes = 0

    def declare(self, size: int) -> None:
        """Count a member before any of it is read."""
        self._members += 1
        self._declared_bytes += size
        check_member_count(self._members)
        if size < 0 or self._declared_bytes > MAX_ARCHIVE_BYTES:
            raise OpkitError(f"it unpacks to more than {MAX_ARCHIVE_BYTES >> 30} GiB")
        self.spend(_MEMBER_COST_BYTES)

    def spend(self, size: int) -> None:
        self._work_bytes += size
        if self._work_bytes > FREE_EXPANSION_BYTES + MAX_COMPRESSION_RATIO * self._packed_bytes():
            raise OpkitError(f"it expands more than {MAX_COMPRESSION_RATIO} times")

    def add_folder(self, name: str) -> None:
        if name not in ("", "."):
            check_member_name(name)
            (self._destination / name).mkdir(parents=True, exist_ok=True)

    def add_file(self, name: str, content: IO[bytes]) -> Path:
        path = self._new_path(name)
        with path.open("xb") as stream:
            for block in read_blocks(content):
                self.spend(len(block))
                stream.write(block)
        return path

    def add_link(self, name: str, target: str) -> None:
        check_member_name(name)
        self._links[name] = posixpath.normpath(target)

    def finish(self) -> None:
        """Give each link the content of its target."""
        for name, target in self._links.items():
            for _ in range(_MAX_LINK_CHAIN):
                target = self._links.get(target, target)
            if target not in self._files:
                raise OpkitError(f"the link {name!r} does not lead to a file of the package")
            source, path = self._destination / target, self._new_path(name)
            self.declare(source.stat().st_size)
            try:
                os.link(source, path)
            except PermissionError:
                # Some shared folders have no hard links.
                shutil.copyfile(source, path)

    def _new_path(self, name: str) -> Path:
        check_member_name(name)
        if name in self._files:
            raise OpkitError(f"it holds {name!r} twice")
        self._files.add(name)
        self.add_folder(posixpath.dirname(name))
        return self._destination / name


class FileSlice(io.RawIOBase):
    """A range of a file's bytes, as a file."""

    def __init__(self, stream: BinaryIO, start: int, size: int) -> None:
        self._stream, self._start, self._size, self._position = stream, start, size, 0

    def readinto(self, buffer: Any) -> int:
        self._stream.seek(self._start + self._position)
        data = self._stream.read(max(0, min(len(buffer), self._size - self._position)))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True


class _BoundedMember(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        """The hook that tarfile offers subclasses. It would read a long name of any size into memory."""
        if self.type == tarfile.GNUTYPE_SPARSE:
            raise OpkitError("it holds a sparse file")
        if self.type == tarfile.XGLTYPE:
            archive.pax_headers = {}
        if not self.isreg() and not 0 <= self.size <= _MAX_TAR_HEADER_BYTES:
            raise OpkitError("it has an oversized tar header")
        return super()._proc_member(archive)  # type: ignore[misc]


def extract_tar(stream: BinaryIO, extraction: Extraction) -> None:
    with tarfile.open(fileobj=stream, tarinfo=_BoundedMember, encoding="utf-8") as archive:
        for member in archive:
            extraction.declare(member.size)
            name = member.name.removeprefix("./")
            if member.isdir():
                extraction.add_folder(name)
            elif member.issym():
                extraction.add_link(name, posixpath.join(posixpath.dirname(name), member.linkname))
            elif member.islnk():
                extraction.add_link(name, member.linkname)
            elif member.isreg() and not member.issparse() and (content := archive.extractfile(member)):
                extraction.add_file(name, content)
            else:
                raise OpkitError(f"{name!r} is neither a file, a folder nor a link")
        # The decompressor checks its own checksum only at the end of the stream.
        assert archive.fileobj is not None
        while block := archive.fileobj.read(_MEMBER_COST_BYTES):
            extraction.spend(len(block))
