// What every host source starts with, as a precompiled header. CANN's own headers bring in these
// standard ones, and operators rely on that.
#ifndef OPKIT_HOST_PRELUDE_H
#define OPKIT_HOST_PRELUDE_H

#include <algorithm>
#include <array>
#include <cinttypes>
#include <climits>
#include <cmath>
#include <cstring>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <set>
#include <sstream>
#include <unordered_map>
#include <unordered_set>

#include "opkit/host/op_def.h"
#include "opkit/host/platform.h"
#include "opkit/host/securec.h"
#include "opkit/host/tiling_def.h"

// opbase marks what its library exports with this.
#define OPBASE_API
#define FMK_FUNC_HOST_VISIBILITY
#define FMK_FUNC_DEV_VISIBILITY

// CANN's headers declare these too.
namespace AscendC {}
using std::map;
using std::string;
using std::vector;

#endif
