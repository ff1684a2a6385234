"""Changing an operator's name where it binds, and finding where else it stands.

A search and replace would not do: an operator called Abs also calls `AscendC::Abs`, and one called `log`
includes `log/log.h`. What CANN binds by name is always changed. Any other symbol is changed only when the
operator declares it and nothing else mentions it, since keeping a private name breaks nothing.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import takewhile
from pathlib import Path

from opkit.model.config import CONFIG_NAME
from opkit.model.cpp_text import COMMENT, LITERAL
from opkit.model.names import snake_case
from opkit.scaffold.renaming import Renaming
from opkit.scaffold.rewriting_text import TextRewriter

CPP_SUFFIXES = (".cpp", ".cc", ".c", ".h", ".hpp", ".inc", ".asc")

_CPP_TOKEN = re.compile(
    r'(?P<include>#[ \t]*include[ \t]*["<])(?P<header>[^">\n]*)[">]'
    + (b"|(?P<prose>%s|%s)" % (COMMENT, LITERAL)).decode()
    + r"|(?P<word>\w+)",
    re.ASCII,
)
_DECLARATION = re.compile(
    r"(?:\b(?:class|struct|namespace|enum|using)\s+|#\s*define\s+|BEGIN_TILING_DATA_DEF\s*\(\s*)(\w+)"
    r"|\b(?:void|bool|graphStatus|aclnnStatus|u?int\d*(?:_t)?)\s+(\w+)\s*[(=]",
    re.ASCII,
)
_FOREIGN = re.compile(r"\b(?:AscendC|MicroAPI|Reg|Simt|Vec|Base|std|gert|fe)\s*::\s*(\w+)", re.ASCII)
_FIRST_MACRO_ARGUMENT = re.compile(r"\b[A-Z][A-Z0-9]*_[A-Z0-9_]+\s*\(\s*$")
_TAKES_OP_TYPE = re.compile(
    r"\b(?:REG\w*_[A-Z_]+|IMPL_OP\w*|GetOpImpl|(?:Set)?OpType|(?:Tiling|Infershape)ContextPara(?:\s+\w+)?)\s*\(\s*$"
    r"|\b(?:op_?[Tt]ype_?|OP_TYPE)\s*(?:[=!]=|[=({])\s*$|GetNodeType\(\)\)?\s*(?:[=!]=|,)\s*$"
)
_CLOSING_COMMENT = re.compile(r"(?:\}\s*;?|#\s*endif)[ \t]*$")
_CONTEXT = 80


class Rewriter:
    def __init__(
        self,
        renaming: Renaming,
        own: Mapping[Path, bytes],
        others: Mapping[Path, bytes],
        new_path: Callable[[Path], Path],
        own_paths: frozenset[Path],
        *,
        root: Path,
        shares_folder: bool,
    ) -> None:
        self.renaming, self._own, self._new_path, self._shares_folder = renaming, own, new_path, shares_folder
        self._root = root
        self._text = TextRewriter(renaming, self._new_path_text)
        self._files_by_name: dict[str, list[Path]] = {}
        for path in sorted(own_paths):
            self._files_by_name.setdefault(path.name, []).append(path)
        definitions = renaming.definitions.values()
        signatures = [signature for each in definitions for signature in (each.base, *each.units.values())]
        self._kernel_names = {name for each in signatures for name in (each.op_file, each.op_interface)}
        self._parameters = {item.name for each in signatures for item in each.parameters}
        self._registered = re.compile(rf"{renaming.old_type}(_\d+)?")
        self._api = re.compile(
            rf"aclnn(Inner)?{renaming.old_type}(V\d+)?((Tensor)?GetWorkspaceSize)?|{renaming.old_type}OpTypeId"
        )
        self._symbols = self._private_symbols(others)

    def rewrite(self, path: Path, content: bytes) -> bytes:
        # Latin-1 keeps every byte, whatever the file's comments are encoded in.
        text = content.decode("latin-1")
        is_own = path in self._own
        if path.suffix in CPP_SUFFIXES:
            text = _CPP_TOKEN.sub(lambda token: self._cpp_token(token, path, is_own), text)
        else:
            is_near = self._shares_folder and path.is_relative_to(self.renaming.operator.folder.path)
            text = self._text.rewrite(text, path, is_own or is_near)
        return text.encode("latin-1")

    def mentions(self, path: Path, content: bytes) -> Iterator[tuple[int, str]]:
        """The lines that have the old name in what is not C++ code, by number."""
        text = content.decode("latin-1")
        if path.suffix in CPP_SUFFIXES:
            text = _CPP_TOKEN.sub(lambda token: token["prose"] or "", text)
        for number, (line, whole) in enumerate(zip(text.split("\n"), content.split(b"\n"), strict=False), 1):
            if self.renaming.mention.search(line):
                yield number, whole.decode(errors="replace").strip()

    def _private_symbols(self, others: Mapping[Path, bytes]) -> set[str]:
        sources = {path: _code(content) for path, content in self._own.items() if path.suffix in CPP_SUFFIXES}
        declared = {"".join(found) for text in sources.values() for found in _DECLARATION.findall(text)}
        symbols = {word for word in declared if self.renaming.within(word) != word}
        symbols -= {word for text in sources.values() for word in _FOREIGN.findall(text)}
        for path, content in others.items():
            if path.suffix in CPP_SUFFIXES and any(word.encode() in content for word in symbols):
                symbols -= set(re.findall(r"\w+", _code(content), re.ASCII))
        # A build file may set a macro.
        for path, content in {**self._own, **others}.items():
            if path.suffix == ".cmake" or path.name in ("CMakeLists.txt", CONFIG_NAME):
                symbols = {word for word in symbols if word.encode() not in content}
        # The bare name may also be an API, a libc function or a tensor.
        return symbols - {self.renaming.old_type, *self.renaming.snake}

    def _cpp_token(self, token: re.Match[str], path: Path, is_own: bool) -> str:
        if token["include"]:
            is_system = token[0].endswith(">") and "/" not in token["header"]
            return (
                token[0]
                if is_system
                else token["include"] + self._header(token["header"], path, is_own) + token[0][-1]
            )
        if not token[0] or self.renaming.within(token[0]) == token[0]:
            return token[0]
        before = token.string[max(token.start() - _CONTEXT, 0) : token.start()]
        if token["prose"]:
            return self._prose(token[0], before, token.string, is_own)
        after = token.string[token.end() : token.end() + _CONTEXT]
        return (
            self.renaming.within(token[0])
            if self._is_reference(token[0], before, after, path, is_own)
            else token[0]
        )

    def _is_reference(self, word: str, before: str, after: str, path: Path, is_own: bool) -> bool:
        is_argument = bool(_FIRST_MACRO_ARGUMENT.search(before) and re.match(r"\s*[,)]", after))
        if self._registered.fullmatch(word):
            # In a kernel, such a macro may as well be given an API to call.
            registers = "op_kernel" not in path.parts or re.search(r"(TPL|TILING)\w*\s*\(\s*$", before)
            in_definition = path in self.renaming.definitions
            return (
                bool(is_argument and registers) or in_definition or bool(re.search(r"\b(op|ops)::$", before))
            )
        if self._api.fullmatch(word):
            return is_own or "V" not in word.removeprefix("aclnn").replace(self.renaming.old_type, "", 1)
        if is_own and word in self._kernel_names:
            is_declared = re.search(r"\bvoid\s+$", before) and re.match(
                r"\s*\(\s*(GM_ADDR|__gm__|uint8_t|/)", after
            )
            is_distinct = "_" in word and word not in self._parameters
            return bool(
                is_declared
                or is_distinct
                or (re.match(r"\s*<", after) and before.endswith("::"))
                or re.match(r"\s*<<<", after)
                or (is_argument and "tests" in path.parts)
            )
        return is_own and word in self._symbols

    def _header(self, header: str, includer: Path, is_own: bool) -> str:
        parts = header.split("/")
        named = [part for part in parts if part not in (".", "..")]
        folder = self.renaming.operator.folder.path
        beside = Path(os.path.normpath(includer.parent / header))
        for target in self._files_by_name.get(parts[-1], ()):
            # A build stages each op_kernel folder under its operator's name.
            staged = [part for part in target.parts if part != "op_kernel"] if parts[0] == ".." else []
            fits = named in (list(target.parts[-len(named) :]), staged[-len(named) :])
            is_meant = is_own or self._shares_folder or folder.name in named[:-1]
            is_meant = is_meant and not self._leads_to_a_namesake(parts)
            if target == beside or (fits and is_meant and not beside.is_file()):
                renamed = dict(zip(target.parts, self._new_path(target).parts, strict=True))
                return "/".join(renamed.get(part, part) for part in parts)
        if (
            re.fullmatch(rf"aclnn(Inner)?_{snake_case(self.renaming.old_type)}\.h", parts[-1])
            and len(parts) == 1
        ):
            return header.replace(
                f"_{snake_case(self.renaming.old_type)}.h", f"_{snake_case(self.renaming.op_type)}.h"
            )
        return header

    def _prose(self, text: str, before: str, whole: str, is_own: bool) -> str:
        """A comment or a string."""
        if text == f'"{self.renaming.old_type}"':
            constant = re.search(r"(\w+)(?:\[\])?\s*=\s*$", before)
            is_registered = constant and re.search(rf"\bREG\w*_[A-Z_]+\s*\(\s*{constant[1]}\b", whole)
            if is_registered or _TAKES_OP_TYPE.search(before):
                return f'"{self.renaming.op_type}"'
        if is_own and re.search(r'"op(File|Interface)\.value"\s*,\s*$', before):
            return self.renaming.file_name(text)
        if is_own and text[0] == "/" and _CLOSING_COMMENT.search(before):
            return re.sub(r"\w+", lambda word: self._symbol(word[0]), text)
        return self._text.paths(text) if is_own else text

    def _symbol(self, word: str) -> str:
        return self.renaming.within(word) if word in self._symbols else word

    def _new_path_text(self, text: str) -> str:
        """A path that ends in a file which moves, or that leads through the operator's folder."""
        parts = text.split("/")
        if self._leads_to_a_namesake(parts):
            return text
        folder = self.renaming.operator.folder.path
        for target in self._files_by_name.get(parts[-1], ()) if "." in parts[-1] else ():
            tail = takewhile(
                lambda pair: pair[0] == pair[1], zip(parts[::-1], target.parts[::-1], strict=False)
            )
            if (length := len(list(tail))) == len(parts) or not parts[-length - 1].strip(".") or length > 1:
                return "/".join([*parts[:-length], *self._new_path(target).parts[-length:]])
        for place in range(1, len(parts)):
            if parts[place - 1 : place + 1] == [folder.parent.name, folder.name]:
                parts[place] = self._new_path(folder).name
        return "/".join(parts)

    def _leads_to_a_namesake(self, parts: list[str]) -> bool:
        """From the root, `math/abs/abs.h` is not the file of `experimental/math/abs`."""
        folder = self.renaming.operator.folder.path
        if ".." in parts or folder.name not in parts:
            return False
        way = [part for part in parts[: parts.index(folder.name) + 1] if part]
        places = (self._root.joinpath(*way[start:]) for start in range(len(way)))
        found = next((place for place in places if os.path.isdir(place)), None)
        return found is not None and found != folder and self._new_path(found) == found


def _code(content: bytes) -> str:
    """Without comments, strings and includes."""
    return _CPP_TOKEN.sub(lambda token: token["word"] or " ", content.decode("latin-1"))
