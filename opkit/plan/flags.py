"""Compiler options as a plan holds them: without paths into the project, whose files have names there."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from opkit.model.config import HostOptions
from opkit.model.targets import TOOLKIT, Target
from opkit.read.includes.options import parse_options
from opkit.read.includes.project import ProjectIncludes
from opkit.read.includes.searches import below_toolkit

NameOf = Callable[[str], str]

_OLD_STANDARD = re.compile(r"(-std=(?:c|gnu)\+\+)(?:98|03|0x|11|1y|14)")
"""msopgen's projects ask for C++11, in which the headers of newer toolkits do not compile."""


class Flags(NamedTuple):
    """Of one target."""

    defines: Sequence[str]
    options: Sequence[tuple[str, ...]]
    """Each with its value."""
    libraries: Sequence[str]
    by_source: Mapping[str, tuple[str, ...]]


def flags_of(target: Target, includes: ProjectIncludes, name_of: NameOf) -> Flags:
    in_toolkit = (below for folder in target.include_folders if (below := below_toolkit(str(folder))))
    return Flags(
        target.defines,
        [*_portable(target.options, includes, name_of), *((f"-I{TOOLKIT}/{below}",) for below in in_toolkit)],
        target.libraries,
        {
            name_of(str(path)): portable_options(words, includes, name_of)
            for path, words in target.source_options.items()
        },
    )


def combined(parts: Sequence[Flags]) -> HostOptions:
    """Upstream has one target for each role, so what an operator adds to it holds for all."""
    return HostOptions(
        defines=tuple(dict.fromkeys(define for flags in parts for define in flags.defines)),
        options=tuple(chain(*dict.fromkeys(option for flags in parts for option in flags.options))),
        libraries=tuple(dict.fromkeys(name for flags in parts for name in flags.libraries)),
    )


def portable_options(options: Iterable[str], includes: ProjectIncludes, name_of: NameOf) -> tuple[str, ...]:
    return tuple(chain(*_portable(options, includes, name_of)))


def _portable(
    options: Iterable[str], includes: ProjectIncludes, name_of: NameOf
) -> Iterator[tuple[str, ...]]:
    for option in parse_options(options):
        if forced := includes.forced_file(option.forced):
            yield option.words[0], name_of(forced)
        elif old := _OLD_STANDARD.fullmatch(option.words[0]):
            yield (f"{old[1]}17",)
        elif not (option.folder and includes.is_staged(option.folder)):
            yield option.words
