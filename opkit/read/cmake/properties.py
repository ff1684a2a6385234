"""The properties of a build, and results that hold for as long as the properties behind them do."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Mapping
from typing import Any, TypeVar

from opkit.read.cmake.state import Key

Result = TypeVar("Result")


class Properties:
    """Each operator folder changes a few of those of the shared files, so most results can be reused."""

    def __init__(self) -> None:
        self._values: Mapping[Key, str] = {}
        self._changed: set[Key] = set()
        self._asked: set[Key] = set()
        self._results: dict[Hashable, tuple[Any, set[Key]]] = {}

    def use(self, values: Mapping[Key, str], changed: Collection[Key]) -> None:
        self._values, self._changed, self._asked = values, set(changed), set()

    def get(self, key: Key) -> str:
        self._asked.add(key)
        return self._values.get(key, "")

    def remembered(self, compute: Callable[..., Result], *arguments: Hashable) -> Result:
        call = (compute, arguments)
        result: Result
        if call in self._results and self._changed.isdisjoint(self._results[call][1]):
            result, asked = self._results[call]
            if not self._is_spoilt():
                self._asked |= asked
            return result
        outer, self._asked = self._asked, set()
        result = compute(*arguments)
        if not self._is_spoilt():
            self._results[call] = result, self._asked
        self._asked = outer | self._asked
        return result

    def _is_spoilt(self) -> bool:
        """Whether the result that is being computed holds for this folder alone."""
        return not self._changed.isdisjoint(self._asked)
