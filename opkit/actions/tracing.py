"""What a compiler or a linker read outside its folder, and where it looked in vain.

The tools report the files that they read, and not those that they missed. So every name that those files
or the command mention counts as looked for in every folder that is searched.
"""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from opkit.actions.cache import Cache, digest_of
from opkit.actions.graph import Trace
from opkit.actions.reads import UNKNOWN, ask, question_of
from opkit.actions.stamps import Stamp, is_settled, stamp_of
from opkit.actions.tools import Tools
from opkit.model.fs import Question

_HEADERS, _LIBRARIES, _PRINTED = "headers.d", "libraries.d", "printed"
_HEADER_OPTIONS = ("-I", "-isystem", "-iquote", "-idirafter")
_USUAL_HEADERS = ("/usr/local/include", "/usr/include")
_USUAL_LIBRARIES = ("/usr/local/lib64", "/usr/local/lib", "/usr/lib64", "/usr/lib")
_HEADER_NAME = re.compile(
    rb"(?:include(?:_next)?(?:\s|\\\r?\n|/\*[^*]*\*/|\()*"
    # A macro may name a header too, but system headers also have such strings as "/proc/kmsg".
    rb"|define[ \t]+\w+[ \t]+(?!./)|define[ \t]+\w+[ \t]+(?=./[^\n]{0,400}\.(?:h|hpp|inc)\b))"
    rb"([<\"])([^<>\"\n\0]{1,400})[>\"]"
)
_MAKE_WORD = re.compile(r"(?:\\[ #]|[^\s])+")
_NAMED_PATH = re.compile(r"(?:^-[A-Za-z]+|^|[,=@])(/[^,]+)")


class _Mentions(NamedTuple):
    names: frozenset[str]
    quoted: frozenset[str]


class Tracer:
    """For one run of a command. `outer` is the folder around the one that it runs in."""

    def __init__(self, trace: Trace, command: Sequence[str], tools: Tools, cache: Cache, outer: str) -> None:
        self._trace, self._command, self._tools = trace, command, tools
        self._cache, self._outer = cache, outer
        # By the clock of files, which is not that of `time`.
        os.utime(outer)
        self._started = stamp_of(outer)[-1]
        self._searched: list[str] = []
        self._read: set[str] = set()
        self._found: set[str] = set()
        self._answers: dict[str, str] = {}

    def arguments(self) -> list[str]:
        words = ["-MD", "-MF", f"../{_HEADERS}"] if Trace.HEADERS in self._trace else []
        # Before binutils 2.35 there is no such option.
        if Trace.LIBRARIES in self._trace and "--dependency-file" in self._probe("-Wl,--help"):
            words.append(f"-Wl,--dependency-file=../{_LIBRARIES}")
        return words

    def environment(self) -> dict[str, str]:
        """With these, every Clang below the command appends the headers that it reads to one file."""
        if Trace.DEVICE not in self._trace:
            return {}
        return {"CC_PRINT_HEADERS": "1", "CC_PRINT_HEADERS_FILE": f"{self._outer}/{_PRINTED}"}

    def answers(self, inputs: Iterable[str], failed: bool) -> dict[str, str]:
        """After the run."""
        if not self._trace:
            return {}
        named = (path for word in self._command[1:] for path in _NAMED_PATH.findall(word))
        self._read.update(path for path in named if self._is_outside(path) and os.path.isfile(path))
        if self._trace & (Trace.HEADERS | Trace.DEVICE):
            self._trace_headers(inputs, is_reported=not failed and Trace.DEVICE not in self._trace)
        if self._trace & (Trace.LIBRARIES | Trace.DEVICE):
            self._trace_libraries()
        # GCC reports some headers under the name that a link leads to.
        self._read |= {path for path in self._found - self._read if os.path.realpath(path) in self._read}
        for folder in self._searched:
            self._ask(Question.REAL_PATH, folder)
        for kind, paths in ((Question.CONTENT, self._read), (Question.KIND, self._found - self._read)):
            for path in paths:
                question = self._ask(kind, path)
                if not is_settled(stamp_of(path), self._started):
                    self._answers[question] = UNKNOWN
        return self._answers

    def _trace_headers(self, inputs: Iterable[str], is_reported: bool) -> None:
        """Without a report that can be relied on, each header that a mentioned name finds counts as read."""
        environment = self._tools.environment
        folders = self._search(
            *_values(self._command, _HEADER_OPTIONS),
            *(
                part
                for name in ("CPATH", "CPLUS_INCLUDE_PATH")
                for part in environment.get(name, "").split(":")
            ),
            *(self._own_header_folders() if Trace.HEADERS in self._trace else _USUAL_HEADERS),
        )
        words = _MAKE_WORD.findall(self._report(_HEADERS).replace("\\\n", " ").partition(": ")[2])
        reported = {
            *map(_unescaped, words),
            *(line.lstrip(". ") for line in self._report(_PRINTED).split("\n")),
        }
        self._read.update(filter(self._is_outside, reported))
        names = {path[len(top) + 1 :] for path in self._read for top in folders if path.startswith(f"{top}/")}
        names.update(_values(self._command, ("-include", "-imacros")))
        names.update(re.findall(r'=["<]([^"<>/][^"<>]*)[">]', " ".join(self._command)))
        for name in reported.difference(self._read) if is_reported else inputs:
            names |= _mentions(os.path.join(self._outer, "root", name)).names
        followed: set[str] = set()
        while True:
            beside: dict[str, set[str]] = {}
            followed |= self._read
            for path in followed:
                mentions = _mentions(path)
                names |= mentions.names
                beside.setdefault(os.path.dirname(path), set()).update(mentions.quoted)
            beside["/"] = {name[1:] for name in names if name.startswith("/")}
            places = [*((folder, names) for folder in folders), *beside.items()]
            answers: dict[str, str] = {}
            found = {path for folder, wanted in places for path in _look(folder, wanted, answers)}
            if not is_reported:
                # The identity of the tools covers their own folders.
                own = tuple(f"{folder}/" for folder in self._tools.folders)
                real = map(os.path.realpath, filter(os.path.isfile, found))
                self._read.update(path for path in real if not path.startswith(own))
            if self._read <= followed:
                break
        self._answers.update(answers)
        self._found |= found

    def _trace_libraries(self) -> None:
        lines = (line.strip().removesuffix(" \\") for line in self._report(_LIBRARIES).split("\n")[1:])
        # Of the linkers, only some escape the spaces in a path.
        reported = {path for line in lines for path in (line, _unescaped(line)) if self._is_outside(path)}
        reported = set(filter(os.path.isfile, reported))
        names = {os.path.basename(path) for path in reported}
        for name in _values(self._command, ("-l",)):
            names |= {name[1:]} if name.startswith(":") else {f"lib{name}.so", f"lib{name}.a"}
        if not names:
            return
        own = self._probe("-print-search-dirs") if Trace.LIBRARIES in self._trace else ""
        folders = self._search(
            *_values(self._command, ("-L",)),
            *self._tools.environment.get("LIBRARY_PATH", "").split(":"),
            *map(os.path.realpath, filter(None, own.partition("libraries: =")[2].strip().split(":"))),
            *_USUAL_LIBRARIES,
        )
        found = {path for folder in folders for path in _look(folder, names, self._answers)}
        self._found |= found
        self._read |= reported or found

    def _own_header_folders(self) -> list[str]:
        said = self._probe("-E", "-v", "-x", "c++", os.devnull)
        listed = said.partition("search starts here:\n")[2].partition("End of search list")[0]
        missing = re.findall(r'^ignoring nonexistent directory "(.*)"', said, re.MULTILINE)
        return [*(line.strip() for line in listed.split("\n")), *missing]

    def _search(self, *folders: str) -> list[str]:
        outside = [folder.rstrip("/") for folder in dict.fromkeys(folders) if self._is_outside(folder)]
        self._searched += outside
        return outside

    def _is_outside(self, path: str) -> bool:
        return path.startswith("/") and not path.startswith(f"{self._outer}/")

    def _ask(self, kind: Question, path: str) -> str:
        question = question_of(kind, path)
        self._answers[question] = ask(question, self._cache)
        return question

    def _report(self, name: str) -> str:
        with suppress(FileNotFoundError):
            return os.fsdecode(Path(self._outer, name).read_bytes())
        return ""

    def _probe(self, *arguments: str) -> str:
        """What the compiler says of itself."""
        command = (self._command[0], *arguments)
        name = digest_of(ascii((self._tools.identity, command)).encode())
        said: str | None = self._cache.read_record("notes", name)
        if said is None:
            environment = {**self._tools.process_environment(), "TMPDIR": self._outer}
            try:
                done = subprocess.run(
                    command, cwd=self._outer, env=environment, stdin=subprocess.DEVNULL, capture_output=True
                )
            except OSError:
                # The command itself will say so.
                return ""
            said = os.fsdecode(done.stdout + done.stderr)
            if done.returncode >= 0:
                self._cache.write_record("notes", name, said)
        return said


def _look(folder: str, names: Iterable[str], answers: dict[str, str]) -> Iterator[str]:
    """The paths that exist on the way to each name. Each folder on those ways gives one answer."""
    by_first: dict[str, list[str]] = {}
    for name in names:
        first, _, rest = name.partition("/")
        by_first.setdefault(first, []).extend([rest] if rest else [])
    by_first.pop("", None)
    if not by_first:
        return
    is_folder = os.path.isdir(folder)
    question = (
        question_of(Question.FOUND, folder, by_first) if is_folder else question_of(Question.KIND, folder)
    )
    answers[question] = ask(question)
    for first in (*answers[question].split("/"), ".", "..") if is_folder else ():
        if first in by_first:
            path = os.path.join(folder, first)
            if not by_first[first]:
                yield path
            yield from _look(path, by_first[first], answers)


def _mentions(path: str) -> _Mentions:
    stamp = stamp_of(path)
    return (_scan if is_settled(stamp) else _scan.__wrapped__)(path, stamp)


@lru_cache(8192)
def _scan(path: str, stamp: Stamp) -> _Mentions:
    found: Sequence[tuple[bytes, bytes]] = ()
    with suppress(OSError), open(path, "rb") as stream:
        start = stream.read(1024)
        found = () if b"\0" in start else _HEADER_NAME.findall(start + stream.read())
    quoted = (os.fsdecode(name) for mark, name in found if mark == b'"')
    return _Mentions(frozenset(os.fsdecode(name) for _, name in found), frozenset(quoted))


def _values(command: Sequence[str], options: Sequence[str]) -> Iterator[str]:
    """Whether joined to the option or in the next word."""
    words = [part for word in command for part in (word.split(",") if word[:2] == "-W" else [word])]
    for word, following in zip(words, [*words[1:], ""]):
        for option in options:
            if word.startswith(option):
                yield word[len(option) :].strip() or following


def _unescaped(word: str) -> str:
    return re.sub(r"\\([ #])", r"\1", word).replace("$$", "$")
