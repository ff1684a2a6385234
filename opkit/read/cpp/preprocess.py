"""Comments, includes, conditionals and macros: a file becomes the sources that a compiler would parse."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from opkit.model import fs
from opkit.model.cpp_text import LITERAL
from opkit.model.diagnostics import Location
from opkit.model.errors import ReadError
from opkit.model.limits import MAX_DOUBTFUL_CONDITIONS, MAX_INCLUDES, MAX_NESTING, MAX_SOURCE_BYTES
from opkit.read.cpp.comments import read_code
from opkit.read.cpp.macros import Macros
from opkit.read.cpp.source import WORD, Doubt, File, Source, Span
from opkit.read.cpp.values import Refusal
from opkit.read.text import locate

_DIRECTIVE = re.compile(rb"\#[ \t]*(?P<name>\w*)(?P<rest>[^\n]*)")
_DIRECTIVE_OR_LITERAL = re.compile(LITERAL + b"|" + _DIRECTIVE.pattern)
_WORD_OR_LITERAL = re.compile(LITERAL + rb"|\d[\w.']*|\w+")
_HEADER = re.compile(rb'"([^"\0]+)"|<([^>\0]+)>')
_TEST = re.compile(rb"\bdefined\b\s*(?:\(\s*(\w+)\s*\)|(\w+))|\b__has_include\s*\(([^()]*)\)")
_PREDEFINED = (b"__cplusplus 201703L", b"__linux__ 1", b"NULL nullptr")

FindHeader = Callable[[Path, str, bool], Path | None]
"""From the including file, the name and whether it is quoted. None for a header that is not the project's."""


def find_beside(includer: Path, name: str, quoted: bool) -> Path | None:
    return includer.parent / name if quoted and fs.isfile(includer.parent / name) else None


class _Output:
    """A source in the making."""

    def __init__(self) -> None:
        self.parts: list[bytes] = []
        self.spans: list[Span] = []
        self.doubts: list[Doubt] = []
        self.size = 0

    def add(self, text: bytes, file: File, offset: int, is_copy: bool = True) -> None:
        self.spans.append(Span(self.size, file, offset, is_copy))
        self.parts.append(text)
        self.size += len(text)


class _Conditional:
    def __init__(self, offset: int, start: int, is_reached: bool) -> None:
        self.offset, self.start = offset, start
        self.is_active = False
        self.is_decided = not is_reached
        self.doubt: ReadError | None = None


class Preprocessor:
    def __init__(
        self,
        find_header: FindHeader,
        is_system_header: Callable[[str], object],
        is_true: Callable[[bytes], bool],
    ) -> None:
        self.find_header, self.is_system_header, self.is_true = find_header, is_system_header, is_true
        self.macros = Macros()
        self.sources: list[Source] = []
        """Headers that are included before any code are sources of their own, which confines their errors."""
        self.missing: list[str] = []
        """The project's headers that were not found."""
        self._once: set[str] = set()
        self._headers: dict[Path, tuple[File, bytes]] = {}
        self._doubtful: dict[bytes, ReadError] = {}
        """The macros that are defined under a condition whose value is not sure."""
        self._bytes = self._includes = self._doubts = 0
        for definition in _PREDEFINED:
            self.macros.define(definition)

    def run(self, path: Path, defines: Sequence[str], forced: Sequence[Path] = ()) -> list[Source]:
        for define in defines:
            name, has_value, value = os.fsencode(define).partition(b"=")
            try:
                self.macros.define(name + b" " + (value if has_value else b"1"))
            except Refusal:
                raise ReadError(
                    Location(path), f"the build defines {define!r}, which is not a macro"
                ) from None
        for file in (*forced, path):
            self._source(*read_code(file), 0)
        return self.sources

    def _source(self, file: File, text: bytes, depth: int) -> None:
        output = _Output()
        self._process(file, text, output, depth)
        if output.parts:
            self.sources.append(Source(b"".join(output.parts), output.spans, output.doubts))

    def _process(self, file: File, text: bytes, output: _Output, depth: int) -> None:
        conditionals: list[_Conditional] = []
        position = 0
        for match in (_DIRECTIVE_OR_LITERAL if b'R"' in text else _DIRECTIVE).finditer(text):
            start = match.start()
            if match["name"] is None or text[text.rfind(b"\n", 0, start) + 1 : start].strip():
                continue
            is_active = not conditionals or conditionals[-1].is_active
            if is_active:
                self._emit(file, text, position, start, output)
            position = match.end()
            name, rest = match["name"], match["rest"].strip()
            try:
                if name in (b"if", b"ifdef", b"ifndef"):
                    if len(conditionals) >= MAX_NESTING:
                        raise Refusal(f"#if is nested deeper than the limit of {MAX_NESTING}")
                    conditionals.append(_Conditional(start, output.size, is_active))
                if name in (b"if", b"ifdef", b"ifndef", b"elif", b"else", b"endif"):
                    self._branch(name, rest, conditionals, file, text, output)
                    continue
                doubt = next((outer.doubt for outer in conditionals if outer.doubt), None)
                if doubt and name in (b"define", b"undef"):
                    self._doubtful.update(dict.fromkeys(WORD.findall(rest)[:1], doubt))
                if is_active and not (doubt and name == b"error"):
                    self._obey(name, rest, file, start, output, depth)
            except Refusal as refusal:
                raise ReadError(locate(*file, start), refusal.message, refusal.hint) from None
        if conditionals:
            raise ReadError(locate(*file, conditionals[-1].offset), "this #if has no #endif")
        self._emit(file, text, position, len(text), output)

    def _emit(self, file: File, text: bytes, start: int, end: int, output: _Output) -> None:
        code = text[start:end]
        if not code or code.isspace():
            return
        defined = self.macros.defined
        if len(defined) > len(_PREDEFINED) or any(name in code for name in defined):
            for match in _WORD_OR_LITERAL.finditer(text, start, end):
                if match[0] in defined and match.start() >= start:
                    output.add(text[start : match.start()], file, start)
                    try:
                        expansion, start = self.macros.expand_call(text, match.start(), end)
                    except Refusal as refusal:
                        raise ReadError(locate(*file, match.start()), refusal.message) from None
                    for name in self.macros.expanded & self._doubtful.keys():
                        output.doubts.append(Doubt(output.size + 1, output.size + 1, self._doubtful[name]))
                    output.add(expansion, file, match.start(), is_copy=False)
        output.add(text[start:end] + b"\n", file, start)

    def _branch(
        self,
        name: bytes,
        rest: bytes,
        conditionals: list[_Conditional],
        file: File,
        text: bytes,
        output: _Output,
    ) -> None:
        if not conditionals:
            raise Refusal(f"#{name.decode()} has no #if")
        conditional = conditionals[-1]
        if name == b"endif":
            conditionals.pop()
            if conditional.doubt:
                output.doubts.append(Doubt(conditional.start, output.size, conditional.doubt))
            return
        if conditional.is_decided:
            conditional.is_active = False
            return
        if name == b"else":
            conditional.is_active = True
        elif name in (b"ifdef", b"ifndef"):
            conditional.is_active = (rest in self.macros.defined) == (name == b"ifdef")
        else:
            try:
                conditional.is_active = self._holds(rest, file)
            except Refusal as refusal:
                conditional.doubt = ReadError(locate(*file, conditional.offset), refusal.message)
        conditional.is_decided = conditional.is_active
        if not conditional.doubt:
            conditional.doubt = self._doubt(name, rest, file, text, conditional.offset)
        if conditional.doubt:
            self._spend_doubt(conditional.doubt)

    def _spend_doubt(self, doubt: ReadError) -> None:
        self._doubts += 1
        if self._doubts > MAX_DOUBTFUL_CONDITIONS:
            raise doubt

    def _doubt(self, name: bytes, condition: bytes, file: File, text: bytes, offset: int) -> ReadError | None:
        """Why the condition's value is not sure, if it is not."""
        words = WORD.findall(condition)
        for word in self._doubtful.keys() & words:
            return self._doubtful[word]
        unknown = [word for word in words if word != b"defined" and word not in self.macros.defined]
        if not unknown or not self.missing:
            return None
        if name == b"ifndef" and text[offset : offset + 400].split()[2:4] == [b"#define", condition]:
            return None
        message = f"cannot tell whether {unknown[0].decode()} is defined: {self.missing[0]} was not found"
        return ReadError(locate(*file, offset), message, MISSING_HEADER_HINT)

    def _holds(self, condition: bytes, file: File) -> bool:
        def answer(test: re.Match[bytes]) -> bytes:
            if test[3] is None:
                return b" %d " % ((test[1] or test[2]) in self.macros.defined)
            header, path = self._find(test[3].strip(), file)
            if path is None and (test[3].strip().startswith(b"<") or self.is_system_header(header)):
                raise Refusal(f"whether {header} exists depends on the machine that builds")
            return b" %d " % (path is not None)

        def widen(word: re.Match[bytes]) -> bytes:
            """The preprocessor counts in 64 bits, and takes an unknown name for 0."""
            token = word[0]
            if token[:1].isdigit():
                return token.rstrip(b"uUlL") + (b"UL" if b"u" in token.lower() else b"L")
            return b"0L" if WORD.fullmatch(token) and token not in (b"true", b"and", b"or", b"not") else token

        return self.is_true(_WORD_OR_LITERAL.sub(widen, self.macros.expand_all(_TEST.sub(answer, condition))))

    def _obey(self, name: bytes, rest: bytes, file: File, offset: int, output: _Output, depth: int) -> None:
        if name == b"include":
            self._include(rest, file, offset, output, depth)
        elif name == b"define":
            self.macros.define(rest)
        elif name == b"undef":
            self.macros.defined.pop(rest, None)
        elif name == b"pragma" and rest == b"once":
            self._once.add(fs.realpath(file.path))
        elif name == b"error":
            raise Refusal(f"#error {rest.decode(errors='replace')}")
        elif name not in (b"pragma", b"warning", b"line", b"") or rest.startswith(
            (b"push_macro", b"pop_macro")
        ):
            raise Refusal("opkit does not know this directive")

    def _find(self, operand: bytes, file: File) -> tuple[str, Path | None]:
        match = _HEADER.fullmatch(operand) or _HEADER.fullmatch(self.macros.header_name(operand))
        if not match:
            raise Refusal("#include needs a file name")
        header = os.fsdecode(match[1] or match[2])
        path = self.find_header(file.path, header, match[1] is not None)
        return header, path and Path(fs.realpath(path))

    def _include(self, operand: bytes, file: File, offset: int, output: _Output, depth: int) -> None:
        self._includes += 1
        if self._includes > MAX_INCLUDES:
            raise Refusal(f"more than the limit of {MAX_INCLUDES} files are included")
        header, path = self._find(operand, file)
        if path is None:
            if not operand.startswith(b"<") and not self.is_system_header(header):
                self.missing.append(header)
                if output.parts:
                    # It may hold statements or list items, so the code around it is not known.
                    error = ReadError(locate(*file, offset), f"{header} was not found", MISSING_HEADER_HINT)
                    self._spend_doubt(error)
                    output.doubts.append(Doubt(output.size - 1, output.size - 1, error))
            return
        if str(path) in self._once:
            return
        if depth >= MAX_NESTING:
            raise Refusal(f"includes are nested deeper than the limit of {MAX_NESTING}")
        if path not in self._headers:
            self._headers[path] = read_code(path)
        included, text = self._headers[path]
        self._bytes += len(text)
        if self._bytes > 4 * MAX_SOURCE_BYTES:
            raise Refusal(f"the included files are larger than the limit of {MAX_SOURCE_BYTES >> 18} MiB")
        if output.parts:
            self._process(included, text, output, depth + 1)
        else:
            self._source(included, text, depth + 1)


MISSING_HEADER_HINT = "Add the header's folder to include_folders in opkit.yaml."
