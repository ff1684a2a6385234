// Moves exactly `count` elements between global memory and the Unified Buffer, and converts them.
#ifndef SAMPLES_TILE_H
#define SAMPLES_TILE_H

#include "kernel_operator.h"

namespace Samples {
using namespace AscendC;

// Ascend 310P and the first Ascend 910 have no DataCopyPad, and their DataCopy moves whole 32-byte blocks.
#if __CCE_AICORE__ == 100 || __CCE_AICORE__ == 200
template <typename T>
__aicore__ inline void LoadTile(const LocalTensor<T>& dst, const GlobalTensor<T>& src, uint32_t count)
{
    const uint32_t whole = count - count % (32 / sizeof(T));
    if (whole > 0) {
        DataCopy(dst, src, whole);
    }
    if (whole < count) {
        PipeBarrier<PIPE_ALL>();
        for (uint32_t i = whole; i < count; ++i) {
            dst.SetValue(i, src.GetValue(i));
        }
        PipeBarrier<PIPE_ALL>();
    }
}

// Scalar stores go back to memory in 64-byte cache lines, so they get the last line to themselves.
template <typename T>
__aicore__ inline void StoreTile(GlobalTensor<T> dst, const LocalTensor<T>& src, uint32_t count)
{
    const uint32_t whole = count - count % (64 / sizeof(T));
    if (whole > 0) {
        DataCopy(dst, src, whole);
    }
    if (whole < count) {
        PipeBarrier<PIPE_ALL>();
        for (uint32_t i = whole; i < count; ++i) {
            dst.SetValue(i, src.GetValue(i));
        }
#if __CCE_AICORE__ == 200
        DataCacheCleanAndInvalid<T, CacheLine::SINGLE_CACHE_LINE>(dst[whole]);
#endif
        PipeBarrier<PIPE_ALL>();
    }
}
#else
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
#endif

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

__aicore__ inline uint64_t Least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

// Makes one pipe wait for another, as the scalar unit must for a vector result.
template <HardEvent event>
__aicore__ inline void Synchronise()
{
    const TEventID id = GetTPipePtr()->FetchEventID(event);
    SetFlag<event>(id);
    WaitFlag<event>(id);
}
} // namespace Samples

#endif // SAMPLES_TILE_H
