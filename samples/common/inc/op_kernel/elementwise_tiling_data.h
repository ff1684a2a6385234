#ifndef SAMPLES_ELEMENTWISE_TILING_DATA_H
#define SAMPLES_ELEMENTWISE_TILING_DATA_H

#include <cstdint>

namespace Samples {
constexpr uint32_t BUFFER_NUM = 2;  // two, so that copies overlap the computation
constexpr uint32_t SPARE_TILES = 2; // tiles of floats that a formula may use as it likes
} // namespace Samples

struct ElementwiseTilingData {
    uint64_t length;     // elements in each tensor
    uint64_t coreLength; // elements for each core; the last core takes what is left
    uint32_t tileLength; // elements in the Unified Buffer at a time
    float scalar;        // the operator's attribute, if it has one
};

#endif // SAMPLES_ELEMENTWISE_TILING_DATA_H
