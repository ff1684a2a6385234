"""Where an operator's name binds in files other than C++. Prose, data and shell words never do."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from pathlib import Path

import yaml

from opkit.model.config import CONFIG_NAME
from opkit.scaffold.renaming import Renaming

_PATH = re.compile(r"[\w.-]*(?:/[\w.-]+)+|[\w-]+(?:\.\w+)+", re.ASCII)
_COMMAND_LINE = re.compile(r"(\bopkit (?:test|show|sync|add-unit) |--ops[ =])([\w,]+)", re.ASCII)
_CMAKE_COMMAND = re.compile(
    r'#\[(=*)\[.*?\]\1\]|#[^\n]*|(\w+)[ \t]*\((?:#[^\n]*|"(?:\\.|[^"\\])*"|[^)])*', re.DOTALL
)
_CMAKE_WORD = re.compile(r'#[^\n]*|"(?:\\.|[^"\\])*"|[^\s"#()]+', re.DOTALL)
_TAKES_ANY_TEXT = re.compile(r"message|option|string|execute_process|\w*_definitions|add_custom_\w+")
_HOLDS_OPERATORS = re.compile(r"(?i)(?<![a-z])ops?(?![a-z])|optype|name|depend")


class TextRewriter:
    def __init__(self, renaming: Renaming, new_path_text: Callable[[str], str]) -> None:
        """`new_path_text` gives a path as it is written after the move."""
        self._renaming, self._new_path_text = renaming, new_path_text

    def rewrite(self, text: str, path: Path, is_own: bool) -> str:
        if path.name == "CMakeLists.txt" or path.suffix == ".cmake":
            return _CMAKE_COMMAND.sub(lambda command: self._cmake(command, path, is_own), text)
        if path.name == CONFIG_NAME:
            text = self._config(text)
        elif path.suffix == ".json":
            text = self._json(text)
        elif path.suffix == ".ini":
            text = re.sub(r"(?<=\[)\w+(?=\])", self._name, text)
        elif path.suffix == ".py":
            # `torch.nn.Gelu` and `np.abs` are what a test compares with.
            text = re.sub(r"""(\bop\s*=\s*["'])(\w+)""", lambda found: found[1] + self._name(found, 2), text)
            text = re.sub(r"(?m)^(\s*(?:from|import) +)(\w+)", self._module, text)
        text = _COMMAND_LINE.sub(lambda found: found[1] + re.sub(r"\w+", self._name, found[2]), text)
        return self.paths(text)

    def _name(self, found: re.Match[str], group: int = 0) -> str:
        return self._renaming.names.get(found[group], found[group])

    def paths(self, text: str) -> str:
        return _PATH.sub(lambda found: self._new_path_text(found[0]), text)

    def _module(self, found: re.Match[str]) -> str:
        return found[1] + self._new_path_text(f"{found[2]}.py").removesuffix(".py")

    def _json(self, text: str) -> str:
        old, new = self._renaming.old_type, self._renaming.op_type
        text = re.sub(rf'("bin_filename"\s*:\s*"){old}(?=[_"])', rf"\g<1>{new}", text)
        text = re.sub(rf'("op(?:_type)?"\s*:\s*"){old}"', rf'\g<1>{new}"', text)
        # An AI CPU description has the op type as its key.
        return re.sub(rf'"{old}"(?=\s*:\s*\{{)', f'"{new}"', text)

    def _cmake(self, command: re.Match[str], path: Path, is_own: bool) -> str:
        """Another operator's file names this one only as a dependency, and a category's as a folder."""
        if not command[2]:
            return command[0]
        name = command[2].lower()
        first = "".join(re.findall(r"\(\s*(?:APPEND\s+)?([^\s)]+)", command[0])[:1])
        if name in ("set", "list"):
            binds = bool(_HOLDS_OPERATORS.search(first)) if is_own else "depend" in first.lower()
        elif name == "add_subdirectory":
            binds = is_own or path.parent == self._renaming.operator.folder.path.parent
        else:
            binds = is_own and not _TAKES_ANY_TEXT.fullmatch(name)
        keyword = ""

        def argument(found: re.Match[str]) -> str:
            nonlocal keyword
            word = found[0]
            if word[0] == "#" or not found.start() or name == "message":
                return word
            keyword = word if re.fullmatch(r"[A-Z_]{4,}", word) else keyword
            if binds or "DEPENDENC" in keyword:
                word = re.sub(r'(?<![^";])\w+?(?=(?:_depends)?(?:[";]|$))', self._name, word)
            return self.paths(word) if is_own or "/" in word else word

        return _CMAKE_WORD.sub(argument, command[0])

    def _config(self, text: str) -> str:
        # As many plain characters, so that the parser's offsets are those of the bytes.
        plain = re.sub(r"[^\0-\x7f]", "x", text.replace("\xef\xbb\xbf", "##\n", 1))
        spans = {
            (node.start_mark.index, node.end_mark.index) for node in _operator_names(yaml.compose(plain))
        }
        for start, end in sorted(spans, reverse=True):
            text = text[:start] + re.sub(r"\w+", self._name, text[start:end]) + text[end:]
        return text


def _operator_names(document: yaml.Node | None) -> Iterator[yaml.Node]:
    """The scalars of `opkit.yaml` that name operators."""

    def pairs(node: yaml.Node | None) -> list[tuple[yaml.Node, yaml.Node]]:
        return node.value if isinstance(node, yaml.MappingNode) else []

    for section, content in pairs(document):
        for key, value in pairs(content):
            if section.value in ("groups", "unit_operators"):
                yield from value.value
            elif section.value == "operators":
                yield key
                for option, names in pairs(value):
                    yield from names.value if option.value == "dependencies" else ()
