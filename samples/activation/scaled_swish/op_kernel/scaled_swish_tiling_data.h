// What tiling decides on the host and the kernel reads on the device.
#ifndef SCALED_SWISH_TILING_DATA_H
#define SCALED_SWISH_TILING_DATA_H

#include <cstdint>

namespace NsScaledSwish {
constexpr uint32_t BUFFER_NUM = 2; // two, so that copies overlap the computation
constexpr uint32_t WORK_TILES = 4; // tiles of scratch space in the type that the kernel computes in

struct Attributes {
    float alpha;
};
} // namespace NsScaledSwish

struct ScaledSwishTilingData {
    uint64_t length;     // elements in each tensor
    uint64_t coreLength; // elements for each core; the last core takes what is left
    uint32_t tileLength; // elements in the Unified Buffer at a time
    NsScaledSwish::Attributes attrs;
};

#endif // SCALED_SWISH_TILING_DATA_H
