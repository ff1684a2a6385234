"""Expressions. A handler returns a value, or a `Reference` for an lvalue."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from opkit.read.cpp import calls, containers, operators
from opkit.read.cpp.arithmetic import number_literal, unescape
from opkit.read.cpp.conditionals import conditional
from opkit.read.cpp.conversions import convert
from opkit.read.cpp.invocations import call_expression, cast_to, value_of
from opkit.read.cpp.lambdas import closure
from opkit.read.cpp.library import size_of
from opkit.read.cpp.names import (
    NAMES,
    resolve,
    resolve_type,
    type_or_value,
)
from opkit.read.cpp.packs import arguments_of, expanded, fold, pack_size
from opkit.read.cpp.scopes import (
    Scope,
)
from opkit.read.cpp.source import field, text_of, unsupported
from opkit.read.cpp.values import (
    CHAR,
    FALSE,
    NULL,
    NUMBERS,
    SIZE,
    TRUE,
    Braces,
    Compound,
    Instance,
    Number,
    Pointer,
    Reference,
    Refusal,
    String,
    Type,
    load,
    type_of,
)

if TYPE_CHECKING:
    from tree_sitter import Node

    from opkit.read.cpp.machine import Machine


def _name(machine: Machine, node: Node, scope: Scope) -> Any:
    return value_of(machine, resolve(machine, node, scope), scope.this)


def _this(machine: Machine, node: Node, scope: Scope) -> Pointer:
    if scope.this is None:
        raise Refusal("there is no `this` here")
    return Pointer([scope.this])


def _number(machine: Machine, node: Node, scope: Scope) -> Any:
    source = machine.context.source
    if node.start_byte in source.braced_defaults:
        with machine.reparsed(node.start_byte, source.braced_defaults[node.start_byte]) as arguments:
            return machine.evaluate(arguments.named_children[0], scope)
    return number_literal(text_of(node))


def _string(machine: Machine, node: Node, scope: Scope) -> str:
    text = machine.context.source.text[node.start_byte : node.end_byte].decode("latin-1").removeprefix("u8")
    machine.allocate(len(text))
    if text[0] == '"':
        return unescape(text[1:-1])
    if text[0] == "R":
        return text[text.index("(") + 1 : text.rindex(")")]
    raise unsupported(node)


def _concatenation(machine: Machine, node: Node, scope: Scope) -> str:
    if not all("string_literal" in part.type for part in node.named_children):
        raise Refusal("a name between string literals must be a macro, and opkit has not seen it defined")
    return "".join(machine.value(part, scope) for part in node.named_children)


def _character(machine: Machine, node: Node, scope: Scope) -> Number:
    text = unescape((node.text or b"").decode("latin-1"))
    if len(text) != 3 or ord(text[1]) > 127:
        raise unsupported(node)
    return Number(ord(text[1]), CHAR)


def _braces(machine: Machine, node: Node, scope: Scope) -> Braces:
    start, end = node.start_byte, node.end_byte
    inside = machine.context.source.text[start + 1 : end - 1].translate(None, b" \t\n")
    words = inside.rstrip(b",").split(b",")
    machine.allocate(len(words))
    constants = machine.constants
    # Most of a definition is lists of qualified enumerators, which the tree does not even hold.
    if constants.keys() >= (distinct := set(words)):
        items = list(map(constants.__getitem__, words))
        is_uniform = all(constants[word].type is items[0].type for word in distinct)
        return Braces(items, items[0].type if is_uniform else None)
    children = node.named_children
    if inside and not children and inside != b",":
        with machine.reparsed(start, end) as arguments:
            return _braces(machine, arguments.named_children[0], scope)
    if not children or children[0].type != "initializer_pair":
        # Items are evaluated in order, so a later one that changes a variable must not reach an earlier one.
        has_effects = any(mark in inside for mark in (b"++", b"--", b"=", b"("))
        values = expanded(machine, children, scope)
        return Braces([load(v) if has_effects and type_of(v).kind in NUMBERS else v for v in values])
    names = tuple(text_of(field(pair, "designator")).lstrip(". ") for pair in children)
    return Braces([machine.evaluate(field(pair, "value"), scope) for pair in children], None, names)


def _receiver(machine: Machine, access: Node, target: Any) -> Any:
    return operators.dereference(target) if field(access, "operator").type == "->" else target


def _member(machine: Machine, node: Node, scope: Scope) -> Any:
    target = load(_receiver(machine, node, machine.evaluate(field(node, "argument"), scope)))
    name = text_of(field(node, "field"))
    if target.__class__ is Instance and (member := target.type.origin.find(name)) is not None:
        return value_of(machine, member, target)
    if target.__class__ is Compound and target.type.kind == "pair" and name in ("first", "second"):
        return Reference(target.items, name == "second")
    raise Refusal(f"opkit knows no field {name} of {type_of(target)}")


def _cast(machine: Machine, node: Node, scope: Scope) -> Any:
    return cast_to(machine, field(node, "type"), machine.evaluate(field(node, "value"), scope), scope)


def _braced_object(machine: Machine, node: Node, scope: Scope) -> Any:
    braces = machine.evaluate(field(node, "value"), scope)
    machine.offset = node.start_byte
    return convert(machine, braces, resolve_type(machine, field(node, "type"), scope))


def _subscript(machine: Machine, node: Node, scope: Scope) -> Any:
    target = machine.evaluate(field(node, "argument"), scope)
    indices = arguments_of(machine, field(node, "indices"), scope)
    machine.steps += 2
    if (held := load(target)).__class__ is Instance and (method := held.type.origin.find("operator[]")):
        return calls.call(machine, method, indices, held)
    return containers.call_method(machine, target, "operator[]", indices)


def _comma(machine: Machine, node: Node, scope: Scope) -> Any:
    machine.evaluate(field(node, "left"), scope)
    return machine.evaluate(field(node, "right"), scope)


def _sizeof(machine: Machine, node: Node, scope: Scope) -> Number:
    if node.children[1].type == "...":
        return pack_size(machine, node, scope)
    operand = node.named_children[0]
    while operand.type == "parenthesized_expression":
        operand = operand.named_children[0]
    if operand.type not in NAMES | {"type_descriptor", "subscript_expression", "pointer_expression"}:
        raise unsupported(node)
    found = type_or_value(machine, operand, scope)
    return Number(size_of(found if found.__class__ is Type else type_of(found)), SIZE)


def _suffixed_literal(machine: Machine, node: Node, scope: Scope) -> String:
    literal, suffix = node.named_children
    if literal.type != "string_literal" or suffix.text not in (b"s", b"sv"):
        raise unsupported(node)
    return String(machine.value(literal, scope))


HANDLERS: dict[str, Callable[[Machine, Node, Scope], Any]] = {
    **dict.fromkeys(NAMES, _name),
    "number_literal": _number,
    "true": lambda machine, node, scope: TRUE,
    "false": lambda machine, node, scope: FALSE,
    "null": lambda machine, node, scope: NULL,
    "this": _this,
    "string_literal": _string,
    "raw_string_literal": _string,
    "concatenated_string": _concatenation,
    "user_defined_literal": _suffixed_literal,
    "char_literal": _character,
    "initializer_list": _braces,
    "compound_literal_expression": _braced_object,
    "parenthesized_expression": lambda machine, node, scope: machine.evaluate(node.named_children[0], scope),
    "call_expression": call_expression,
    "field_expression": _member,
    "subscript_expression": _subscript,
    "cast_expression": _cast,
    "conditional_expression": conditional,
    "fold_expression": fold,
    "comma_expression": _comma,
    "sizeof_expression": _sizeof,
    "lambda_expression": closure,
    "binary_expression": operators.binary,
    "unary_expression": operators.unary,
    "assignment_expression": operators.assignment,
    "update_expression": operators.update,
    "pointer_expression": operators.indirection,
}
