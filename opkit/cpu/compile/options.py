"""The compiler options of what ships, as far as they decide what its code does."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Container, Iterable, Iterator

from opkit.model.targets import TOOLKIT
from opkit.plan.records import KERNEL_ROOT
from opkit.read.includes.options import Option, parse_options
from opkit.read.includes.searches import below_toolkit

_FOR_THE_TARGET = re.compile(
    # Speed, warnings and debug information; the processor; linking and hardening.
    r"-(O|g|W(?!p,)|w$|pedantic|pipe|m|-target|-sysroot|[lL]|s$|shared|static|rdynamic|pie).*"
    r"|-f(no-)?(visibility|stack-|lto|PI[CE]|pi[ce]|plt|cf-protection|sanitize|profile|test-coverage).*|--coverage"
    # These must be as the runtime was compiled.
    r"|-f(no-)?(rtti|exceptions|abi-version).*|-[DU](_GLIBCXX|_FORTIFY_SOURCE).*|-std=(c|gnu)(\+\+(98|0.|1[14y])|\d+)"
)


def host_options(words: Iterable[str], staged: Container[str]) -> Iterator[str]:
    """`staged` holds the names of the files that the compile is given."""
    for option in parse_options(words):
        if not _FOR_THE_TARGET.fullmatch(option.words[0]) and not _is_of_cann(
            option, option.forced in staged
        ):
            yield from option.words


def kernel_options(words: Iterable[str], staged: Container[str]) -> Iterator[str]:
    """Those of the preprocessor. The rest are for the device's code generator."""
    for option in parse_options(words):
        is_staged = posixpath.normpath(f"{KERNEL_ROOT}/common/{option.forced}") in staged
        if (option.macro or option.folder or option.forced) and not _is_of_cann(option, is_staged):
            yield from option.words


def _is_of_cann(option: Option, is_staged: bool) -> bool:
    """The runtime has its own headers in place of those."""
    if option.forced:
        return TOOLKIT in option.forced or not (is_staged or os.path.isabs(option.forced))
    return TOOLKIT in option.folder or below_toolkit(option.folder) is not None
