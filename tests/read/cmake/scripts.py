"""Random CMake scripts, and what opkit and `cmake -P` make of them.

python -m tests.read.cmake.scripts COUNT compares that many.
"""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from opkit.model.errors import ReadError
from opkit.read.cmake.disk import Disk
from opkit.read.cmake.interpreter import Interpreter
from opkit.read.cmake.state import State
from opkit.read.cmake.syntax import Script
from opkit.read.cmake.unknown import MARK

NAMES = ("A", "B", "C", "D")
SHOWN = (*NAMES, "CMAKE_MATCH_1", "P_ONE", "P_MANY", "P_FLAG", "P_UNPARSED_ARGUMENTS")
WORDS = (
    *NAMES,
    *("a", "b", "ab", "abc", "0", "1", "2", "10", "-1", "1.5", "2.10.1", "0x10", "1e2", "00", "3x"),
    *("ON", "off", "yes", "x-NOTFOUND", "IGNORE", "a;b", "b;;a", "a\\;b", "[a;b]", "a\\ b", "算子"),
    *("a/b.c.d", "/a/../b/", ".x", "ONE", "MANY", "FLAG", "\\${A}", "a\\tb", "$", "$<a>"),
)
PATTERNS = (
    *("a", "^a", "b$", "(a|b)+", "^(a*)(b?)", "[0-9]+", "([^;]+);", "(.)\\\\.(.)", "a.c", "[a-c]"),
    *("(a|ab)(c|bc)?", "^(.+)/", "[]a-]", "(a)|(b)", "\\\\d", "."),
)
COMPARISONS = [
    kind + order
    for kind in ("", "STR", "VERSION_")
    for order in ("LESS", "GREATER", "EQUAL", "LESS_EQUAL", "GREATER_EQUAL")
]
PATH_PARTS = ("DIRECTORY", "NAME", "EXT", "NAME_WE", "LAST_EXT", "NAME_WLE", "ABSOLUTE BASE_DIR /q/r")
COMMANDS = """
    set({n} {v})|set({n} {v})|set({n} {v} {v} {v})|set({n})|unset({n})|set({n} {v} PARENT_SCOPE)
    set({n} {q} CACHE STRING "")|set({n} {q} CACHE STRING "" FORCE)|unset({n} CACHE)|option({n} "" {q})
    list(APPEND {n} {v} {v})|list(PREPEND {n} {v})|list(LENGTH {n} {n})|list(FIND {n} {q} {n})
    list(JOIN {n} {q} {n})|list(REMOVE_ITEM {n} {q})|list(REMOVE_DUPLICATES {n})|list(REVERSE {n})
    list(SORT {n})|list(SORT {n} COMPARE NATURAL ORDER DESCENDING)|list(POP_BACK {n} {n})|list(POP_FRONT {n})
    list(FILTER {n} INCLUDE REGEX {r})|list(FILTER {n} EXCLUDE REGEX {r})|list(INSERT {n} 0 {q})
    set(L {q} x {v}) & list(GET L {i} {n})|set(L {q} x {v}) & list(SUBLIST L 1 {i} {n})
    list(APPEND A x y) & list(REMOVE_AT A {i})|list(TRANSFORM {n} APPEND {q})
    list(TRANSFORM {n} TOUPPER REGEX {r} OUTPUT_VARIABLE {n})|list(TRANSFORM {n} REPLACE {r} "<\\\\0>")
    string(APPEND {n} {v})|string(PREPEND {n} {v})|string(CONCAT {n} {v} {v})|string(JOIN {q} {n} {v} {v})
    string(TOUPPER {q} {n})|string(TOLOWER {q} {n})|string(LENGTH {q} {n})|string(STRIP {q} {n})
    string(FIND {q} {q} {n})|string(FIND {q} {q} {n} REVERSE)|string(SUBSTRING "x${{A}}" 1 {i} {n})
    string(REPLACE {q} {q} {n} {q})|string(REPEAT {q} 2 {n})|string(COMPARE LESS {q} {q} {n})
    string(REGEX MATCH {r} {n} {q})|string(REGEX MATCHALL {r} {n} {q})|string(MAKE_C_IDENTIFIER {q} {n})
    string(REGEX REPLACE {r} "-\\\\0" {n} {q} {v})|string(REGEX REPLACE "(.)(b)" "\\\\2\\\\1" {n} {q})
    string(HEX {q} {n})|string(MD5 {n} {q})|string(GENEX_STRIP {q} {n})|string(CONFIGURE "@A@x" {n})
    separate_arguments({n})|separate_arguments({n} UNIX_COMMAND "a 'b c' -D\\"d e\\"")
    math(EXPR {n} "{m}")|math(EXPR {n} "{m}" OUTPUT_FORMAT HEXADECIMAL)|get_filename_component({n} {q} {p})
    set(L {q}) & cmake_path(GET L {g} {n})|cmake_path(SET {n} NORMALIZE {q})|cmake_path(APPEND {n} {q})
    cmake_parse_arguments(P FLAG ONE MANY {v} ONE {v} MANY {v} {v})
    cmake_parse_arguments(P FLAG ONE MANY {v} {v})
    set_property(GLOBAL APPEND PROPERTY X {v})|get_property({n} GLOBAL PROPERTY X)
"""
_COMMANDS = [command for line in COMMANDS.splitlines() for command in line.strip().split("|") if command]
_END = "<end>\n"


class Writer:
    def __init__(self, seed, with_unknown):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.with_unknown = with_unknown
        self.callable = []

    def __getitem__(self, kind):
        if kind in "vq":
            return self.value(quoted=kind == "q")
        if kind == "m":
            return self.arithmetic(3)
        if kind == "r":
            return f'"{self.pick(PATTERNS)}"'
        parts = ("FILENAME", "STEM", "EXTENSION", "PARENT_PATH")
        return self.pick({"n": NAMES, "i": ("0", "1", "-1"), "p": PATH_PARTS, "g": parts}[kind])

    def value(self, quoted=False):
        name = self.pick(NAMES)
        references = (
            f"${{{name}}}",
            f"${{{name}}}",
            f"x${{{name}}}",
            "${${N}}",
            "${ARGN}",
            "${p}",
            "${ARGC}",
        )
        text = self.pick(self.pick((WORDS, references)))
        if self.random.random() < 0.06:
            return self.pick(('""', "[=[${A};]]=]"))
        return f'"{text}"' if quoted or self.random.random() < 0.4 else text

    def arithmetic(self, depth):
        if not depth or self.random.random() < 0.2:
            return self.pick(("1", "2", "7", "-3", "~5", "0x1F", "010", "4294967296"))
        operator = self.pick(("+", "-", "*", "/ 3 +", "% 5 -", "|", "&", "^", "<< 2 |", ">> 1 &"))
        return self.pick(("{} {} {}", "({} {} {})")).format(
            self.arithmetic(depth - 1), operator, self.arithmetic(depth - 1)
        )

    def condition(self, depth=2):
        def operand():
            return self.pick((self["n"], self["q"], self.pick(("a", "1", "2.5", "0", "N", "0.0"))))

        forms = [
            operand,
            lambda: f"{operand()} {self.pick(COMPARISONS)} {operand()}",
            lambda: f"{operand()} MATCHES {self['r']}",
            lambda: f"{operand()} IN_LIST {self['n']}",
            lambda: f"DEFINED {self['n']}",
        ]
        if self.with_unknown:
            forms += [lambda: '"$ENV{U}" STREQUAL "1"', lambda: '"$ENV{U}" GREATER 0']
        if depth:
            forms += [
                lambda: f"NOT ({self.condition(depth - 1)})",
                lambda: f"NOT {self.condition(0)}",
                lambda: f"{self.condition(depth - 1)} AND {self.condition(depth - 1)}",
                lambda: f"{self.condition(depth - 1)} OR {self.condition(depth - 1)}",
            ]
        return self.pick(forms)()

    def body(self, depth, exits=(), length=3):
        return "".join(self.statement(depth, exits) for _ in range(self.random.randint(1, length)))

    def statement(self, depth, exits):
        roll = self.random.random()
        if roll < 0.1 and exits:
            return f"if({self.condition(0)})\n{self.pick(exits)}\nendif()\n"
        if roll < 0.2 and self.callable:
            return f"{self.pick(self.callable)}({self['q']} {self['v']})\n"
        if roll < 0.65 or not depth:
            return self.pick(_COMMANDS).replace(" & ", "\n").format_map(self) + "\n"
        if roll < 0.82:
            one, two, three = (self.body(depth - 1, exits) for _ in range(3))
            return f"if({self.condition()})\n{one}elseif({self.condition()})\n{two}ELSE()\n{three}endif()\n"
        if roll < 0.87:
            return f"block(PROPAGATE {self['n']})\n{self.body(depth - 1, exits)}endblock()\n"
        body = self.body(depth - 1, (*exits, "break()", "continue()"))
        if roll < 0.9:
            count = f"W{depth}"
            body = f"string(APPEND {count} x)\n{body}"
            return f'set({count} "")\nwhile(NOT {count} STREQUAL xx)\n{body}endwhile()\n'
        items = ("{v} {v}", "RANGE 2", "RANGE 1 6 2", "IN LISTS {n} ITEMS {v}", "IN ZIP_LISTS {n} {n}")
        return f"foreach({self['n']} {self.pick(items).format_map(self)})\n{body}endforeach()\n"

    def script(self):
        text = f"cmake_minimum_required(VERSION {self.pick(('3.16', '3.25'))})\nset(N {self['n']})\n"
        text += "".join(f"set({name} {self['v']} {self['v']})\n" for name in NAMES[:3])
        exits = ("return()", f"return(PROPAGATE {self['n']})") if "3.25" in text else ("return()",)
        text += (
            f"function(f p)\n{self.body(1, exits)}set({self['n']} {self['v']} PARENT_SCOPE)\nendfunction()\n"
        )
        self.callable.append("f")
        text += f"macro(m p)\n{self.body(1)}endmacro()\n"
        self.callable.append("M")
        text += self.body(2, length=8)
        for name in SHOWN:
            text += f"set(IS no)\nif(DEFINED {name})\nset(IS yes)\nendif()\n"
            text += f'message(STATUS "${{IS}} ${{{name}}}{_END}")\n'
        return text


class Printing(Interpreter):
    def __init__(self):
        super().__init__(Disk(), State())
        self.printed = []

    def call(self, name, arguments):
        if name == "message" and arguments[:1] == ["STATUS"]:
            self.printed.append("".join(arguments[1:]).removesuffix(_END))
        return super().call(name, arguments)


def printed(text, folder="/"):
    """What opkit makes of each `message(STATUS)`."""
    run = Printing()
    run.state.set("CMAKE_CURRENT_SOURCE_DIR", str(folder))
    run.run_script(Script(f"{folder}/script.cmake", text.encode()))
    return run.printed


def printed_by_cmake(path, unknown=""):
    done = subprocess.run(["cmake", "-P", path], capture_output=True, env={**os.environ, "U": unknown})
    lines = os.fsdecode(done.stdout).split(f"{_END}\n")[:-1]
    return None if done.returncode else [line.removeprefix("-- ") for line in lines]


def difference(seed, folder):
    """Every third script has unknown conditions. What opkit knows must then hold however they turn out."""
    with_unknown = seed % 3 == 0
    text = Writer(seed, with_unknown).script()
    (path := folder / "script.cmake").write_text(text, encoding="utf-8")
    try:
        ours = printed(text)
    except ReadError as error:
        ours = error
    for unknown in ("0", "1", "2") if with_unknown else ("",):
        theirs = printed_by_cmake(path, unknown)
        if theirs is None or isinstance(ours, ReadError):
            is_same = theirs is None and (with_unknown or isinstance(ours, ReadError))
        else:
            is_same = all(MARK in one or one == other for one, other in zip(ours, theirs, strict=True))
            is_same = is_same and (with_unknown or MARK not in "".join(ours))
        if not is_same:
            return (
                f"seed {seed}, U={unknown}\n{text.partition('set(IS no)')[0]}opkit: {ours}\ncmake: {theirs}"
            )
    return ""


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        found = sorted(
            filter(None, (difference(seed, Path(name)) for seed in range(int(sys.argv[1])))), key=len
        )
    print(*found[:5], f"{len(found)} of {sys.argv[1]} scripts differ", sep="\n\n")
