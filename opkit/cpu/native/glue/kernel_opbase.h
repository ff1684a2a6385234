// opbase's helpers for kernels.
#pragma once

namespace Ops::Base {

template <typename T> inline T CeilDiv(T value, T divisor) {
    return (uint64_t(value) + uint64_t(divisor) - 1) / uint64_t(divisor);
}
template <typename T> inline T FloorDiv(T value, T divisor) { return value / divisor; }
template <typename T> inline T CeilAlign(T value, T unit) { return CeilDiv(value, unit) * unit; }
template <typename T> inline T FloorAlign(T value, T unit) { return value / unit * unit; }

constexpr uint32_t GetUbBlockSize() { return 32; }
constexpr uint32_t GetVRegSize() { return 256; }

}  // namespace Ops::Base
