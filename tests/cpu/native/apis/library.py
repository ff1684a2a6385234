"""The cases of opkit/cpu/native/library/."""

import math

import numpy as np

from tests.cpu.native.apis.case import FLOATS, Case, N, after, noting

NEWER = {"declared": "vector_registers"}
erf = np.vectorize(math.erf)


@np.vectorize
def log_gamma(x):
    return math.inf if x <= 0 and x == int(x) else math.lgamma(x)


def digamma(x):
    slope = (log_gamma(x + 1e-6) - log_gamma(x - 1e-6)) / 2e-6
    return np.where(x == 0, -np.inf, np.where((x < 0) & (x == np.floor(x)), np.nan, slope))


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def gelu(x):
    return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


def faster_gelu_v2(x):
    return x * (np.sign(x) * (-0.1444 * (np.minimum(abs(0.7071 * x), 1.769) - 1.769) ** 2 + 0.5) + 0.5)


UNARY = {
    **{
        name: getattr(np, name.lower())
        for name in ["Sin", "Cos", "Tan", "Sinh", "Cosh", "Tanh", "Log", "Log2", "Log10"]
    },
    **{name: getattr(np, name.lower()) for name in ["Floor", "Ceil", "Round", "Trunc"]},
    **{f"A{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    "Erf": erf,
    "Erfc": np.vectorize(math.erfc),
    "Lgamma": log_gamma,
    "Digamma": digamma,
    "Frac": lambda x: np.modf(x)[0],
    "Sigmoid": sigmoid,
    "Silu": lambda x: x * sigmoid(x),
    "Gelu": gelu,
    "FasterGelu": lambda x: x * sigmoid(1.702 * x),
    "FasterGeluV2": faster_gelu_v2,
}


def counted(call, dtypes, function, **options):
    return Case(f"{call}, n)", lambda v: function(v)[:N], dtypes, **options)


def power(v, base, exponent):
    if v.is_float:
        return np.power(base, exponent)
    # Integers wrap, and a negative power of one other than 1 or -1 is 0.
    whole = np.power(base, abs(exponent))
    return np.where((exponent < 0) & (abs(base) != 1), 0, whole)


def functions():
    for name, function in UNARY.items():
        yield counted(f"{name}(out, a", FLOATS, lambda v, function=function: function(v.a))
    # The other forms of a function: with scratch space, and over the whole tensor.
    yield counted("Sin(out, a, tmp", FLOATS, lambda v: np.sin(v.a))
    yield Case("a.SetSize(24); Sin(out, a, tmp)", lambda v: np.sin(v.a[:24]))
    yield Case("a.SetSize(24); Sin(out, a)", lambda v: np.sin(v.a[:24]))
    for call, dtypes, function in (
        ("Sign(out, a", "sign", lambda v: np.sign(v.a)),
        ("Power(out, a, b", "power", lambda v: power(v, v.a, v.b)),
        ("Power(out, a, k", "power", lambda v: power(v, v.a, 3)),
        ("Power(out, k, a", "power", lambda v: power(v, 3, v.a)),
        ("Fmod(out, a, b", FLOATS, lambda v: np.fmod(v.a, v.b)),
        ("Xor(out, a, b", "exclusive_or", lambda v: v.a ^ v.b),
        ("GeGLU(out, a, b", FLOATS, lambda v: v.a * gelu(v.b)),
        ("ReGlu(out, a, b", (*FLOATS, "bfloat16"), lambda v: v.a * np.maximum(v.b, 0)),
        ("SwiGLU(out, a, b, 0.5f", FLOATS, lambda v: v.a * v.b * sigmoid(v.b / 2)),
        ("SwiGLU(out, a, b, 0.5f, tmp", FLOATS, lambda v: v.a * v.b * sigmoid(v.b / 2)),
        ("Exp<T, 5>(out, a", FLOATS, lambda v: np.exp(v.a)),
        ("Exp<T, 5>(out, a, tmp", FLOATS, lambda v: np.exp(v.a)),
        ("Axpy(out, a, k, tmp", FLOATS, lambda v: v.out + 3 * v.a),
    ):
        yield counted(call, dtypes, function)
    yield counted("ClampMax(out, a, k", FLOATS, lambda v: np.minimum(v.a, 3), needs="scalar_extremes")
    yield counted("ClampMin(out, a, tmp, k", FLOATS, lambda v: np.maximum(v.a, 3), needs="scalar_extremes")
    yield Case("Swish(out, a, n, k)", lambda v: (v.a * sigmoid(3 * v.a))[:N], FLOATS)
    for name in ("Arange", "ArithProgression"):
        yield Case(f"{name}(out, k, T(2), 50)", lambda v: 3 + 2 * np.arange(50), "sequence")


def newer_functions():
    for call, dtypes, function in (
        ("Rint(out, a", FLOATS, lambda v: np.rint(v.a)),
        ("Hypot(out, a, b", "classify", lambda v: np.hypot(v.a, v.b)),
        ("BitwiseNot(out, a", "bitwise_function", lambda v: ~v.a),
        ("BitwiseAnd(out, a, b", "bitwise_function", lambda v: v.a & v.b),
        ("BitwiseOr(out, a, b", "bitwise_function", lambda v: v.a | v.b),
        ("BitwiseXor(out, a, b", "bitwise_function", lambda v: v.a ^ v.b),
        ("Clamp(out, a, 1, k", "clamp", lambda v: np.clip(v.a, 1, 3)),
        ("Clamp(out, a, b, k", "clamp", lambda v: np.minimum(np.maximum(v.a, v.b), 3)),
    ):
        yield counted(call, dtypes, function, **NEWER)
    truth = {"result": "bool", **NEWER}
    yield counted("LogicalNot(as<bool>(out), a", "logical", lambda v: v.a == 0, **truth)
    for name in ("And", "Or", "Xor"):
        function = getattr(np, f"logical_{name.lower()}")
        yield counted(
            f"Logical{name}(as<bool>(out), a, a[per_block]",
            "logical",
            lambda v, f=function: f(v.a[:N], v.a[v.per_block :][:N]),
            **truth,
        )
    for name in ("IsNan", "IsInf", "IsFinite"):
        code = f'a.SetValue(1, __builtin_nanf("")); a.SetValue(2, -__builtin_inff()); {name}(as<bool>(out), a, 3)'
        yield Case(
            code, lambda v, name=name: getattr(np, name.lower())([1, np.nan, -np.inf]), "classify", **truth
        )
    condition = lambda v: v.stored[2].view(np.uint8)[:N]
    yield Case(
        "Where(out, a, b, tmp, n)", lambda v: np.where(condition(v), v.a[:N], v.b[:N]), "logical", **NEWER
    )


def axis_reductions():
    def rows(v, columns, padded=True):
        pitch = (
            -(-columns // v.per_block) * v.per_block
            if padded or not v.architecture.unpadded_rows
            else columns
        )
        return v.rows(4, pitch)[:, :columns]

    for name, dtypes, function in (
        ("Sum", "sum_axis", np.sum),
        ("Mean", ("float32",), np.mean),
        ("Prod", ("float32",), np.prod),
        ("Max", "extreme_axis", np.max),
        ("Min", "extreme_axis", np.min),
    ):
        shape = "const uint32_t shape[] = {4, 5}; Reduce" + name
        yield Case(
            f"{shape}<T, Pattern::Reduce::AR>(out, a, shape, true)",
            lambda v, f=function: f(rows(v, 5), 1),
            dtypes,
        )
        yield Case(
            f"{shape}<T, Pattern::Reduce::RA>(out, a, tmp, shape, false)",
            lambda v, f=function: f(rows(v, 5, False), 0),
            dtypes,
        )
    truths = "const uint32_t shape[] = {3, 2}; for (int i = 0; i < 6; ++i) a.SetValue(i / 2 * per_block + i % 2, i > 2);"
    yield Case(
        f"{truths} ReduceAny<T, Pattern::Reduce::AR>(out, a, shape, true)",
        lambda v: [0, 1, 1],
        "reduce_truth",
    )
    yield Case(
        f"{truths} ReduceAll<T, Pattern::Reduce::AR>(out, a, shape, true)",
        lambda v: [0, 0, 1],
        "reduce_truth",
    )
    yield Case("Sum(out, a, {4, 16, 13})", lambda v: v.rows(4, 16)[:, :13].sum(1), FLOATS)
    yield Case("Mean(out, a, tmp, {4, 16, 13})", lambda v: v.rows(4, 16)[:, :13].mean(1), FLOATS)
    sums = lambda v: v.rows(4, 16).cumsum(1)
    yield Case("CumSum(out, out[64], a, {4, 16})", lambda v: np.r_[sums(v).ravel(), sums(v)[-1]], FLOATS)
    down = "static constexpr CumSumConfig config{false}; CumSum<T, config>(out, b, a, tmp, {4, 16})"
    yield Case(down, lambda v: v.rows(4, 16).cumsum(0), FLOATS)


def softmaxes():
    def rows(v):
        return v.rows(4, 16)[:, :13]

    def weights(v):
        return np.exp(rows(v) - rows(v).max(1, keepdims=True))

    def padded(v, matrix):
        return after(v, *((16 * number, row) for number, row in enumerate(matrix)))

    def softmax(v):
        return padded(v, weights(v) / weights(v).sum(1, keepdims=True))

    def products(v):
        return (v.b[:64].reshape(4, 16)[:, :13] * rows(v)).sum(1, keepdims=True)

    shape = "Tiling{}, {4, 16, 4, 13})"
    yield Case(f"SoftMax(out, a, {shape}", softmax, FLOATS)
    described = (
        "const uint32_t dims[] = {4, 16}, own[] = {4, 13}; a.SetShapeInfo({2, dims, 2, own, DataFormat::ND});"
    )
    yield Case(f"{described} SoftMax(out, a, tmp, Tiling{{}})", softmax, FLOATS)
    yield Case(
        f"SoftMax(b, out, out[4 * per_block], a, {shape}",
        lambda v: np.r_[weights(v).sum(1), rows(v).max(1)].repeat(v.per_block),
        FLOATS,
    )
    given = "Duplicate(b, T(2), 256); Duplicate(b[256], k, 256); SimpleSoftMax(out, b, b[256], a,"
    yield Case(f"{given} {shape}", lambda v: padded(v, np.exp(rows(v) - 3) / 2), FLOATS)
    yield Case(
        "SoftmaxGrad(out, b, a, Tiling{}, false, {4, 16, 4, 13})",
        lambda v: padded(v, (v.b[:64].reshape(4, 16)[:, :13] - products(v)) * rows(v)),
        FLOATS,
    )
    yield Case(f"SoftmaxGradFront(out, b, a, {shape}", lambda v: products(v).repeat(v.per_block), FLOATS)


def other_rows():
    shapes = "const uint32_t full[] = {4, 32}, row[] = {1, 32}, tall[] = {32, 8}, column[] = {32, 1};"
    yield Case(f"{shapes} Broadcast<T, 2, 0>(out, a, full, row)", lambda v: np.tile(v.a[:32], 4), "broadcast")
    yield Case(
        f"{shapes} BroadCast<T, 2, 1>(out, a, tall, column, tmp)", lambda v: v.a[:32].repeat(8), "broadcast"
    )

    def is_set(v):
        return v.stored[2].view(np.uint8)[:64].reshape(2, 32)[:, :16].ravel() != 0

    for name in ("Select", "SelectWithBytesMask"):
        rest = "tmp, tmp[1024], SelectWithBytesMaskShapeInfo{2, 16, 32})"
        yield Case(f"{name}(out, a, k, {rest}", lambda v: np.where(is_set(v), 3, v.a[:32]), FLOATS)
        yield Case(f"{name}(out, k, a, {rest}", lambda v: np.where(is_set(v), v.a[:32], 3), FLOATS)
    yield Case("UnPad(out, a, {0, 3}, Tiling{0, 0, 0, 4, 32})", lambda v: v.rows(4, 32)[:, :29], "move")
    quantised = lambda v: np.clip(np.rint(v.a[:N] * 32 + 7), -128, 127)
    yield Case("AscendQuant(as<int8_t>(out), a, 32.0f, 7.0f, n)", quantised, FLOATS, result="int8")


def flash_softmaxes():
    """The rows are 4 of 16. The results follow each other in `out`."""
    state = "out, out[64], out[96], a, out[128], b, b[32]"
    tiling = "SoftMaxFlashV2TilingFunc({4, 16, 4, 16}, 4, 4, 0), {4, 16, 4, 16})"

    def results(v, old_sums, old_maxima):
        rows = v.rows(4, 16)
        maxima = np.maximum(rows.max(1), old_maxima)
        weights, factors = np.exp(rows - maxima[:, None]), np.exp(old_maxima - maxima)
        sums = factors * old_sums + weights.sum(1)
        return np.r_[weights.ravel(), np.r_[sums, maxima, factors].repeat(8)]

    yield Case(f"SoftmaxFlashV2({state}, {tiling}", lambda v: results(v, 0, -np.inf)[:128])
    yield Case(
        f"Duplicate(b, 2.f, 32); Duplicate(b[32], 3.5f, 32); SoftmaxFlashV2<T, true>({state}, tmp, {tiling}",
        lambda v: results(v, 2, 3.5),
    )
    yield noting("note(SoftMaxFlashV2TilingFuncImpl(4, 16, 4, 4, 0).srcSize)", 64)
    yield Case(
        "Duplicate(b, 1.f, 32); Duplicate(b[16], 2.f, 8); AdjustSoftMaxRes(out, b, 0x40000000, k, {4, 16, 4, 16})",
        lambda v: after(v, (32, np.full(16, 3))),
    )


def after_products():
    bits = (
        "Duplicate(as<uint16_t>(b), uint16_t(0x00F1), 8); DropOut(out, a, as<uint8_t>(b), 0.5f, {2, 64, 8})"
    )
    yield Case(bits, lambda v: 2 * v.a[:N] * np.tile([1, 0, 0, 0, 1, 1, 1, 1, *[0] * 8], 8), FLOATS)
    flags = "Duplicate(as<uint16_t>(b), uint16_t(1), 64); DropOut(out, a, as<uint8_t>(b), 0.25f, {2, 64, 64})"
    yield Case(flags, lambda v: 4 * v.a[:N] * np.tile([1, 0], 64), FLOATS)

    sums = "as<int32_t>(steps(tmp, 0, 3))"
    shape = "DequantParams{4, 32, 32})"
    yield Case(f"AscendDequant(out, {sums}, b, {shape}", lambda v: 3 * np.arange(N) * np.tile(v.b[:32], 4))
    yield Case(f"AscendDequant(out, {sums}, 0.5f, {shape}", lambda v: 1.5 * np.arange(N), FLOATS)

    def weights(v):
        return v.stored[0].view(np.int8)[:N].astype(float)

    source, half = "as<int8_t>(a)[0]; w.SetSize(n)", ("float16",)
    widen = f"auto w = {source}; AscendAntiQuant<int8_t, T,"
    yield Case(f"{widen} false>(out, w, k, T(0.5), 4)", lambda v: (weights(v) + 3) / 2, half)
    for transposed, spread in (("false", lambda x: np.tile(x[:32], 4)), ("true", lambda x: x[:4].repeat(32))):
        yield Case(
            f"{widen} {transposed}>(out, w, b, b[64], {32 if transposed == 'true' else 4})",
            lambda v, spread=spread: (weights(v) + spread(v.b)).astype(v.dtype) * spread(v.b[64:]),
            half,
        )
    yield Case(
        "Duplicate(b, T(8), 16); Duplicate(b[16], T(-4), 16); AscendQuant(as<int8_t>(out), a, b, k, 32, n)",
        lambda v: np.rint(v.a[:N] * np.tile(np.repeat([8, -4], 16), 4) + 3),
        FLOATS,
        result="int8",
    )


def cases(architecture):
    groups = (
        functions,
        newer_functions,
        axis_reductions,
        softmaxes,
        flash_softmaxes,
        after_products,
        other_rows,
    )
    for group in groups:
        yield from group()
