// Cube, MicroAPI and SIMT, and the other APIs that the CPU runtime lacks.
// They are declared, so that code which mentions them compiles; a call that can run is one error that names the API.
#pragma once

#include "opkit/machine/tensor.h"

#define OPKIT_REFUSED(what) [[gnu::error("opkit: " what " is out of scope for the CPU runtime")]]

// Accepts any arguments, and the mixtures of types and values that these APIs take as template arguments.
#define OPKIT_REFUSE(kind, name)                                                                   \
    template <class...> OPKIT_REFUSED(kind #name) opkit::refused::Anything name(...);              \
    template <auto, auto...> OPKIT_REFUSED(kind #name) opkit::refused::Anything name(...);         \
    template <auto, class, class...> OPKIT_REFUSED(kind #name) opkit::refused::Anything name(...); \
    template <class, auto, auto...> OPKIT_REFUSED(kind #name) opkit::refused::Anything name(...);  \
    template <class, class, decltype(auto), auto...> OPKIT_REFUSED(kind #name) opkit::refused::Anything name(...);

// Applies OPKIT_REFUSE to eight names.
#define OPKIT_REFUSE_8(kind, a, b, c, d, e, f, g, h) \
    OPKIT_REFUSE(kind, a)                            \
    OPKIT_REFUSE(kind, b)                            \
    OPKIT_REFUSE(kind, c)                            \
    OPKIT_REFUSE(kind, d)                            \
    OPKIT_REFUSE(kind, e)                            \
    OPKIT_REFUSE(kind, f)                            \
    OPKIT_REFUSE(kind, g)                            \
    OPKIT_REFUSE(kind, h)

namespace opkit::refused {

struct Anything {
    Anything(...);
    template <class T> operator T() const;
};

}  // namespace opkit::refused

namespace AscendC {

#define OPKIT_LIBRARY(...) OPKIT_REFUSE_8("the API ", __VA_ARGS__)
OPKIT_LIBRARY(LayerNorm, LayerNormGrad, LayerNormGradBeta, RmsNorm, BatchNorm, GroupNorm, DeepNorm, Normalize)
OPKIT_LIBRARY(WelfordUpdate, WelfordFinalize, LogSoftMax, SoftmaxFlash, SoftmaxFlashV2, AdjustSoftMaxRes, TopK, DropOut)
OPKIT_LIBRARY(AscendDequant, AscendAntiQuant, ConfusionTranspose, Pad, ProposalConcat, ProposalExtract, RpSort16,
              MrgSort4)
OPKIT_LIBRARY(CastDequant, CastDeq, AddDeqRelu, BilinearInterpolation, VectorPadding, ReduceXorSum, SoftmaxFlashV3,
              TransData)
#if OPKIT_ARCH_VECTOR_REGISTERS
OPKIT_LIBRARY(Interleave, DeInterleave, SetCtrlSpr, GetCtrlSpr, SetLoopModePara, GetBroadcastTilingInfo, PhiloxRandom,
              SinCos)
#endif

// Cube

#define OPKIT_CUBE(...) OPKIT_REFUSE_8("the cube API ", __VA_ARGS__)
OPKIT_CUBE(Mmad, LoadData, LoadDataWithTranspose, Fixpipe, Gemm, Conv2D, InitConstValue, SetFmatrix)
OPKIT_CUBE(SetHF32Mode, SetHF32TransMode, SetMMLayoutTransform, SetFixpipeNz2ndFlag, SetFixpipePreQuantFlag,
           SetLoadDataBoundary, SetLoadDataPaddingValue, SetLoadDataRepeat)

struct Nd2NzParams {
    uint64_t ndNum, nValue, dValue, srcNdMatrixStride, srcDValue, dstNzC0Stride, dstNzNStride, dstNzMatrixStride;
};
template <class Params, class To, class From, OPKIT_IF(std::is_same_v<Params, Nd2NzParams>)>
OPKIT_REFUSED("DataCopy into the NZ format")
void DataCopy(const To&, const From&, const Params&);

enum class LayoutMode { NONE, NORMAL, BSNGD, SBNGD, BNGS1S2 };

template <TPosition position, auto format_of, class Element, auto... options> struct MatmulType {
    using T = Element;
    static constexpr TPosition pos = position;
    static constexpr auto format = format_of;
};

}  // namespace AscendC

enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR };

struct MatmulConfig {
    bool doNorm, doBasicBlock, doMultiDataLoad, doIBShareNorm, enUnitFlag, enableSetBias, enableQuantVector;
    uint32_t basicM, basicN, basicK, singleCoreM, singleCoreN, singleCoreK;
};
template <class... Options> constexpr MatmulConfig GetNormalConfig(Options...) { return {}; }
template <class... Options> constexpr MatmulConfig GetMDLConfig(Options...) { return {}; }
template <class... Options> constexpr MatmulConfig GetBasicConfig(Options...) { return {}; }
template <class... Options> constexpr MatmulConfig GetIBShareNormConfig(Options...) { return {}; }
inline constexpr MatmulConfig CFG_NORM{}, CFG_MDL{}, CFG_IBSHARE_NORM{};

namespace AscendC {

template <class A, class B, class C, class Bias = C, const auto& config = CFG_NORM, class... Callbacks> struct Matmul {
#define OPKIT_MATMUL(...) OPKIT_REFUSE_8("the cube API Matmul::", __VA_ARGS__)
    OPKIT_MATMUL(Init, SetTensorA, SetTensorB, SetBias, Iterate, IterateAll, IterateBatch, GetTensorC)
    OPKIT_MATMUL(SetOrgShape, SetSingleShape, SetTail, SetWorkspace, SetLocalWorkspace, WaitIterateAll, DisableBias,
                 End)
    OPKIT_MATMUL(SetHF32, SetSubBlockIdx, SetQuantScalar, SetQuantVector, ClearBias, WaitIterateBatch, WaitGetTensorC,
                 SetBatchNum)
};
template <class A, class B, class C, class Bias = C, const auto& config = CFG_NORM, class... Callbacks>
using MatmulImpl = Matmul<A, B, C, Bias, config, Callbacks...>;

}  // namespace AscendC

namespace matmul = AscendC;

namespace opkit::refused {
OPKIT_REFUSED("the cube API Matmul (REGIST_MATMUL_OBJ)") void register_matmul();
OPKIT_REFUSED("MicroAPI code (__VEC_SCOPE__)") bool vector_scope();
}  // namespace opkit::refused

#define REGIST_MATMUL_OBJ(...) opkit::refused::register_matmul()

// MicroAPI

#define __VEC_SCOPE__ if (opkit::refused::vector_scope())

namespace AscendC::Reg {

struct RegTrait {
    int REG_NUM = 1;
};
inline constexpr RegTrait RegTraitNumOne{1}, RegTraitNumTwo{2};

#define OPKIT_REGISTER(name)                      \
    struct name {                                 \
        OPKIT_REFUSED("MicroAPI::" #name) name(); \
    };
template <class T, const RegTrait& = RegTraitNumOne> struct RegTensor {
    OPKIT_REFUSED("MicroAPI::RegTensor") RegTensor();
};
OPKIT_REGISTER(MaskReg)
OPKIT_REGISTER(AddrReg)
OPKIT_REGISTER(UnalignReg)
using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;

enum class MaskMergeMode { UNKNOWN, MERGING, ZEROING };
enum class MaskPattern { ALL, VL1, VL2, VL3, VL4, VL8, VL16, VL32, VL64, VL128, M3, M4, H, Q, ALLF };
enum class MaskDist { DIST_NORM, DIST_US, DIST_DS, DIST_PACK };
enum class PostLiteral { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class RegLayout { UNKNOWN, ZERO, ONE, TWO, THREE };
enum class SatMode { UNKNOWN, NO_SAT, SAT };
enum class HighLowPart { LOWEST, HIGHEST };
enum class MemType { VEC_STORE, VEC_LOAD, SCALAR_STORE, SCALAR_LOAD, VEC_ALL, SCALAR_ALL };
enum class DataCopyMode { DATA_BLOCK_COPY };
enum class GatherMaskMode { NO_STORE_REG, STORE_REG };
enum class IndexOrder { INCREASE_ORDER, DECREASE_ORDER };
enum class LoadDist {
    DIST_NORM,
    DIST_BLK,
    DIST_BRC_B8,
    DIST_BRC_B16,
    DIST_BRC_B32,
    DIST_UNPACK_B8,
    DIST_UNPACK_B16,
    DIST_UNPACK_B32,
    DIST_UNPACK4_B8,
    DIST_DINTLV_B8,
    DIST_DINTLV_B16,
    DIST_DINTLV_B32,
    DIST_E2B_B16,
    DIST_E2B_B32,
};
enum class StoreDist {
    DIST_NORM,
    DIST_NORM_B8,
    DIST_NORM_B16,
    DIST_NORM_B32,
    DIST_PACK_B16,
    DIST_PACK_B32,
    DIST_PACK_B64,
    DIST_PACK4_B32,
    DIST_INTLV_B8,
    DIST_INTLV_B16,
    DIST_INTLV_B32,
    DIST_FIRST_ELEMENT_B8,
    DIST_FIRST_ELEMENT_B16,
    DIST_FIRST_ELEMENT_B32,
};
using AscendC::ReduceType;

struct CastTrait {
    RegLayout layoutMode;
    SatMode satMode;
    MaskMergeMode mrgMode;
    RoundMode roundMode;
};

#define OPKIT_MICRO(...) OPKIT_REFUSE_8("MicroAPI::", __VA_ARGS__)
OPKIT_MICRO(CreateMask, UpdateMask, CreateAddrReg, LocalMemBar, ClearSpr, MoveMask, Move, Copy)
OPKIT_MICRO(LoadAlign, StoreAlign, LoadUnAlign, LoadUnAlignPre, StoreUnAlign, StoreUnAlignPost, Load, Store)
OPKIT_MICRO(DataCopy, DataCopyUnAlign, DataCopyUnAlignPre, DataCopyUnAlignPost, DataCopyGather, DataCopyScatter, Gather,
            Scatter)
OPKIT_MICRO(Add, Sub, Mul, Div, Max, Min, MulAddDst, MulDstAdd)
OPKIT_MICRO(Adds, Muls, Maxs, Mins, Axpy, ShiftLefts, ShiftRights, LeakyRelu)
OPKIT_MICRO(Abs, Neg, Exp, Ln, Log, Sqrt, Relu, Truncate)
OPKIT_MICRO(And, Or, Xor, Not, ShiftLeft, ShiftRight, Mull, FusedMulDstAdd)
OPKIT_MICRO(Cast, Compare, Compares, CompareScalar, Select, Duplicate, Arange, Histograms)
OPKIT_MICRO(Reduce, ReduceSum, ReduceMax, ReduceMin, ReduceDataBlock, GatherMask, Squeeze, Unsqueeze)
OPKIT_MICRO(Pack, UnPack, Interleave, DeInterleave, MaskPack, MaskUnPack, MaskInterleave, MaskDeInterleave)
OPKIT_MICRO(MaskAnd, MaskOr, MaskXor, MaskNot, MaskSel, AbsSub, ExpSub, FusedExpSub)

}  // namespace AscendC::Reg

// SIMT

namespace AscendC {

namespace MicroAPI = Reg;

namespace Simt {

struct Dim3 {
    uint32_t x, y, z;
    constexpr Dim3(uint32_t first = 1, uint32_t second = 1, uint32_t third = 1) : x(first), y(second), z(third) {}
};

#define OPKIT_SIMT(...) OPKIT_REFUSE_8("the SIMT API Simt::", __VA_ARGS__)
OPKIT_SIMT(VF_CALL, ThreadBarrier, AtomicAdd, AtomicSub, AtomicMax, AtomicMin, AtomicCas, AtomicExch)

// Only code that VF_CALL starts can call these, so they need no message of their own.
template <int32_t = 0> uint32_t GetThreadIdx();
template <int32_t = 0> uint32_t GetThreadNum();
uint32_t GetBlockIdx();
uint32_t GetBlockNum();
template <class T> T UintDiv(T dividend, T magic, T shift);

}  // namespace Simt

OPKIT_REFUSE("the MicroAPI call ", VF_CALL)
OPKIT_REFUSE("the SIMT API ", GetUintDivMagicAndShift)

}  // namespace AscendC

namespace opkit::builtins {

OPKIT_REFUSE_8("the SIMT API ", asc_vf_call, asc_syncthreads, asc_atomic_add, asc_atomic_max, asc_atomic_min,
               asc_atomic_cas, asc_atomic_exch, asc_threadfence)
OPKIT_REFUSE_8("the SIMT API ", asc_shfl, asc_shfl_down, asc_shfl_up, asc_shfl_xor, asc_ldcg, asc_stcg, asc_reduce_add,
               asc_threadfence_block)

#if OPKIT_ARCH_REGBASE
#define LAUNCH_BOUND(threads)
using dim3 = AscendC::Simt::Dim3;
extern const dim3 threadIdx, blockIdx, blockDim, gridDim;
#endif

}  // namespace opkit::builtins

using namespace opkit::builtins;
