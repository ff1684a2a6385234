import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

DTYPES = {"half": np.float16, "float": np.float32, "int16_t": np.int16, "int32_t": np.int32}
ARITHMETIC = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Max": np.maximum, "Min": np.minimum}
BINARY = {f"{name}_{dtype}": function for name, function in ARITHMETIC.items() for dtype in DTYPES} | {
    "Div_half": np.divide,
    "Div_float": np.divide,
    "Fmod_float": np.fmod,
    "And_int16_t": np.bitwise_and,
    "Or_int16_t": np.bitwise_or,
    "Xor_int16_t": np.bitwise_xor,
}
few = settings(max_examples=12)


def whole_numbers(*shape, seed=0):
    return np.random.default_rng(seed).integers(-20, 20, shape).astype(np.float32)


@pytest.mark.parametrize("name", BINARY)
def test_binary_instructions_match_numpy_on_any_bits(probe, name):
    x = np.random.default_rng(1).integers(0, 256, (2, 1056), np.uint8).view(DTYPES[name.partition("_")[2]])
    with np.errstate(all="ignore"):
        assert_array_equal(probe(name, x, x.shape[1], x.dtype), BINARY[name](*x))


def test_an_api_can_be_a_template_argument(probe):
    x = whole_numbers(8)
    assert_array_equal(probe("through_a_pointer", x, 8), 3 * x)


@few
@given(
    mask=st.integers(0, 2**128 - 1)
    | st.binary(min_size=16, max_size=16).map(lambda b: int.from_bytes(b, "big")),
    repeats=st.integers(0, 4),
    strides=st.tuples(st.integers(1, 3), st.integers(0, 3), st.integers(0, 24), st.integers(0, 24)),
)
def test_a_mask_and_strides_choose_the_elements(probe, mask, repeats, strides):
    dst_block, src_block, dst_repeat, src_repeat = strides
    x, expected = np.arange(2048, dtype=np.int16), np.zeros(2048, np.int16)
    for repeat in range(repeats):
        for block, place in (divmod(lane, 16) for lane in range(128) if mask >> lane & 1):
            source = (repeat * src_repeat + block * src_block) * 16 + place
            expected[(repeat * dst_repeat + block * dst_block) * 16 + place] = x[source] + 1
    assert_array_equal(
        probe("masked", x, 2048, np.int16, arguments=[mask, mask >> 64, repeats, *strides]), expected
    )


def test_counter_mode_covers_a_count_across_repeats(probe):
    x = whole_numbers(200)
    assert_array_equal(probe("counter_mode", x, 200, arguments=[150]), np.r_[2 * x[:150], np.zeros(50)])
    assert_array_equal(probe("counted_copy", x, 144), np.tile(x[:72], 2))


def test_a_write_within_the_allocators_rounding_can_be_read_back(probe):
    x = whole_numbers(8)
    run = probe.run("past_the_workspace", x, 8)
    assert [finding.severity for finding in run.findings] == ["warning", "note"]
    assert_array_equal(run.y, x)


@pytest.mark.parametrize(("mode", "name"), list(enumerate(["lt", "gt", "eq", "le", "ge", "ne"])))
def test_compare_gives_a_bit_per_element_lowest_first(probe, mode, name):
    x = whole_numbers(2, 128) // 8
    x[0, 3] = np.nan
    expected = np.packbits(getattr(operator, name)(*x), bitorder="little")
    assert_array_equal(probe("compare", x, 16, np.uint8, arguments=[mode]), expected)


def test_select_in_its_three_modes(probe):
    a, b = x = whole_numbers(2, 128)
    first_repeat_again = np.tile(a[:64] > 0, 2)
    expected = np.r_[np.where(a > 0, a, -1), np.where(a > 0, a, b), np.where(first_repeat_again, a, b)]
    assert_array_equal(probe("choose", x, 384), expected)


@few
@given(count=st.integers(1, 16000))
def test_whole_reductions_give_the_value_and_its_first_index(probe, count):
    x = whole_numbers(count, seed=count)
    y = probe("reduce_all", x, 6)
    assert (y[0], y[2], y[4]) == (x.sum(), x.max(), x.min())
    assert y.view(np.uint32)[[3, 5]].tolist() == [x.argmax(), x.argmin()]


@pytest.mark.parametrize("mask", [1, 21, 64])
def test_reductions_by_repeat_block_and_pair(probe, mask):
    x = whole_numbers(2, 64)
    y = probe("reduce_groups", x, 96, arguments=[mask])
    masked = np.where(np.arange(64) < mask, x, 0)
    assert_array_equal(y[:2], masked.sum(1))
    assert_array_equal(y[9:12:2], x[:, :mask].max(1))
    assert_array_equal(y.view(np.uint32)[8:12:2], x[:, :mask].argmax(1))
    assert_array_equal(y[16:], np.r_[masked.reshape(-1, 8).sum(1), masked.reshape(-1, 2).sum(1)])


def test_gather_mask_keeps_the_marked_elements(probe):
    x = whole_numbers(128)
    positives = x[:100][x[:100] > 0]
    y = probe("positives", x, 8 + len(positives))
    assert (y[0], y[8:].tolist()) == (len(positives), positives.tolist())


@pytest.mark.parametrize(
    ("padding", "row"),
    [
        ((True, 0, 0), [1, 2, 3, 1, 1, 1, 1, 1]),
        ((True, 2, 1), [9, 9, 1, 2, 3, 9, 9, 9]),
        ((False, 0, 1), [1, 2, 3, *[np.nan] * 5]),
    ],
)
def test_data_copy_pad_fills_each_row(probe, padding, row):
    x = np.float32([1, 2, 3, -1, 1, 2, 3])
    assert_array_equal(probe("padded_rows", x, 24, arguments=padding), np.r_[row, np.zeros(8), row])


@settings(max_examples=5)
@given(blocks=st.integers(1, 48), rounds=st.integers(1, 5))
def test_sync_all_orders_the_blocks(probe, blocks, rounds):
    y = probe("ring", np.empty(0), blocks, np.int32, arguments=[rounds], blocks=blocks)
    assert_array_equal(y, np.roll(np.arange(blocks), rounds))


def test_a_polling_block_lets_the_others_run(probe):
    assert probe("polling", np.empty(0), 1, np.int32, blocks=3).tolist() == [7]


def test_a_comparison_of_whole_repeats_leaves_the_mask_alone(probe):
    x = whole_numbers(64)
    assert_array_equal(probe("mask_after_compare", x, 64), np.r_[x[:5] + 1, np.zeros(59)])
