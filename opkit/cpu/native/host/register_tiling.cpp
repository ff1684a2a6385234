// The scratch space of the library's sorting and normalisations, on units with vector registers.
#include "opkit/host/library_tiling.h"
#include "opkit/host/runtime.h"

namespace AscendC {
namespace {

using opkit::scratch::whole;

void give_with_registers(const char* function, uint32_t bytes, OPKIT_SIZES) {
    if (!opkit::host::architecture().vector_registers) {
        std::fprintf(stderr, "opkit: %s is out of scope for the CPU runtime on this compute unit\n", function);
        std::abort();
    }
    most = least = bytes;
}

}  // namespace

void GetSortMaxMinTmpSize(const TensorShape& shape, TensorDataType values, TensorDataType indexes, bool reuse_source,
                          const SortConfig& config, OPKIT_SIZES) {
    if (!opkit::host::architecture().vector_registers || (config.hasSrcIndex && !config.hasDstIndex)) return;
    if (!config.hasSrcIndex && config.hasDstIndex && indexes != ge::DT_UINT32) return;
    if (config.type == SortType::MERGE_SORT)
        return give_with_registers(__func__, shape.GetShapeSize() * 8, most, least);
    const uint32_t size = ge::GetSizeByDataType(values);
    const bool counts_indexes = config.hasDstIndex && !config.hasSrcIndex;
    uint32_t per_element = counts_indexes && size == 1 ? 5 : 7;
    if (size > 1 && counts_indexes) per_element += sizeof(uint32_t);
    if (size > 1 && !reuse_source) per_element += size + (config.hasSrcIndex ? ge::GetSizeByDataType(indexes) : 0);
    most = least = whole(shape.GetShapeSize(), 32) * per_element + 512;
}

void GetLayerNormMaxMinTmpSize(const TensorShape& shape, uint32_t, bool, bool gives_rstd, bool, OPKIT_SIZES) {
    const uint32_t partial_sums = whole(whole(shape.GetDims().back(), 64) / 64, 128);
    give_with_registers(__func__, (partial_sums + shape.GetDim(0) * (gives_rstd ? 1 : 2)) * 4, most, least);
}

void GetNormalizeMaxMinTmpSize(const TensorShape&, uint32_t, uint32_t, bool, bool, bool, OPKIT_SIZES) {
    give_with_registers(__func__, 0, most, least);
}

void GetWelfordUpdateMaxMinTmpSize(const TensorShape&, uint32_t, uint32_t, bool, bool, OPKIT_SIZES) {
    give_with_registers(__func__, 0, most, least);
}

void GetWelfordFinalizeMaxMinTmpSize(const TensorShape& shape, uint32_t, bool, OPKIT_SIZES) {
    const uint32_t columns = shape.GetDims().back(), folded = columns == 0 ? 0 : 1u << (31 - __builtin_clz(columns));
    give_with_registers(__func__, (columns + whole(folded / 64, 128)) * 4, most, least);
}

}  // namespace AscendC
