// What tiling decides on the host and the kernel reads on the device.
#ifndef ROW_MEAN_TILING_DATA_H
#define ROW_MEAN_TILING_DATA_H

#include <cstdint>

namespace NsRowMean {
constexpr uint32_t BUFFER_NUM = 2;       // two, so that copies overlap the computation
constexpr uint32_t BATCH_ROWS = 1024;    // results that are stored together
constexpr uint32_t SCRATCH_LENGTH = 640; // floats that ReduceSum needs for the longest tile
} // namespace NsRowMean

struct RowMeanTilingData {
    uint64_t rows;
    uint64_t rowLength;
    uint64_t coreRows;   // rows for each core; the last core takes what is left
    uint32_t tileLength; // elements in the Unified Buffer at a time
    uint32_t rowStride;  // elements from one row to the next in a tile
    float meanFactor;
};

#endif // ROW_MEAN_TILING_DATA_H
