"""Calls of the file's own functions: overloads, template deduction and parameters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from opkit.model.limits import MAX_NESTING
from opkit.read.cpp.conversions import bind, construct, convert
from opkit.read.cpp.names import (
    bind_template_parameters,
    declared_name,
    declared_type,
    inner_declarator,
    instantiation_key,
    template_parameters,
)
from opkit.read.cpp.ranking import IMPOSSIBLE, rank
from opkit.read.cpp.scopes import Block, Builtin, Class, CppFunction, CppParameter, Overloads, Pack, Scope
from opkit.read.cpp.source import field, text_of, unsupported
from opkit.read.cpp.values import (
    AUTO,
    NOTHING,
    SIZE,
    VOID,
    Braces,
    Instance,
    Native,
    Number,
    Overload,
    Pointer,
    Reference,
    Refusal,
    Type,
    load,
    pointer_to,
    type_of,
)

if TYPE_CHECKING:
    from tree_sitter import Node

    from opkit.read.cpp.machine import Machine


_PARAMETERS = ("parameter_declaration", "optional_parameter_declaration", "variadic_parameter_declaration")


class Return(NamedTuple):
    value: Any


class Callee(NamedTuple):
    """A function with its template parameters bound in `frame`."""

    function: CppFunction
    frame: Scope
    parameters: list[CppParameter]
    types: list[tuple[Type, bool]]


def call(machine: Machine, callee: Any, arguments: Sequence[Any], this: Instance | None) -> Any:
    callee = load(callee)
    if callee.__class__ is Instance and (operator := callee.type.origin.find("operator()")):
        callee, this = operator, callee
    if callee.__class__ is Overloads:
        return run(machine, choose(machine, callee, arguments), arguments, this)
    if callee.__class__ is Type:
        return construct(machine, callee, arguments)
    if callee.__class__ is not Builtin:
        raise Refusal("opkit cannot call this")
    implementation = callee.implementations.get(len(arguments)) or callee.implementations.get(-1)
    if implementation is None or (callee.template_arguments and not callee.is_template):
        raise Refusal(f"opkit does not know this form of {callee.name}")
    if callee.is_template:
        return implementation(machine, callee.template_arguments, *arguments)
    return implementation(machine, *arguments)


def choose_native(
    machine: Machine, name: str, overloads: Sequence[Overload], arguments: Sequence[Any]
) -> tuple[Callable[..., Any], list[Any]]:
    """The implementation, and the arguments converted for it."""
    count = len(arguments)
    if len(overloads) > 1:
        overloads = [overload for overload in overloads if len(overload[0]) == count]
    if len(overloads) > 1:
        ranks = [
            [rank(machine, *pair) for pair in zip(arguments, types, strict=False)] for types, _ in overloads
        ]
        overloads = [overloads[index] for index in _best(ranks)[:1]]
    if not overloads or len(overloads[0][0]) != count:
        raise Refusal(f"{name} does not take these arguments")
    types, implementation = overloads[0]
    return implementation, [convert(machine, *pair) for pair in zip(arguments, types, strict=False)]


def construct_native(machine: Machine, type: Type, arguments: Sequence[Any]) -> Native:
    constructor, converted = choose_native(machine, type.name, type.origin.constructors, arguments)
    made: Native = constructor(type.origin, machine.site, *converted)
    return made


def _best(ranks: Sequence[Sequence[int]]) -> list[int]:
    """The viable candidates that no other beats."""
    viable = [index for index, own in enumerate(ranks) if IMPOSSIBLE not in own]
    return [
        index
        for index in viable
        if not any(
            ranks[other] != ranks[index]
            and all(a <= b for a, b in zip(ranks[other], ranks[index], strict=False))
            for other in viable
        )
    ]


def parameters_of(function: CppFunction) -> list[CppParameter]:
    listed = function.signature and function.signature.child_by_field_name("parameters")
    if listed is None or b"".join((listed.text or b"").split()) == b"(void)":
        return []
    inherited = parameters_of(function.prototype) if function.prototype else []
    parameters = []
    for index, node in enumerate(listed.named_children):
        if node.type not in _PARAMETERS:
            raise unsupported(node)
        default, context = node.child_by_field_name("default_value"), function.context
        if default is None and index < len(inherited):
            default, context = inherited[index].default, inherited[index].context
        parameters.append(
            CppParameter(
                field(node, "type"),
                node.child_by_field_name("declarator"),
                default,
                context,
                "variadic" in node.type,
            )
        )
    return parameters


def _is_variadic(function: CppFunction) -> bool:
    return any(parameter.is_pack for parameter in parameters_of(function))


def viable(machine: Machine, overloads: Overloads, arguments: Sequence[Any], must_rank: bool) -> list[Callee]:
    """The best of the functions that can take the arguments."""
    functions = [
        function
        for function in overloads.functions
        if function.scope.__class__ is not Scope
        or (function.prototype or function).context.order <= machine.context.order
    ]
    machine.spend(len(overloads.functions) ** 2 // 4)
    prepared = (
        _prepare(machine, function, arguments, overloads.template_arguments)
        for function in functions or overloads.functions
    )
    candidates = [candidate for candidate in prepared if candidate]
    if len(candidates) > 1 or must_rank:
        ranks = [
            [rank(machine, value, type) for value, (type, _) in zip(arguments, c.types, strict=False)]
            for c in candidates
        ]
        candidates = [candidates[index] for index in _best(ranks)]
        candidates = [c for c in candidates if not c.function.template] or candidates
        candidates = [c for c in candidates if not _is_variadic(c.function)] or candidates
        candidates = [c for c in candidates if c.function.body] or candidates
    return candidates


def choose(machine: Machine, overloads: Overloads, arguments: Sequence[Any]) -> Callee:
    candidates = viable(machine, overloads, arguments, must_rank=False)
    if not candidates:
        raise Refusal(f"{overloads.name} does not take these arguments")
    if len(candidates) > 1:
        raise Refusal(f"opkit cannot tell which overload of {overloads.name} this calls")
    if candidates[0].function.body is None and b"default" not in (candidates[0].function.node.text or b""):
        raise Refusal(f"{overloads.name} is declared, but not defined in this file or its headers")
    return candidates[0]


def _prepare(
    machine: Machine, function: CppFunction, arguments: Sequence[Any], given: tuple[Any, ...]
) -> Callee | None:
    parameters = parameters_of(function)
    frame = Block(function.scope)
    pack = parameters.pop() if parameters and parameters[-1].is_pack else None
    if pack:
        frame.names[text_of(declared_name(pack.declarator) or pack.type)] = Pack([])
        frame.names[text_of(pack.type)] = AUTO
        parameters += [pack] * (len(arguments) - len(parameters))
    machine.spend(10 + 3 * len(parameters) + (15 if function.template else 0))
    if len(arguments) > len(parameters) or not all(item.default for item in parameters[len(arguments) :]):
        return None

    def types() -> list[tuple[Type, bool]]:
        found = (declared_type(machine, item.type, item.declarator, frame) for item in parameters)
        return [
            (
                pointer_to(type.arguments[0]) if type.kind == "c_array" and not is_reference else type,
                is_reference,
            )
            for type, is_reference in found
        ]

    with machine.inside(function.context):
        if function.template:
            names = [name for name, _ in template_parameters(function.template)]
            frame.names.update(
                {name: Type("parameter", name) for name in names}, **dict(zip(names, given, strict=False))
            )
            deduced: dict[str, Any] = {}
            if not all(
                _deduce(type, value, deduced) for (type, _), value in zip(types(), arguments, strict=False)
            ):
                return None
            if not bind_template_parameters(machine, function.template, given, deduced, frame):
                return None
            frame.instantiation += instantiation_key([frame.names[name] for name in names])
        elif given:
            return None
        candidate = Callee(function, frame, parameters, types())
    if pack:
        packed = [
            type_of(value)
            for value, parameter in zip(arguments, parameters, strict=False)
            if parameter.is_pack
        ]
        frame.names[text_of(pack.type)] = Pack(packed)
    return candidate


def _deduce(pattern: Type, value: Any, deduced: dict[str, Any]) -> bool:
    if value.__class__ is Braces:
        if pattern.kind == "c_array" and not _unify(pattern.arguments[1], len(value.items), deduced):
            return False
        is_list = pattern.kind in ("initializer_list", "c_array")
        return not is_list or all(_deduce(pattern.arguments[0], item, deduced) for item in value.items)
    held = value.peek() if value.__class__ is Reference else value
    if pattern.kind == "pointer" and type_of(held).kind in ("pointer", "c_array"):
        first = Reference(held.items, held.position if held.__class__ is Pointer else 0)
        return _unify(pattern.arguments[0], type_of(first), deduced)
    return _unify(pattern, type_of(held), deduced)


def _unify(pattern: Any, actual: Any, deduced: dict[str, Any]) -> bool:
    if pattern.__class__ is not Type:
        return True
    if pattern.kind == "parameter":
        if actual.__class__ is int:
            return bool(deduced.setdefault(pattern.name, Number(actual, SIZE)).value == actual)
        return bool(deduced.setdefault(pattern.name, actual) == actual)
    if actual.__class__ is not Type or pattern.kind != actual.kind:
        return True
    return all(_unify(*pair, deduced) for pair in zip(pattern.arguments, actual.arguments, strict=False))


def enter(machine: Machine, candidate: Callee, arguments: Sequence[Any], this: Instance | None) -> None:
    """Binds the parameters in the candidate's frame."""
    function, frame, parameters, types = candidate
    if function.scope.__class__ is Class:
        frame.this = this
    for index, (parameter, (type, is_reference)) in enumerate(zip(parameters, types, strict=False)):
        if index < len(arguments):
            value = arguments[index]
        elif parameter.default:
            with machine.inside(parameter.context):
                value = machine.evaluate(parameter.default, frame)
        slot = bind(machine, value, type, is_reference)
        if type is AUTO:
            frame.instantiation += (type_of(slot),)
        name = declared_name(parameter.declarator)
        if name and parameter.is_pack:
            frame.names[text_of(name)].items.append(slot)
        elif name:
            frame.names[text_of(name)] = slot


def run_body(machine: Machine, function: CppFunction, frame: Scope) -> Any:
    if function.body is None:
        return None
    if machine.depth >= MAX_NESTING:
        raise Refusal(
            f"calls are nested deeper than the limit of {MAX_NESTING}", "Look for endless recursion."
        )
    machine.depth += 1
    try:
        function.context.source.require(function.node)
        function.context.source.require(function.body)
        return machine.execute(function.body, frame)
    finally:
        machine.depth -= 1


def run(machine: Machine, candidate: Callee, arguments: Sequence[Any], this: Instance | None) -> Any:
    function, frame = candidate.function, candidate.frame
    enter(machine, candidate, arguments, this)
    with machine.inside(function.context):
        outcome = run_body(machine, function, frame)
        if outcome.__class__ is not Return or outcome.value is NOTHING:
            return NOTHING
        try:
            type, is_reference = return_type(machine, function, frame)
            if is_reference:
                return bind(machine, outcome.value, type, is_reference=True)
            return NOTHING if type is VOID else convert(machine, outcome.value, type)
        except Refusal as refusal:
            raise machine.error(function.node.start_byte, refusal) from None


def return_type(machine: Machine, function: CppFunction, frame: Scope) -> tuple[Type, bool]:
    for child in function.signature.named_children if function.signature else ():
        if child.type == "trailing_return_type":
            written = child.named_children[0]
            return declared_type(
                machine, field(written, "type"), written.child_by_field_name("declarator"), frame
            )
    if function.node.type == "lambda_expression":
        return AUTO, False
    type = declared_type(machine, field(function.node, "type"), None, frame)[0]
    declarator: Node | None = field(function.node, "declarator")
    is_reference = False
    while declarator is not None and declarator.type != "function_declarator":
        is_reference = declarator.type == "reference_declarator"
        type = type if is_reference or type is AUTO else pointer_to(type)
        declarator = inner_declarator(declarator)
    return type, is_reference
