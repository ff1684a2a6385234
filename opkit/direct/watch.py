"""Telling in microseconds whether a build of this process is still current."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress

from opkit.actions.cache import SETTLED_NANOSECONDS
from opkit.call.stamps import Stamp, stamp_of


class Watch:
    def __init__(self) -> None:
        self._started = time.time_ns()
        self._stamps: dict[str, Stamp] = {}
        self._unsettled: dict[str, bytes] = {}
        self._links: dict[str, int] = {}
        self._absent: dict[str, set[str]] = {}
        self._quiet_folders: dict[str, Stamp] = {}

    def add_stamps(self, paths: Iterable[str]) -> None:
        self._stamps.update((path, stamp_of(path)) for path in paths)

    def add_contents(self, contents: Mapping[str, bytes]) -> None:
        """Files as they were read after this watch began."""
        self.add_stamps(contents)
        self._unsettled = {
            path: data
            for path, data in contents.items()
            if not _is_settled(self._stamps[path], self._started)
        }

    def add_links(self, folders: Iterable[str]) -> None:
        self._links.update((folder, os.stat(folder).st_ino) for folder in folders)

    def add_absent(self, paths: Iterable[str]) -> None:
        """Files that must not appear. A look at the nearest folder that exists stands for many of them."""
        for path in paths:
            if os.path.lexists(path) and not os.path.isfile(path):
                self.add_stamps([path])
                continue
            while not os.path.lexists(folder := os.path.dirname(path)):
                path = folder
            self._absent.setdefault(folder, set()).add(path)

    def is_current(self) -> bool:
        with suppress(OSError):
            return (
                all(stamp_of(path) == stamp for path, stamp in self._stamps.items())
                and all(os.stat(folder).st_ino == inode for folder, inode in self._links.items())
                and all(map(self._gained_none, self._absent))
                and self._contents_agree()
            )
        return False

    def _gained_none(self, folder: str) -> bool:
        stamp = stamp_of(folder)
        if stamp != self._quiet_folders.get(folder):
            now = time.time_ns()
            if any(map(os.path.lexists, self._absent[folder])):
                return False
            if _is_settled(stamp, now):
                self._quiet_folders[folder] = stamp
        return True

    def _contents_agree(self) -> bool:
        """A file that has just been written can change again within the same timestamp."""
        now = time.time_ns()
        for path, content in list(self._unsettled.items()):
            with open(path, "rb", buffering=0) as file:
                if file.readall() != content:
                    return False
            if _is_settled(self._stamps[path], now):
                self._unsettled.pop(path, None)
        return True


def _is_settled(stamp: Stamp, now: int) -> bool:
    return bool(stamp) and now - stamp[-1] > SETTLED_NANOSECONDS
