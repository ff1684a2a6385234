"""One hash for all of the user's that an operator is built from. It is the same in every clone."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from functools import cache

from opkit.read.includes.project import ProjectIncludes
from opkit.read.includes.resolver import Reach


class Fingerprints:
    """A checkout's files do not count: the machine with the device need not have them."""

    def __init__(self, includes: ProjectIncludes) -> None:
        self._includes = includes
        self._of_file = cache(lambda path: hashlib.sha256(includes.files.read(path)).digest())
        self._of_source: dict[str, bytes] = {}

    def of(self, kernel: Reach, host: Iterable[Reach], settings: object) -> str:
        sources = []
        for reach in host:
            source = reach.entries[0]
            if source not in self._of_source:
                self._of_source[source] = b"" if self._includes.is_in_checkout(source) else self._of(reach)
            sources.append(self._of_source[source])
        return _hash([self._of(kernel), *sorted(sources), ascii(settings).encode()]).hex()

    def _of(self, reach: Reach) -> bytes:
        own = (path for path in reach.links if not self._includes.is_in_checkout(path))
        # Two headers must not be able to trade their contents unseen.
        return _hash(sorted(self._of_file(path) + ascii(path.rpartition("/")[2]).encode() for path in own))


def _hash(parts: Iterable[bytes]) -> bytes:
    return hashlib.sha256(b"".join(parts)).digest()
