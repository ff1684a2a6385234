{% if plan.uses_erf %}
import math

{% endif %}
{% if plan.uses_numpy %}
import numpy as {{ op.numpy }}
{% endif %}
import pytest

from opkit.testing import cases

{% if plan.ranges %}
# The expression is finite and well conditioned on these ranges.
INPUTS = {{ plan.ranges }}
{% endif %}
{% if op.attribute_sets %}
ATTRS = {{ op.attribute_sets }}
{% endif %}
CASES = cases(__file__{{ op.case_selector }}{{ ", inputs=INPUTS" if plan.ranges }}{{ ", attrs=ATTRS" if op.attribute_sets }})
{% for helper in plan.helpers %}


{{ helper }}
{% endfor %}


def reference({{ op.reference_parameters }}):
{% for line in plan.reference %}
    {{ line }}
{% endfor %}
{% if plan.has_integers %}


def widened_reference(*inputs, **attrs):
    """NumPy would wrap around in a narrow integer type. The kernel computes in a wider one, then saturates."""
    results = reference(*(tensor.astype({{ op.numpy }}.float64) for tensor in inputs), **attrs)
{% if plan.saturates %}
    if inputs[0].itemsize == 1:
        limits = {{ op.numpy }}.iinfo(inputs[0].dtype)
        return {{ "tuple(" if op.outputs[1:] }}{{ op.numpy }}.clip(results, limits.min, limits.max){{ ")" if op.outputs[1:] }}
{% endif %}
    return results
{% endif %}


@pytest.mark.parametrize("case", CASES, ids=str)
def test_matches_numpy(case):
    case.check({{ "widened_" if plan.has_integers }}reference{{ ", atol=" ~ plan.atol if plan.atol }})
