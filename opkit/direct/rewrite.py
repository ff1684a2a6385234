"""The two edits that a source gets before it is compiled. Neither moves a line."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from opkit.actions.graph import Input
from opkit.cpu.compile.kernel_files import without_core_attributes
from opkit.model.cpp_text import c_string, code_of
from opkit.plan.records import DirectSources

STAGE = "staged"
"""Where the compiler finds the user's files. The originals lie beside it, for its messages."""

_DIRECTIVE = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_CONDITION = re.compile(r"^[ \t]*#[ \t]*(if|el|endif)", re.MULTILINE)
_C_LINKAGE = re.compile(r'\bextern\s*"C"')
_OPENS_SCOPE = re.compile(r'(?:\bextern\s*"C"|\bnamespace\b[\w\s:]*)\Z')
_NOT_A_LAUNCHER = re.compile(r"\b(?:__global__|__aicore__|template|static|operator|main|KERNEL_TYPE)\b|=|~")
_CHEVRONS = re.compile(r"(?<!operator)<<<([^;]*?)>>>(?=\s*\()")
_REVERSED_NAME = re.compile(r"\s*\w+(?:\s*##\s*\w+)*")
_REVERSED_SCOPE = re.compile(r"\s*::")
_LONGEST_HEAD = 8192


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class _Function(NamedTuple):
    name: str
    parameters: list[str]
    end: int
    has_c_linkage: bool
    launches: bool


def staged_inputs(sources: DirectSources, *, rewrite_launches: bool) -> dict[str, Input]:
    inputs: dict[str, Input] = {f"{STAGE}/{folder}/.keep": b"" for folder in sources.include_folders}
    for name, content in sources.contents.items():
        # Latin-1 keeps every byte, whatever the encoding of the comments.
        plain = without_core_attributes(content) if rewrite_launches else content
        text = plain.removeprefix(b"\xef\xbb\xbf").decode("latin-1")
        edits = list(launch_edits(text)) if rewrite_launches and "<<<" in text else []
        edits += launcher_edits(text) if name == sources.entry else []
        inputs[name] = sources.paths.get(name, content)
        inputs[f"{STAGE}/{name}"] = f"#line 1 {c_string(name)}\n{apply(text, edits)}".encode("latin-1")
    return inputs


def source_arguments(sources: DirectSources) -> list[str]:
    return [*(f"-I{STAGE}/{folder}" for folder in sources.include_folders), f"{STAGE}/{sources.entry}"]


def apply(text: str, edits: Iterable[Edit]) -> str:
    pieces, done = [], 0
    for edit in sorted(edits):
        pieces += [text[done : edit.start], edit.text]
        done = edit.end
    return "".join(pieces) + text[done:]


def launch_edits(text: str) -> Iterator[Edit]:
    """Turns `kernel<<<blocks, size, stream>>>(arguments)` into a call that any C++ compiler reads."""
    code = _code_of(text)
    for found in _CHEVRONS.finditer(code):
        before = code[max(0, found.start() - _LONGEST_HEAD) : found.start()]
        start = found.start() - _callee_length(before[::-1])
        name = _bare_name(code[start : found.start()])
        yield Edit(
            start,
            start,
            f"::opkit::direct::chevrons(OPKIT_NAME_OF({name}), [&](auto&... opkit_arguments) {{ ",
        )
        yield Edit(found.start(), found.start(1), "(opkit_arguments...); }, ")
        yield Edit(found.end(1), found.end(), ")")


def launcher_edits(text: str) -> list[Edit]:
    """Has the compiler describe each launcher. Next to its brace, the same `#if` and namespace apply."""
    functions = list(_functions(_code_of(text)))
    counts = Counter(function.name for function in functions)
    return [
        Edit(item.end, item.end, f' OPKIT_LAUNCHER({item.name}, "{",".join(item.parameters)}")')
        for item in functions
        # The address of an overloaded function cannot be taken.
        if item.has_c_linkage or (item.launches and counts[item.name] == 1)
    ]


def _code_of(text: str) -> str:
    return code_of(text.encode("latin-1", "replace"), keep=b'"C"').decode("latin-1")


def _callee_length(backwards: str) -> int:
    """How far back a name such as `ns::kernel<half, (N > 1)>` reaches."""
    at = 0
    while True:
        start = at
        if backwards[at:].lstrip().startswith(">"):
            at = _after_template_arguments(backwards, at)
        name = _REVERSED_NAME.match(backwards, at)
        if not name or name[0].strip()[::-1] in ("else", "do", "return"):
            return start
        scope = _REVERSED_SCOPE.match(backwards, name.end())
        if not scope:
            return name.end()
        at = scope.end()


def _bare_name(callee: str) -> str:
    """Without its scope and template arguments."""
    backwards = callee[::-1]
    at = _after_template_arguments(backwards, 0) if backwards.lstrip().startswith(">") else 0
    name = _REVERSED_NAME.match(backwards, at)
    return " ".join(name[0][::-1].split()) if name else "this_kernel"


def _after_template_arguments(backwards: str, start: int) -> int:
    angles = parentheses = 0
    for at in range(start, len(backwards)):
        parentheses += {")": 1, "(": -1}.get(backwards[at], 0)
        if not parentheses and backwards[at] in "<>":
            angles += 1 if backwards[at] == ">" else -1
            if not angles:
                return at + 1
    return start


def _functions(code: str) -> Iterator[_Function]:
    """The host functions that are defined outside classes and unnamed namespaces."""
    plain = _DIRECTIVE.sub(lambda found: found[0][:1].strip(" \t#").ljust(len(found[0])), code)
    marks = sorted([*re.finditer(r"[{};]", plain), *_CONDITION.finditer(code)], key=re.Match.start)
    scopes: list[tuple[str, int]] = []
    conditions: list[list[tuple[str, int]]] = []
    start = 0
    for mark in marks:
        if mark.re is _CONDITION:
            # Each branch may open a brace of its own for one shared body.
            if mark[1] == "if":
                conditions.append(list(scopes))
            elif conditions and mark[1] == "el":
                scopes = list(conditions[-1])
            elif conditions:
                conditions.pop()
            continue
        if mark[0] == "{":
            scopes.append(
                (plain[max(start, mark.start() - _LONGEST_HEAD) : mark.start()].strip(), mark.end())
            )
        elif mark[0] == "}" and scopes:
            head, body = scopes.pop()
            outer = [outer_head for outer_head, _ in scopes]
            if all(_OPENS_SCOPE.search(item) and item != "namespace" for item in outer) and (
                parsed := _head(head)
            ):
                has_c_linkage = any(map(_C_LINKAGE.search, [head, *outer]))
                yield _Function(*parsed, mark.end(), has_c_linkage, "<<<" in plain[body : mark.start()])
        start = mark.end()


def _head(head: str) -> tuple[str, list[str]] | None:
    """A function's name and the names of its parameters. A stream's is `@`, and an unknown one is empty."""
    head = head.removesuffix("noexcept").rstrip()
    if not head.endswith(")"):
        return None
    depth, pieces, end = 0, [], len(head) - 1
    for at in range(len(head) - 1, -1, -1):
        depth += {")": 1, "(": -1, ">": 1, "<": -1}.get(head[at], 0)
        if depth == 0 or (depth == 1 and head[at] == ","):
            pieces.append(head[at + 1 : end])
            end = at
        if depth == 0:
            break
    name = re.search(r"[\w*&>)][\s*&]+([A-Za-z_]\w*)\s*\Z", head[:end], re.ASCII)
    if depth or not name or _NOT_A_LAUNCHER.search(head[:end]):
        return None
    return name[1], [_parameter_name(piece) for piece in reversed(pieces)]


def _parameter_name(declaration: str) -> str:
    words = re.findall(r"[A-Za-z_]\w*", re.split(r"[=\[]", declaration)[0], re.ASCII)
    is_stream = "aclrtStream" in words or ("void" in words and words[-1].lower().endswith("stream"))
    return "@" if is_stream else words[-1] if words[1:] else ""
