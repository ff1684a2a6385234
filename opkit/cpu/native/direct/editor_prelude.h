// Lets clangd read a direct-launch source as CUDA, where every function of the runtime serves both sides.
#pragma once

#pragma clang force_cuda_host_device begin
#include "opkit/direct/cpu_acl.h"
#include "opkit/language/prelude.h"
#pragma clang force_cuda_host_device end

#undef __global__
#undef __aicore__
#define __global__ __attribute__((global))
#define __aicore__ __attribute__((device))
#define __cube__
#define __mix__(cubes, vectors)

// What `<<<...>>>` calls, by the version of CUDA that clang assumes.
extern "C" int cudaConfigureCall(uint32_t blocks, ...);
extern "C" int __cudaPushCallConfiguration(uint32_t blocks, ...);
