import pytest

from opkit.model.aclnn import aclnn_parameters
from opkit.model.definition import Attribute, Signature


@pytest.mark.parametrize(
    ("kind", "required", "name"),
    [("listInt", False, "myValueOptional"), ("listInt", True, "myValue"), ("int", False, "myValue")],
)
def test_only_an_attribute_that_can_be_null_is_called_optional(kind, required, name):
    signature = Signature("Op", attributes=(Attribute(name="my_value", type=kind, required=required),))
    assert aclnn_parameters(signature)[0].name == name
