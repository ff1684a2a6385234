// Reductions over pairs, blocks, repeats and whole tensors.
#pragma once

#include "opkit/vector/arithmetic.h"

namespace AscendC {

// The APIs differ in the order of `mask` and `repeats`, and in whether the caller names the kind.
#define OPKIT_MASK_FIRST opkit::kernel::Mask mask, int32_t repeats
#define OPKIT_REPEATS_FIRST int32_t repeats, opkit::kernel::Mask mask
#define OPKIT_REDUCE_GROUPS(head, name, kind, group, leading)                                                       \
    template <head()>                                                                                               \
    void name(const LocalTensor<T>& dst, const LocalTensor<U>& src, leading, int32_t dst_repeat, int32_t src_block, \
              int32_t src_repeat, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, OPKIT_SITE) {                 \
        OPKIT_REQUIRE(name, U, reduce);                                                                             \
        static_assert(std::is_same_v<T, U>, "opkit: " #name " takes one dtype for source and destination");         \
        opkit::kernel::reduce_groups({#name, site}, kind, opkit::kernel::Group::group, dst.view, src.view, order,   \
                                     {isSetMask, mask, repeats, {1, dst_repeat}, {src_block, src_repeat}});         \
    }
#define OPKIT_NAMED_KIND() class T, bool isSetMask = true, class U
#define OPKIT_GIVEN_KIND() ReduceType kind, class T, class U, bool isSetMask = true
OPKIT_REDUCE_GROUPS(OPKIT_NAMED_KIND, WholeReduceSum, ReduceType::SUM, Repeat, OPKIT_MASK_FIRST)
OPKIT_REDUCE_GROUPS(OPKIT_NAMED_KIND, WholeReduceMax, ReduceType::MAX, Repeat, OPKIT_MASK_FIRST)
OPKIT_REDUCE_GROUPS(OPKIT_NAMED_KIND, WholeReduceMin, ReduceType::MIN, Repeat, OPKIT_MASK_FIRST)
OPKIT_REDUCE_GROUPS(OPKIT_NAMED_KIND, BlockReduceSum, ReduceType::SUM, Block, OPKIT_REPEATS_FIRST)
OPKIT_REDUCE_GROUPS(OPKIT_NAMED_KIND, BlockReduceMax, ReduceType::MAX, Block, OPKIT_REPEATS_FIRST)
OPKIT_REDUCE_GROUPS(OPKIT_NAMED_KIND, BlockReduceMin, ReduceType::MIN, Block, OPKIT_REPEATS_FIRST)
OPKIT_REDUCE_GROUPS(OPKIT_NAMED_KIND, PairReduceSum, ReduceType::SUM, Pair, OPKIT_REPEATS_FIRST)
OPKIT_REDUCE_GROUPS(OPKIT_GIVEN_KIND, ReduceRepeat, kind, Repeat, OPKIT_MASK_FIRST)
OPKIT_REDUCE_GROUPS(OPKIT_GIVEN_KIND, ReduceDataBlock, kind, Block, OPKIT_MASK_FIRST)
OPKIT_REDUCE_GROUPS(OPKIT_GIVEN_KIND, ReducePairElem, kind, Pair, OPKIT_MASK_FIRST)

template <class T, bool isSetMask = true>
void RepeatReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats, int32_t mask, int32_t,
                     int32_t src_block, int32_t dst_repeat, int32_t src_repeat, OPKIT_SITE) {
    WholeReduceSum<T, isSetMask>(dst, src, mask, repeats, dst_repeat, src_block, src_repeat, {}, site);
}

#define OPKIT_REDUCE_ALL(name, kind, index_parameter, with_index)                                                    \
    template <class T, bool isSetMask = true>                                                                        \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch, int32_t count,    \
              index_parameter) {                                                                                     \
        OPKIT_REQUIRE(name, T, reduce);                                                                              \
        opkit::kernel::reduce_all({#name, site}, ReduceType::kind, dst.view, src.view, scratch.view, with_index,     \
                                  OPKIT_COUNT_EXTENT);                                                               \
    }                                                                                                                \
    template <class T>                                                                                               \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch, OPKIT_MASK_FIRST, \
              int32_t src_repeat, index_parameter) {                                                                 \
        OPKIT_REQUIRE(name, T, reduce);                                                                              \
        opkit::kernel::reduce_all({#name, site}, ReduceType::kind, dst.view, src.view, scratch.view, with_index,     \
                                  {true, mask, repeats, {1, 8}, {1, src_repeat}});                                   \
    }
#define OPKIT_INDEX_AND_SITE bool index = false, OPKIT_SITE
OPKIT_REDUCE_ALL(ReduceSum, SUM, OPKIT_SITE, false)
OPKIT_REDUCE_ALL(ReduceMax, MAX, OPKIT_INDEX_AND_SITE, index)
OPKIT_REDUCE_ALL(ReduceMin, MIN, OPKIT_INDEX_AND_SITE, index)

template <class T> void GetReduceRepeatMaxMinSpr(T& value, T& index) {
    opkit::kernel::last_reduction(&value, &index, sizeof(T));
}
template <class T> void GetReduceRepeatMaxMinSpr(T& value) {
    opkit::kernel::last_reduction(&value, nullptr, sizeof(T));
}
template <class T, class... Index> void GetReduceMaxMinCount(T& value, Index&... index) {
    GetReduceRepeatMaxMinSpr(value, index...);
}

template <class T = int64_t> T GetReduceRepeatSumSpr() {
    T value;
    GetReduceRepeatMaxMinSpr(value);
    return value;
}
template <class T = int64_t> T GetAccVal() { return GetReduceRepeatSumSpr<T>(); }

}  // namespace AscendC

inline int64_t get_acc_val() { return AscendC::GetAccVal(); }
