"""All that commands change: variables, the cache, the environment and properties."""

from __future__ import annotations

from opkit.read.cmake.unknown import MARK, mark_in, maybe

Key = tuple[str, str, str]
"""A kind (`CACHE`, `ENV`, `TARGET`, `DIRECTORY`, `SOURCE`, `GLOBAL`), the owner if any, and a name."""


class State:
    __slots__ = ("globals", "scopes", "unknown_names")

    def __init__(self) -> None:
        self.scopes: list[dict[str, str]] = [{}]
        """Each starts as a copy of the one before it."""
        self.globals: dict[Key, str] = {}
        self.unknown_names: dict[tuple[str, str], str] = {}
        """By how their names start and end, in capitals: the mark of variables that may have been set."""

    def copy(self) -> State:
        other = State()
        other.scopes = [scope.copy() for scope in self.scopes]
        other.globals = self.globals.copy()
        other.unknown_names = self.unknown_names.copy()
        return other

    def get(self, name: str) -> str | None:
        value = self.scopes[-1].get(name)
        if value is None:
            value = self.globals.get(("CACHE", "", name))
            # A condition looks up numbers too, which nobody takes for names.
            if value is None and self.unknown_names and name[:1] not in "-.0123456789":
                capitals = name.upper()
                for (start, end), mark in self.unknown_names.items():
                    if capitals.startswith(start) and capitals.endswith(end):
                        return mark
        return value

    def text(self, name: str) -> str:
        return self.get(name) or ""

    def set(self, name: str, value: str | None, scope: int = -1) -> None:
        variables = self.scopes[scope]
        if MARK in name:
            start, end = name.partition(MARK)[0], name.replace("\2", "\1").rpartition("\1")[2]
            self.unknown_names[start.upper(), end.upper()] = mark = mark_in(name)
            for other in variables:
                if other.startswith(start) and other.endswith(end) and not other.startswith("CMAKE_"):
                    variables[other] = mark
        elif value is None:
            variables.pop(name, None)
        else:
            variables[name] = value

    def append(self, key: Key, items: list[str], before: bool = False) -> None:
        if items:
            old = [self.globals[key]] if self.globals.get(key) else []
            self.globals[key] = ";".join(items + old if before else old + items)

    def merge(self, other: State, mark: str) -> None:
        """Become what holds whether this state or the other is the true one."""
        for ours, theirs in zip(self.scopes, other.scopes, strict=True):
            if ours != theirs:
                for name in {name for name, _ in ours.items() ^ theirs.items()}:
                    cached = ("CACHE", "", name)
                    one = ours.get(name, self.globals.get(cached))
                    ours[name] = _either(one, theirs.get(name, other.globals.get(cached)), mark)
        if self.globals != other.globals:
            for key in sorted({key for key, _ in self.globals.items() ^ other.globals.items()}):
                self.globals[key] = _either(self.globals.get(key), other.globals.get(key), mark)
        self.unknown_names.update(other.unknown_names)


def _either(one: str | None, other: str | None, mark: str) -> str:
    """Items that both values have stay known, so that one doubtful item does not spoil a list."""
    if one is not None and one == other:
        return one
    short, long = sorted((one or "", other or ""), key=len)
    if not short:
        return ";".join(maybe(long.split(";"), mark))
    if long.startswith(f"{short} ") and ";" not in long:
        return " ".join([short, *maybe(long[len(short) + 1 :].split(" "), mark)])
    wanted, merged = short.split(";")[::-1], []
    for item in long.split(";"):
        if wanted and item == wanted[-1]:
            merged.append(wanted.pop())
        else:
            merged += maybe([item], mark)
    return ";".join(merged + maybe(wanted[::-1], mark))
