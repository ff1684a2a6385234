// The worker that calls a launcher. opkit/direct/on_cpu.py writes its request.
#include <dlfcn.h>

#include "opkit/direct/direct_runtime.h"

namespace opkit::worker {
namespace {

enum class ArgumentKind { Value, HostPointer, Array };

direct::Runtime* runtime;

// Zeroed and aligned for any type. It lives as long as the process.
void* Keep(const void* data, size_t bytes) {
    constexpr size_t kAlignment = 64;
    const size_t room = bytes / kAlignment * kAlignment + kAlignment;
    return memcpy(memset(aligned_alloc(kAlignment, room), 0, room), data, bytes);
}

void* ReadArgument() {
    const auto kind = static_cast<ArgumentKind>(ReadInt());
    if (kind == ArgumentKind::Array) {
        return Keep(&runtime->memory->regions[ReadInt()].data, sizeof(void*));
    }
    const std::string bytes = ReadBytes();
    void* value = Keep(bytes.data(), bytes.size());
    return kind == ArgumentKind::Value ? value : Keep(&value, sizeof value);
}

}  // namespace

Position CurrentPosition() {
    if (runtime == nullptr || !runtime->in_kernel) {
        return {"", 0, -1};
    }
    const kernel::Progress last = runtime->progress();
    return {last.site.file, last.site.line, last.block};
}

void Serve() {
    void* library = LoadLibrary();
    runtime = reinterpret_cast<decltype(&opkit_direct_runtime)>(dlsym(library, "opkit_direct_runtime"))();
    const auto call = reinterpret_cast<void (*)(void**, void*)>(dlsym(library, ReadBytes().c_str()));
    for (int64_t left = ReadInt(); left > 0; --left) {
        const std::string name = ReadBytes();
        const int64_t offset = ReadInt();
        const int64_t bytes = ReadInt();
        const auto role = static_cast<kernel::Role>(ReadInt());
        runtime->memory->Add(name, offset, bytes, role, ReadInt());
    }
    std::vector<void*> values(ReadInt());
    for (void*& value : values) {
        value = ReadArgument();
    }
    long double result = 0;
    call(values.data(), &result);
    Record("launch").Int("peak_ub_bytes", runtime->peak_ub_bytes).Hex("result", &result, sizeof result);
}

}  // namespace opkit::worker
