// What tiling decides on the host and the kernel reads on the device.
#ifndef TAKE_ROWS_TILING_DATA_H
#define TAKE_ROWS_TILING_DATA_H

#include <cstdint>

namespace NsTakeRows {
constexpr uint32_t THREADS = 1024; // on each core
} // namespace NsTakeRows

struct TakeRowsTilingData {
    int64_t rows;
    uint64_t rowLength;
    uint64_t length; // elements that are gathered
};

#endif // TAKE_ROWS_TILING_DATA_H
