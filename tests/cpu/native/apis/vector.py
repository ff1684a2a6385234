"""The cases of opkit/cpu/native/vector/."""

import operator
from itertools import product

import numpy as np

from opkit.model.dtypes import DTYPES
from tests.cpu.native.apis.case import ELEMENT_TYPES, FLOATS, Case, N, after, noting, numpy_type

NEWER = {"declared": "vector_registers"}


def both_forms(call, dtypes, function, **options):
    """By count, and by mask and repeats."""
    return [
        Case(f"{call}, n)", lambda v: function(v)[:N], dtypes, **options),
        Case(f"{call}, lanes, 2, {{}})", lambda v: function(v)[: 2 * v.lanes], dtypes, **options),
    ]


def relu(x):
    return np.maximum(x, 0)


def quotient(v, x, y):
    # An integer divided by zero has all its bits set.
    return x / y if v.is_float else np.where(y == 0, -1, np.trunc(x / y)).astype(np.int64)


def inverted(v):
    return (~v.stored[0].view(f"u{v.size}")).view(v.dtype)


def shifted_left(v, bits):
    moved = np.where(bits < 0, 0, v.a << np.abs(bits))
    if np.issubdtype(v.dtype, np.unsignedinteger):
        return moved
    # A signed value keeps its sign bit.
    sign = 1 << (8 * v.size - 1)
    return np.where((bits < 0) | (bits > 8 * v.size), 0, moved & (sign - 1) | np.where(v.a < 0, -sign, 0))


def shifted_right(v, bits):
    return v.a >> np.where(bits < 0, 63, bits)


def elementwise():
    for call, dtypes, function in (
        ("Abs(out, a", "absolute", lambda v: abs(v.a)),
        ("Exp(out, a", FLOATS, lambda v: np.exp(v.a)),
        ("Ln(out, a", FLOATS, lambda v: np.log(v.a)),
        ("Sqrt(out, a", FLOATS, lambda v: np.sqrt(v.a)),
        ("Rsqrt(out, a", FLOATS, lambda v: 1 / np.sqrt(v.a)),
        ("Reciprocal(out, a", FLOATS, lambda v: 1 / v.a),
        ("Relu(out, a", "relu", lambda v: relu(v.a)),
        ("Not(out, a", "invert", inverted),
        ("Add(out, a, b", "add", lambda v: v.a + v.b),
        ("Sub(out, a, b", "add", lambda v: v.a - v.b),
        ("Mul(out, a, b", "multiply", lambda v: v.a * v.b),
        ("Div(out, a, b", "divide", lambda v: quotient(v, v.a, v.b)),
        ("Max(out, a, b", "add", lambda v: np.maximum(v.a, v.b)),
        ("Min(out, a, b", "add", lambda v: np.minimum(v.a, v.b)),
        ("AddRelu(out, a, b", "add_relu", lambda v: relu(v.a + v.b)),
        ("SubRelu(out, a, b", "add_relu", lambda v: v.a - v.b if v.name == "uint64" else relu(v.a - v.b)),
        ("FusedMulAdd(out, a, b", "multiply_add", lambda v: v.a * v.out + v.b),
        ("MulAddRelu(out, a, b", "multiply_add", lambda v: relu(v.a * v.out + v.b)),
        ("FusedMulAddRelu(out, a, b", "multiply_add", lambda v: relu(v.a * v.out + v.b)),
        ("MulAddDst(out, a, b", "multiply_add", lambda v: v.a * v.b + v.out),
        ("Axpy(out, a, k", "multiply_add", lambda v: v.a * 3 + v.out),
        ("And(out, a, b", "bitwise", lambda v: v.a & v.b),
        ("Or(out, a, b", "bitwise", lambda v: v.a | v.b),
        ("Adds(out, a, k", "add_scalar", lambda v: v.a + 3),
        ("Muls(out, a, k", "multiply_scalar", lambda v: v.a * 3),
        ("LeakyRelu(out, a, k", FLOATS, lambda v: np.where(v.a < 0, 3 * v.a, v.a)),
        ("ShiftLeft(out, a, k", "shift", lambda v: shifted_left(v, 3)),
        ("ShiftRight(out, a, k", "shift", lambda v: v.a >> 3),
    ):
        yield from both_forms(call, dtypes, function)
    yield from both_forms("Maxs(out, a, k", "add", lambda v: np.maximum(v.a, 3), needs="scalar_extremes")
    yield from both_forms("Mins(out, a, k", "add", lambda v: np.minimum(v.a, 3), needs="scalar_extremes")
    for call, dtypes, function in (
        ("Neg(out, a", "absolute", lambda v: -v.a),
        ("AbsSub(out, a, b", FLOATS, lambda v: abs(v.a - v.b)),
        ("ExpSub(out, a, b", FLOATS, lambda v: np.exp(v.a - v.b)),
        ("Prelu(out, a, b", FLOATS, lambda v: np.where(v.a < 0, v.b * v.a, v.a)),
        ("ShiftLeft(out, a, b", "shift", lambda v: shifted_left(v, v.b)),
        ("ShiftRight(out, a, b", "shift", lambda v: shifted_right(v, v.b)),
        ("Subs(out, a, k", "add_scalar", lambda v: v.a - 3),
        ("Divs(out, a, k", "divide", lambda v: quotient(v, v.a, 3)),
        ("Ands(out, a, k", "bitwise", lambda v: v.a & 3),
        ("Ors(out, a, k", "bitwise", lambda v: v.a | 3),
        ("Adds(out, k, a", "add_scalar", lambda v: 3 + v.a),
        ("Subs(out, k, a", "add_scalar", lambda v: 3 - v.a),
        ("Muls(out, k, a", "multiply_scalar", lambda v: 3 * v.a),
        ("Divs(out, k, a", "divide", lambda v: quotient(v, 3, v.a)),
        ("Maxs(out, k, a", "add", lambda v: np.maximum(v.a, 3)),
        ("Mins(out, k, a", "add", lambda v: np.minimum(v.a, 3)),
    ):
        yield from both_forms(call, dtypes, function, **NEWER)
    rounding = lambda v: (v.a + (4 if v.dtype.kind == "i" else 0))[: v.lanes] >> 3
    yield Case("ShiftRight(out, a, k, lanes, 1, {}, true)", rounding, "shift")


def mixed():
    def bytes_of(x):
        return np.clip(np.rint(x[:N]), -128, 127)

    narrow = {"dtypes": ("float16", "int16"), "result": "int8"}
    yield Case("AddReluCast(as<int8_t>(out), a, b, n)", lambda v: bytes_of(relu(v.a + v.b)), **narrow)
    yield Case("SubReluCast(as<int8_t>(out), a, b, n)", lambda v: bytes_of(relu(v.a - v.b)), **narrow)
    yield Case("AddReluCast(as<half>(out), a, b, n)", lambda v: relu(v.a + v.b)[:N], result="float16")
    yield Case(
        "MulCast(as<int8_t>(out), a, b, n)", lambda v: bytes_of(v.a * v.b), ("float16",), result="int8"
    )
    widened = "Duplicate(as<float>(out), 1.0f, n); MulAddDst(as<float>(out), a, b, n)"
    yield Case(widened, lambda v: (v.a * v.b + 1)[:N], ("float16",), result="float32")


def fills_and_masks():
    three = lambda v: np.minimum(3, 1 if v.name == "bool" else 3)
    yield Case("Duplicate(out, k, n)", lambda v: np.full(N, three(v)), "move")
    yield Case("DuplicateImpl((T*)out.GetPhyAddr(), k, n)", lambda v: np.full(N, three(v)), "move")
    yield Case(
        "Duplicate(out, k, per_block, 2, 1, 2)",
        lambda v: after(v, *((at * v.per_block, np.full(v.per_block, three(v))) for at in (0, 2))),
        "move",
    )
    yield Case("CreateVecIndex(out, k, 100)", lambda v: 3 + np.arange(100), "sequence")
    yield Case("CreateVecIndex(out, k, 5, 1, 1, 8)", lambda v: 3 + np.arange(5), "sequence")
    yield Case("Copy(out, a, lanes, 2, {1, 1, 8, 0})", lambda v: np.tile(v.a[: v.lanes], 2), "move")
    yield Case("Copy(out, a, n)", lambda v: v.a[:N], "logical", **NEWER)
    add = "Add<T, false>(out, a, b, MASK_PLACEHOLDER, 1, {})"
    for setting, count in (
        ("SetVectorMask<T>(5)", 5),
        ("SetVectorMask<T>(0, 0x7F)", 7),
        ("SetVectorMask<T>(5); ResetMask()", 64),
        ("SetMaskCount(); SetVectorMask<T, MaskMode::COUNTER>(100)", 100),
        ("SetMaskCount(); SetMaskNorm(); SetVectorMask<T>(0, 3)", 2),
        ("AscendCUtils::SetMaskCount(); AscendCUtils::SetMask<T>(0, 70)", 70),
        ("set_mask_count(); AscendCUtils::SetMaskNorm(); set_vector_mask(0, 7)", 3),
        ("set_mask_count(); set_mask_norm(); set_vector_mask(0, 1); AscendCUtils::ResetMask()", 64),
    ):
        yield Case(f"{setting}; {add}", lambda v, count=count: (v.a + v.b)[:count])
    yield noting(
        "using U = AscendCUtils; U::SetOverflow(0);"
        "note(U::GetBitSize(2), U::GetC0Size(), U::GetC0Count(4), U::GetDefaultBlockNum())",
        *(16, 32, 8, 8),
    )


ROUNDINGS = {
    "NONE": np.rint,
    "RINT": np.rint,
    "FLOOR": np.floor,
    "CEIL": np.ceil,
    "ROUND": lambda x: np.trunc(x + np.copysign(0.5, x)),
    "TRUNC": np.trunc,
}


def casts(architecture):
    def expected(v, result, mode):
        to = numpy_type(result)
        if to.kind in "iu":
            return np.clip(ROUNDINGS[mode](v.a[:N]), np.iinfo(to).min, min(np.iinfo(to).max, 2**62))
        return ROUNDINGS[mode](v.a[:N]) if to == v.dtype else v.a[:N]

    rules = architecture.instructions.casts
    triples = {triple for rule in rules for triple in product(*rule)}
    for result, mode in product(ELEMENT_TYPES, ROUNDINGS):
        sources = [source for source, *rest in triples if rest == [result, mode]]
        yield Case(
            f"Cast(as<{DTYPES[result].cpp}>(out), a, RoundMode::CAST_{mode}, n)",
            lambda v, result=result, mode=mode: expected(v, result, mode),
            sources,
            result=result,
        )
    there_and_back = [
        name for name in ("float16", "int16") if {(name, "int4", "NONE"), ("int4", name, "NONE")} <= triples
    ]
    yield Case(
        "Cast(as<int4b_t>(tmp), a, RoundMode::CAST_NONE, n); Cast(out, as<int4b_t>(tmp), RoundMode::CAST_NONE, n)",
        lambda v: np.clip(np.rint(v.a[:N]), -8, 7),
        there_and_back,
    )
    scaled = "SetDeqScale(half(0.5)); Cast(as<half>(out), a, RoundMode::CAST_NONE, 64, 2, {1, 1, 4, 8})"
    yield Case(scaled, lambda v: v.a[:N] / 2, ("int32",), result="float16")


def bits(truths):
    return np.packbits(truths, bitorder="little")


def comparisons(architecture):
    for name in ("lt", "gt", "eq", "le", "ge", "ne"):
        holds, mode = getattr(operator, name), f"CMPMODE::{name.upper()}"
        lacking = set() if name == "eq" or architecture.orders_integers else {"int32"}
        for call, dtypes, other in (
            ("Compare(as<uint8_t>(out), a, b", architecture.instructions.compare, lambda v: v.b),
            ("Compares(as<uint8_t>(out), a, k", architecture.instructions.compare_scalar, lambda v: 3),
        ):
            expected = lambda v, holds=holds, other=other: bits(holds(v.a, other(v))[:256])
            yield Case(f"{call}, {mode}, 256)", expected, dtypes - lacking, result="uint8")
    yield Case(
        "CompareScalar(as<uint8_t>(out), a, k, CMPMODE::LT, 8, 1, {})",
        lambda v: bits(v.a[: 64 if architecture.compares_whole_repeats else 8] < 3),
        result="uint8",
    )
    in_register = "Compare(a, b, CMPMODE::LT, lanes, {}); GetCmpMask(out)"
    yield Case(in_register, lambda v: bits((v.a < v.b)[:N]), ("float16",), result="uint8")


def selections():
    def chosen(v, other, count=N):
        return np.where(np.unpackbits(v.stored[2].view(np.uint8), bitorder="little")[: v.a.size], v.a, other)[
            :count
        ]

    yield Case(
        "Select(out, tmp, a, b, SELMODE::VSEL_TENSOR_TENSOR_MODE, n)", lambda v: chosen(v, v.b), "select"
    )
    yield Case(
        "Select(out, tmp, a, k, SELMODE::VSEL_TENSOR_SCALAR_MODE, n)", lambda v: chosen(v, 3), "select"
    )
    from_register = "SetCmpMask(tmp); Select<T, SELMODE::VSEL_CMPMASK_SPR>(out, a, b, 1, {})"
    yield Case(from_register, lambda v: chosen(v, v.b, v.lanes), FLOATS)
    yield Case("SetCmpMask(b); Select(out, tmp, a, 1, {})", lambda v: chosen(v, v.b[0], v.lanes), FLOATS)


def with_index(v, find, rows):
    """Pairs of a value and its index, which is an integer of the same width."""
    indexes = find(rows, axis=-1)
    values = np.take_along_axis(rows, indexes[:, None], -1)[:, 0].astype(v.dtype)
    return np.stack([values, indexes.astype(f"u{v.size}").view(v.dtype)], 1).ravel()


def reductions():
    whole = lambda v: v.rows(2, v.lanes)
    by_block = lambda v: v.rows(16, v.per_block)
    for call, function in (
        ("WholeReduceSum(out, a, lanes, 2, 1, 1, 8)", lambda v: whole(v).sum(1)),
        ("WholeReduceMax(out, a, lanes, 2, 1, 1, 8)", lambda v: with_index(v, np.argmax, whole(v))),
        ("WholeReduceMin(out, a, lanes, 2, 1, 1, 8)", lambda v: with_index(v, np.argmin, whole(v))),
        (
            "WholeReduceMin(out, a, lanes, 2, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE)",
            lambda v: whole(v).min(1),
        ),
        ("RepeatReduceSum(out, a, 2, lanes, 0, 1, 1, 8)", lambda v: whole(v).sum(1)),
        ("ReduceRepeat<ReduceType::SUM>(out, a, lanes, 2, 1, 1, 8)", lambda v: whole(v).sum(1)),
        ("BlockReduceSum(out, a, 2, lanes, 1, 1, 8)", lambda v: by_block(v).sum(1)),
        ("BlockReduceMax(out, a, 2, lanes, 1, 1, 8)", lambda v: by_block(v).max(1)),
        ("BlockReduceMin(out, a, 2, lanes, 1, 1, 8)", lambda v: by_block(v).min(1)),
        ("ReduceDataBlock<ReduceType::MAX>(out, a, lanes, 2, 1, 1, 8)", lambda v: by_block(v).max(1)),
        ("PairReduceSum(out, a, 2, lanes, 1, 1, 8)", lambda v: v.rows(v.lanes, 2).sum(1)),
        ("ReducePairElem<ReduceType::SUM>(out, a, lanes, 2, 1, 1, 8)", lambda v: v.rows(v.lanes, 2).sum(1)),
        ("ReduceSum(out, a, as<T>(tmp), 200)", lambda v: v.rows(1, 200).sum(1)),
        ("ReduceSum(out, a, as<T>(tmp), 5, 2, 8)", lambda v: whole(v)[:, :5].sum(keepdims=True)),
        ("ReduceMax(out, a, as<T>(tmp), 200, true)", lambda v: with_index(v, np.argmax, v.rows(1, 200))),
        ("ReduceMin(out, a, as<T>(tmp), 200)", lambda v: v.rows(1, 200).min(1)),
    ):
        yield Case(call, function, "reduce")
    largest, place = lambda v: v.a[:N].max(), lambda v: v.a[:N].argmax()
    for getter in ("GetReduceRepeatMaxMinSpr", "GetReduceMaxMinCount"):
        code = f"T x, at; ReduceMax(b, a, b, n); {getter}(x, at); note(x, GetScalarBitcodeValue(at))"
        yield noting(code, largest, place)
    total = lambda v: v.a[:N].sum()
    sums = "GetReduceRepeatSumSpr<T>(), GetAccVal<T>(), GetScalarBitcodeValue<int64_t, T>(get_acc_val())"
    yield noting(f"ReduceSum(b, a, b, n); note({sums})", total, total, total)


def transposed_blocks(v):
    blocks = v.rows(16, v.per_block)
    if v.size > 1:
        return blocks.T
    # Of bytes, the low half of each source block goes to the low half of each destination block.
    return after(v, *((32 * row, column) for row, column in enumerate(blocks[:, :16].T)))


def rearranging():
    backwards = "steps(tmp, (n - 1) * sizeof(T), -int(sizeof(T)))"
    yield Case(
        f"Gather(out, a, {backwards}, 32, n)",
        lambda v: v.a[v.per_block :][N - 1 :: -1],
        "gather",
        needs="gather",
    )
    yield Case(
        f"Gather(out, a, {backwards}, 0, 5, 1, 8)", lambda v: v.a[N - 1 :: -1][:5], "gather", needs="gather"
    )
    yield Case(f"Scatter(out, a, {backwards}, 0, n)", lambda v: v.a[N - 1 :: -1], "gather", needs="scatter")
    yield Case(
        "Gatherb(out, a, steps(tmp, 224, -32), 1, {1, 8})", lambda v: v.rows(8, v.per_block)[::-1], "gather"
    )
    yield Case("Brcb(out, a, 2, {1, 8})", lambda v: v.a[:16].repeat(v.per_block), "move")
    for pattern, kept in enumerate(np.s_[::2, 1::2, ::4, 1::4, 2::4, 3::4, :], 1):
        code = f"uint64_t kept; GatherMask(out, a, {pattern}, false, 0, {{1, 2, 8, 0}}, kept)"
        yield Case(code, lambda v, kept=kept: v.a[: 2 * v.lanes][kept], "gather" if pattern == 1 else FLOATS)
    counted = "uint64_t kept; GatherMask(b, a, steps(tmp, 0x55555555, 0), true, 20, {1, 3, 8, 0}, kept)"
    kept = lambda v: 10 if v.architecture.gather_mask_counts_all else 30
    yield noting(f"{counted}; note(kept, AscendCUtils::GetRsvdCnt())", kept, kept)

    yield Case("Transpose(out, a)", lambda v: v.rows(16, 16).T, "transpose")
    for order, shape in (("NCHW2NHWC", (2, 4, 32)), ("NHWC2NCHW", (2, 32, 4))):
        code = f"Transpose(out, a, tmp, {{2, 4, 2, 16, TransposeType::TRANSPOSE_{order}}})"
        yield Case(
            code, lambda v, shape=shape: v.a[:256].reshape(shape).transpose(0, 2, 1), "transpose_blocks"
        )
    for kind, item, call in (
        ("LocalTensor<T>", "{}", "TransDataTo5HD"),
        ("uint64_t", "uint64_t({}.GetPhyAddr())", "TransDataTo5HD<T>"),
        ("T*", "(T*){}.GetPhyAddr()", "TransDataTo5HDImpl<T>"),
    ):
        to, source = item.format("out[i * per_block]"), item.format("a[i * per_block]")
        code = f"{kind} to[16]; {kind} from[16]; for (int i = 0; i < 16; ++i) to[i] = {to}, from[i] = {source}; {call}(to, from, {{}})"
        yield Case(code, transposed_blocks, "transpose_blocks")


def sorting():
    def order(v, length, count=64):
        runs = np.argsort(-v.rows(count // length, length), kind="stable")
        return (runs + np.arange(0, count, length)[:, None]).ravel()

    sort = {"dtypes": FLOATS, "needs": "pair_sort"}
    pairs = "auto indexes = steps(tmp, 0, 1); auto pairs = b[GetSortOffset<T>(256)];"
    in_runs = f"{pairs} Sort32(pairs, a, indexes, 2);"
    lists = "MrgSortSrcList<T> lists(pairs, pairs[GetSortLen<T>(32)], {}, {}); uint16_t lengths[] = {32, 32, 0, 0};"
    for code, length in (
        (f"{in_runs} auto sorted = pairs", 32),
        (
            f"{pairs} LocalTensor<T> x; Concat(x, a, b, 4); Sort<T, true>(b, x, indexes, pairs, 2); auto sorted = b",
            64,
        ),
        (f"{in_runs} {lists} MrgSort(b, lists, MrgSort4Info(lengths, false, 3, 1)); auto sorted = b", 64),
    ):
        yield Case(f"{code}; Extract(out, indexes, sorted, 2)", lambda v, n=length: v.a[order(v, n)], **sort)
        code = f"{code}; Extract(a, as<uint32_t>(out), sorted, 2)"
        yield Case(code, lambda v, n=length: order(v, n), result="uint32", **sort)

    def taken(v, run):
        """From each run, by the time that one of them is used up."""
        origins = order(v, 64) // 32
        end = min(np.flatnonzero(origins == each)[-1] for each in (0, 1)) + 1
        return (origins[:end] == run).sum()

    first, second = lambda v: taken(v, 0), lambda v: taken(v, 1)
    yield noting(
        f"{in_runs} {lists} uint32_t taken[4]; MrgSort<T, true>(b, lists, lengths, taken, 3, 1);"
        "uint16_t w, x, y, z; GetMrgSortResult(w, x, y, z); note(taken[0], taken[1], w, x, y, z)",
        *(first, second, first, second, 0, 0),
        **sort,
    )


def cases(architecture):
    for group in (elementwise, mixed, fills_and_masks, selections, reductions, rearranging, sorting):
        yield from group()
    yield from casts(architecture)
    yield from comparisons(architecture)
