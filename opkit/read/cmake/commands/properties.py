"""Commands that set and get properties."""

from __future__ import annotations

from opkit.read.cmake.disk import absolute
from opkit.read.cmake.interpreter import Interpreter
from opkit.read.cmake.state import Key
from opkit.read.cmake.unknown import mark_in
from opkit.read.cmake.values import by_keyword, wrong_arguments

_SOURCE_SCOPES = ("DIRECTORY", "TARGET_DIRECTORY")
_DECIDED_LATER = ("LOCATION", "BINARY_DIR", "GENERATOR_IS_MULTI_CONFIG")


def _keys(run: Interpreter, kind: str, owners: list[str], name: str) -> list[Key]:
    if kind == "GLOBAL":
        owners = [""]
    elif kind == "DIRECTORY":
        owners = [absolute(owners[0], run.directory) if owners else run.directory]
    elif kind == "SOURCE":
        owners = [absolute(owner, run.directory) for owner in by_keyword(owners, _SOURCE_SCOPES)[""]]
    elif kind == "CACHE" and name == "VALUE":
        return [("CACHE", "", owner) for owner in owners]
    return [(kind, owner, name) for owner in owners]


def run_set_property(run: Interpreter, arguments: list[str]) -> None:
    if "PROPERTY" not in arguments[1:-1]:
        raise wrong_arguments("set_property")
    at = arguments.index("PROPERTY", 1)
    groups, values = by_keyword(arguments[1:at], ("APPEND", "APPEND_STRING")), arguments[at + 2 :]
    properties = run.state.globals
    for key in _keys(run, arguments[0], groups[""], arguments[at + 1]):
        run.spend(1 + len(properties.get(key, "")) // 256)
        if "APPEND" in groups:
            run.state.append(key, values if values != [""] else [])
        elif "APPEND_STRING" in groups:
            properties[key] = properties.get(key, "") + ";".join(values)
        elif values:
            properties[key] = ";".join(values)
        else:
            properties.pop(key, None)


def _get(run: Interpreter, key: Key) -> str | None:
    kind, owner, name = key
    if (value := run.state.globals.get(key)) is not None:
        return value
    if kind == "TARGET" and name == "NAME":
        return owner
    if name in _DECIDED_LATER or (kind == "TARGET" and (kind, owner, "TYPE") not in run.state.globals):
        return run.unknown(f"the property {name} of {owner or 'the build'}")
    return mark_in(owner, name) or run.state.unknown_names.get(("", ""))


def run_get_property(run: Interpreter, arguments: list[str]) -> None:
    if "PROPERTY" not in arguments[2:-1]:
        raise wrong_arguments("get_property")
    at = arguments.index("PROPERTY", 2)
    keys = _keys(run, arguments[1], arguments[2:at], arguments[at + 1])
    value = _get(run, keys[0]) if keys else None
    if arguments[at + 2 :] == ["SET"]:
        value = mark_in(value or "") or ("0" if value is None else "1")
    elif arguments[at + 2 :]:
        value = run.unknown("how a property is defined")
    run.state.set(arguments[0], value)


def run_get_target_property(run: Interpreter, arguments: list[str]) -> None:
    if len(arguments) != 3:
        raise wrong_arguments("get_target_property")
    value = _get(run, ("TARGET", arguments[1], arguments[2]))
    run.state.set(arguments[0], f"{arguments[0]}-NOTFOUND" if value is None else value)


def _set_pairs(run: Interpreter, kind: str, arguments: list[str]) -> None:
    groups = by_keyword(arguments, ("PROPERTIES",))
    pairs = groups.get("PROPERTIES", [])
    run.spend(len(pairs) * len(groups[""]) // 8)
    for name, value in zip(pairs[::2], pairs[1::2], strict=False):
        run.state.globals.update(dict.fromkeys(_keys(run, kind, groups[""], name), value))


def run_set_target_properties(run: Interpreter, arguments: list[str]) -> None:
    _set_pairs(run, "TARGET", arguments)


def run_set_directory_properties(run: Interpreter, arguments: list[str]) -> None:
    _set_pairs(run, "DIRECTORY", arguments)


def run_set_source_files_properties(run: Interpreter, arguments: list[str]) -> None:
    _set_pairs(run, "SOURCE", arguments)
