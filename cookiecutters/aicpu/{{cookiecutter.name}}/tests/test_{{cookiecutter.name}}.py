import pytest

from opkit.testing import cases

CASES = cases(__file__{{ op.case_selector }}{{ ", attrs=" ~ op.attribute_sets if op.attribute_sets }})


def reference({{ op.reference_parameters }}):
    return {{ "(" if op.outputs[1:] }}{{ op.inputs|map(attribute="python")|join(" + ") }}{{ ",) * %d"|format(op.outputs|length) if op.outputs[1:] }}


@pytest.mark.parametrize("case", CASES, ids=str)
def test_matches_numpy(case):
    case.check(reference)
