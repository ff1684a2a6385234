"""Reading, hashing and writing the files of a package."""

from __future__ import annotations

import hashlib
import io
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, BinaryIO, Union

from opkit.model.diagnostics import display_path
from opkit.model.errors import OpkitError
from opkit.model.limits import MAX_FOLDER_DEPTH, MAX_INDEX_BYTES, MAX_INDEX_VALUES

Content = Union[Path, bytes]
Tree = Mapping[str, Content]

BLOCK_BYTES = 1024 * 1024


def open_content(content: Content) -> BinaryIO:
    return io.BytesIO(content) if isinstance(content, bytes) else content.open("rb")


def content_size(content: Content) -> int:
    return len(content) if isinstance(content, bytes) else content.stat().st_size


def read_blocks(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: stream.read(BLOCK_BYTES), b"")


def content_hash(content: Content, algorithm: str = "sha256") -> str:
    with open_content(content) as stream:
        return stream_hash(stream, algorithm)


def stream_hash(stream: BinaryIO, algorithm: str) -> str:
    digest = hashlib.new(algorithm, usedforsecurity=False)
    for block in read_blocks(stream):
        digest.update(block)
    return digest.hexdigest()


def check_member_name(name: str) -> None:
    """Refuse a name that could lead out of the folder in which it is written."""
    parts = name.split("/")
    if "\0" in name or not {"", ".", ".."}.isdisjoint(parts):
        raise OpkitError(f"a package cannot hold a file named {name[:200]!r}")
    # A project's deepest file lies a few folders further down in a package.
    if len(parts) > 2 * MAX_FOLDER_DEPTH:
        raise OpkitError(f"{name[:200]!r} lies more than {2 * MAX_FOLDER_DEPTH} folders deep")


def list_files(folder: Path) -> dict[str, Path]:
    """All below a folder that is not a folder itself, by relative name. Links are listed, not followed."""
    found = {}
    pending = [("", folder)]
    while pending:
        prefix, current = pending.pop()
        with os.scandir(current) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    pending.append((f"{prefix}{entry.name}/", current / entry.name))
                else:
                    found[prefix + entry.name] = current / entry.name
    return dict(sorted(found.items()))


@contextmanager
def atomic_write(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """A file that appears under its name only when it is whole. The umask applies to `mode`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name[:50]}.{os.urandom(8).hex()}.partial")
    try:
        with open(os.open(partial, os.O_RDWR | os.O_CREAT | os.O_EXCL, mode), "w+b") as stream:
            yield stream
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def read_small(path: Path) -> bytes:
    if not path.is_file():
        raise OpkitError(f"{display_path(path)} is missing")
    if path.stat().st_size > MAX_INDEX_BYTES:
        raise OpkitError(f"{display_path(path)} is larger than the limit of {MAX_INDEX_BYTES >> 20} MiB")
    return path.read_bytes()


def read_settings(path: Path) -> dict[str, str]:
    """The `name=value` lines of one of CANN's `.info` files. A missing file has none."""
    lines = read_small(path).decode("utf-8-sig", "replace").splitlines() if os.path.isfile(path) else []
    pairs = (line.partition("=") for line in lines)
    return {name.strip(): value.strip().strip('"') for name, equals, value in pairs if equals}


def read_json(path: Path) -> Any:
    data = read_small(path)
    # Three bytes of JSON can take seventy in memory.
    if sum(map(data.count, b",[{")) > MAX_INDEX_VALUES:
        raise OpkitError(f"{display_path(path)} has more than the limit of {MAX_INDEX_VALUES} values")
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise OpkitError(f"{display_path(path)} is not valid JSON: {error}") from None


@contextmanager
def expecting(path: Path, what: str) -> Iterator[None]:
    """Turn a surprise in the shape of a JSON document into an error that names the file."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        detail = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise OpkitError(f"{display_path(path)} is not {what}: {detail}") from None


def text(value: object) -> str:
    """A JSON value that has to be a string."""
    if not isinstance(value, str):
        raise TypeError(f"expected a string, found {type(value).__name__}")
    return value


def texts(values: object) -> tuple[str, ...]:
    if not isinstance(values, list):
        raise TypeError(f"expected a list, found {type(values).__name__}")
    return tuple(map(text, values))
