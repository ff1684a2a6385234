// Assertions and printing.
#pragma once

#define ENABLE_PRINTF()

#include "opkit/machine/tensor.h"

#define OPKIT_ASSERT(condition, text) \
    ((condition) ? void() : opkit::kernel::fail_assertion(text, opkit::kernel::Site(__FILE__, __LINE__)))
// On the device it is nothing, so kernels also write it after an expression: `n = count ASSERT(count > 0);`.
#define ASSERT(...) +(OPKIT_ASSERT((__VA_ARGS__), #__VA_ARGS__), opkit::builtins::Asserted{})
#define ascendc_assert(condition, ...) OPKIT_ASSERT(condition, #condition)
#define ASCENDC_ASSERT(condition, ...) OPKIT_ASSERT(condition, #condition)
#define ASCENDC_DEBUG_ASSERT(condition, ...) OPKIT_ASSERT(condition, #condition)
#ifndef assert
#define assert(condition, ...) OPKIT_ASSERT(condition, #condition)
#endif
#define KERNEL_LOG(...)

namespace opkit::builtins {

struct Asserted {
    constexpr void operator+() const {}
    template <class T> friend constexpr T operator+(T value, Asserted) { return value; }
};

template <class T> T printable(T value) { return value; }
template <class Format> double printable(numbers::Float16<Format> value) { return value; }

template <class... Values> void printf(const char* format, Values... values) {
    kernel::print(format, printable(values)...);
}
template <class... Values> void PRINTF(const char* format, Values... values) { builtins::printf(format, values...); }

}  // namespace opkit::builtins

namespace AscendC {

using opkit::builtins::PRINTF, opkit::builtins::printf;

inline void Trap(OPKIT_SITE) { opkit::kernel::fail_assertion("Trap()", site); }

template <class Tensor>
void DumpTensor(const Tensor& tensor, uint32_t label, uint32_t count, const ShapeInfo& = {}, OPKIT_SITE) {
    opkit::kernel::dump(tensor.view, label, count, site);
}

template <class Tensor>
void DumpAccChkPoint(const Tensor& tensor, uint32_t label, uint32_t offset, uint32_t count, OPKIT_SITE) {
    opkit::kernel::dump(tensor[offset].view, label, count, site);
}

inline void PrintTimeStamp(uint32_t) {}
inline void MetricsProfStart() {}
inline void MetricsProfStop() {}

template <class T> void OOMCheckAddrRange(T*, uint64_t) {}

}  // namespace AscendC
