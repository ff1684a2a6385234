#pragma once
#include <c10/core/Allocator.h>

namespace c10_npu::NPUCachingAllocator {
c10::Allocator* get();
}
