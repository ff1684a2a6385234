// What tiling decides on the host and the kernel reads on the device.
#ifndef LINEAR_SWISH_TILING_DATA_H
#define LINEAR_SWISH_TILING_DATA_H

#include <cstdint>

#include "kernel_tiling/kernel_tiling.h"

namespace NsLinearSwish {
// The largest block of the result that a core computes at once. Its sums fill L0C on ascend910b.
constexpr uint32_t MAX_BLOCK_M = 128;
constexpr uint32_t MAX_BLOCK_N = 256;

constexpr uint32_t BUFFER_NUM = 2;
constexpr uint32_t QUEUES = 3;
constexpr uint32_t WORK_TILES = 4;
// Kept free for Matmul's messages.
constexpr uint32_t RESERVED_BYTES = 1024;
} // namespace NsLinearSwish

struct LinearSwishTilingData {
    TCubeTiling cube; // of one block
    uint32_t m;
    uint32_t n;
    uint32_t k;
    uint32_t hasBias;
    uint32_t blockM;
    uint32_t blockN;
    uint32_t cores; // vector cores, which take the blocks in turn
    uint32_t tileRows; // of a block, in the Unified Buffer at once
    uint32_t residualPitch;
};

#endif // LINEAR_SWISH_TILING_DATA_H
