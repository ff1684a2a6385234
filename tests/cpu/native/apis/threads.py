"""The cases of opkit/cpu/native/simt/. In each, thread i of 64 has x = a[i] and y = b[i], and gives out[i]."""

import math
from statistics import NormalDist

import numpy as np

from tests.cpu.native.apis.case import FLOATS, Case, after, noting
from tests.cpu.native.apis.library import erf, log_gamma

THREAD = np.arange(64)
LANE = THREAD % 32
F32, I32, U32 = ("float32",), ("int32",), ("uint32",)


def case(code, expected, dtypes=F32, **options):
    return Case(f"IN_THREADS({code})", expected, dtypes, declared="regbase", **options)


def giving(value, formula, dtypes=F32):
    return case(f"po[i] = {value}", lambda v: formula(v.a[:64], v.b[:64]) + 0 * THREAD, dtypes)


def by_warp(function, values):
    return np.repeat(function(values.reshape(2, 32), axis=1), 32)


UNARY = {
    **{
        name: getattr(np, name.lower())
        for name in ("Floor", "Ceil", "Trunc", "Rint", "Sqrt", "Cbrt", "Exp", "Exp2")
    },
    **{
        name: getattr(np, name.lower())
        for name in ("Expm1", "Log", "Log2", "Log10", "Log1p", "Sin", "Cos", "Tan")
    },
    **{name: getattr(np, name.lower()) for name in ("Sinh", "Cosh", "Tanh", "Abs")},
    **{f"A{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    "Round": lambda x: np.trunc(x + np.copysign(0.5, x)),
    "NearbyInt": np.rint,
    "Logb": lambda x: np.floor(np.log2(abs(x))),
    "Erf": erf,
    "Erfc": np.vectorize(math.erfc),
    "Lgamma": log_gamma,
    "Rsqrt": lambda x: 1 / np.sqrt(x),
    "Rcbrt": lambda x: 1 / np.cbrt(x),
    "Exp10": lambda x: 10**x,
    "Normcdf": np.vectorize(NormalDist().cdf),
    "IsNan": np.isnan,
    "IsInf": np.isinf,
    "IsFinite": np.isfinite,
}
BINARY = {
    "Pow": np.power,
    "Mod": np.fmod,
    "Remainder": np.vectorize(math.remainder),
    "CopySign": np.copysign,
    "Fdim": lambda x, y: np.maximum(x - y, 0),
    "Atan2": np.arctan2,
    "Hypot": np.hypot,
    "Max": np.maximum,
    "Min": np.minimum,
}


def mathematics():
    for name, function in UNARY.items():
        yield giving(f"Simt::{name}(x)", lambda x, y, f=function: f(x))
    for name, function in BINARY.items():
        yield giving(f"Simt::{name}(x, y)", function)
    yield giving("Simt::NextAfter(y, 9.0f) > y", lambda x, y: 1)
    yield giving("Simt::Tgamma(x + 4)", lambda x, y: np.vectorize(math.gamma)(x + 4))
    yield giving("Simt::Erf(Simt::Erfinv(x / 4))", lambda x, y: x / 4)
    yield giving("Simt::Fma(x, y, k)", lambda x, y: x * y + 3, FLOATS)
    yield giving("(Simt::Sincos(x, x, y), x - y)", lambda x, y: np.sin(x) - np.cos(x))
    yield giving("(Simt::Cast<int32_t, T, RoundMode::CAST_CEIL>(x))", lambda x, y: np.ceil(x))
    yield giving("__float2int_rz(x) + floorf(y)", lambda x, y: np.trunc(x) + np.floor(y))
    yield giving("(make_float2(x, y) * make_float2(2, 3)).y", lambda x, y: 3 * y)
    yield giving("Simt::MulHi(x, 1u << 31)", lambda x, y: x >> 1, U32)
    yield giving("Simt::Popc(x)", lambda x, y: np.array([int(n).bit_count() for n in x]), U32)
    yield giving("Simt::Clz(x)", lambda x, y: np.array([32 - int(n).bit_length() for n in x]), U32)
    yield giving("Simt::Ffs(x)", lambda x, y: np.array([int(n & -n).bit_length() for n in x]), U32)
    divide = "T magic, shift; GetUintDivMagicAndShift(magic, shift, y); po[i] = Simt::UintDiv(T(x * 99991), magic, shift)"
    yield case(divide, lambda v: (v.a * 99991 // v.b)[:64], ("uint32", "uint64"))


def warps():
    for names, arguments, formula in (
        ("asc_all Simt::WarpAllSync", "i < 40", lambda x, y: THREAD < 32),
        ("asc_any Simt::WarpAnySync", "i == 40", lambda x, y: THREAD >= 32),
        ("asc_ballot Simt::WarpBallotSync", "i % 32 < 3 + i / 32", lambda x, y: np.where(THREAD < 32, 7, 15)),
        ("asc_shfl Simt::WarpShflSync", "x, 5, 16", lambda x, y: x[THREAD // 16 * 16 + 5]),
        ("asc_shfl_up Simt::WarpShflUpSync", "x, 2", lambda x, y: x[np.where(LANE < 2, THREAD, THREAD - 2)]),
        (
            "asc_shfl_down Simt::WarpShflDownSync",
            "x, 2",
            lambda x, y: x[np.where(LANE < 30, THREAD + 2, THREAD)],
        ),
        ("asc_shfl_xor Simt::WarpShflXorSync", "x, 6", lambda x, y: x[THREAD ^ 6]),
        ("asc_reduce_add Simt::WarpReduceAddSync", "x", lambda x, y: by_warp(np.sum, x)),
        ("asc_reduce_max Simt::WarpReduceMaxSync", "x", lambda x, y: by_warp(np.max, x)),
        ("asc_reduce_min Simt::WarpReduceMinSync", "x", lambda x, y: by_warp(np.min, x)),
    ):
        yield from (giving(f"{name}({arguments})", formula, I32) for name in names.split())
    yield giving("i % 32 < 4 ? Simt::WarpActiveMask() : 0", lambda x, y: np.where(LANE < 4, 15, 0), I32)
    position = "Simt::GetThreadIdx() + Simt::GetThreadNum() + Simt::GetWarpSize() + Simt::GetBlockNum() + Simt::GetBlockIdx()"
    yield giving(position, lambda x, y: THREAD + 64 + 32 + 1, I32)
    for barrier in ("Simt::ThreadFence(); Simt::ThreadBarrier()", "asc_syncthreads()"):
        yield case(f"pt[i] = x; {barrier}; po[i] = pt[63 - i]", lambda v: v.a[63::-1])


def atomics():
    for name, function in {
        "Add": np.add,
        "Max": np.maximum,
        "Min": np.minimum,
        "And": np.bitwise_and,
        "Or": np.bitwise_or,
        "Xor": np.bitwise_xor,
        "Sub": np.subtract,
    }.items():
        expected = lambda v, f=function: [f.reduce(np.r_[v.out[0], v.a[:64]])]
        yield case(f"Simt::Atomic{name}(po, x)", expected, I32)
        yield case(f"asc_atomic_{name.lower()}(gout.GetPhyAddr(0), x)", expected, I32, where="gout")
    yield case("Simt::AtomicExch(po + i, x)", lambda v: v.a[:64])
    yield case("Simt::AtomicCas(po + i, x, y)", lambda v: np.where(v.out == v.a, v.b, v.out)[:64], I32)
    yield case("Simt::AtomicInc(po, 19)", lambda v: [(v.out[0] + 64) % 20], U32)
    yield case("Simt::AtomicDec(po, 19)", lambda v: [(v.out[0] - 64) % 20], U32)


def cases(architecture):
    for group in (mathematics, warps, atomics):
        yield from group()
    yield noting("note(blockIdx.x, gridDim.x)", 0, 2, 1, 2, blocks=2, declared="regbase")
    code = "Simt::VF_CALL<store_position<T>>(Simt::Dim3(4, 3), (T*)out.GetPhyAddr())"
    yield Case(code, lambda v: after(v, (0, np.add.outer([0, 10, 20], range(4)))), declared="regbase")
    yield case("gout.GetPhyAddr(0)[1000 + i] = x", lambda v: [], rules=("gm-write-out-of-bounds",))
    yield case("po[70000 + i] = x", lambda v: [], rules=("ub-out-of-bounds",))
