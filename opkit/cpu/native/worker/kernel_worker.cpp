// The worker that launches a kernel. opkit/cpu/run/launch.py writes its request.
#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "opkit/worker/memory.h"

namespace opkit::worker {
namespace {

enum class ArgumentKind { Value, Tensor, List, Workspace, SameAs };

Memory memory;

uint8_t* ReadTensor(std::vector<int64_t>& shape) {
    const std::string name = ReadBytes();
    const int64_t number = ReadInt();
    const int64_t bytes = ReadInt();
    const auto role = static_cast<Role>(ReadInt());
    const int64_t elementBytes = ReadInt();
    shape = ReadInts();
    return memory.Add(name, number, bytes, role, elementBytes);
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

    const kernel::Report report = kernel::launch(launch);
    ReportFindings(report);
    memory.CheckFences();
    Record("launch").Int("peak_ub_bytes", report.peak_ub_bytes);
}

}  // namespace opkit::worker
