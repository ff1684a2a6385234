"""A program's statements as NumPy code. It follows the user's text, not the kernel's steps."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence
from typing import cast

from opkit.scaffold.expression.functions import FUNCTIONS
from opkit.scaffold.expression.program import FormulaProgram, function_name
from opkit.scaffold.views import unused_name


class NumpyReference(ast.NodeTransformer):
    def __init__(
        self, program: FormulaProgram, numpy: str, results: Sequence[str], scalars: Sequence[str]
    ) -> None:
        """`results` are the names to return, and `scalars` those of them that depend on no tensor."""
        self.helpers: dict[str, str] = {}
        """The source of each function that the lines call, by name."""
        self._names = {*program.free_names, *program.assigned}
        self._numpy = numpy
        self._known: set[str] = set()
        self.lines = []
        for target, value in program.statements:
            self.lines.append(f"{target or results[0]} = {ast.unparse(self.visit(_copy(value)))}")
            self._known.add(target)
        self._results, self._scalars = results, scalars

    def body(self, shaped_like: str) -> list[str]:
        full = f"{self._numpy}.full({shaped_like}.shape, {{}})"
        returned = [full.format(name) if name in self._scalars else name for name in self._results]
        target, _, value = self.lines[-1].partition(" = ")
        if returned == [target]:
            return [*self.lines[:-1], f"return {value}"]
        return [*self.lines, f"return {', '.join(returned)}"]

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self._template("np.pi", {}) if node.id == "pi" and "pi" not in self._known else node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        # NumPy would add two comparisons as a logical or.
        return self._template("np.where(a, 1.0, 0.0)", {"a": self._condition(node)})

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        return self.visit_Call(ast.Call(ast.Name("where"), [node.test, node.body, node.orelse], []))

    def visit_Call(self, node: ast.Call) -> ast.expr:
        name = function_name(node)
        function = FUNCTIONS[name]
        first = self._condition if name == "where" else self.visit
        arguments = [first(node.args[0]), *map(self.visit, node.args[1:])]
        if not function.is_helper:
            return self._template(
                function.numpy, dict(zip(function.parameters.split(), arguments, strict=True))
            )
        name = unused_name(name, self._names)
        body = ast.unparse(self._template(function.numpy, {"a": ast.Name("x")}))
        self.helpers[name] = f"def {name}(x):\n    return {body}"
        return ast.Call(ast.Name(name), arguments, [])

    def _condition(self, node: ast.expr) -> ast.expr:
        return cast(ast.expr, self.generic_visit(node) if isinstance(node, ast.Compare) else self.visit(node))

    def _template(self, text: str, arguments: Mapping[str, ast.expr]) -> ast.expr:
        filled: ast.expr = _Substitution({"np": ast.Name(self._numpy), **arguments}).visit(_parse(text))
        return filled


class _Substitution(ast.NodeTransformer):
    def __init__(self, values: Mapping[str, ast.expr]) -> None:
        self.values = values

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self.values.get(node.id, node)


def _parse(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def _copy(node: ast.expr) -> ast.expr:
    return _parse(ast.unparse(node))
