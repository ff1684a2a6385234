"""The files of a kernel, as the rules read them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from opkit.model.errors import ReadError
from opkit.model.project import Operator
from opkit.read.cpp.comments import read_code
from opkit.read.cpp.outline import Outline, outline
from opkit.read.kernel_settings import kernel_entry
from opkit.read.text import read_bytes


def kernel_sources(operator: Operator, unit: str, marks: Sequence[bytes] = (b"",)) -> list[Outline]:
    """The entry file, then the headers that it reaches and that hold one of `marks`.

    A file that cannot be read is left out.
    """
    sources: list[Outline] = []
    for path in _reached_files(operator, unit):
        with suppress(ReadError):
            content = read_bytes(path)
            if not sources or any(mark in content for mark in marks):
                sources.append(outline(path, content))
    return sources


def _reached_files(operator: Operator, unit: str) -> Iterator[Path]:
    entry, kernels = kernel_entry(operator, unit), operator.folder.path / "op_kernel"
    pending, seen = [entry], {os.path.realpath(entry)}
    for path in pending:
        yield path
        try:
            code = read_code(path)[1]
        except ReadError:
            continue
        for name in map(os.fsdecode, re.findall(rb'(?m)^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)"', code)):
            # A build stages each op_kernel under its operator's name, so `../other/x.h` means a sibling's.
            sibling, _, rest = name.lstrip("./").partition("/")
            places = (
                path.parent / name,
                kernels / name,
                kernels.parent.parent / sibling / "op_kernel" / rest,
            )
            header = next(filter(os.path.isfile, map(os.path.normpath, places)), None)
            if header and os.path.realpath(header) not in seen:
                seen.add(os.path.realpath(header))
                pending.append(Path(header))
