"""The files of a kernel, as the rules read them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from opkit.model.errors import ReadError
from opkit.model.project import Operator
from opkit.read.cpp.outline import Outline, outline
from opkit.read.project import Project
from opkit.read.text import read_bytes


def kernel_sources(
    project: Project, operator: Operator, unit: str, marks: Sequence[bytes] = (b"",)
) -> list[Outline]:
    """The entry file, then the headers that it reaches and that hold one of `marks`.

    A file that cannot be read ends the list. `opkit package` reports it.
    """
    sources: list[Outline] = []
    with suppress(ReadError):
        for path in map(Path, project.includes.kernel(operator, unit).links):
            content = read_bytes(path)
            if not sources or any(mark in content for mark in marks):
                sources.append(outline(path, content))
    return sources
