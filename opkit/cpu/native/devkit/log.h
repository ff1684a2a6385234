// Takes the place of the log that asc-devkit's tiling writes to. A refusal still shows in its result.
#pragma once

#define TILING_LOG_ERROR(...) (void)0
#define TILING_LOG_WARNING(...) (void)0
#define TILING_LOG_INFO(...) (void)0
#define TILING_LOG_DEBUG(...) (void)0
#define ASCENDC_HOST_ASSERT(condition, otherwise, ...) \
    do {                                               \
        if (!(condition)) {                            \
            otherwise;                                 \
        }                                              \
    } while (0)
