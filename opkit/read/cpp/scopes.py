"""What names stand for, and the scopes in which they are looked up."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from opkit.read.cpp.values import FUNCTION, INT, Instance, Number, Reference, Type

if TYPE_CHECKING:
    from tree_sitter import Node

    from opkit.model.errors import ReadError
    from opkit.read.cpp.source import Source


class Scope:
    """A namespace or an enum. Classes and blocks are subclasses."""

    __slots__ = ("instantiation", "names", "owner", "parent", "this", "used")

    def __init__(self, parent: Scope | None, names: dict[str, Any] | None = None) -> None:
        self.parent = parent
        self.names = {} if names is None else names
        self.used: tuple[Scope, ...] = ()
        """The namespaces of its using-directives."""
        self.this: Instance | None = parent.this if parent else None
        self.owner: Class | None = parent.owner if parent else None
        self.instantiation: tuple[Any, ...] = parent.instantiation if parent else ()
        """The arguments of the templates around it. Each instantiation has its own static variables."""

    def find(self, name: str) -> Any:
        """A member, as `scope::name` finds it."""
        if name in self.names:
            return self.names[name]
        return next((used.names[name] for used in self.used if name in used.names), None)

    def encloses(self, inner: Scope | None) -> bool:
        while inner is not None and inner is not self:
            inner = inner.parent
        return inner is self


class Block(Scope):
    __slots__ = ()


class Context(NamedTuple):
    """Where a piece of code stands. It sees the declarations whose `order` is not above its own."""

    source: Source
    order: int


class Class(Scope):
    """A class, whose members are declared when it is first used."""

    __slots__ = ("bases", "constructors", "context", "fields", "is_complete", "node", "type")

    def __init__(self, parent: Scope, name: str, node: Node, context: Context) -> None:
        super().__init__(parent)
        self.owner, self.this = self, None
        self.node, self.context = node, context
        self.type = Type("class", name, (), self)
        self.is_complete = False
        self.bases: list[Type] = []
        self.fields: list[Field] = []
        self.constructors = Overloads(name, [])

    def find(self, name: str) -> Any:
        if name in self.names:
            return self.names[name]
        for base in self.bases:
            if base.kind == "class":
                if (found := base.origin.find(name)) is not None:
                    return found
            elif name in base.origin.methods:
                return NativeMethod(name)
        return None

    def lineage(self) -> list[Type]:
        """This class and all its bases."""
        return [self.type] + [
            ancestor
            for base in self.bases
            for ancestor in (base.origin.lineage() if base.kind == "class" else [base])
        ]


class NativeMethod(NamedTuple):
    name: str


class Field(NamedTuple):
    name: str
    declaration: Node
    declarator: Node
    initializer: Node | None


class Variable:
    """A variable of a namespace, or a static member. It is initialised when it is first used."""

    __slots__ = ("context", "declaration", "declarator", "is_busy", "scope", "slot")

    def __init__(self, declaration: Node, declarator: Node, scope: Scope, context: Context) -> None:
        self.declaration, self.declarator, self.scope, self.context = declaration, declarator, scope, context
        self.slot: Reference | Unreadable | None = None
        self.is_busy = False


class Unreadable(NamedTuple):
    """A declaration that cannot be read, which matters only if it is used."""

    error: ReadError


class CppParameter(NamedTuple):
    type: Node
    declarator: Node | None
    default: Node | None
    context: Context
    """Of the default, which may stand in a prototype."""
    is_pack: bool = False


class Pack(NamedTuple):
    """A parameter pack: the slots of its arguments, or their types."""

    items: list[Any]


class CppFunction(NamedTuple):
    """A function, a method, a constructor or a lambda. A prototype has no body."""

    node: Node
    signature: Node | None
    """The declarator that holds the parameter list."""
    body: Node | None
    scope: Scope
    context: Context
    template: Node | None = None
    prototype: CppFunction | None = None


class Overloads(NamedTuple):
    name: str
    functions: list[CppFunction]
    template_arguments: tuple[Any, ...] = ()
    type: Type = FUNCTION


class CppTemplate(NamedTuple):
    """A class template or an alias, with its instantiations so far."""

    name: str
    parameters: Node | None
    node: Node
    scope: Scope
    context: Context
    instances: dict[tuple[Any, ...], Type]


class Builtin(NamedTuple):
    """A library function, by its number of arguments. -1 stands for any number."""

    name: str
    implementations: Mapping[int, Callable[..., Any]]
    template_arguments: tuple[Any, ...] = ()
    is_template: bool = False
    """Whether the implementations take the template arguments too."""
    type: Type = FUNCTION


class LibraryTemplate(NamedTuple):
    name: str
    instantiate: Callable[[tuple[Any, ...]], Any]


def enum_type(name: str, enumerators: Mapping[str, int], scoped: bool = False) -> Type:
    enum = Type("enum", name, (INT, scoped), Scope(None))
    enum.origin.names.update({key: Number(value, enum) for key, value in enumerators.items()})
    return enum


def lookup(start: Scope, name: str, order: int) -> Any:
    """What an unqualified name stands for in code at `order`, or None."""
    scope: Scope | None = start
    used: tuple[Scope, ...] = ()
    declared_later = None
    while scope is not None:
        found = scope.find(name) if scope.__class__ is Class else scope.names.get(name)
        if scope.used:
            used += scope.used
        if found is None and used:
            # A using-directive shows its names in the nearest scope that holds both it and them.
            found = next(filter(None, (inner.find(name) for inner in used if scope.encloses(inner))), None)
        if found is not None:
            if scope.__class__ is not Scope or _order_of(found) <= order:
                return found
            declared_later = declared_later or found
        scope = scope.parent
    return declared_later


def _order_of(entity: Any) -> int:
    if entity.__class__ is Overloads:
        first = entity.functions[0]
        entity = first.prototype or first
    return entity.context.order if entity.__class__ in (Variable, CppFunction, CppTemplate) else 0
