"""The cases of opkit/cpu/native/machine/ and language/."""

import operator

import numpy as np

from tests.cpu.native.apis.case import ELEMENT_TYPES, Case, N, after, noting

PADS = {"needs": "copy_pad"}


def tensors():
    yield Case("out.SetValue(1, a.GetValue(5)); out(0) = a[8](1)", lambda v: v.a[[9, 5]], ELEMENT_TYPES)
    yield Case(
        "gout.SetValue(1, ga.GetValue(5)); gout(0) = ga[8](1)", lambda v: v.a[[9, 5]], ELEMENT_TYPES, "gout"
    )
    yield noting(
        "auto x = as<int4b_t>(b); x.SetValue(2, -3); x.SetValue(3, 5); note(int(x.GetValue(2)), int(x.GetValue(3)))",
        -3,
        5,
    )
    yield noting(
        "TQue<TPosition::VECIN, 1> q; pipe.InitBuffer(q, Std::make_tuple(0, 64), Std::make_tuple(4096, 96));"
        "auto x = q.AllocTensor<T>(), y = q.AllocTensor<T>(); note(x.GetSize(), y.GetSize(), y.GetValue(1));"
        "q.FreeTensor(x); q.FreeTensor(y)",
        16,
        24,
        lambda v: v.b[1],
        declared="vector_registers",
    )
    yield noting("note(Std::get<1>(MakeCoord(2, 9)))", 9, declared="vector_registers")
    yield noting(
        "const Shape<int, int> shape = MakeShape(4, 5); note(Std::get<1>(shape), Std::get<0>(MakeStride(7, 1)))",
        5,
        7,
        declared="vector_registers",
    )
    yield noting(
        "TBuf<> buffer; pipe.InitBuffer(buffer, 64); LocalTensor<T> own = buffer.Get<T>(), same;"
        "same.SetAddr(buffer.GetBufferAddr(own.GetBufferHandle())); own.SetValue(3, k);"
        "note(same.GetSize(), same.GetValue(3))",
        16,
        3,
    )
    yield noting(
        "note(a.GetSize(), a[8].GetLength(), a.template ReinterpretCast<half>().GetSize(), *(T*)(a.GetPhyAddr(1) + 8));"
        "a.SetSize(16); b.SetBufferLen(128); out.SetAddrWithOffset(as<half>(a), 16);"
        "note(a.GetLength(), b.GetSize(), out.GetValue(0), a.GetPosition() == int(TPosition::VECCALC));"
        "a.SetUserTag(7); note(a[8].GetUserTag())",
        *(1024, 4064, 2048, lambda v: v.a[3], 64, 32, lambda v: v.a[8], 1, 7),
    )
    yield noting(
        "GlobalTensor<T> x; x.SetGlobalBuffer(ga.GetPhyAddr(4), 10); x.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);"
        "const uint32_t dims[] = {2, 5}; x.SetShapeInfo({2, dims});"
        "note(x[3].GetSize(), x.template ReinterpretCast<half>().GetSize(), *x.GetPhyAddr(), x.GetShapeInfo().shape[1])",
        *(7, 20, lambda v: v.a[4], 5),
    )
    for symbol, function, dtypes in (
        ("+", operator.add, "add"),
        ("-", operator.sub, "add"),
        ("*", operator.mul, "multiply"),
        ("/", operator.truediv, ("float32",)),
        ("&", operator.and_, "bitwise"),
        ("|", operator.or_, "bitwise"),
    ):
        yield Case(f"out.SetSize(n); out = a {symbol} b", lambda v, f=function: f(v.a, v.b)[:N], dtypes)
    for symbol, name in {"<": "lt", ">": "gt", "==": "eq", "<=": "le", ">=": "ge", "!=": "ne"}.items():
        packed = lambda v, name=name: np.packbits(getattr(operator, name)(v.a, v.b)[:N], bitorder="little")
        yield Case(f"a.SetSize(n); as<uint8_t>(out) = a {symbol} b", packed, result="uint8")
    yield noting(
        "const int64_t dims[] = {2, 3}; uint64_t words[16], shape[2];"
        "const opkit::kernel::ListedTensor items[] = {{ga.GetPhyAddr(0), dims, 2}, {ga.GetPhyAddr(4), dims, 2}};"
        "opkit::kernel::describe_tensor_list(items, 2, false, words); ListTensorDesc list; list.Init(words);"
        "TensorDesc<T> second; second.SetShapeAddr(shape); list.GetDesc(second, 1);"
        "note(list.GetSize(), second.GetDim(), second.GetIndex(), second.GetShape(1), second.GetDataObj().GetSize());"
        "note(*second.GetDataPtr(), *list.GetDataPtr<T>(0))",
        *(2, 2, 1, 3, 6 * 4, lambda v: v.a[4], lambda v: v.a[0]),
    )


def buffers():
    place = "auto place = [&](auto tensor) { return (uint8_t*)tensor.GetPhyAddr() - (uint8_t*)a.GetPhyAddr() - 4 * 4096; };"
    yield noting(
        f"{place} TQue<TPosition::VECIN, 2> queue; pipe.InitBuffer(queue, 2, 40);"
        "auto first = queue.AllocTensor<T>(); note(queue.HasIdleBuffer(), queue.HasTensorInQue());"
        "LocalTensor<T> second; queue.AllocTensor(second); queue.EnQue(second); note(queue.VacantInQue());"
        "queue.EnQue<TPosition::GM, TPosition::VECIN>(first);"
        "note(queue.HasIdleBuffer(), queue.HasTensorInQue(), queue.VacantInQue(), queue.GetTensorCountInQue());"
        "note(place(queue.DeQue<T>()), place(queue.DeQue<T>()));"
        "queue.FreeTensor(second); note(place(queue.AllocTensor<T>())); queue.FreeAllEvent()",
        *(1, 0, 1, 0, 1, 0, 2, 64, 0, 64),
        rules=("queue-leak",),
    )
    yield noting(
        f"{place} TBuf<> x; pipe.InitBuffer(x, 256);"
        "note(x.Get<T>().GetSize(), x.Get<T>(8).GetSize(), place(x.GetWithOffset<T>(8, 96)));"
        "TBufPool<TPosition::VECCALC> pool, twin; pipe.InitBufPool(pool, 512); pipe.InitBufPool(twin, 512, pool);"
        "pool.InitBuffer(x, 64); pool.InitBuffer(x, 64); note(place(x.Get<T>()));"
        "pool.Reset(); pool.InitBuffer(x, 64); note(place(x.Get<T>())); twin.InitBuffer(x, 64); note(place(x.Get<T>()));"
        "LocalTensor<T> rest; PopStackBuffer<T, TPosition::LCM>(rest); note(place(rest), rest.GetLength())",
        *(64, 8, 96, 320, 256, 256, 768, lambda v: v.architecture.ub_size - 4 * 4096 - 768),
    )
    yield noting(
        "LocalMemAllocator<> memory; memory.Alloc<T>(8); note(memory.Alloc<T, 16>().GetValue(1), memory.GetCurAddr())",
        *(lambda v: v.a[9], 96),
    )
    yield noting(
        "note(GetTPipePtr() == &pipe); pipe.Destroy(); note(GetTPipePtr() == nullptr);"
        "pipe.Init(); note(GetTPipePtr() == &pipe); pipe.DestroyWithoutPipeAll(); note(GetTPipePtr() == nullptr)",
        *(1, 1, 1, 1),
    )
    yield noting(
        "constexpr HardEvent event = HardEvent::V_S; note(pipe.AllocEventID<event>()); note(pipe.AllocEventID<event>());"
        "note(pipe.FetchEventID(event), pipe.FetchEventID<HardEvent::S_V>());"
        "pipe.ReleaseEventID<event>(0); note(pipe.FetchEventID<event>())",
        *(0, 1, 2, 0, 0),
    )
    yield Case(
        "Duplicate(LocalTensor<T>(TPosition::A1, 0, 8), k, 8)", lambda v: [], rules=("api-unavailable",)
    )


def copies():
    def spaced(v):
        """Two rows of one block, from every third block to every second."""
        width = v.per_block
        return after(v, (0, v.a[:width]), (2 * width, v.a[3 * width : 4 * width]))

    for operands, where in (("out, ga", "out"), ("gout, a", "gout"), ("out, a", "out")):
        yield Case(f"DataCopy({operands}, n)", lambda v: v.a[:N], ELEMENT_TYPES, where)
        yield Case(f"DataCopy({operands}, DataCopyParams(2, 1, 2, 1))", spaced, where=where)
    yield Case("DataCopyGM2UBImpl((T*)out.GetPhyAddr(), ga.GetPhyAddr(0), {2, 1, 2, 1})", spaced)
    yield Case(
        "DataCopyUB2GMImpl(gout.GetPhyAddr(0), (T*)a.GetPhyAddr(), {2, 1, 2, 1})", spaced, where="gout"
    )

    padded = lambda v: np.r_[3, v.a[:5], 3, 3, 3, v.a[6:11], 3, 3]
    rows = "DataCopyExtParams(2, 20, 4, 0, 0), DataCopyPadExtParams<T>"
    yield Case(f"DataCopyPad(out, ga, {rows}(true, 1, 2, k))", padded, **PADS)
    yield Case(f"SetPadValue(k); DataCopyPad(out, ga, {rows}(false, 1, 2, 9))", padded, **PADS)
    yield Case(
        f"DataCopyPadGm2UBImpl((T*)out.GetPhyAddr(), ga.GetPhyAddr(0), {rows}(true, 1, 2, k))", padded, **PADS
    )
    unpadded = lambda v: after(v, (0, v.a[:5]), (6, v.a[16:21]))
    yield Case("DataCopyPad(gout, a, DataCopyParams(2, 20, 1, 4))", unpadded, where="gout", **PADS)
    pointers = "gout.GetPhyAddr(0), (T*)a.GetPhyAddr(), DataCopyExtParams(2, 20, 1, 4, 0)"
    yield Case(f"DataCopyPadUB2GMImpl({pointers})", unpadded, where="gout", **PADS)
    compact = "DataCopyPad<T, PaddingMode::Compact>(gout, a, DataCopyParams(2, 20, 0, 4))"
    yield Case(compact, lambda v: after(v, (0, v.a[:5]), (6, v.a[5:10])), where="gout", **PADS)

    for name in ("Fill", "InitGlobalMemory", "InitOutput"):
        yield Case(f"{name}(gout, 50, k)", lambda v: np.full(50, 3), ("float16", "int32"), "gout")
    by_pointer = "WriteGmByPassDCache(gout.GetPhyAddr(0), ReadGmByPassDCache(ga.GetPhyAddr(2)))"
    yield Case(by_pointer, lambda v: v.a[2:3], where="gout")


def atomics():
    for name, function in (("Add", np.add), ("Max", np.maximum), ("Min", np.minimum)):
        code = f"SetAtomic{name}<T>(); DataCopy(gout, a, n); SetAtomicNone(); DataCopy(gout[n], a, n)"
        yield Case(code, lambda v, f=function: np.r_[f(v.out, v.a)[:N], v.a[:N]], "atomic", "gout")
    retyped = "SetAtomicAdd<float>(); SetAtomicType<T>(); DataCopy(gout, a, n); DisableDmaAtomic()"
    yield Case(retyped, lambda v: (v.out + v.a)[:N], "atomic", "gout")
    for call, function in (
        ("AtomicAdd(at, a(i))", np.add),
        ("AtomicMax(at, a(i))", np.maximum),
        ("AtomicMin(at, a(i))", np.minimum),
        ("AtomicExch(at, a(i))", lambda old, new: new),
        ("AtomicCas(at, k, a(i))", lambda old, new: np.where(old == 3, new, old)),
    ):
        yield Case(
            f"for (int i = 0; i < n; ++i) {{ T* at = gout.GetPhyAddr(i); gout.SetValue(n + i, {call}); }}",
            lambda v, f=function: np.r_[f(v.out, v.a)[:N], v.out[:N]],
            ("int32",),
            "gout",
            declared="scalar_atomics",
        )


def blocks():
    yield noting(
        "note(GetBlockIdx(), GetBlockNum(), get_block_idx(), get_block_num())",
        0,
        2,
        0,
        2,
        1,
        2,
        1,
        2,
        blocks=2,
    )
    ub = lambda v: v.architecture.ub_size
    yield noting(
        "note(GetSubBlockIdx(), GetSubBlockNum(), GetTaskRatio(), GetTaskRation(), GetDataBlockSizeInBytes());"
        "note(GetUBSizeInBytes(), GetRuntimeUBSize(), GetVecLen(), g_coreType);"
        "const int64_t start = GetSystemCycle(); note(GetSystemCycle() > start)",
        *(0, 1, 1, 1, 32, ub, ub, 256, lambda v: 2 if v.architecture.split_cores else 0, 1),
    )
    yield noting(
        "SetSysWorkspace(spare); SetSysWorkSpace(spare); SetSysWorkspaceForce(spare);"
        "note(GetSysWorkSpacePtr() - spare, GetUserWorkspace(spare) - spare)",
        *(0, 64),
    )
    # The order of the notes is the order in which the blocks ran.
    flags = "global<int32_t>(spare), as<int32_t>(tmp)"
    me = "const int64_t me = GetBlockIdx(); if (me == 0) std::memset(spare, 0, bytes);"
    for meeting in (
        "SyncAll()",
        f"SyncAll({flags}, 3)",
        "CrossCoreSetFlag<0, PIPE_MTE3>(5); CrossCoreWaitFlag(5)",
    ):
        yield noting(f"{me} note(me); {meeting}; note(10 + me)", 0, 1, 2, 10, 11, 12, blocks=3)
    in_pairs = f"{me} if (me < 2) {{ CrossCoreSetFlag<1, PIPE_V>(0); CrossCoreWaitFlag(0); }} note(me)"
    yield noting(in_pairs, 2, 0, 1, blocks=3)
    backwards = f"{me} if (me < 2) IBWait({flags}, me + 1, 4); note(me); IBSet({flags}, me, 4)"
    yield noting(backwards, 2, 1, 0, blocks=3)
    in_turn = f"WaitPreBlock({flags}); if (me == 0) IBWait({flags}, 2, 0); note(me); NotifyNextBlock({flags})"
    yield noting(
        f"{me} InitDetermineComputeWorkspace({flags}); IBSet({flags}, me, 0); {in_turn}", 0, 1, 2, blocks=3
    )
    own = "static __BLOCK_LOCAL__ int count = 5; count += GetBlockIdx();"
    yield noting(f"{own} note(count)", 5, 6, 7, blocks=3)
    yield noting(f"{own} SyncAll(); note(count)", 5, 6, 7, blocks=3)


def without_effect():
    """These change no value on the CPU, so a kernel computes with them what it does without."""
    for call in (
        "PipeBarrier<PIPE_V>(); pipe_barrier(PIPE_ALL); Barrier(); DataSyncBarrier<MemDsbT::ALL>()",
        "SetFlag<HardEvent::MTE2_V>(1); wait_flag(PIPE_MTE2, PIPE_V, 1)",
        "set_flag(PIPE_V, PIPE_S, 1); WaitFlag<HardEvent::V_S>(1)",
        "TQueSync<PIPE_V, PIPE_S> sync; sync.SetFlag(0); sync.WaitFlag(0)",
        "InitSocState(); SetNextTaskStart(); WaitPreTaskEnd(); ICachePreLoad(2); DataCachePreload(ga, 0)",
        "DataCacheCleanAndInvalid<T, CacheLine::ENTIRE_DATA_CACHE>(gout)",
        "PrintTimeStamp(1); MetricsProfStart(); MetricsProfStop(); OOMCheckAddrRange(spare, 1)",
    ):
        yield Case(f"Adds(out, a, k, n); {call}; Add(out, out, b, n)", lambda v: (v.a + 3 + v.b)[:N])


def scalars():
    yield noting(
        "note(DivCeil(9, 4), ConstCeil(8, 4), Ceil(9, 4), AlignUp(9, 4), CeilDivision(9, 4), CeilDivision(9, 0))",
        3,
        2,
        3,
        12,
        3,
        0,
    )
    yield noting("note(ToFloat(ToBfloat16(1.00390625f)), Cast(Cast(1.01171875f)))", 1, 1.015625)
    yield noting(
        "note(ScalarCast<float, int32_t, RoundMode::CAST_FLOOR>(-1.5f), Cast<float, int32_t, RoundMode::CAST_ROUND>(2.5f));"
        "note(ScalarCast<float, half, RoundMode::CAST_ODD>(2048.5f))",
        *(-2, 3, 2050),
    )
    yield noting(
        "note(GetBitCount<1>(0x70), ScalarGetCountOfValue<0>(0x70), GetSFFValue<1>(0x70), ScalarGetSFFValue<0>(7));"
        "note(GetSFFValue<1>(0), CountLeadingZero(0x70), ScalarCountLeadingZero(0));"
        "note(CountBitsCntSameAsSignBit(0x70), CountBitsCntSameAsSignBit(-1), sbitset0(7, 1), sbitset1(1, 3))",
        *(3, 61, 4, 3, -1, 57, 64, 56, -1, 5, 9),
    )
    yield noting(
        "note(GetScalarBitcodeValue(half(1)), GetScalarBitcodeValue<uint32_t, float>(0x40000000))", 0x3C00, 2
    )
    yield noting("note(Std::min(2, 1.5), Std::max(2u, 7u), Std::abs(-3), Std::sqrt(6.25f))", 1.5, 7, 3, 2.5)
    yield noting(
        "note(SupportType<T, half, float>(), SupportType<T, half>(), SupportBytes<T, 4>(), SupportBytes<T, 1, 2>())",
        1,
        0,
        1,
        0,
    )


def debugging():
    def dumped(values):
        return f"DumpTensor: desc=7, block=0, dtype=int32_t\n[{', '.join(map(str, values))}]\n"

    printed = {"dtypes": ("int32",), "where": "printed"}
    yield Case(
        "DumpTensor(a, 7, 3); DumpAccChkPoint(ga, 7, 8, 2)",
        lambda v: dumped(v.a[:3]) + dumped(v.a[8:10]),
        **printed,
    )
    yield Case('PRINTF("%d %.1f", k, half(1.5)); AscendC::printf("!")', lambda v: "3 1.5!", **printed)
    yield noting("note(1); Trap(); note(2)", 1, rules=("assertion",))


def cases(architecture):
    for group in (tensors, buffers, copies, atomics, blocks, without_effect, scalars, debugging):
        yield from group()
