// The APIs that the CPU runtime lacks.
// They are declared, so that code which mentions them compiles; a call that can run is one error that names the API.
#pragma once

#include <initializer_list>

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

struct hifloat4x2_t;
enum class pad_t : uint8_t { PAD_NONE };

namespace AscendC {

// The copies out of L0C of the units without Fixpipe. Kernels for several units mention them.
enum class BlockMode : uint8_t { BLOCK_MODE_NORMAL, BLOCK_MODE_MATRIX, BLOCK_MODE_VECTOR };
enum class DeqScale : uint8_t { DEQ_NONE, DEQ, VDEQ, DEQ8, VDEQ8, DEQ16, VDEQ16 };
struct DataCopyEnhancedParams {
    BlockMode blockMode;
    DeqScale deqScale;
    uint64_t deqValue, deqTensorAddr;
    bool isRelu;

    template <class... Fields> DataCopyEnhancedParams(const Fields&...) {}
};
template <class To, class From, class Extent, class Enhanced,
          class = std::enable_if_t<std::is_same_v<Enhanced, DataCopyEnhancedParams>>>
OPKIT_REFUSED("DataCopy with DataCopyEnhancedParams")
void DataCopy(const To&, const From&, const Extent&, const Enhanced&);

#define OPKIT_LIBRARY(...) OPKIT_REFUSE_8("the API ", __VA_ARGS__)
OPKIT_LIBRARY(LayerNormGrad, LayerNormGradBeta, RmsNorm, BatchNorm, GroupNorm, DeepNorm, TopK, SoftmaxFlash)
OPKIT_REFUSE("the API ", LogSoftMax)
OPKIT_REFUSE("the API ", InitDump)
#if !OPKIT_ARCH_VECTOR_REGISTERS
OPKIT_REFUSE("the API ", LayerNorm)
OPKIT_REFUSE("the API ", Normalize)
OPKIT_REFUSE("the API ", WelfordUpdate)
OPKIT_REFUSE("the API ", WelfordFinalize)
#endif
OPKIT_LIBRARY(NewReduceMaxLastNDImpl, copy_data_align64, ConfusionTranspose, Pad, ProposalConcat, ProposalExtract,
              RpSort16, MrgSort4)
OPKIT_LIBRARY(CastDequant, CastDeq, AddDeqRelu, BilinearInterpolation, VectorPadding, ReduceXorSum, SoftmaxFlashV3,
              TransData)

#define OPKIT_CUBE_API(...) OPKIT_REFUSE_8("the cube API ", __VA_ARGS__)
OPKIT_CUBE_API(Gemm, Conv2D, LoadDataWithSparse, MmadWithSparse, LoadImageToLocal, SetAippFunctions, LoadDataUnzip,
               BroadCastVecToMM)
// Its parameters are usually written in braces, which `...` does not take.
template <class...>
OPKIT_REFUSED("the cube API MmadWithSparse")
void MmadWithSparse(opkit::refused::Anything, opkit::refused::Anything, opkit::refused::Anything,
                    std::initializer_list<opkit::refused::Anything>);

}  // namespace AscendC
