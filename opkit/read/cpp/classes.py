"""Construction of objects, and calls of their methods."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from opkit.model.errors import ReadError
from opkit.read.cpp import calls
from opkit.read.cpp.conversions import bind, default_value
from opkit.read.cpp.conversions import construct as construct_value
from opkit.read.cpp.names import declared_type, resolve_type
from opkit.read.cpp.packs import arguments_of
from opkit.read.cpp.ranking import IMPOSSIBLE, rank
from opkit.read.cpp.scopes import Block, Class, Field, Overloads, Scope
from opkit.read.cpp.source import field, has_keyword, text_of
from opkit.read.cpp.values import AUTO, Braces, Instance, Reference, Refusal, Type, type_of

if TYPE_CHECKING:
    from tree_sitter import Node

    from opkit.read.cpp.machine import Machine

Arguments = Sequence[Any] | Braces


def _items(arguments: Arguments) -> Sequence[Any]:
    return arguments.items if isinstance(arguments, Braces) else arguments


def construct(machine: Machine, type: Type, arguments: Arguments) -> Any:
    if type.kind == "native":
        items = _items(arguments)
        return calls.construct_native(machine, type, items)
    instance = Instance(type)
    _initialise(machine, instance, type, arguments)
    return instance


def can_construct(machine: Machine, type: Type, arguments: Sequence[Any], is_braced: bool) -> bool:
    """Whether the arguments convert to the class implicitly."""
    declared = machine.complete(type.origin)
    if declared.constructors.functions:
        candidates = calls.viable(machine, declared.constructors, arguments, must_rank=True)
        return any(is_braced or not (c.function.node.text or b"").startswith(b"explicit") for c in candidates)
    if not is_braced or len(arguments) > len(declared.fields):
        return False
    with machine.inside(declared.context):
        return all(
            rank(machine, argument, _field_type(machine, member, declared)[0]) < IMPOSSIBLE
            for argument, member in zip(arguments, declared.fields, strict=False)
        )


def _field_type(machine: Machine, member: Field, scope: Scope) -> tuple[Type, bool]:
    return declared_type(machine, field(member.declaration, "type"), member.declarator, scope)


def _initialise(machine: Machine, instance: Instance, type: Type, arguments: Arguments) -> None:
    items = _items(arguments)
    machine.spend(5)
    if type.kind == "native":
        instance.native = calls.construct_native(machine, type, items)
        return
    declared: Class = machine.complete(type.origin)
    if special := declared.names.get("special member"):
        location = special.context.source.locate(special.node.start_byte)
        raise ReadError(location, "opkit cannot evaluate destructors, or copying that a class defines itself")
    if not declared.constructors.functions:
        _initialise_aggregate(machine, instance, declared, arguments)
        return
    if isinstance(arguments, Braces) and items:
        listed = calls.viable(machine, declared.constructors, [arguments], must_rank=True)
        if any(candidate.types[0][0].kind == "initializer_list" for candidate in listed):
            items = [arguments]
    candidate = calls.choose(machine, declared.constructors, items)
    function, frame = candidate.function, candidate.frame
    calls.enter(machine, candidate, items, instance)
    with machine.inside(function.context):
        try:
            _initialise_members(machine, instance, declared, function.node, frame)
        except Refusal as refusal:
            raise machine.error(function.node.start_byte, refusal) from None
        calls.run_body(machine, function, frame)


def _initialise_members(
    machine: Machine, instance: Instance, declared: Class, node: Node, frame: Scope
) -> None:
    written: dict[Any, Node] = {}
    for child in node.named_children:
        for initializer in child.named_children if child.type == "field_initializer_list" else ():
            name, values = initializer.named_children[0], initializer.named_children[-1]
            text = text_of(name)
            if declared.names.get(text).__class__ is Field:
                written[text] = values
            else:
                # A class knows a base by its plain name, whichever namespace that is in.
                base = next((base for base in declared.bases if base.name == text), None)
                written[base or resolve_type(machine, name, frame)] = values

    def written_for(key: Any) -> Arguments:
        return initial_arguments(machine, written[key], frame) if key in written else ()

    if declared.type in written:
        _initialise(machine, instance, declared.type, written_for(declared.type))
        return
    for base in declared.bases:
        _initialise(machine, instance, base, written_for(base))
    instance.stage = declared
    for member in declared.fields:
        given = written_for(member.name) if member.name in written else None
        _initialise_field(machine, instance, declared, member, given, is_zeroed=False)


def _initialise_aggregate(
    machine: Machine, instance: Instance, declared: Class, arguments: Arguments
) -> None:
    braces = arguments if isinstance(arguments, Braces) else None
    items = _items(arguments)
    inherits = declared.names.get("using constructors")
    names = (braces.designators if braces else ()) or [member.name for member in declared.fields]
    given = {} if inherits else dict(zip(names, items, strict=False))
    if not inherits and items:
        is_known = given.keys() <= {member.name for member in declared.fields}
        if not braces or declared.bases or len(given) < len(items) or not is_known:
            raise Refusal(f"{declared.type} cannot be made from these arguments")
    for base in declared.bases:
        _initialise(machine, instance, base, arguments if base == inherits or not items else ())
    instance.stage = declared
    for member in declared.fields:
        value = [given[member.name]] if member.name in given else None
        _initialise_field(machine, instance, declared, member, value, braces is not None, is_copied=True)


def _initialise_field(
    machine: Machine,
    instance: Instance,
    declared: Class,
    member: Field,
    arguments: Arguments | None,
    is_zeroed: bool,
    is_copied: bool = False,
) -> None:
    if member.name in instance.fields:
        raise Refusal(f"{declared.type} and one of its bases both have a field {member.name}")
    with machine.inside(declared.context):
        type, is_reference = _field_type(machine, member, declared)
        if arguments is None and member.initializer:
            declared.context.source.require(member.declaration)
            scope = Block(declared)
            scope.this = instance
            arguments, is_copied = [machine.evaluate(member.initializer, scope)], True
    if is_reference:
        instance.references += (member.name,)
    if arguments is None:
        instance.fields[member.name] = Reference([default_value(machine, type, is_zeroed)])
    elif is_copied:
        instance.fields[member.name] = bind(machine, arguments[0], type, is_reference)
    else:
        instance.fields[member.name] = directly_initialised(machine, type, is_reference, arguments)


def initial_arguments(machine: Machine, node: Node, scope: Scope) -> Arguments:
    """What stands in the parentheses or braces after a variable's name."""
    if node.type == "argument_list":
        return arguments_of(machine, node, scope)
    braces: Braces = machine.evaluate(node, scope)
    return braces


def directly_initialised(machine: Machine, type: Type, is_reference: bool, arguments: Arguments) -> Reference:
    items = _items(arguments)
    if len(items) == 1 and (type is AUTO or (is_reference and type_of(items[0]).kind != "braces")):
        return bind(machine, items[0], type, is_reference)
    if isinstance(arguments, Braces):
        return bind(machine, arguments, type, is_reference)
    return Reference([construct_value(machine, type, arguments)])


def overrider(instance: Instance, method: Overloads, through_this: bool) -> Overloads:
    """The method that runs: the most derived one when it is virtual."""
    declarations = [
        found
        for type in instance.stage.lineage()
        if type.kind == "class" and (found := type.origin.names.get(method.name)).__class__ is Overloads
    ]
    if len(declarations) < 2:
        return method
    functions = [function.prototype or function for found in declarations for function in found.functions]
    if len(functions) == len(declarations) and has_keyword(functions[-1].node, b"virtual"):
        return declarations[0]
    if through_this and not any(has_keyword(function.node, b"virtual") for function in functions):
        return method
    raise Refusal(f"opkit cannot tell which class's {method.name} this calls")
