"""The emitted calls, played on NumPy arrays. This reaches far more expressions than compiling them could."""

import math
import re
from types import SimpleNamespace

import numpy as np
from hypothesis import assume, given, settings

from opkit.model.definition import Signature
from opkit.model.errors import UsageError
from opkit.read.signature import Blueprint, align_rows
from opkit.scaffold.expression.program import FormulaProgram
from opkit.scaffold.planners import elementwise
from opkit.scaffold.views import OperatorView
from tests.scaffold.formulas import formulas

CALLS = {
    **dict.fromkeys(["Add", "Adds"], np.add),
    **dict.fromkeys(["Mul", "Muls"], np.multiply),
    **dict.fromkeys(["Max", "Maxs"], np.maximum),
    **dict.fromkeys(["Min", "Mins"], np.minimum),
    "Sub": np.subtract,
    "Div": np.divide,
    "Abs": np.abs,
    "Exp": np.exp,
    "Ln": np.log,
    "Sqrt": np.sqrt,
    "Sin": np.sin,
    "Cos": np.cos,
    "Erf": np.vectorize(math.erf),
    "Power": np.power,
    "Duplicate": np.float32,
    "Select": lambda mask, yes, no: np.where(mask, yes, no),
    "Compare": lambda a, b, mode: mode(a, b),
}
MODES = SimpleNamespace(
    LT=np.less, LE=np.less_equal, GT=np.greater, GE=np.greater_equal, EQ=np.equal, NE=np.not_equal
)


def planned(text, unit="ascend910b"):
    blueprint = elementwise.complete(Blueprint("op", Signature("Op"), units=(unit,), expression=text))
    blueprint = Blueprint("op", align_rows(blueprint.signature, ["float32"]), units=(unit,), expression=text)
    op = OperatorView(blueprint)
    return op, elementwise.plan(blueprint, op)


def play(plan, values):
    def call(function):
        def write(target, *operands):
            target[:] = function(*(operand for operand in operands if operand is not None))

        return write

    scope = {name: call(function) for name, function in CALLS.items()} | values
    scope |= {name: np.full(256, np.nan, np.float32) for name in ["yWide", "mask", *plan["temporaries"]]}
    scope |= {"CMPMODE": MODES, "SELMODE": SimpleNamespace(VSEL_TENSOR_TENSOR_MODE=None)}
    scope |= dict.fromkeys(["count", "compareCount", "scratch"])
    for line in plan["instructions"]:
        exec(re.sub(r"(?<=\d)f\b|const Wide |//.*|PipeBarrier.*", "", line).replace("::", "."), scope)
    return scope["yWide"]


@settings(max_examples=300)
@given(formulas())
def test_the_instructions_compute_what_the_reference_does(formula):
    try:
        op, plan = planned(f"y = {formula}")
    except UsageError:
        assume(False)
    assume(not plan["notes"])
    ranges, rng = eval(plan["ranges"] or "{}"), np.random.default_rng(0)
    inputs = {
        each.name: rng.uniform(*ranges.get(each.name, (-4, 4)), 256).astype(np.float32) for each in op.inputs
    }
    scope = {"np": np, "math": math, "alpha": 0.5} | {
        name: tensor.astype(float) for name, tensor in inputs.items()
    }
    exec(
        "\n".join([*plan["helpers"], "def reference():", *(f"    {line}" for line in plan["reference"])]),
        scope,
    )
    actual = play(plan, {"alphaAttr_": 0.5} | {f"{name}Wide": tensor for name, tensor in inputs.items()})
    np.testing.assert_allclose(actual, scope["reference"](), rtol=1e-5, atol=float(plan["atol"] or 1e-5))


def test_names_become_inputs_attributes_temporaries_and_outputs():
    op, _ = planned("t = grad * alpha\nlow = min(t, x); high = max(t, x + eps)")
    assert [[each.name for each in group] for group in (op.inputs, op.attributes, op.outputs)] == [
        ["grad", "x"],
        ["alpha", "eps"],
        ["low", "high"],
    ]


def test_a_repeated_subexpression_is_computed_once_and_tiles_are_reused():
    _, plan = planned("y = exp(x) / (exp(x) + 1) + " + "silu(" * 20 + "x" + ")" * 20)
    assert sum(line.startswith("Exp(") for line in plan["instructions"]) == 21
    assert len(plan["temporaries"]) <= 3


def test_a_unit_without_a_scalar_call_broadcasts_the_scalar():
    assert planned("y = relu(x)")[1]["instructions"][:-1] == ["Maxs(yWide, xWide, 0.0f, count);"]
    assert planned("y = relu(x)", "ascend910")[1]["instructions"][0] == "Duplicate(t0, 0.0f, count);"


def test_the_test_keeps_clear_of_poles_or_says_that_it_cannot():
    assert planned("y = 1 / (a - b)")[1]["ranges"] == '{"a": (1, 2), "b": (3, 4)}'
    assert planned("y = a + b")[1]["ranges"] == ""
    assert planned("y = log(-abs(x))")[1]["notes"]


def test_a_comment_may_hold_anything_up_to_the_end_of_its_line():
    plain, commented = (
        FormulaProgram(text, None) for text in ("y = x * 2", "y = x * 2 # 两倍\x1e \udcc2* a")
    )
    assert commented.steps == plain.steps
