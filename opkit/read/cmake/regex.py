"""CMake's regular expressions. No state is tried twice, so a match takes at most pattern times text steps."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any

from opkit.read.cmake.unknown import mark_in
from opkit.read.cmake.values import CommandError, as_bytes, from_bytes

if TYPE_CHECKING:
    from opkit.read.cmake.interpreter import Interpreter

_GROUPS = 10
_STATES_PER_STEP = 16
_CHARACTER, _FORK, _JUMP, _SAVE, _START, _END = range(6)
_EVERY_BYTE = frozenset(map(chr, range(256)))
_Code = list[tuple[int, Any]]
"""Instructions. Jumps are relative; a fork has the preferred one first."""
Spans = tuple[int, ...]
"""The start and the end of each group, or -1."""


class Pattern:
    def __init__(self, text: str) -> None:
        self._text, self._at, self._groups = text, 0, 1
        code, _ = self._alternatives()
        if self._at < len(text):
            raise self._error("its parentheses do not match")
        self._code: _Code = [*code, (_SAVE, 1)]
        self._prefix = ""
        for kind, characters in code:
            if kind != _CHARACTER or len(characters) != 1:
                break
            self._prefix += min(characters)

    def search(self, run: Interpreter, text: str) -> Spans | None:
        code, length, size = self._code, len(text), len(self._code)
        tried: set[int] = set()
        start = text.find(self._prefix)
        run.spend(length // 1024)
        while 0 <= start <= length:
            pending = [(0, start, (start,) + (-1,) * (2 * _GROUPS - 1))]
            while pending:
                step, at, spans = pending.pop()
                while step < size and (state := at * size + step) not in tried:
                    tried.add(state)
                    if len(tried) % _STATES_PER_STEP == 0:
                        run.spend(1)
                    kind, operand = code[step]
                    if kind == _CHARACTER:
                        if at == length or text[at] not in operand:
                            break
                        step, at = step + 1, at + 1
                    elif kind == _FORK:
                        pending.append((step + operand[1], at, spans))
                        step += operand[0]
                    elif kind == _JUMP:
                        step += operand
                    elif kind == _SAVE:
                        step, spans = step + 1, (*spans[:operand], at, *spans[operand + 1 :])
                    elif at == (0 if kind == _START else length):
                        step += 1
                    else:
                        break
                if step == size:
                    return spans
            start = -1 if code[0][0] == _START else text.find(self._prefix, start + 1)
        return None

    def _error(self, problem: str) -> CommandError:
        return CommandError(f"{from_bytes(self._text)[:60]!r} is not a regular expression: {problem}")

    def _peek(self) -> str:
        return self._text[self._at : self._at + 1]

    def _take(self) -> str:
        self._at += 1
        return self._text[self._at - 1 : self._at]

    def _alternatives(self) -> tuple[_Code, bool]:
        """The code, and whether it always takes a character."""
        branches: list[_Code] = [[]]
        widths = [False]
        while self._peek() not in ("", ")"):
            if self._peek() == "|":
                self._take()
                branches.append([])
                widths.append(False)
            else:
                piece, has_width = self._piece()
                branches[-1] += piece
                widths[-1] |= has_width
        code: _Code = []
        end = sum(len(branch) + 2 for branch in branches) - 2
        for branch in branches[:-1]:
            code += [(_FORK, (1, len(branch) + 2)), *branch]
            code.append((_JUMP, end - len(code)))
        return code + branches[-1], all(widths)

    def _piece(self) -> tuple[_Code, bool]:
        atom, has_width = self._atom()
        if self._peek() not in ("*", "+", "?"):
            return atom, has_width
        repeat = self._take()
        if repeat == "?":
            return [(_FORK, (1, len(atom) + 1)), *atom], False
        if not has_width:
            raise self._error(f"what {repeat} repeats could be empty")
        if repeat == "+":
            return [*atom, (_FORK, (-len(atom), 1))], True
        return [(_FORK, (1, len(atom) + 2)), *atom, (_JUMP, -len(atom) - 1)], False

    def _atom(self) -> tuple[_Code, bool]:
        character = self._take()
        if character in "*+?":
            raise self._error(f"{character} follows nothing")
        if character in "^$":
            return [(_START if character == "^" else _END, None)], False
        if character == "(":
            group, self._groups = self._groups, self._groups + 1
            if group >= _GROUPS:
                raise self._error("it has more than nine groups")
            code, has_width = self._alternatives()
            if self._take() != ")":
                raise self._error("its parentheses do not match")
            return [(_SAVE, 2 * group), *code, (_SAVE, 2 * group + 1)], has_width
        if character in "[.":
            return [(_CHARACTER, self._set() if character == "[" else _EVERY_BYTE)], True
        if character == "\\" and not (character := self._take()):
            raise self._error("it ends with a backslash")
        return [(_CHARACTER, character)], True

    def _set(self) -> frozenset[str]:
        is_negated = self._peek() == "^" and self._take()
        members = {self._take()} if self._peek() in ("]", "-") else set()
        while (character := self._take()) != "]":
            if not character:
                raise self._error("its brackets do not match")
            if character == "-" and self._peek() not in ("]", ""):
                low, high = ord(self._text[self._at - 2]), ord(self._take())
                if low > high:
                    raise self._error("a range runs backwards")
                members.update(map(chr, range(low, high + 1)))
            else:
                members.add(character)
        return _EVERY_BYTE - members if is_negated else frozenset(members)


@lru_cache(maxsize=256)
def pattern(text: str) -> Pattern:
    return Pattern(as_bytes(text))


def groups(text: str, spans: Spans) -> list[str]:
    return [from_bytes(text[start:end]) for start, end in zip(spans[::2], spans[1::2], strict=True)]


def store(run: Interpreter, found: list[str]) -> None:
    """Set `CMAKE_MATCH_<n>`, having cleared those of the last match."""
    variables = run.state.scopes[-1]
    if "CMAKE_MATCH_COUNT" in variables:
        doubt = mark_in(variables["CMAKE_MATCH_COUNT"])
        variables["CMAKE_MATCH_COUNT"] = doubt or "0"
        for number in range(_GROUPS):
            if old := variables.get(f"CMAKE_MATCH_{number}"):
                variables[f"CMAKE_MATCH_{number}"] = doubt or mark_in(old)
    if found:
        filled = [number for number, text in enumerate(found) if text]
        variables.update({f"CMAKE_MATCH_{number}": found[number] for number in filled})
        variables["CMAKE_MATCH_COUNT"] = mark_in(*found) or (str(filled[-1]) if filled else "")


def store_unknown(run: Interpreter, mark: str) -> None:
    store(run, [mark] * _GROUPS)


def matches(run: Interpreter, expression: str, text: str) -> bool | str:
    if mark := mark_in(expression, text):
        store_unknown(run, mark)
        return mark
    text = as_bytes(text)
    spans = pattern(expression).search(run, text)
    store(run, groups(text, spans) if spans else [])
    return spans is not None


def replace(run: Interpreter, expression: str, replacement: str, text: str) -> str:
    # Text, or the number of a group.
    template: list[str | int] = []
    characters = iter(replacement)
    for character in characters:
        if character != "\\":
            template.append(character)
        elif (escaped := next(characters, "")) in ("n", "\\"):
            template.append("\n" if escaped == "n" else escaped)
        elif escaped.isascii() and escaped.isdigit():
            template.append(int(escaped))
        else:
            raise CommandError(f"a replacement cannot hold \\{escaped}")
    pieces, text, compiled = [], as_bytes(text), pattern(expression)
    # Each search starts afresh on the rest, so ^ can match again.
    while spans := compiled.search(run, text):
        if spans[0] == spans[1]:
            raise CommandError(f"{expression[:60]!r} matches an empty string")
        if any(isinstance(part, int) and spans[2 * part] < 0 for part in template):
            raise CommandError("the replacement names a group that did not match")
        store(run, found := groups(text, spans))
        run.spend(1 + len(template) * (1 + len(found[0]) // 8) // 8)
        pieces.append(from_bytes(text[: spans[0]]))
        pieces += [found[part] if isinstance(part, int) else part for part in template]
        text = text[spans[1] :]
    return "".join(pieces) + from_bytes(text)
