"""Outside code that a project is built from. opkit downloads nothing, so the user says where it is."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from opkit.model import fs
from opkit.model.config import CONFIG_NAME
from opkit.model.errors import UsageError
from opkit.model.targets import Checkout
from opkit.read.text import locate, read_bytes

VARIABLE = "OPKIT_CHECKOUTS"

_SUBMODULE = re.compile(rb"^[ \t]*\[submodule\b[^\]]*\]([^[]*)", re.MULTILINE | re.IGNORECASE)
_SETTING = re.compile(r'^[ \t]*(\w+)[ \t]*=[ \t]*"?(.*?)"?[ \t\r]*$', re.MULTILINE)


class Checkouts:
    def __init__(self, root: Path, named: Mapping[str, Path], include_folders: Sequence[Path] = ()) -> None:
        self._root = root
        self._include_folders = include_folders
        self.named = named

    def find(self, name: str) -> Path | None:
        """The checkout that `opkit.yaml` names, else the one in `OPKIT_CHECKOUTS`."""
        if name in self.named:
            return self.named[name]
        if self._folder and _has_files(self._folder / name):
            return self._folder / name
        return None

    def folder_of(self, checkout: Checkout) -> Path | None:
        """What is checked out in the tree wins over `OPKIT_CHECKOUTS`, as it is the pinned commit."""
        if checkout.name not in self.named and _has_files(checkout.place):
            return checkout.place
        return self.find(checkout.name) or self._included_from(checkout.name)

    def _included_from(self, name: str) -> Path | None:
        """A folder of that name, apart from the project, into which `include_folders` leads."""
        paths = (Path(os.path.normpath(path)) for path in self._include_folders)
        outside = (path for path in paths if not path.is_relative_to(self._root))
        named = (folder for path in outside for folder in (path, *path.parents) if folder.name == name)
        return next((one for one in named if not self._root.is_relative_to(one) and _has_files(one)), None)

    @cached_property
    def repository(self) -> Path | None:
        """The top of the git repository that holds the project."""
        return next(filter(_is_repository, (self._root, *self._root.parents)), None)

    @cached_property
    def submodules(self) -> tuple[Checkout, ...]:
        """`commit` is empty unless `.gitmodules` states it."""
        top = self.repository
        if top is None or not fs.isfile(path := top / ".gitmodules"):
            return ()
        content = read_bytes(path)
        found = []
        for section in _SUBMODULE.finditer(content.removeprefix(b"\xef\xbb\xbf")):
            settings = {key.lower(): value for key, value in _SETTING.findall(os.fsdecode(section[1]))}
            if "path" in settings:
                place = Path(os.path.normpath(top / settings["path"]))
                address, commit = settings.get("url", ""), settings.get("commit", "")
                found.append(
                    Checkout(place.name, place, address, commit, locate(path, content, section.start(1)))
                )
        return tuple(found)

    @cached_property
    def _folder(self) -> Path | None:
        text = fs.variable(VARIABLE)
        if text and not fs.isdir(text):
            hint = f"Name the folder that holds the checkouts, or use checkouts in {CONFIG_NAME}."
            raise UsageError(f"{VARIABLE} names {text}, which is not a folder", hint)
        return Path(os.path.abspath(text)) if text else None


def _is_repository(folder: Path) -> bool:
    return fs.exists(folder / ".gitmodules") or fs.exists(folder / ".git")


def _has_files(folder: Path) -> bool:
    """A submodule that was never initialised is an empty folder."""
    return fs.isdir(folder) and any(name != ".git" for name in fs.listdir(folder))
