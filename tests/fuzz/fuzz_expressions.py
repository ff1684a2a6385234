"""Fuzzes `--expr` from text to planned kernel and reference. Anything but an OpkitError is a failure.

pip install atheris && python -m tests.fuzz.fuzz_expressions CORPUS_FOLDER -max_total_time=600
"""

import contextlib
import sys
from dataclasses import replace
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["opkit"]):
    from opkit.model.definition import Signature
    from opkit.model.errors import OpkitError
    from opkit.read.signature import Blueprint, align_rows
    from opkit.scaffold.naming import check_parameter_names
    from opkit.scaffold.planners import elementwise
    from opkit.scaffold.views import OperatorView
    from tests.trees import write_tree

SEEDS = [
    "y = x * sigmoid(alpha * x)",
    "t = a - b; y = t ** 2 if t > 0 else np.tanh(t) / 3e-2\nz = clip(t, -1, pi) # note",
    "x += gelu(x) ** -1.5 + where(x != eps, log(x), 1 / beta)",
    "abs(a - 3 * b) + max(a, 2 ** 10) - (1 < 2)",
]


def one_input(data):
    for dtype in ("float16", "int32"):
        with contextlib.suppress(OpkitError):
            text = data.decode(errors="surrogateescape")
            blueprint = elementwise.complete(
                Blueprint("op", Signature("Op"), units=("ascend910b",), expression=text)
            )
            blueprint = replace(blueprint, signature=align_rows(blueprint.signature, [dtype]))
            check_parameter_names(blueprint.signature)
            op = OperatorView(blueprint)
            plan = elementwise.plan(blueprint, op)
            lines = [
                f"def reference({op.reference_parameters}):",
                *(f" {line}" for line in plan["reference"]),
            ]
            compile("\n".join([*plan["helpers"], *lines]), "reference", "exec")


if __name__ == "__main__":
    write_tree(Path(sys.argv[1]), {f"seed-{number}": seed for number, seed in enumerate(SEEDS)})
    atheris.Setup(sys.argv, one_input)
    atheris.Fuzz()
