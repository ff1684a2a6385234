// The tiling structs of Ascend C's library functions, which operators nest in their own.
#pragma once

#include <cstdint>

#define OPKIT_SOFTMAX_FIELDS(X)                                                                     \
    X(srcM) X(srcK) X(srcSize) X(outMaxM) X(outMaxK) X(outMaxSize) X(splitM) X(splitK) X(splitSize) \
    X(reduceM) X(reduceK) X(reduceSize) X(rangeM) X(tailM) X(tailSplitSize) X(tailReduceSize)

#define OPKIT_UNPAD_FIELDS(X)                                                                          \
    X(srcHeight) X(srcWidth) X(tmpBuffer1BlockNum) X(tmpBuffer1RowNum) X(tmpBuffer2Offset) X(widthTiling) \
    X(widthFractal) X(widthFractalTail)

#define OPKIT_LIBRARY_STRUCTS(X) X(SoftMaxTiling, OPKIT_SOFTMAX_FIELDS) X(UnPadTiling, OPKIT_UNPAD_FIELDS)

#define OPKIT_FIELD(name) uint32_t name = 0;
#define OPKIT_STRUCT(name, FIELDS) \
    struct alignas(8) name {       \
        FIELDS(OPKIT_FIELD)        \
    };
namespace AscendC::tiling {
OPKIT_LIBRARY_STRUCTS(OPKIT_STRUCT)
}
#undef OPKIT_STRUCT
#undef OPKIT_FIELD

#ifdef __NPU_ARCH__
#define OPKIT_USING(name, FIELDS) using AscendC::tiling::name;
OPKIT_LIBRARY_STRUCTS(OPKIT_USING)
#undef OPKIT_USING
#endif
