// The tiling structs of Ascend C's library functions, which operators nest in their own.
#pragma once

#include <cstdint>

// clang-format off
#define OPKIT_SOFTMAX_FIELDS(X) \
    X(uint32_t, srcM) X(uint32_t, srcK) X(uint32_t, srcSize) X(uint32_t, outMaxM) X(uint32_t, outMaxK) \
    X(uint32_t, outMaxSize) X(uint32_t, splitM) X(uint32_t, splitK) X(uint32_t, splitSize) X(uint32_t, reduceM) \
    X(uint32_t, reduceK) X(uint32_t, reduceSize) X(uint32_t, rangeM) X(uint32_t, tailM) X(uint32_t, tailSplitSize) \
    X(uint32_t, tailReduceSize)

#define OPKIT_UNPAD_FIELDS(X) \
    X(uint32_t, srcHeight) X(uint32_t, srcWidth) X(uint32_t, tmpBuffer1BlockNum) X(uint32_t, tmpBuffer1RowNum) \
    X(uint32_t, tmpBuffer2Offset) X(uint32_t, widthTiling) X(uint32_t, widthFractal) X(uint32_t, widthFractalTail)

#define OPKIT_TRANSPOSE_FIELDS(X) \
    X(uint32_t, param0) X(uint32_t, param1) X(uint32_t, param2) X(uint32_t, param3) X(uint32_t, param4) \
    X(uint32_t, param5) X(uint32_t, param6) X(uint32_t, param7) X(uint32_t, param8) X(uint32_t, param9) \
    X(uint32_t, param10) X(uint32_t, param11) X(uint32_t, param12) X(uint32_t, param13) X(uint32_t, param14) \
    X(uint32_t, param15) X(uint32_t, param16) X(uint32_t, param17)

#define OPKIT_LAYER_NORM_FIELDS(X) \
    X(uint32_t, aLength) X(uint32_t, rLength) X(uint32_t, halfAddRepeatTimes) X(uint32_t, rHeadLength) \
    X(float, k2Rec) X(float, k2RRec) X(uint32_t, inputXSize) X(uint32_t, meanVarSize) X(uint32_t, numberOfTmpBuf) \
    X(uint32_t, varianceTmpTensorPos) X(uint32_t, varianceTmpTensorSize) X(uint32_t, tmpBufSize) \
    X(uint32_t, oneTmpSize) X(uint32_t, firstTmpStartPos) X(uint32_t, secondTmpStartPos) \
    X(uint32_t, thirdTmpStartPos) X(uint32_t, loopRound) X(uint32_t, inputRoundSize) X(uint32_t, inputTailSize) \
    X(uint32_t, inputTailPos) X(uint32_t, meanVarRoundSize) X(uint32_t, meanVarTailSize) X(uint32_t, meanVarTailPos) \
    X(uint32_t, arCurLength) X(uint32_t, aCurLength) X(float, rValueBack)

#define OPKIT_CUBE_FIELDS(X) \
    X(int32_t, usedCoreNum) X(int32_t, M) X(int32_t, N) X(int32_t, Ka) X(int32_t, Kb) X(int32_t, singleCoreM) \
    X(int32_t, singleCoreN) X(int32_t, singleCoreK) X(int32_t, baseM) X(int32_t, baseN) X(int32_t, baseK) \
    X(int32_t, depthA1) X(int32_t, depthB1) X(int32_t, stepM) X(int32_t, stepN) X(int32_t, isBias) \
    X(int32_t, transLength) X(int32_t, iterateOrder) X(int32_t, shareMode) X(int32_t, shareL1Size) \
    X(int32_t, shareL0CSize) X(int32_t, shareUbSize) X(int32_t, batchM) X(int32_t, batchN) X(int32_t, singleBatchM) \
    X(int32_t, singleBatchN) X(int32_t, stepKa) X(int32_t, stepKb) X(int32_t, depthAL1CacheUB) \
    X(int32_t, depthBL1CacheUB) X(int32_t, dbL0A) X(int32_t, dbL0B) X(int32_t, dbL0C) X(int32_t, ALayoutInfoB) \
    X(int32_t, ALayoutInfoS) X(int32_t, ALayoutInfoN) X(int32_t, ALayoutInfoG) X(int32_t, ALayoutInfoD) \
    X(int32_t, BLayoutInfoB) X(int32_t, BLayoutInfoS) X(int32_t, BLayoutInfoN) X(int32_t, BLayoutInfoG) \
    X(int32_t, BLayoutInfoD) X(int32_t, CLayoutInfoB) X(int32_t, CLayoutInfoS1) X(int32_t, CLayoutInfoN) \
    X(int32_t, CLayoutInfoG) X(int32_t, CLayoutInfoS2) X(int32_t, BatchNum) X(int32_t, mxTypePara)
// clang-format on

#define OPKIT_LIBRARY_STRUCTS(X)                        \
    X(SoftMaxTiling, OPKIT_SOFTMAX_FIELDS)              \
    X(UnPadTiling, OPKIT_UNPAD_FIELDS)                  \
    X(LayerNormSeparateTiling, OPKIT_LAYER_NORM_FIELDS) \
    X(ConfusionTransposeTiling, OPKIT_TRANSPOSE_FIELDS) \
    X(TCubeTiling, OPKIT_CUBE_FIELDS)

#define OPKIT_FIELD(type, name) type name = 0;
#define OPKIT_STRUCT(name, FIELDS) \
    struct alignas(8) name {       \
        FIELDS(OPKIT_FIELD)        \
    };
namespace AscendC::tiling {
OPKIT_LIBRARY_STRUCTS(OPKIT_STRUCT)
}
#undef OPKIT_STRUCT
#undef OPKIT_FIELD

#define OPKIT_USING(name, FIELDS) using AscendC::tiling::name;
OPKIT_LIBRARY_STRUCTS(OPKIT_USING)
#undef OPKIT_USING
