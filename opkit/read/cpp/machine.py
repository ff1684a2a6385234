"""The state of an evaluation, and the entry points through which its parts call one another."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from opkit.model.errors import ReadError
from opkit.model.limits import MAX_EVALUATOR_STEPS, MAX_VECTOR_ITEMS
from opkit.read.cpp import calls, classes, declarations, expressions, statements, variables
from opkit.read.cpp.scopes import Class, Context, Scope, Variable
from opkit.read.cpp.source import Site, unsupported
from opkit.read.cpp.values import Braces, Number, Reference, Refusal, Type, load

if TYPE_CHECKING:
    from tree_sitter import Node


class Machine:
    def __init__(self, context: Context, globals: Scope, constants: Mapping[bytes, Number]) -> None:
        self.context, self.globals = context, globals
        self.constants = constants
        """The library's constants by their qualified names, for a short cut through long lists."""
        self.steps = self.depth = self.offset = 0
        self.statics: dict[tuple[Any, ...], Reference] = {}
        self.variables: list[Variable] = []
        self.operators: set[str] = set()
        """The operators that the file overloads outside classes."""
        self.unknown_name_hint = ""

    def evaluate(self, node: Node, scope: Scope) -> Any:
        """An expression's value, or a `Reference` when it is an lvalue."""
        return self._run(expressions.HANDLERS, node, scope)

    def value(self, node: Node, scope: Scope) -> Any:
        try:
            return load(self._run(expressions.HANDLERS, node, scope))
        except Refusal as refusal:
            raise self.error(node.start_byte, refusal) from None

    def execute(self, node: Node, scope: Scope) -> Any:
        """Runs a statement. The result is None unless it breaks, continues or returns."""
        return self._run(statements.HANDLERS, node, scope)

    def _run(self, handlers: Mapping[str, Callable[..., Any]], node: Node, scope: Scope) -> Any:
        try:
            self.steps += 1
            if self.steps > MAX_EVALUATOR_STEPS:
                self.spend(0)
            handler = handlers.get(node.type)
            if handler is None:
                raise unsupported(node)
            return handler(self, node, scope)
        except Refusal as refusal:
            raise self.error(node.start_byte, refusal) from None
        except RecursionError:
            # Outer frames get this again until there is room to make the error.
            raise self.error(node.start_byte, Refusal("this code is nested too deeply")) from None
        except (TypeError, AttributeError, LookupError) as error:
            fault = Refusal(
                f"opkit's evaluator failed here ({type(error).__name__}: {error})",
                "This is a fault in opkit: please report it. Meanwhile, write the line in plainer C++.",
            )
            raise self.error(node.start_byte, fault) from error

    def call(self, callee: Any, arguments: Sequence[Any]) -> Any:
        return calls.call(self, callee, arguments, None)

    def construct(self, type: Type, arguments: Sequence[Any] | Braces) -> Any:
        """An object of a class or of a native type."""
        return classes.construct(self, type, arguments)

    def can_construct(self, type: Type, arguments: Sequence[Any], is_braced: bool) -> bool:
        return classes.can_construct(self, type, arguments, is_braced)

    def unnamed_type(self, node: Node, scope: Scope) -> Type:
        declared: Type | None = declarations.declare_type(self, node, scope)
        if declared is None:
            raise unsupported(node)
        return declared

    def complete(self, declared: Class) -> Class:
        return declared if declared.is_complete else declarations.complete(self, declared)

    def slot(self, variable: Variable) -> Reference:
        return variables.slot_of(self, variable)

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MAX_EVALUATOR_STEPS:
            raise Refusal(
                f"evaluation stopped at the limit of {MAX_EVALUATOR_STEPS} steps", "Look for an endless loop."
            )

    def allocate(self, items: int, kept: int = 0) -> None:
        """Accounts for a container or a string that is about to have this size, of which `kept` stay put."""
        if not 0 <= items <= MAX_VECTOR_ITEMS:
            raise Refusal(f"a size of {items} is outside the limit of {MAX_VECTOR_ITEMS} items")
        self.spend((items - kept) >> 4)

    @property
    def site(self) -> Site:
        """Of the call that is running."""
        return Site(self.context.source, self.offset)

    def error(self, offset: int, refusal: Refusal) -> ReadError:
        return ReadError(self.context.source.locate(offset), refusal.message, refusal.hint, refusal.rule)

    @contextmanager
    def reparsed(self, start: int, end: int) -> Iterator[Node]:
        """As an argument list, text that the grammar took for something else."""
        self.spend(20 + (end - start) // 4)
        source, arguments = self.context.source.as_arguments(start, end)
        with self.inside(self.context._replace(source=source)):
            yield arguments

    @contextmanager
    def inside(self, context: Context) -> Iterator[None]:
        outer = self.context, self.offset
        self.context = context
        try:
            yield
        finally:
            self.context, self.offset = outer
