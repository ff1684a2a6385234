"""The rules of `opkit.yaml`, which are Python expressions, as C++ made of `native/inference/rules.h`."""

from __future__ import annotations

import ast
from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

from opkit.model.config import OutputRule
from opkit.model.cpp_text import c_string
from opkit.model.definition import Attribute, Port, Signature
from opkit.model.dtypes import DTYPE_ALIASES, DTYPES
from opkit.model.errors import ReadError, did_you_mean
from opkit.model.limits import MAX_EXPRESSION_LENGTH

_POSITION = "i"
_SIGNS = {ast.Add: "({} + {})", ast.Sub: "({} - {})", ast.Mult: "({} * {})"}
_SIGNS |= {ast.FloorDiv: "floor_divide({}, {})", ast.Mod: "modulo({}, {})"}
_COMPARISONS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}


class _Kind(Enum):
    NUMBER = "an integer"
    LIST = "a list of integers"
    TRUTH = "true or false"
    TEXT = "a string"
    DTYPE = "a dtype"
    TENSOR = "a tensor"
    TENSORS = "a list of tensors"


class _Code(NamedTuple):
    kind: _Kind
    text: str


def shape_code(rule: OutputRule, signature: Signature) -> str:
    return _Translation(rule, signature).whole(_Kind.LIST)


def dtype_code(rule: OutputRule, signature: Signature) -> str:
    return _Translation(rule, signature).whole(_Kind.DTYPE)


class _Translation:
    def __init__(self, rule: OutputRule, signature: Signature) -> None:
        self._rule = rule
        parameters: list[Port | Attribute] = [*signature.inputs, *signature.attributes]
        self._parameters = {item.name: (f"arguments[{index}]", item) for index, item in enumerate(parameters)}

    def whole(self, kind: _Kind) -> str:
        if len(self._rule.text) > MAX_EXPRESSION_LENGTH:
            raise self._error(f"it is longer than the limit of {MAX_EXPRESSION_LENGTH} characters")
        try:
            return self._as(kind, ast.parse(self._rule.text.strip(), mode="eval").body)
        except (SyntaxError, ValueError):
            raise self._error("it is no Python expression") from None
        except (RecursionError, MemoryError):
            raise self._error("it is nested too deeply") from None

    def _error(self, reason: str, hint: str = "") -> ReadError:
        hint = hint or "docs/torch.md lists what a rule may use."
        return ReadError(self._rule.location, f"this rule cannot be used: {reason}", hint, "shape-rule")

    def _as(self, kind: _Kind, node: ast.expr) -> str:
        code = self._code(node)
        if (kind, code.kind) == (_Kind.DTYPE, _Kind.NUMBER):
            return f"int({code.text})"
        if code.kind is not kind:
            raise self._error(f"{ast.unparse(node)} is {code.kind.value}, and must be {kind.value}")
        return code.text

    def _code(self, node: ast.expr) -> _Code:
        handler: Callable[[ast.expr], _Code | None] | None = getattr(
            self, f"_{type(node).__name__.lower()}", None
        )
        code = handler(node) if handler else None
        if code is None:
            raise self._error(f"opkit does not know {ast.unparse(node)}")
        return code

    def _constant(self, node: ast.Constant) -> _Code | None:
        if isinstance(node.value, str):
            return _Code(_Kind.TEXT, f"std::string({c_string(node.value)})")
        if isinstance(node.value, bool):
            return _Code(_Kind.TRUTH, str(node.value).lower())
        is_size = isinstance(node.value, int) and node.value < 2**63
        return _Code(_Kind.NUMBER, f"Dim({node.value!r})") if is_size else None

    def _name(self, node: ast.Name) -> _Code | None:
        if node.id not in self._parameters:
            if dtype := DTYPES.get(DTYPE_ALIASES.get(node.id, node.id)):
                return _Code(_Kind.DTYPE, str(dtype.code))
            if node.id == _POSITION:
                return _Code(_Kind.NUMBER, "Dim(position)")
            hint = did_you_mean(node.id, self._parameters)
            raise self._error(f"{node.id} is no input and no attribute", hint)
        argument, item = self._parameters[node.id]
        named = f"{argument}, {c_string(node.id)}"
        if isinstance(item, Attribute):
            return {
                "int": _Code(_Kind.NUMBER, f"item(integers({named}), 0)"),
                "bool": _Code(_Kind.TRUTH, f"(item(integers({named}), 0) != 0)"),
                "listInt": _Code(_Kind.LIST, f"integers({named})"),
                "dtype": _Code(_Kind.DTYPE, f"int(item(integers({named}), 0))"),
                "str": _Code(_Kind.TEXT, f"{argument}.text"),
            }.get(item.type)
        if item.scalar == "scalar":
            return _Code(_Kind.NUMBER, f"item(integers({named}), 0)")
        if item.is_on_host:
            return _Code(_Kind.LIST, f"integers({named})")
        is_list = item.param_type == "dynamic"
        return _Code(_Kind.TENSORS, named) if is_list else _Code(_Kind.TENSOR, f"tensor({named}, 0)")

    def _attribute(self, node: ast.Attribute) -> _Code | None:
        tensor = self._as(_Kind.TENSOR, node.value)
        return {
            "shape": _Code(_Kind.LIST, f"shape({tensor})"),
            "ndim": _Code(_Kind.NUMBER, f"Dim({tensor}.rank)"),
            "dtype": _Code(_Kind.DTYPE, f"{tensor}.dtype"),
        }.get(node.attr)

    def _subscript(self, node: ast.Subscript) -> _Code | None:
        owner = self._code(node.value)
        if owner.kind is _Kind.TENSORS:
            return _Code(_Kind.TENSOR, f"tensor({owner.text}, {self._as(_Kind.NUMBER, node.slice)})")
        items = self._as(_Kind.LIST, node.value) if owner.kind is not _Kind.LIST else owner.text
        if not isinstance(node.slice, ast.Slice):
            return _Code(_Kind.NUMBER, f"item({items}, {self._as(_Kind.NUMBER, node.slice)})")
        start = self._as(_Kind.NUMBER, node.slice.lower) if node.slice.lower else "0"
        stop = self._as(_Kind.NUMBER, node.slice.upper) if node.slice.upper else "INT64_MAX"
        return None if node.slice.step else _Code(_Kind.LIST, f"slice({items}, {start}, {stop})")

    def _list(self, node: ast.List | ast.Tuple) -> _Code:
        parts = (
            self._as(_Kind.LIST, item.value)
            if isinstance(item, ast.Starred)
            else f"Dims{{{self._as(_Kind.NUMBER, item)}}}"
            for item in node.elts
        )
        return _Code(_Kind.LIST, f"join({{{', '.join(parts)}}})")

    _tuple = _list

    def _binop(self, node: ast.BinOp) -> _Code | None:
        left = self._code(node.left)
        if left.kind is _Kind.LIST and isinstance(node.op, ast.Add):
            return _Code(_Kind.LIST, f"join({{{left.text}, {self._as(_Kind.LIST, node.right)}}})")
        if type(node.op) not in _SIGNS or left.kind is not _Kind.NUMBER:
            return None
        return _Code(
            _Kind.NUMBER, _SIGNS[type(node.op)].format(left.text, self._as(_Kind.NUMBER, node.right))
        )

    def _unaryop(self, node: ast.UnaryOp) -> _Code | None:
        if isinstance(node.op, ast.Not):
            return _Code(_Kind.TRUTH, f"(!{self._as(_Kind.TRUTH, node.operand)})")
        is_minus = isinstance(node.op, ast.USub)
        return _Code(_Kind.NUMBER, f"(-{self._as(_Kind.NUMBER, node.operand)})") if is_minus else None

    def _boolop(self, node: ast.BoolOp) -> _Code:
        sign = " && " if isinstance(node.op, ast.And) else " || "
        return _Code(_Kind.TRUTH, f"({sign.join(self._as(_Kind.TRUTH, value) for value in node.values)})")

    def _compare(self, node: ast.Compare) -> _Code | None:
        if len(node.ops) > 1:
            return None
        sign, right = node.ops[0], node.comparators[0]
        if isinstance(sign, (ast.Is, ast.IsNot)) and ast.unparse(right) == "None":
            argument = self._parameters.get(ast.unparse(node.left))
            negation = "!" if isinstance(sign, ast.IsNot) else ""
            return _Code(_Kind.TRUTH, f"({negation}{argument[0]}.is_absent())") if argument else None
        left = self._code(node.left)
        if type(sign) not in _COMPARISONS or left.kind in (_Kind.TENSOR, _Kind.TENSORS):
            return None
        return _Code(_Kind.TRUTH, f"({left.text} {_COMPARISONS[type(sign)]} {self._as(left.kind, right)})")

    def _ifexp(self, node: ast.IfExp) -> _Code | None:
        test, yes = self._as(_Kind.TRUTH, node.test), self._code(node.body)
        if yes.kind is _Kind.TENSORS:
            return None
        return _Code(yes.kind, f"({test} ? {yes.text} : {self._as(yes.kind, node.orelse)})")

    def _call(self, node: ast.Call) -> _Code | None:
        name = "" if node.keywords else ast.unparse(node.func)
        if name in ("min", "max") and len(node.args) > 1:
            numbers = ", ".join(self._as(_Kind.NUMBER, item) for item in node.args)
            return _Code(_Kind.NUMBER, f"opkit::sized::{name}({{{numbers}}})")
        forms = {"len": "Dim({}.size())", "prod": "product({})", "sum": "total({})"}
        if name in forms and len(node.args) == 1:
            return _Code(_Kind.NUMBER, forms[name].format(self._as(_Kind.LIST, node.args[0])))
        return None
