"""Finding tiling that is registered for another op type than its operator's."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from opkit.checks.registry import ERROR, Breach
from opkit.checks.subjects import OperatorUnits
from opkit.model.diagnostics import Location
from opkit.model.errors import ReadError
from opkit.model.project import Operator
from opkit.read.cpp.outline import is_plain_code, outline
from opkit.read.cpp.source import WORD
from opkit.read.project import Project
from opkit.read.text import read_bytes

_SUFFIXES = (".cpp", ".cc", ".cxx", ".h", ".hpp", ".inc")
_WITHOUT_TILING = frozenset(
    {"op_kernel", "config", "test", "tests", "docs", "build", "build_out", "third_party"}
)


def misregistered_tiling(subject: OperatorUnits) -> Iterator[Breach]:
    project, operator = subject.project, subject.operator
    # A file that cannot be read may hold the registration.
    with suppress(ReadError):
        others = _other_types(operator)
        if not others:
            return
        defined = {other.op_type for other in project.read(operator.folder).operators}
        strays = [name for name in others if name not in defined]
        # The whole project is slow to search, so a mere warning rests on the operator's neighbours.
        scope = project.root if subject.source_severity is ERROR else operator.folder.path.parent
        if strays and not _may_be_registered(project, scope, operator.op_type):
            stray = strays[0]
            yield Breach(
                others[stray],
                f"tiling is registered for `{stray}` and not for `{operator.op_type}`, so every call fails",
                f"Write {operator.op_type} here.",
                ((operator.definition.location, "the definition"),),
                severity=subject.source_severity,
            )


def _other_types(operator: Operator) -> dict[str, Location]:
    """The types whose tiling the operator's folder registers. None are given once its own is among them."""
    usual = b"IMPL_OP_OPTILING(%b)" % operator.op_type.encode()
    found: dict[str, Location] = {}
    for path in _sources(f"{operator.folder.path}/op_host", operator.name):
        content = read_bytes(path)
        if (offset := content.find(usual)) >= 0 and is_plain_code(content, offset):
            return {}
        if b"IMPL_OP" in content and b"Tiling" in content:
            from opkit.read.registrations import read_registrations

            found = {**read_registrations(path, content).tiling, **found}
        if operator.op_type in found:
            return {}
    return found


def _may_be_registered(project: Project, scope: Path, op_type: str) -> bool:
    """Also true where a file that names the type uses a registering macro of some header."""
    from opkit.read.registrations import read_registrations

    wrappers, used = {b"OpImplRegisterV2"}, set()
    for path in (*_sources(str(scope)), *project.config.shared_sources):
        content = read_bytes(path)
        if op_type.encode() in content:
            if op_type in read_registrations(path, content).tiling:
                return True
            used.update(WORD.findall(content))
        if b"IMPL_OP" in content and path.suffix not in (".cpp", ".cc", ".cxx"):
            defines = (text for text in outline(path, content).defines if b"IMPL_OP" in text)
            wrappers.update(re.split(rb"\W", text)[0] for text in defines)
    return not wrappers.isdisjoint(used)


def _sources(folder: str, name: str = "") -> Iterator[Path]:
    """The C++ files below a folder that may be host code. Those named as `name`'s tiling come first."""
    later = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(item for item in folders if item[0] != "." and item not in _WITHOUT_TILING)
        for file in sorted(names):
            if file.endswith(".cpp") and file.startswith(f"{name}_tiling"):
                yield Path(parent, file)
            elif file.endswith(_SUFFIXES):
                later.append(f"{parent}/{file}")
    yield from map(Path, sorted(later, key=lambda path: (path[-3:] != "cpp", "tiling" not in path)))
