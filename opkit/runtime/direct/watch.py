"""Telling in microseconds whether a build of this process is still current."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress

from opkit.build.cache import SETTLED_NANOSECONDS
from opkit.runtime.stamps import Stamp, stamp_of


class Watch:
    def __init__(self) -> None:
        self._started = time.time_ns()
        self._stamps: dict[str, Stamp] = {}
        self._unsettled: dict[str, bytes] = {}
        self._links: dict[str, int] = {}
        self._absent: list[str] = []

    def add_stamps(self, paths: Iterable[str]) -> None:
        self._stamps.update((path, stamp_of(path)) for path in paths)

    def add_contents(self, contents: Mapping[str, bytes]) -> None:
        """Files as they were read after this watch began."""
        self.add_stamps(contents)
        self._unsettled = {
            path: data for path, data in contents.items() if not self._settled(path, self._started)
        }

    def add_links(self, folders: Iterable[str]) -> None:
        self._links.update((folder, os.stat(folder).st_ino) for folder in folders)

    def add_absent(self, paths: Iterable[str]) -> None:
        self._absent += (path for path in paths if not os.path.exists(path) or os.path.isfile(path))

    def is_current(self) -> bool:
        with suppress(OSError):
            return (
                all(stamp_of(path) == stamp for path, stamp in self._stamps.items())
                and all(os.stat(folder).st_ino == inode for folder, inode in self._links.items())
                and not any(os.access(path, os.F_OK) for path in self._absent)
                and self._contents_agree()
            )
        return False

    def _contents_agree(self) -> bool:
        """A file that has just been written can change again within the same timestamp."""
        now = time.time_ns()
        for path, content in list(self._unsettled.items()):
            with open(path, "rb", buffering=0) as file:
                if file.readall() != content:
                    return False
            if self._settled(path, now):
                self._unsettled.pop(path, None)
        return True

    def _settled(self, path: str, now: int) -> bool:
        stamp = self._stamps[path]
        return bool(stamp) and now - stamp[-1] > SETTLED_NANOSECONDS
