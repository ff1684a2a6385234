"""Parsing statements such as `y = x * sigmoid(alpha * x)` into a list of primitive operations."""

from __future__ import annotations

import ast
import math
import re
import warnings
from collections.abc import Mapping
from typing import NamedTuple

from opkit.model.diagnostics import NOWHERE, Location
from opkit.model.errors import OpkitError, did_you_mean
from opkit.model.limits import MAX_EXPRESSION_LENGTH, MAX_NESTING
from opkit.read.signature import FLOAT32_MAX, refusal
from opkit.scaffold.expression.functions import ALIASES, FUNCTIONS, PRIMITIVES

_OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div"}
_COMPARISONS = {ast.Lt: "LT", ast.LtE: "LE", ast.Gt: "GT", ast.GtE: "GE", ast.Eq: "EQ", ast.NotEq: "NE"}
_MAX_MULTIPLIED_POWER = 64
_GRAMMAR = f"An expression has + - * / **, comparisons, numbers, pi, names and {', '.join(FUNCTIONS)}."


class Step(NamedTuple):
    """A primitive applied to earlier steps, a `name` that the statements read, or a `constant`."""

    operation: str
    operands: tuple[int, ...] = ()
    name: str = ""
    value: float = 0.0


class FormulaProgram:
    """Equal subexpressions are one step, and steps on constants are folded."""

    def __init__(self, text: str, location: Location = NOWHERE) -> None:
        self.location = location
        self.steps: list[Step] = []
        self.assigned: dict[str, int] = {}
        """The step that each assigned name ends with."""
        self.free_names: list[str] = []
        """The names that are read before any assignment, in order."""
        self.unread: list[str] = []
        """The assigned names that no later statement reads."""
        self.statements = self._parse(text)
        self._numbers: dict[Step, int] = {}
        for target, value in self.statements:
            self.assigned[target] = self._lower(value, None)
            if target not in self.unread:
                self.unread.append(target)

    def needed(self, roots: list[int]) -> list[int]:
        """The steps that the roots depend on, in order."""
        live = set(roots)
        for number in range(len(self.steps) - 1, -1, -1):
            if number in live:
                live.update(self.steps[number].operands)
        return sorted(live)

    def refusal(self, message: str, hint: str = "") -> OpkitError:
        return refusal(self.location, f"in the expression: {message}", hint)

    def _parse(self, text: str) -> list[tuple[str, ast.expr]]:
        if len(text) > MAX_EXPRESSION_LENGTH:
            raise self.refusal(f"it is longer than the limit of {MAX_EXPRESSION_LENGTH} characters")
        code = re.sub(r"#[^\r\n]*", "", text)
        if strange := re.search(r"[^ -~\t\r\n]", code):
            raise self.refusal(f"{strange[0]!r} is not plain ASCII", _GRAMMAR)
        source = "\n".join(line.strip() for line in code.splitlines())
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                body = ast.parse(source).body
        except SyntaxError as error:
            raise self.refusal(
                f"{error.msg} at line {error.lineno}, column {error.offset}", _GRAMMAR
            ) from None
        except (RecursionError, MemoryError):
            raise self.refusal(f"it nests deeper than the limit of {MAX_NESTING}") from None
        statements = []
        for statement in body or [ast.Pass()]:
            self._check_depth(statement)
            match_ = _assignment(statement, only=len(body) == 1)
            if match_ is None:
                raise self.refusal("each statement must assign to one name", "Write it like y = x * x.")
            statements.append(match_)
        return statements

    def _check_depth(self, node: ast.AST) -> None:
        level = [node]
        for _ in range(MAX_NESTING):
            level = [child for parent in level for child in ast.iter_child_nodes(parent)]
        if level:
            raise self.refusal(
                f"it nests deeper than the limit of {MAX_NESTING}", "Split it into statements."
            )

    def _lower(self, node: ast.expr, arguments: Mapping[str, int] | None) -> int:
        """`arguments` are those of the function that is being expanded."""
        if isinstance(node, ast.Constant) and type(node.value) in (int, float):
            return self._constant(node.value)  # type: ignore[arg-type]
        if isinstance(node, ast.Name):
            return self._read(node.id) if arguments is None else arguments[node.id]
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub | ast.UAdd):
            operand = self._lower(node.operand, arguments)
            return (
                operand if isinstance(node.op, ast.UAdd) else self._apply("mul", operand, self._constant(-1))
            )
        if isinstance(node, ast.BinOp) and type(node.op) in (*_OPERATORS, ast.Pow):
            left, right = self._lower(node.left, arguments), self._lower(node.right, arguments)
            if isinstance(node.op, ast.Pow):
                return self._power(left, right)
            return self._apply(_OPERATORS[type(node.op)], left, right)
        if isinstance(node, ast.Compare):
            return self._select(node, ast.Constant(1), ast.Constant(0))
        if isinstance(node, ast.IfExp):
            return self._select(node.test, node.body, node.orelse)
        if isinstance(node, ast.Call) and not node.keywords:
            return self._call(node, arguments)
        power = isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitXor)
        raise self.refusal(
            f"cannot compute {ast.unparse(node)[:80]}", "A power is **." if power else _GRAMMAR
        )

    def _read(self, name: str) -> int:
        if name in self.assigned:
            self.unread = [other for other in self.unread if other != name]
            return self.assigned[name]
        if name == "pi":
            return self._constant(math.pi)
        if name not in self.free_names:
            self.free_names.append(name)
        return self._number(Step("name", name=name))

    def _call(self, node: ast.Call, arguments: Mapping[str, int] | None) -> int:
        name = function_name(node)
        if name not in FUNCTIONS:
            raise self.refusal(f"unknown function {name[:80]}", did_you_mean(name, FUNCTIONS) or _GRAMMAR)
        parameters = FUNCTIONS[name].parameters.split()
        if len(node.args) != len(parameters):
            raise self.refusal(f"{name} is written {name}({', '.join(parameters)})")
        if name == "where":
            return self._select(*node.args)
        operands = [self._lower(argument, arguments) for argument in node.args]
        if expansion := FUNCTIONS[name].expansion:
            return self._lower(
                ast.parse(expansion, mode="eval").body, dict(zip(parameters, operands, strict=True))
            )
        return self._apply(name, *operands)

    def _select(self, test: ast.expr, yes: ast.expr, no: ast.expr) -> int:
        if not isinstance(test, ast.Compare):
            test = ast.Compare(test, [ast.NotEq()], [ast.Constant(0)])
        if len(test.ops) != 1 or type(test.ops[0]) not in _COMPARISONS:
            raise self.refusal(f"cannot compute {ast.unparse(test)[:80]}", "Compare two values at a time.")
        operands = [self._lower(node, None) for node in (test.left, test.comparators[0], yes, no)]
        return self._apply(_COMPARISONS[type(test.ops[0])], *operands)

    def _power(self, base: int, exponent: int) -> int:
        step = self.steps[exponent]
        if step.operation == "constant" and -_MAX_MULTIPLIED_POWER <= step.value < 0:
            return self._apply("div", self._constant(1), self._power(base, self._constant(-step.value)))
        if step.operation == "constant" and step.value == 0.5:
            return self._apply("sqrt", base)
        if step.operation != "constant" or step.value not in range(_MAX_MULTIPLIED_POWER + 1):
            return self._apply("pow", base, exponent)
        result = base if step.value else self._constant(1)
        for bit in f"{int(step.value):b}"[1:]:
            result = self._apply("mul", result, result)
            result = self._apply("mul", result, base) if bit == "1" else result
        return result

    def _apply(self, operation: str, *operands: int) -> int:
        steps = [self.steps[operand] for operand in operands]
        if operation == "div" and steps[1] == Step("constant"):
            raise self.refusal("it divides by zero")
        if any(step.operation != "constant" for step in steps):
            return self._number(Step(operation, operands))
        values = [step.value for step in steps]
        try:
            return self._constant(PRIMITIVES[operation](*values))
        except (ValueError, ArithmeticError):
            raise self.refusal(f"{operation}({', '.join(map(str, values))}) has no finite value") from None

    def _constant(self, value: float) -> int:
        if not abs(value) <= FLOAT32_MAX:
            raise self.refusal("a constant is too large for float32")
        return self._number(Step("constant", value=value))

    def _number(self, step: Step) -> int:
        if step not in self._numbers:
            self._numbers[step] = len(self.steps)
            self.steps.append(step)
        return self._numbers[step]


def function_name(call: ast.Call) -> str:
    """People paste from NumPy and PyTorch, so a module's name in front is ignored."""
    name = re.sub(r"^(np|numpy|torch|math|F)\.", "", ast.unparse(call.func))
    return ALIASES.get(name, name)


def _assignment(statement: ast.stmt, *, only: bool) -> tuple[str, ast.expr] | None:
    """A lone expression assigns to the empty name, which stands for the operator's one output."""
    if isinstance(statement, ast.Expr) and only:
        return "", statement.value
    if isinstance(statement, ast.AugAssign) and isinstance(statement.target, ast.Name):
        return statement.target.id, ast.BinOp(ast.Name(statement.target.id), statement.op, statement.value)
    if isinstance(statement, ast.Assign) and len(statement.targets) == 1:
        target = statement.targets[0]
        return (target.id, statement.value) if isinstance(target, ast.Name) else None
    return None
