"""Expressions. A handler returns a value, or a `Reference` for an lvalue."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from opkit.model.errors import ReadError, did_you_mean
from opkit.read.cpp import calls, containers, operators
from opkit.read.cpp.arithmetic import cast, common_type, number_literal, unescape
from opkit.read.cpp.classes import overrider
from opkit.read.cpp.conversions import bind, convert, copy, truth
from opkit.read.cpp.library import size_of
from opkit.read.cpp.names import (
    NAMES,
    declared_type,
    resolve,
    resolve_type,
    template_arguments,
    type_or_value,
)
from opkit.read.cpp.scopes import (
    Block,
    Builtin,
    Field,
    Function,
    LibraryTemplate,
    NativeMethod,
    Overloads,
    Scope,
    Variable,
)
from opkit.read.cpp.source import WORD, Site, field, has_keyword, text_of, unsupported
from opkit.read.cpp.values import (
    AUTO,
    CHAR,
    FALSE,
    FUNCTION,
    NOTHING,
    NULL,
    NUMBERS,
    SIZE,
    TRUE,
    Braces,
    Compound,
    Constant,
    Instance,
    Native,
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

_CASTS = (b"static_cast", b"const_cast")
_SOME_FUNCTION = Constant(FUNCTION)


def _name(machine: Machine, node: Node, scope: Scope) -> Any:
    return _value_of(machine, resolve(machine, node, scope), scope.this)


def _value_of(machine: Machine, entity: Any, this: Instance | None) -> Any:
    kind = entity.__class__
    if kind is Reference or kind is Number or kind is Overloads or kind is Builtin:
        return entity
    if kind is Variable:
        return machine.slot(entity)
    if kind is Field and this is not None:
        if entity.name not in this.fields:
            raise Refusal(f"the field {entity.name} is used before it is initialised")
        return this.fields[entity.name]
    raise Refusal("this name is not a value")


def _this(machine: Machine, node: Node, scope: Scope) -> Pointer:
    if scope.this is None:
        raise Refusal("there is no `this` here")
    return Pointer([scope.this])


def _string(machine: Machine, node: Node, scope: Scope) -> str:
    text = (node.text or b"").decode("latin-1").removeprefix("u8")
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
    # Most of a definition is lists of qualified enumerators, which need no walk through the tree.
    words = (node.text or b"")[1:-1].translate(None, b" \t\n").rstrip(b",").split(b",")
    machine.allocate(len(words))
    if None not in (distinct := [machine.constants.get(word) for word in set(words)]):
        types = {id(constant.type): constant.type for constant in distinct if constant}
        items = list(map(machine.constants.__getitem__, words))
        return Braces(items, items[0].type if len(types) == 1 else None)
    children = node.named_children
    if not children or children[0].type != "initializer_pair":
        # Items are evaluated in order, so a later one that changes a variable must not reach an earlier one.
        has_effects = any(mark in word for word in words for mark in (b"++", b"--", b"=", b"("))
        values = (machine.evaluate(child, scope) for child in children)
        return Braces([load(v) if has_effects and type_of(v).kind in NUMBERS else v for v in values])
    names = tuple(text_of(field(pair, "designator")).lstrip(". ") for pair in children)
    return Braces([machine.evaluate(field(pair, "value"), scope) for pair in children], None, names)


def _receiver(machine: Machine, access: Node, target: Any) -> Any:
    return operators.dereference(target) if field(access, "operator").type == "->" else target


def _member(machine: Machine, node: Node, scope: Scope) -> Any:
    target = load(_receiver(machine, node, machine.evaluate(field(node, "argument"), scope)))
    name = text_of(field(node, "field"))
    if target.__class__ is Instance and (member := target.type.origin.find(name)) is not None:
        return _value_of(machine, member, target)
    if target.__class__ is Compound and target.type.kind == "pair" and name in ("first", "second"):
        return Reference(target.items, name == "second")
    raise Refusal(f"opkit knows no field {name} of {type_of(target)}")


def _call(machine: Machine, node: Node, scope: Scope) -> Any:
    # A chain of builder calls is a loop, so that its length is not a depth.
    chain = []
    while node.type == "call_expression" and (access := field(node, "function")).type == "field_expression":
        receiver, arrow, name = access.children
        chain.append((arrow.type == "->", name, field(node, "arguments")))
        node = receiver
    value = (
        _call_function(machine, node, scope)
        if node.type == "call_expression"
        else machine.evaluate(node, scope)
    )
    through_this = node.type == "this"
    for is_arrow, name, arguments in reversed(chain):
        try:
            machine.steps += 3
            target = operators.dereference(value) if is_arrow else value
            value = _call_method(machine, target, name, arguments, scope, through_this)
        except Refusal as refusal:
            raise machine.error(name.start_byte, refusal) from None
        through_this = False
    return value


def _arguments(machine: Machine, node: Node, scope: Scope) -> list[Any]:
    return [machine.evaluate(argument, scope) for argument in node.named_children]


def _call_function(machine: Machine, node: Node, scope: Scope) -> Any:
    function, listed = field(node, "function"), field(node, "arguments")
    if function.type == "template_function" and field(function, "name").text in _CASTS:
        written = field(function, "arguments").named_children
        if len(written) != 1 or listed.named_child_count != 1:
            raise unsupported(node)
        return _cast_to(machine, written[0], machine.evaluate(listed.named_children[0], scope), scope)
    callee = (
        resolve(machine, function, scope) if function.type in NAMES else machine.evaluate(function, scope)
    )
    if callee.__class__ is NativeMethod and scope.this and scope.this.native:
        return _call_native(machine, scope.this.native, callee.name, function, listed, scope)
    if callee.__class__ is LibraryTemplate:
        callee = callee.instantiate(())
    elif callee.__class__ in (Variable, Field):
        callee = _value_of(machine, callee, scope.this)
    elif callee.__class__ is Overloads and scope.this and function.type != "qualified_identifier":
        if callee.functions[0].scope.owner is callee.functions[0].scope:
            callee = overrider(scope.this, callee, through_this=True)
    arguments = _arguments(machine, listed, scope)
    machine.offset = node.start_byte
    return calls.call(machine, callee, arguments, scope.this)


def _call_method(
    machine: Machine, target: Any, name_node: Node, listed: Node, scope: Scope, through_this: bool
) -> Any:
    held = load(target)
    if isinstance(held, Native):
        return _call_native(machine, held, text_of(name_node), name_node, listed, scope)
    if name_node.type == "dependent_name":
        name_node = name_node.named_children[0]
    is_template = name_node.type == "template_method"
    name = text_of(field(name_node, "name") if is_template else name_node)
    if held.__class__ is not Instance:
        return containers.call_method(machine, target, name, _arguments(machine, listed, scope))
    method = (scope.owner if through_this and scope.owner else held.type.origin).find(name)
    if held.native and (method is None or method.__class__ is NativeMethod):
        return _call_native(machine, held.native, name, name_node, listed, scope)
    if method is None:
        raise Refusal(f"opkit knows no method {name} of {held.type}")
    if method.__class__ is Overloads:
        method = overrider(held, method, through_this)
        if is_template:
            method = method._replace(template_arguments=template_arguments(machine, name_node, scope))
    return calls.call(machine, _value_of(machine, method, held), _arguments(machine, listed, scope), held)


def _call_native(machine: Machine, target: Native, name: str, at: Node, listed: Node, scope: Scope) -> Any:
    overloads = target.methods.get(name)
    if overloads is None:
        raise Refusal(f"opkit knows no method {name} of {target.type}", did_you_mean(name, target.methods))
    arguments: Sequence[Any]
    if overloads[0][0] == (FUNCTION,):
        arguments = [_callback(machine, argument, scope) for argument in listed.named_children]
    else:
        arguments = _arguments(machine, listed, scope)
    return calls.call_native(
        machine, target, name, overloads, arguments, Site(machine.context.source, at.start_byte)
    )


def _callback(machine: Machine, node: Node, scope: Scope) -> Any:
    """A function that the library only stores need not be one that opkit can read, or even find."""
    named = field(node, "argument") if node.type == "pointer_expression" else node
    if named.type not in NAMES:
        return machine.evaluate(node, scope)
    try:
        entity = resolve(machine, named, scope)
    except (Refusal, ReadError):
        return _SOME_FUNCTION
    return entity if entity.__class__ is Reference else _SOME_FUNCTION


def _cast_to(machine: Machine, descriptor: Node, value: Any, scope: Scope) -> Any:
    declarator = descriptor.child_by_field_name("declarator")
    type, is_reference = declared_type(machine, field(descriptor, "type"), declarator, scope)
    if type.kind == "void":
        return NOTHING
    if is_reference:
        return bind(machine, value, type, is_reference=True)
    return convert(machine, value, type, is_explicit=True)


def _cast(machine: Machine, node: Node, scope: Scope) -> Any:
    return _cast_to(machine, field(node, "type"), machine.evaluate(field(node, "value"), scope), scope)


def _braced_object(machine: Machine, node: Node, scope: Scope) -> Any:
    braces = machine.evaluate(field(node, "value"), scope)
    machine.offset = node.start_byte
    return convert(machine, braces, resolve_type(machine, field(node, "type"), scope))


def _subscript(machine: Machine, node: Node, scope: Scope) -> Any:
    target = machine.evaluate(field(node, "argument"), scope)
    indices = _arguments(machine, field(node, "indices"), scope)
    machine.steps += 2
    if (held := load(target)).__class__ is Instance and (method := held.type.origin.find("operator[]")):
        return calls.call(machine, method, indices, held)
    return containers.call_method(machine, target, "operator[]", indices)


def _conditional(machine: Machine, node: Node, scope: Scope) -> Any:
    branches = [field(node, "consequence"), field(node, "alternative")]
    taken, other = branches if truth(machine.value(field(node, "condition"), scope)) else branches[::-1]
    value = machine.evaluate(taken, scope)
    type = type_of(value)
    if type.kind in NUMBERS and other.type in NAMES | {"number_literal"}:
        # Both branches decide the type. The other one can be looked at when that has no effect.
        if (other_type := type_of(machine.evaluate(other, scope))) != type and other_type.kind in NUMBERS:
            return cast(load(value), common_type(type, other_type))
    return value


def _comma(machine: Machine, node: Node, scope: Scope) -> Any:
    machine.evaluate(field(node, "left"), scope)
    return machine.evaluate(field(node, "right"), scope)


def _sizeof(machine: Machine, node: Node, scope: Scope) -> Number:
    operand = node.named_children[0]
    while operand.type == "parenthesized_expression":
        operand = operand.named_children[0]
    if operand.type not in NAMES | {"type_descriptor", "subscript_expression", "pointer_expression"}:
        raise unsupported(node)
    found = type_or_value(machine, operand, scope)
    return Number(size_of(found if found.__class__ is Type else type_of(found)), SIZE)


def _lambda(machine: Machine, node: Node, scope: Scope) -> Overloads:
    signature = node.child_by_field_name("declarator")
    if (signature and has_keyword(signature, b"mutable")) or node.child_by_field_name("template_parameters"):
        raise Refusal("opkit cannot evaluate mutable lambdas, or lambdas with template parameters")
    visible: dict[str, Any] = {}
    outer = scope
    used: tuple[Scope, ...] = ()
    while outer.__class__ is Block and outer.parent:
        visible, used, outer = outer.names | visible, used + outer.used, outer.parent
    closure = Block(outer, visible)
    closure.this, closure.used, closure.instantiation = scope.this, used, scope.instantiation
    machine.spend(10 + len(visible) // 4 + (node.end_byte - node.start_byte) // 64)
    captures = field(node, "captures").named_children
    copied: set[str] = set()
    for capture in captures:
        marker = capture.prev_sibling.type if capture.prev_sibling else ""
        if capture.text == b"=":
            copied = {word.decode() for word in WORD.findall(node.text or b"")}
        elif capture.type == "lambda_capture_initializer":
            value = machine.evaluate(field(capture, "right"), scope)
            name = text_of(field(capture, "left"))
            visible[name] = bind(machine, value, AUTO, text_of(capture).startswith("&"))
            copied.discard(name)
        elif capture.type == "identifier":
            (copied.discard if marker == "&" else copied.add)(text_of(capture))
        elif marker == "*" or capture.type not in ("this", "lambda_default_capture"):
            raise unsupported(capture)
    for name in copied & visible.keys():
        slot = visible[name]
        if slot.__class__ is Reference and slot not in machine.statics.values():
            visible[name] = Reference([copy(machine, slot.peek())])
    return Overloads("the lambda", [Function(node, signature, field(node, "body"), closure, machine.context)])


def _suffixed_literal(machine: Machine, node: Node, scope: Scope) -> String:
    literal, suffix = node.named_children
    if literal.type != "string_literal" or suffix.text not in (b"s", b"sv"):
        raise unsupported(node)
    return String(machine.value(literal, scope))


HANDLERS: dict[str, Callable[[Machine, Node, Scope], Any]] = {
    **dict.fromkeys(NAMES, _name),
    "number_literal": lambda machine, node, scope: number_literal(text_of(node)),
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
    "call_expression": _call,
    "field_expression": _member,
    "subscript_expression": _subscript,
    "cast_expression": _cast,
    "conditional_expression": _conditional,
    "comma_expression": _comma,
    "sizeof_expression": _sizeof,
    "lambda_expression": _lambda,
    "binary_expression": operators.binary,
    "unary_expression": operators.unary,
    "assignment_expression": operators.assignment,
    "update_expression": operators.update,
    "pointer_expression": operators.indirection,
}
