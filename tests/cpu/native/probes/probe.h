// Small kernels, all in one program that runs the one it is asked for.
#pragma once

#include "kernel_operator.h"

using namespace AscendC;

struct Probe {
    GM_ADDR x;
    GM_ADDR y;
    GM_ADDR workspace;
    uint32_t x_bytes, y_bytes;
    const int64_t* arguments;
};

inline bool is_tracing = false;
inline uint8_t probe_missing[1];  // stands for a workspace that tiling did not ask for

bool add_probe(const char* name, void (*kernel)(const Probe&));

#define PROBE(name)                                                        \
    static void name(const Probe&);                                        \
    [[maybe_unused]] static const bool name##_added = add_probe(#name, name); \
    static void name([[maybe_unused]] const Probe& probe)

template <class T>
GlobalTensor<T> global(GM_ADDR address)
{
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<T*>(address));
    return tensor;
}
