"""The dtypes that each vector unit takes, after the data-type sections of the Ascend C API manual."""

from __future__ import annotations

from typing import NamedTuple

DTypes = frozenset[str]


def _set(names: str) -> frozenset[str]:
    return frozenset(names.split())


_NOTHING = _set("")
_F16, _F32, _BF16, _F64, _BOOL = map(_set, ("float16", "float32", "bfloat16", "double", "bool"))
_I4, _I8, _I16, _I32, _I64 = map(_set, ("int4", "int8", "int16", "int32", "int64"))
_U8, _U16, _U32, _U64 = map(_set, ("uint8", "uint16", "uint32", "uint64"))
_INT8S, _INT16S, _INT32S, _INT64S = _I8 | _U8, _I16 | _U16, _I32 | _U32, _I64 | _U64
_INTEGERS = _INT8S | _INT16S | _INT32S | _INT64S
_FLOATS = _F16 | _F32
_FP8S, _FP4S = _set("float8_e4m3fn float8_e5m2"), _set("float4_e2m1 float4_e1m2")
_HIF8, _E8M0 = _set("hifloat8"), _set("float8_e8m0")
_NUMBERS = _INTEGERS | _FLOATS | _BF16
_WORDS = _FLOATS | _BF16 | _INT16S | _INT32S

ROUND_MODES = ("NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD", "HYBRID")
"""In the order of `AscendC::RoundMode`."""
_EXACT, _ROUNDED, _ANY_MODE = (
    _set("NONE"),
    _set("RINT FLOOR CEIL ROUND TRUNC"),
    frozenset(ROUND_MODES) - {"HYBRID"},
)


class CastRule(NamedTuple):
    sources: DTypes
    results: DTypes
    modes: frozenset[str]


class InstructionSet(NamedTuple):
    """Each field serves the APIs that name it in `opkit/cpu/native/`. Empty for APIs that it lacks."""

    add: DTypes
    multiply: DTypes
    divide: DTypes
    add_scalar: DTypes
    multiply_scalar: DTypes
    absolute: DTypes
    relu: DTypes
    add_relu: DTypes
    multiply_add: DTypes
    bitwise: DTypes
    bitwise_count: DTypes
    """Where this is wider than `bitwise`, the count form of And and Or counts 16-bit elements."""
    invert: DTypes
    shift: DTypes
    compare: DTypes
    compare_scalar: DTypes
    select: DTypes
    move: DTypes
    gather: DTypes
    transpose: DTypes
    transpose_blocks: DTypes
    sequence: DTypes
    reduce: DTypes
    atomic: DTypes
    power: DTypes
    sign: DTypes
    exclusive_or: DTypes
    sum_axis: DTypes
    extreme_axis: DTypes
    reduce_truth: DTypes
    broadcast: DTypes
    clamp: DTypes
    bitwise_function: DTypes
    classify: DTypes
    logical: DTypes
    casts: tuple[CastRule, ...]


_COMMON_CASTS = (
    CastRule(_INT8S, _F16, _EXACT),
    CastRule(_F16 | _I32, _F32, _EXACT),
    CastRule(_FLOATS, _I32, _ROUNDED),
    CastRule(_F16, _INT8S, _EXACT | _ROUNDED - {"RINT"}),
    CastRule(_F32, _F16, _EXACT | {"ODD"}),
    CastRule(_I32, _F16, _ANY_MODE),
)
_EARLY_CASTS = (*_COMMON_CASTS, CastRule(_INT8S, _F16, _ANY_MODE), CastRule(_F16 | _I32, _F32, _ANY_MODE))
_LATER_CASTS = (
    *_COMMON_CASTS,
    CastRule(_F32, _FLOATS | _BF16 | _I16 | _I64, _ROUNDED),
    CastRule(_F16, _INT8S | _I16, _ROUNDED),
    CastRule(_BF16 | _I16, _F32, _EXACT),
    CastRule(_BF16, _I32, _ROUNDED),
    CastRule(_I16, _F16, _EXACT | _ROUNDED),
    CastRule(_I32 | _I64, _F32, _ROUNDED),
    CastRule(_I32, _I16 | _I64, _EXACT),
    CastRule(_I64, _I32, _EXACT),
)
_INT4_CASTS = (CastRule(_F16, _I4, _EXACT | _ROUNDED), CastRule(_I4, _F16, _EXACT))

OF_910B = InstructionSet(
    add=_FLOATS | _I16 | _I32,
    multiply=_FLOATS | _I16 | _I32,
    divide=_FLOATS,
    add_scalar=_FLOATS | _I16 | _I32,
    multiply_scalar=_FLOATS | _I16 | _I32,
    absolute=_FLOATS,
    relu=_FLOATS | _I32,
    add_relu=_FLOATS | _I16,
    multiply_add=_FLOATS,
    bitwise=_INT16S,
    bitwise_count=_INT8S | _INT16S | _INT32S,
    invert=_INT16S,
    shift=_INT16S | _INT32S,
    compare=_FLOATS | _I32,
    compare_scalar=_FLOATS | _I32,
    select=_FLOATS,
    move=_WORDS,
    gather=_WORDS,
    transpose=_F16 | _INT16S,
    transpose_blocks=_FLOATS | _INT8S | _INT16S | _INT32S,
    sequence=_FLOATS | _I16 | _I32,
    reduce=_FLOATS,
    atomic=_FLOATS | _BF16 | _I8 | _I16 | _I32,
    power=_FLOATS | _I32,
    sign=_FLOATS,
    exclusive_or=_INT16S,
    sum_axis=_F32,
    extreme_axis=_FLOATS,
    reduce_truth=_F32 | _U8,
    broadcast=_WORDS | _INT8S,
    clamp=_NOTHING,
    bitwise_function=_NOTHING,
    classify=_NOTHING,
    logical=_NOTHING,
    casts=_LATER_CASTS + _INT4_CASTS,
)
OF_310P = OF_910B._replace(
    bitwise_count=_INT16S,
    shift=_NOTHING,
    compare=_FLOATS,
    compare_scalar=_FLOATS,
    gather=_WORDS - _BF16,
    atomic=_FLOATS | _I16,
    casts=(
        *_EARLY_CASTS,
        CastRule(_F16, _I16 | _I4, _ANY_MODE),
        CastRule(_I16, _F16, _ANY_MODE),
        CastRule(_I32, _I16, _EXACT),
    ),
)
# The manual gives it reductions only in half, but operators that ship for it reduce float.
OF_910 = OF_310P._replace(
    add=_FLOATS | _I32,
    multiply=_FLOATS | _I32,
    add_scalar=_FLOATS,
    multiply_scalar=_FLOATS,
    relu=_F16,
    gather=_WORDS,
    transpose_blocks=_F16 | _INT8S | _INT16S,
    atomic=_F32,
    casts=_EARLY_CASTS,
)
OF_310B = OF_910B._replace(
    absolute=_FLOATS | _I16,
    add_relu=_FLOATS,
    bitwise_count=_INT16S,
    compare=_FLOATS,
    compare_scalar=_FLOATS | _INT16S | _INT32S,
    gather=_WORDS - _BF16 | _INT8S,
    atomic=_FLOATS | _I16 | _I32,
    casts=_LATER_CASTS,
)
OF_KIRIN = OF_910B._replace(
    bitwise_count=_INT16S,
    select=_FLOATS | _INTEGERS - _INT64S,
    clamp=_NUMBERS,
    bitwise_function=_INTEGERS,
    classify=_FLOATS | _BF16,
    logical=_NUMBERS | _BOOL,
)
OF_950 = OF_KIRIN._replace(
    add=_NUMBERS,
    multiply=_NUMBERS - _INT8S,
    divide=_FLOATS | _INTEGERS - _INT8S,
    add_scalar=_NUMBERS,
    multiply_scalar=_NUMBERS - _INT8S,
    absolute=_FLOATS | _I8 | _I16 | _I32 | _I64,
    relu=_FLOATS | _I32 | _I64,
    add_relu=_FLOATS | _I16 | _INT64S,
    multiply_add=_FLOATS | _BF16 | _INT64S,
    bitwise=_INTEGERS,
    bitwise_count=_INTEGERS,
    invert=_INTEGERS | _FLOATS,
    shift=_INTEGERS,
    compare=_NUMBERS | _F64,
    compare_scalar=_NUMBERS | _F64,
    select=_NUMBERS,
    move=_NUMBERS | _BOOL | _FP8S | _HIF8 | _E8M0,
    gather=_NUMBERS | _BOOL | _FP8S | _HIF8 | _E8M0,
    transpose_blocks=_WORDS | _INT8S,
    sequence=_FLOATS | _I8 | _I16 | _I32 | _I64,
    reduce=_FLOATS | _INTEGERS - _INT8S,
    power=_NUMBERS - _INT64S,
    sign=_FLOATS | _I64,
    sum_axis=_F32 | _INT32S | _INT64S,
    extreme_axis=_NUMBERS,
    broadcast=_NUMBERS | _BOOL,
    casts=(
        *OF_910B.casts,
        CastRule(_I4, _I16 | _BF16, _EXACT),
        CastRule(_I8, _I16 | _I32, _EXACT),
        CastRule(_U8, _U16 | _U32, _EXACT),
        CastRule(_I16, _I4 | _U8 | _INT32S, _EXACT),
        CastRule(_U16, _U8 | _U32, _EXACT),
        CastRule(_INT32S, _U8 | _INT16S, _EXACT),
        CastRule(_F16 | _F64, _BF16, _ROUNDED),
        CastRule(_BF16, _F16, _ROUNDED),
        CastRule(_I64, _F64, _ROUNDED),
        CastRule(_F64, _F32 | _I32 | _I64, _ROUNDED),
        CastRule(_F32, _FP8S, _set("RINT")),
        CastRule(_FLOATS, _HIF8, _set("ROUND HYBRID")),
        CastRule(_BF16, _FP4S, _ROUNDED),
        CastRule(_BF16, _E8M0, _ANY_MODE),
        CastRule(_FP8S | _HIF8, _F32, _EXACT),
        CastRule(_HIF8, _F16, _EXACT),
        CastRule(_FP4S | _E8M0, _BF16, _EXACT),
    ),
)
