// What the SIMT APIs call.
#pragma once

#include "opkit/vector/engine.h"

namespace opkit::kernel {

constexpr uint32_t warp_size = 32;

// What the lanes of a warp have brought to one call.
struct WarpValues {
    uint32_t lanes;  // a bit for each that takes part
    uint64_t values[warp_size];
};

inline namespace simt_family {

namespace position {
extern Dimensions threadIdx, blockDim;
}

void run_threads(Dimensions count, Site site, void (*body)(void* context), void* context);
void wait_for_threads(Site site);
// Lets the other threads run. One of them may hold a lock that this one is trying to take.
void pass_turn();
uint32_t own_lane();
const WarpValues& meet_warp(const char* api, uint64_t value, Site site);

enum class ThreadAccess : uint8_t { Read, Write, Atomic };
void note_access(const char* api, Site site, ThreadAccess access, const volatile void* address, uint32_t bytes);

double inverse_erf(double value);

}  // namespace simt_family
}  // namespace opkit::kernel
