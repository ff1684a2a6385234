"""The `string` and `separate_arguments` commands."""

from __future__ import annotations

import os
import re
from collections.abc import Callable

from opkit.read.cmake import regex
from opkit.read.cmake.interpreter import Interpreter
from opkit.read.cmake.unknown import mark_in
from opkit.read.cmake.values import CommandError, as_bytes, from_bytes, integer, wrong_arguments

_ORDERS = {
    "LESS": (-1,),
    "LESS_EQUAL": (-1, 0),
    "EQUAL": (0,),
    "NOTEQUAL": (-1, 1),
    "GREATER_EQUAL": (0, 1),
    "GREATER": (1,),
}
_HASHES = ("MD5", "SHA1", "SHA224", "SHA256", "SHA384", "SHA512")


def _without_generator_expressions(text: str) -> str:
    kept, depth = [], 0
    for piece in re.split(r"(\$<|>)", text):
        if piece == "$<" or depth:
            depth += {"$<": 1, ">": -1}.get(piece, 0)
        else:
            kept.append(piece)
    return ";".join(filter(None, "".join(kept).split(";")))


CONVERSIONS: dict[str, Callable[[str], str]] = {
    "TOLOWER": lambda text: os.fsdecode(os.fsencode(text).lower()),
    "TOUPPER": lambda text: os.fsdecode(os.fsencode(text).upper()),
    "STRIP": lambda text: text.strip(" \t\n\r\v\f"),
    "LENGTH": lambda text: str(len(as_bytes(text))),
    "HEX": lambda text: os.fsencode(text).hex(),
    "MAKE_C_IDENTIFIER": lambda text: re.sub(r"^(?=[0-9])|[^A-Za-z0-9_]", "_", as_bytes(text)),
    "GENEX_STRIP": _without_generator_expressions,
}


def run_string(run: Interpreter, arguments: list[str]) -> None:
    state = run.state
    match arguments:
        case ["APPEND" | "PREPEND" as action, name, *texts]:
            if texts:
                old, new = state.text(name), "".join(texts)
                run.spend(len(old) // 256)
                state.set(name, old + new if action == "APPEND" else new + old)
        case ["CONCAT", name, *texts]:
            state.set(name, "".join(texts))
        case ["JOIN", glue, name, *texts]:
            run.spend(len(glue) * len(texts) // 64)
            state.set(name, mark_in(*texts) or glue.join(texts))
        case ["TIMESTAMP" | "UUID" | "JSON" as action, name, *rest]:
            error_names = rest[1:2] if rest[:1] == ["ERROR_VARIABLE"] else []
            run.forget([name, *error_names], run.unknown(f"string({action})"))
        case ["RANDOM", *_, name]:
            state.set(name, run.unknown("string(RANDOM)"))
        case _:
            name = _output(arguments)
            if mark := mark_in(*arguments):
                if arguments[0] == "REGEX":
                    regex.store_unknown(run, mark)
                state.set(name, mark)
            else:
                state.set(name, _result(run, arguments))


def _output(arguments: list[str]) -> str:
    match arguments:
        case ["REGEX", "REPLACE", _, _, name, *_] | ["REGEX", _, _, name, *_] | ["REPLACE", _, _, name, *_]:
            return name
        case ["FIND", _, _, name, *_] | ["CONFIGURE", _, name, *_]:
            return name
        case [action, name, _] if action in _HASHES:
            return name
    return arguments[-1] if arguments else ""


def _result(run: Interpreter, arguments: list[str]) -> str:
    match arguments:
        case [action, text, _] if action in CONVERSIONS:
            return CONVERSIONS[action](text)
        case ["REPLACE", old, new, _, *texts] if texts:
            text = "".join(texts)
            run.spend(text.count(old) * len(new) // 64)
            return text.replace(old, new) if old else text
        case ["REGEX", "REPLACE", expression, new, _, *texts] if texts:
            regex.store(run, [])
            return regex.replace(run, expression, new, "".join(texts))
        case ["REGEX", "MATCH" | "MATCHALL" as mode, expression, _, *texts] if texts:
            return _matches(run, expression, as_bytes("".join(texts)), only_first=mode == "MATCH")
        case ["FIND", text, part, _, *direction] if direction in ([], ["REVERSE"]):
            return str((str.rfind if direction else str.find)(as_bytes(text), as_bytes(part)))
        case ["SUBSTRING", text, start, length, _]:
            text, begin, count = as_bytes(text), _leading_integer(start), _leading_integer(length)
            if not 0 <= begin <= len(text) or count < -1:
                raise CommandError(f"{start} and {length} are outside a string of {len(text)} bytes")
            return from_bytes(text[begin:] if count == -1 else text[begin : begin + count])
        case ["REPEAT", text, times, _] if integer(times) >= 0:
            run.spend(len(text) * integer(times) // 64)
            return text * integer(times)
        case ["COMPARE", order, left, right, _] if order in _ORDERS:
            left, right = as_bytes(left), as_bytes(right)
            return str(int((left > right) - (left < right) in _ORDERS[order]))
        case ["ASCII", *codes, _] if codes and all(0 < integer(code) < 256 for code in codes):
            return os.fsdecode(bytes(map(integer, codes)))
        case ["CONFIGURE", text, _, *options] if "#cmakedefine" not in text:
            return _configured(run, text, options)
        case [action, _, text] if action in _HASHES:
            import hashlib

            return hashlib.new(action.lower(), os.fsencode(text)).hexdigest()
    raise wrong_arguments("string", *arguments[:1])


def _leading_integer(text: str) -> int:
    found = re.match(r"\s*[-+]?[0-9]{1,18}", text)
    return int(found[0]) if found else 0


def _matches(run: Interpreter, expression: str, text: str, only_first: bool) -> str:
    regex.store(run, [])
    found = []
    while spans := regex.pattern(expression).search(run, text):
        if spans[0] == spans[1]:
            raise CommandError(f"{expression[:60]!r} matches an empty string")
        run.spend(1)
        regex.store(run, groups := regex.groups(text, spans))
        found.append(groups[0])
        text = text[spans[1] :]
        if only_first:
            break
    return ";".join(found)


def _configured(run: Interpreter, text: str, options: list[str]) -> str:
    def value(found: re.Match[str]) -> str:
        if found[2] and "@ONLY" in options:
            return found[0]
        result = run.state.text(found[1] or found[2])
        run.spend(1 + len(result) // 64)
        return result.replace('"', '\\"') if "ESCAPE_QUOTES" in options else result

    return re.sub(r"@([\w./+-]+)@|\$\{([\w./+-]+)\}", value, text)


def shell_words(text: str) -> list[str]:
    words = re.findall(r"""(?s)(?:[^\s"'\\]|\\.|"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?)+""", text)

    def unquoted(found: re.Match[str]) -> str:
        return found[1] or re.sub(r"(?s)\\(.)", r"\1", found[2] or found[3] or "")

    return [
        re.sub(r"""(?s)\\(.)|"((?:[^"\\]|\\.)*)"?|'((?:[^'\\]|\\.)*)'?""", unquoted, word) for word in words
    ]


def run_separate_arguments(run: Interpreter, arguments: list[str]) -> None:
    match arguments:
        case [name]:
            if (old := run.state.get(name)) is not None:
                run.state.set(name, old.replace(" ", ";"))
        case [name, "UNIX_COMMAND" | "NATIVE_COMMAND", *text] if len(text) < 2:
            run.state.set(name, ";".join(word.replace(";", "\\;") for word in shell_words("".join(text))))
        case _:
            run.call_unknown("separate_arguments", arguments[:1])
