"""Macro definitions and their expansion."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from opkit.model.cpp_text import LITERAL
from opkit.model.limits import MAX_MACRO_TOKENS, MAX_NESTING
from opkit.read.cpp.values import Refusal

_TOKEN = re.compile(
    rb"(?P<space>\s*)(?P<token>" + LITERAL + rb"|\.?\d(?:[eEpP][-+]|[\w.'])*|[\w\x80-\xff]+"
    rb"|\#\#|\.\.\.|::|->|\+\+|--|&&|\|\||(?:<<|>>|[-+*/%&|^<>=!])=?|\S)"
)
_DEFINITION = re.compile(rb"(\w+)(?:\(([^)]*)\))?(.*)", re.DOTALL)


class Token(NamedTuple):
    text: bytes
    is_spaced: bool = True
    hidden: frozenset[bytes] = frozenset()
    """The macros whose expansion made it, and which it may not call again."""


class Macro(NamedTuple):
    parameters: tuple[bytes, ...] | None
    is_variadic: bool
    body: bytes


_EMPTY = Token(b"")


class Macros:
    def __init__(self) -> None:
        self.defined: dict[bytes, Macro] = {}
        self.expanded: set[bytes] = set()
        """The macros that the last `expand_call` used."""
        self._budget = MAX_MACRO_TOKENS

    def define(self, definition: bytes) -> None:
        match = _DEFINITION.match(definition)
        if not match:
            raise Refusal("#define needs a name")
        name, listed, body = match.groups()
        parameters = None
        if listed is not None:
            names = [parameter.strip() for parameter in listed.split(b",") if parameter.strip()]
            parameters = tuple(parameter.rstrip(b". ") or b"__VA_ARGS__" for parameter in names)
        self.defined[name] = Macro(parameters, bool(listed) and b"..." in listed, body.strip())

    def expand_all(self, text: bytes) -> bytes:
        return _spell(self._expand(self._tokens(text)[::-1], iter(()), 0))

    def header_name(self, operand: bytes) -> bytes:
        """What a computed `#include` names. In `<a/b.h>`, the tokens join as they were written."""
        tokens = self._expand(self._tokens(operand)[::-1], iter(()), 0)
        return b"".join((b" " if token.is_spaced else b"") + token.text for token in tokens).strip()

    def expand_call(self, text: bytes, start: int, end: int) -> tuple[bytes, int]:
        """Expands the macro at `start`, and says where the text that it took ends."""
        position = start
        self.expanded.clear()
        self._spend(5)

        def following() -> Iterator[Token]:
            nonlocal position
            while match := _TOKEN.match(text, position, end):
                position = match.end()
                yield Token(match["token"], bool(match["space"]))

        rest = following()
        return _spell(self._expand([next(rest)], rest, 0)), position

    def _tokens(self, text: bytes) -> list[Token]:
        self._spend(len(text) // 4)
        return [Token(match["token"], bool(match["space"])) for match in _TOKEN.finditer(text.rstrip())]

    def _spend(self, tokens: int) -> None:
        self._budget -= tokens
        if self._budget < 0:
            raise Refusal(f"macros expand to more than the limit of {MAX_MACRO_TOKENS} tokens")

    def _expand(self, pending: list[Token], rest: Iterator[Token], depth: int) -> list[Token]:
        """Expands `pending`, a stack. A call that begins in it may take its arguments from `rest`."""
        output = []
        while pending:
            token = pending.pop()
            macro = self.defined.get(token.text)
            if macro is None or token.text in token.hidden:
                output.append(token)
                continue
            if depth + len(token.hidden) > MAX_NESTING:
                raise Refusal(f"macros are nested deeper than the limit of {MAX_NESTING}")
            arguments: dict[bytes, list[Token]] = {}
            hidden = token.hidden
            if macro.parameters is not None:
                following = pending.pop() if pending else next(rest, _EMPTY)
                if following.text != b"(":
                    output.append(token)
                    pending.append(following)
                    continue
                arguments, closing = self._arguments(token, macro, pending, rest)
                hidden &= closing.hidden
            hidden |= {token.text}
            self.expanded.add(token.text)
            self._spend(2)
            replacement = self._substitute(macro, arguments, depth)
            if replacement:
                replacement[0] = replacement[0]._replace(is_spaced=token.is_spaced)
            pending += [
                Token(text, is_spaced, hidden | own if own else hidden)
                for text, is_spaced, own in reversed(replacement)
            ]
        return output

    def _arguments(
        self, name: Token, macro: Macro, pending: list[Token], rest: Iterator[Token]
    ) -> tuple[dict[bytes, list[Token]], Token]:
        parameters = macro.parameters or ()
        arguments: list[list[Token]] = [[]]
        depth = 0
        while token := pending.pop() if pending else next(rest, None):
            self._spend(1)
            depth += (token.text == b"(") - (token.text == b")")
            if depth < 0:
                if macro.is_variadic and len(arguments) == len(parameters) - 1:
                    arguments.append([])
                if len(arguments) != len(parameters) and (parameters or arguments != [[]]):
                    raise Refusal(f"the macro {name.text.decode()} takes {len(parameters)} arguments")
                return dict(zip(parameters, arguments, strict=False)), token
            if (
                token.text == b","
                and not depth
                and not (macro.is_variadic and len(arguments) == len(parameters))
            ):
                arguments.append([])
            else:
                arguments[-1].append(token)
        raise Refusal(f"this call of the macro {name.text.decode()} is not closed")

    def _substitute(self, macro: Macro, arguments: dict[bytes, list[Token]], depth: int) -> list[Token]:
        body = [_EMPTY, *self._tokens(macro.body), _EMPTY]
        output: list[Token] = []
        for before, token, after in zip(body, body[1:], body[2:], strict=False):
            if token.text == b"##" or (token.text == b"#" and after.text in arguments):
                continue
            piece = [token]
            if token.text in arguments:
                piece = arguments[token.text]
                if before.text == b"#":
                    piece = [Token(_stringify(piece))]
                elif b"##" not in (before.text, after.text):
                    piece = self._expand(piece[::-1], iter(()), depth + 1)
                piece = [(piece or [_EMPTY])[0]._replace(is_spaced=token.is_spaced), *piece[1:]]
            self._spend(sum(1 + len(item.text) // 32 for item in piece))
            if before.text == b"##" and output:
                if output[-1].text != b",":
                    left = output.pop()
                    piece = [Token(left.text + piece[0].text, left.is_spaced), *piece[1:]]
                elif not piece[0].text:
                    # GNU's `, ## __VA_ARGS__` drops the comma before no arguments.
                    output.pop()
            output += piece
        return [token for token in output if token.text]


def _stringify(tokens: list[Token]) -> bytes:
    text = b"".join((b" " if token.is_spaced else b"") + token.text for token in tokens).strip()
    return b'"' + text.replace(b"\\", b"\\\\").replace(b'"', b'\\"') + b'"'


def _spell(tokens: list[Token]) -> bytes:
    return b" " + b" ".join(token.text for token in tokens) + b" "
