"""The `list` command."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from functools import partial

from opkit.read.cmake.interpreter import Interpreter
from opkit.read.cmake.regex import pattern, replace, store, store_unknown
from opkit.read.cmake.unknown import MARK, if_present, mark_in, maybe
from opkit.read.cmake.values import CommandError, as_bytes, by_keyword, first, integer, split, wrong_arguments

_QUERIES = ("LENGTH", "GET", "JOIN", "SUBLIST", "FIND")


def run_list(run: Interpreter, arguments: list[str]) -> None:
    if len(arguments) < 2:
        raise wrong_arguments("list")
    action, name, *rest = arguments
    old = mark_in(name) or run.state.get(name)
    run.spend(len(old or "") // 256)
    if action in ("APPEND", "PREPEND"):
        if rest:
            kept = [old] if old else []
            run.state.set(name, ";".join(kept + rest if action == "APPEND" else rest + kept))
        return
    items = split(old or "", keep_empty=True)
    run.spend(len(items) // 16)
    mark = mark_in(old or "", *rest)
    if action in _QUERIES and rest:
        if action == "GET" and old is None and len(rest) > 1:
            run.state.set(rest[-1], "NOTFOUND")
        else:
            run.state.set(rest[-1], mark or _query(run, action, items, rest[:-1]))
    elif action in ("POP_BACK", "POP_FRONT"):
        if items and not rest:
            items.pop(-1 if action == "POP_BACK" else 0)
        for output in rest:
            run.state.set(output, mark or (items.pop(-1 if action == "POP_BACK" else 0) if items else None))
        if old:
            run.state.set(name, mark or ";".join(items))
    elif action == "TRANSFORM":
        if rest[-2:-1] == ["OUTPUT_VARIABLE"]:
            name, rest = rest[-1], rest[:-2]
        if mark and rest[:1] == ["REPLACE"]:
            store_unknown(run, mark)
        run.state.set(name, mark or ";".join(_transform(run, items, rest)))
    elif mark and (mark_in(*rest) or action not in ("REMOVE_ITEM", "REMOVE_DUPLICATES", "FILTER")):
        run.state.set(name, ";".join(maybe(items, mark)) if action == "REMOVE_ITEM" and items else mark)
    else:
        changed = _change(run, action, items, rest)
        if old is not None or action == "INSERT":
            may_be_unset = mark and all(MARK in item for item in items)
            run.state.set(name, ";".join(changed or (maybe([""], mark) if may_be_unset else [])))


def _index(text: str, length: int, past_end: bool = False) -> int:
    index = integer(text)
    if not -length <= index < length + past_end:
        raise CommandError(f"the index {index} is outside a list of {length} items")
    return index + length if index < 0 else index


def _query(run: Interpreter, action: str, items: list[str], operands: list[str]) -> str:
    match action, operands:
        case "LENGTH", []:
            return str(len(items))
        case "GET", [_, *_]:
            chosen = [items[_index(operand, len(items))] for operand in operands]
            run.spend(sum(map(len, chosen)) // 64)
            return ";".join(chosen)
        case "JOIN", [glue]:
            run.spend(len(glue) * len(items) // 64)
            return glue.join(items)
        case "FIND", [item]:
            return str(items.index(item) if item in items else -1)
        case "SUBLIST", [_, _] if not items:
            return ""
        case "SUBLIST", [start, length] if integer(start) >= 0 and integer(length) >= -1:
            rest = items[_index(start, len(items)) :]
            return ";".join(rest if integer(length) == -1 else rest[: integer(length)])
    raise wrong_arguments("list", action)


def _change(run: Interpreter, action: str, items: list[str], operands: list[str]) -> list[str]:
    match action, operands:
        case "INSERT", [index, _, *_]:
            at = _index(index, len(items), past_end=True)
            return items[:at] + operands[1:] + items[at:]
        case "REMOVE_ITEM", _:
            unwanted = set(operands)
            return [item for item in items if if_present(item) not in unwanted]
        case "REMOVE_AT", [_, *_]:
            indexes = {_index(operand, len(items)) for operand in operands}
            return [item for index, item in enumerate(items) if index not in indexes]
        case "REMOVE_DUPLICATES", []:
            return list(dict.fromkeys(items))
        case "REVERSE", []:
            return items[::-1]
        case "SORT", _:
            return _sorted(items, by_keyword(operands, ("COMPARE", "CASE", "ORDER")))
        case "FILTER", ["INCLUDE" | "EXCLUDE" as mode, "REGEX", expression]:
            is_match = _matcher(run, expression)
            return [
                item
                for item in items
                if MARK in if_present(item) or is_match(if_present(item)) == (mode == "INCLUDE")
            ]
    raise wrong_arguments("list", action)


def _matcher(run: Interpreter, expression: str) -> Callable[[str], bool]:
    compiled = pattern(expression)
    return lambda item: compiled.search(run, as_bytes(item)) is not None


def _sorted(items: list[str], options: dict[str, list[str]]) -> list[str]:
    is_insensitive = first(options, "CASE") == "INSENSITIVE"

    def key(item: str) -> bytes:
        text = os.fsencode(item.rpartition("/")[2] if first(options, "COMPARE") == "FILE_BASENAME" else item)
        if first(options, "COMPARE") == "NATURAL":
            text = re.sub(rb"(?<![0-9])[1-9][0-9]*", lambda number: b"1" + number[0].rjust(40, b"0"), text)
            # This order takes bytes as signed.
            text += b"\0"
            return bytes(byte ^ 128 for byte in (text.lower() if is_insensitive else text))
        return text.lower() if is_insensitive else text

    if options[""]:
        raise wrong_arguments("list SORT")
    return sorted(items, key=key, reverse=first(options, "ORDER") == "DESCENDING")


def _followed_by(text: str, item: str) -> str:
    return item + text


def _transform(run: Interpreter, items: list[str], operands: list[str]) -> list[str]:
    from opkit.read.cmake.commands.strings import CONVERSIONS

    run.spend(len(items) * sum(map(len, operands)) // 64)
    change: Callable[[str], str]
    match operands:
        case ["APPEND", text, *selector]:
            change = partial(_followed_by, text)
        case ["PREPEND", text, *selector]:
            change = text.__add__
        case ["REPLACE", expression, text, *selector]:
            store(run, [])
            change = partial(replace, run, expression, text)
        case ["TOLOWER" | "TOUPPER" | "STRIP" | "GENEX_STRIP" as action, *selector]:
            change = CONVERSIONS[action]
        case _:
            raise wrong_arguments("list TRANSFORM")
    match selector:
        case []:
            chosen = set(range(len(items)))
        case ["AT", _, *_]:
            chosen = {_index(index, len(items)) for index in selector[1:]}
        case ["FOR", start, stop, *step] if len(step) < 2 and all(integer(size) > 0 for size in step):
            chosen = set(range(_index(start, len(items)), _index(stop, len(items)) + 1, *map(integer, step)))
        case ["REGEX", selecting]:
            is_match = _matcher(run, selecting)
            chosen = {index for index, item in enumerate(items) if is_match(item)}
        case _:
            raise wrong_arguments("list TRANSFORM")
    return [change(item) if index in chosen else item for index, item in enumerate(items)]
