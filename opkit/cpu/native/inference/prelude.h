// What an operator's inference starts with when it is compiled for symbolic sizes.
#pragma once

#define OPKIT_SYMBOLIC_SIZES

// In a PyTorch extension this code meets CANN's own, so it has other names.
#define fe opkit_fe
#define ge opkit_ge
#define gert opkit_gert
#define Ops opkit_Ops
#define CheckLogLevel opkit_CheckLogLevel
#define AlogCheckDebugLevel opkit_AlogCheckDebugLevel
#define AlogRecord opkit_AlogRecord
#define DlogRecord opkit_DlogRecord
#define aclAppLog opkit_aclAppLog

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

#include "opkit/host/context.h"
#include "opkit/inference/infer.h"
#include "opkit/inference/platform.h"
#include "opkit/inference/rules.h"
#include "opkit/inference/sized.h"

namespace AscendC {}
using std::map;
using std::string;
using std::vector;
