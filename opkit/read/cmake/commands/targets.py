"""Commands that make targets and add to their properties."""

from __future__ import annotations

from collections.abc import Callable

from opkit.read.cmake.interpreter import Interpreter
from opkit.read.cmake.unknown import MARK, if_present
from opkit.read.cmake.values import split, wrong_arguments

_KINDS = ("STATIC", "SHARED", "MODULE", "OBJECT", "INTERFACE", "UNKNOWN")
_FLAGS = frozenset({*_KINDS, "IMPORTED", "GLOBAL", "EXCLUDE_FROM_ALL"})
_VISIBILITIES = {
    "PRIVATE": ("",),
    "PUBLIC": ("", "INTERFACE_"),
    "INTERFACE": ("INTERFACE_",),
    "LINK_PRIVATE": ("",),
    "LINK_PUBLIC": ("", "INTERFACE_"),
}


def from_here(run: Interpreter, items: list[str]) -> list[str]:
    """Relative paths start at the folder of the call. Those inside a generator expression stay."""
    paths, depth, folder = [], 0, run.directory
    for item in (item for text in items for item in split(text)):
        path = if_present(item)
        is_relative = not depth and not path.startswith(("/", "$<", MARK))
        paths.append(f"{item.removesuffix(path)}{folder}/{path}" if is_relative else item)
        depth = max(0, depth + item.count("$<") - item.count(">")) if depth or "$<" in item else 0
    return paths


def create(run: Interpreter, name: str, kind: str, sources: list[str], is_imported: bool = False) -> None:
    state, folder = run.state, run.directory
    state.globals["TARGET", name, "TYPE"] = kind
    if is_imported:
        state.globals["TARGET", name, "IMPORTED"] = "TRUE"
    if is_imported or kind == "INTERFACE_LIBRARY":
        return
    state.globals["TARGET", name, "SOURCE_DIR"] = folder
    state.append(("TARGET", name, "SOURCES"), from_here(run, sources))
    for inherited in ("INCLUDE_DIRECTORIES", "COMPILE_OPTIONS", "LINK_LIBRARIES"):
        state.append(
            ("TARGET", name, inherited), split(state.globals.get(("DIRECTORY", folder, inherited), ""))
        )
    for setting in ("CXX_STANDARD", "CXX_EXTENSIONS"):
        if value := state.text(f"CMAKE_{setting}"):
            state.globals["TARGET", name, setting] = value


def run_add_library(run: Interpreter, arguments: list[str]) -> None:
    match arguments:
        case [name, "ALIAS", original]:
            create(run, name, "INTERFACE_LIBRARY", [])
            run.state.append(("TARGET", name, "INTERFACE_LINK_LIBRARIES"), [original])
        case [name, *rest]:
            kind = next((word for word in rest if word in _KINDS), "STATIC")
            create(
                run,
                name,
                f"{kind}_LIBRARY",
                [word for word in rest if word not in _FLAGS],
                "IMPORTED" in rest,
            )
        case _:
            raise wrong_arguments("add_library")


def run_npu_op_library(run: Interpreter, arguments: list[str]) -> None:
    if len(arguments) < 2:
        raise wrong_arguments("npu_op_library")
    create(run, arguments[0], "OBJECT_LIBRARY", arguments[2:])
    run.state.globals["TARGET", arguments[0], "<npu kind>"] = arguments[1]


def run_add_custom_target(run: Interpreter, arguments: list[str]) -> None:
    if arguments:
        run.state.globals["TARGET", arguments[0], "TYPE"] = "UTILITY"


def run_add_executable(run: Interpreter, arguments: list[str]) -> None:
    if arguments:
        run.state.globals["TARGET", arguments[0], "TYPE"] = "EXECUTABLE"


def _add(
    run: Interpreter, name: str, arguments: list[str], convert: Callable[[list[str]], list[str]] = list
) -> None:
    if not arguments:
        raise wrong_arguments(run.command.name)
    groups: list[tuple[str, list[str]]] = [("PUBLIC", [])]
    for word in arguments[1:]:
        if word in _VISIBILITIES:
            groups.append((word, []))
        elif word and (len(groups) > 1 or word not in ("SYSTEM", "BEFORE", "AFTER")):
            groups[-1][1].append(word)
    for visibility, items in groups:
        for prefix in _VISIBILITIES[visibility] if items else ():
            key = ("TARGET", arguments[0], prefix + name)
            run.spend(len(run.state.globals.get(key, "")) // 1024)
            run.state.append(key, convert(items), before="BEFORE" in arguments[1:3])


def _without_flag(definitions: list[str]) -> list[str]:
    return [definition.removeprefix("-D") for definition in definitions]


def run_target_sources(run: Interpreter, arguments: list[str]) -> None:
    _add(run, "SOURCES", arguments, lambda items: from_here(run, items))


def run_target_include_directories(run: Interpreter, arguments: list[str]) -> None:
    _add(run, "INCLUDE_DIRECTORIES", arguments, lambda items: from_here(run, items))


def run_target_compile_definitions(run: Interpreter, arguments: list[str]) -> None:
    _add(run, "COMPILE_DEFINITIONS", arguments, _without_flag)


def run_target_compile_options(run: Interpreter, arguments: list[str]) -> None:
    _add(run, "COMPILE_OPTIONS", arguments)


def run_target_link_libraries(run: Interpreter, arguments: list[str]) -> None:
    _add(run, "LINK_LIBRARIES", arguments)


def run_include_directories(run: Interpreter, arguments: list[str]) -> None:
    folders = from_here(run, [word for word in arguments if word not in ("SYSTEM", "BEFORE", "AFTER")])
    state, here = run.state, run.directory
    run.spend(len(state.globals) // 64)
    # Unlike the other commands for a folder, this one also reaches the targets that it already has.
    targets = [key[:2] for key, value in state.globals.items() if value == here and key[2] == "SOURCE_DIR"]
    for kind, owner in [("DIRECTORY", here), *targets]:
        state.append((kind, owner, "INCLUDE_DIRECTORIES"), folders, before="BEFORE" in arguments[:2])


def run_add_compile_definitions(run: Interpreter, arguments: list[str]) -> None:
    run.state.append(("DIRECTORY", run.directory, "COMPILE_DEFINITIONS"), _without_flag(arguments))


def run_add_definitions(run: Interpreter, arguments: list[str]) -> None:
    for word in arguments:
        if word.startswith("-D") and " -" not in word:
            run_add_compile_definitions(run, [word])
        else:
            run.state.append(("DIRECTORY", run.directory, "<flags>"), [word])


def run_add_compile_options(run: Interpreter, arguments: list[str]) -> None:
    run.state.append(("DIRECTORY", run.directory, "COMPILE_OPTIONS"), arguments)


def run_link_libraries(run: Interpreter, arguments: list[str]) -> None:
    run.state.append(("DIRECTORY", run.directory, "LINK_LIBRARIES"), arguments)
