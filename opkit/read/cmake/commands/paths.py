"""The `get_filename_component` and `cmake_path` commands."""

from __future__ import annotations

import os
import re

from opkit.model import fs
from opkit.read.cmake.disk import absolute
from opkit.read.cmake.interpreter import Interpreter
from opkit.read.cmake.unknown import mark_in
from opkit.read.cmake.values import CommandError, by_keyword, first, is_off, wrong_arguments

_PATH_KEYWORDS = ("OUTPUT_VARIABLE", "BASE_DIRECTORY", "NORMALIZE", "LAST_ONLY")


def real_path(run: Interpreter, path: str) -> str:
    """Links above the project are left alone, so that paths stay below the root as the user names it."""
    top = run.state.text("CMAKE_SOURCE_DIR")
    if not top or mark_in(top) or not path.startswith(f"{top}/"):
        return path
    return absolute(os.path.relpath(fs.realpath(path), fs.realpath(top)), top)


def run_get_filename_component(run: Interpreter, arguments: list[str]) -> None:
    if len(arguments) < 3:
        if mark := mark_in(*arguments):
            run.state.set(arguments[0], mark)
            return
        raise wrong_arguments("get_filename_component")
    name, path, part, *rest = arguments
    if "CACHE" in rest and not is_off(run.state.text(name)):
        return
    base = first(by_keyword(rest, ("BASE_DIR", "CACHE")), "BASE_DIR") or run.directory
    file = path.rpartition("/")[2]
    if mark := mark_in(path, part, base):
        value = mark
    elif part in ("DIRECTORY", "PATH"):
        folder, slash, _ = re.sub(r"(?<=.)/$", "", re.sub("/+", "/", path.replace("\\", "/"))).rpartition("/")
        value = folder or slash
    elif part == "NAME":
        value = file
    elif part in ("EXT", "NAME_WE", "LAST_EXT", "NAME_WLE"):
        dot = file.find(".") if part in ("EXT", "NAME_WE") else file.rfind(".")
        dot = len(file) if dot < 0 else dot
        value = file[dot:] if part.endswith("EXT") else file[:dot]
    elif part == "ABSOLUTE":
        value = absolute(path, base)
    elif part == "REALPATH":
        value = real_path(run, absolute(path, base))
    elif part == "PROGRAM":
        value = run.unknown("where a program is")
    else:
        raise wrong_arguments("get_filename_component")
    if "CACHE" in rest:
        run.state.globals["CACHE", "", name] = value
    else:
        run.state.set(name, value)


def run_cmake_path(run: Interpreter, arguments: list[str]) -> None:
    if len(arguments) < 2:
        raise wrong_arguments("cmake_path")
    action, name, *rest = arguments
    groups = by_keyword(rest, _PATH_KEYWORDS)
    if action not in ("SET", "APPEND") and run.state.get(name) is None:
        raise CommandError(f"the variable {name[:40]} is not set")
    path = "" if action == "SET" else run.state.text(name)
    is_query = action.startswith(("GET", "HAS_", "IS_"))
    output = rest[-1] if is_query and rest else first(groups, "OUTPUT_VARIABLE") or name
    operands = (
        [word for word in rest if word not in _PATH_KEYWORDS] if is_query or action == "SET" else groups[""]
    )
    if action == "REPLACE_EXTENSION":
        operands = operands + groups.get("LAST_ONLY", [])
    value = mark_in(path, *rest) or _result(run, action, path, operands, groups)
    if value is None:
        run.call_unknown(f"cmake_path {action}", [output, *rest[-1:]])
    else:
        run.state.set(output, _normal(value) if "NORMALIZE" in groups and not is_query else value)


def _result(
    run: Interpreter, action: str, path: str, operands: list[str], groups: dict[str, list[str]]
) -> str | None:
    base, last_only = first(groups, "BASE_DIRECTORY") or run.directory, "LAST_ONLY" in groups
    parts = _parts(path, last_only)
    match action, operands:
        case "GET", [part, _]:
            return parts.get(part)
        case "SET", [text]:
            return text
        case "APPEND", _:
            return os.path.join(path, *operands)
        case "APPEND_STRING", _:
            return path + "".join(operands)
        case "REMOVE_FILENAME", []:
            return path.removesuffix(parts["FILENAME"])
        case "REPLACE_FILENAME", [text]:
            return os.path.join(path.removesuffix(parts["FILENAME"]), text) if parts["FILENAME"] else path
        case "REMOVE_EXTENSION", []:
            return path.removesuffix(parts["EXTENSION"])
        case "REPLACE_EXTENSION", [text]:
            return path.removesuffix(parts["EXTENSION"]) + (text if text[:1] in ("", ".") else f".{text}")
        case "NORMAL_PATH", []:
            return _normal(path)
        case "ABSOLUTE_PATH", []:
            return os.path.join(base, path)
        case "RELATIVE_PATH", [] if path.startswith("/") and base.startswith("/") and "/." not in path + base:
            return os.path.relpath(path, base)
        case "IS_ABSOLUTE" | "IS_RELATIVE", [_]:
            return "ON" if path.startswith("/") == (action == "IS_ABSOLUTE") else "OFF"
        case _, [_] if action.startswith("HAS_") and action[4:] in parts:
            return "ON" if parts[action[4:]] else "OFF"
    return None


def _parts(path: str, last_only: bool) -> dict[str, str]:
    folder, slash, file = path.rpartition("/")
    dot = -1 if file == ".." else file.rfind(".", 1) if last_only else file.find(".", 1)
    dot = len(file) if dot < 0 else dot
    root = "/" if path.startswith("/") else ""
    return {
        "ROOT_NAME": "",
        "ROOT_DIRECTORY": root,
        "ROOT_PATH": root,
        "FILENAME": file,
        "STEM": file[:dot],
        "EXTENSION": file[dot:],
        "RELATIVE_PART": path.lstrip("/"),
        "PARENT_PATH": folder.rstrip("/") or slash,
    }


def _normal(path: str) -> str:
    """Unlike Python's, a folder keeps its last slash."""
    if not path:
        return path
    normal = os.path.normpath(re.sub("/+", "/", path))
    is_folder = path.rpartition("/")[2] in ("", ".", "..")
    return f"{normal}/" if is_folder and normal.rpartition("/")[2] not in ("", ".", "..") else normal
