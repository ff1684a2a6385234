"""Gzip on all cores, with a result that does not depend on their number."""

from __future__ import annotations

import os
import struct
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

# CANN's own packages use this level.
LEVEL = 4

_BLOCK_BYTES = 512 * 1024
_WINDOW_BYTES = 32 * 1024
_HEADER_WITHOUT_NAME_OR_TIME = b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
_EMPTY_FINAL_BLOCK = b"\x03\x00"


def gzip_chunks(chunks: Iterable[bytes], threads: int | None = None) -> Iterator[bytes]:
    """One ordinary gzip stream. Each block is deflated alone, primed with the end of the one before."""
    threads = threads or min(os.cpu_count() or 1, 16)
    checksum, size, window = 0, 0, b""
    pending: deque[Future[bytes]] = deque()
    yield _HEADER_WITHOUT_NAME_OR_TIME
    with ThreadPoolExecutor(threads) as pool:
        for block in _blocks(chunks):
            pending.append(pool.submit(_deflate, block, window))
            checksum, size, window = zlib.crc32(block, checksum), size + len(block), block[-_WINDOW_BYTES:]
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
    yield _EMPTY_FINAL_BLOCK + struct.pack("<II", checksum, size % 2**32)


def _blocks(chunks: Iterable[bytes]) -> Iterator[bytes]:
    buffer = bytearray()
    for chunk in chunks:
        buffer += chunk
        while len(buffer) >= _BLOCK_BYTES:
            yield bytes(buffer[:_BLOCK_BYTES])
            del buffer[:_BLOCK_BYTES]
    yield bytes(buffer)


def _deflate(block: bytes, window: bytes) -> bytes:
    compressor = zlib.compressobj(LEVEL, wbits=-zlib.MAX_WBITS, zdict=window)
    return compressor.compress(block) + compressor.flush(zlib.Z_SYNC_FLUSH)
