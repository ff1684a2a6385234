"""Runs commands: blocks, loops, functions, files and folders.

Under an unknown condition every branch runs, each on its own copy of the state, and the copies are merged.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, zip_longest
from typing import NamedTuple

from opkit.model.errors import ReadError
from opkit.model.limits import MAX_CMAKE_DEPTH, MAX_CMAKE_STEPS
from opkit.model.targets import Checkout
from opkit.read.cmake.commands import WITHOUT_EFFECT, handler
from opkit.read.cmake.conditions import Term, Truth, holds
from opkit.read.cmake.disk import BUILD, Disk
from opkit.read.cmake.expansion import expand
from opkit.read.cmake.state import State
from opkit.read.cmake.syntax import Command, Script
from opkit.read.cmake.unknown import MARK, if_present, mark_in, new_mark, shown
from opkit.read.cmake.values import CommandError, by_keyword, integer, split, wrong_arguments

Flow = str | None
"""`return`, `break`, `continue` or `fatal` when a body ends early."""
Replacements = tuple[tuple[str, str], ...]

_INHERITED_PROPERTIES = ("INCLUDE_DIRECTORIES", "COMPILE_DEFINITIONS", "COMPILE_OPTIONS", "LINK_LIBRARIES")
_STEPS_TO_COPY_STATE = 20


class CmakeFunction(NamedTuple):
    definition: Command
    parameters: list[str]
    replacements: Replacements
    """Of the macros that it was defined in."""
    doubt: str
    """A mark, if another definition may be the true one."""


class _Exit(NamedTuple):
    """A branch that left early while another went on. It is merged where the two meet again."""

    flow: str
    state: State
    mark: str


class Interpreter:
    def __init__(self, disk: Disk, state: State) -> None:
        self.disk = disk
        self.state = state
        self.functions: dict[str, CmakeFunction] = {}
        self.replacements: Replacements = ()
        self.checkouts: dict[str, Checkout] = {}
        self.globbed: dict[str, str] = {}
        """The names that the last `file(GLOB RELATIVE)` gave, with their paths."""
        self.command: Command
        """The one that is running."""
        self.flow: Flow = None
        """Set by a handler that ends the body."""
        self._conditions: list[str] = []
        self._exits: list[_Exit] = []
        self._steps = MAX_CMAKE_STEPS
        self._depth = 0

    @property
    def doubt(self) -> str:
        """A mark if it is unknown whether CMake gets here."""
        return self._conditions[-1] if self._conditions else self._exits[-1].mark if self._exits else ""

    @property
    def directory(self) -> str:
        return self.state.text("CMAKE_CURRENT_SOURCE_DIR")

    def spend(self, steps: int) -> None:
        self._steps -= steps
        if self._steps < 0:
            message = f"evaluating this takes more than the limit of {MAX_CMAKE_STEPS:,} steps"
            raise ReadError(self.command.location, message, "Look for a loop that never ends.")

    def unknown(self, cause: str) -> str:
        return new_mark(self.command.location, cause)

    def environment(self, name: str) -> str:
        value = self.state.globals.get(("ENV", "", name))
        return self.unknown(f"the environment variable {name}") if value is None else value

    def has_policy(self, number: str) -> bool:
        return f"<CMP{number}>" in self.state.scopes[-1]

    def has_command(self, name: str) -> Truth:
        if name in self.functions or name in WITHOUT_EFFECT or name in _CONTROL or handler(name):
            return True
        return self.unknown(f"whether there is a command {name}")

    def is_strict(self) -> bool:
        """Whether a call that CMake refuses is an error here. If not, its outputs are unknown."""
        return not self.doubt

    def arguments(self, command: Command) -> list[str]:
        values: list[str] = []
        for argument in command.arguments:
            text = expand(self, argument)
            if argument.is_quoted or (text and ";" not in text):
                values.append(text)
            else:
                values += split(text)
        self._steps -= len(values) // 16
        return values

    def execute(self, body: list[Command]) -> Flow:
        if self._depth >= MAX_CMAKE_DEPTH:
            message = f"blocks, calls and files nest deeper than the limit of {MAX_CMAKE_DEPTH}"
            raise ReadError(self.command.location, message)
        self._depth += 1
        flow = None
        for command in body:
            self.command = command
            self.spend(1)
            try:
                if control := _CONTROL.get(command.name):
                    flow = control(self, command)
                else:
                    flow = self.call(command.name, self.arguments(command))
            except CommandError as error:
                self._fail(command, error)
            if flow:
                break
        self._depth -= 1
        return flow

    def call(self, name: str, arguments: list[str]) -> Flow:
        # A tree may define add_cann_third_party, whose work opkit has to do in its place.
        if name in self.functions and name != "add_cann_third_party":
            function = self.functions[name]
            invoke = partial(self._invoke, function, arguments)
            return self.assume(function.doubt, invoke)
        if run := handler(name):
            run(self, arguments)
            flow, self.flow = self.flow, None
            return flow
        if name.startswith("_") and handler(name[1:]):
            return self._call_replaced(name[1:], arguments)
        if name not in WITHOUT_EFFECT:
            self.call_unknown(name, arguments)
        return None

    def assume(self, doubt: str, action: Callable[[], Flow]) -> Flow:
        """Run something that, if `doubt` is a mark, CMake may not run."""
        return self._either(doubt, action, lambda: None) if doubt else action()

    def call_unknown(self, name: str, arguments: list[str]) -> None:
        self.forget(arguments, self.unknown(f"{name}(), which opkit cannot evaluate"))

    def forget(self, arguments: Iterable[str], mark: str) -> None:
        """Any argument that could name a variable may be an output."""
        for argument in arguments:
            if argument.isidentifier():
                self.state.set(argument, mark)

    def include_unknown(self, path: str) -> None:
        """A file that cannot be read may set any variable."""
        self.state.set(self.unknown(f"the file {path}, which is not at hand"), "")

    def run_script(self, script: Script) -> Flow:
        names = ("CMAKE_CURRENT_LIST_FILE", "CMAKE_CURRENT_LIST_DIR")
        before = [self.state.scopes[-1].get(name) for name in names]
        self.state.scopes[-1].update(zip(names, (script.path, os.path.dirname(script.path)), strict=True))
        flow = self._run_to_return(script.commands, ())
        for name, value in zip(names, before, strict=True):
            self.state.set(name, value)
        return flow

    def add_subdirectory(self, folder: str) -> Flow:
        """`folder` is absolute and normalised, or holds a mark."""
        if MARK in folder or self.disk.is_hidden(folder) or self.disk.is_missing(folder):
            return None
        if not self.disk.test("EXISTS", f"{folder}/CMakeLists.txt"):
            raise CommandError(f"there is no CMakeLists.txt in {folder}")
        self.open_directory(folder)
        flow = self.run_script(self.disk.script(f"{folder}/CMakeLists.txt"))
        self.close_directory()
        return flow

    def open_directory(self, folder: str) -> None:
        parent, properties = self.directory, self.state.globals
        for name in _INHERITED_PROPERTIES:
            if ("DIRECTORY", parent, name) in properties:
                properties["DIRECTORY", folder, name] = properties["DIRECTORY", parent, name]
        below = folder.removeprefix(self.state.scopes[-1].get("CMAKE_SOURCE_DIR", ""))
        self._push({"CMAKE_CURRENT_SOURCE_DIR": folder, "CMAKE_CURRENT_BINARY_DIR": BUILD + below})

    def close_directory(self) -> None:
        self._pop()

    def iterate(self, loop: Command, bindings: Iterable[dict[str, str]]) -> Flow:
        """Run the body once for each set of values of the loop's variables."""
        outer, flow = len(self._exits), None
        for values in bindings:
            self.spend(1)
            if mark := mark_in(*values.values()):
                present = {name: if_present(value) for name, value in values.items()}
                flow = self.assume(mark, partial(self._iteration, loop, present))
            else:
                flow = self._iteration(loop, values)
            if flow:
                break
        return self._meet(outer, flow, "break")

    def _iteration(self, loop: Command, values: dict[str, str]) -> Flow:
        self.state.scopes[-1].update(values)
        outer = len(self._exits)
        return self._meet(outer, self.execute(loop.body), "continue")

    def _fail(self, command: Command, error: CommandError) -> None:
        self.command = command
        if self.is_strict():
            raise ReadError(command.location, shown(str(error))) from None
        mark = self.unknown(f"a call that fails: {error}")
        if command.body:
            # What the block would have set is unknown too.
            clause: Command | None = command
            while clause:
                self.assume(mark, partial(self._iteration, clause, {}))
                clause = clause.otherwise
        else:
            self.forget((argument.text for argument in command.arguments), mark)

    def _call_replaced(self, name: str, arguments: list[str]) -> Flow:
        """A function that replaces one of CMake's commands reaches that with an underscore."""
        functions = self.functions
        self.functions = {other: function for other, function in functions.items() if other != name}
        try:
            return self.call(name, arguments)
        finally:
            self.functions = functions | self.functions

    def _either(self, mark: str, one: Callable[[], Flow], other: Callable[[], Flow]) -> Flow:
        self.spend(_STEPS_TO_COPY_STATE)
        before = self.state.copy()
        self._conditions.append(mark)
        first_flow = one()
        first, self.state = self.state, before
        flow = other()
        self._conditions.pop()
        # A build that succeeds did not take a branch that ends it.
        if first_flow == "fatal":
            return flow
        if flow == "fatal":
            self.state = first
            return first_flow
        if flow == first_flow:
            self.state.merge(first, mark)
            return flow
        if first_flow is None:
            first, self.state, first_flow, flow = self.state, first, flow, None
        self._exits.append(_Exit(first_flow or "", first, mark))
        return flow

    def _meet(self, outer: int, flow: Flow, *ending: str) -> Flow:
        """Where the flows of `ending` arrive: merge the branches that took them since `outer`."""
        if flow in ending:
            flow = None
        if len(self._exits) == outer:
            return flow
        exits, self._exits[outer:] = self._exits[outer:], []
        for left in exits:
            if left.flow not in ending:
                self._exits.append(left)
            elif flow is None:
                self.state.merge(left.state, left.mark)
            else:
                if flow != "fatal":
                    self._exits.append(_Exit(flow, self.state, left.mark))
                self.state, flow = left.state, None
        return flow

    def _run_to_return(self, body: list[Command], replacements: Replacements) -> Flow:
        outer, around = len(self._exits), self.replacements
        self.replacements = replacements
        flow = self._meet(outer, self.execute(body), "return", "break", "continue")
        self.replacements = around
        return flow

    def _push(self, variables: dict[str, str]) -> None:
        self.spend(len(self.state.scopes[-1]) // 256)
        self.state.scopes.append(self.state.scopes[-1] | variables)

    def _pop(self, propagated: Iterable[str] = ()) -> None:
        depth = len(self.state.scopes)
        for state in (self.state, *(left.state for left in self._exits)):
            if len(state.scopes) == depth:
                inner = state.scopes.pop()
                for name in propagated:
                    state.set(name, inner.get(name))

    def _condition(self, command: Command) -> Truth:
        self.command = command
        terms: list[Term] = []
        for argument in command.arguments:
            text = expand(self, argument)
            if argument.is_quoted or MARK in text or (text and ";" not in text):
                terms.append((text, argument.is_quoted))
            else:
                terms += [(item, False) for item in split(text)]
        self.spend(len(terms) ** 2 // 256)
        return holds(self, terms)

    def _if(self, clause: Command | None) -> Flow:
        while clause:
            truth = clause.name == "else" or self._condition(clause)
            if isinstance(truth, str):
                rest = [clause.otherwise] if clause.otherwise else []
                return self._either(truth, partial(self.execute, clause.body), partial(self.execute, rest))
            if truth:
                return self.execute(clause.body)
            clause = clause.otherwise
        return None

    def _while(self, command: Command) -> Flow:
        def rounds() -> Iterator[dict[str, str]]:
            while (truth := self._condition(command)) is True:
                yield {}
            if isinstance(truth, str):
                # The second round spreads what the first made unknown.
                yield from ({"<round>": truth}, {"<round>": truth})

        return self.iterate(command, rounds())

    def _foreach(self, command: Command) -> Flow:
        names, rows = self._loop_values(self.arguments(command))
        before = [self.state.scopes[-1].get(name) for name in names]
        if not self.has_policy("0124"):
            before = [self.state.text(name) for name in names]
        bindings = (dict(zip(names, row, strict=True)) for row in rows)
        if (start := next(bindings, None)) is None:
            return None
        flow = self.iterate(command, chain([start], bindings))
        for name, value in zip(names, before, strict=True):
            self.state.set(name, value)
        return flow

    def _loop_values(self, arguments: list[str]) -> tuple[list[str], Iterable[tuple[str, ...]]]:
        if "IN" in arguments[1:] and arguments[(at := arguments.index("IN", 1)) + 1 :][:1] == ["ZIP_LISTS"]:
            lists = [split(self.state.text(name), keep_empty=True) for name in arguments[at + 2 :]]
            names = arguments[:at] if at > 1 else [f"{arguments[0]}_{index}" for index in range(len(lists))]
            if len(names) != len(lists):
                raise wrong_arguments("foreach")
            if mark := mark_in(*(item for items in lists for item in items)):
                return names, [(mark,) * len(names)] * 2
            return names, zip_longest(*lists, fillvalue="")
        match arguments:
            case [name, "RANGE", *limits] if 1 <= len(limits) <= 3:
                if mark := mark_in(*limits):
                    return [name], [(mark,), (mark,)]
                start, stop, step = [*([0] if len(limits) == 1 else []), *map(integer, limits), 0][:3]
                step = step or (-1 if start > stop else 1)
                if (stop - start) * step < 0:
                    raise wrong_arguments("foreach RANGE")
                return [name], (
                    (str(number),) for number in range(start, stop + (1 if step > 0 else -1), step)
                )
            case [name, "IN", *rest]:
                items, mode = [], ""
                for word in rest:
                    if word in ("LISTS", "ITEMS"):
                        mode = word
                    elif not mode:
                        raise wrong_arguments("foreach IN")
                    elif mode == "ITEMS" or MARK in word:
                        items.append(word)
                    else:
                        items += split(self.state.text(word), keep_empty=True)
                return [name], zip(items)
            case [name, *items]:
                return [name], zip(items)
        raise wrong_arguments("foreach")

    def _block(self, command: Command) -> Flow:
        groups = by_keyword(self.arguments(command), ("SCOPE_FOR", "PROPAGATE"))
        if "VARIABLES" not in groups.get("SCOPE_FOR", ["VARIABLES"]):
            return self.execute(command.body)
        self._push({})
        flow = self.execute(command.body)
        returned = split(self.state.text("<returned>")) if flow == "return" else []
        self._pop([*groups.get("PROPAGATE", ()), *returned, "<returned>"])
        if flow == "return":
            self._propagate(returned)
        return flow

    def _return(self, command: Command) -> Flow:
        names = by_keyword(self.arguments(command), ("PROPAGATE",)).get("PROPAGATE", [])
        if names and self.has_policy("0140"):
            self.state.set("<returned>", ";".join(names))
            self._propagate(names)
        return "return"

    def _propagate(self, names: list[str]) -> None:
        if len(self.state.scopes) > 1:
            for name in names:
                self.state.set(name, self.state.get(name), scope=-2)

    def _define(self, command: Command) -> Flow:
        if not (arguments := self.arguments(command)):
            raise wrong_arguments(command.name)
        name, doubt = arguments[0].lower(), ""
        if name in self.functions and self.functions[name].definition is not command:
            self.functions[f"_{name}"], doubt = self.functions[name], self.doubt
        self.functions[name] = CmakeFunction(command, arguments[1:], self.replacements, doubt)
        return None

    def _invoke(self, function: CmakeFunction, arguments: list[str]) -> Flow:
        if len(arguments) < len(function.parameters):
            raise CommandError(f"{self.command.name}() needs {len(function.parameters)} arguments")
        values = dict(zip(function.parameters, arguments, strict=False))
        values["ARGC"] = mark_in(*arguments) or str(len(arguments))
        values["ARGN"] = ";".join(arguments[len(function.parameters) :])
        values["ARGV"] = ";".join(arguments)
        values.update({f"ARGV{index}": argument for index, argument in enumerate(arguments)})
        definition = function.definition
        if definition.name == "macro":
            around = self.replacements
            self.replacements = (
                *function.replacements,
                *((f"${{{name}}}", text) for name, text in values.items()),
            )
            flow = self.execute(definition.body)
            self.replacements = around
            return flow
        values["CMAKE_CURRENT_FUNCTION"] = definition.arguments[0].text
        values["CMAKE_CURRENT_FUNCTION_LIST_FILE"] = definition.script.path
        values["CMAKE_CURRENT_FUNCTION_LIST_DIR"] = definition.script.path.rpartition("/")[0]
        self._push(values)
        flow = self._run_to_return(definition.body, function.replacements)
        self._pop()
        return flow

    def _language(self, command: Command) -> Flow:
        match arguments := self.arguments(command):
            case ["CALL", name, *rest] if re.fullmatch(r"\w+", name) and name.lower() not in _CONTROL:
                return self.call(name.lower(), rest)
            case ["EVAL", "CODE", *code] if not mark_in(*code):
                script = Script(command.script.path, os.fsencode(" ".join(code)))
                return self._run_to_return(script.commands, ())
        self.call_unknown("cmake_language", arguments)
        return None


_CONTROL: dict[str, Callable[[Interpreter, Command], Flow]] = {
    "if": Interpreter._if,
    "elseif": Interpreter._if,
    "else": Interpreter._if,
    "foreach": Interpreter._foreach,
    "while": Interpreter._while,
    "block": Interpreter._block,
    "function": Interpreter._define,
    "macro": Interpreter._define,
    "return": Interpreter._return,
    "break": lambda *_: "break",
    "continue": lambda *_: "continue",
    "cmake_language": Interpreter._language,
}
