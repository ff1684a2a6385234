"""A CMake project is configured: its shared files run once, and each operator's when asked for."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from opkit.model import fs
from opkit.model.errors import ReadError
from opkit.model.targets import TOOLKIT
from opkit.read.cmake.assumed import OF_THE_MACHINE
from opkit.read.cmake.disk import Disk, is_within
from opkit.read.cmake.folder_run import FolderRun
from opkit.read.cmake.interpreter import Flow, Interpreter, Replacements
from opkit.read.cmake.state import Key, State
from opkit.read.cmake.syntax import Command
from opkit.read.cmake.unknown import MARK, new_mark
from opkit.read.cmake.values import CommandError, split
from opkit.read.discovery import OPERATOR_PARTS, is_operator_folder

_SHARED_FOLDERS = frozenset({"common", "utils", "third_party", "cmake"})
# Upstream makes the target of a role when the first operator needs it.
_MAKES_TARGET = re.compile(r"add_(ops?_?base|infer|tiling|opapi|graph_plugin|op_graph|aicpu_kernel)_modules")


class _Visit(NamedTuple):
    """A place at which the shared files would have turned to an operator folder."""

    state: State
    command: Command
    replacements: Replacements
    doubt: str
    subject: str | dict[str, str]
    """The folder of `add_subdirectory`, or the values for one round of a loop."""


class Build(FolderRun):
    """The run of the shared files. A flat project's are its operators' too."""

    def __init__(self, disk: Disk, state: State, top: str) -> None:
        super().__init__(disk, state, top)
        self._visits: dict[str, list[_Visit]] = {}
        self._ends: dict[str, State] = {}
        self._is_operator: dict[str, bool] = {}
        self._has_targets = False
        if fs.lexists(path := f"{top}/CMakeLists.txt"):
            script = disk.script(path)
            if split(f"{top};{top}") != [top, top]:
                message = "CMake's lists cannot hold this folder's path, which has a ; or a lone [ or ]"
                raise ReadError(script.locate(0), message, "Rename the folder.")
            for name in OF_THE_MACHINE.split():
                state.set(name, new_mark(script.locate(0), f"{name}, which differs between machines"))
        # Nothing is above the top, so it has no scope of its own.
        self.open_directory(top)
        del state.scopes[0]
        if fs.lexists(path):
            self.run_script(disk.script(path))
        self._make_targets()
        self.complete(top)
        self._ends[top] = self.state

    def operator_folder(self, path: str) -> str:
        """The one below the top that holds a path. Empty for what all operators share."""
        if not is_within(path, self.folder) or any(is_within(path, place) for place in self.disk.places):
            return ""
        parts = path[len(self.folder) + 1 :].split("/")
        if parts[0] in _SHARED_FOLDERS:
            return ""
        end = next((index for index, part in enumerate(parts) if part in OPERATOR_PARTS), len(parts))
        for length in range(end, 0, -1):
            folder = "/".join([self.folder, *parts[:length]])
            if folder not in self._is_operator:
                self._is_operator[folder] = is_operator_folder(folder)
            if self._is_operator[folder]:
                return folder
        return ""

    def adds(self, folder: str) -> bool:
        """Whether the shared files turn to an operator folder's own."""
        return folder == self.folder or folder in self._visits

    def run_folder(self, folder: str, *, needs_own_files: bool = True) -> tuple[FolderRun, dict[Key, str]]:
        """The run, and the properties that it changed."""
        if folder == self.folder:
            return self, {}
        above = folder
        while above not in self._ends:
            above = os.path.dirname(above)
        visits = self._visits.get(folder, [])
        start = visits[0].state if visits else self._ends[above]
        run = FolderRun(self.disk, start.copy(), folder)
        run.functions, run.entered = self.functions.copy(), self.entered.copy()
        run.needs_own_files = needs_own_files
        for visit in visits:
            run.state.scopes = [scope.copy() for scope in visit.state.scopes]
            run.command, run.replacements = visit.command, visit.replacements
            run.assume(visit.doubt, partial(_replay, run, visit))
        reached = run.state.globals.copy() if len(run.entered) > len(self.entered) else None
        run.replacements = ()
        run.complete(above if reached is None else os.path.dirname(folder))
        properties = run.state.globals if reached is None else reached
        return run, {
            key: value
            for key, value in properties.items()
            if value is not start.globals.get(key) and key[0] != "CACHE"
        }

    def is_strict(self) -> bool:
        # With no operator added, the shared files may well find fault with the build.
        return (
            self.directory.removeprefix(f"{self.folder}/").partition("/")[0] in OPERATOR_PARTS
            and super().is_strict()
        )

    def include_unknown(self, path: str) -> None:
        # CANN's own files, and those that a tree downloads, are taken to leave the tree's variables alone.
        if path.startswith((MARK, self.folder)) and TOOLKIT not in path and not self.disk.is_missing(path):
            self.state.unknown_names["", ""] = self.unknown(f"the file {path}, which is not at hand")

    def add_subdirectory(self, folder: str) -> Flow:
        if MARK in folder or folder in self.entered or not is_within(folder, self.folder):
            return None
        if operator := self.operator_folder(folder):
            command = self.command
            self._make_targets()
            visit = _Visit(self.state.copy(), command, self.replacements, self.doubt, folder)
            self._visits.setdefault(operator, []).append(visit)
            return None
        return (
            None
            if os.path.basename(folder) in ("tests", "test")
            else Interpreter.add_subdirectory(self, folder)
        )

    def close_directory(self) -> None:
        self._ends[self.directory] = self.state.copy()
        super().close_directory()

    def wanted_rounds(
        self, loop: Command, bindings: Iterable[dict[str, str]], globbed: dict[str, str]
    ) -> Iterator[dict[str, str]]:
        """Those for operator folders are put off."""
        state = None
        for values in bindings:
            path = globbed.get(next(iter(values.values()), ""), "")
            if path and self.operator_folder(path) == path:
                self._make_targets()
                state = state or self.state.copy()
                self._visits.setdefault(path, []).append(
                    _Visit(state, loop, self.replacements, self.doubt, values)
                )
            else:
                state = None
                yield values

    def _make_targets(self) -> None:
        if not self._has_targets:
            self._has_targets = True
            for name, function in list(self.functions.items()):
                if _MAKES_TARGET.fullmatch(name) and not function.parameters:
                    self.call(name, [])


def _replay(run: FolderRun, visit: _Visit) -> Flow:
    try:
        if isinstance(visit.subject, str):
            run.add_subdirectory(visit.subject)
        else:
            run.iterate(visit.command, [visit.subject])
    except CommandError:
        # The folder has no CMakeLists.txt, so it adds nothing.
        pass
    return None
