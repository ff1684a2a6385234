"""The identity of the programs that an action runs."""

from __future__ import annotations

import json
import os
import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from opkit.actions.cache import Cache, digest_of
from opkit.actions.reads import Answers, ask, question_of
from opkit.model import fs
from opkit.model.errors import OpkitError

_MACHINE_VARIABLES = (
    *("PATH", "HOME", "USER", "LOGNAME", "LD_LIBRARY_PATH", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"),
    *("PYENV_VERSION", "PYENV_ROOT", "PYTHONHOME", "PYTHONPATH"),
)
_COMPILER_VARIABLES = (
    *("CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX"),
    *("SDKROOT", "DEVELOPER_DIR", "MACOSX_DEPLOYMENT_TARGET"),
)


def machine_environment() -> dict[str, str]:
    """What every command gets from the machine that runs it: enough to start programs, and no more."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name in _MACHINE_VARIABLES or name.startswith("CCACHE_")
    }
    return {**inherited, "LC_ALL": "C", "PYTHONUTF8": "1", "PYTHONHASHSEED": "0"}


@dataclass(frozen=True)
class Tools:
    """Installed programs. Any machine can work out from this record whether it has the same ones."""

    label: str = ""
    files: tuple[str, ...] = ()
    """Absolute paths whose content identifies the programs. A missing one counts as such."""
    folders: tuple[str, ...] = ()
    """Absolute paths of folders, such as installed headers, in which every file counts."""
    probes: tuple[tuple[str, ...], ...] = ()
    """Commands whose output identifies the programs, such as `g++ --version`."""
    environment: Mapping[str, str] = field(default_factory=dict)
    """Variables that the programs get and that can change their results."""
    search_paths: Mapping[str, str] = field(default_factory=dict)
    """Entries that go before the machine's own in variables such as `PATH`."""

    def process_environment(self) -> dict[str, str]:
        environment = {**machine_environment(), **self.environment}
        for name, entries in self.search_paths.items():
            environment[name] = os.pathsep.join(filter(None, (entries, environment.get(name))))
        return environment

    @cached_property
    def reads(self) -> Answers:
        questions = (question_of(fs.Question.CONTENT, path) for path in self.files)
        return {question: ask(question) for question in questions}

    @cached_property
    def identity(self) -> str:
        """Measured once for each record: make a new record to notice an upgrade."""
        facts = [
            self.reads,
            {path: Cache().folder_digest(path) for path in self.folders},
            [self._probe(command) for command in self.probes],
            dict(self.environment),
            dict(self.search_paths),
        ]
        return digest_of(json.dumps(facts, sort_keys=True).encode())

    def _probe(self, command: tuple[str, ...]) -> str:
        try:
            done = subprocess.run(
                command, env=self.process_environment(), stdin=subprocess.DEVNULL, capture_output=True
            )
        except OSError as error:
            return str(error)
        return (done.stdout + done.stderr).hex()

    def __add__(self, other: Tools) -> Tools:
        return Tools(
            " and ".join(filter(None, (self.label, other.label))),
            self.files + other.files,
            self.folders + other.folders,
            self.probes + other.probes,
            {**self.environment, **other.environment},
            {**self.search_paths, **other.search_paths},
        )


NO_TOOLS = Tools()


def find_program(*names: str, hint: str = "") -> str:
    """The absolute path of the first of these names or paths that can be run."""
    if found := next(filter(None, map(which, names)), ""):
        return found
    raise OpkitError(f"cannot find {' or '.join(names)}", hint)


def which(name: str, folders: str | None = None) -> str:
    """The absolute path of a program in a list of folders, by default `PATH`. Empty when there is none."""
    for folder in [""] if "/" in name else (folders or fs.variable("PATH") or os.defpath).split(os.pathsep):
        path = os.path.join(folder, name)
        if fs.isfile(path) and os.access(path, os.X_OK):
            return os.path.abspath(path)
    return ""


def find_compiler(chosen: str = "") -> str:
    """The C++ compiler for this machine: the one chosen, else `CXX` less any ccache, else the usual names."""
    chosen = chosen or re.sub(r"^\S*ccache\s+", "", fs.variable("CXX"))
    names = [chosen] if chosen else ["g++", "c++", "clang++"]
    return find_program(*names, hint="Install a C++17 compiler, or set CXX to the path of one.")


def compiler_tools(compiler: str) -> Tools:
    """The identity of a compiler like GCC or Clang, given by its absolute path."""
    environment = {name: value for name in _COMPILER_VARIABLES if (value := fs.variable(name))}
    return Tools(
        os.path.basename(compiler),
        files=(compiler, *filter(None, map(which, ("as", "ld")))),
        # The file may be only a wrapper.
        probes=((compiler, "--version"),),
        environment=environment,
    )


def eigen_folders() -> tuple[str, ...]:
    """Where Eigen is, if anywhere. Most AI CPU kernels use it, and CANN does not supply it."""
    places = (fs.variable("EIGEN3_INCLUDE_DIR"), "/usr/local/include/eigen3", "/usr/include/eigen3")
    return tuple(map(os.path.abspath, filter(fs.isdir, places)))[:1]
