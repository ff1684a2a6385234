"""Declarations of namespaces, classes, enums, functions and variables."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from opkit.model.errors import ReadError
from opkit.read.cpp.conversions import integer
from opkit.read.cpp.names import (
    TEMPLATE_NAMES,
    declared_name,
    function_declarator,
    resolve,
    resolve_type,
    scope_of,
    takes_arguments,
)
from opkit.read.cpp.scopes import (
    Block,
    Class,
    CppFunction,
    CppTemplate,
    Field,
    Overloads,
    Scope,
    Unreadable,
    Variable,
    lookup,
)
from opkit.read.cpp.source import field, has_keyword, text_of, unsupported
from opkit.read.cpp.values import INT, Number, Refusal, Type
from opkit.read.cpp.variables import declare_local, initializer_of, is_external

if TYPE_CHECKING:
    from tree_sitter import Node

    from opkit.read.cpp.machine import Machine

TYPE_SPECIFIERS = ("class_specifier", "struct_specifier", "enum_specifier")
_WITHOUT_EFFECT = ("access_specifier", "friend_declaration", "static_assert_declaration")


def declare(machine: Machine, node: Node, scope: Scope, template: Node | None = None) -> None:
    kind = node.type
    if kind in TYPE_SPECIFIERS:
        declare_type(machine, node, scope, template)
    elif kind in ("declaration", "field_declaration", "function_definition"):
        specifier = node.child_by_field_name("type")
        if specifier is not None and specifier.type in TYPE_SPECIFIERS:
            declare_type(machine, specifier, scope)
        for declarator in node.children_by_field_name("declarator"):
            _declare_named(machine, node, declarator, scope, template)
    elif kind == "template_declaration":
        declare(machine, node.named_children[-1], scope, field(node, "parameters"))
    elif kind == "alias_declaration":
        _declare_template(machine, text_of(field(node, "name")), template, node, scope)
    elif kind == "type_definition":
        if (specifier := field(node, "type")).type in TYPE_SPECIFIERS:
            declare_type(machine, specifier, scope)
        for declarator in node.children_by_field_name("declarator"):
            _declare_template(
                machine, text_of(declared_name(declarator) or declarator), None, declarator, scope
            )
    elif kind == "using_declaration":
        _use(machine, node, scope)
    elif kind == "namespace_alias_definition":
        target = scope
        for index, part in enumerate(text_of(node.named_children[-1]).split("::")):
            found = target.find(part.strip()) if index else lookup(scope, part.strip(), machine.context.order)
            target = scope_of(machine, found if part else machine.globals)
        scope.names[text_of(field(node, "name"))] = target
    elif kind not in _WITHOUT_EFFECT:
        raise unsupported(node)


def _declare_template(machine: Machine, name: str, parameters: Node | None, node: Node, scope: Scope) -> None:
    scope.names[name] = CppTemplate(name, parameters, node, scope, machine.context, {})


def _use(machine: Machine, node: Node, scope: Scope) -> None:
    name = node.named_children[-1]
    if any(child.type == "namespace" for child in node.children):
        try:
            used = scope_of(machine, resolve(machine, name, scope))
        except Refusal:
            return  # One of CANN's namespaces. A name from it is refused where it is used.
        scope.used = tuple(dict.fromkeys((*scope.used, used, *used.used)))
        machine.spend(len(scope.used))
        return
    *qualifiers, last = "".join(text_of(name).split()).split("::")
    if isinstance(scope, Class) and qualifiers and qualifiers[-1].split("<")[0] == last:
        scope.names["using constructors"] = next((base for base in scope.bases if base.name == last), None)
        return
    try:
        found = resolve(machine, name, scope)
    except Refusal as refusal:
        found = Unreadable(machine.error(name.start_byte, refusal))
    if found.__class__ is Overloads:
        own = scope.names.get(last)
        found = Overloads(last, found.functions + (own.functions if own.__class__ is Overloads else []))
        machine.spend(len(found.functions))
    scope.names[last] = found


def declare_type(machine: Machine, node: Node, scope: Scope, template: Node | None = None) -> Any:
    if node.child_by_field_name("body") is None:
        return None
    name_node = node.child_by_field_name("name")
    if (
        name_node is None
        and (key := f"unnamed {id(machine.context.source)} {node.start_byte}") in scope.names
    ):
        return scope.names[key]
    if name_node is not None and name_node.type != "type_identifier":
        _refuse_name(machine, name_node, scope, "opkit cannot evaluate a specialised or qualified class")
        return None
    name = text_of(name_node) if name_node else key
    if node.type == "enum_specifier":
        scope.names[name] = _enum(machine, name, node, scope)
    elif template:
        _declare_template(machine, name, template, node, scope)
    else:
        scope.names[name] = Class(scope, name, node, machine.context).type
    return scope.names[name]


def _refuse_name(machine: Machine, name: Node, scope: Scope, message: str) -> None:
    """Makes every use of the name an error, since the declaration changes what it means."""
    while name.type == "qualified_identifier" and (qualifier := name.child_by_field_name("scope")):
        if qualifier.type in TEMPLATE_NAMES:
            name = qualifier
        else:
            scope, name = scope_of(machine, resolve(machine, qualifier, scope)), field(name, "name")
    plain = text_of(name.child_by_field_name("name") or name)
    scope.names[plain] = Unreadable(machine.error(name.start_byte, Refusal(message)))


def _enum(machine: Machine, name: str, node: Node, scope: Scope) -> Type:
    base = node.child_by_field_name("base")
    is_scoped = any(child.type in ("class", "struct") for child in node.children)
    underlying = resolve_type(machine, base, scope) if base else INT
    if underlying.kind != "integer":
        raise unsupported(node)
    members, earlier = Scope(scope), Block(scope)
    enum = Type("enum", name, (underlying, is_scoped), members)
    value, failure = -1, None
    for enumerator in field(node, "body").named_children:
        machine.spend(2)
        written = enumerator.child_by_field_name("value")
        try:
            machine.context.source.require(node)
            value = integer(machine.value(written, earlier)) if written else value + 1
            if not base and not -(2**31) <= value < 2**31:
                raise machine.error(enumerator.start_byte, Refusal("this enumerator does not fit in an int"))
        except ReadError as error:
            failure = Unreadable(error)
        key = text_of(field(enumerator, "name"))
        members.names[key] = failure or Number(value, enum)
        earlier.names[key] = failure or Number(value, underlying)
    if not is_scoped:
        scope.names.update(members.names)
    return enum


def complete(machine: Machine, declared: Class) -> Class:
    declared.is_complete = True
    node = declared.node
    declared.names[declared.type.name] = declared.type
    with machine.inside(declared.context):
        try:
            for clause in declared.node.named_children:
                for node in clause.named_children if clause.type == "base_class_clause" else ():
                    if node.type != "access_specifier":
                        _add_base(machine, declared, resolve_type(machine, node, declared))
            for node in field(declared.node, "body").named_children:
                machine.spend(3)
                declare(machine, node, declared)
        except (Refusal, ReadError) as failure:
            error = failure if isinstance(failure, ReadError) else machine.error(node.start_byte, failure)
            declared.is_complete = False
            declared.bases, declared.fields = [], []
            declared.constructors.functions.clear()
            raise error from None
    return declared


def _add_base(machine: Machine, declared: Class, base: Type) -> None:
    if base.kind not in ("class", "native"):
        raise Refusal(f"opkit cannot derive a class from {base}")
    inherited = machine.complete(base.origin).lineage() if base.kind == "class" else [base]
    machine.spend(len(inherited) ** 2)
    if any(type in inherited for type in declared.lineage()):
        raise Refusal(f"{declared.type} has the same base twice, or is its own base")
    declared.bases.append(base)


def _declare_named(
    machine: Machine, node: Node, declarator: Node, scope: Scope, template: Node | None
) -> None:
    name = declared_name(declarator)
    if name is None:
        raise unsupported(declarator)
    signature = function_declarator(declarator)
    is_definition = node.type == "function_definition"
    is_function = signature is not None and (is_definition or not takes_arguments(machine, signature, scope))
    if scope.__class__ is Block and not is_function:
        declare_local(machine, node, declarator, name, scope)
        return
    written = name
    while name.type == "qualified_identifier":
        qualifier = field(name, "scope")
        if qualifier.type in TEMPLATE_NAMES:
            _refuse_name(
                machine, written, scope, "opkit cannot evaluate a template's member outside its class"
            )
            return
        scope, name = scope_of(machine, resolve(machine, qualifier, scope)), field(name, "name")
    if name.type in TEMPLATE_NAMES or (template and not is_function):
        _refuse_name(machine, name, scope, "opkit cannot evaluate a specialisation or a variable template")
    elif node.start_byte in machine.context.source.broken:
        source = machine.context.source
        scope.names[text_of(name)] = Unreadable(source.syntax_error(source.broken[node.start_byte]))
    elif is_function:
        function = CppFunction(
            node, signature, node.child_by_field_name("body"), scope, machine.context, template
        )
        _declare_function(machine, "".join(text_of(name).split()), function)
    elif name.type == "operator_cast":
        return  # A conversion that needs it is refused.
    elif isinstance(scope, Class) and written is name and not has_keyword(node, b"static"):
        if any(child.type == "bitfield_clause" for child in node.named_children):
            raise Refusal("opkit cannot evaluate bit-fields")
        scope.fields.append(Field(text_of(name), node, declarator, initializer_of(node, declarator)))
        scope.names[text_of(name)] = scope.fields[-1]
    else:
        variable = Variable(node, declarator, scope, machine.context)
        earlier = scope.names.get(text_of(name))
        if initializer_of(node, declarator) or earlier.__class__ is not Variable or is_external(earlier):
            scope.names[text_of(name)] = variable
            machine.variables.append(variable)


def _declare_function(machine: Machine, name: str, function: CppFunction) -> None:
    scope = function.scope
    if name.startswith("operator"):
        machine.operators.add(name.removeprefix("operator"))
    if isinstance(scope, Class) and name == scope.type.name:
        overloads = scope.constructors
    else:
        earlier = scope.names.get(name)
        if isinstance(earlier, Unreadable) or scope.__class__ is Block:
            return
        overloads = earlier if isinstance(earlier, Overloads) else Overloads(name, [])
    types = _parameter_types(function) if overloads.functions or isinstance(scope, Class) else []
    if isinstance(scope, Class):
        copies = name in (scope.type.name, "operator=") and types in (
            [f"{scope.type.name}&"],
            [f"{scope.type.name}&&"],
        )
        is_trivial = function.body is None or (name[0] == "~" and not function.body.named_children)
        if copies or name[0] == "~":
            if not is_trivial:
                scope.names["special member"] = function
            return
    machine.spend(5 * len(overloads.functions))
    if not (isinstance(scope, Class) and overloads is scope.constructors):
        scope.names[name] = overloads
    same = [other for other in overloads.functions if other.body is None and _parameter_types(other) == types]
    if same and function.body:
        overloads.functions[overloads.functions.index(same[0])] = function._replace(prototype=same[0])
    else:
        overloads.functions.append(function)


def _parameter_types(function: CppFunction) -> list[str]:
    """As they are spelt, which is enough to pair a definition with its prototype."""
    types = []
    for parameter in field(function.signature or function.node, "parameters").named_children:
        specifier = parameter.child_by_field_name("type") or parameter
        declarator = parameter.child_by_field_name("declarator")
        marks = "".join(mark for mark in (text_of(declarator) if declarator else "") if mark in "*&[")
        types.append("".join(text_of(specifier).split()) + marks)
    return types
