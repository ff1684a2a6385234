// The worker that calls a launcher. opkit/direct/on_cpu.py writes its request.
#include <dlfcn.h>

#include "opkit/direct/direct_runtime.h"

namespace opkit::worker {
namespace {

enum class ArgumentKind { Value, HostPointer, Array };

direct::Runtime* runtime;

// Zeroed and aligned for any type. It lives as long as the process.
void* keep(const void* data, size_t bytes) {
    constexpr size_t alignment = 64;
    const size_t room = bytes / alignment * alignment + alignment;
    return memcpy(memset(aligned_alloc(alignment, room), 0, room), data, bytes);
}

void* read_argument() {
    const auto kind = static_cast<ArgumentKind>(read_int());
    if (kind == ArgumentKind::Array) {
        return keep(&runtime->memory->regions[read_int()].data, sizeof(void*));
    }
    const std::string bytes = read_bytes();
    void* value = keep(bytes.data(), bytes.size());
    return kind == ArgumentKind::Value ? value : keep(&value, sizeof value);
}

}  // namespace

Position current_position() {
    if (runtime == nullptr || !runtime->in_kernel) {
        return {"", 0, -1};
    }
    const kernel::Progress last = runtime->progress();
    return {last.site.file, last.site.line, last.block};
}

void serve() {
    // A launcher is host code, and may write files of its own.
    limit_file_size(UINT64_MAX);
    void* library = load_library();
    runtime = reinterpret_cast<decltype(&opkit_direct_runtime)>(dlsym(library, "opkit_direct_runtime"))();
    const auto call = reinterpret_cast<void (*)(void**, void*)>(dlsym(library, read_bytes().c_str()));
    for (int64_t left = read_int(); left > 0; --left) {
        const std::string name = read_bytes();
        const int64_t offset = read_int();
        const int64_t bytes = read_int();
        const auto role = static_cast<kernel::Role>(read_int());
        runtime->memory->add_region(name, offset, bytes, role, read_int());
    }
    std::vector<void*> values(read_int());
    for (void*& value : values) {
        value = read_argument();
    }
    long double result = 0;
    call(values.data(), &result);
    Record("launch").add_int("peak_ub_bytes", runtime->peak_ub_bytes).add_hex("result", &result, sizeof result);
}

}  // namespace opkit::worker
