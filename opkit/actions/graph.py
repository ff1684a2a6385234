"""Actions: commands with declared inputs and outputs.

A command runs in an empty folder that holds its inputs under their logical names, and sees only the
environment that it declares. Its key covers those. What a compiler reads elsewhere on the machine is traced.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Flag
from graphlib import TopologicalSorter
from pathlib import Path
from typing import NamedTuple, Union

from opkit.actions.tools import NO_TOOLS, Tools

# No file name or option holds a NUL, so users' text is never taken for a placeholder.
WORK = "\0work\0"
"""In a command or an environment value, the absolute path of the folder in which the command runs."""
PYTHON = "\0python\0"
"""In a command, the interpreter that runs opkit on the machine that runs the command."""
THREADS = "\0threads\0"
"""In `tuning`, how many cores the command may use: more than one when other slots are idle."""
THREADS_OR_ZERO = "\0several\0"
"""The same, but 0 in place of 1."""


class Trace(Flag):
    """How to learn what a command reads outside its folder."""

    NOTHING = 0
    HEADERS = 1
    """It is a compiler that takes `-MD`."""
    LIBRARIES = 2
    """It is a compiler that links."""
    DEVICE = 4
    """It runs CANN's compiler several times, so that no one report has all that was read."""


class Output(NamedTuple):
    """A file that another action writes, or all files below a folder when the name ends in `/`."""

    action: Action
    name: str


class Edited(bytes):
    """A user's file with changes that move no line."""

    origin: Path


Input = Union[Path, bytes, Output]


@dataclass(frozen=True, eq=False, repr=False)
class Action:
    name: str
    """What users read, such as `compile add_tiling.cpp`. It also finds the action's last run."""
    command: Sequence[str]
    inputs: Mapping[str, Input]
    """By relative path. An `Output` that is a folder goes under a name that ends in `/`."""
    outputs: Sequence[str]
    """Files that must exist afterwards. A name that ends in `/` takes all files below that folder."""
    tools: Tools = NO_TOOLS
    environment: Mapping[str, str] = field(default_factory=dict)
    tuning: Mapping[str, str] = field(default_factory=dict)
    """Variables that change how fast the command is and never its result. They are not in the key."""
    launcher: Sequence[str] = ()
    """A program such as ccache that goes before the command. It is not in the key."""
    check: Callable[[Mapping[str, Path]], None] | None = None
    """Gets the outputs before they are cached, and raises `OpkitError` to fail the action."""
    kind: str = ""
    """`kernel` for what the report of the slowest kernels lists."""
    cost: float = 1.0
    """The expected seconds, used until a run has been timed."""
    links: Mapping[str, str] = field(default_factory=dict)
    """Symbolic links to parts of its tools, by relative path."""
    nothing_to_do: str = ""
    """A command that fails with this text in its log counts as done, with no outputs."""
    trace: Trace = Trace.NOTHING
    inner_options: Sequence[str] = ()
    """Those that it passes on to a compiler, and that its own command line does not show."""

    def __repr__(self) -> str:
        return f"<Action {self.name}>"

    def output(self, name: str = "") -> Output:
        """One of its outputs, by default the first, as an input of another action."""
        return Output(self, name or self.outputs[0])

    @property
    def sources(self) -> dict[str, Path]:
        """Where the inputs are that users know as files."""
        files = {
            name: item.origin if isinstance(item, Edited) else item for name, item in self.inputs.items()
        }
        return {name: file for name, file in files.items() if isinstance(file, Path)}

    @property
    def needs(self) -> list[Action]:
        return list(dict.fromkeys(item.action for item in self.inputs.values() if isinstance(item, Output)))


def graph_of(targets: Iterable[Action]) -> dict[Action, list[Action]]:
    """The targets and all that they need, each with the actions that it needs directly."""
    graph: dict[Action, list[Action]] = {}
    pending = list(targets)[::-1]
    while pending:
        action = pending.pop()
        if action not in graph:
            graph[action] = action.needs
            pending += graph[action]
    return graph


def in_order(targets: Iterable[Action]) -> list[Action]:
    """The targets and all that they need, each after what it needs."""
    return list(TopologicalSorter(graph_of(targets)).static_order())


def expand(text: str, work: str, python: str) -> str:
    return text.replace(WORK, work).replace(PYTHON, python)


def expand_threads(text: str, threads: int) -> str:
    return text.replace(THREADS, str(threads)).replace(THREADS_OR_ZERO, str(threads if threads > 1 else 0))
