"""Comparing a kernel's entry function with the call that CANN generates."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from opkit.checks.kernel_sources import kernel_sources
from opkit.checks.registry import Breach
from opkit.checks.subjects import OperatorUnits
from opkit.model.definition import Signature
from opkit.model.diagnostics import Location
from opkit.model.errors import ReadError
from opkit.read.cpp.outline import Outline, outline
from opkit.read.cpp.source import WORD
from opkit.read.kernel_settings import kernel_options
from opkit.read.text import read_bytes

_KERNEL = re.compile(rb"__global__[\w\s]*\s(\w+)\s*\((?:([\w\s,*&:=]*)\))?")
"""The name, and the parameters if they are plain: without a comment, a directive, brackets or `...`."""


class _Kernel(NamedTuple):
    """A `__global__` function."""

    location: Location
    name: str
    counts: range | None
    """The numbers of arguments that it takes, where that can be told."""

    def may_serve(self, signature: Signature) -> bool:
        is_named = self.name == signature.op_interface
        return is_named and (self.counts is None or len(signature.kernel_parameters) in self.counts)


def entry_faults(subject: OperatorUnits, unit: str) -> Iterator[Breach]:
    signature, path = subject.operator.definition.units[unit], subject.entries[unit]
    try:
        content = read_bytes(path)
        # From the cheapest look to the dearest.
        if _plainly_serves(content, signature) or _may_serve([outline(path, content)], signature):
            return
        options = kernel_options(subject.project, subject.operator, unit).compile_options
    except ReadError:
        return
    sources = kernel_sources(subject.project, subject.operator, unit)
    kernels = _kernels(sources)
    if not kernels or _may_serve(sources, signature) or _may_be_hidden(signature, kernels, sources, options):
        return
    name, passed = signature.op_interface, signature.kernel_parameters
    kernel = next((kernel for kernel in kernels if kernel.name == name), kernels[0])
    if kernel.name == name and kernel.counts:
        message = f"`{name}` has {kernel.counts[-1]} parameters, and CANN calls it with {len(passed)}"
        hint = f"Give it one GM_ADDR for each of: {', '.join(passed)}."
    else:
        message = f"the kernel has no entry function `{name}`, which CANN calls"
        hint = f'Rename `{kernel.name}`, or set ExtendCfgInfo("opInterface.value", "{kernel.name}").'
    related = ((subject.operator.definition.location, "the definition"),)
    yield Breach(kernel.location, message, hint, related, (kernel.location, message), subject.source_severity)


def _plainly_serves(content: bytes, signature: Signature) -> bool:
    """Whether every kernel in the text is right, so that it does not matter which are commented out."""
    wanted = (signature.op_interface.encode(), len(signature.kernel_parameters) - 1)
    found = [(name, listed.count(b",")) for name, listed in _KERNEL.findall(content)]
    return bool(found) and found == [wanted] * content.count(b"__global__")


def _may_serve(sources: Sequence[Outline], signature: Signature) -> bool:
    return any(kernel.may_serve(signature) for kernel in _kernels(sources))


def _kernels(sources: Sequence[Outline]) -> list[_Kernel]:
    macros = _macro_names(sources) - {b"GM_ADDR", b"__gm__"}
    return [
        _Kernel(source.locate(match.start(1)), match[1].decode(), _counts(match[2], macros))
        for source in sources
        for match in _KERNEL.finditer(source.code)
    ]


def _macro_names(sources: Sequence[Outline]) -> set[bytes]:
    return {name[0] for source in sources for text in source.defines if (name := WORD.match(text))}


def _counts(listed: bytes | None, macros: set[bytes]) -> range | None:
    if listed is None or not macros.isdisjoint(WORD.findall(listed)):
        return None
    parameters = [] if listed.strip() in (b"", b"void") else listed.split(b",")
    # A word on its own may be a macro from a header that is not in sight.
    if any(WORD.fullmatch(item.strip()) and item.strip() != b"GM_ADDR" for item in parameters):
        return None
    return range(sum(b"=" not in item for item in parameters), len(parameters) + 1)


def _may_be_hidden(
    signature: Signature, kernels: Sequence[_Kernel], sources: Sequence[Outline], options: Sequence[str]
) -> bool:
    """Whether CANN's call may find an overload, a plain function, or one that a macro names."""
    name = signature.op_interface
    named = sum(kernel.name == name for kernel in kernels)
    pattern = re.compile(rb"\bvoid\s+%b\s*\(" % re.escape(name.encode()))
    if sum(len(pattern.findall(source.code)) for source in sources) > named:
        return True
    names = {name.encode(), *(kernel.name.encode() for kernel in kernels)}
    if not names.isdisjoint(_macro_names(sources)):
        return True
    defines = [text for source in sources for text in source.defines]
    if any(b"__global__" in text[1:] or pattern.search(text) for text in defines):
        return True
    # A macro that is not in sight may take the name as an argument, or come from the build.
    argument = re.compile(rb"\b[A-Z][A-Z\d_]+\s*\([^();]*\b%b\b" % re.escape(name.encode()))
    if not named and any(argument.search(source.code) for source in sources):
        return True
    return any(word.encode() in names for option in options for word in re.findall(r"(?:-D)?(\w+)", option))
