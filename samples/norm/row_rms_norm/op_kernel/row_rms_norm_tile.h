// Moves exactly `count` elements between global memory and the Unified Buffer, and converts them.
#ifndef ROW_RMS_NORM_TILE_H
#define ROW_RMS_NORM_TILE_H

#include "kernel_operator.h"

namespace NsRowRmsNorm {
using namespace AscendC;

template <typename T>
__aicore__ inline void LoadTile(const LocalTensor<T>& dst, const GlobalTensor<T>& src, uint32_t count)
{
    const DataCopyExtParams extent{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
    DataCopyPad(dst, src, extent, DataCopyPadExtParams<T>{false, 0, 0, 0});
}

template <typename T>
__aicore__ inline void StoreTile(const GlobalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count)
{
    const DataCopyExtParams extent{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
    DataCopyPad(dst, src, extent);
}

// The tile in the type that the kernel computes in: `tile` itself, or else `spare`.
template <typename Wide, typename T>
__aicore__ inline LocalTensor<Wide> WideView(const LocalTensor<T>& tile, const LocalTensor<Wide>& spare)
{
    if constexpr (IsSameType<T, Wide>::value) {
        return tile;
    } else {
        return spare;
    }
}

template <typename Wide, typename T>
__aicore__ inline void Widen(const LocalTensor<Wide>& dst, const LocalTensor<T>& src, uint32_t count)
{
    if constexpr (!IsSameType<T, Wide>::value) {
        Cast(dst, src, RoundMode::CAST_NONE, count);
    }
}

template <typename Wide, typename T>
__aicore__ inline void Narrow(const LocalTensor<T>& dst, const LocalTensor<Wide>& src, uint32_t count)
{
    if constexpr (IsSameType<T, half>::value) {
        // Rounds to nearest, and is the mode that every chip has for half.
        Cast(dst, src, RoundMode::CAST_NONE, count);
    } else if constexpr (!IsSameType<T, Wide>::value) {
        Cast(dst, src, RoundMode::CAST_RINT, count);
    }
}
} // namespace NsRowRmsNorm

#endif // ROW_RMS_NORM_TILE_H
