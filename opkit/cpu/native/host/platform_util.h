// opbase's shortcuts to the platform's numbers.
#pragma once

#include "opkit/host/log.h"
#include "opkit/host/platform.h"

namespace Ops::Base {

#define OPKIT_PLATFORM_NUMBER(name, value) \
    template <typename Context> uint32_t name(const Context*) { return value; }

uint32_t opkit_ub_bytes();
OPKIT_PLATFORM_NUMBER(GetUbSize, opkit_ub_bytes())
OPKIT_PLATFORM_NUMBER(GetAivCoreNum, platform_ascendc::PlatformAscendC(nullptr).GetCoreNumAiv())
OPKIT_PLATFORM_NUMBER(GetAicCoreNum, platform_ascendc::PlatformAscendC(nullptr).GetCoreNumAic())
OPKIT_PLATFORM_NUMBER(GetWorkspaceSize, platform_ascendc::PlatformAscendC(nullptr).GetLibApiWorkSpaceSize())
OPKIT_PLATFORM_NUMBER(GetUbBlockSize, 32)
OPKIT_PLATFORM_NUMBER(GetVRegSize, 256)
OPKIT_PLATFORM_NUMBER(GetCacheLineSize, 256)
OPKIT_PLATFORM_NUMBER(GetSectorCacheLineSize, 128)
OPKIT_PLATFORM_NUMBER(GetNddmaDcacheSize, 8192)
OPKIT_PLATFORM_NUMBER(GetSimtMaxThreadNum, 2048)
OPKIT_PLATFORM_NUMBER(GetSimtMaxDCacheSize, 131072)

#undef OPKIT_PLATFORM_NUMBER

}  // namespace Ops::Base
