"""The cases of opkit/cpu/native/cube/, and of the flags between the two kinds of core."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tests.cpu.native.apis.cube_case import (
    BIAS,
    HALF_WORD,
    MIXED,
    SCALES,
    WORDS,
    A,
    B,
    CubeCase,
    as_nz,
    newer,
    older,
    pitched,
)

PRODUCT = A[:32] @ B[:48].T
LOADED = "Fractals<T> f; f.load(a, b);"
MULTIPLIED = "Fractals<T> f; f.multiply(a, b);"
FINISH = "settle(); Mmad(f.sums, f.a2, f.b2, f.whole); f.store(c)"
OF_BYTES = {"factor": "int8", "result": "float16"}


def products():
    for factor in ("float16", "bfloat16", "float32", "int8"):
        dtypes = {"factor": factor, "result": "int32" if factor == "int8" else "float32"}
        yield CubeCase(f"{MULTIPLIED} f.store(c)", PRODUCT, **dtypes)
        yield CubeCase(
            f"{LOADED} Mmad(f.sums, f.a2, f.b2, {{19, 37, 61, 0, false, true}}); settle();"
            " Fixpipe(c, f.sums, FixpipeParamsV220(37, 19, 32, 40))",
            pitched(A[:19, :61] @ B[:37, :61].T, 40),
            **dtypes,
        )
    yield CubeCase(
        f"{MULTIPLIED} SetMMRowMajor(); SetMMColumnMajor(); SetMMLayoutTransform(true);"
        " f.whole.cmatrixInitVal = false; MmadImpl(f.sums, f.a2, f.b2, f.whole); f.store(c)",
        2 * PRODUCT,
    )
    yield CubeCase(
        f"{LOADED} LocalTensor<float> staged(TPosition::C1, 65536, 64), table(TPosition::C2, 0, 64);"
        " DataCopy(staged, global<float>(more), 64); settle();"
        f" DataCopy(table, staged, DataCopyParams(1, a_is_nz ? 8 : 4, 0, 0)); settle();"
        " f.whole.cmatrixInitVal = false; Mmad(f.sums, f.a2, f.b2, table, f.whole); f.store(c)",
        PRODUCT + BIAS[:48],
        more=BIAS.astype(np.float32),
    )
    yield CubeCase(
        f"{LOADED} f.whole.unitFlag = 3; Mmad(f.sums, f.a2, f.b2, f.whole);"
        " auto rows = f.rows(); rows.unitFlag = 3; Fixpipe(c, f.sums, rows)",
        PRODUCT,
    )
    # HF32 has no room for the last bits of a.
    rough = {"factor": "float32", "inputs": (A * (1 + 2.0**-15), B)}
    yield CubeCase(f"SetHF32Mode(true); SetHF32TransMode(false); {MULTIPLIED} f.store(c)", PRODUCT, **rough)
    yield CubeCase(f"{MULTIPLIED} f.store(c)", PRODUCT * (1 + 2.0**-15), **rough)

    scales = np.random.default_rng(3).integers(125, 130, (80, 2), np.uint8)
    factors = (2.0 ** (scales - 127.0)).repeat(32, axis=1)
    yield CubeCase(
        "Fractals<T> f; f.to_nz(f.a1, a, 32); f.to_nz(f.b1, b, 48);"
        " LocalTensor<fp8_e8m0_t> scales(TPosition::A1, 65536, 160);"
        " DataCopy(scales, global<fp8_e8m0_t>(more), 160); settle();"
        " LoadData(f.a2, f.a1, scales, {0, 0, 2, 2, 2, 2, false, 0}, {0, 0, 2, 1, 1, 1});"
        " LoadData(f.b2, f.b1, scales[64], {0, 0, 3, 2, 3, 3, false, 0}, {0, 0, 3, 1, 1, 1}); settle();"
        " MmadMx(f.sums, f.a2, f.b2, f.whole); f.store(c)",
        (A[:32] * factors[:32]) @ (B[:48] * factors[32:]).T,
        factor="float8_e4m3fn",
        more=scales,
        only=newer,
    )


def loads():
    by_rows = f"{LOADED} f.to_nz(f.b1, b, 64);"
    plain = A[:32] @ B[:, :48]
    each_row = "for (uint16_t k = 0; k < 4; ++k)"
    yield CubeCase(
        f"{by_rows} {each_row} LoadData(f.b2[k * 768], f.b1, LoadData2DParams(k, 3, 4, 0, 0, true, 0)); {FINISH}",
        plain,
        only=older,
    )
    yield CubeCase(
        f"{by_rows} LoadData(f.b2, f.b1, LoadData2DParamsV2(0, 0, 4, 3, 4, 3, true, 0)); {FINISH}",
        plain,
        only=newer,
    )
    yield CubeCase(
        f"{by_rows} for (uint16_t k = 0; k < 2; ++k)"
        " LoadDataWithTranspose(f.b2[k * 2048], f.b1[k * 1024], LoadData2dTransposeParams(0, 2, 2, 1, 0));"
        f" f.whole.n = 64; {FINISH}",
        plain,
        "int8",
        "int32",
    )
    yield CubeCase(
        f"{LOADED} InitConstValue(f.b1, InitConstValueParams<T>(1, 192, 0, T(2))); settle();"
        f" f.as_it_is(f.b2, f.b1, 12); {FINISH}",
        A[:32] @ np.full((64, 48), 2),
    )


def convolutions():
    """The start of a is an image of 4 by 8 by 16, with a row above and a column to the left. The filter is 2 by 2."""

    def expected(padding):
        image = np.pad(A.ravel()[:512].reshape(4, 8, 16), ((1, 0), (1, 0), (0, 0)), constant_values=padding)
        windows = sliding_window_view(image, (2, 2), (0, 1)).transpose(0, 1, 3, 4, 2)
        return windows.reshape(32, 64) @ B[:48].T

    image = (
        f"{LOADED} f.to_nz(f.a1, a, 32, 16); const uint8_t pads[] = {{1, 0, 1, 0}};"
        " LoadData3DParamsV2<T> p(pads, 4, 8, 16, 64, 32, 0, 0, 1, 1, 2, 2, 1, 1, false, false, T(3));"
    )
    yield CubeCase(f"{image} LoadData(f.a2, f.a1, p); {FINISH}", expected(3), only=older)
    yield CubeCase(
        f"{image} static constexpr IsResetLoad3dConfig as_set{{false, false}}; p.l1H = p.l1W = 1;"
        " SetFmatrix(4, 8, pads, FmatrixMode::FMATRIX_LEFT); SetLoadDataPaddingValue(T(-2)); SetLoadDataBoundary(0);"
        f" p.mExtension = 16; SetLoadDataRepeat({{1, 2, 0}}); LoadDataImpl<T, as_set>(f.a2, f.a1, p); {FINISH}",
        expected(-2),
        only=older,
    )
    yield CubeCase(
        f"{image} static constexpr IsResetLoad3dConfig as_set{{false, true}}; p.l1H = p.l1W = 1;"
        f" Load3DSetFMatrixCal(4, 8, pads); LoadData<T, as_set>(f.a2, f.a1, p); {FINISH}",
        expected(3),
        only=older,
    )
    yield CubeCase(
        f"{image} SetLoadDataRepeatWithStride({{0, 1, 0, 2}}); LoadDataWithStride(f.a2, f.a1, p); {FINISH}",
        expected(3),
        only=newer,
    )


def drains():
    for mode, result in (("F322F16", "float16"), ("F322BF16", "bfloat16")):
        yield CubeCase(
            f"{MULTIPLIED} Fixpipe(c, f.sums, f.rows({mode}, 0, true))", PRODUCT.clip(0), result=result
        )
    yield CubeCase(f"{MULTIPLIED} Fixpipe(c, f.sums, f.rows(DEQF16, {HALF_WORD}))", PRODUCT / 2, **OF_BYTES)
    yield CubeCase(
        f"{MULTIPLIED} Fixpipe(c, f.sums, f.rows(REQ8, {HALF_WORD} | 1ull << 46 | 100ull << 37))",
        (np.rint(PRODUCT / 2) + 100).clip(-128, 127),
        "int8",
        "int8",
    )
    words = f"{MULTIPLIED} DataCopy(f.words, global<uint64_t>(more), 64); settle();"
    by_column = {"expected": PRODUCT * SCALES[:48], "more": WORDS, **OF_BYTES}
    yield CubeCase(f"{words} Fixpipe(c, f.sums, f.words, f.rows(VDEQF16))", **by_column)
    yield CubeCase(
        f"{MULTIPLIED} Fixpipe<U, Sum, CFG_NZ>(c, f.sums, FixpipeParamsV220(48, 32, 32, 64))",
        as_nz(PRODUCT),
        only=older,
    )
    yield CubeCase(
        f"{MULTIPLIED} Fixpipe<U, Sum, CFG_NZ>(c, f.sums, FixpipeParamsC310<CO2Layout::NZ>(48, 32, 32, 512))",
        as_nz(PRODUCT),
        only=newer,
    )

    copy = "DataCopy(c, f.sums, DataCopyCO12DstParams(48, {}, 48, 32, {}, 0, false, true))".format
    yield CubeCase(
        f"{MULTIPLIED} SetFixpipeNz2ndFlag(2, a_is_nz ? 16 : 1, 768); SetFixpipePreQuantFlag({HALF_WORD});"
        f" {copy(16, 'DEQF16')}",
        PRODUCT / 2,
        **OF_BYTES,
    )
    configured = (
        f"{words} LocalTensor<uint64_t> near(TPosition::C2PIPE2GM, 0, 64);"
        " DataCopy(near, f.words, DataCopyParams(1, a_is_nz ? 8 : 4, 0, 0)); settle(); SetFixPipeConfig(near);"
    )
    yield CubeCase(f"{configured} SetNdParaImpl(1); {copy(32, 'VDEQF16')}", **by_column)
    yield CubeCase(
        f"{configured} FixpipeParamsV220 p(48, 32, 32, 48, false); p.quantPre = QuantMode_t::VDEQF16;"
        " Fixpipe(c, f.sums, p)",
        **by_column,
    )


def both_kinds_of_core():
    def doubled(signal, wait):
        """Each vector core doubles half of the product."""
        return (
            f"SetSyncBaseAddr(0); if ASCEND_IS_AIC {{ {MULTIPLIED} f.store(c); {signal}; }}"
            f" else {{ {wait}; LocalTensor<U> part(TPosition::VECIN, 0, 768); const auto own = c[GetSubBlockIdx() * 768];"
            " DataCopy(part, own, 768); settle(); Muls(part, part, 2.f, 768); settle(); DataCopy(own, part, 768); }"
        )

    signal, wait = "CrossCoreSetFlag<2, PIPE_FIX>(3)", "CrossCoreWaitFlag(3)"
    yield CubeCase(doubled(signal, wait), 2 * PRODUCT, cores=MIXED)
    yield CubeCase(doubled("NotifyEvent<PIPE_FIX>(3)", "WaitEvent(3)"), 2 * PRODUCT, cores=MIXED)
    yield CubeCase(
        doubled("ffts_cross_core_sync(PIPE_FIX, GetffstMsg(2, 3))", wait), 2 * PRODUCT, cores=MIXED
    )
    yield CubeCase(doubled("", wait), cores=MIXED, rule="sync-deadlock")
    yield CubeCase(doubled("", ""), cores=MIXED, rule="gm-write-race")
    yield CubeCase(doubled(signal.replace("FIX", "MTE2"), wait), cores=MIXED, rule="gm-write-race")
    yield CubeCase(
        "LocalTensor<T> near(TPosition::VECIN, 0, 64), far(TPosition::A1, 0, 64);"
        " if ASCEND_IS_AIC { DataCopy(far, a, 64); settle(); DataCopyL1ToUB(near, far, 64);"
        " CrossCoreSetFlag<2, PIPE_MTE1>(3); }"
        f" else {{ {wait}; if (GetSubBlockIdx() == 0) DataCopy(c, near, 64); }}",
        A[0],
        result="float16",
        cores=MIXED,
        only=newer,
    )


def faults():
    product = f"{LOADED} Mmad(f.sums, f.a2, f.b2, f.whole);"
    yield CubeCase(f"{product} order<HardEvent::M_FIX>(); Fixpipe(c, f.sums, f.rows())", PRODUCT)
    yield CubeCase(f"{product} Fixpipe(c, f.sums, f.rows())", rule="pipe-hazard")
    reserved = "WaitFlag<HardEvent::M_MTE1>(2); SetFlag<HardEvent::M_MTE1>(2)"
    yield CubeCase(f"TPipe pipe; {reserved}")
    yield CubeCase(reserved, rule="flag-never-set")
    yield CubeCase(f"{product} f.as_it_is(f.b2, f.a1, 1)", rule="pipe-hazard")
    yield CubeCase(
        f"{LOADED} Mmad(f.sums, f.a2, f.b2, {{32, 48, 4000, 0, false, true}})", rule="ub-out-of-bounds"
    )
    yield CubeCase(f"{LOADED} Mmad(f.sums, f.a1, f.b2, f.whole)", rule="api-unavailable")
    yield CubeCase(
        f"{product} auto rows = f.rows(); rows.unitFlag = 3; Fixpipe(c, f.sums, rows)", rule="flag-never-set"
    )


def cases():
    for group in (products, loads, convolutions, drains, both_kinds_of_core, faults):
        yield from group()
