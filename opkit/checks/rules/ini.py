"""Rules on `<op>_simplified_key.ini`, which CANN's repositories read with `awk`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from opkit.checks.registry import ERROR, NOTE, WARNING, Breach
from opkit.checks.subjects import INI, IniFile
from opkit.model.errors import ReadError
from opkit.read.key_ini import KEY_MODES, IniLine, key_mode_of
from opkit.read.text import locate


@INI.rule(ERROR)
def ini_value(file: IniFile) -> Iterator[Breach]:
    """The key mode is not one of `0`, `1` and `None`, or is set twice.

    The scripts take what follows `=` on every line of the section that has the word `default`, comments
    included, and the kernel compiler rejects the result. A comment after the value has the same effect.

    opkit passes over such comments, and `opkit package` only warns of them.
    """
    for op_type in _op_types(file):
        try:
            key_mode_of(file.ini, op_type)
        except ReadError as error:
            yield Breach(error.diagnostic.location, error.diagnostic.message, error.diagnostic.hint)
            continue
        lines = file.ini.mode_lines(op_type)
        hint = "Move the comment above the section's header."
        if len(lines) == 1 and lines[0].value in KEY_MODES:
            if lines[0].is_comment and lines[0].value != "0":
                message = (
                    f"CANN's scripts read this comment as a setting, so the key mode is {lines[0].value}"
                )
                yield Breach(lines[0].location, message, hint, severity=WARNING)
        elif lines:
            line = next((line for line in lines if line.is_comment), lines[0])
            message = (
                "CANN's scripts read this comment as part of the key mode, which the kernel compiler rejects"
            )
            yield Breach(line.location, message, hint, cann_only=True)


@INI.rule(WARNING, fix="Renames a file's only section when it sets mode 0, which applies already.")
def ini_section(file: IniFile) -> Iterator[Breach]:
    """The key mode is not set in the section `[<OpType>]`.

    Only that section is read, and its case counts. It starts on the line after its header, and ends at
    the next `[`, even one in a comment. Anywhere else a setting has no effect, and the key mode is 0.
    """
    if not file.op_type or file.ini.mode_lines(file.op_type):
        return
    code = [line for line in file.ini.lines if not line.is_comment]
    headers = [line for line in code if line.is_header]
    settings = [line for line in code if re.search(r"default\s*=", line.text)]
    own = f"[{file.op_type}]"
    if any(line.section == file.op_type for line in headers):
        other_sections = {line.section for line in headers} - {file.op_type}
        for line in settings:
            if line.section not in other_sections:
                message = f"CANN's scripts do not see this as a line of {own}, so the key mode stays 0"
                yield Breach(line.location, message, "Put it alone on the line after the header.")
    elif headers:
        header = headers[0]
        harmless = len(headers) == 1 and all(line.value == "0" for line in settings)
        before, after = file.ini.content[: header.offset], file.ini.content[header.offset :]
        mended = before + after.replace(f"[{header.section}]".encode(), own.encode(), 1)
        yield Breach(
            header.location,
            f"the section is [{header.section}] but the op type is `{file.op_type}`, "
            "so the file has no effect",
            f"Write {own}.",
            ((file.config.operator.definition.location, "the definition"),) if file.config.operator else (),
            fix=mended if harmless and mended != file.ini.content else None,
        )
    elif settings:
        message = "the file has no section, so it has no effect"
        yield Breach(settings[0].location, message, f"Write {own} above this line.")


@INI.rule(WARNING)
def ini_ignored_key(file: IniFile) -> Iterator[Breach]:
    """A setting other than `default`, which does not merely repeat it.

    Only `default=` is read. The comment at the top of many such files describes lines for single units,
    as in `ascend950=0`, and nothing reads those. Each unit has a file of its own.
    """
    for op_type in _op_types(file):
        applied = [line.value for line in file.ini.mode_lines(op_type)]
        for line in _settings(file, op_type):
            if "default" not in line.text and [line.value] != applied:
                hint = "Set the mode with `default=`, in the file of the unit that it is for."
                yield Breach(line.location, f"nothing reads `{line.key}`, so this line has no effect", hint)


@INI.rule(WARNING)
def ini_overridden(file: IniFile) -> Iterator[Breach]:
    """The ini sets one key mode, and the build uses another.

    `opkit.yaml` and `add_kernel_sources` in CMake both win over the ini. The call alone sets mode 0,
    even with no `SIMPLIFIED_KEY` argument.
    """
    operator = file.config.operator
    lines = file.ini.mode_lines(file.op_type)
    is_read = operator and file.config.signature and file.config.path == operator.key_ini(file.config.unit)
    if is_read and len(lines) == 1 and KEY_MODES.get(lines[0].value, file.key_mode) != file.key_mode:
        message = f"CMake or opkit.yaml sets key mode {file.key_mode}, so this line has no effect"
        yield Breach(lines[0].location, message, "Set the mode in one place.")


@INI.rule(WARNING, fix="Changes the line ends to LF.")
def ini_crlf(file: IniFile) -> Iterator[Breach]:
    """A key ini with Windows line ends.

    On a machine without `dos2unix`, the build of ops-math fails, and that of ops-nn skips the operator
    and exits with status 0. opkit reads the file.
    """
    content = file.ini.content
    if b"\r\n" in content:
        location = locate(file.ini.path, content, content.index(b"\r\n"))._replace(column=1)
        message = "the file has CRLF line ends, so CANN's scripts fail or skip the operator without dos2unix"
        yield Breach(location, message, "Save it with LF line ends.", fix=re.sub(rb"\r+\n", b"\n", content))


@INI.rule(NOTE, fix="Removes the spaces.", default=False)
def ini_spaces(file: IniFile) -> Iterator[Breach]:
    """Spaces around the `=` of the key mode.

    ops-math, ops-cv and opkit strip them. The build of ops-nn passes them on in a broken option.
    """
    for op_type in _op_types(file):
        for line in _settings(file, op_type):
            if line.key == "default" and re.search(r"=\s", line.text):
                mended = re.sub(rb"(?m)^([ \t]*default)[ \t]*=[ \t]*", rb"\1=", file.ini.content)
                message = "the space after `=` breaks the kernel compiler's option in a build of ops-nn"
                yield Breach(line.location, message, f"Write default={line.value}.", fix=mended)


def _op_types(file: IniFile) -> list[str]:
    headers = (line for line in file.ini.lines if line.is_header and not line.is_comment)
    return [file.op_type] if file.op_type else list(dict.fromkeys(line.section for line in headers))[:100]


def _settings(file: IniFile, op_type: str) -> Iterator[IniLine]:
    return (
        line for line in file.ini.lines if line.section == op_type and not (line.is_comment or line.is_header)
    )
