"""The one way to find the operator that a user names, in a tree, a plan or a package."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

from opkit.model.errors import UsageError, did_you_mean

_NAMES_SHOWN = 20


class Named(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def op_type(self) -> str: ...


Pickable = TypeVar("Pickable", bound=Named)


def with_name(name: str, operators: Iterable[Pickable]) -> list[Pickable]:
    """Those of that name, else those of that op type. No name stands for all."""
    operators = list(operators)
    named = [operator for operator in operators if name in ("", operator.name)]
    return named or [operator for operator in operators if operator.op_type == name]


def nearest_names(name: str, operators: Sequence[Named]) -> str:
    names, op_types = [item.name for item in operators], [item.op_type for item in operators]
    return did_you_mean(name, names) or did_you_mean(name, op_types)


def only_one(name: str, matching: Sequence[Pickable], known: Sequence[Named], place: object) -> Pickable:
    """The one of `matching`, or an error that offers `known`."""
    if len(matching) == 1:
        return matching[0]
    if not known:
        hint = "Give an operator's folder, a package, or an installed vendors/<vendor>."
        raise UsageError(f"{place} has no operators", hint)
    names = ", ".join(item.name for item in (matching or known)[:_NAMES_SHOWN])
    if not matching:
        raise UsageError(f"{place} has no operator {name}", nearest_names(name, known) or f"It has {names}.")
    if name:
        raise UsageError(f"{place} has {len(matching)} operators named {name}", "Give the folder of one.")
    raise UsageError(f"{place} has several operators", f"Give op= one of {names}.")
