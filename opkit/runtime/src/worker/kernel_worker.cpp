// The worker that launches a kernel. opkit/runtime/launch.py writes its request.
#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <set>

#include "opkit/launch.h"
#include "opkit/worker.h"

extern "C" void __asan_poison_memory_region(const volatile void*, size_t) __attribute__((weak));

namespace opkit::worker {
namespace {

using kernel::Region;
using kernel::Role;

enum class ArgumentKind { Value, Tensor, List, Workspace, SameAs };

constexpr uint8_t kUntouched = 0xA5;

uint64_t RoundUp(uint64_t bytes, uint64_t unit) { return (bytes + unit - 1) / unit * unit; }

// The device's allocator rounds up to 32 bytes and adds 32.
uint64_t AllocatedBytes(const Region& region) { return RoundUp(region.bytes, 32) + 32; }

class Memory {
public:
    uint8_t* Add(const std::string& name, int64_t offset, uint64_t bytes, Role role, uint32_t elementBytes) {
        uint8_t* data = Map(offset, bytes);
        regions.push_back({names_.emplace_back(name).c_str(), data, bytes, role, elementBytes});
        return data;
    }

    // The Ascend C calls check their own bounds. This is for raw pointers.
    void Fence() const {
        for (const Region& region : regions) {
            uint8_t* data = static_cast<uint8_t*>(region.data);
            memset(data + region.bytes, kUntouched, kSlack);
            if (__asan_poison_memory_region != nullptr) {
                __asan_poison_memory_region(data + AllocatedBytes(region), region.bytes + kSlack - AllocatedBytes(region));
            }
        }
    }

    __attribute__((no_sanitize_address)) void CheckFences() const {
        for (const Region& region : regions) {
            const uint8_t* data = static_cast<const uint8_t*>(region.data);
            uint64_t end = region.bytes + kSlack;
            while (end > AllocatedBytes(region) && data[end - 1] == kUntouched) {
                --end;
            }
            if (end > AllocatedBytes(region)) {
                Report("gm-raw-write", "error", {"", 0, -1},
                       "a raw pointer writes " + std::to_string(end - region.bytes) + " bytes past the end of " + region.name);
            }
        }
    }

    std::vector<Region> regions;

private:
    std::deque<std::string> names_;
};

Memory memory;

uint8_t* ReadTensor(std::vector<int64_t>& shape) {
    const std::string name = ReadBytes();
    const int64_t offset = ReadInt();
    const int64_t bytes = ReadInt();
    const auto role = static_cast<Role>(ReadInt());
    const int64_t elementBytes = ReadInt();
    shape = ReadInts();
    return memory.Add(name, offset, bytes, role, elementBytes);
}

uint8_t* ReadList() {
    const std::string name = ReadBytes();
    std::vector<std::vector<int64_t>> shapes(ReadInt());
    std::vector<kernel::ListedTensor> tensors;
    for (std::vector<int64_t>& shape : shapes) {
        uint8_t* data = ReadTensor(shape);
        tensors.push_back({data, shape.data(), static_cast<uint32_t>(shape.size())});
    }
    const size_t words = kernel::describe_tensor_list(tensors.data(), tensors.size(), nullptr);
    uint8_t* descriptor = memory.Add("the descriptor of " + name, -1, words * sizeof(uint64_t), Role::Input, 1);
    kernel::describe_tensor_list(tensors.data(), tensors.size(), reinterpret_cast<uint64_t*>(descriptor));
    return descriptor;
}

uint8_t* ReadArgument(kernel::Launch& launch) {
    std::vector<int64_t> shape;
    switch (static_cast<ArgumentKind>(ReadInt())) {
        case ArgumentKind::Tensor:
            return ReadTensor(shape);
        case ArgumentKind::List:
            return ReadList();
        case ArgumentKind::Workspace:
            launch.system_workspace = memory.Add("the system workspace", -1, ReadInt(), Role::InOut, 1);
            launch.user_workspace = memory.Add("the workspace", -1, ReadInt(), Role::Workspace, 1);
            return launch.user_workspace;
        case ArgumentKind::SameAs:
            return launch.arguments[ReadInt()];
        default:
            return reinterpret_cast<uint8_t*>(ReadInt());
    }
}

}  // namespace

// GET_TILING_DATA. A struct larger than what the host wrote means that the two sides disagree.
extern "C" void opkit_copy_tiling(void* copy, const void* source, uint64_t bytes, const char* file, int line) {
    uint64_t available = bytes;
    for (const Region& region : memory.regions) {
        const uint64_t offset = static_cast<const uint8_t*>(source) - static_cast<const uint8_t*>(region.data);
        if (offset <= region.bytes) {
            available = std::min(bytes, region.bytes - offset);
        }
    }
    memset(copy, 0, bytes);
    memcpy(copy, source, available);
    static std::set<int> reportedLines;
    if (!reportedLines.insert(line).second) {
        return;
    }
    Record("tiling_read").Int("line", line).Int("bytes", bytes);
    if (bytes > std::max<uint64_t>(RoundUp(available, 8), 8)) {
        Report("tiling-data-size", "warning", {file, line, kernel::progress().block},
               "the kernel reads " + std::to_string(bytes) + " bytes of tiling data, and the host wrote " +
                   std::to_string(available));
    }
}

Position CurrentPosition() {
    const kernel::Progress last = kernel::progress();
    return {last.site.file, last.site.line, last.block};
}

void Serve() {
    void* library = LoadLibrary();
    const std::string symbol = ReadBytes();
    kernel::Launch launch = {};
    launch.entry = reinterpret_cast<decltype(launch.entry)>(dlsym(library, symbol.c_str()));
    if (launch.entry == nullptr) {
        Record("failure").Text("message", dlerror());
        return;
    }
    launch.blocks = ReadInt();
    launch.unit.arch = ReadInt();
    launch.unit.ub_bytes = ReadInt();
    launch.unit.cores = ReadInt();

    std::vector<uint8_t*> arguments(ReadInt());
    launch.arguments = arguments.data();
    for (uint8_t*& argument : arguments) {
        argument = ReadArgument(launch);
    }
    launch.regions = memory.regions.data();
    launch.region_count = memory.regions.size();

    memory.Fence();
    const kernel::Report report = kernel::launch(launch);
    const char* const severities[] = {"note", "warning", "error"};
    for (uint32_t index = 0; index < report.finding_count; ++index) {
        const kernel::Finding& found = report.findings[index];
        Report(found.rule, severities[static_cast<int>(found.severity)],
               {found.file, found.line, *found.file == '\0' ? int64_t{-1} : found.block}, found.message, found.count);
    }
    memory.CheckFences();
    Record("launch").Int("peak_ub_bytes", report.peak_ub_bytes);
}

}  // namespace opkit::worker
