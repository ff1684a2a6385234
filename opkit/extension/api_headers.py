"""The functions that a hand-written aclnn header declares."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from opkit.model.aclnn import Parameter
from opkit.model.cpp_text import code_of
from opkit.model.diagnostics import Location
from opkit.model.errors import ReadError
from opkit.read.text import locate

_FIRST = re.compile(rb"\baclnnStatus\s+(aclnn\w+)GetWorkspaceSize\s*\(([^;{]*)\)\s*[;{]")
_PARAMETER = re.compile(r"\s*((?:const\s+)?\w+(?:\s+const)?[\s*]*?(?:const\b)?)\s*\b(\w+)\s*")
_LAST = ["uint64_t*", "aclOpExecutor**"]


class ApiFunction(NamedTuple):
    name: str
    """Without `GetWorkspaceSize`."""
    parameters: tuple[Parameter, ...]
    """Without the workspace size and the executor."""
    header: str
    location: Location


def bare_type(c_type: str) -> str:
    return re.sub(r"\bconst\b|\s", "", c_type)


def declared_functions(path: Path, content: bytes) -> Iterator[ApiFunction | ReadError]:
    """Or, for each that cannot be read, why not."""
    for found in _FIRST.finditer(code_of(content)):
        name, location = found[1].decode(), locate(path, content, found.start(1))
        matches = [_PARAMETER.fullmatch(part) for part in found[2].decode(errors="replace").split(",")]
        parameters = [Parameter(match[1], match[2]) for match in matches if match]
        if len(parameters) < len(matches) or [bare_type(item.c_type) for item in parameters[-2:]] != _LAST:
            hint = "Give each a plain type and a name, with no macro or #if among them."
            yield ReadError(
                location, f"opkit cannot read the parameters of {name}GetWorkspaceSize", hint, "no-schema"
            )
        else:
            yield ApiFunction(name, tuple(parameters[:-2]), path.name, location)
