"""Names, types and declarators: from syntax to what it stands for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from opkit.model.errors import did_you_mean
from opkit.read.cpp.conversions import convert
from opkit.read.cpp.library import PRIMITIVES, array_size, members_of
from opkit.read.cpp.scopes import (
    Block,
    Builtin,
    Class,
    CppTemplate,
    LibraryTemplate,
    Overloads,
    Scope,
    Unreadable,
    lookup,
)
from opkit.read.cpp.source import field, text_of, unsupported
from opkit.read.cpp.values import (
    AUTO,
    CHAR,
    FUNCTION,
    TEXT,
    Number,
    Refusal,
    Type,
    integer_type,
    pointer_to,
    type_of,
)

if TYPE_CHECKING:
    from tree_sitter import Node

    from opkit.read.cpp.machine import Machine

PLAIN_NAMES = frozenset(
    {"identifier", "type_identifier", "namespace_identifier", "field_identifier", "primitive_type"}
)
TEMPLATE_NAMES = frozenset({"template_type", "template_function", "template_method"})
NAMES = PLAIN_NAMES | TEMPLATE_NAMES | {"qualified_identifier"}
_DECLARED = NAMES | {"operator_name", "destructor_name", "operator_cast", "structured_binding_declarator"}


def resolve(machine: Machine, node: Node, scope: Scope, within: Scope | None = None) -> Any:
    """What a name stands for. With `within`, it is a member of that scope."""
    kind = node.type
    if kind in PLAIN_NAMES:
        name = text_of(node)
        found = within.find(name) if within else lookup(scope, name, machine.context.order)
        if found is None:
            hint = did_you_mean(name, within.names) if within else ""
            raise Refusal(f"opkit does not know the name {name}", hint or machine.unknown_name_hint)
        if found.__class__ is Unreadable:
            raise found.error
        if found.__class__ is CppTemplate and found.parameters is None:
            return instantiate(machine, found, ())
        return found
    if kind == "qualified_identifier":
        machine.steps += 1
        qualifier = node.child_by_field_name("scope")
        outer = (
            scope_of(machine, resolve(machine, qualifier, scope, within)) if qualifier else machine.globals
        )
        return resolve(machine, field(node, "name"), scope, outer)
    if kind in TEMPLATE_NAMES:
        template = resolve(machine, field(node, "name"), scope, within)
        return instantiate(machine, template, template_arguments(machine, node, scope))
    if kind in ("dependent_name", "dependent_type"):
        return resolve(machine, node.named_children[0], scope, within)
    raise unsupported(node)


def scope_of(machine: Machine, entity: Any) -> Scope:
    if isinstance(entity, Scope):
        return entity
    if entity.__class__ is not Type:
        raise Refusal("this is neither a namespace nor a type")
    if entity.kind == "class":
        return machine.complete(entity.origin)
    return entity.origin if entity.kind == "enum" else members_of(entity)


def template_arguments(machine: Machine, node: Node, scope: Scope) -> tuple[Any, ...]:
    return tuple(type_or_value(machine, item, scope) for item in field(node, "arguments").named_children)


def type_or_value(machine: Machine, node: Node, scope: Scope) -> Any:
    """For the places in which the grammar cannot tell a type from an expression."""
    name = field(node, "type") if node.type == "type_descriptor" else node
    if name.type in NAMES:
        entity = resolve(machine, name, scope)
        if entity.__class__ is Type and name is node:
            return entity
        if name is not node and entity.__class__ not in (Type, LibraryTemplate, CppTemplate):
            with machine.reparsed(node.start_byte, node.end_byte) as arguments:
                return machine.value(arguments.named_children[0], scope)
    return machine.value(node, scope) if name is node else resolve_type(machine, node, scope)


def instantiate(machine: Machine, template: Any, arguments: tuple[Any, ...]) -> Any:
    if template.__class__ in (Overloads, Builtin):
        return template._replace(template_arguments=arguments)
    if template.__class__ is LibraryTemplate:
        return template.instantiate(arguments)
    if template.__class__ is Type and template.kind == "class" and template.origin.parent:
        # Inside a class template its name is the instantiation, and still takes arguments.
        template = lookup(template.origin.parent, template.name, machine.context.order)
    if template.__class__ is not CppTemplate:
        raise Refusal("this is not a template")
    key = instantiation_key(arguments)
    if key not in template.instances:
        machine.spend(20)
        scope = Block(template.scope)
        scope.instantiation += key
        with machine.inside(template.context):
            if not bind_template_parameters(machine, template.parameters, arguments, {}, scope):
                raise Refusal(f"these are not the template arguments of {template.name}")
            template.instances[key] = _instance(machine, template, scope)
    return template.instances[key]


def _instance(machine: Machine, template: CppTemplate, scope: Scope) -> Type:
    node = template.node
    if node.type == "alias_declaration":
        return resolve_type(machine, field(node, "type"), scope)
    if node.parent and node.parent.type == "type_definition":
        return declared_type(machine, field(node.parent, "type"), node, scope)[0]
    return Class(scope, template.name, node, template.context).type


def instantiation_key(arguments: Sequence[Any]) -> tuple[Any, ...]:
    if any(argument.__class__ not in (Type, Number) for argument in arguments):
        raise Refusal("opkit knows only types and numbers as template arguments")
    return tuple(argument.value if argument.__class__ is Number else argument for argument in arguments)


def template_parameters(parameters: Node | None) -> Iterator[tuple[str, Node]]:
    for parameter in parameters.named_children if parameters else ():
        if parameter.type == "variadic_type_parameter_declaration":
            continue
        if "variadic" in parameter.type or parameter.type == "template_template_parameter_declaration":
            raise unsupported(parameter)
        name = parameter.child_by_field_name("declarator") or parameter.child_by_field_name("name")
        if parameter.type == "type_parameter_declaration" and parameter.named_children:
            name = parameter.named_children[0]
        yield text_of(name) if name else "", parameter


def bind_template_parameters(
    machine: Machine, parameters: Node | None, given: Sequence[Any], deduced: dict[str, Any], scope: Scope
) -> bool:
    """Declares them in `scope`. False when one has no value."""
    declared = list(template_parameters(parameters))
    for index, (name, parameter) in enumerate(declared):
        value = given[index] if index < len(given) else deduced.get(name)
        if value is None:
            default = parameter.child_by_field_name("default_type")
            if default:
                value = resolve_type(machine, default, scope)
            elif default := parameter.child_by_field_name("default_value"):
                value = machine.value(default, scope)
            else:
                return False
        is_type = "type_parameter" in parameter.type
        if is_type != (value.__class__ is Type):
            return False
        if not is_type:
            value = convert(machine, value, resolve_type(machine, field(parameter, "type"), scope))
        scope.names[name] = value
    return len(given) <= len(declared)


def resolve_type(machine: Machine, node: Node, scope: Scope) -> Type:
    kind = node.type
    machine.steps += 2
    if kind == "primitive_type" and (primitive := PRIMITIVES.get(text_of(node))):
        return primitive
    if kind == "type_descriptor":
        return declared_type(machine, field(node, "type"), node.child_by_field_name("declarator"), scope)[0]
    if kind == "placeholder_type_specifier" and node.text == b"auto":
        return AUTO
    if kind == "sized_type_specifier":
        words = text_of(node).split()
        if set(words) <= {"signed", "unsigned", "char", "short", "int", "long", "const"}:
            bits = 8 if "char" in words else 16 if "short" in words else 64 if "long" in words else 32
            return integer_type(bits, "unsigned" not in words)
    if kind == "decltype" and node.named_children and node.named_children[0].type in NAMES:
        return type_of(machine.evaluate(node.named_children[0], scope))
    if kind in ("class_specifier", "struct_specifier", "enum_specifier"):
        name = node.child_by_field_name("name")
        return resolve_type(machine, name, scope) if name else machine.unnamed_type(node, scope)
    entity = resolve(machine, node, scope)
    if entity.__class__ is LibraryTemplate:
        entity = entity.instantiate(())
    if entity.__class__ is not Type:
        raise Refusal(f"{text_of(node)} is not a type that opkit can use here")
    return entity


def inner_declarator(node: Node) -> Node | None:
    inner = node.child_by_field_name("declarator")
    if inner is None and any(
        word in node.type for word in ("reference", "parenthesized", "attributed", "variadic")
    ):
        return next(iter(node.named_children), None)
    return inner


def declared_name(declarator: Node | None) -> Node | None:
    while declarator is not None and declarator.type not in _DECLARED:
        declarator = inner_declarator(declarator)
    return declarator


def declared_type(
    machine: Machine, specifier: Node, declarator: Node | None, scope: Scope, has_arguments: bool = False
) -> tuple[Type, bool]:
    """The type, and whether it is a reference. `has_arguments` is for `T name(a, b)`."""
    type = resolve_type(machine, specifier, scope)
    is_reference = False
    while declarator is not None and declarator.type not in _DECLARED:
        kind = declarator.type.removeprefix("abstract_")
        is_reference = kind == "reference_declarator" or (is_reference and "attributed" in kind)
        if kind == "pointer_declarator":
            type = type if type is FUNCTION or type is AUTO else pointer_to(type)
        elif kind == "array_declarator":
            bound = declarator.child_by_field_name("size")
            size = bound and type_or_value(machine, bound, scope)
            size = size if size is None else array_size(size)
            type = TEXT if type is CHAR else Type("c_array", "array", (type, size))
        elif kind == "function_declarator":
            type = type if has_arguments else FUNCTION
        elif kind.removesuffix("_declarator") not in (
            "init",
            "reference",
            "parenthesized",
            "attributed",
            "variadic",
        ):
            raise unsupported(declarator)
        declarator = inner_declarator(declarator)
    return type, is_reference


def function_declarator(declarator: Node | None) -> Node | None:
    """The part with the parameters, when the declarator declares a function and not a pointer to one."""
    while declarator is not None and declarator.type in ("pointer_declarator", "reference_declarator"):
        declarator = inner_declarator(declarator)
    if declarator is None or declarator.type != "function_declarator":
        return None
    return declarator if field(declarator, "declarator").type in _DECLARED else None


def takes_arguments(machine: Machine, signature: Node, scope: Scope) -> bool:
    """Whether `T name(a, b)` constructs a variable. The grammar takes it for a prototype."""
    for parameter in field(signature, "parameters").named_children[:1]:
        name = parameter.child_by_field_name("type")
        if name is not None and name.type in NAMES:
            try:
                entity = resolve(machine, name, scope)
            except Refusal:
                return scope.__class__ is Block
            return entity.__class__ not in (Type, LibraryTemplate, CppTemplate)
    return False
