"""The per-user cache: files by the hash of their content, and each action's outputs by the action's key.

Everything appears by a rename, and a file is hashed again before it is used, so a reader never needs a
lock and a damaged cache only costs time.
"""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
import re
import shutil
import threading
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from opkit.actions.stamps import Stamp, is_settled, stamp_of
from opkit.model.errors import OpkitError

_LAYOUT = "v1"
_PARTS = ("files", "results", "notes", "locks", "work")
_LARGE_BYTES = 1024 * 1024
_TAG = "CACHEDIR.TAG"
_TAG_TEXT = "Signature: 8a477f597d28d172789f06886806bc55\n# The build cache of opkit.\n"
OWN_NAME = re.compile(r"[0-9a-f]{64}|[0-9a-f]{32}|lease-[0-9a-f]{12}")
"""Of a file or a work folder that opkit made. Nothing else is ever removed."""
_known_digests: dict[str, tuple[Stamp, str]] = {}


class Blob(NamedTuple):
    digest: str
    size: int


class CacheEntry(NamedTuple):
    """What a successful action left."""

    outputs: dict[str, Blob]
    seconds: float
    log: str
    reads: Mapping[str, str]
    """What its tools found outside its folder. It may be used only while that holds."""


class LostFileError(OpkitError):
    """A cached file is gone or damaged. Running its action again mends that."""


class CancelledError(Exception):
    """The build is stopping."""


def cache_folder() -> Path:
    chosen = os.environ.get("OPKIT_CACHE_DIR")
    base = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return Path(os.path.abspath(os.path.expanduser(chosen or os.path.join(base, "opkit"))))


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def hash_file(path: str | Path) -> Blob:
    digest, size = hashlib.sha256(), 0
    with open(path, "rb", buffering=0) as stream:
        while chunk := stream.read(256 * 1024):
            digest.update(chunk)
            size += len(chunk)
    return Blob(digest.hexdigest(), size)


def file_digest(path: str | Path, cache: Cache | None = None) -> str:
    """The hash of a file outside the cache. That of a large one is kept on disk until the file changes."""
    path, stamp = str(path), stamp_of(path)
    known, digest = _known_digests.get(path, (None, ""))
    if known != stamp:
        settled = is_settled(stamp)
        is_large = os.path.getsize(path) >= _LARGE_BYTES
        digest = (cache or Cache()).noted_digest([path]) if is_large else hash_file(path).digest
        if settled:
            _known_digests[path] = stamp, digest
    return digest


def files_below(folder: str) -> list[str]:
    """Links to folders are followed, and each folder is listed once."""
    paths: list[str] = []
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        place = os.path.realpath(parent)
        folders[:] = [] if place in seen else sorted(folders)
        paths += [] if place in seen else [os.path.join(parent, name) for name in sorted(names)]
        seen.add(place)
    return paths


class Cache:
    # For the life of the process, so that a precompiled header is hashed once for all who use it.
    _verified: dict[str, tuple[int, int, int]] = {}  # noqa: RUF012

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or cache_folder()
        self.root = os.path.join(self.folder, _LAYOUT)
        try:
            os.makedirs(self.root, mode=0o700, exist_ok=True)
            if os.stat(self.root).st_uid != os.geteuid():
                # What is cached gets loaded and run.
                raise PermissionError(0, "it belongs to another user")
            self._claim()
            for part in _PARTS:
                os.makedirs(self.place(part), exist_ok=True)
        except OSError as error:
            raise OpkitError(
                f"cannot use the cache {self.folder}: {error.strerror}",
                "Set OPKIT_CACHE_DIR to a folder of your own.",
            ) from error

    def _claim(self) -> None:
        """Marks the folder as a cache, unless it holds what opkit did not write."""
        tag = Path(self.root, _TAG)
        if tag.exists():
            return
        for name in os.listdir(self.root):
            inside = os.listdir(self.place(name)) if name in _PARTS else []
            foreign = [item for item in inside if item != "prune" and not OWN_NAME.fullmatch(item)]
            if foreign or name not in (*_PARTS, "size", _TAG):
                raise PermissionError(0, f"opkit did not make {os.path.join(self.root, name, *foreign[:1])}")
        tag.write_text(_TAG_TEXT, encoding="ascii")

    def place(self, part: str, name: str = "") -> str:
        return f"{self.root}/{part}/{name}"

    def serve(self, digest: str) -> str:
        """The path of a cached file whose content has been checked."""
        path = self.place("files", digest)
        with suppress(FileNotFoundError):
            status = os.stat(path)
            stamp = (status.st_ino, status.st_size, status.st_mtime_ns)
            if self._verified.get(path) == stamp or hash_file(path).digest == digest:
                self._verified[path] = stamp
                return path
            os.unlink(path)
        raise LostFileError(f"{path} is missing or damaged", "Build again.")

    def holds(self, digest: str) -> bool:
        try:
            return bool(self.serve(digest))
        except LostFileError:
            return False

    def require(self, digests: Iterable[str]) -> None:
        """Every file is looked at, and so every damaged one removed, before the first is reported."""
        lost = [digest for digest in digests if not self.holds(digest)]
        if lost:
            self.serve(lost[0])

    def adopt(self, path: str) -> Blob:
        """Move a file of a work folder into the cache."""
        blob = hash_file(path)
        if not self.holds(blob.digest):
            os.chmod(path, 0o500)
            # An old time shows any later write, however soon it comes.
            os.utime(path, (0, 10**9))
            os.replace(path, self.place("files", blob.digest))
            self.count(blob.size)
        return blob

    def add(self, content: bytes | Path) -> Blob:
        with self._temporary() as path:
            if isinstance(content, bytes):
                Path(path).write_bytes(content)
            else:
                shutil.copyfile(content, path)
            return self.adopt(path)

    def lookup(self, key: str) -> CacheEntry | None:
        """The result of an action, when all its files are there. `serve` checks their content."""
        try:
            outputs, *rest = self.read_record("results", key)
            entry = CacheEntry({name: Blob(*blob) for name, blob in outputs.items()}, *rest)
            if any(
                os.stat(self.place("files", blob.digest)).st_size != blob.size
                for blob in entry.outputs.values()
            ):
                return None
            os.utime(self.place("results", key))
        except (OSError, TypeError):
            return None
        return entry

    def read_record(self, part: str, name: str) -> Any:
        """A JSON record, or None when it is missing or damaged."""
        try:
            with open(self.place(part, name), "rb") as stream:
                checksum, _, text = stream.read().partition(b"\n")
        except OSError:
            return None
        return json.loads(text) if checksum == digest_of(name.encode() + text).encode() else None

    def write_record(self, part: str, name: str, record: object) -> None:
        text = json.dumps(record).encode()
        with self._temporary() as path:
            size = Path(path).write_bytes(digest_of(name.encode() + text).encode() + b"\n" + text)
            os.replace(path, self.place(part, name))
        self.count(size)

    def folder_digest(self, folder: str) -> str:
        """A hash of the names and contents of all files below a folder outside the cache."""
        paths = [path for path in files_below(folder) if "__pycache__" not in path and os.path.isfile(path)]
        return digest_of(json.dumps([paths, self.noted_digest(paths)]).encode())

    def noted_digest(self, paths: list[str]) -> str:
        stamps = list(map(stamp_of, paths))
        name = digest_of(json.dumps([paths, stamps]).encode())
        digest: str | None = self.read_record("notes", name)
        if digest is None:
            settled = all(map(is_settled, stamps))
            digests = [hash_file(path).digest for path in paths]
            digest = digests[0] if len(digests) == 1 else digest_of("".join(digests).encode())
            if settled:
                self.write_record("notes", name, digest)
        return digest

    def count(self, added: int = 0, *, restart: bool = False) -> int:
        """Keep a running total of the cache's bytes, which spares each build a scan."""
        descriptor = os.open(f"{self.root}/size", os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            total = added + (0 if restart else int.from_bytes(os.read(descriptor, 7), "little"))
            os.pwrite(descriptor, total.to_bytes(8, "little"), 0)
            return total
        finally:
            os.close(descriptor)

    @contextmanager
    def lock(self, name: str, stop: threading.Event | None = None) -> Iterator[None]:
        """Exclude other threads and processes. The system frees the lock of a process that is killed."""
        path = self.place("locks", name)
        while (descriptor := try_lock(path)) is None:
            if (stop or threading.Event()).wait(0.02):
                raise CancelledError
        try:
            yield
        finally:
            release_lock(path, descriptor)

    @contextmanager
    def lease(self) -> Iterator[str]:
        """A work folder. While it is held, pruning spares all that has been used since it was taken."""
        name = f"lease-{uuid.uuid4().hex[:12]}"
        with self.lock(name):
            folder = self.place("work", name)
            os.mkdir(folder)
            try:
                yield folder
            finally:
                shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def _temporary(self) -> Iterator[str]:
        path = self.place("work", uuid.uuid4().hex)
        try:
            yield path
        finally:
            with suppress(FileNotFoundError):
                os.unlink(path)


def try_lock(path: str) -> int | None:
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # The last holder removes the file, and a lock on a removed file excludes nobody.
        if os.path.samestat(os.fstat(descriptor), os.stat(path)):
            return descriptor
    except (BlockingIOError, FileNotFoundError):
        pass
    os.close(descriptor)
    return None


def release_lock(path: str, descriptor: int) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)
    os.close(descriptor)
