{% set x, indices, other = op.tensors[:3] %}
import numpy as {{ op.numpy }}
import pytest

from opkit.testing import Values, cases

# The shapes of {{ x.name }} and of {{ indices.name }}.
PAIRS = [((10,), (1,)), ((10, 8), (0,)), ((10, 3, 5), (4, 7)), ((12, 1000), (150,))]
{% if plan.scatters %}
SHAPES = [{"{{ x.name }}": table, "{{ indices.name }}": at, "{{ other.name }}": at + table[1:]} for table, at in PAIRS]


def whole_numbers(rng, shape, dtype):
    """Their sums are the same in any order."""
    return rng.integers(-3, 4, shape).astype(dtype)


INPUTS = {"{{ x.name }}": whole_numbers, "{{ indices.name }}": Values(-14, 14), "{{ other.name }}": whole_numbers}
{% else %}
SHAPES = [{"{{ x.name }}": table, "{{ indices.name }}": at} for table, at in PAIRS]
INPUTS = {"{{ indices.name }}": Values(-14, 14)}
{% endif %}
CASES = cases(__file__{{ op.case_selector }}, shapes=SHAPES, inputs=INPUTS)


def reference({{ op.reference_parameters }}):
    in_range = (-len({{ x.python }}) <= {{ indices.python }}) & ({{ indices.python }} < len({{ x.python }}))
{% if plan.scatters %}
    result = {{ x.python }}.copy()
    {{ op.numpy }}.add.at(result, {{ indices.python }}[in_range], {{ other.python }}[in_range])
{% else %}
    result = {{ op.numpy }}.zeros({{ indices.python }}.shape + {{ x.python }}.shape[1:], {{ x.python }}.dtype)
    result[in_range] = {{ x.python }}[{{ indices.python }}[in_range]]
{% endif %}
    return result


@pytest.mark.parametrize("case", CASES, ids=str)
def test_matches_numpy(case):
    case.check(reference)
