"""How one target's settings differ from another's, or from its own earlier ones."""

from __future__ import annotations

from typing import TypeVar

Item = TypeVar("Item")

# opkit sets these for a whole library, whatever the tree says.
_OF_THE_LIBRARY = frozenset({"_GLIBCXX_USE_CXX11_ABI", "OP_TILING_LIB", "OP_PROTO_LIB"})


def added_items(now: tuple[Item, ...], before: tuple[Item, ...]) -> tuple[Item, ...]:
    if now[: len(before)] == before:
        return now[len(before) :]
    old = set(before)
    return tuple(item for item in now if item not in old)


def added_options(now: tuple[str, ...], before: tuple[str, ...]) -> tuple[str, ...]:
    """An option that is followed by its value stays with it."""

    def grouped(options: tuple[str, ...]) -> tuple[tuple[str, ...], ...]:
        groups: list[tuple[str, ...]] = []
        for option in options:
            groups.append((option,) if option.startswith("-") or not groups else (*groups.pop(), option))
        return tuple(groups)

    return tuple(option for group in added_items(grouped(now), grouped(before)) for option in group)


def redefinitions(now: tuple[str, ...], before: tuple[str, ...]) -> tuple[str, ...]:
    """The options that turn one set of defines into another."""
    dropped = dict.fromkeys(define.partition("=")[0] for define in before if define not in now)
    undefined = [name for name in dropped if name not in _OF_THE_LIBRARY]
    defined = (define for define in now if define not in before or define.partition("=")[0] in undefined)
    return (*(f"-U{name}" for name in undefined), *(f"-D{define}" for define in defined))
