"""Runs the CMake files of one operator folder, and notes the calls that declare something."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from opkit.model import fs
from opkit.read.cmake.assumed import any_build
from opkit.read.cmake.disk import Disk, is_within
from opkit.read.cmake.interpreter import Flow, Interpreter
from opkit.read.cmake.state import State
from opkit.read.cmake.syntax import Command
from opkit.read.cmake.unknown import MARK, NeedsParents, refusal
from opkit.read.cmake.values import by_keyword
from opkit.read.declaration import CALLS
from opkit.read.discovery import OPERATOR_PARTS, is_operator_folder

DECLARING_PARTS = ("op_host", "op_kernel")
_NEVER_BUILT = frozenset({"tests", "test", "examples"})


class CommandCall(NamedTuple):
    name: str
    arguments: list[str]
    command: Command
    directory: str
    doubt: str


class FolderRun(Interpreter):
    def __init__(self, disk: Disk, state: State, folder: str) -> None:
        super().__init__(disk, state)
        self.folder = folder
        self.calls: list[CommandCall] = []
        self.depends: list[str] = []
        """Each value that `<folder name>_depends` had at the end of a file."""
        self.entered: set[str] = set()
        self.needs_own_files = True
        """Whether the folder's files are read even if nothing adds them."""
        self._is_in_call = False

    def call(self, name: str, arguments: list[str]) -> Flow:
        kind = CALLS.get(name)
        if kind is None:
            return super().call(name, arguments)
        if not (self._is_in_call and kind == "modules"):
            self.calls.append(CommandCall(name, arguments, self.command, self.directory, self.doubt))
        if kind == "generation":
            self._compile_definitions(arguments)
        if kind != "modules" or name not in self.functions:
            return None
        # The tree's own function says which sources the call stands for.
        was_in_call, self._is_in_call = self._is_in_call, True
        try:
            return super().call(name, arguments)
        finally:
            self._is_in_call = was_in_call

    def is_strict(self) -> bool:
        # What a tree's own functions refuse, such as a missing dependency, opkit reports in its own words.
        return not self.doubt and not self._is_in_call

    def add_subdirectory(self, folder: str) -> Flow:
        if MARK in folder and not self._is_in_call:
            raise refusal("the folder of add_subdirectory()", folder, self.command.location)
        if folder in self.entered or not (is_within(self.folder, folder) or self._is_own(folder)):
            return None
        return super().add_subdirectory(folder)

    def iterate(self, loop: Command, bindings: Iterable[dict[str, str]]) -> Flow:
        if self.globbed and _only_adds_folders(loop):
            bindings = self.wanted_rounds(loop, bindings, self.globbed)
        return super().iterate(loop, bindings)

    def wanted_rounds(
        self, loop: Command, bindings: Iterable[dict[str, str]], globbed: dict[str, str]
    ) -> Iterator[dict[str, str]]:
        """Of a loop that adds the folders of a glob, of which a tree may have a thousand."""
        for values in bindings:
            path = globbed.get(next(iter(values.values()), ""), self.folder)
            if is_within(path, self.folder) or is_within(self.folder, path):
                yield values

    def open_directory(self, folder: str) -> None:
        self.entered.add(folder)
        super().open_directory(folder)

    def close_directory(self) -> None:
        self.complete(self.directory)
        super().close_directory()

    def complete(self, directory: str) -> None:
        """Go on to the operator's files that the file of `directory` did not add."""
        name = f"{os.path.basename(self.folder)}_depends"
        values = [scope.get(name) for scope in self.state.scopes[-2:]]
        values += [mark for (_, end), mark in self.state.unknown_names.items() if end.endswith("_DEPENDS")]
        self.depends += filter(None, [*values, self.state.globals.get(("CACHE", "", name))])
        if directory == self.folder:
            following = [f"{directory}/{part}" for part in DECLARING_PARTS]
        elif is_within(self.folder, directory):
            following = [f"{directory}/{self.folder[len(directory) + 1 :].partition('/')[0]}"]
        else:
            return
        for folder in following:
            if folder in self.entered or (folder == self.folder and not self.needs_own_files):
                continue
            if fs.lexists(path := f"{folder}/CMakeLists.txt"):
                self.open_directory(folder)
                self.run_script(self.disk.script(path))
                self.close_directory()
            else:
                self.complete(folder)

    def _is_own(self, folder: str) -> bool:
        if not is_within(folder, self.folder):
            return False
        part = folder[len(self.folder) + 1 :].partition("/")[0]
        if part in OPERATOR_PARTS:
            return True
        is_another = is_operator_folder(f"{self.folder}/{part}") and is_operator_folder(self.folder)
        return part not in _NEVER_BUILT and not is_another

    def _compile_definitions(self, arguments: list[str]) -> None:
        keywords = (
            "SRC",
            "OPS_SRC",
            "COMPILE_OPTIONS",
            "LINK_OPTIONS",
            "OPTIONS",
            "OUT_DIR",
            "PACKAGE",
            "JOBS",
        )
        groups = by_keyword(
            arguments, (*keywords, "PROJECT_NAME", "ACCESS_PREFIX", "ENABLE_SOURCE", "JOIN_OP_DEF")
        )
        from opkit.read.cmake.commands.targets import from_here

        # op_build's library is compiled by a program, so the folder's flags do not reach it.
        self.state.globals["TARGET", "<definitions>", "TYPE"] = "INTERFACE_LIBRARY"
        sources = groups.get("SRC", []) + groups.get("OPS_SRC", [])
        self.state.append(("TARGET", "<definitions>", "SOURCES"), from_here(self, sources))
        self.state.append(("TARGET", "<definitions>", "COMPILE_OPTIONS"), groups.get("COMPILE_OPTIONS", []))


class LoneRun(FolderRun):
    """A folder's files alone, with the variables of those above all unknown. Most need no more."""

    _MARK = "\0" + b"1\x001\x00\x00the files above".hex() + "\1"
    _START = any_build()
    _START.unknown_names["", ""] = _MARK

    def __init__(self, folder: str) -> None:
        super().__init__(Disk(only=folder), self._START.copy(), folder)
        # As if this operator had been asked for.
        for name in ("ASCEND_OP_NAME", "NEED_COMPILE_OPS"):
            self.state.globals["CACHE", "", name] = os.path.basename(folder)
        self.complete(os.path.dirname(folder))

    def unknown(self, cause: str) -> str:
        return self._MARK

    def call_unknown(self, name: str, arguments: list[str]) -> None:
        if name == "skip_aicpu_kernel":
            # Upstream's test of whether the operator has been asked for.
            self.state.scopes[-1].update(SKIP_FLAG="FALSE", SKIP_AICPU_FLAG="FALSE")
        else:
            # It may be a macro of the files above, which can set anything.
            self.state.set(self._MARK, "")

    def include_unknown(self, path: str) -> None:
        raise NeedsParents


def _only_adds_folders(loop: Command) -> bool:
    """Whether the rounds of a loop add folders, and gather nothing for later."""
    pending, adds = list(loop.body), False
    while pending:
        command = pending.pop()
        words = (
            [argument.text for argument in command.arguments]
            if command.name in ("list", "string", "set")
            else []
        )
        is_growing = words[:1] in (["APPEND"], ["PREPEND"], ["INSERT"]) or any(
            f"${{{words[0]}}}" in word for word in words[1:]
        )
        if is_growing or command.name in ("math", "break"):
            return False
        adds = adds or command.name == "add_subdirectory"
        pending += [*command.body, command.otherwise] if command.otherwise else command.body
    return adds
