import pytest

from opkit.testing import cases

SHAPES = [
    (1,),
    (0, 8),
{% if plan.reduction == "sum" %}
    (3, 0),
{% endif %}
    (4, 64),
    (3, 5, 37),
    (100, 3000),  # more rows than a tile holds
    (50001, 3),  # more rows than a core stores at once
    (2, 70001),  # rows longer than the Unified Buffer
]
{% if op.attribute_sets %}
ATTRS = {{ op.attribute_sets }}
{% endif %}
CASES = cases(__file__{{ op.case_selector }}, shapes=SHAPES{{ ", attrs=ATTRS" if op.attribute_sets }})


def reference({{ op.reference_parameters }}):
    return {{ op.inputs[0].python }}.{{ plan.reduction }}(axis=-1{{ ", keepdims=" ~ op.attributes[0].name if op.attributes }})


@pytest.mark.parametrize("case", CASES, ids=str)
def test_matches_numpy(case):
{% if plan.reduction == "sum" %}
    # A sum near zero keeps the rounding of its larger terms.
    case.check(reference, atol=1e-3)
{% else %}
    case.check(reference)
{% endif %}
