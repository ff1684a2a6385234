// Starting SIMT threads, their positions, barriers, warp functions and atomics.
#pragma once

#include "opkit/language/traits.h"
#include "opkit/reg/registers.h"
#include "opkit/simt/engine.h"

#define LAUNCH_BOUND(...)
#define __maxnreg__(...)

namespace opkit::kernel {

// The argument before a pack, which can have no parameter for the site after it.
struct ThreadCount {
    Dimensions count;
    Site site;
    ThreadCount(Dimensions given, Site where = Site::here()) : count(given), site(where) {}
    ThreadCount(uint32_t given, Site where = Site::here()) : count(given), site(where) {}
};

template <class Body> void run_threads(ThreadCount threads, Body body) {
    run_threads(
        threads.count, threads.site, [](void* context) { (*static_cast<Body*>(context))(); }, &body);
}

template <class T> T from_bits(uint64_t bits) {
    T value;
    __builtin_memcpy((void*)&value, &bits, sizeof value);
    return value;
}

template <class T> const WarpValues& meet_warp_with(const char* api, T value, Site site) {
    uint64_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    return meet_warp(api, bits, site);
}

inline uint32_t true_lanes(const WarpValues& warp) {
    uint32_t lanes = 0;
    for (uint32_t lane = 0; lane < warp_size; ++lane) lanes |= uint32_t{warp.values[lane] != 0} << lane;
    return lanes;
}

}  // namespace opkit::kernel

namespace cce {
using dim3 = opkit::kernel::Dimensions;
}

namespace opkit::builtins {

using cce::dim3;
using kernel::position::blockDim, kernel::grid::blockIdx, kernel::grid::gridDim, kernel::position::threadIdx;
constexpr int32_t warpSize = kernel::warp_size;

template <auto function, class... Arguments> void asc_vf_call(kernel::ThreadCount threads, Arguments&&... arguments) {
    kernel::run_threads(threads, [&] { function(arguments...); });
}

// Without a number of threads, it starts a function on registers.
template <auto function, class... Arguments, OPKIT_IF(std::is_invocable_v<decltype(function), Arguments&...>)>
void asc_vf_call(Arguments&&... arguments) {
    AscendC::VF_CALL<function>(arguments...);
}

inline void asc_syncthreads(OPKIT_SITE) { kernel::wait_for_threads(site); }
inline void __syncthreads(OPKIT_SITE) { kernel::wait_for_threads(site); }
inline void asc_threadfence() {}
inline void __threadfence() {}
inline void asc_threadfence_block() {}
inline int32_t laneid() { return kernel::own_lane(); }

// The access is reported here, with the caller's line.
#define OPKIT_UNSEEN [[gnu::no_sanitize_address]]

template <class T> OPKIT_UNSEEN T asc_ldcg(const T* address, OPKIT_SITE) {
    return kernel::note_access("asc_ldcg", site, kernel::ThreadAccess::Read, address, sizeof(T)), *address;
}
template <class T> T asc_ldca(const T* address, OPKIT_SITE) { return asc_ldcg(address, site); }
template <class T> OPKIT_UNSEEN void asc_stcg(T* address, kernel::Scalar<T> value, OPKIT_SITE) {
    kernel::note_access("asc_stcg", site, kernel::ThreadAccess::Write, address, sizeof(T));
    *address = value;
}
template <class T> void asc_stwt(T* address, kernel::Scalar<T> value, OPKIT_SITE) { asc_stcg(address, value, site); }

}  // namespace opkit::builtins

namespace AscendC {
using opkit::builtins::asc_vf_call;
}

namespace AscendC::Simt {

using Dim3 = cce::dim3;

template <auto function, class... Arguments>
void VF_CALL(opkit::kernel::ThreadCount threads, Arguments&&... arguments) {
    opkit::kernel::run_threads(threads, [&] { function(arguments...); });
}

template <int32_t axis = 0> uint32_t GetThreadIdx() { return (&opkit::builtins::threadIdx.x)[axis]; }
template <int32_t axis = 0> uint32_t GetThreadNum() { return (&opkit::builtins::blockDim.x)[axis]; }
inline uint32_t GetBlockIdx() { return opkit::builtins::blockIdx.x; }
inline uint32_t GetBlockNum() { return opkit::builtins::gridDim.x; }
inline int32_t GetWarpSize() { return opkit::kernel::warp_size; }
inline void ThreadBarrier(OPKIT_SITE) { opkit::kernel::wait_for_threads(site); }
inline void ThreadFence() {}

}  // namespace AscendC::Simt

// Each has a name in the style of C, and one in AscendC::Simt.
#define OPKIT_BOTH_STYLES(define, c_name, name, ...) \
    namespace opkit::builtins {                      \
    define(c_name, __VA_ARGS__)                      \
    }                                                \
    namespace AscendC::Simt {                        \
    define(name, __VA_ARGS__)                        \
    }

// Each returns the old value.
#define OPKIT_THREAD_ATOMIC(name, result)                                                                 \
    template <class T> OPKIT_UNSEEN T name(T* address, opkit::kernel::Scalar<T> value, OPKIT_SITE) {      \
        opkit::kernel::note_access(#name, site, opkit::kernel::ThreadAccess::Atomic, address, sizeof(T)); \
        const T old = *address;                                                                           \
        return *address = result, old;                                                                    \
    }
OPKIT_BOTH_STYLES(OPKIT_THREAD_ATOMIC, asc_atomic_add, AtomicAdd, old + value)
OPKIT_BOTH_STYLES(OPKIT_THREAD_ATOMIC, asc_atomic_sub, AtomicSub, old - value)
OPKIT_BOTH_STYLES(OPKIT_THREAD_ATOMIC, asc_atomic_exch, AtomicExch, value)
OPKIT_BOTH_STYLES(OPKIT_THREAD_ATOMIC, asc_atomic_max, AtomicMax, old < value || value != value ? value : old)
OPKIT_BOTH_STYLES(OPKIT_THREAD_ATOMIC, asc_atomic_min, AtomicMin, value < old || value != value ? value : old)
OPKIT_BOTH_STYLES(OPKIT_THREAD_ATOMIC, asc_atomic_inc, AtomicInc, old >= value ? 0 : old + 1)
OPKIT_BOTH_STYLES(OPKIT_THREAD_ATOMIC, asc_atomic_dec, AtomicDec, old == 0 || old > value ? value : old - 1)
OPKIT_BOTH_STYLES(OPKIT_THREAD_ATOMIC, asc_atomic_and, AtomicAnd, old bitand value)
OPKIT_BOTH_STYLES(OPKIT_THREAD_ATOMIC, asc_atomic_or, AtomicOr, old bitor value)
OPKIT_BOTH_STYLES(OPKIT_THREAD_ATOMIC, asc_atomic_xor, AtomicXor, old ^ value)

#define OPKIT_THREAD_CAS(name, ...)                                                                                  \
    template <class T>                                                                                               \
    OPKIT_UNSEEN T name(T* address, opkit::kernel::Scalar<T> expected, opkit::kernel::Scalar<T> value, OPKIT_SITE) { \
        opkit::kernel::note_access(#name, site, opkit::kernel::ThreadAccess::Atomic, address, sizeof(T));            \
        const T old = *address;                                                                                      \
        __builtin_memcmp((const void*)&old, (const void*)&expected, sizeof old) == 0 ? void(*address = value)        \
                                                                                     : opkit::kernel::pass_turn();   \
        return old;                                                                                                  \
    }
OPKIT_BOTH_STYLES(OPKIT_THREAD_CAS, asc_atomic_cas, AtomicCas)

#define OPKIT_VOTE(name, Result, result)                                                          \
    inline Result name(int32_t predicate, OPKIT_SITE) {                                           \
        const opkit::kernel::WarpValues& warp = opkit::kernel::meet_warp(#name, predicate, site); \
        const uint32_t votes = opkit::kernel::true_lanes(warp);                                   \
        return result;                                                                            \
    }
OPKIT_BOTH_STYLES(OPKIT_VOTE, asc_all, WarpAllSync, int32_t, votes == warp.lanes)
OPKIT_BOTH_STYLES(OPKIT_VOTE, asc_any, WarpAnySync, int32_t, votes != 0)
OPKIT_BOTH_STYLES(OPKIT_VOTE, asc_ballot, WarpBallotSync, uint32_t, votes)

#define OPKIT_ACTIVE_MASK(name, ...) \
    inline uint32_t name(OPKIT_SITE) { return opkit::kernel::meet_warp(#name, 0, site).lanes; }
OPKIT_BOTH_STYLES(OPKIT_ACTIVE_MASK, asc_activemask, WarpActiveMask)

// A lane whose source lies outside its group of `width` keeps its own value.
#define OPKIT_SHUFFLE(name, source)                                                                             \
    template <class T> T name(T value, int32_t operand, int32_t width = opkit::kernel::warp_size, OPKIT_SITE) { \
        const opkit::kernel::WarpValues& warp = opkit::kernel::meet_warp_with(#name, value, site);              \
        const int32_t lane = opkit::kernel::own_lane(), first = lane / width * width, from = source;            \
        return from < 0 || from >= first + width ? value : opkit::kernel::from_bits<T>(warp.values[from]);      \
    }
OPKIT_BOTH_STYLES(OPKIT_SHUFFLE, asc_shfl, WarpShflSync, first + (operand & (width - 1)))
OPKIT_BOTH_STYLES(OPKIT_SHUFFLE, asc_shfl_up, WarpShflUpSync, lane - operand < first ? lane : lane - operand)
OPKIT_BOTH_STYLES(OPKIT_SHUFFLE, asc_shfl_down, WarpShflDownSync, lane + operand)
OPKIT_BOTH_STYLES(OPKIT_SHUFFLE, asc_shfl_xor, WarpShflXorSync, lane ^ operand)

#define OPKIT_WARP_REDUCE(name, combined)                                                          \
    template <class T> T name(T value, OPKIT_SITE) {                                               \
        const opkit::kernel::WarpValues& warp = opkit::kernel::meet_warp_with(#name, value, site); \
        T result = opkit::kernel::from_bits<T>(warp.values[__builtin_ctz(warp.lanes)]);            \
        for (uint32_t rest = warp.lanes; rest &= rest - 1;) {                                      \
            value = opkit::kernel::from_bits<T>(warp.values[__builtin_ctz(rest)]);                 \
            result = combined;                                                                     \
        }                                                                                          \
        return result;                                                                             \
    }
OPKIT_BOTH_STYLES(OPKIT_WARP_REDUCE, asc_reduce_add, WarpReduceAddSync, result + value)
OPKIT_BOTH_STYLES(OPKIT_WARP_REDUCE, asc_reduce_max, WarpReduceMaxSync, result < value ? value : result)
OPKIT_BOTH_STYLES(OPKIT_WARP_REDUCE, asc_reduce_min, WarpReduceMinSync, value < result ? value : result)
