import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ml_dtypes import bfloat16, finfo

NONE, RINT, FLOOR, CEIL, ROUND, TRUNC, ODD = range(7)
DTYPES = {"float": np.float32, "half": np.float16, "bfloat16_t": bfloat16} | {
    f"{name}_t": np.dtype(name) for name in ("int8", "uint8", "int16", "int32", "int64")
}
ROUNDINGS = {
    RINT: round,
    FLOOR: math.floor,
    CEIL: math.ceil,
    TRUNC: math.trunc,
    ROUND: lambda value: math.trunc(value + Fraction(1 if value > 0 else -1, 2)),
    ODD: lambda value: math.floor(value) | (value.denominator > 1),
}


def cast(probe, source, target, values, mode):
    # The harness counts unwritten elements in words.
    count = -(-len(values) // 4) * 4
    return probe(f"cast_{source}_{target}", values, count, DTYPES[target], arguments=[mode, len(values)])[
        : len(values)
    ]


def exactly(value, source, target, mode):
    """The result of a cast, in rational arithmetic."""
    rounding = ROUNDINGS[mode]
    if "int" in target:
        limits = np.iinfo(DTYPES[target])
        return min(max(rounding(value), limits.min), limits.max)
    if source == target or value == 0:
        return rounding(value)
    limits = finfo(DTYPES[target])
    exponent = abs(value.numerator).bit_length() - value.denominator.bit_length()
    step = Fraction(2) ** (max(exponent, limits.minexp) - limits.nmant)
    result, largest = rounding(value / step) * step, Fraction(float(limits.max))
    if abs(result) <= largest:
        return result
    sign = 1 if value > 0 else -1
    return sign * (math.inf if mode in (RINT, ROUND, CEIL if sign > 0 else FLOOR) else largest)


def awkward_values(name, seed):
    """Any bit patterns, patterns whose low bits make a tie, and small multiples of a half."""
    dtype, rng = np.dtype(DTYPES[name]), np.random.default_rng(seed)
    bits = rng.integers(0, 256, 128 * dtype.itemsize, np.uint8).view(f"u{dtype.itemsize}")
    bits[:96] &= ~bits.dtype.type(0) << rng.integers(0, 8 * dtype.itemsize, 96).astype(bits.dtype)
    values = np.concatenate([bits.view(dtype), (np.arange(-7, 8) / 2).astype(dtype)])
    with np.errstate(invalid="ignore"):
        return values[np.isfinite(values)]


@pytest.mark.parametrize(
    ("source", "target"),
    [
        *(("float", target) for target in ("half", "bfloat16_t", "float", "int16_t", "int32_t", "int64_t")),
        *(("half", target) for target in ("int8_t", "uint8_t", "int32_t")),
        *(("bfloat16_t", "int32_t"), ("int16_t", "half"), ("int32_t", "float"), ("int64_t", "float")),
    ],
)
@settings(max_examples=2)
@given(seed=st.integers(0, 2**32))
def test_each_rounding_mode_gives_the_exact_result(probe, source, target, seed):
    values = awkward_values(source, seed)
    for mode in ROUNDINGS.keys() - ({ODD} if (source, target) != ("float", "half") else set()):
        expected = [exactly(Fraction(value), source, target, mode) for value in values.tolist()]
        assert cast(probe, source, target, values, mode).tolist() == expected, mode


@pytest.mark.parametrize(("name", "mode"), [("half", NONE), ("bfloat16_t", RINT)])
def test_every_16_bit_float_survives_a_round_trip(probe, name, mode):
    for values in np.arange(2**16, dtype=np.uint16).view(DTYPES[name]).reshape(4, -1):
        widened = cast(probe, name, "float", values, NONE)
        with np.errstate(invalid="ignore"):
            np.testing.assert_array_equal(widened, values.astype(np.float32))
            np.testing.assert_array_equal(
                cast(probe, "float", name, widened, mode).astype(np.float32), widened
            )


def test_integers_saturate_and_nan_becomes_zero(probe):
    special = np.array([np.nan, np.inf, -np.inf], np.float32)
    assert cast(probe, "float", "int32_t", special, RINT).tolist() == [0, 2**31 - 1, -(2**31)]
    assert cast(probe, "int32_t", "int16_t", np.int32([70000, -70000, 5]), NONE).tolist() == [
        32767,
        -32768,
        5,
    ]
    assert cast(probe, "int64_t", "int32_t", np.int64([2**40, 2**31 - 2]), NONE).tolist() == [
        2**31 - 1,
        2**31 - 2,
    ]


def test_int4_packs_two_elements_in_a_byte(probe):
    packed = probe(
        "cast_half_int4b_t", np.float16([1, -1, 9, -9, 2.5, 0, 0, 7]), 4, np.uint8, arguments=[RINT, 8]
    )
    assert packed.tolist() == [0xF1, 0x87, 0x02, 0x70]
    assert probe("cast_int4b_t_half", packed, 8, np.float16, arguments=[NONE, 8]).tolist() == [
        1,
        -1,
        7,
        -8,
        2,
        0,
        0,
        7,
    ]


def test_int32_to_half_applies_the_dequantization_scale(probe):
    assert probe("dequantize", np.int32([10, -200000]), 2, np.float16).tolist() == [
        2.5,
        float(np.float16(-50000)),
    ]
