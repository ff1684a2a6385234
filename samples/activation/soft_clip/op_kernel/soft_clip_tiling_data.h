// What tiling decides on the host and the kernel reads on the device.
#ifndef SOFT_CLIP_TILING_DATA_H
#define SOFT_CLIP_TILING_DATA_H

#include <cstdint>

namespace NsSoftClip {
constexpr uint32_t BUFFER_NUM = 2; // two, so that copies overlap the computation
constexpr uint32_t WORK_TILES = 4; // tiles of scratch space in the type that the kernel computes in

struct Attributes {
    float limit;
};
} // namespace NsSoftClip

struct SoftClipTilingData {
    uint64_t length;     // elements in each tensor
    uint64_t coreLength; // elements for each core; the last core takes what is left
    uint32_t tileLength; // elements in the Unified Buffer at a time
    NsSoftClip::Attributes attrs;
};

#endif // SOFT_CLIP_TILING_DATA_H
