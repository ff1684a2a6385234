// Gathering, scattering, transposing and sorting.
#pragma once

#include "opkit/vector/arithmetic.h"

namespace AscendC {

#define OPKIT_GATHER(name, scatter)                                                                       \
    template <class T>                                                                                    \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, \
              uint32_t base, uint32_t count, OPKIT_SITE) {                                                \
        OPKIT_REQUIRE(name, T, gather);                                                                   \
        opkit::kernel::gather({#name, site}, dst.view, src.view, offsets.view, base, scatter,             \
                              opkit::kernel::Extent(count));                                              \
    }                                                                                                     \
    template <class T>                                                                                    \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, \
              uint32_t base, opkit::kernel::Mask mask, int64_t repeats, uint16_t stride, OPKIT_SITE) {    \
        OPKIT_REQUIRE(name, T, gather);                                                                   \
        opkit::kernel::gather({#name, site}, dst.view, src.view, offsets.view, base, scatter,             \
                              {true, mask, repeats, opkit::kernel::Stride{1, stride}});                   \
    }
OPKIT_GATHER(Gather, false)
OPKIT_GATHER(Scatter, true)

template <class T>
void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
             int64_t repeats, const GatherRepeatParams& strides, OPKIT_SITE) {
    OPKIT_REQUIRE(Gatherb, T, gather);
    opkit::kernel::fill_blocks({"Gatherb", site}, dst.view, src.view, &offsets.view, repeats, strides);
}

template <class T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeats, const BrcbRepeatParams& strides,
          OPKIT_SITE) {
    OPKIT_REQUIRE(Brcb, T, move);
    opkit::kernel::fill_blocks({"Brcb", site}, dst.view, src.view, nullptr, repeats, strides);
}

template <class T, class U, GatherMaskMode = GatherMaskMode::VERSION_V2>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& pattern, bool counted,
                uint32_t count, const GatherMaskParams& strides, uint64_t& kept, OPKIT_SITE) {
    OPKIT_REQUIRE(GatherMask, T, gather);
    kept =
        opkit::kernel::gather_mask({"GatherMask", site}, dst.view, src.view, &pattern.view, 0, counted, count, strides);
}

template <class T, GatherMaskMode = GatherMaskMode::VERSION_V2>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t pattern, bool counted, uint32_t count,
                const GatherMaskParams& strides, uint64_t& kept, OPKIT_SITE) {
    OPKIT_REQUIRE(GatherMask, T, gather);
    kept =
        opkit::kernel::gather_mask({"GatherMask", site}, dst.view, src.view, nullptr, pattern, counted, count, strides);
}

template <class T> void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, OPKIT_SITE) {
    OPKIT_REQUIRE(Transpose, T, transpose);
    opkit::kernel::transpose({"Transpose", site}, dst.view, src.view, nullptr, {});
}

template <class T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& scratch,
               const TransposeParamsExt& shape, OPKIT_SITE) {
    OPKIT_REQUIRE(Transpose, T, transpose_blocks);
    opkit::kernel::transpose({"Transpose", site}, dst.view, src.view, &scratch.view, shape);
}

#define OPKIT_HAS_TRANSPOSE opkit::kernel::support::has<T>(opkit::kernel::support::transpose_blocks)
template <class T, OPKIT_IF(!OPKIT_HAS_TRANSPOSE)>
OPKIT_LACKING("TransDataTo5HD does not take this dtype")
void TransDataTo5HD(const uint64_t[16], const uint64_t[16], const TransDataTo5HDParams&, OPKIT_SITE);

template <class T, OPKIT_IF(OPKIT_HAS_TRANSPOSE)>
void TransDataTo5HD(const uint64_t dst[16], const uint64_t src[16], const TransDataTo5HDParams& params, OPKIT_SITE) {
    opkit::kernel::transpose_blocks({"TransDataTo5HD", site}, dst, src, sizeof(T), params);
}

template <class T>
void TransDataTo5HD(const LocalTensor<T> (&dst)[16], const LocalTensor<T> (&src)[16],
                    const TransDataTo5HDParams& params, OPKIT_SITE) {
    OPKIT_REQUIRE(TransDataTo5HD, T, transpose_blocks);
    uint64_t to[16], from[16];
    for (int row = 0; row < 16; ++row) {
        to[row] = reinterpret_cast<uint64_t>(dst[row].view.data);
        from[row] = reinterpret_cast<uint64_t>(src[row].view.data);
    }
    TransDataTo5HD<T>(to, from, params, site);
}

template <class T>
void TransDataTo5HD(const LocalTensor<uint64_t>& dst, const LocalTensor<uint64_t>& src,
                    const TransDataTo5HDParams& params, OPKIT_SITE) {
    TransDataTo5HD<T>((uint64_t*)dst.GetPhyAddr(), (uint64_t*)src.GetPhyAddr(), params, site);
}

// An internal function of CANN's headers, which some operators call with raw pointers.
template <class T>
void TransDataTo5HDImpl(T* const dst[16], T* const src[16], const TransDataTo5HDParams& params, OPKIT_SITE) {
    TransDataTo5HD<T>(reinterpret_cast<const uint64_t*>(dst), reinterpret_cast<const uint64_t*>(src), params, site);
}

// Sorting works on 8-byte pairs of a score and an index, and puts the highest score first.

template <class T> struct MrgSortSrcList {
    LocalTensor<T> src1, src2, src3, src4;

    MrgSortSrcList() = default;
    MrgSortSrcList(const LocalTensor<T>& first, const LocalTensor<T>& second, const LocalTensor<T>& third,
                   const LocalTensor<T>& fourth)
        : src1(first), src2(second), src3(third), src4(fourth) {}
};

template <class T> constexpr uint32_t GetSortLen(uint32_t count) { return count * 8 / sizeof(T); }
template <class T> constexpr uint32_t GetSortOffset(uint32_t offset) { return GetSortLen<T>(offset); }

template <class T> void Concat(LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>&, int32_t) {
    dst = src;
}

template <class T>
void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indexes,
            int32_t repeats, OPKIT_SITE) {
    OPKIT_REQUIRE(Sort32, T, floats);
    opkit::kernel::sort_pairs({"Sort32", site}, dst.view, scores.view, indexes.view, repeats, nullptr);
}

template <class T, bool isFullSort>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indexes,
          const LocalTensor<T>& scratch, int32_t repeats, OPKIT_SITE) {
    OPKIT_REQUIRE(Sort, T, floats);
    opkit::kernel::sort_pairs({"Sort", site}, dst.view, scores.view, indexes.view, repeats,
                              isFullSort ? &scratch.view : nullptr);
}

template <class T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& info, OPKIT_SITE) {
    OPKIT_REQUIRE(MrgSort, T, floats);
    const opkit::kernel::Local* const lists[] = {&src.src1.view, &src.src2.view, &src.src3.view, &src.src4.view};
    opkit::kernel::merge_pairs({"MrgSort", site}, dst.view, lists, info);
}

template <class T, bool isExhaustedSuspension = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const uint16_t lengths[4], uint32_t merged[4],
             uint16_t valid, int32_t repeats, OPKIT_SITE) {
    MrgSort(dst, src, MrgSort4Info(lengths, isExhaustedSuspension, valid, repeats), site);
    for (int list = 0; isExhaustedSuspension && list < 4; ++list) merged[list] = opkit::kernel::last_merged(list);
}

inline void GetMrgSortResult(uint16_t& first, uint16_t& second, uint16_t& third, uint16_t& fourth) {
    first = opkit::kernel::last_merged(0);
    second = opkit::kernel::last_merged(1);
    third = opkit::kernel::last_merged(2);
    fourth = opkit::kernel::last_merged(3);
}

template <class T>
void Extract(const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indexes, const LocalTensor<T>& pairs,
             int32_t repeats, OPKIT_SITE) {
    OPKIT_REQUIRE(Extract, T, floats);
    opkit::kernel::split_pairs({"Extract", site}, scores.view, indexes.view, pairs.view, repeats);
}

}  // namespace AscendC
