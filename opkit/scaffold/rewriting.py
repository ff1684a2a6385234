"""Finding an operator's name in text.

A search and replace would not do: an operator called Abs also calls `AscendC::Abs`, and one called `log`
includes `log/log.h`. What CANN binds by name is always changed. Any other symbol is changed only when the
operator declares it and nothing else mentions it, since keeping a private name breaks nothing.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from opkit.model.config import CONFIG_NAME
from opkit.model.names import snake_case
from opkit.model.project import Operator

CPP_SUFFIXES = (".cpp", ".cc", ".c", ".h", ".hpp", ".inc", ".asc")

_CPP_TOKEN = re.compile(
    r'(?P<include>#[ \t]*include[ \t]*["<])(?P<header>[^">\n]*)[">]'
    r'|(?P<prose>//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|"(?:[^"\\\n]|\\(?s:.))*"?)'
    r"|'(?:[^'\\\n]|\\.)'"
    r"|(?P<word>\w+)",
    re.ASCII,
)
_DECLARATION = re.compile(
    r"(?:\b(?:class|struct|namespace|enum|using)\s+|#\s*define\s+|BEGIN_TILING_DATA_DEF\s*\(\s*)(\w+)"
    r"|\b(?:void|bool|graphStatus|aclnnStatus|u?int\d*(?:_t)?)\s+(\w+)\s*[(=]",
    re.ASCII,
)
_FOREIGN = re.compile(r"\b(?:AscendC|MicroAPI|Reg|Simt|Vec|Base|std|gert|fe)\s*::\s*(\w+)", re.ASCII)
_FIRST_MACRO_ARGUMENT = re.compile(r"\b[A-Z][A-Z0-9]*_[A-Z0-9_]+\s*\(\s*$")
_PATH_OR_WORD = re.compile(r"\w+(?:\.\w+)?", re.ASCII)
_CONTEXT = 80


class Renaming:
    """The old and the new spellings of the name."""

    def __init__(self, operators: Sequence[Operator], name: str, op_type: str) -> None:
        self.operator = operator = operators[0]
        self.name, self.op_type = name, op_type
        self.definitions = {each.definition.location.path: each.definition for each in operators}
        self.old_name, self.old_type = operator.name, operator.op_type
        self.snake = {snake_case(self.old_type): snake_case(op_type), self.old_name: name}
        self._spellings = {old.upper(): new.upper() for old, new in self.snake.items()}
        self._spellings |= {**self.snake, self.old_type: op_type}
        snake = "|".join(map(re.escape, sorted(self.snake, key=len, reverse=True)))
        self._part = re.compile(
            rf"(?<![A-Za-z0-9])(?:{snake}|{snake.upper()})(?![A-Za-z0-9])|(?<![A-Z]){self.old_type}(?![a-z0-9])"
        )

    def is_mentioned(self, content: bytes) -> bool:
        return any(spelling.encode() in content for spelling in self._spellings)

    def within(self, word: str) -> str:
        """The word with each part that is the name replaced, as in `NsMyOp` and `MY_OP_H`."""
        return self._part.sub(lambda found: self._spellings[found[0]], word)

    def file_name(self, name: str) -> str:
        """Only the first part: in `tile_tile.h` and `test_tile.py` the rest is the layout's."""
        if name.startswith(("op_", "arch", "ascend", "CMakeLists", "README")) and not name.startswith(
            self.old_name
        ):
            return name
        return self._part.sub(lambda found: self._spellings[found[0]], name, count=1)


class Rewriter:
    def __init__(
        self,
        renaming: Renaming,
        own: Mapping[Path, bytes],
        others: Mapping[Path, bytes],
        new_path: Callable[[Path], Path],
        own_paths: frozenset[Path],
        *,
        shares_folder: bool,
    ) -> None:
        self.renaming, self._own, self._new_path, self._shares_folder = renaming, own, new_path, shares_folder
        operator = renaming.operator
        self._files_by_name: dict[str, list[Path]] = {}
        for path in sorted(own_paths):
            self._files_by_name.setdefault(path.name, []).append(path)
        definitions = renaming.definitions.values()
        signatures = [signature for each in definitions for signature in (each.base, *each.units.values())]
        self._kernel_names = {name for each in signatures for name in (each.op_file, each.op_interface)}
        self._parameters = {item.name for each in signatures for item in each.parameters}
        self._parameters |= {str(attribute.default) for attribute in operator.definition.base.attributes}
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
        elif path.name == "CMakeLists.txt" and not is_own:
            text = self._foreign_cmake(text, path)
        elif path.name == CONFIG_NAME:
            text = re.sub(r"(?ms)^operators:.*?(?=^\w|\Z)", lambda block: self._names(block[0]), text)
        else:
            text = self._own_text(text, path)
        return text.encode("latin-1")

    def _private_symbols(self, others: Mapping[Path, bytes]) -> set[str]:
        sources = {path: _code(content) for path, content in self._own.items() if path.suffix in CPP_SUFFIXES}
        declared = {"".join(found) for text in sources.values() for found in _DECLARATION.findall(text)}
        symbols = {word for word in declared if self.renaming.within(word) != word}
        symbols -= {word for text in sources.values() for word in _FOREIGN.findall(text)}
        for path, content in others.items():
            if path.suffix in CPP_SUFFIXES and any(word.encode() in content for word in symbols):
                symbols -= set(re.findall(r"\w+", _code(content), re.ASCII))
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
            if is_own and re.search(r'"op(File|Interface)\.value"\s*,\s*$', before):
                return self.renaming.file_name(token[0])
            return self._prose(token[0], names=not token[0].startswith('"')) if is_own else token[0]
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

    def _own_text(self, text: str, path: Path) -> str:
        old_type, new_type = self.renaming.old_type, self.renaming.op_type
        if path.suffix == ".json":
            text = re.sub(rf'("bin_filename"\s*:\s*"){old_type}(?=[_"])', rf"\g<1>{new_type}", text)
            return re.sub(
                rf'("op(?:_type)?"\s*:\s*"){old_type}"|"{old_type}"(?=\s*:)',
                lambda found: found[0].replace(f'"{old_type}"', f'"{new_type}"'),
                text,
            )
        if path.suffix == ".py":
            # `torch.nn.Gelu` and `np.abs` are what a test compares with.
            text = re.sub(r"""\bop\s*=\s*["']\w+["']""", lambda found: self._names(found[0]), text)
            return re.sub(
                r"""(["'])[\w./]+\1""",
                lambda found: self._prose(found[0], names="_" in self.renaming.old_name),
                text,
            )
        return self._prose(text, names=True)

    def _foreign_cmake(self, text: str, path: Path) -> str:
        if self._shares_folder and path.is_relative_to(self.renaming.operator.folder.path):
            return self._prose(text, names=True)
        return re.sub(
            r"\w*DEPENDENC\w+\s[^)]*?(?=\s[A-Z_]{4,}\s|\))", lambda found: self._names(found[0]), text
        )

    def _names(self, text: str) -> str:
        old = rf"(?<![\w/.])({re.escape(self.renaming.old_name)}|{self.renaming.old_type})\b"
        return re.sub(old, lambda found: self.renaming.within(found[0]), text)

    def _prose(self, text: str, *, names: bool) -> str:
        """`names` says whether the name in snake case means the operator here."""

        def replacement(found: re.Match[str]) -> str:
            word, _, suffix = found[0].partition(".")
            if found[0] in self._files_by_name:
                return self.renaming.file_name(found[0])
            is_call = text[found.end() : found.end() + 1] == "(" or text.endswith("::", 0, found.start())
            is_name = word == self.renaming.old_type or (
                names and word in {*self.renaming.snake, *self._kernel_names}
            )
            is_name = is_name and not is_call and (word not in self._parameters or "OPTYPE" in text)
            if is_name or word in self._symbols or self._api.fullmatch(word):
                return self.renaming.within(word) + "." * bool(suffix) + suffix
            return found[0]

        return _PATH_OR_WORD.sub(replacement, text)


def _code(content: bytes) -> str:
    """Without comments, strings and includes."""
    return _CPP_TOKEN.sub(lambda token: token["word"] or " ", content.decode("latin-1"))
