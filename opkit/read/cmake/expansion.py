"""Escapes and variable references in an argument."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from opkit.read.cmake.syntax import Argument
from opkit.read.cmake.unknown import mark_in
from opkit.read.cmake.values import CommandError

if TYPE_CHECKING:
    from opkit.read.cmake.interpreter import Interpreter

_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", ";": "\\;"}
CHARACTERS_PER_STEP = 64


def expand(run: Interpreter, argument: Argument) -> str:
    if run.replacements and not argument.is_raw and "${" in argument.text:
        argument = _in_macro(run, argument)
    parts = argument.parts
    if parts is None:
        return _scan(run, argument.text)
    if len(parts) == 1:
        return parts[0]
    pieces = parts.copy()
    for index in range(1, len(parts), 2):
        pieces[index] = value = run.state.get(parts[index]) or ""
        if len(value) > CHARACTERS_PER_STEP:
            run.spend(len(value) // CHARACTERS_PER_STEP)
    return "".join(pieces)


def _in_macro(run: Interpreter, argument: Argument) -> Argument:
    """A macro's parameters are no variables: their values are pasted into the text of its body."""
    text = argument.text
    for reference, value in run.replacements:
        if reference in text:
            run.spend(text.count(reference) * len(value) // CHARACTERS_PER_STEP)
            text = text.replace(reference, value)
    return argument if text is argument.text else Argument(text, argument.is_quoted)


def _scan(run: Interpreter, text: str) -> str:
    # The text so far, then the kind and name so far of each reference that is still open.
    levels: list[tuple[str, list[str]]] = [("", [])]
    pieces = re.split(r"(?s)(\\.|\$[A-Za-z0-9_]*\{|\})", text)
    run.spend(len(pieces) // 4)
    for index, piece in enumerate(pieces):
        is_open = len(levels) > 1
        if index % 2 == 0:
            if is_open and not mark_in(piece) and not re.fullmatch(r"[A-Za-z0-9_./+$\n-]*", piece):
                raise CommandError(f"{piece[:40]!r} cannot be in the name of a variable")
        elif piece[0] == "\\":
            if piece[1] not in _ESCAPES and piece[1].isascii() and piece[1].isalnum():
                raise CommandError(f"{piece} is not an escape that CMake knows")
            piece = ";" if is_open and piece[1] == ";" else _ESCAPES.get(piece[1], piece[1])
        elif piece[0] == "$":
            if piece[1:-1] not in ("", "ENV", "CACHE"):
                raise CommandError(f"CMake has no references of the form {piece[:40]}}}")
            levels.append((piece[1:-1], []))
            continue
        elif is_open:
            kind, name = levels.pop()
            piece = _value(run, kind, "".join(name))
            run.spend(len(piece) // CHARACTERS_PER_STEP)
        levels[-1][1].append(piece)
    if len(levels) > 1:
        raise CommandError("a reference to a variable has no closing brace")
    return "".join(levels[0][1])


def _value(run: Interpreter, kind: str, name: str) -> str:
    if mark := mark_in(name):
        return mark
    if kind == "ENV":
        return run.environment(name)
    if kind == "CACHE":
        return run.state.globals.get(("CACHE", "", name), run.state.unknown_names.get(("", ""), ""))
    return run.state.text(name)
