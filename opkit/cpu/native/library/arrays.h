// The library functions on whole arrays that only units with vector registers have.
#pragma once

#include "opkit/library/math.h"

namespace AscendC {

#define OPKIT_FMA(space_parameter, space, name)                                                                     \
    template <const auto&..., class T>                                                                              \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b, const LocalTensor<T>& c, \
              space_parameter OPKIT_COUNT_AND_SITE) {                                                               \
        OPKIT_REQUIRE(name, T, floats);                                                                             \
        opkit::kernel::multiply_add({#name, site, space}, dst.view, a.view, b.view, c.view, count);                 \
    }
OPKIT_SCRATCH_FORMS(OPKIT_FMA, Fma)

enum class SortType { RADIX_SORT, MERGE_SORT };
struct SortConfig {
    SortType type = SortType::RADIX_SORT;
    bool isDescend = false, hasSrcIndex = false, hasDstIndex = false;
};
inline constexpr SortConfig DEFAULT_SORT_CONFIG;

#define OPKIT_SORT_OPTIONS bool = false, const SortConfig& config = DEFAULT_SORT_CONFIG
#define OPKIT_SORT(space_parameter, space, name)                                                                 \
    template <class T, OPKIT_SORT_OPTIONS>                                                                       \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, space_parameter OPKIT_COUNT_AND_SITE) {      \
        opkit::kernel::sort_values({#name, site, space}, dst.view, nullptr, src.view, nullptr, count,            \
                                   config.isDescend, config.type == SortType::RADIX_SORT);                       \
    }                                                                                                            \
    template <class T, OPKIT_SORT_OPTIONS>                                                                       \
    void name(const LocalTensor<T>& dst, const LocalTensor<uint32_t>& places, const LocalTensor<T>& src,         \
              space_parameter OPKIT_COUNT_AND_SITE) {                                                            \
        opkit::kernel::sort_values({#name, site, space}, dst.view, &places.view, src.view, nullptr, count,       \
                                   config.isDescend, config.type == SortType::RADIX_SORT);                       \
    }                                                                                                            \
    template <class T, class U, OPKIT_SORT_OPTIONS>                                                              \
    void name(const LocalTensor<T>& dst, const LocalTensor<U>& places, const LocalTensor<T>& src,                \
              const LocalTensor<U>& indexes, space_parameter OPKIT_COUNT_AND_SITE) {                             \
        opkit::kernel::sort_values({#name, site, space}, dst.view, &places.view, src.view, &indexes.view, count, \
                                   config.isDescend, config.type == SortType::RADIX_SORT);                       \
    }
OPKIT_SCRATCH_FORMS(OPKIT_SORT, Sort)

#define OPKIT_INTERLEAVE(name, splits)                                                                        \
    template <class T>                                                                                        \
    void name(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,             \
              const LocalTensor<T>& src1, OPKIT_COUNT) {                                                      \
        opkit::kernel::interleave({#name, site}, dst0.view, dst1.view, src0.view, &src1.view, count, splits); \
    }
OPKIT_INTERLEAVE(Interleave, false)
OPKIT_INTERLEAVE(DeInterleave, true)

template <class T>
void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src, OPKIT_COUNT) {
    opkit::kernel::interleave({"DeInterleave", site}, dst0.view, dst1.view, src.view, nullptr, count / 2, true);
}

using PhiloxKey = uint32_t[2];
using PhiloxCounter = uint32_t[4];
struct PhiloxRandomParams {
    uint32_t stride, row, column;
};

template <uint16_t rounds = 7, class T>
void PhiloxRandom(const LocalTensor<T>& dst, const PhiloxKey& key, const PhiloxCounter& counter,
                  const PhiloxRandomParams& shape, OPKIT_SITE) {
    static_assert(rounds == 7 || rounds == 10, "opkit: PhiloxRandom takes 7 or 10 rounds");
    static_assert(SupportType<T, uint32_t, int32_t, float>(), "opkit: PhiloxRandom does not take this dtype");
    opkit::kernel::philox({"PhiloxRandom", site}, dst.view, key, counter, rounds,
                          {shape.row, shape.column, shape.stride});
}
template <uint16_t rounds = 7, class T>
void PhiloxRandom(const LocalTensor<T>& dst, const PhiloxKey& key, const PhiloxCounter& counter, uint16_t count,
                  OPKIT_SITE) {
    PhiloxRandom<rounds>(dst, key, counter, PhiloxRandomParams{count, 1, count}, site);
}

// The device's also holds strides, which are its library's own.
struct BroadcastTiling {
    uint32_t oriRank, oriSrcShape[9], oriDstShape[9];
};

template <class T, int = -1, uint32_t* = nullptr, uint32_t* = nullptr>
void GetBroadcastTilingInfo(uint32_t rank, const uint32_t* dst_shape, const uint32_t* src_shape, bool is_padded,
                            BroadcastTiling& tiling, OPKIT_SITE) {
    opkit::kernel::check_broadcast_tiling(rank, is_padded, site);
    tiling.oriRank = rank;
    __builtin_memcpy(tiling.oriSrcShape, src_shape, rank * sizeof *src_shape);
    __builtin_memcpy(tiling.oriDstShape, dst_shape, rank * sizeof *dst_shape);
}

template <class T, int = -1, uint32_t* = nullptr, uint32_t* = nullptr, bool = false>
void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t*, const uint32_t*,
               BroadcastTiling* tiling, OPKIT_SITE) {
    opkit::kernel::broadcast({"Broadcast", site}, dst.view, src.view, tiling->oriRank, 0, tiling->oriDstShape,
                             tiling->oriSrcShape);
}

}  // namespace AscendC
