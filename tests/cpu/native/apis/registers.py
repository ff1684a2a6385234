"""The cases of opkit/cpu/native/reg/. In each, x, y and z start as a, b and out, and z ends as out."""

import numpy as np

from tests.cpu.native.apis.case import FLOATS, Case, after, noting

ON = 21
"""The lanes of the mask m."""
WHOLE = ("int16", "uint16", "int32", "uint32", "int64", "uint64")
SIGNED = (*FLOATS, "int8", "int16", "int32", "int64")
REALS = (*FLOATS, "bfloat16", "int8", "uint8", *WHOLE)
F32, F16, I32, U32 = ("float32",), ("float16",), ("int32",), ("uint32",)
LANES = np.arange(64)


def case(code, expected, dtypes=F32, **options):
    return Case(f"IN_REGISTERS({code})", expected, dtypes, declared="vector_registers", **options)


def masked(code, formula, dtypes=FLOATS):
    """Lanes outside the mask become zero."""
    return case(code, lambda v: np.r_[formula(v)[:ON], np.zeros(v.lanes - ON, int)], dtypes)


def merged(code, formula, dtypes=FLOATS):
    return case(code, lambda v: formula(v)[:ON], dtypes)


def mask_case(code, holds):
    """p starts as x > 0, and q as y > 0. The result is p."""
    start = "Compares<T, CMPMODE::GT>(p, x, 0, all); CompareScalar<T, CMPMODE::GT>(q, y, 0, all)"
    return case(
        f"{start}; {code}; Select(z, x, y, p)",
        lambda v: np.where(holds(v.a[:64] > 0, v.b[:64] > 0), v.a[:64], v.b[:64]),
    )


def store(code, expected, dtypes=F32, **options):
    """For one that writes out itself."""
    return case(f"stores = false; {code}", expected, dtypes, **options)


def leading(values, v):
    return np.r_[values, np.zeros(v.lanes - len(values), int)]


def woven(first, second):
    return np.stack([first, second], 1).ravel()


def arithmetic():
    unary = {"Exp": np.exp, "Sqrt": np.sqrt, "Ln": np.log, "Log": np.log, "Log2": np.log2, "Log10": np.log10}
    for name, function in unary.items():
        yield masked(f"{name}(z, x, m)", lambda v, f=function: f(v.a))
    yield masked("Abs(z, x, m)", lambda v: abs(v.a), SIGNED)
    yield masked("Neg(z, x, m)", lambda v: -v.a, SIGNED)
    yield masked("Relu(z, x, m)", lambda v: np.maximum(v.a, 0))
    yield masked("Not(z, x, m)", lambda v: ~v.a, WHOLE)
    binary = {"Add": np.add, "Sub": np.subtract, "Max": np.maximum, "Min": np.minimum}
    for name, function in binary.items():
        yield masked(f"{name}(z, x, y, m)", lambda v, f=function: f(v.a, v.b), REALS)
    for name, function in {"And": np.bitwise_and, "Or": np.bitwise_or, "Xor": np.bitwise_xor}.items():
        yield masked(f"{name}(z, x, y, m)", lambda v, f=function: f(v.a, v.b), WHOLE)
    for name, function in {
        "Adds": np.add,
        "Muls": np.multiply,
        "Maxs": np.maximum,
        "Mins": np.minimum,
    }.items():
        yield masked(f"{name}(z, x, k, m)", lambda v, f=function: f(v.a, 3), FLOATS + WHOLE)
    yield merged("Add<T, MaskMergeMode::MERGING>(z, x, y, m)", lambda v: v.a + v.b)
    yield masked("Mul(z, x, y, m)", lambda v: v.a * v.b, FLOATS + WHOLE)
    yield masked("Div(z, x, y, m)", lambda v: v.a / v.b)
    yield masked("Div(z, x, y, m)", lambda v: np.trunc(v.a / v.b), WHOLE)
    yield masked("Prelu(z, x, y, m)", lambda v: np.where(v.a > 0, v.a, v.a * v.b))
    yield masked("LeakyRelu(z, x, k, m)", lambda v: np.where(v.a > 0, v.a, v.a * 3))
    yield masked("Axpy(z, x, k, m)", lambda v: v.a * 3 + v.out)
    for names, formula in {
        "AbsSub FusedAbsSub": lambda v: abs(v.a - v.b),
        "MulAddDst Mula": lambda v: v.a * v.b + v.out,
        "MulDstAdd FusedMulDstAdd": lambda v: v.out * v.a + v.b,
        "ExpSub FusedExpSub": lambda v: np.exp(v.a - v.b),
    }.items():
        yield from (masked(f"{name}(z, x, y, m)", formula, F32) for name in names.split())
    yield masked("ShiftLefts(z, x, int16_t(2), m)", lambda v: v.a << 2, ("uint16", "uint32"))
    yield masked("ShiftRights(z, x, int16_t(2), m)", lambda v: v.a >> 2, WHOLE)
    yield masked("Abs(x, x, m); Abs(y, y, m); ShiftLeft(z, x, y, m)", lambda v: abs(v.a) << abs(v.b), I32)
    yield masked("Abs(y, y, m); ShiftRight(z, x, y, m)", lambda v: v.a >> abs(v.b), I32)
    yield masked("Duplicate(y, 1u << 31); Mull(w, z, x, y, m)", lambda v: v.a >> 1, U32)
    for add, add_on in (("Add", "AddC"), ("AddCarryOut", "AddCarryOuts")):
        code = f"Duplicate(w, -9u); {add}(p, w, x, w, m); {add_on}(q, z, x, y, p, m)"
        yield masked(code, lambda v: v.a + v.b + (v.a >= 9), U32)
    for subtract, subtract_on in (("Sub", "SubC"), ("SubCarryOut", "SubCarryOuts")):
        code = f"{subtract}(p, w, x, y, m); {subtract_on}(q, z, x, y, p, m)"
        yield masked(code, lambda v: v.a - v.b - (v.a < v.b), U32)
    yield masked("Truncate<T, RoundMode::CAST_FLOOR>(z, x, m)", lambda v: np.floor(v.a))
    for name in ("MulsCast", "FusedMulsCast"):
        code = f"RegTensor<half> h; {name}(h, x, 3.0f, m); Cast<T, half, layoutZMrgZ>(z, h, m)"
        yield masked(code, lambda v: v.a * 3, F32)
    code = "RegTensor<int32_t> i; Cast<int32_t, T, layoutZSatSMrgZRndR>(i, x, m); Cast<T, int32_t, layoutZMrgZRndR>(z, i, m)"
    yield masked(code, lambda v: np.rint(v.a), F32)
    # Subnormal numbers count as zero, unless an algorithm keeps them.
    tiny = "Duplicate(x, 1e-40f); Duplicate(y, 1e-10f)"
    yield masked(f"{tiny}; Div(z, x, y, m); Muls(z, z, 1e30f, m)", lambda v: np.zeros(64), F32)
    exact = "static constexpr DivSpecificMode exact{MaskMergeMode::ZEROING, false, DivAlgo::PRECISION_0ULP_FTZ_FALSE}"
    kept = float(np.float32(1e-40)) * 1e40
    yield masked(
        f"{exact}; {tiny}; Div<T, &exact>(z, x, y, m); Muls(z, z, 1e30f, m)", lambda v: np.full(64, kept), F32
    )


def reductions():
    for name in ("Reduce<ReduceType::SUM>", "ReduceSum"):
        yield case(f"{name}(z, x, m)", lambda v: leading([v.a[:ON].sum()], v), FLOATS + I32)
    # The place of the first extreme follows it.
    yield case("ReduceMax(z, x, m)", lambda v: leading([v.a[:ON].max(), v.a[:ON].argmax()], v), I32)
    yield case("ReduceMin(z, x, m)", lambda v: leading([v.a[:ON].min(), v.a[:ON].argmin()], v), I32)
    for name, function in {
        "ReduceDataBlock<ReduceType::SUM>": np.sum,
        "ReduceSumWithDataBlock": np.sum,
        "ReduceMaxWithDataBlock": np.max,
        "ReduceMinWithDataBlock": np.min,
    }.items():
        yield case(
            f"{name}(z, x, all)", lambda v, f=function: leading(f(v.rows(8, v.per_block), 1), v), FLOATS
        )
    for name in ("PairReduceElem<PairReduce::SUM>", "PairReduceSum"):
        yield case(f"{name}(z, x, all)", lambda v: leading(v.rows(32, 2).sum(1), v))
    counts = "RegTensor<uint16_t> c; Duplicate(c, 0); Histograms<T, uint16_t, HistogramsBinType::BIN0, HistogramsType::FREQUENCY>(c, x, m)"
    yield store(
        f"{counts}; StoreAlign((uint16_t*)po, c, all)",
        lambda v: np.bincount(v.a[:ON], minlength=128),
        ("uint8",),
        result="uint16",
    )


def rearrangements():
    yield case("Duplicate(z, k)", lambda v: np.full(v.lanes, 3), REALS)
    yield masked("Duplicate(z, x, m)", lambda v: np.full(ON, v.a[0]))
    yield case("Arange(z, 5)", lambda v: 5 + np.arange(v.lanes), FLOATS + I32)
    yield case("Arange<T, IndexOrder::DECREASE_ORDER>(z, 5)", lambda v: 5 + LANES[::-1])
    yield from (merged(f"{name}(z, x, m)", lambda v: v.a) for name in ("Move", "Copy"))
    yield case("Interleave(w, z, x, y)", lambda v: woven(v.a[:64], v.b[:64])[64:])
    yield case("DeInterleave(w, z, x, y)", lambda v: np.r_[v.a[:64], v.b[:64]][1::2])
    narrow = "RegTensor<uint16_t> h; Pack<uint16_t, T, HighLowPart::HIGHEST>(h, x)"
    yield case(f"{narrow}; UnPack<T, uint16_t, HighLowPart::HIGHEST>(z, h)", lambda v: v.a[:64], U32)
    yield case("Gather(z, x, y)", lambda v: v.a[v.b[:64]], U32)
    positive = "Compares<T, CMPMODE::GT>(p, x, 0, all)"
    for name in ("Squeeze", "GatherMask"):
        yield case(f"{positive}; {name}(z, x, p)", lambda v: leading(v.a[:64][v.a[:64] > 0], v))
    for name in ("Unsqueeze", "PrefixSum"):
        yield case(f"{positive}; {name}(z, p)", lambda v: np.r_[0, np.cumsum(v.a[:63] > 0)], I32)
    append = (
        f"ClearSpr<SpecialPurposeReg::AR>(); {positive}; Squeeze<T, Reg::GatherMaskMode::STORE_REG>(z, x, p)"
    )
    append += "; StoreUnAlign(po, z, u); StoreUnAlignPost(po, u)"
    yield store(append, lambda v: v.a[:64][v.a[:64] > 0])
    counted = f"IN_REGISTERS({append}); note(GetSpr<SpecialPurposeReg::AR>())"
    yield noting(counted, lambda v: 4 * (v.a[:64] > 0).sum(), declared="vector_registers")


def masks():
    on = LANES < ON
    for names, holds in {
        "And MaskAnd": lambda p, q: p & q & on,
        "Or MaskOr": lambda p, q: (p | q) & on,
        "Xor MaskXor": lambda p, q: (p ^ q) & on,
        "Select MaskSel": lambda p, q: np.where(on, p, q),
    }.items():
        yield from (mask_case(f"{name}(p, p, q, m)", holds) for name in names.split())
    for older in ("", "Mask"):
        yield mask_case(f"{older}Not(p, q, m)", lambda p, q: ~q & on)
        yield mask_case(f"{older}Interleave<T>(p, m, p, q)", lambda p, q: woven(p, q)[:64])
        yield mask_case(f"{older}DeInterleave<T>(p, m, p, q)", lambda p, q: np.r_[p, q][::2])
        yield mask_case(f"{older}Pack(p, q)", lambda p, q: np.r_[q[::2], np.zeros(32, bool)])
        yield mask_case(f"{older}UnPack(p, q)", lambda p, q: woven(q[:32], np.zeros(32, bool)))
    yield mask_case("MaskMov(p, q)", lambda p, q: q)
    yield mask_case("p = CreateMask<T, MaskPattern::M3>()", lambda p, q: LANES % 3 == 0)
    yield mask_case(
        "uint32_t left = 70; UpdateMask<T>(left); p = UpdateMask<T>(left)", lambda p, q: LANES < 6
    )
    yield mask_case("SetVectorMask<T>(5); p = MoveMask<T>(); ResetMask()", lambda p, q: LANES < 5)
    bits = "RegTensor<uint32_t> r; Duplicate(r, 0x11111111u); MaskGenWithRegTensor<uint32_t, 1>(p, r)"
    yield mask_case(bits, lambda p, q: LANES % 4 == 0)
    saved = "StoreAlign((uint32_t*)pt, q); LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>(); LoadAlign(p, (uint32_t*)pt)"
    yield mask_case(saved, lambda p, q: q)
    yield case(
        "Compare<T, CMPMODE::LT>(p, x, y, all); Select(z, x, y, p)",
        lambda v: np.minimum(v.a, v.b)[: v.lanes],
        REALS,
    )


def transfers():
    loads = {
        ("NORM", "float32"): lambda a: a[:64],
        ("BLK", "float32"): lambda a: np.tile(a[:8], 8),
        ("BRC_B32", "float32"): lambda a: np.full(64, a[0]),
        ("BRC_B16", "float16"): lambda a: np.full(128, a[0]),
        ("BRC_B8", "int8"): lambda a: np.full(256, a[0]),
        ("US_B16", "float16"): lambda a: np.repeat(a[:64], 2),
        ("US_B8", "int8"): lambda a: np.repeat(a[:128], 2),
        ("DS_B16", "float16"): lambda a: a[:256:2],
        ("DS_B8", "int8"): lambda a: a[:512:2],
        ("UNPACK_B32", "uint32"): lambda a: np.kron(a[:32], [1, 0]),
        ("UNPACK_B16", "uint16"): lambda a: np.kron(a[:64], [1, 0]),
        ("UNPACK_B8", "uint8"): lambda a: np.kron(a[:128], [1, 0]),
        ("UNPACK4_B8", "uint8"): lambda a: np.kron(a[:64], [1, 0, 0, 0]),
        ("E2B_B32", "float32"): lambda a: np.repeat(a[:8], 8),
        ("E2B_B16", "float16"): lambda a: np.repeat(a[:8], 16),
    }
    for (mode, name), function in loads.items():
        yield case(f"LoadAlign<T, LoadDist::DIST_{mode}>(z, pa)", lambda v, f=function: f(v.a), (name,))
    for bits, name in ((8, "int8"), (16, "float16"), (32, "float32")):
        yield case(
            f"LoadAlign<T, LoadDist::DIST_DINTLV_B{bits}>(w, z, pa)",
            lambda v: v.a[1 : 2 * v.lanes : 2],
            (name,),
        )
        yield store(f"StoreAlign<T, StoreDist::DIST_NORM_B{bits}>(po, x, m)", lambda v: v.a[:ON], (name,))
        yield store(
            f"StoreAlign<T, StoreDist::DIST_FIRST_ELEMENT_B{bits}>(po, x, m)", lambda v: v.a[:1], (name,)
        )
        code = f"StoreAlign<T, StoreDist::DIST_INTLV_B{bits}>(po, x, y, all)"
        yield store(code, lambda v: woven(v.a[: v.lanes], v.b[: v.lanes]), (name,))
    for mode, name, step in (("PACK_B16", "int8", 2), ("PACK_B32", "float16", 2), ("PACK4_B32", "int8", 4)):
        code = f"StoreAlign<T, StoreDist::DIST_{mode}>(po, x, all)"
        yield store(code, lambda v, step=step: v.a[: v.lanes : step], (name,))
    update = "<T, PostLiteral::POST_MODE_UPDATE>"
    yield case(f"DataCopy{update}(z, pa, 16); DataCopy{update}(z, pa, 16)", lambda v: v.a[16:80])
    yield case("LoadAlign(z, pa, CreateAddrReg<T>(2, 64, 1, 8))", lambda v: v.a[136:200])
    yield case(
        "LoadAlign<T, DataCopyMode::DATA_BLOCK_COPY>(z, pa, 2, all)", lambda v: v.rows(16, 8)[::2].ravel()
    )
    yield case("Load(z, pa + 3)", lambda v: v.a[3:67])
    yield store("Store(po + 3, x, 10)", lambda v: after(v, (3, v.a[:10])))
    for begin, load, put, end in (
        ("LoadUnAlignPre", "LoadUnAlign", "StoreUnAlign", "StoreUnAlignPost"),
        ("DataCopyUnAlignPre", "DataCopyUnAlign", "DataCopyUnAlign", "DataCopyUnAlignPost"),
    ):
        yield case(f"pa += 3; {begin}(u, pa); {load}(z, u, pa, 7); {load}(z, u, pa, 7)", lambda v: v.a[10:74])
        code = f"po += 3; {put}(po, x, u, 7); {put}(po, y, u, 9); {end}(po, u, 0)"
        yield store(code, lambda v: after(v, (3, v.a[:7]), (10, v.b[:9])))
    for older in ("", "DataCopy"):
        yield masked(f"{older}Gather(z, pa, y, m)", lambda v: v.a[v.b[:ON]], U32)
        code = f"Muls(y, y, 32, all); {older}GatherB(z, pa, y, all)"
        yield case(code, lambda v: v.rows(32, 8)[v.b[:8]].ravel(), U32)
        places = "RegTensor<int32_t> i; Arange<int32_t, IndexOrder::DECREASE_ORDER>(i, 0)"
        yield store(f"{places}; {older}Scatter(po, x, (RegTensor<uint32_t>&)i, all)", lambda v: v.a[63::-1])


def mistakes():
    for code, rule in {
        "LoadAlign(z, pa + 1)": "ub-misaligned",
        "StoreAlign(po + 1016, x, all)": "ub-write-past-buffer",
        "StoreAlign(po + 70000, x, all)": "ub-out-of-bounds",
        "StoreUnAlign(po, x, u, 7)": "unaligned-register",
        "LoadUnAlign(z, u, pa + 1)": "unaligned-register",
    }.items():
        yield store(code, lambda v: [], rules=(rule,))


def cases(architecture):
    for group in (arithmetic, reductions, rearrangements, masks, transfers, mistakes):
        yield from group()
    code = "uint32_t left = 70; T* at = (T*)a.GetPhyAddr()"
    code += "; IN_REGISTERS(UpdateMask<T>(left); LoadAlign<T, PostLiteral::POST_MODE_UPDATE>(x, at, 8); note(left))"
    yield noting(f"{code}; note(left, at - (T*)a.GetPhyAddr())", 6, 70, 0, declared="vector_registers")
    code = "VF_CALL<store_seven<T>>((T*)out.GetPhyAddr())"
    yield Case(code, lambda v: np.full(64, 7), declared="vector_registers")
