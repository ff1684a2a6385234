{% set epilogue, np = plan.epilogue, op.numpy %}
{% if epilogue and epilogue.uses_erf %}
import math

{% endif %}
import numpy as {{ np }}
import pytest

from opkit.testing import cases

# M, N and K: one element, whole fractals, ragged edges, and more blocks than there are cores.
SIZES = [(1, 1, 1), (64, 96, 32), (37, 129, 65), (900, 1800, 19)]
{% if plan.attributes %}
SCALARS = {{ epilogue.attribute_sets }}
{% endif %}


def exact(rng, shape, dtype):
    """Products of these add up to the same sum in any order."""
    return (rng.integers(-4, 5, shape) / (1 if {{ np }}.dtype(dtype).kind == "i" else 4)).astype(dtype)


def shapes(m, n, k, transpose_a, transpose_b):
    return {
        "a": (k, m) if transpose_a else (m, k),
        "b": (n, k) if transpose_b else (k, n),
{% for tensor in plan.extras %}
        "{{ tensor.name }}": (n,) if transpose_b else (m, n),
{% endfor %}
        "bias": (n,),
    }


INPUTS = {{ "{**" ~ epilogue.ranges ~ ", " if epilogue and epilogue.ranges else "{" }}"a": exact, "b": exact, "bias": exact}
CASES = [
    case
    for of_a in (False, True)
    for of_b in (False, True)
    for case in cases(
        __file__{{ op.case_selector }},
        shapes=[shapes(*size, of_a, of_b) for size in SIZES],
        inputs=INPUTS,
{% if plan.attributes %}
        attrs=[{"transpose_a": of_a, "transpose_b": of_b, **SCALARS[-1 if of_a else 0]}],
{% else %}
        attrs=[{"transpose_a": of_a, "transpose_b": of_b}],
{% endif %}
    )
]
{% for helper in (epilogue.helpers if epilogue else []) %}


{{ helper }}
{% endfor %}


def reference({{ op.reference_parameters }}):
    a, b = a.astype({{ np }}.float64), b.astype({{ np }}.float64)
    product = (a.T if transpose_a else a) @ (b.T if transpose_b else b) + (0 if bias is None else bias)
{% for line in (epilogue.reference if epilogue else ["return product"]) %}
    {{ line }}
{% endfor %}


@pytest.mark.parametrize("case", CASES, ids=str)
def test_matches_numpy(case):
    case.check(reference{{ ", atol=" ~ epilogue.atol if epilogue and epilogue.atol }})
