import pytest

from opkit.model.errors import UsageError
from opkit.model.picking import only_one, with_name
from opkit.model.units import default_unit
from opkit.packaging.format.manifest import PackagedOperator

ADD, TWIN, ODD = (
    PackagedOperator(op_type, "", name) for op_type, name in (("Add", "add"), ("Add", "add2"), ("add", "odd"))
)


def pick(name, known):
    return only_one(name, with_name(name, known), known, "here")


def test_a_name_wins_over_an_op_type():
    assert (pick("add", [ODD, ADD]), pick("Add", [ODD, ADD]), pick("", [ODD])) == (ADD, ADD, ODD)


@pytest.mark.parametrize(
    ("name", "known", "message"),
    [
        ("", [], "here has no operators"),
        ("", [ADD, ODD], "several operators\nGive op= one of add, odd"),
        ("Add", [ADD, TWIN], "2 operators named Add"),
        ("ad", [ADD], "no operator ad\nDid you mean add"),
        ("zzz", [ADD], "no operator zzz\nIt has add"),
    ],
)
def test_anything_but_one_match_is_an_error_with_a_cure(name, known, message):
    with pytest.raises(UsageError, match=message):
        pick(name, known)


def test_the_usual_unit_is_meant_unless_only_others_are_declared():
    declared = ([], ["ascend950", "ascend910b"], ["ascend950", "ascend310p"])
    assert list(map(default_unit, declared)) == ["ascend910b", "ascend910b", "ascend950"]
