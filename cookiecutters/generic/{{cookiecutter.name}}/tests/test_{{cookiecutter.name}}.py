{% if op.outputs %}
import numpy as {{ op.numpy }}
{% endif %}
import pytest
{% if plan.is_testable %}

from opkit.testing import cases
{% endif %}

{% if op.attribute_sets %}
ATTRS = {{ op.attribute_sets }}
{% endif %}
{% if plan.is_testable %}
CASES = cases(__file__{{ op.case_selector }}{{ ", attrs=ATTRS" if op.attribute_sets }})
{% else %}
CASES = []  # NumPy has no arrays of these dtypes, so the test is skipped
{% endif %}


{% if op.outputs %}
def reference({{ op.reference_parameters }}):
    # TODO: compute the outputs here, as the kernel does.
    return {{ plan.zeros|join(", ") }}


@pytest.mark.parametrize("case", CASES, ids=str)
def test_matches_numpy(case):
    case.check(reference)
{% else %}
@pytest.mark.parametrize("case", CASES, ids=str)
def test_runs(case):
    # TODO: with no outputs there is nothing to compare. Declare a tensor that it changes as an output too.
    assert case.run() == ()
{% endif %}
