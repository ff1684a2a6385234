"""Whether a compile reaches a directive. None stands for perhaps, as when that depends on the dtype."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from functools import cache

from opkit.model.limits import MAX_NESTING
from opkit.read.includes.directives import Include, MacroDefinition
from opkit.read.includes.expressions import both, evaluate, negation
from opkit.read.includes.search import Search

Includers = Mapping[str, Collection[tuple[str, int]]]
"""For each file, the files that include it and the offsets at which they do."""


class Conditions:
    """Decided by the compiler's and the command line's macros alone."""

    def __init__(self, search: Search) -> None:
        self.search = search
        self.holds = cache(self._holds)

    def is_defined(self, name: bytes, path: str, offset: int) -> bool | None:
        predefined = self.search.predefined
        return predefined.is_defined(name) if predefined.is_reserved(name) else None

    def bodies(self, name: bytes) -> set[bytes]:
        """What a macro may expand to."""
        body = self.search.predefined.bodies.get(name)
        return set() if body is None else {body}

    def reaches(self, path: str, entries: Collection[str], includers: Includers) -> bool | None:
        """Whether the file is included at all."""
        for is_enough, verdict in (({True}, True), ({True, None}, None)):
            seen, pending = {path}, [path]
            while pending and seen.isdisjoint(entries):
                places = includers.get(pending.pop(), ())
                fresh = {
                    file
                    for file, offset in places
                    if file not in seen and self.holds(file, offset) in is_enough
                }
                seen |= fresh
                pending += fresh
            if not seen.isdisjoint(entries):
                return verdict
        return False

    def _holds(self, path: str, offset: int) -> bool | None:
        verdict: bool | None = True
        for test in self.search.files.directives(path).tests.get(offset, ()):
            value = evaluate(test.expression, _Place(self, path, offset))
            verdict = both(verdict, value if test.must_hold else negation(value))
            if verdict is False:
                break
        return verdict


class ProjectConditions(Conditions):
    """Also decided by what the files of the compile define."""

    def __init__(self, plain: Conditions, entries: Collection[str], includers: Includers) -> None:
        super().__init__(plain.search)
        self._plain = plain
        self._files = [*entries, *includers]
        self._is_included = cache(lambda path: plain.reaches(path, entries, includers))
        self._definitions = cache(lambda name: list(self._find_definitions(name)))

    def is_defined(self, name: bytes, path: str, offset: int) -> bool | None:
        predefined = self.search.predefined
        if predefined.is_reserved(name):
            return predefined.is_defined(name)
        earlier = [
            (definition, is_sure or (file == path and self._leads_to(path, definition.offset, offset)))
            for file, definition, is_sure in self._definitions(name)
            if file != path or definition.offset < offset
        ]
        if all(definition.text is None for definition, _ in earlier):
            return predefined.is_defined(name)
        if any(definition.text is None for definition, _ in earlier):
            return None
        # An include guard is defined, or not yet, by the order of the includes.
        return any(is_sure and not definition.is_fallback for definition, is_sure in earlier) or None

    def bodies(self, name: bytes) -> set[bytes]:
        if self.search.predefined.is_reserved(name):
            return super().bodies(name)
        return {item.text[len(name) :].strip() for _, item, _ in self._definitions(name) if item.text}

    def _leads_to(self, path: str, earlier: int, later: int) -> bool:
        """Whether a compile that gets to the later place has passed the earlier one."""
        tests = self.search.files.directives(path).tests
        return tests[earlier] == tests.get(later, ())[: len(tests[earlier])]

    def _find_definitions(self, name: bytes) -> Iterator[tuple[str, MacroDefinition, bool]]:
        files = self.search.files
        for path in self._files:
            if name in files.defined_names(path):
                for definition in files.directives(path).definitions.get(name, ()):
                    verdict = both(self._plain.holds(path, definition.offset), self._is_included(path))
                    if verdict is not False:
                        yield path, definition, verdict is True


class _Place:
    """The names of an expression, at one place in a file."""

    def __init__(self, conditions: Conditions, path: str, offset: int) -> None:
        self._conditions = conditions
        self._path = path
        self._offset = offset
        self._expansions = 0

    def is_defined(self, name: bytes) -> bool | None:
        return self._conditions.is_defined(name, self._path, self._offset)

    def value(self, name: bytes) -> int | None:
        is_defined = self.is_defined(name)
        if is_defined is False:
            return 0
        self._expansions += 1
        if self._expansions > MAX_NESTING:
            return None
        values = {evaluate(body, self) for body in self._conditions.bodies(name)} or {None}
        if is_defined is None:
            values.add(0 if self._conditions.search.predefined.is_defined(name) is False else None)
        return values.pop() if len(values) == 1 else None

    def has_include(self, include: Include) -> bool | None:
        found = self._conditions.search.find(self._path, include)
        if found is None:
            return False
        # What CANN or the system has differs from one machine to the next.
        return True if found.path else None
