// The scratch space of the library's functions, as tiling code asks for it.
#include "opkit/host/library_tiling.h"

#include "opkit/host/runtime.h"

namespace AscendC {
namespace {

namespace scratch = opkit::scratch;
using opkit::host::architecture;

scratch::Query query_of(OPKIT_SOURCE) {
    return {architecture(), static_cast<uint32_t>(shape.GetShapeSize()), type_size, reuse_source};
}

void give(scratch::Size size, OPKIT_SIZES) {
    most = size.most;
    least = size.least;
}

void give_factor(uint32_t number, OPKIT_FACTORS) {
    tensors = number;
    extra_bytes = 0;
}

bool is_tensor(const TensorShape& shape) { return shape.GetDims() != std::vector<int64_t>{1}; }

void give_reduced_angles(bool is_available, bool reduces, const TensorShape& shape, OPKIT_SIZES) {
    if (is_available) most = least = reduces ? scratch::whole(shape.GetShapeSize(), 32) * 8 + 32 : 0;
}

void give_angle_factors(bool is_available, bool reduces, uint32_t type_size, OPKIT_FACTORS) {
    if (!is_available) return;
    tensors = !reduces ? 0 : type_size == 4 ? 2 : 4;
    extra_bytes = reduces && type_size == 4 ? 32 : 0;
}

bool can_fold(scratch::Fold kind, TensorDataType dtype) {
    using scratch::Fold;
    const bool is_newest = architecture().regbase && architecture().split_cores;
    const int size = ge::GetSizeByDataType(dtype);
    const bool is_integer = dtype == ge::DT_INT8 || dtype == ge::DT_UINT8 || dtype == ge::DT_INT16 ||
                            dtype == ge::DT_UINT16 || dtype == ge::DT_INT32 || dtype == ge::DT_UINT32 ||
                            dtype == ge::DT_INT64 || dtype == ge::DT_UINT64;
    if (dtype == ge::DT_FLOAT) return true;
    if (kind == Fold::Any || kind == Fold::All) return dtype == ge::DT_UINT8;
    if (kind == Fold::Sum) return is_newest && is_integer && size >= 4;
    if (kind != Fold::Max && kind != Fold::Min) return false;
    return dtype == ge::DT_FLOAT16 || (is_newest && (is_integer || dtype == ge::DT_BF16));
}

// CANN sizes a sum as float, and every dtype of an extreme but these three as bytes.
uint32_t folded_type_size(scratch::Fold kind, TensorDataType dtype) {
    if (kind == scratch::Fold::Sum || dtype == ge::DT_FLOAT || dtype == ge::DT_INT32) return 4;
    return dtype == ge::DT_FLOAT16 ? 2 : 1;
}

}  // namespace

#define OPKIT_DEFINE_SIZES(name, formula)                                              \
    void name(OPKIT_SOURCE, OPKIT_SIZES) {                                             \
        give(scratch::formula(query_of(shape, type_size, reuse_source)), most, least); \
    }
#define OPKIT_DEFINE_FACTORS(name, for_half, for_float)                           \
    void Get##name##TmpBufferFactorSize(uint32_t type_size, OPKIT_FACTORS) {      \
        give_factor(type_size == 4 ? for_float : for_half, tensors, extra_bytes); \
    }
#define OPKIT_DEFINE(name, for_half, for_float)        \
    OPKIT_DEFINE_SIZES(Get##name##MaxMinTmpSize, name) \
    OPKIT_DEFINE_FACTORS(name, for_half, for_float)
OPKIT_SCRATCH_TENSORS(OPKIT_DEFINE)
OPKIT_OTHER_FACTORS(OPKIT_DEFINE)
OPKIT_DEFINE(Digamma, (architecture().regbase ? 4 : 16), (architecture().regbase ? 0 : 7))
OPKIT_DEFINE_SIZES(GetHypotMaxMinTmpSize, Hypot)
OPKIT_DEFINE_SIZES(GetSigmoidMaxMinTmpSize, Sigmoid)
OPKIT_DEFINE_SIZES(GetSiluTmpSize, Silu)
OPKIT_DEFINE_SIZES(GetSwishTmpSize, Swish)
OPKIT_DEFINE_FACTORS(Exp, 8, 3)
OPKIT_DEFINE_FACTORS(Mean, 1, 1)
OPKIT_DEFINE_FACTORS(SwiGLU, 6, 0)
#undef OPKIT_DEFINE

#define OPKIT_DEFINE(name, anywhere)                                                                  \
    void Get##name##MaxMinTmpSize(const Platform&, const TensorShape&, uint32_t, bool, OPKIT_SIZES) { \
        if (architecture().regbase && (anywhere || architecture().split_cores)) most = least = 0;     \
    }                                                                                                 \
    void Get##name##TmpBufferFactorSize(const Platform& platform, uint32_t, OPKIT_FACTORS) {          \
        Get##name##MaxMinTmpSize(platform, {}, 0, false, tensors, extra_bytes);                       \
    }
OPKIT_REGISTER_FUNCTIONS(OPKIT_DEFINE)
#undef OPKIT_DEFINE

#define OPKIT_DEFINE(name, fact)                                                                                       \
    void Get##name##MaxMinTmpSize(const name##Config& config, const TensorShape& shape, uint32_t, bool, OPKIT_SIZES) { \
        give_reduced_angles(architecture().fact, config.algo == name##Algo::RADIAN_REDUCTION, shape, most, least);     \
    }                                                                                                                  \
    void Get##name##TmpBufferFactorSize(const name##Config& config, uint32_t type_size, OPKIT_FACTORS) {               \
        give_angle_factors(architecture().fact, config.algo == name##Algo::RADIAN_REDUCTION, type_size, tensors,       \
                           extra_bytes);                                                                               \
    }
OPKIT_DEFINE(Sin, register_library)
OPKIT_DEFINE(Cos, regbase)
#undef OPKIT_DEFINE

void GetHypotTmpBufferFactorSize(uint32_t, OPKIT_FACTORS) {
    give_factor(architecture().regbase ? 0 : tensors, tensors, extra_bytes);
}

void GetRoundMaxMinTmpSize(const Platform&, OPKIT_SOURCE, OPKIT_SIZES) {
    if (architecture().memory_library) give(scratch::Round(query_of(shape, type_size, reuse_source)), most, least);
}

void GetRoundTmpBufferFactorSize(const Platform&, uint32_t type_size, OPKIT_FACTORS) {
    const uint32_t number = scratch::Round({architecture(), 1, type_size, false}).least / scratch::repeat;
    give_factor(architecture().memory_library ? number : tensors, tensors, extra_bytes);
}

bool GetExpMaxMinTmpSize(OPKIT_SOURCE, OPKIT_SIZES) {
    give(scratch::Exp(query_of(shape, type_size, reuse_source)), most, least);
    return true;
}

void GetPowerMaxMinTmpSize(const TensorShape& base, const TensorShape& exponent, bool is_integer, uint32_t type_size,
                           bool, OPKIT_SIZES) {
    if (!architecture().memory_library && !architecture().vector_registers) return;
    const scratch::Query query = query_of(is_tensor(base) ? base : exponent, type_size, false);
    give(scratch::power(query, !is_tensor(base) || !is_tensor(exponent), is_integer), most, least);
}

void GetPowerTmpBufferFactorSize(bool base_is_tensor, bool exponent_is_tensor, bool is_integer, uint32_t type_size,
                                 OPKIT_FACTORS) {
    if (architecture().vector_registers)
        return give_factor(is_integer ? 0 : type_size == 4 ? 3 : 6, tensors, extra_bytes);
    if (!architecture().memory_library) return;
    tensors = scratch::power_tensors({architecture(), 1, type_size, false}, !base_is_tensor || !exponent_is_tensor,
                                     is_integer);
    extra_bytes = is_integer ? 0 : scratch::repeat;
}

void GetReGluMaxMinTmpSize(OPKIT_SOURCE, OPKIT_SIZES) {
    if (!reuse_source) give(scratch::ReGlu(query_of(shape, type_size, false)), most, least);
}

void GetSwiGLUMaxMinTmpSize(const TensorShape& shape, uint32_t type_size, OPKIT_SIZES, bool) {
    give(scratch::SwiGLU(query_of(shape, type_size, false)), most, least);
}

uint32_t GetGeluMaxTmpSize(const TensorShape& shape, uint32_t size) {
    return scratch::Gelu(query_of(shape, size, false)).most;
}
uint32_t GetGeluMinTmpSize(const TensorShape& shape, uint32_t size) {
    return scratch::Gelu(query_of(shape, size, false)).least;
}

void GetGeluMaxMinTmpSize(const TensorShape& shape, uint32_t type_size, OPKIT_SIZES) {
    give(scratch::Gelu(query_of(shape, type_size, false)), most, least);
}

void GetAscendQuantMaxMinTmpSize(const TensorShape& shape, uint32_t type_size, OPKIT_SIZES) {
    give(scratch::AscendQuant(query_of(shape, type_size, false)), most, least);
}

void GetAscendQuantTmpBufferFactorSize(OPKIT_FACTORS) { give_factor(2, tensors, extra_bytes); }

uint32_t GetConcatTmpSize(const Platform&, uint32_t elements, uint32_t type_size) {
    return architecture().pair_sort_scratch ? 0 : elements * 8 * type_size;
}

uint32_t GetSortTmpSize(const Platform& platform, uint32_t elements, uint32_t type_size) {
    return scratch::larger(GetConcatTmpSize(platform, elements, type_size), elements * 8);
}

#define OPKIT_DEFINE(name, kind)                                                                                     \
    void GetReduce##name##MaxMinTmpSize(const TensorShape& shape, TensorDataType dtype, ReducePattern pattern, bool, \
                                        bool reuse_source, OPKIT_SIZES) {                                            \
        constexpr scratch::Fold fold = scratch::Fold::kind;                                                          \
        if (!can_fold(fold, dtype)) return;                                                                          \
        const scratch::MatrixQuery query = opkit::host::matrix_of(shape, folded_type_size(fold, dtype));             \
        most = least = scratch::fold_axis(query, fold, pattern == ReducePattern::AR, reuse_source);                  \
    }
OPKIT_FOLDS(OPKIT_DEFINE)
#undef OPKIT_DEFINE

void GetSumMaxMinTmpSize(uint32_t count, uint32_t type_size, bool, OPKIT_SIZES) {
    most = least = scratch::sum(count, type_size);
}

void GetMeanMaxMinTmpSize(uint32_t count, uint32_t type_size, uint32_t sum_size, bool, OPKIT_SIZES) {
    most = least = scratch::mean(count, type_size, sum_size);
}

void GetCumSumMaxMinTmpSize(const TensorShape& shape, uint32_t type_size, bool is_last_axis, bool, OPKIT_SIZES) {
    if (shape.GetDimNum() != 2 || shape.GetDim(1) * type_size % scratch::block != 0) return;
    give(scratch::cumulative_sum(opkit::host::matrix_of(shape, type_size), is_last_axis), most, least);
}

void GetBroadCastMaxMinTmpSize(const Platform&, const TensorShape& source, const TensorShape& result,
                               uint32_t type_size, bool, OPKIT_SIZES) {
    const size_t rank = result.GetDimNum();
    if (source.GetDimNum() != rank || source.GetShapeSize() <= 0 || (architecture().memory_library && rank > 2)) return;
    for (size_t axis = 0; axis < rank; ++axis) {
        if (source.GetDim(axis) != 1 && source.GetDim(axis) != result.GetDim(axis)) return;
    }
    const scratch::MatrixQuery query = opkit::host::matrix_of(result, type_size);
    const uint32_t count = source.GetShapeSize(), per_block = scratch::block / scratch::larger(type_size, 2);
    const bool stretches_rows = source.GetDim(1) == 1;
    if (count != 1 && count != result.GetShapeSize()) {
        const bool is_aligned =
            stretches_rows ? architecture().split_cores || query.rows % per_block == 0 : query.columns % per_block == 0;
        if (!architecture().memory_library || !is_aligned) return;
    }
    give(scratch::broadcast(query, count, stretches_rows), most, least);
}

void GetUnPadMaxMinTmpSize(const Platform&, const TensorShape& shape, uint32_t type_size, OPKIT_SIZES) {
    give(scratch::unpad(opkit::host::matrix_of(shape, type_size)), most, least);
}

void GetSelectMaxMinTmpSize(OPKIT_SELECTION, OPKIT_SIZES) {
    const TensorShape& tensor = first.GetDimNum() == 0 || first.GetShapeSize() == 1 ? second : first;
    const uint32_t count = tensor.GetShapeSize(), mask_columns = opkit::host::matrix_of(mask, mask_type_size).columns;
    const bool copies_mask =
        !reuse_mask && mask_columns > 1 && mask_columns != opkit::host::matrix_of(tensor, type_size).columns;
    give(scratch::select_by_bytes(count, copies_mask ? count * mask_type_size : 0), most, least);
}

#define OPKIT_DEFINE(name, result)                                                                       \
    uint32_t name(OPKIT_SELECTION) {                                                                     \
        uint32_t most, least;                                                                            \
        GetSelectMaxMinTmpSize(first, second, type_size, mask, mask_type_size, reuse_mask, most, least); \
        return result;                                                                                   \
    }
OPKIT_DEFINE(GetSelectMaxTmpSize, most)
OPKIT_DEFINE(GetSelectMinTmpSize, least)
#undef OPKIT_DEFINE

}  // namespace AscendC
