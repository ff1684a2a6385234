#pragma once
#include <c10/core/Stream.h>

namespace c10_npu {
class NPUStream {
public:
    enum Unchecked { UNCHECKED };
    NPUStream(Unchecked, c10::Stream stream) : stream_(stream) {}
    ~NPUStream() {}
    void* stream(bool waits_for_the_queue) const;

private:
    c10::Stream stream_;
};
NPUStream getCurrentNPUStream(c10::DeviceIndex = -1);
}
