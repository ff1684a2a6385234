// Constants that kernels take from namespace AscendC. A name that CANN lacks would clash with the kernel's own.
#pragma once

#include "opkit/language/support.h"

namespace AscendC {

constexpr uint16_t ONE_BLK_SIZE = 32, TWO_BLK_SIZE = 64;
constexpr int32_t ONE_REPEAT_BYTE_SIZE = 256, ONE_BYTE_BIT_SIZE = 8, MAX_REPEAT_TIMES = 255;
constexpr int32_t DEFAULT_BLK_NUM = 8, DEFAULT_BLK_STRIDE = 1, DEFAULT_C0_SIZE = 32, DEFAULT_BLOCK_SIZE = 256;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8, HALF_DEFAULT_REPEAT_STRIDE = 4, ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
constexpr uint8_t DEFAULT_DATA_COPY_NBURST = 1, DEFAULT_DATA_COPY_STRIDE = 0;
constexpr int32_t DEFAULT_REDUCE_DST_REP_STRIDE = 1, HALF_FACTOR = 2, BLOCK_CUBE = 16, BYTE_PER_FRACTAL = 512;
constexpr int32_t MAX_BLOCK_COUNT = 4095, MAX_BLOCK_LEN = 65535;

constexpr uint64_t FULL_MASK = ~uint64_t{0}, MASK_PLACEHOLDER = 0, MASK_PLACEHOLDER_LIST[2] = {0, 0};
constexpr int32_t FULL_MASK_LEN = 128, HALF_MASK_LEN = 64;

constexpr uint8_t B8_BYTE_SIZE = 1, B16_BYTE_SIZE = 2, B32_BYTE_SIZE = 4, B64_BYTE_SIZE = 8;
constexpr uint8_t B16_DATA_NUM_PER_BLOCK = 16, B32_DATA_NUM_PER_BLOCK = 8;
constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128, B32_DATA_NUM_PER_REPEAT = 64;
constexpr uint32_t ONE_BLK_HALF_NUM = 16, ONE_BLK_FLOAT_NUM = 8;
constexpr uint32_t ONE_REPEAT_HALF_SIZE = 128, ONE_REPEAT_FLOAT_SIZE = 64;
constexpr uint32_t HALF_REPEAT_SIZE = 128, FLOAT_REPEAT_SIZE = 64;
constexpr uint32_t MAX_REPEAT_HALF_SIZE = 128 * 255, MAX_REPEAT_FLOAT_SIZE = 64 * 255;
constexpr int8_t INVALID_TEVENTID = -1;
constexpr uint16_t SYNC_AIC_FLAG = 11, SYNC_AIV_FLAG = 12, SYNC_AIC_AIV_FLAG = 13, SYNC_AIV_ONLY_ALL = 14;
constexpr uint32_t BRCB_BROADCAST_NUMBER = 8;
constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16;
constexpr uint8_t MRG_SORT_ELEMENT_LEN = 4;
constexpr float PI = 3.14159265358979323846;
constexpr uint32_t F32_INF = 0x7F800000, F32_NEG_INF = 0xFF800000, F32_NAN = 0x7FC00000;

constexpr uint32_t TMP_UB_SIZE = 8 * 1024;
constexpr uint32_t TOTAL_UB_SIZE = OPKIT_ARCH_UB_SIZE, TMP_UB_OFFSET = OPKIT_ARCH_UB_SCRATCH_OFFSET;
constexpr uint32_t TOTAL_L0A_SIZE = OPKIT_ARCH_L0_A, TOTAL_L0B_SIZE = OPKIT_ARCH_L0_B, TOTAL_L0C_SIZE = OPKIT_ARCH_L0_C;
// Where Matmul's messages pass through global memory, the cube core keeps the end of L1 for them.
constexpr uint32_t TOTAL_L1_SIZE = OPKIT_ARCH_L1 - (OPKIT_ARCH_SPLIT_CORES && !OPKIT_ARCH_CUBE_REACHES_UB ? 128 : 0);
#if OPKIT_ARCH_REGISTER_WIDTH
constexpr uint32_t VECTOR_REG_WIDTH = OPKIT_ARCH_REGISTER_WIDTH, VECTOR_REG_WIDTH_2XVL = 2 * VECTOR_REG_WIDTH;
#endif
#if OPKIT_ARCH_VECTOR_REGISTERS
constexpr uint32_t ONE_BLOCK_SIZE = 32;
#endif
constexpr size_t RESERVED_WORKSPACE = OPKIT_ARCH_RESERVED_WORKSPACE;

}  // namespace AscendC

// CANN's headers leak these into the global namespace, and kernels rely on it.
#if OPKIT_ARCH_NUMBER_NAMES
constexpr uint32_t TWO = 2, THREE = 3, FOUR = 4, FIVE = 5, SIX = 6, SEVEN = 7, EIGHT = 8, NINE = 9, SIXTEEN = 16;
#endif
