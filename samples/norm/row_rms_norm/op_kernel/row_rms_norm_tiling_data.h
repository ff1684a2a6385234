// What tiling decides on the host and the kernel reads on the device.
#ifndef ROW_RMS_NORM_TILING_DATA_H
#define ROW_RMS_NORM_TILING_DATA_H

#include <cstdint>

namespace NsRowRmsNorm {
constexpr uint32_t BUFFER_NUM = 2;       // two, so that copies overlap the computation
constexpr uint32_t SCRATCH_LENGTH = 256; // floats that ReduceSum needs for the longest tile

struct Attributes {
    float epsilon;
};
} // namespace NsRowRmsNorm

struct RowRmsNormTilingData {
    uint64_t rows;
    uint64_t rowLength;
    uint64_t coreRows;   // rows for each core; the last core takes what is left
    uint32_t tileLength; // elements in the Unified Buffer at a time
    uint32_t hasGamma;
    float meanFactor;
    NsRowRmsNorm::Attributes attrs;
};

#endif // ROW_RMS_NORM_TILING_DATA_H
