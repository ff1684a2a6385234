"""The files that an `#include` with a macro may name."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, product

from opkit.model.limits import MAX_COMPUTED_NAMES
from opkit.read.includes.directives import HEADER_NAME, Include, include_of
from opkit.read.includes.search import Search

_WORD = re.compile(rb"[A-Za-z_]\w*")


def computed_includes(include: Include, search: Search, paths: Iterable[str]) -> list[Include]:
    """One for each way in which `paths` and the command line define its macros."""
    from opkit.read.cpp.macros import Macros
    from opkit.read.cpp.values import Refusal

    operand = os.fsencode(include.name)
    includes = {}
    for choice in islice(product(*_definitions(operand, search, list(paths))), MAX_COMPUTED_NAMES + 1):
        macros = Macros()
        with suppress(Refusal):
            for definition in choice:
                macros.define(definition)
            expanded = macros.header_name(operand)
            if HEADER_NAME.fullmatch(expanded):
                includes[expanded] = include_of(expanded, include.offset)
    return list(includes.values())


def _definitions(operand: bytes, search: Search, paths: list[str]) -> Iterator[list[bytes]]:
    """For each macro that the operand may come to use, all its definitions."""
    files = search.files
    names = list(dict.fromkeys(_WORD.findall(operand)))
    for name in names:
        given = search.predefined.bodies.get(name)
        texts = [] if given is None else [name + b" " + given]
        for path in paths:
            if name in files.defined_names(path):
                texts += (item.text for item in files.directives(path).definitions.get(name, ()) if item.text)
        if texts:
            yield list(dict.fromkeys(texts))
        names += dict.fromkeys(word for text in texts for word in _WORD.findall(text) if word not in names)
