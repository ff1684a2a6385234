// What units with vector registers add to a core: the control register, mutexes, and copies with more loops.
#pragma once

#include "opkit/machine/sync.h"

inline uint64_t get_ctrl() { return opkit::kernel::control_register(); }
inline void set_ctrl(uint64_t value, OPKIT_SITE) { opkit::kernel::set_control_register(value, site); }

// Of the whole data cache, where `lines` is 1.
inline void __builtin_cce_dcci(const void* address, int64_t lines, int64_t, OPKIT_SITE) {
    opkit::kernel::clean_cache({"dcci", site, opkit::kernel::Pipe::S},
                               lines == 1 ? nullptr : static_cast<const uint8_t*>(address));
}

namespace AscendC {

template <int8_t first, int8_t last> int64_t GetCtrlSpr() { return get_ctrl() << (63 - last) >> (63 - last + first); }

template <int8_t first, int8_t last> void SetCtrlSpr(int64_t value, OPKIT_SITE) {
    const uint64_t field = UINT64_MAX >> (63 - last + first) << first;
    set_ctrl((get_ctrl() & ~field) | (static_cast<uint64_t>(value) << first & field), site);
}

template <int8_t first, int8_t last> void ResetCtrlSpr(OPKIT_SITE) {
    SetCtrlSpr<first, last>(opkit::kernel::initial_control >> first, site);
}

using MutexID = uint8_t;
inline MutexID AllocMutexID(OPKIT_SITE) { return opkit::kernel::allocate_mutex(site); }
inline void ReleaseMutexID(MutexID id) { opkit::kernel::release_mutex(id); }

struct Mutex {
    template <pipe_t pipe> static void Lock(MutexID id, OPKIT_SITE) {
        opkit::kernel::lock_mutex({"Mutex::Lock", site, opkit::kernel::Pipe{pipe}}, id);
    }
    template <pipe_t pipe> static void Unlock(MutexID id, OPKIT_SITE) {
        opkit::kernel::unlock_mutex({"Mutex::Unlock", site, opkit::kernel::Pipe{pipe}}, id);
    }
};

inline void SetLoopModePara(const LoopModeParams& loops, DataCopyMVType way) {
    opkit::kernel::set_copy_loops(way, loops);
}
inline void ResetLoopModePara(DataCopyMVType way) { opkit::kernel::set_copy_loops(way, {1, 1}); }

struct NdDmaConfig {
    static constexpr uint16_t unsetPad = 0xFFFF;
    bool isNearestValueMode = false;
    uint16_t loopLpSize = unsetPad, loopRpSize = unsetPad;
    bool ascOptimize = false;
};
using MultiCopyConfig = NdDmaConfig;
inline constexpr NdDmaConfig kDefaultNdDmaConfig, kDefaultMultiCopyConfig;

// The innermost axis comes first.
template <uint8_t dim> struct MultiCopyLoopInfo {
    static_assert(dim >= 1 && dim <= opkit::kernel::most_copy_axes,
                  "opkit: a multi-dimensional copy has one to five axes");
    uint64_t loopSrcStride[dim] = {};
    uint32_t loopDstStride[dim] = {}, loopSize[dim] = {};
    uint8_t loopLpSize[dim] = {}, loopRpSize[dim] = {};
};
template <class T, uint8_t dim> struct MultiCopyParams {
    MultiCopyLoopInfo<dim> loopInfo;
    T constantValue;
};
template <uint8_t dim> using NdDmaLoopInfo = MultiCopyLoopInfo<dim>;
template <class T, uint8_t dim> using NdDmaParams = MultiCopyParams<T, dim>;

template <class T, uint8_t dim, const NdDmaConfig& config = kDefaultNdDmaConfig>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const MultiCopyParams<T, dim>& params,
              OPKIT_SITE) {
    const MultiCopyLoopInfo<dim>& loops = params.loopInfo;
    opkit::kernel::CopyAxis axes[opkit::kernel::most_copy_axes];
    for (int axis = 0; axis < dim; ++axis) {
        axes[axis] = {loops.loopSize[axis], loops.loopSrcStride[axis], loops.loopDstStride[axis],
                      config.loopLpSize == config.unsetPad ? uint16_t{loops.loopLpSize[axis]} : config.loopLpSize,
                      config.loopRpSize == config.unsetPad ? uint16_t{loops.loopRpSize[axis]} : config.loopRpSize};
    }
    opkit::kernel::copy_axes(dst.view, src.view, axes, config.isNearestValueMode ? nullptr : &params.constantValue,
                             site);
}
inline void NdDmaDci() {}

}  // namespace AscendC
