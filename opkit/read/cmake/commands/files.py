"""The `file` and `aux_source_directory` commands. What would write does nothing."""

from __future__ import annotations

import os
import re
from fnmatch import fnmatchcase
from pathlib import Path

from opkit.model.errors import ReadError
from opkit.read.cmake.disk import BUILD, absolute
from opkit.read.cmake.interpreter import Interpreter
from opkit.read.cmake.syntax import decode
from opkit.read.cmake.unknown import MARK, mark_in
from opkit.read.cmake.values import CommandError, as_bytes, by_keyword, first, integer, is_on, wrong_arguments
from opkit.read.text import read_bytes

_WRITERS = "TOUCH TOUCH_NOCREATE MAKE_DIRECTORY REMOVE REMOVE_RECURSE CHMOD CHMOD_RECURSE INSTALL GENERATE"
_SOURCE_SUFFIXES = (
    ".c",
    ".C",
    ".c++",
    ".cc",
    ".cpp",
    ".cxx",
    ".cu",
    ".mpp",
    ".m",
    ".M",
    ".mm",
    ".ixx",
    ".cppm",
)


def run_file(run: Interpreter, arguments: list[str]) -> None:
    state = run.state
    match arguments:
        case ["GLOB" | "GLOB_RECURSE" as action, name, *rest]:
            state.set(name, ";".join(_glob(run, rest, recurse=action == "GLOB_RECURSE")))
        case ["READ" | "STRINGS" as action, path, name, *options]:
            state.set(
                name, mark_in(path, *options) or _read(run, action, absolute(path, run.directory), options)
            )
        case ["WRITE" | "APPEND", path, *_]:
            written = ("GLOBAL", absolute(path, run.directory), "<written>")
            if not written[1].startswith(BUILD):
                state.globals[written] = run.unknown("a file that the build writes")
        case ["COPY", *rest]:
            groups = by_keyword(rest, ("DESTINATION",))
            folder = absolute(first(groups, "DESTINATION"), state.text("CMAKE_CURRENT_BINARY_DIR"))
            if not run.doubt:
                for path in groups[""]:
                    run.disk.copies[f"{folder}/{os.path.basename(path)}"] = absolute(path, run.directory)
        case ["RELATIVE_PATH", name, folder, path] if mark := mark_in(folder, path):
            state.set(name, mark)
        case ["RELATIVE_PATH", name, folder, path] if folder.startswith("/") and path.startswith("/"):
            relative = os.path.relpath(path, folder)
            state.set(
                name, "" if relative == "." else f"{relative}/" if relative.endswith("..") else relative
            )
        case ["REAL_PATH", path, name, *rest]:
            from opkit.read.cmake.commands.paths import real_path

            base = first(by_keyword(rest, ("BASE_DIRECTORY",)), "BASE_DIRECTORY") or run.directory
            state.set(name, mark_in(path, base) or real_path(run, absolute(path, base)))
        case ["TO_CMAKE_PATH", path, name]:
            folders = re.sub("/+", "/", path.replace("\\", "/")).split(":")
            state.set(name, ";".join(folder.rstrip("/") or folder for folder in folders))
        case ["TO_NATIVE_PATH", path, name]:
            state.set(name, path)
        case [action, *rest]:
            if action not in _WRITERS.split():
                run.call_unknown(f"file {action}", rest)
        case _:
            raise wrong_arguments("file")


def _glob(run: Interpreter, arguments: list[str], recurse: bool) -> list[str]:
    found: list[str] = []
    base, folders, disk = "", not recurse, run.disk
    words = iter(arguments)
    for word in words:
        if word == "RELATIVE":
            base = next(words, "")
        elif word == "LIST_DIRECTORIES":
            folders = is_on(next(words, ""))
        elif mark := mark_in(word, base):
            found.append(mark)
        elif word not in ("CONFIGURE_DEPENDS", "FOLLOW_SYMLINKS"):
            pattern = word if word.startswith("/") else f"{run.directory}/{word}"
            normal = absolute(pattern, "")
            if disk.is_hidden(normal):
                found += [original for copy, original in disk.copies.items() if fnmatchcase(copy, normal)]
                found.append(run.unknown(f"the files that match {word}"))
            elif disk.is_missing(normal):
                found.append(normal)
            else:
                paths = disk.glob(pattern, run.directory, recurse, folders, run.spend)
                run.globbed = {_relative(path, base): absolute(path, "") for path in paths} if base else {}
                found += run.globbed if base else paths
    return sorted(set(found), key=as_bytes)


def _relative(path: str, base: str) -> str:
    is_plain = path.startswith(f"{base}/") and "/." not in path[len(base) :]
    return path[len(base) + 1 :].lstrip("/") if is_plain else os.path.relpath(path, base)


def _read(run: Interpreter, action: str, path: str, options: list[str]) -> str:
    if mark := run.state.globals.get(("GLOBAL", path, "<written>")):
        return mark_in(mark)
    if run.disk.is_hidden(path) or run.disk.is_missing(path):
        return run.unknown(f"the file {path}, which is not at hand")
    try:
        content = read_bytes(Path(run.disk.real(path)))
    except ReadError as error:
        raise CommandError(f"{path}: {error.diagnostic.message}") from None
    run.spend(len(content) // 256)
    known = ("OFFSET", "LIMIT", "HEX") if action == "READ" else ("REGEX", "LIMIT_COUNT", "LENGTH_MINIMUM")
    groups = by_keyword(options, known)
    if groups[""] or any(len(values) > 1 for values in groups.values()):
        return run.unknown(f"options of file({action}) that opkit does not evaluate")
    if action == "READ":
        content = content[integer(first(groups, "OFFSET") or "0") :]
        content = content[: integer(first(groups, "LIMIT"))] if "LIMIT" in groups else content
        text = content.hex() if "HEX" in groups else decode(content)
        return run.unknown(f"the binary file {path}") if MARK in text else text
    return ";".join(line.replace(";", "\\;") for line in _strings(run, decode(content), groups))


def _strings(run: Interpreter, text: str, options: dict[str, list[str]]) -> list[str]:
    from opkit.read.cmake.regex import pattern

    # A byte that is not printable ASCII ends a string too, but only a line can be an empty one.
    lines = [found[0].removesuffix("\n") for found in re.finditer(r"[ -~\t]+\n?|\n", text)]
    run.spend(len(lines) // 4)
    lines = [line for line in lines if len(line) >= integer(first(options, "LENGTH_MINIMUM") or "0")]
    if "REGEX" in options:
        lines = [line for line in lines if pattern(first(options, "REGEX")).search(run, line)]
    return lines[: integer(first(options, "LIMIT_COUNT") or "0") or None]


def run_aux_source_directory(run: Interpreter, arguments: list[str]) -> None:
    if len(arguments) != 2:
        raise wrong_arguments("aux_source_directory")
    folder, name = arguments
    paths = _glob(run, [f"{folder}/*"], recurse=False)
    found = [
        path if MARK in path else f"{folder}/{os.path.basename(path)}"
        for path in paths
        if MARK in path or path.endswith(_SOURCE_SUFFIXES)
    ]
    run.state.set(name, ";".join(filter(None, [run.state.text(name), *found])))
