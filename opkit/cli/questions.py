"""What `opkit new` asks on a terminal when it is given no name."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import typer

from opkit.cli.output import print_error
from opkit.model.diagnostics import NOWHERE
from opkit.model.errors import OpkitError
from opkit.model.names import split_commas
from opkit.model.units import unit_names
from opkit.read.signature import choice, dtype_named, names_of
from opkit.scaffold.create import DEFAULT_DTYPES
from opkit.scaffold.expression.program import FormulaProgram
from opkit.scaffold.flags import parse_attribute, parse_tensor
from opkit.scaffold.naming import check_operator_names
from opkit.scaffold.planners.reduce import REDUCTIONS
from opkit.scaffold.request import ScaffoldRequest
from opkit.scaffold.templates import built_in_names, find_template


def ask(request: ScaffoldRequest) -> ScaffoldRequest:
    """Fill in what the flags left out. An answer that cannot be used is asked for again."""
    request = replace(
        request, name=_ask("Name, in snake case", lambda name: check_operator_names(*names_of(name)))
    )
    if not (request.template or request.expression or request.reduction):
        template = _ask(f"Template ({', '.join(built_in_names())})", find_template, "elementwise")
        request = replace(request, template=template)
    planner = find_template(request.template).settings.get("planner", "generic") if request.template else ""
    if planner == "elementwise" and not request.expression:
        request = replace(request, expression=_ask("Formula", FormulaProgram, "y = x1 + x2"))
    if planner == "reduce" and not request.reduction:
        known = {name: name for name in REDUCTIONS}
        reduction = _ask(
            f"Reduction ({', '.join(known)})", lambda text: choice(text, known, "reduction", NOWHERE), "sum"
        )
        request = replace(request, reduction=reduction)
    if planner == "generic" and not (request.inputs or request.outputs):
        print("A tensor is NAME[:DTYPES[:FORMATS]][:optional|:dynamic], an attribute NAME[:TYPE][=DEFAULT].")
        request = replace(
            request,
            inputs=_ask_many("Input", parse_tensor),
            outputs=_ask_many("Output", parse_tensor),
            attributes=request.attributes or _ask_many("Attribute", parse_attribute),
        )
    tensors = [parse_tensor(text) for text in request.inputs + request.outputs]
    if not request.dtypes and not (tensors and all(tensor.dtypes for tensor in tensors)):
        dtypes = _ask(
            "Dtypes", lambda text: [*map(dtype_named, split_commas([text]))], ",".join(DEFAULT_DTYPES)
        )
        request = replace(request, dtypes=split_commas([dtypes]))
    if not request.units:
        units = _ask("Compute units (empty: the project's)", lambda text: unit_names([text]), "")
        request = replace(request, units=unit_names([units]))
    return request


def _ask(question: str, check: Callable[[str], object], default: str | None = None) -> str:
    while True:
        answer = str(typer.prompt(question, default=default, show_default=bool(default))).strip()
        try:
            if answer or default != "":
                check(answer)
            return answer
        except OpkitError as error:
            print_error(error)


def _ask_many(what: str, check: Callable[[str], object]) -> tuple[str, ...]:
    return tuple(iter(lambda: _ask(f"{what} (empty: no more)", check, ""), ""))
