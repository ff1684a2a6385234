"""The cases of the APIs on whole tensors that only units with vector registers have."""

import ml_dtypes
import numpy as np

from tests.cpu.native.apis.case import FLOATS, Case, N, after, noting

NEWER = {"declared": "vector_registers"}
SORTED = (*FLOATS, "bfloat16", "int8", "uint16", "int32", "uint64")
# Random123's known answer for ten rounds from a counter and a key of zeros.
PHILOX = [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]


def case(code, expected, dtypes=("float32",), **options):
    return Case(code, expected, dtypes, **NEWER, **options)


def arrays():
    down = "static constexpr SortConfig down{SortType::RADIX_SORT, true}"
    yield case("Sort(out, a, 100)", lambda v: np.sort(v.a[:100]), SORTED)
    code = f"{down}; Sort<T, false, down>(b, as<uint32_t>(out), a, tmp, 100)"
    yield case(code, lambda v: np.argsort(-v.a[:100], kind="stable"), SORTED, result="uint32")
    yield case(
        "Sort<T, T>(as<T>(tmp), out, a, b, 100)",
        lambda v: v.b[np.argsort(v.a[:100], kind="stable")],
        ("int32",),
    )
    yield case("Interleave(out, out[n], a, b, n)", lambda v: np.stack([v.a[:N], v.b[:N]], 1))
    yield case("DeInterleave(out, out[n], a, b, n)", lambda v: np.r_[v.a[:N], v.b[:N]].reshape(N, 2).T)
    yield case("DeInterleave(out, out[64], a, n)", lambda v: v.rows(64, 2).T)
    yield case("PhiloxRandom<10>(out, {0, 0}, {0, 0, 0, 0}, 4)", lambda v: PHILOX, ("uint32",))
    code = "PhiloxRandom<10>(out, {0, 0}, {-2u, -1u, -1u, -1u}, {8, 2, 4}); out.SetValue(0, out.GetValue(4))"
    yield noting(f"{code}; note(out.GetValue(0))", (PHILOX[0] & 0x7FFFFF) / 2**23, **NEWER)
    shapes = "uint32_t to[] = {2, 3, 4}, from[] = {2, 1, 4}; BroadcastTiling plan"
    code = (
        f"{shapes}; GetBroadcastTilingInfo<T>(3, to, from, false, plan); Broadcast(out, a, to, from, &plan)"
    )
    yield case(code, lambda v: np.repeat(v.rows(2, 4), 3, 0))
    yield case("Fma(out, a, b, a, n)", lambda v: (v.a * v.b + v.a)[:N], FLOATS)
    yield case("SinCos(out, out[n], a, n)", lambda v: [np.sin(v.a[:N]), np.cos(v.a[:N])], FLOATS)
    yield case(
        "Truncate<T, RoundMode::CAST_CEIL>(out, a, n)", lambda v: np.ceil(v.a[:N]), (*FLOATS, "bfloat16")
    )
    code = "Select(out, steps(tmp, 0x55555555, 0), k, a, SELMODE::VSEL_TENSOR_SCALAR_MODE, n)"
    yield case(code, lambda v: np.where(np.arange(N) % 2, v.a[:N], 3))
    yield case("Duplicate(out, a, n)", lambda v: np.full(N, v.a[0]))
    exact = "static constexpr LnConfig exact{LnAlgo::PRECISION_1ULP_FTZ_FALSE}"
    code = f"{exact}; Duplicate(a, 1e-40f, n); Ln(out, a, 8); Ln<T, exact>(out[8], a, 8)"
    yield case(code, lambda v: np.repeat([-np.inf, np.log(float(np.float32(1e-40)))], 8))


def limits():
    facts = {
        "Max": lambda info: info.max,
        "Lowest": lambda info: info.min,
        "Min": lambda info: info.tiny,
        "DeNormMin": lambda info: info.smallest_subnormal,
        "Infinity": lambda info: np.inf,
        "NegativeInfinity": lambda info: -np.inf,
    }
    floats = {"dtypes": (*FLOATS, "bfloat16"), **NEWER}
    for name, fact in facts.items():
        code = f"note(float(NumericLimits<T>::{name}()))"
        yield noting(code, lambda v, f=fact: float(f(ml_dtypes.finfo(v.dtype))), **floats)
    yield noting(
        "note(__builtin_isnan(float(NumericLimits<T>::QuietNaN())), __builtin_isnan(float(NumericLimits<T>::SignalingNaN())))",
        1,
        1,
        **floats,
    )
    yield case("NumericLimits<T>::Lowest(out, 8)", lambda v: np.full(8, -32768), ("int16",))


def norms():
    def scaled(v, mean, variance, beta=1):
        rows = v.rows(4, 32)
        return (rows - mean[:, None]) / np.sqrt(variance[:, None] + 5) * v.b[:32] + beta * v.b[32:64]

    def layer_norm(v):
        mean, variance = v.rows(4, 32).mean(1), v.rows(4, 32).var(1)
        return after(v, (0, scaled(v, mean, variance)), (128, mean), (136, 1 / np.sqrt(variance + 5)))

    def welford(v, counts):
        mean = np.average(v.a[:16], weights=counts)
        return after(v, (0, mean), (8, (v.b[:16] + counts * (v.a[:16] - mean) ** 2).sum() / counts.sum()))

    code = "LayerNorm<T, T, false, LNCFG_NORM>(out, out[128], out[136], a, b, b[32], 5.0f, LayerNormPara{4, 32, 32}, 0)"
    yield case(code, layer_norm)
    code = "static constexpr NormalizeConfig bare = GetNormalizeConfig(true, false)"
    code += "; Normalize<T, T, false, bare>(out, as<T>(tmp), b[64], b[72], a, b, b, 5.0f, {4, 32, 32})"
    yield case(code, lambda v: scaled(v, v.b[64:68], v.b[72:76], beta=0))

    def updated(v):
        mean = v.b[:16] + (v.a[:16] - v.b[:16]) / 4
        return [mean, v.b[16:32] + (v.a[:16] - v.b[:16]) * (v.a[:16] - mean)]

    yield case("WelfordUpdate(out, out[16], b, b[16], a, {1, 16, 16, 0.25f})", updated)
    code = "WelfordFinalizePara seen{4, 16, 4, 16, 0, 0, 1 / 16.0f, 1 / 64.0f}; WelfordFinalize(out, out[8], a, b, seen)"
    yield case(code, lambda v: welford(v, np.full(16, 4)))
    code = "WelfordFinalizePara seen{4, 16, 4, 8, 3, 8, 1 / 16.0f, 1 / 56.0f}; WelfordFinalize(out, out[8], a, b, seen)"
    yield case(code, lambda v: welford(v, np.repeat([4, 3], 8)))


def machine():
    code = "SetCtrlSpr<60, 60>(0); note(GetCtrlSpr<60, 60>()); ResetCtrlSpr<60, 60>(); note(GetCtrlSpr<60, 60>())"
    yield noting(code, 0, 1, **NEWER)
    locked = "Mutex::Lock<PIPE_MTE2>(id); DataCopy(out, ga, n); Mutex::Unlock<PIPE_MTE2>(id)"
    locked += "; Mutex::Lock<PIPE_V>(id); Adds(out, out, k, n); Mutex::Unlock<PIPE_V>(id)"
    yield case(f"MutexID id = AllocMutexID(); {locked}; ReleaseMutexID(id)", lambda v: v.a[:N] + 3)
    yield case("Mutex::Unlock<PIPE_V>(AllocMutexID())", lambda v: [], rules=("mutex-order",))
    for is_pad, rest in (("true", lambda v: 3), ("false", lambda v: v.a[0])):
        code = f"DataCopyPad(out, ga, DataCopyExtParams{{1, 20, 0, 0, 0}}, {{{is_pad}, 0, 0, k}})"
        yield case(code, lambda v, rest=rest: np.r_[v.a[:5], [rest(v)] * 3])
    way = "DataCopyMVType::OUT_TO_UB"
    code = f"SetLoopModePara({{2, 2, 64, 32, 256, 64}}, {way})"
    code += f"; DataCopyPad(out, ga, DataCopyExtParams{{1, 32, 0, 0, 0}}, {{}}); ResetLoopModePara({way})"
    yield case(code, lambda v: v.rows(16, 8)[[0, 2, 8, 10]])
    code = "NdDmaDci(); DataCopy<T, 2>(out, ga, {{{8, 1}, {1, 6}, {4, 8}, {1, 0}, {1, 0}}, k})"
    yield case(code, lambda v: np.pad(v.rows(4, 8).T, ((0, 0), (1, 1)), constant_values=3))
    for name, cpp in (("float8_e4m3fn", "fp8_e4m3fn_t"), ("float8_e5m2", "fp8_e5m2_t")):
        code = f"Cast(as<{cpp}>(tmp), a, RoundMode::CAST_RINT, n); Cast(out, as<{cpp}>(tmp), RoundMode::CAST_NONE, n)"
        yield Case(
            code,
            lambda v, name=name: v.a[:N].astype(getattr(ml_dtypes, name)).astype(float),
            declared="regbase",
        )
    yield Case(
        "Cast(out, as<int8_t>(a), RoundMode::CAST_NONE, n)",
        lambda v: [],
        declared="regbase",
        rules=("api-unavailable",),
    )


def cases(architecture):
    for group in (arrays, limits, norms, machine):
        yield from group()
