// Converts tiles to the type that the epilogue computes in, and back.
#ifndef LINEAR_SWISH_TILE_H
#define LINEAR_SWISH_TILE_H

#include "kernel_operator.h"

namespace NsLinearSwish {
using namespace AscendC;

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
        PipeBarrier<PIPE_V>();
    }
}

template <typename Wide, typename T>
__aicore__ inline void Narrow(const LocalTensor<T>& dst, const LocalTensor<Wide>& src, uint32_t count)
{
    if constexpr (IsSameType<T, half>::value) {
        // Rounds to nearest, and is the mode that every chip has for half.
        Cast(dst, src, RoundMode::CAST_NONE, count);
        PipeBarrier<PIPE_V>();
    } else if constexpr (!IsSameType<T, Wide>::value) {
        Cast(dst, src, RoundMode::CAST_RINT, count);
        PipeBarrier<PIPE_V>();
    }
}
} // namespace NsLinearSwish

#endif // LINEAR_SWISH_TILE_H
