// The block's place in the launch, and synchronisation within a core and between cores.
#pragma once

#include "opkit/language/constants.h"
#include "opkit/machine/pipe.h"

enum pipe_t : uint8_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_FIX = 10 };
enum event_t : int32_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

inline void pipe_barrier(pipe_t pipe, OPKIT_SITE) {
    opkit::kernel::user_barrier({"PipeBarrier", site, opkit::kernel::Pipe{pipe}});
}

inline void set_flag(pipe_t from, pipe_t to, int32_t id, OPKIT_SITE) {
    opkit::kernel::set_pipe_flag({opkit::kernel::Pipe{from}, opkit::kernel::Pipe{to}}, id, site);
}

inline void wait_flag(pipe_t from, pipe_t to, int32_t id, OPKIT_SITE) {
    opkit::kernel::wait_pipe_flag({opkit::kernel::Pipe{from}, opkit::kernel::Pipe{to}}, id, site);
}

inline int64_t get_block_idx() { return opkit::builtins::block_idx; }
inline int64_t get_block_num() { return opkit::builtins::block_num; }

inline int64_t get_subblockid() { return opkit::kernel::sub_block(); }
inline int64_t get_subblockdim() { return opkit::kernel::task_ratio(); }

inline void ffts_cross_core_sync(pipe_t pipe, uint64_t message, OPKIT_SITE) {
    opkit::kernel::set_cross_core_flag({"ffts_cross_core_sync", site, opkit::kernel::Pipe{pipe}}, message >> 4 & 3,
                                       message >> 8 & 15);
}
inline void wait_flag_dev(uint16_t id, OPKIT_SITE) {
    opkit::kernel::wait_cross_core_flag({"wait_flag_dev", site, opkit::kernel::Pipe::S}, 0, id);
}
inline void set_ffts_base_addr(uint64_t) {}

namespace AscendC {

inline int64_t GetBlockIdx() {
    return opkit::builtins::block_idx * opkit::kernel::task_ratio() + opkit::kernel::sub_block();
}
inline int64_t GetBlockNum() { return opkit::builtins::block_num; }
inline int64_t GetSubBlockIdx() { return opkit::kernel::sub_block(); }
inline int64_t GetSubBlockNum() { return opkit::kernel::task_ratio(); }
inline int64_t GetTaskRatio() { return opkit::kernel::task_ratio(); }
inline int64_t GetTaskRation() { return opkit::kernel::task_ratio(); }
inline int64_t GetSystemCycle() { return opkit::kernel::cycles(); }
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
constexpr uint32_t GetUBSizeInBytes() { return TOTAL_UB_SIZE; }
inline uint32_t GetRuntimeUBSize() { return TOTAL_UB_SIZE; }
constexpr uint32_t GetVecLen() { return ONE_REPEAT_BYTE_SIZE; }
inline void InitSocState() {}

inline uint8_t* GetUserWorkspace(uint8_t* workspace) { return opkit::kernel::user_workspace(workspace); }
inline void SetSysWorkspaceForce(uint8_t* workspace) { opkit::kernel::system_workspace() = workspace; }
inline void SetSysWorkspace(uint8_t* workspace) {
    if (!opkit::kernel::system_workspace()) SetSysWorkspaceForce(workspace);
}
inline void SetSysWorkSpace(uint8_t* workspace) { SetSysWorkspace(workspace); }

template <pipe_t pipe> void PipeBarrier(OPKIT_SITE) { pipe_barrier(pipe, site); }
inline void Barrier() {}
template <MemDsbT> void DataSyncBarrier(OPKIT_SITE) {
    opkit::kernel::barrier({"DataSyncBarrier", site, opkit::kernel::Pipe::All});
}

template <HardEvent event> void SetFlag(int32_t id, OPKIT_SITE) {
    opkit::kernel::set_pipe_flag(opkit::kernel::route_of(event), id, site);
}
template <HardEvent event> void WaitFlag(int32_t id, OPKIT_SITE) {
    opkit::kernel::wait_pipe_flag(opkit::kernel::route_of(event), id, site);
}

template <pipe_t from, pipe_t to> struct TQueSync {
    void SetFlag(TEventID id, OPKIT_SITE) { set_flag(from, to, id, site); }
    void WaitFlag(TEventID id, OPKIT_SITE) { wait_flag(from, to, id, site); }
};

template <bool isAIVOnly = true> void SyncAll(OPKIT_SITE) { opkit::kernel::sync_all(!isAIVOnly, site); }

template <bool isAIVOnly = true>
void SyncAll(const GlobalTensor<int32_t>& flags, const LocalTensor<int32_t>&, int32_t blocks = 0, OPKIT_SITE) {
    opkit::kernel::sync_all_by_memory(flags.view, blocks, site);
}

template <bool isAIVOnly = true>
void IBSet(const GlobalTensor<int32_t>& flags, const LocalTensor<int32_t>&, int32_t block, int32_t id, OPKIT_SITE) {
    opkit::kernel::set_block_flag({"IBSet", site, opkit::kernel::Pipe::All}, &flags.view, block, id);
}

template <bool isAIVOnly = true>
void IBWait(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&, int32_t block, int32_t id, OPKIT_SITE) {
    opkit::kernel::wait_block_flag({"IBWait", site, opkit::kernel::Pipe::All}, block, id);
}

// Blocks that take turns in order, for a deterministic sum.
inline void InitDetermineComputeWorkspace(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&) {}

inline void NotifyNextBlock(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&, OPKIT_SITE) {
    opkit::kernel::set_block_flag({"NotifyNextBlock", site, opkit::kernel::Pipe::All}, nullptr, GetBlockIdx(), -1);
}

inline void WaitPreBlock(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&, OPKIT_SITE) {
    if (GetBlockIdx() > 0)
        opkit::kernel::wait_block_flag({"WaitPreBlock", site, opkit::kernel::Pipe::All}, GetBlockIdx() - 1, -1);
}

// A launch has no neighbours to overlap with.
template <auto...> void SetNextTaskStart() {}
template <auto...> void WaitPreTaskEnd() {}

template <uint8_t mode, pipe_t pipe> void CrossCoreSetFlag(uint16_t id, OPKIT_SITE) {
    opkit::kernel::set_cross_core_flag({"CrossCoreSetFlag", site, opkit::kernel::Pipe{pipe}}, mode, id);
}
template <uint8_t mode = 0, pipe_t pipe = PIPE_S> void CrossCoreWaitFlag(uint16_t id, OPKIT_SITE) {
    opkit::kernel::wait_cross_core_flag({"CrossCoreWaitFlag", site, opkit::kernel::Pipe{pipe}}, mode, id);
}

// Older forms of mode 2.
template <pipe_t pipe> void NotifyEvent(uint16_t id, OPKIT_SITE) { CrossCoreSetFlag<2, pipe>(id, site); }
inline void WaitEvent(uint16_t id, OPKIT_SITE) { CrossCoreWaitFlag(id, site); }
constexpr uint16_t GetffstMsg(uint16_t mode, uint16_t id) { return 1 + (mode % 4 << 4) + (id % 16 << 8); }
// The flags need no memory here.
inline void SetSyncBaseAddr(uint64_t) {}

template <class T, CacheLine lines, DcciDst = DcciDst::CACHELINE_ALL, class Tensor>
void DataCacheCleanAndInvalid(const Tensor& tensor, OPKIT_SITE) {
    opkit::kernel::clean_cache({"DataCacheCleanAndInvalid", site, opkit::kernel::Pipe::S},
                               lines == CacheLine::ENTIRE_DATA_CACHE ? nullptr : tensor.view.data);
}
template <class Tensor, class Offset> void DataCachePreload(const Tensor&, Offset) {}
inline void ICachePreLoad(int64_t) {}
#define PRELOAD(lines)

}  // namespace AscendC

inline uint8_t* GetSysWorkSpacePtr() { return opkit::kernel::system_workspace(); }

namespace AscendC {
using ::GetSysWorkSpacePtr;
}
