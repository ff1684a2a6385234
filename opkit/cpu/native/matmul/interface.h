// What a kernel gets by including the Matmul header itself. Kernels lean on these helpers of CANN's.
#pragma once

#include "opkit/matmul/alias.h"

#include <tuple>

namespace AscendC {
namespace Impl {
constexpr int32_t QUEUE_DEPTH = 1;
}
namespace Std {
using std::get, std::make_tuple, std::tuple;
}

template <class T> constexpr T Ceil(T a, T b) { return (a + b - 1) / b; }
template <class T> constexpr T Align(T a, T b) { return Ceil(a, b) * b; }
template <class T> constexpr T CeilAlign(T a, T b) { return Ceil(a, b) * b; }
template <class T> constexpr int32_t AuxGetC0Size() { return 256 / opkit::kernel::bits_of<T>; }
// These two are cut to 16 bits in CANN as well.
constexpr uint16_t CeilDiv(uint16_t a, uint16_t b) { return (a + b - 1) / b; }
constexpr uint16_t CeilAlign(uint16_t a, uint16_t b) { return CeilDiv(a, b) * b; }
}  // namespace AscendC
