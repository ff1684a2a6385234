// What the parts of the host runtime share.
#pragma once

#include <map>
#include <string>

#include "opkit/glue/scratch_sizes.h"
#include "opkit/host/platform.h"
#include "opkit/host/tiling_def.h"

namespace opkit::host {

// Numbers by "<section>.<key>", as in CANN's platform files.
extern std::string unknown_platform_key;  // the last that was asked for, and that opkit has no answer to
extern std::map<std::string, std::string> platform_values;
extern fe::PlatFormInfos platform;
const Architecture& architecture();
// The last axis makes its columns, and the others its rows.
scratch::MatrixQuery matrix_of(const ge::Shape& shape, uint32_t element_bytes);

// Its answers may differ from those that a device gets.
inline bool uses_own_matmul_tiling;

std::map<std::string, TilingFactory>& tiling_classes();

}  // namespace opkit::host
