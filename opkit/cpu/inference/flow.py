"""Which variables of inference code can hold a size, and what must be written differently where one does.

It goes by names, and may err either way. A variable that it misses takes a plain number, and `opkit::Size`
refuses to become one while it is a symbol. One that it takes too many computes as before.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import NamedTuple

from tree_sitter import Node

from opkit.cpu.inference.declarations import innermost, name_parts
from opkit.read.cpp.source import WORD, has_keyword

Key = tuple[object, ...]
"""Stands for a variable, a parameter, a field or a function's result."""
Keys = frozenset[Key]

SIZE: Key = ("size",)
NOTHING: Keys = frozenset()

_INTEGER = re.compile(rb"u?int(?:8|16|32|64)_t|s?size_t|ptrdiff_t|int|long|short|unsigned")
_SHAPE_TYPES = {b"Shape", b"StorageShape"}
_GIVES_SIZES = re.compile(rb"(?:Get|Mutable)\w*Shape|GetDim|GetShapeSize")
_GIVES_ITEMS = re.compile(rb"at|front|back|data|c?r?(?:begin|end)|find|top|value|first|second")
_TAKES_ITEMS = re.compile(rb"(?:push|emplace)(?:_back)?|insert|assign|append|fill|resize|swap")
_MOVES_ITEMS = re.compile(rb"swap|(?:reverse_)?copy(?:_n|_if)?|transform|fill(?:_n)?")
_CASTS = (b"static_cast", b"const_cast", b"reinterpret_cast")
_CONTAINERS = re.compile(rb"vector|array|pair|tuple|set|map|initializer_list|multiplies|plus")
_VARIADIC = re.compile(rb"log_message|[AD]logRecord|aclAppLog|(?:f|s|sn)?printf")
_OF_BYTES = re.compile(rb"mem(?:cpy|move|set|cmp)")
_TRAIT = re.compile(rb"std\s*::\s*(is_\w+|numeric_limits)\s*<")
_SIZED_TRAITS = re.compile(rb"numeric_limits|is_(?:integral|arithmetic|signed|unsigned)(?:_v)?")
_REPLACED = re.compile(rb"min|max|l{0,2}abs|accumulate|to_string|(?:Ceil|Floor)(?:Div|Align)")
_TEXT_TYPES = re.compile(rb"char|string|o?stringstream")
_GIVES_TEXT = re.compile(rb"to_string|ToString|string|c_str|str|substr|append")
_READS_TEXT = re.compile(rb"compare|r?find|strn?cmp|strstr|strtou?ll?|sto[a-z]+|ato[il]+|sscanf")
_AS_TEXT = "a size is turned into text, which is examined"
_VERDICTS = ("==", "!=", "<", ">", "<=", ">=", "&&", "||", "and", "or")
_LISTS = ("initializer_list", "argument_list")


class Rewrite(Enum):
    TYPE = auto()
    LIFT = auto()
    BRANCH = auto()
    SHOWN = auto()
    RENAME = auto()
    REFUSE = auto()


class RewriteSite(NamedTuple):
    """A change that is due if any of the keys holds a size."""

    keys: Keys
    change: Rewrite
    tree: int
    node: Node
    text: str = ""


@dataclass(frozen=True)
class Holder:
    key: Key | None = None
    """None when its type has no room for a size."""
    is_container: bool = False
    is_rigid: bool = False
    """Whether what it is given must have the same type, as for a pointer or a vector."""
    is_deduced: bool = False
    record: bytes = b""
    """The user's class, if it is of one."""

    @property
    def keys(self) -> Keys:
        return frozenset([self.key]) if self.key else NOTHING


@dataclass
class CalledFunction:
    result: Holder
    parameters: list[Holder]
    template_keys: Sequence[Key]
    is_variadic: bool


@dataclass
class _Scope:
    function: bytes = b""
    result: Holder = Holder()
    variables: dict[bytes, Holder] = field(default_factory=dict)
    template_keys: dict[bytes, Key] = field(default_factory=dict)
    record: bytes = b""

    def inner(self, function: bytes, result: Holder) -> _Scope:
        return replace(self, function=function, result=result, variables=dict(self.variables), record=b"")


class Flow:
    def __init__(self, trees: Sequence[Node]) -> None:
        self._shared: dict[bytes, Holder] = {}
        self._aliases: dict[bytes, set[bytes]] = {}
        self._fields: dict[bytes, dict[bytes, Holder]] = defaultdict(dict)
        self._callees: dict[bytes, dict[tuple[int, int], CalledFunction]] = defaultdict(dict)
        self._containers: set[Key] = set()
        self._texts: set[Key] = set()
        """The text of a symbol is only its name, so it may go into a message and decide nothing."""
        # The first round learns what is declared.
        for _ in range(2):
            self._edges: dict[Key, set[Key]] = defaultdict(set)
            self._sites: list[RewriteSite] = []
            for self._tree, root in enumerate(trees):
                self._visit(root, _Scope())

    def sites(self) -> Iterator[RewriteSite]:
        reached, pending = {SIZE}, [SIZE]
        while pending:
            fresh = self._edges[pending.pop()] - reached
            reached |= fresh
            pending += fresh
        return (site for site in self._sites if not reached.isdisjoint(site.keys))

    def _visit(self, node: Node | None, scope: _Scope) -> Keys:
        """What an expression's value comes from."""
        if node is None:
            return NOTHING
        handler: Callable[[Node, _Scope], Keys | None] | None = getattr(self, f"_on_{node.type}", None)
        return (handler(node, scope) or NOTHING) if handler else self._all(node.named_children, scope)

    def _all(self, nodes: Iterable[Node | None], scope: _Scope) -> Keys:
        return NOTHING.union(*(self._visit(node, scope) for node in nodes))

    def _link(self, sources: Keys, targets: Keys) -> None:
        for source in sources:
            self._edges[source] |= targets

    def _note(self, keys: Keys, change: Rewrite, node: Node, text: str = "") -> None:
        if keys:
            self._sites.append(RewriteSite(keys, change, self._tree, node, text))

    # Declarations

    def _words(self, kind: Node) -> set[bytes]:
        words = set(
            name_parts(kind.child_by_field_name("name"))
            if _is_class(kind)
            else WORD.findall(kind.text or b"")
        )
        return words.union(*(self._aliases.get(word, ()) for word in words))

    def _holder(
        self, key: Key, owner: Node, declarator: Node | None, scope: _Scope, *, deduces: bool = False
    ) -> Holder:
        """`owner` has the type. With `deduces`, a template parameter in it follows the arguments."""
        kind = owner.child_by_field_name("type")
        if kind is None:
            return Holder()
        words, shape = self._words(kind), (declarator.text or b"").partition(b"(")[0] if declarator else b""
        named = frozenset(scope.template_keys[word] for word in words & scope.template_keys.keys())
        is_deduced = kind.type in ("placeholder_type_specifier", "decltype")
        if not (named or is_deduced or any(map(_INTEGER.fullmatch, words))):
            if any(map(_TEXT_TYPES.fullmatch, words)):
                self._texts.add((*key, "text"))
                return Holder((*key, "text"))
            record = next((word for word in sorted(words) if word in self._fields), b"")
            return Holder(SIZE if words & _SHAPE_TYPES else None, record=record)
        is_container = b"[" in shape or any(map(_CONTAINERS.fullmatch, words))
        is_written = b"&" in shape and not has_keyword(owner, b"const")
        holder = Holder(
            (*key, is_container), is_container, is_container or is_written or b"*" in shape, is_deduced
        )
        if is_container:
            self._containers |= holder.keys
        self._link(named | (self._visit(kind, scope) if kind.type == "decltype" else NOTHING), holder.keys)
        if named and deduces:
            self._link(holder.keys, named)
        elif kind.type != "placeholder_type_specifier":
            self._note(holder.keys, Rewrite.TYPE, kind)
        return holder

    def _on_declaration(self, node: Node, scope: _Scope) -> None:
        if (kind := node.child_by_field_name("type")) and _is_class(kind):
            self._visit(kind, scope)
        together = NOTHING
        for declarator in node.children_by_field_name("declarator"):
            call = _function_declarator(declarator)
            if call is not None and not scope.function:
                self._function(node, declarator, call, scope)
                continue
            value = declarator.child_by_field_name("value") or node.child_by_field_name("default_value")
            value = value or node.child_by_field_name("value")
            is_initialised = declarator.type == "init_declarator"
            bare = declarator.child_by_field_name("declarator") if is_initialised else declarator
            holder = self._variable(node, bare, scope)
            together |= holder.keys
            if value is not None and value.type == "lambda_expression":
                self._lambda(value, b"".join(name_parts(innermost(bare))), scope)
            elif value is not None:
                self._bind(holder, value, scope)
            elif call is not None:
                # In a body, `T name(a, b);` makes a variable.
                words = WORD.findall(call.named_children[1].text or b"")
                self._construct(holder, [self._named(word, scope) for word in words])
        self._link(together, together)

    _on_field_declaration = _on_declaration

    def _variable(self, owner: Node, declarator: Node | None, scope: _Scope) -> Holder:
        inner = declarator
        while inner is not None and inner.type == "reference_declarator":
            inner = inner.named_children[-1]
        is_binding = inner is not None and inner.type == "structured_binding_declarator"
        names = (
            WORD.findall(inner.text or b"")
            if inner and is_binding
            else name_parts(innermost(declarator))[-1:]
        )
        holder = self._holder((scope.function, *names), owner, declarator, scope)
        for name in names:
            if scope.function:
                scope.variables[name] = holder
            elif holder.key or name not in self._shared:
                self._shared[name] = holder
            if scope.record:
                self._fields[scope.record][name] = holder
        return holder

    def _on_for_range_loop(self, node: Node, scope: _Scope) -> None:
        items = self._visit(node.child_by_field_name("right"), scope)
        holder = self._variable(node, node.child_by_field_name("declarator"), scope)
        self._link(items, holder.keys)
        if holder.is_rigid or holder.is_deduced:
            self._link(holder.keys, items)
        self._visit(node.child_by_field_name("body"), scope)

    def _on_alias_declaration(self, node: Node, scope: _Scope) -> None:
        names = [node.child_by_field_name("name"), *map(innermost, node.children_by_field_name("declarator"))]
        kind = node.child_by_field_name("type")
        for name in (part for item in names for part in name_parts(item)):
            if kind is not None and _is_class(kind):
                self._visit(kind.child_by_field_name("body"), replace(scope, record=name, function=b""))
            elif kind is not None:
                self._aliases[name] = self._words(kind)

    _on_type_definition = _on_alias_declaration

    def _on_struct_specifier(self, node: Node, scope: _Scope) -> None:
        name = b"".join(name_parts(node.child_by_field_name("name"))[-1:])
        self._fields.setdefault(name, {})
        self._visit(node.child_by_field_name("body"), replace(scope, record=name, function=b""))

    _on_class_specifier = _on_struct_specifier

    def _on_template_declaration(self, node: Node, scope: _Scope) -> None:
        subject = node.named_children[-1]
        owner = name_parts(
            innermost(subject.child_by_field_name("declarator")) or subject.child_by_field_name("name")
        )
        keys = dict(scope.template_keys)
        for index, parameter in enumerate(node.named_children[0].named_children):
            if "type_parameter" in parameter.type and parameter.named_children:
                keys[parameter.named_children[0].text or b""] = (*owner[-1:], "template", index)
        self._visit(subject, replace(scope, template_keys=keys))

    def _on_function_definition(self, node: Node, scope: _Scope) -> None:
        declarator = node.child_by_field_name("declarator")
        call = declarator and _function_declarator(declarator)
        inner = self._function(node, declarator, call, scope) if declarator and call else scope
        self._all((child for child in node.named_children if child.type != "function_declarator"), inner)

    def _on_lambda_expression(self, node: Node, scope: _Scope) -> Keys:
        return self._lambda(node, b"", scope).result.keys

    def _lambda(self, node: Node, name: bytes, scope: _Scope) -> CalledFunction:
        name = name or b"%d %d" % (self._tree, node.start_byte)
        call = node.child_by_field_name("declarator") or node
        self._visit(node.child_by_field_name("body"), self._function(node, None, call, scope, name))
        return self._callees[name][self._tree, call.start_byte]

    def _function(
        self, owner: Node, declarator: Node | None, call: Node, scope: _Scope, name: bytes = b""
    ) -> _Scope:
        name = name or b"".join(name_parts(innermost(declarator))[-1:]) or b"?"
        trailing = next((item for item in call.named_children if item.type == "trailing_return_type"), None)
        result = self._holder(
            (name, "result"), trailing.named_children[0] if trailing else owner, declarator, scope
        )
        if owner.type == "lambda_expression" and not trailing:
            result = Holder((name, "result", False), is_deduced=True)
        inner, parameters = scope.inner(name, result), []
        listed = call.child_by_field_name("parameters")
        for index, parameter in enumerate(listed.named_children if listed else ()):
            own = parameter.child_by_field_name("declarator")
            parameters.append(self._holder((name, index), parameter, own, scope, deduces=True))
            inner.variables.update(dict.fromkeys(name_parts(innermost(own)), parameters[-1]))
        is_variadic = listed is not None and any(item.type == "..." for item in listed.children)
        own_keys = [key for key in scope.template_keys.values() if key[0] == name]
        self._callees[name][self._tree, call.start_byte] = CalledFunction(
            result, parameters, own_keys, is_variadic
        )
        return inner

    def _on_field_initializer(self, node: Node, scope: _Scope) -> None:
        holder = self._shared.get(node.named_children[0].text or b"", Holder())
        self._bind(holder, node.named_children[-1], scope)

    def _on_return_statement(self, node: Node, scope: _Scope) -> None:
        for value in node.named_children:
            self._bind(scope.result, value, scope)

    def _bind(self, holder: Holder, value: Node, scope: _Scope) -> None:
        if value.type in _LISTS:
            self._construct(holder, [self._visit(item, scope) for item in value.named_children])
        else:
            self._give(holder, value, self._visit(value, scope), lifts=holder.is_deduced)

    def _give(self, holder: Holder, value: Node, keys: Keys, *, lifts: bool) -> None:
        self._link(keys, holder.keys)
        if holder.key in self._texts or (holder.is_deduced and keys & self._texts):
            self._texts |= holder.keys
        elif holder.is_rigid and value.type not in _LISTS:
            self._link(holder.keys, keys)
        elif lifts and holder.key != SIZE and value.type not in (*_LISTS, "parameter_pack_expansion"):
            self._note(holder.keys, Rewrite.LIFT, value)
            if value.type != "subscript_expression":
                self._link(holder.keys, keys & self._containers)

    def _construct(self, holder: Holder, items: Sequence[Keys]) -> None:
        constructors = [callee.parameters for callee in self._callees.get(holder.record, {}).values()]
        for parts in constructors or [list(self._fields.get(holder.record, {}).values())]:
            for part, keys in zip(parts, items, strict=False):
                self._link(keys, part.keys)
                self._link(part.keys if part.is_rigid else NOTHING, keys)
        self._link(NOTHING.union(*items), holder.keys)
        if holder.is_container:
            self._link(holder.keys, NOTHING.union(*items) & self._containers)

    # Expressions

    def _named(self, name: bytes, scope: _Scope) -> Keys:
        if name in scope.template_keys:
            return frozenset([scope.template_keys[name]])
        return (scope.variables.get(name) or self._shared.get(name) or Holder()).keys

    def _on_identifier(self, node: Node, scope: _Scope) -> Keys:
        return self._named(node.text or b"", scope)

    _on_type_identifier = _on_identifier

    def _on_qualified_identifier(self, node: Node, scope: _Scope) -> Keys:
        keys = self._all(node.named_children, scope)
        trait = _TRAIT.match(node.text or b"")
        if trait and _SIZED_TRAITS.fullmatch(trait[1]):
            self._note(keys, Rewrite.RENAME, node.children[0], "opkit::sized")
        elif trait:
            self._note(keys, Rewrite.REFUSE, node, f"std::{trait[1].decode()} is asked about a size")
        return NOTHING if trait else keys

    def _on_field_expression(self, node: Node, scope: _Scope) -> Keys:
        owner = self._visit(node.child_by_field_name("argument"), scope)
        name = b"".join(name_parts(node.child_by_field_name("field")))
        return owner if _GIVES_ITEMS.fullmatch(name) and owner else self._shared.get(name, Holder()).keys

    def _on_subscript_expression(self, node: Node, scope: _Scope) -> Keys:
        self._visit(node.child_by_field_name("indices"), scope)
        return self._visit(node.child_by_field_name("argument"), scope)

    def _on_binary_expression(self, node: Node, scope: _Scope) -> Keys:
        left, right = (self._visit(node.child_by_field_name(side), scope) for side in ("left", "right"))
        if node.children[1].type in ("==", "!=") and all(
            item.type == "identifier" for item in node.named_children
        ):
            self._link(left & self._containers, right & self._containers)
            self._link(right & self._containers, left & self._containers)
        if node.children[1].type == "<<":
            self._link(right, left & self._texts)
        if node.children[1].type not in _VERDICTS:
            return left | right
        self._note((left | right) & self._texts, Rewrite.REFUSE, node, _AS_TEXT)
        return NOTHING

    def _on_unary_expression(self, node: Node, scope: _Scope) -> Keys:
        keys = self._all(node.named_children, scope)
        return NOTHING if node.children[0].type in ("!", "not") else keys

    def _on_conditional_expression(self, node: Node, scope: _Scope) -> Keys:
        condition, *branches = node.named_children
        self._visit(condition, scope)
        keys = self._all(branches, scope)
        for branch in branches:
            self._note(keys, Rewrite.BRANCH, branch)
        return keys

    def _on_assignment_expression(self, node: Node, scope: _Scope) -> Keys:
        left, right = node.named_children[0], node.named_children[-1]
        target, value = self._visit(left, scope), self._visit(right, scope)
        self._link(value, target)
        if not {"subscript_expression", "initializer_list"} & {left.type, right.type}:
            self._link(target & self._containers, value & self._containers)
        return target

    def _on_sizeof_expression(self, node: Node, scope: _Scope) -> None:
        self._note(self._all(node.named_children, scope), Rewrite.REFUSE, node, "sizeof is applied to a size")

    def _on_cast_expression(self, node: Node, scope: _Scope) -> Keys:
        return self._cast(node.named_children[0], node.named_children[1:], scope)

    def _on_compound_literal_expression(self, node: Node, scope: _Scope) -> Keys:
        holder = self._holder((self._tree, node.start_byte), node, None, scope)
        self._bind(holder, node.named_children[-1], scope)
        return holder.keys

    def _cast(self, descriptor: Node, values: Sequence[Node], scope: _Scope) -> Keys:
        keys = self._all(values, scope)
        if re.search(rb"[*&]", descriptor.text or b""):
            named = self._visit(descriptor, scope)
            is_shape = self._words(descriptor) & _SHAPE_TYPES
            self._note(
                NOTHING if is_shape else keys | named,
                Rewrite.REFUSE,
                descriptor,
                "the address of a size is cast",
            )
            return keys
        holder = self._holder((self._tree, descriptor.start_byte), descriptor, None, scope)
        self._link(keys, holder.keys)
        return holder.keys

    def _on_call_expression(self, node: Node, scope: _Scope) -> Keys:
        function, values = node.named_children[0], node.named_children[-1].named_children
        is_method = function.type == "field_expression"
        last = _last_name(function.named_children[-1] if is_method else function)
        name = b"".join(name_parts(last)) or function.text or b""
        types = last.named_children[-1].named_children if last.type.startswith("template_") else []
        if name in _CASTS:
            return self._cast(types[0], values, scope)
        callees = list(self._callees.get(name, {}).values())
        owner = self._visit(function.named_children[0], scope) if is_method else NOTHING
        if callees and not (function.text or b"").startswith(b"std::"):
            keys = self._call(callees, values, types, scope)
            given = owner | (self._all(values, scope) if _GIVES_TEXT.fullmatch(name) else NOTHING)
            keys |= self._method(name, owner, NOTHING) if is_method else NOTHING
        elif is_method:
            given = owner | self._all(values, scope)
            keys = self._method(name, owner, given)
        else:
            keys = given = self._library_call(node, name, types, scope)
        if _READS_TEXT.fullmatch(name):
            self._note(given & self._texts, Rewrite.REFUSE, node, _AS_TEXT)
        if _GIVES_TEXT.fullmatch(name):
            own = frozenset([(self._tree, node.start_byte, node.end_byte)])
            self._texts |= own
            self._link(given | keys, own)
            return own
        return keys

    def _call(
        self, callees: Sequence[CalledFunction], values: Sequence[Node], types: Sequence[Node], scope: _Scope
    ) -> Keys:
        given = [self._visit(value, scope) for value in values]
        for callee in callees:
            for parameter, value, keys in zip(callee.parameters, values, given, strict=False):
                self._give(parameter, value, keys, lifts=True)
            for key, kind in zip(callee.template_keys, types, strict=False):
                self._link(self._visit(kind, scope), frozenset([key]))
                self._note(frozenset([key]), Rewrite.TYPE, kind)
            if callee.is_variadic:
                self._show(values[len(callee.parameters) :])
        return NOTHING.union(*(callee.result.keys for callee in callees))

    def _method(self, name: bytes, owner: Keys, values: Keys) -> Keys:
        if _TAKES_ITEMS.fullmatch(name):
            self._link(values, owner)
        if _GIVES_SIZES.fullmatch(name):
            return frozenset([SIZE])
        return owner if _GIVES_ITEMS.fullmatch(name) else NOTHING

    def _library_call(self, node: Node, name: bytes, types: Sequence[Node], scope: _Scope) -> Keys:
        function, values = node.named_children[0], node.named_children[-1].named_children
        lambdas = [self._lambda(value, b"", scope) for value in values if value.type == "lambda_expression"]
        given = [self._visit(value, scope) for value in values if value.type != "lambda_expression"]
        keys = NOTHING.union(*given, *(callee.result.keys for callee in lambdas))
        for callee in lambdas:
            self._link(keys, NOTHING.union(*(parameter.keys for parameter in callee.parameters)))
        if name in self._fields:
            self._construct(Holder(record=name), given)
            return NOTHING
        if (
            _INTEGER.fullmatch(name)
            or _CONTAINERS.fullmatch(name)
            or name in (*self._aliases, *scope.template_keys)
        ):
            own = frozenset([(self._tree, node.start_byte, "made")])
            self._containers |= own if types else NOTHING
            self._link(keys | self._named(name, scope), own)
            self._note(own, Rewrite.TYPE, function)
            return own
        if _MOVES_ITEMS.fullmatch(name) or name == b"accumulate":
            self._link(keys, keys if name != b"accumulate" else NOTHING.union(*given[3:]))
        if _VARIADIC.fullmatch(name):
            self._show(values)
            self._link(keys, given[0] & self._texts if given and name.startswith(b"s") else NOTHING)
            return NOTHING
        if _OF_BYTES.fullmatch(name):
            self._note(keys, Rewrite.REFUSE, node, f"{name.decode()} is applied to sizes")
        elif name == b"__builtin_mul_overflow":
            self._link(keys, given[-1])
            self._note(keys, Rewrite.RENAME, function, "opkit::host::multiply_overflows")
        elif _REPLACED.fullmatch(name) and values and (len(values) < 3 or name == b"accumulate"):
            arguments = f"<{(types[0].text or b'').decode()}>" if types else ""
            self._note(
                keys, Rewrite.RENAME, function, f"opkit::sized::{name.decode().lstrip('l')}{arguments}"
            )
        else:
            self._visit(function, scope)
        return keys

    def _show(self, values: Sequence[Node]) -> None:
        for value in values:
            shown = value.named_children[0] if value.type == "parameter_pack_expansion" else value
            if not shown.type.endswith(("_literal", "_string", "null")):
                self._note(frozenset([SIZE]), Rewrite.SHOWN, shown)


def _is_class(kind: Node) -> bool:
    return kind.type in ("struct_specifier", "class_specifier", "enum_specifier", "union_specifier")


def _function_declarator(declarator: Node) -> Node | None:
    while declarator.type in ("pointer_declarator", "reference_declarator"):
        declarator = declarator.named_children[-1]
    return declarator if declarator.type == "function_declarator" else None


def _last_name(name: Node) -> Node:
    while name.type in ("qualified_identifier", "dependent_name"):
        name = name.named_children[-1]
    return name
