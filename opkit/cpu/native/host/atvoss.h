// Operators declare their atvoss tiling for other units beside the one that runs here. These names
// let such a declaration compile without a checkout of opbase. A unit that runs atvoss gets the user's own.
#pragma once

#include "opkit/host/platform_util.h"

namespace Ops::Base {
struct EleBaseTilingData;
struct EleBaseTilingDataV2;
struct EleBaseTilingData16B;
struct EleBaseTilingData24B;
}  // namespace Ops::Base
