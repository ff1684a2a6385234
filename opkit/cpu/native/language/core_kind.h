// Which kind of core the code is compiled for. It follows the prelude, which both kinds share in precompiled form.
#pragma once

#include "opkit/generated/this_core.h"
#include "opkit/language/compiler.h"

#ifdef OPKIT_CUBE_SIDE
#define SPLIT_CORE_CUBE
constexpr int32_t g_coreType = AscendC::AIC;
#elif OPKIT_ARCH_SPLIT_CORES
#define SPLIT_CORE_VEC
constexpr int32_t g_coreType = AscendC::AIV;
#else
constexpr int32_t g_coreType = AscendC::MIX;
#endif
