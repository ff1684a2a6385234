"""Opening a `.run` of opkit or of makeself, a wheel or a folder, without running any of it."""

from __future__ import annotations

import csv
import io
import lzma
import re
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from opkit.model.diagnostics import display_path
from opkit.model.errors import OpkitError, UsageError
from opkit.model.limits import MAX_INDEX_BYTES
from opkit.packaging.format.contents import find_vendors, is_vendor
from opkit.packaging.format.extraction import Extraction, FileSlice, check_member_count, extract_tar
from opkit.packaging.format.files import stream_hash
from opkit.packaging.format.run_file import RUN_FORMAT, UNHASHED_LINES
from opkit.packaging.format.wheel import record_hash

_MAX_SHELL_HEADER_BYTES = 256 * 1024
_ZIP64_END_BYTES = 98
_IN_VENDOR = re.compile(r"((?:.*/)?vendors/[^/]+)/")
# What the standard library's decoders raise on bad input.
_DECODING_ERRORS = (
    csv.Error,
    EOFError,
    IndexError,
    lzma.LZMAError,
    OSError,
    OverflowError,
    RuntimeError,
    tarfile.TarError,
    ValueError,
    zipfile.BadZipFile,
    zlib.error,
)


class _Range(NamedTuple):
    start: int
    size: int

    def of(self, stream: BinaryIO) -> BinaryIO:
        return io.BufferedReader(FileSlice(stream, self.start, self.size))


@contextmanager
def opened(path: Path) -> Iterator[list[Path]]:
    """The vendor folders of a package, which last as long as the context. A folder is used in place."""
    if path.is_dir():
        yield _require_vendors(path, find_vendors(path))
    else:
        with tempfile.TemporaryDirectory(prefix="opkit-") as folder:
            try:
                yield unpack(path, Path(folder))
            except OpkitError as error:
                # The temporary folder is gone by the time that anyone reads the message.
                error.message = error.message.replace(f"{display_path(Path(folder))}/", f"{path.name}: ")
                raise


def unpack(path: Path, destination: Path) -> list[Path]:
    """Unpack into a new or empty folder, and return the vendor folders."""
    if not path.is_file():
        raise UsageError(f"{display_path(path)} is not a file")
    with path.open("rb") as stream:
        start = stream.read(_MAX_SHELL_HEADER_BYTES)
        try:
            if start.startswith(b"PK"):
                _unpack_wheel(stream, destination)
            else:
                _unpack_run(stream, start, destination)
        except (OpkitError, *_DECODING_ERRORS) as error:
            raise OpkitError(f"cannot unpack {display_path(path)}: {error}") from None
    return _require_vendors(path, sorted(filter(is_vendor, destination.glob("**/vendors/*"))))


def _require_vendors(path: Path, vendors: list[Path]) -> list[Path]:
    if not vendors:
        hint = "Give a .run file, a wheel, or the folder of an installation." if path.is_dir() else ""
        raise OpkitError(f"{display_path(path)} holds no vendor of custom operators", hint)
    return vendors


def _unpack_run(stream: BinaryIO, start: bytes, destination: Path) -> None:
    # Older makeself has no variable for the header's length.
    lines = re.search(rb'^skip="(\d{1,6})"$|offset=`head -n (\d{1,6}) ', start, re.MULTILINE)
    if not start.startswith(b"#!") or not lines:
        raise OpkitError("it is neither a .run nor a wheel")
    offset = _line_offset(start, int(lines[1] or lines[2]))
    file_size = stream.seek(0, io.SEEK_END)
    if version := re.search(rb"^# opkit package, format (\d+)\.", start[:100], re.MULTILINE):
        if int(version[1]) != RUN_FORMAT:
            raise OpkitError("a newer opkit wrote it; upgrade opkit")
        hashed = _line_offset(start, UNHASHED_LINES)
        _check(_Range(hashed, file_size - hashed).of(stream), "sha256", _variable(start[:hashed], "sha256"))
        archives = [_Range(offset, file_size - offset)]
    else:
        archives = _makeself_archives(stream, start[:offset], file_size)

    extraction = Extraction(destination, stream.tell)
    for archive in archives:
        extract_tar(archive.of(stream), extraction)
    extraction.finish()


def _makeself_archives(stream: BinaryIO, header: bytes, file_size: int) -> list[_Range]:
    archives, offset = [], len(header)
    for size in _variable(header, "filesizes").split():
        archives.append(_Range(offset, int(size)))
        offset += int(size)
    if not archives or offset > file_size:
        raise OpkitError("it is cut short")
    for algorithm, variable in (("sha256", "SHA"), ("md5", "MD5")):
        for archive, expected in zip(archives, _variable(header, variable).split()):
            # Makeself writes zeros for a checksum that is switched off.
            if expected.strip("0"):
                _check(archive.of(stream), algorithm, expected)
    return archives


def _line_offset(start: bytes, lines: int) -> int:
    *header, rest = start.split(b"\n", lines)
    if len(header) < lines:
        raise OpkitError("it is cut short")
    return len(start) - len(rest)


def _variable(header: bytes, name: str) -> str:
    match = re.search(rf'^{name}="([0-9a-f ]*)"$'.encode(), header, re.MULTILINE)
    return match[1].decode() if match else ""


def _check(stream: BinaryIO, algorithm: str, expected: str) -> None:
    if stream_hash(stream, algorithm) != expected:
        raise OpkitError("it is damaged or cut short: its checksum does not match")


def _unpack_wheel(stream: BinaryIO, destination: Path) -> None:
    """Only the vendors are unpacked: the rest of a framework's wheel can be far larger."""
    _check_zip_member_count(stream)
    with zipfile.ZipFile(stream) as wheel:
        files = [member for member in wheel.infolist() if not member.filename.endswith("/")]
        members = [member for member in files if _IN_VENDOR.match(member.filename)]
        recorded = {name: digest for name, digest in _record(wheel).items() if _IN_VENDOR.match(name)}
        packed_bytes = min(sum(member.compress_size for member in members), stream.seek(0, io.SEEK_END))
        extraction = Extraction(destination, lambda: packed_bytes)
        for member in members:
            extraction.declare(member.file_size)
        for member in members:
            with wheel.open(member) as content:
                path = extraction.add_file(member.filename, content)
            expected = recorded.pop(member.filename, "").rstrip("=")
            algorithm = expected.partition("=")[0]
            if algorithm not in ("sha256", "sha384", "sha512") or record_hash(path, algorithm) != expected:
                raise OpkitError(f"{member.filename!r} does not match the wheel's RECORD")
    if missing := [name for name, digest in recorded.items() if digest]:
        raise OpkitError(f"it lacks {missing[0]!r}, which its RECORD lists")


def _check_zip_member_count(stream: BinaryIO) -> None:
    """Before zipfile reads the whole directory. Only a zip64 end record can state so many."""
    stream.seek(max(0, stream.seek(0, io.SEEK_END) - _ZIP64_END_BYTES))
    end = stream.read()
    if end.startswith(b"PK\x06\x06"):
        check_member_count(int.from_bytes(end[32:40], "little"))


def _record(wheel: zipfile.ZipFile) -> dict[str, str]:
    for member in wheel.infolist():
        if re.fullmatch(r"[^/]+\.dist-info/RECORD", member.filename) and member.file_size <= MAX_INDEX_BYTES:
            with wheel.open(member) as content:
                rows = csv.reader(content.read(MAX_INDEX_BYTES).decode().splitlines())
            return {row[0]: row[1] for row in rows if len(row) > 1}
    raise OpkitError("it is a zip file but has no wheel's RECORD")
