"""Commands that ask the machine: programs, packages and searches for files."""

from __future__ import annotations

from opkit.model.targets import TOOLKIT
from opkit.read.cmake.commands.basic import find_module
from opkit.read.cmake.disk import BUILD, absolute
from opkit.read.cmake.interpreter import Interpreter
from opkit.read.cmake.unknown import MARK, mark_in
from opkit.read.cmake.values import by_keyword, first, is_off, split, wrong_arguments

_OUTPUTS = ("RESULT_VARIABLE", "RESULTS_VARIABLE", "OUTPUT_VARIABLE", "ERROR_VARIABLE")
_SEARCH_KEYWORDS = ("NAMES", "HINTS", "PATHS", "PATH_SUFFIXES", "DOC", "REQUIRED")


def run_execute_process(run: Interpreter, arguments: list[str]) -> None:
    groups = by_keyword(arguments, (*_OUTPUTS, "COMMAND"))
    for keyword in _OUTPUTS:
        if name := first(groups, keyword):
            run.state.set(name, run.unknown("what execute_process() gives"))


def run_find_package(run: Interpreter, arguments: list[str]) -> None:
    if not arguments:
        raise wrong_arguments("find_package")
    name, state = arguments[0], run.state
    if {"CONFIG", "NO_MODULE"}.isdisjoint(arguments) and (module := find_module(run, f"Find{name}")):
        state.set("CMAKE_FIND_PACKAGE_NAME", name)
        run.flow = run.run_script(run.disk.script(module))
        return
    state.unknown_names[f"{name.upper()}_", ""] = run.unknown(f"what find_package({name}) finds")
    if "REQUIRED" in arguments:
        state.set(f"{name}_FOUND", "TRUE")
    if name == "ASC":
        state.set("ASCEND_AUTOGEN_PATH", f"{BUILD}/autogen")


def run_find_package_handle_standard_args(run: Interpreter, arguments: list[str]) -> None:
    if len(arguments) < 2:
        raise wrong_arguments("find_package_handle_standard_args")
    keywords = (
        "REQUIRED_VARS",
        "FOUND_VAR",
        "VERSION_VAR",
        "FAIL_MESSAGE",
        "HANDLE_COMPONENTS",
        "CONFIG_MODE",
    )
    groups = by_keyword(arguments[1:], keywords)
    values = [run.state.text(name) for name in groups.get("REQUIRED_VARS", groups[""][1:])]
    found = (
        "FALSE"
        if any(map(is_off, values))
        else mark_in(*(value for value in values if value[0] != "/")) or "TRUE"
    )
    for name in (arguments[0], arguments[0].upper()):
        run.state.set(f"{name}_FOUND", found)


def _search(run: Interpreter, arguments: list[str], usual_folder: str) -> None:
    if len(arguments) < 2:
        raise wrong_arguments(run.command.name)
    variable = arguments[0]
    if not is_off(run.state.text(variable)):
        return
    groups = by_keyword([word for word in arguments[1:] if not word.startswith("NO_")], _SEARCH_KEYWORDS)
    # Without any keyword, the words after the first are folders.
    count = len(arguments) if len(groups[""]) < len(arguments) - 1 else 1
    # Upstream writes NAME for NAMES, which CMake takes for one more name.
    names = [name for name in (*groups[""][:count], *groups.get("NAMES", ())) if name != "NAME"]
    if usual_folder == "lib64":
        names = [name if "." in name else f"lib{name}.so" for name in names]
    folders = [*groups.get("HINTS", ()), *groups.get("PATHS", ()), *groups[""][count:]]
    if "NO_DEFAULT_PATH" not in arguments:
        folders = [
            f"{prefix}/{usual_folder}" for prefix in split(run.state.text("CMAKE_PREFIX_PATH"))
        ] + folders
    sure, likely, doubt = [], [], mark_in(*names)
    for folder in folders:
        if MARK in folder and not folder.startswith(TOOLKIT):
            doubt = doubt or mark_in(folder)
            continue
        for suffix in (*groups.get("PATH_SUFFIXES", ()), ""):
            place = absolute(f"{folder}/{suffix}", run.directory)
            for name in names:
                run.spend(1)
                exists = None if MARK in place + name else run.disk.test("EXISTS", f"{place}/{name}")
                result = place if run.command.name == "find_path" else f"{place}/{name}"
                if exists:
                    sure.append(result)
                elif place.startswith(TOOLKIT):
                    # Only a library's name counts, and its folder often depends on the processor.
                    likely.append(f"{TOOLKIT}/lib64/{name}" if usual_folder == "lib64" else result)
    # The toolkit is taken to have what a tree looks for in it.
    value = next(iter(sure + likely), doubt)
    if not value:
        is_confined = "NO_DEFAULT_PATH" in arguments or "NO_CMAKE_SYSTEM_PATH" in arguments
        value = f"{variable}-NOTFOUND" if is_confined else run.unknown(f"what {run.command.name}() finds")
    run.state.globals["CACHE", "", variable] = value
    run.state.set(variable, None)


def run_find_path(run: Interpreter, arguments: list[str]) -> None:
    _search(run, arguments, "include")


run_find_file = run_find_path


def run_find_library(run: Interpreter, arguments: list[str]) -> None:
    _search(run, arguments, "lib64")


def run_find_program(run: Interpreter, arguments: list[str]) -> None:
    if arguments and is_off(run.state.text(arguments[0])):
        run.state.set(arguments[0], run.unknown("what find_program() finds"))
