{% if op.outputs %}
import numpy as {{ op.numpy }}
{% endif %}
import pytest

from opkit.testing import cases

{% if op.attribute_sets %}
ATTRS = {{ op.attribute_sets }}
{% endif %}
{% if plan.tested_dtypes %}
# NumPy has no arrays of the other combinations' dtypes.
{% endif %}
CASES = cases(__file__{{ op.case_selector }}{{ ", attrs=ATTRS" if op.attribute_sets }}{{ ", dtypes=" ~ plan.tested_dtypes if plan.tested_dtypes }})


def reference({{ op.reference_parameters }}):
    # TODO: compute the outputs here, as the kernel does.
    return {{ plan.zeros|join(", ") or "()" }}


@pytest.mark.parametrize("case", CASES, ids=str)
def test_matches_numpy(case):
    case.check(reference)
