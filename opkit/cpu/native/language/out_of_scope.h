// The cube, and the other APIs that the CPU runtime lacks.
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
OPKIT_LIBRARY(LayerNormGrad, LayerNormGradBeta, RmsNorm, BatchNorm, GroupNorm, DeepNorm, TopK, DropOut)
OPKIT_REFUSE("the API ", LogSoftMax)
OPKIT_REFUSE("the API ", SoftmaxFlash)
OPKIT_REFUSE("the API ", SoftmaxFlashV2)
OPKIT_REFUSE("the API ", AdjustSoftMaxRes)
#if !OPKIT_ARCH_VECTOR_REGISTERS
OPKIT_REFUSE("the API ", LayerNorm)
OPKIT_REFUSE("the API ", Normalize)
OPKIT_REFUSE("the API ", WelfordUpdate)
OPKIT_REFUSE("the API ", WelfordFinalize)
#endif
OPKIT_LIBRARY(AscendDequant, AscendAntiQuant, ConfusionTranspose, Pad, ProposalConcat, ProposalExtract, RpSort16,
              MrgSort4)
OPKIT_LIBRARY(CastDequant, CastDeq, AddDeqRelu, BilinearInterpolation, VectorPadding, ReduceXorSum, SoftmaxFlashV3,
              TransData)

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
}  // namespace opkit::refused

#define REGIST_MATMUL_OBJ(...) opkit::refused::register_matmul()
