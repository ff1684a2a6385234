"""Rules on a binary JSON as a file: its text, and its shape."""

from __future__ import annotations

import re
from collections.abc import Iterator
from operator import methodcaller

from opkit.checks.registry import ERROR, WARNING, Breach
from opkit.checks.subjects import BINARY, JSON_TEXT, BinaryFile
from opkit.model.errors import did_you_mean
from opkit.read.binary_json import BinaryDocument
from opkit.read.binary_schema import FILE_FIELDS
from opkit.read.json_document import BOM

_OP_TYPE = re.compile(r"op_type\b(?<!\wop_type)")
_ENTRY_FIELDS = ("bin_filename", "simplified_key", "inputs", "outputs", "attrs")


@JSON_TEXT.rule(ERROR, fix="Removes a byte order mark.")
def invalid_json(document: BinaryDocument) -> Iterator[Breach]:
    """A binary JSON that CANN's scripts cannot parse.

    The script that splits the file into compile tasks stops with a traceback, the build goes on with
    exit status 0, and the operator ships without kernels. Comments, a comma before a closing bracket,
    full-width punctuation, `Infinity`, and any encoding but UTF-8 all have that effect.

    So has a byte order mark. opkit reads such a file, and `opkit package` only warns of it.
    """
    if document.content.startswith(BOM):
        message = "the file starts with a byte order mark (BOM), so CANN's scripts cannot parse it"
        hint = "Save it as UTF-8 without a BOM."
        yield Breach(document.location_at(0), message, hint, fix=document.content[3:], cann_only=True)


@JSON_TEXT.rule(ERROR, fix="Writes CANN's spelling of a value that has one meaning, such as `fp16` or `nd`.")
def schema(document: BinaryDocument) -> Iterator[Breach]:
    """A binary JSON that does not fit `schemas/binary.schema.json`.

    The kernel compiler refuses an entry with a missing field, or with a dtype or format that it does
    not know. It knows `float32`, `float16` and `bfloat16`, and not `float`, `fp16` or `bf16`.

    A misspelt `paramType` or mode is a warning: the compiler takes it, and it has no effect.
    """
    for problem in document.problems:
        fix = methodcaller("set", problem.keys, problem.meant) if problem.meant else None
        severity = ERROR if problem.fatal else WARNING
        yield Breach(problem.keys, problem.message, problem.hint, (), problem.message, severity, fix)


@JSON_TEXT.rule(ERROR, fix="Puts `op_type` on a line of its own.")
def op_type_line(document: BinaryDocument) -> Iterator[Breach]:
    """`op_type` is not alone on exactly one line.

    The CMake files of CANN's repositories do not parse the file. They take every line with the word
    `op_type`, and from those all between the first and the last quote. A minified file, a second key on
    the line, a value on the next line or an attribute named `op_type` gives them a wrong type, and the
    operator is skipped.

    opkit parses the file, and `opkit package` only warns of this.
    """
    text = document.text
    op_type = document.data.get("op_type") if isinstance(document.data, dict) else None
    if not isinstance(op_type, str) or not op_type or _grep_op_type(text) == op_type:
        return
    member = document.find("op_type")
    mentions = (match.start() for match in _OP_TYPE.finditer(text))
    other = next((offset for offset in mentions if not member.start <= offset < member.end), None)
    outcome = "so CANN's CMake files read a wrong op type and skip the operator"
    if other is not None:
        message = f"the word `op_type` occurs a second time, {outcome}"
        yield Breach(document.location_at(other), message, "Remove or rename this one.", cann_only=True)
        return
    newline = "\r\n" if "\r\n" in text else "\n"
    before, own, after = text[: member.start], text[member.start : member.end], text[member.end :]
    if '"' in before.rpartition("\n")[2]:
        before = before.rstrip(" \t") + newline
    if '"' in after.partition("\n")[0]:
        after = "," + newline + after.partition(",")[2].lstrip(" \t")
    mended = before + re.sub(r"\s*\n\s*", " ", own) + after
    fix = mended.encode() if _grep_op_type(mended) == op_type else None
    message = f"`op_type` and its value are not alone on one line, {outcome}"
    yield Breach(("op_type",), message, "Give them a line of their own.", fix=fix, cann_only=True)


def _grep_op_type(text: str) -> str:
    lines = []
    end = -1
    for match in _OP_TYPE.finditer(text):
        if match.start() > end:
            end = text.find("\n", match.start()) % (len(text) + 1)
            lines.append(text[text.rfind("\n", 0, match.start()) + 1 : end])
    rest = "\n".join(lines).replace('"op_type"', "")
    return rest[rest.find('"') : rest.rfind('"') + 1].replace('"', "")


@JSON_TEXT.rule(WARNING, fix="Keeps the last value, which is the one that counts.")
def duplicate_json_key(document: BinaryDocument) -> Iterator[Breach]:
    """An object has the same key twice.

    The build keeps the last value and drops the first without a word, and the `check-json` hook rejects
    the file.
    """
    for keys, member in document.repeated_keys():
        yield Breach(
            document.location_at(member.start),
            f"`{member.key}` occurs twice in one object, and this value is dropped",
            "Remove one of them.",
            (((*keys, member.key), "this one counts"),),
            cause=member.key,
            fix=methodcaller("drop_repeats", keys),
        )


@BINARY.rule(WARNING)
def unknown_field(file: BinaryFile) -> Iterator[Breach]:
    """A field of the file or of an entry that looks like a misspelling.

    The kernel compiler passes over fields that it does not know. With `simplifiedKey` for
    `simplified_key`, a kernel gets the ordinary key, and the operator's own key finds nothing. Fields
    that resemble no known one, such as `_comment`, are not reported.
    """
    places = [((), file.data, ("op_type", "op_list", *FILE_FIELDS))]
    places += [(("op_list", index), entry, _ENTRY_FIELDS) for index, entry in enumerate(file.data["op_list"])]  # type: ignore[misc]
    for keys, fields, known in places:
        for name in sorted(fields.keys() - known):
            if hint := did_you_mean(name, known):
                yield Breach((*keys, name), f"nothing reads the field `{name}`", hint, cause=name)


@BINARY.rule(WARNING)
def empty_op_list(file: BinaryFile) -> Iterator[Breach]:
    """`op_list` is empty.

    A binary JSON replaces the kernels that would be derived from the definition, so none is compiled.
    """
    if not file.kernels:
        message = "`op_list` is empty, so no kernel is compiled"
        yield Breach(("op_list",), message, "Run `opkit sync` to fill it in, or delete the file.")
