"""The cases of opkit/cpu/native/matmul/."""

import numpy as np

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

FULL = A @ B
PLAIN = pitched(FULL[:40, :56], 64)
TYPES = "InGm<T>, InGm<T>, InGm<U>, InGm<Sum>"
OPERANDS = "mm.SetTensorA(a); mm.SetTensorB(b);"
ALL = "mm.IterateAll(c); mm.End()"
BATCHED = "InGm<T, false, LayoutMode::NORMAL>, InGm<T, true, LayoutMode::NORMAL>"
BATCH = A.reshape(4, 16, 64) @ B.reshape(4, 16, 64).transpose(0, 2, 1)


def on_cube(types=TYPES, tiling="tiled()"):
    return f"TPipe pipe; MatmulImpl<{types}> mm; const auto t = {tiling}; mm.SetSubBlockIdx(0); mm.Init(&t, &pipe);"


def client(types=TYPES, tiling="tiled()"):
    """The first vector core goes on."""
    return (
        f"TPipe pipe; Matmul<{types}> mm; const auto t = {tiling};"
        " REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &t); if (GetSubBlockIdx() > 0) return;"
    )


def whole_products():
    for factor in ("float16", "bfloat16", "float32"):
        yield CubeCase(f"{on_cube()} {OPERANDS} {ALL}", PLAIN, factor, factor)
    yield CubeCase(f"{on_cube()} {OPERANDS} {ALL}", PLAIN, "int8", "int32")
    yield CubeCase(
        f"{on_cube('InGm<T, true>, InGm<T, true>, InGm<U>')} mm.SetTensorA(a, true); mm.SetTensorB(b, true); {ALL}",
        pitched((A.T @ B.T)[:40, :56], 64),
    )
    in_nz = "MatmulType<TPosition::GM, CubeFormat::NZ, {}>".format
    yield CubeCase(
        f"{on_cube(', '.join(map(in_nz, 'TTU')), 'tiled(64, 64)')} {OPERANDS} {ALL}",
        as_nz(FULL),
        inputs=(as_nz(A), as_nz(B)),
    )
    yield CubeCase(
        f"{on_cube()} mm.SetOrgShape(32, 128, 128, 128, 9); mm.SetSingleShape(5, 7, 20); {OPERANDS} {ALL}",
        pitched(A.reshape(32, 128)[:5, :20] @ B.reshape(32, 128)[:20, :7], 9),
    )
    yield CubeCase(f"{on_cube()} mm.SetTail(3, 64); {OPERANDS} {ALL}", FULL[:3])
    yield CubeCase(
        f"{on_cube(tiling='tiled(2, 64)')} {OPERANDS} mm.IterateAll(c); settle(); mm.IterateAll(c, 1)",
        2 * FULL[:2],
    )

    with_bias = f"{on_cube(tiling='tiled(40, 64)')} {OPERANDS} mm.SetBias(global<Sum>(more));"
    for undo, added in (("", BIAS), ("mm.DisableBias();", 0), ("mm.ClearBias();", 0)):
        yield CubeCase(f"{with_bias} {undo} {ALL}", FULL[:40] + added, more=BIAS.astype(np.float32))
    start = f"{on_cube(tiling='tiled(40, 64)')} {OPERANDS}"
    yield CubeCase(f"{start} mm.SetQuantScalar({HALF_WORD}); {ALL}", FULL[:40] / 2, "int8", "float16")
    yield CubeCase(
        f"{start} mm.SetQuantVector(global<uint64_t>(more)); {ALL}",
        FULL[:40] * SCALES,
        "int8",
        "float16",
        WORDS,
    )
    yield CubeCase(f"{start} mm.SetHF32(true); {ALL}", FULL[:40], "float32", inputs=(A * (1 + 2.0**-15), B))
    yield CubeCase(
        f"{on_cube(TYPES + ', CFG_NORM, MatmulCallBackFunc<nullptr, copy_rows>', 'tiled(20, 64)')}"
        f" mm.SetSelfDefineData(5); mm.SetUserDefInfo(2); {OPERANDS} {ALL}",
        FULL[5:45:2],
    )

    scales = np.random.default_rng(3).integers(125, 130, (2, 64, 2), np.uint8)
    of_a, of_b = (2.0 ** (scales - 127.0)).repeat(32, axis=2)
    scaled = "MatmulTypeWithScale<TPosition::GM, TPosition::GM, CubeFormat::ND, T, {}>".format
    rest = "InGm<U>, InGm<U>, CFG_MDL, MatmulCallBackFunc<>, Impl::Detail::MatmulWithScalePolicy"
    yield CubeCase(
        f"{on_cube(', '.join([scaled('false'), scaled('true'), rest]), 'tiled(64, 64)')}"
        " mm.SetTensorA(a); mm.SetTensorB(b, true); mm.SetTensorScaleA(global<fp8_e8m0_t>(more));"
        f" mm.SetTensorScaleB(global<fp8_e8m0_t>(more + 128), true); {ALL}",
        (A * of_a) @ (B * of_b).T,
        "float8_e4m3fn",
        more=scales,
        only=newer,
    )


def options():
    for config in (
        "GetNormalConfig()",
        "GetMDLConfig()",
        "GetSpecialMDLConfig()",
        "GetBasicConfig(32, 32, 32)",
        "GetIBShareNormConfig()",
    ):
        code = f"static constexpr auto config = {config}; {on_cube(TYPES + ', config', 'tiled(64, 64)')}"
        yield CubeCase(f"{code} {OPERANDS} {ALL}", FULL)
    yield CubeCase(
        f"static constexpr auto config = GetMatmulApiTiling<{TYPES}>("
        "GetMMConfig<MatmulConfigMode::CONFIG_NORM>(MatmulShapeParams{16, 64, 64, 16, 32, 32}));"
        " static_assert(ToMatmulConfig(config).doNorm && PhyPosIsGM(TPosition::GM) && PhyPosIsL1(TPosition::TSCM)"
        " && PhyPosIsUB(TPosition::VECIN) && GetPhyType(TPosition::CO1) == Hardware::L0C);"
        f" TPipe pipe; MatmulImpl<{TYPES}, config> mm; mm.Init(nullptr, &pipe); {OPERANDS} {ALL}",
        FULL[:16],
    )


def tiles():
    packed = FULL.reshape(2, 32, 2, 32).transpose(2, 0, 1, 3)
    yield CubeCase(f"{on_cube()} {OPERANDS} while (mm.Iterate()) mm.GetTensorC(c)", PLAIN)
    yield CubeCase(
        f"{on_cube(tiling='tiled(64, 64)')} {OPERANDS} for (int i = 0; mm.Iterate(); ++i) mm.GetTensorC(c[i * 1024], 0, true)",
        packed,
    )
    start = (
        f"{client('InGm<T>, InGm<T>, InUb<U>', 'tiled(64, 64)')} LocalTensor<U> tile(TPosition::VECIN, 0, 1024);"
        f" mm.SetLocalWorkspace(LocalTensor<uint8_t>(TPosition::VECCALC, 4096, 4096)); {OPERANDS}"
    )
    store = "settle(); DataCopy(c[i * 1024], tile, 1024); settle(); }"
    yield CubeCase(
        f"{start} for (int i = 0; mm.Iterate(); ++i) {{ mm.GetTensorC(tile, 0, true); {store}",
        packed,
        cores=MIXED,
    )
    yield CubeCase(
        f"{start} mm.SetWorkspace(global<U>(more)); mm.Iterate<false>();"
        f" for (int i = 0; i < 4; ++i) {{ mm.AsyncGetTensorC(tile); mm.WaitGetTensorC(); {store}",
        packed,
        cores=MIXED,
    )


def waits():
    later = (
        f"{client(tiling='tiled(1, 64)')} {OPERANDS} mm.IterateAll<false>(global<U>(more), 0, false, true);"
    )
    passed_on = "LocalTensor<U> row(TPosition::VECIN, 0, 64); DataCopy(row, global<U>(more), 64); settle(); DataCopy(c, row, 64)"
    yield CubeCase(f"{later} mm.WaitIterateAll(); {passed_on}", FULL[0], cores=MIXED)
    yield CubeCase(f"{later} {passed_on}; mm.WaitIterateAll()", cores=MIXED, rule="pipe-hazard")
    yield CubeCase(
        f"{client()} {OPERANDS} mm.IterateAll(c); mm.WaitIterateAll()", cores=MIXED, rule="flag-never-set"
    )
    yield CubeCase(f"{on_cube()} mm.SetTensorA(a); {ALL}", rule="api-constraint")


def long_rows():
    code = f"mm.SetOrgShape(1, 64, 70000, 64); mm.SetSingleShape(1, 64, 64); {OPERANDS} {ALL}"
    yield CubeCase(f"{on_cube()} {code}", rule="api-constraint", only=older)
    yield CubeCase(
        f"static constexpr auto config = GetNormalConfig(true); {on_cube(TYPES + ', config')} {code}", FULL[0]
    )


def batches():
    types = f"{BATCHED}, InGm<U, false, LayoutMode::NORMAL>, InGm<U>"
    operands = "mm.SetTensorA(a); mm.SetTensorB(b, true);"
    yield CubeCase(
        f"{on_cube(types, 'batches(4)')} {operands} mm.SetBatchNum(4, 4); mm.IterateBatch(c, false, 0, false)",
        BATCH,
    )
    yield CubeCase(
        f"{client(types, 'batches(4)')} {operands} mm.IterateBatch<false, true>(c, 4, 1, false); mm.WaitIterateBatch()",
        A @ B[:16].T,
        cores=MIXED,
    )
    yield CubeCase(
        f"{client(BATCHED + ', InUb<U, LayoutMode::NORMAL>, InGm<U>', 'batches(2)')} {operands}"
        " mm.SetWorkspace(global<U>(more)); mm.IterateNBatch<false>(2, 2, 2, false);"
        " LocalTensor<U> both(TPosition::VECIN, 0, 1024); mm.GetBatchTensorC(both, 2, 2);"
        " DataCopy(both[512], mm.GetBatchC(2, 2), 512); settle(); DataCopy(c, both, 1024)",
        BATCH,
        cores=MIXED,
    )


def cases():
    for group in (whole_products, options, tiles, waits, long_rows, batches):
        yield from group()
