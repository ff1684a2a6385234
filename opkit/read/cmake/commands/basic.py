"""Commands for variables, arguments, the project and other files."""

from __future__ import annotations

from opkit.read.cmake.disk import absolute
from opkit.read.cmake.interpreter import Interpreter
from opkit.read.cmake.unknown import MARK, mark_in, shown
from opkit.read.cmake.values import (
    CommandError,
    by_keyword,
    compare_versions,
    first,
    integer,
    is_on,
    split,
    wrong_arguments,
)

_POLICIES = {"CMP0124": "3.21", "CMP0126": "3.21", "CMP0140": "3.25"}
"""Those since CMake 3.16 that change the language, with the versions that brought them."""


def run_set(run: Interpreter, arguments: list[str]) -> None:
    if not arguments:
        raise wrong_arguments("set")
    name, values, state = arguments[0], arguments[1:], run.state
    if name.startswith("ENV{"):
        state.globals["ENV", "", name[4:-1]] = values[0] if values else ""
    elif values and values[-1] == "PARENT_SCOPE":
        if len(state.scopes) > 1:
            state.set(name, ";".join(values[:-1]) if values[:-1] else None, scope=-2)
    elif "CACHE" in values[-4:] or "FORCE" in values[-1:]:
        _set_cached(run, name, values)
    else:
        state.set(name, ";".join(values) if values else None)


def _set_cached(run: Interpreter, name: str, values: list[str]) -> None:
    match values:
        case [*items, "CACHE", kind, _, "FORCE"]:
            is_forced = True
        case [*items, "CACHE", kind, _] if values[-1] != "FORCE":
            is_forced = kind == "INTERNAL"
        case _ if "CACHE" in values[-2:] or (len(values) > 3 and values[-1] == "FORCE"):
            raise wrong_arguments("set CACHE")
        case _:
            run.state.set(name, ";".join(values))
            return
    key, value = ("CACHE", "", name), ";".join(items)
    if MARK in name:
        run.state.set(name, value)
    elif is_forced or key not in run.state.globals:
        # Where the files above are not read, they may have cached another value.
        run.state.globals[key] = value if is_forced else run.state.unknown_names.get(("", ""), value)
        if not run.has_policy("0126"):
            run.state.set(name, None)


def run_unset(run: Interpreter, arguments: list[str]) -> None:
    match arguments:
        case [name, "CACHE"]:
            run.state.globals.pop(("CACHE", "", name), None)
        case [_] | [_, "PARENT_SCOPE"]:
            run_set(run, arguments)
        case _:
            raise wrong_arguments("unset")


def run_option(run: Interpreter, arguments: list[str]) -> None:
    if len(arguments) not in (2, 3):
        raise wrong_arguments("option")
    name, value = arguments[0], "".join(arguments[2:])
    if run.state.get(name) is None:
        run.state.globals["CACHE", "", name] = mark_in(value) or ("ON" if is_on(value) else "OFF")
    elif mark := mark_in(run.state.text(name)):
        run.state.globals.setdefault(("CACHE", "", name), mark)


def run_message(run: Interpreter, arguments: list[str]) -> None:
    if arguments and arguments[0] in ("FATAL_ERROR", "SEND_ERROR"):
        if run.doubt:
            run.flow = "fatal"
        elif run.is_strict():
            raise CommandError(
                f"the build stops here: {' '.join(shown(''.join(arguments[1:])).split())[:300]}"
            )


def run_project(run: Interpreter, arguments: list[str]) -> None:
    if not arguments:
        raise wrong_arguments("project")
    name, state = arguments[0], run.state
    version = first(by_keyword(arguments[1:], ("VERSION", "LANGUAGES", "DESCRIPTION")), "VERSION")
    values = {"SOURCE_DIR": run.directory, "BINARY_DIR": state.text("CMAKE_CURRENT_BINARY_DIR")}
    if version:
        parts = ("VERSION_MAJOR", "VERSION_MINOR", "VERSION_PATCH", "VERSION_TWEAK")
        values |= {"VERSION": version, **dict(zip(parts, version.split("."), strict=False))}
    is_top = run.directory == state.get("CMAKE_SOURCE_DIR")
    values["IS_TOP_LEVEL"] = "ON" if is_top else "OFF"
    for suffix, value in values.items():
        state.set(f"PROJECT_{suffix}", value)
        state.set(f"{name}_{suffix}", value)
    state.set("PROJECT_NAME", name)
    if is_top:
        state.set("CMAKE_PROJECT_NAME", name)
        state.set("CMAKE_PROJECT_VERSION", version)


def run_cmake_minimum_required(run: Interpreter, arguments: list[str]) -> None:
    version = first(by_keyword(arguments, ("VERSION",)), "VERSION").rpartition("...")[2]
    for policy, since in _POLICIES.items():
        run.state.set(f"<{policy}>", "NEW" if compare_versions(version, since) >= 0 else None)


def run_cmake_policy(run: Interpreter, arguments: list[str]) -> None:
    match arguments:
        case ["VERSION", _]:
            run_cmake_minimum_required(run, arguments)
        case ["SET", policy, behaviour]:
            run.state.set(f"<{policy}>", "NEW" if behaviour == "NEW" else None)
        case ["GET", _, name, *_]:
            run.state.set(name, run.unknown("CMake's version"))


def run_cmake_parse_arguments(run: Interpreter, arguments: list[str]) -> None:
    state = run.state
    match arguments:
        case ["PARSE_ARGV", start, prefix, flags, singles, lists]:
            count = state.text("ARGC")
            indexes = (
                range(integer(start), min(integer(count), len(state.scopes[-1]))) if MARK not in count else ()
            )
            given = [state.text(f"ARGV{index}") for index in indexes] if MARK not in count else [count]
            escaped = "\\;"
        case [prefix, flags, singles, lists, *rest]:
            given, escaped = [item for argument in rest for item in split(argument)], ";"
        case _:
            raise wrong_arguments("cmake_parse_arguments")
    kinds: dict[str, str] = {}
    for kind, keywords in (("flag", flags), ("single", singles), ("list", lists)):
        for keyword in split(keywords):
            kinds.setdefault(keyword, kind)
    found: dict[str, list[str]] = {"UNPARSED_ARGUMENTS": []}
    missing, keyword, is_awaited, doubt = set(), "", False, ""
    for argument in given:
        if argument in kinds:
            if is_awaited:
                missing.add(keyword)
            keyword, is_awaited = argument, kinds[argument] != "flag"
            found.setdefault(keyword, [])
            continue
        if MARK in argument and not is_awaited:
            # It could hold any keyword.
            doubt = doubt or mark_in(argument)
        if is_awaited and kinds[keyword] == "single":
            found[keyword] = [argument] if argument else []
        else:
            is_listed = kinds.get(keyword) == "list"
            found[keyword if is_listed else "UNPARSED_ARGUMENTS"].append(argument.replace(";", escaped))
        is_awaited = False
    if is_awaited:
        missing.add(keyword)
    found["KEYWORDS_MISSING_VALUES"] = sorted(missing)
    for name in (*kinds, "UNPARSED_ARGUMENTS", "KEYWORDS_MISSING_VALUES"):
        if kinds.get(name) == "flag":
            state.set(f"{prefix}_{name}", "TRUE" if name in found else doubt or "FALSE")
        else:
            state.set(f"{prefix}_{name}", ";".join(found[name]) if found.get(name) else doubt or None)


def find_module(run: Interpreter, name: str) -> str | None:
    folders = (folder for folder in split(run.state.text("CMAKE_MODULE_PATH")) if MARK not in folder)
    paths = (absolute(f"{folder}/{name}.cmake", run.directory) for folder in folders)
    readable = (path for path in paths if not run.disk.is_hidden(path) and not run.disk.is_missing(path))
    return next((path for path in readable if run.disk.test("EXISTS", path)), None)


def run_include(run: Interpreter, arguments: list[str]) -> None:
    if not arguments:
        raise wrong_arguments("include")
    name, groups = arguments[0], by_keyword(arguments[1:], ("OPTIONAL", "RESULT_VARIABLE", "NO_POLICY_SCOPE"))
    path = name if MARK in name else find_module(run, name) or absolute(name, run.directory)
    result = "NOTFOUND"
    if MARK in path or run.disk.is_hidden(path) or run.disk.is_missing(path):
        result = run.unknown(f"whether there is {path}")
        run.include_unknown(path)
    elif run.disk.test("EXISTS", path) and not run.disk.test("IS_DIRECTORY", path):
        run.flow, result = run.run_script(run.disk.script(path)), path
    elif name.isidentifier():
        # One of CMake's own modules. The commands that it would define count as unknown.
        result = run.unknown("where CMake is installed")
        if name == "GNUInstallDirs":
            run.state.unknown_names["CMAKE_INSTALL_", "DIR"] = result
    elif "OPTIONAL" not in groups:
        if run.is_strict():
            raise CommandError(f"there is no file {path} to include")
        run.include_unknown(path)
    if variable := first(groups, "RESULT_VARIABLE"):
        run.state.set(variable, result)


def run_include_guard(run: Interpreter, arguments: list[str]) -> None:
    name = f"<included {run.state.text('CMAKE_CURRENT_LIST_FILE')}>"
    if run.state.scopes[-1].get(name) == "1" or run.state.globals.get(("GLOBAL", "", name)) == "1":
        run.flow = "return"
    elif arguments == ["GLOBAL"]:
        run.state.globals["GLOBAL", "", name] = "1"
    else:
        run.state.set(name, "1")


def run_add_subdirectory(run: Interpreter, arguments: list[str]) -> None:
    if not arguments:
        raise wrong_arguments("add_subdirectory")
    run.flow = run.add_subdirectory(mark_in(arguments[0]) or absolute(arguments[0], run.directory))
