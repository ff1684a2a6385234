"""Keeping the cache within its size limit."""

from __future__ import annotations

import os
import re
import shutil
import time
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from opkit.actions.cache import OWN_NAME, Cache, release_lock, try_lock
from opkit.model.errors import UsageError

DEFAULT_LIMIT = "10G"
_ABANDONED_SECONDS = 3600


class Usage(NamedTuple):
    results: int
    size: int


def parse_size(text: str) -> int:
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) *(?:([KMGT])I?)?B?", text.strip().upper())
    if not match:
        raise UsageError(f"{text!r} is not a size", "Write it as 500M or 20G.")
    return int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " "))


def size_limit() -> int:
    try:
        return parse_size(os.environ.get("OPKIT_CACHE_SIZE") or DEFAULT_LIMIT)
    except UsageError as error:
        raise UsageError(f"OPKIT_CACHE_SIZE: {error.message}", error.hint) from None


def usage(cache: Cache) -> Usage:
    files, results, notes = (_scan(cache, part) for part in ("files", "results", "notes"))
    return Usage(
        len(results), sum(item.st_size for part in (files, results, notes) for item in part.values())
    )


def prune(cache: Cache, limit: int) -> None:
    """Remove the least recently used results down to `limit` bytes, sparing what running builds use."""
    with cache.lock("prune"):
        spare_from = clear_leftovers(cache)
        files = _scan(cache, "files")
        records = {
            (part, name): item for part in ("results", "notes") for name, item in _scan(cache, part).items()
        }
        held = {record: _digests(cache, *record) for record in records}
        holders = Counter(digest for digests in held.values() for digest in digests)
        size = sum(item.st_size for item in (*files.values(), *records.values()))

        def drop_file(digest: str) -> int:
            unused = digest in files and not holders[digest]
            # Linking a file into a work folder sets its ctime.
            return _remove(cache.place("files", digest), "st_ctime", spare_from) if unused else 0

        # Copies of sources belong to no result, and cost nothing to make again.
        size -= sum(map(drop_file, files))
        for record in sorted(records, key=lambda record: records[record].st_mtime):
            if size <= limit:
                break
            freed = _remove(cache.place(*record), "st_mtime", spare_from)
            if freed:
                holders.subtract(held[record])
                size -= freed + sum(map(drop_file, held[record]))
        cache.count(max(size, 0), restart=True)


def clear_leftovers(cache: Cache) -> float:
    """Remove what killed builds left, and return the time at which the oldest running build began."""
    oldest = float("inf")
    for name in filter(OWN_NAME.fullmatch, os.listdir(cache.place("work"))):
        if not name.startswith("lease-"):
            _remove(cache.place("work", name), "st_ctime", time.time() - _ABANDONED_SECONDS)
            continue
        lock = cache.place("locks", name)
        descriptor = try_lock(lock)
        if descriptor is None:
            with suppress(FileNotFoundError):
                oldest = min(oldest, os.stat(lock).st_mtime)
        else:
            shutil.rmtree(cache.place("work", name), ignore_errors=True)
            release_lock(lock, descriptor)
    return oldest


def _digests(cache: Cache, part: str, name: str) -> set[str]:
    record = cache.read_record(part, name) if part == "results" else None
    return {digest for digest, _ in record[0].values()} if record else set()


def _remove(path: str, clock: str, spare_from: float) -> int:
    """Remove a file unless that one of its times says that it is in use, and return the bytes freed."""
    with suppress(FileNotFoundError):
        status = os.stat(path)
        if getattr(status, clock) < spare_from:
            os.unlink(path)
            return status.st_size
    return 0


def _scan(cache: Cache, part: str) -> dict[str, os.stat_result]:
    found = {}
    for name in filter(OWN_NAME.fullmatch, os.listdir(cache.place(part))):
        with suppress(FileNotFoundError):
            found[name] = os.stat(cache.place(part, name))
    return found
