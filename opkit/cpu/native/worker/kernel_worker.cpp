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

uint8_t* read_tensor(std::vector<int64_t>& shape) {
    const std::string name = read_bytes();
    const int64_t number = read_int();
    const int64_t bytes = read_int();
    const auto role = static_cast<Role>(read_int());
    const int64_t element_bytes = read_int();
    shape = read_ints();
    return memory.add_region(name, number, bytes, role, element_bytes);
}

uint8_t* read_list() {
    const std::string name = read_bytes();
    std::vector<std::vector<int64_t>> shapes(read_int());
    std::vector<kernel::ListedTensor> tensors;
    for (std::vector<int64_t>& shape : shapes) {
        uint8_t* data = read_tensor(shape);
        tensors.push_back({data, shape.data(), static_cast<uint32_t>(shape.size())});
    }
    const size_t words = kernel::describe_tensor_list(tensors.data(), tensors.size(), nullptr);
    uint8_t* descriptor = memory.add_region("the descriptor of " + name, -1, words * sizeof(uint64_t), Role::Input, 1);
    kernel::describe_tensor_list(tensors.data(), tensors.size(), reinterpret_cast<uint64_t*>(descriptor));
    return descriptor;
}

uint8_t* read_argument(kernel::Launch& launch) {
    std::vector<int64_t> shape;
    switch (static_cast<ArgumentKind>(read_int())) {
        case ArgumentKind::Tensor: return read_tensor(shape);
        case ArgumentKind::List: return read_list();
        case ArgumentKind::Workspace:
            launch.system_workspace = memory.add_region("the system workspace", -1, read_int(), Role::InOut, 1);
            launch.user_workspace = memory.add_region("the workspace", -1, read_int(), Role::Workspace, 1);
            return launch.user_workspace;
        case ArgumentKind::SameAs: return launch.arguments[read_int()];
        default: return reinterpret_cast<uint8_t*>(read_int());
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
    static std::set<int> reported_lines;
    if (!reported_lines.insert(line).second) {
        return;
    }
    Record("tiling_read").add_int("line", line).add_int("bytes", bytes);
    if (bytes > std::max<uint64_t>(round_up(available, 8), 8)) {
        report_finding("tiling-data-size", "warning", {file, line, kernel::progress().block},
                       "the kernel reads " + std::to_string(bytes) + " bytes of tiling data, and the host wrote " +
                           std::to_string(available));
    }
}

Position current_position() {
    const kernel::Progress last = kernel::progress();
    return {last.site.file, last.site.line, last.block};
}

void serve() {
    void* library = load_library();
    const std::string symbol = read_bytes();
    kernel::Launch launch = {};
    launch.entry = reinterpret_cast<decltype(launch.entry)>(dlsym(library, symbol.c_str()));
    if (launch.entry == nullptr) {
        Record("failure").add_text("message", dlerror());
        return;
    }
    launch.blocks = read_int();
    launch.unit.arch = read_int();
    launch.unit.ub_bytes = read_int();
    launch.unit.cores = read_int();
    launch.ordering = read_int() ? kernel::Ordering::AutoSync : kernel::Ordering::Manual;

    std::vector<uint8_t*> arguments(read_int());
    launch.arguments = arguments.data();
    for (uint8_t*& argument : arguments) {
        argument = read_argument(launch);
    }
    launch.regions = memory.regions.data();
    launch.region_count = memory.regions.size();

    const kernel::Report report = kernel::launch(launch);
    report_findings(report);
    memory.check_fences();
    Record("launch").add_int("peak_ub_bytes", report.peak_ub_bytes);
}

}  // namespace opkit::worker
