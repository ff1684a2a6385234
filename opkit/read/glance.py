"""The name of an operator that is left out anyway, without evaluating its definition."""

from __future__ import annotations

import re

from opkit.model import fs
from opkit.model.aicpu import AICPU_FOLDER
from opkit.model.definition import Definition, Signature
from opkit.model.errors import ReadError
from opkit.model.project import Folder, Operator
from opkit.read.discovery import definition_stem, host_sources, registers_operator
from opkit.read.text import locate, read_bytes

_REGISTRATION = re.compile(rb"^[ \t]*OP_ADD\((\w+)\);", re.MULTILINE)
_MAY_CHANGE_IT = re.compile(rb"\#\s*(?:if|define)")


def glance(folder: Folder) -> Operator | None:
    """Of the result, only the name, the op type and the place count. None unless those are plain to see."""
    if fs.isdir(f"{folder.path}/{AICPU_FOLDER}"):
        return None
    try:
        contents = {path: read_bytes(path) for path in host_sources(folder.path)}
    except ReadError:
        return None
    files = [path for path, content in contents.items() if registers_operator(content)]
    if len(files) != 1 or not definition_stem(files[0]):
        return None
    content = contents[files[0]]
    match = _REGISTRATION.search(content)
    if match is None or content.count(b"OP_ADD") > 1 or _MAY_CHANGE_IT.search(content):
        return None
    op_type = match[1].decode()
    location = locate(files[0], content, match.start(1))
    return Operator(folder.path.name, folder, Definition(op_type, location, Signature(op_type), {}))
