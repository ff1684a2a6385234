import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opkit.cpu.compile import headers
from opkit.cpu.compile.scan import KernelText, UnreadableNumberError
from opkit.cpu.compile.template_keys import template_instances


def test_numbered_keys_in_every_spelling():
    text = """constexpr uint64_t WIDE = BASE; static const int BASE = 0x10;
    if ((TILING_KEY_VAR == (7UL)) || TILING_KEY_VAR == 010 || (TILING_KEY_VAR == ((ns::WIDE)))) {}
    if (TILING_KEY_LIST(1, 2)) {}"""
    assert KernelText(text).numbered_keys() == [7, 8, 16, 1, 2]


def test_a_computed_key_is_refused():
    with pytest.raises(UnreadableNumberError):
        KernelText("(TILING_KEY_VAR == (1 + 2))").numbered_keys()


@given(st.lists(st.lists(st.integers(0, 999), min_size=1, max_size=4, unique=True), min_size=1, max_size=3))
def test_a_template_key_holds_the_positions_of_its_values(lists):
    values = [", ".join(map(str, items)) for items in lists]
    declared = ", ".join(f"ASCENDC_TPL_UINT_DECL(p{n}, 2, 1, {items})" for n, items in enumerate(values))
    selected = ", ".join(f"ASCENDC_TPL_UINT_SEL(p{n}, 1, {items})" for n, items in enumerate(values))
    text = f"ASCENDC_TPL_ARGS_DECL(Op, {declared}); ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL({selected}),);"
    instances = template_instances(KernelText(text), variant=None)
    assert len(instances) == math.prod(map(len, lists))
    for key, instance in instances.items():
        assert instance.arguments == tuple(str(items[key >> 2 * n & 3]) for n, items in enumerate(lists))


def test_only_cann_paths_get_a_stand_in():
    text = '\ufeff#include "util/math_util.h"\r\n #  include <register/op_def.h>\n'
    text += '#include "mine.h"\n#include "graph/../x.h"'
    assert list(headers.stand_ins([text], headers.HOST)) == ["register/op_def.h", "util/math_util.h"]
