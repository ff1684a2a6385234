// The worker that launches a kernel. opkit/cpu/run/launch.py writes its request.
#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "opkit/worker/memory.h"

namespace opkit::worker {
namespace {

enum class ArgumentKind { Value, Tensor, List, Workspace, SameAs, Tiling };

Memory memory;
bool has_generated_api;
uint8_t* tiling_data;
uint64_t registered_tiling_bytes;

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
    const size_t words = kernel::describe_tensor_list(tensors.data(), tensors.size(), has_generated_api, nullptr);
    uint8_t* descriptor = memory.add_region("the descriptor of " + name, -1, words * sizeof(uint64_t), Role::Input, 1);
    kernel::describe_tensor_list(tensors.data(), tensors.size(), has_generated_api,
                                 reinterpret_cast<uint64_t*>(descriptor));
    return descriptor;
}

uint8_t* read_workspace(kernel::Launch& launch) {
    launch.system_workspace = memory.add_region("the system workspace", -1, read_int(), Role::Loose, 1);
    const int64_t bytes = read_int();
    const Role role = bytes < 0 ? Role::Missing : Role::Workspace;
    return launch.user_workspace = memory.add_region("the workspace", -1, std::max<int64_t>(bytes, 0), role, 1);
}

void send_cost(const kernel::Launch& launch, const kernel::Cost& cost) {
    const auto words = [](const auto& counts) { return reinterpret_cast<const int64_t*>(&counts); };
    for (uint32_t block = 0; block < launch.blocks; ++block) {
        Record("load")
            .add_int("is_cube", block >= launch.vector_blocks())
            .add_ints("counts", words(cost.blocks[block]), sizeof *cost.blocks / sizeof(int64_t));
    }
    for (uint32_t index = 0; index < launch.region_count; ++index) {
        Record("traffic")
            .add_text("name", launch.regions[index].name)
            .add_ints("counts", words(cost.regions[index]), sizeof *cost.regions / sizeof(int64_t));
    }
}

uint8_t* read_argument(kernel::Launch& launch) {
    std::vector<int64_t> shape;
    switch (static_cast<ArgumentKind>(read_int())) {
        case ArgumentKind::Tensor: return read_tensor(shape);
        case ArgumentKind::List: return read_list();
        case ArgumentKind::Workspace: return read_workspace(launch);
        case ArgumentKind::Tiling: return tiling_data = read_tensor(shape);
        case ArgumentKind::SameAs: return launch.arguments[read_int()];
        default: return reinterpret_cast<uint8_t*>(read_int());
    }
}

}  // namespace

extern "C" bool opkit_register_tiling_size(uint64_t bytes) {
    registered_tiling_bytes = std::max(registered_tiling_bytes, bytes);
    return true;
}

// GET_TILING_DATA. A struct larger than what the host wrote means that the two sides disagree.
extern "C" void opkit_copy_tiling(void* copy, const void* source, uint64_t bytes, const char* file, int line) {
    const Position position{file, line, kernel::progress().block};
    uint64_t available = bytes;
    const Region* home = nullptr;
    for (const Region& region : memory.regions) {
        const uint64_t offset = static_cast<const uint8_t*>(source) - static_cast<const uint8_t*>(region.data);
        if (offset <= region.bytes) {
            available = std::min(bytes, region.bytes - offset);
            home = &region;
        }
    }
    memset(copy, 0, bytes);
    memcpy(copy, source, available);
    static std::set<int> reported_lines;
    if (!reported_lines.insert(line).second) {
        return;
    }
    Record("tiling_read").add_int("line", line).add_int("bytes", bytes);
    if (home && home->data != tiling_data && source == home->data) {
        report_finding(
            "entry-parameters", "error", position,
            std::string("the tiling data is read from ") + home->name +
                "; the entry's parameters are the inputs, the outputs, the workspace and then the tiling data");
        Record("done");
        _Exit(0);
    } else if (available == 0 && bytes > 1) {
        report_finding("tiling-data-size", "warning", position,
                       "the kernel reads its tiling data, and tiling wrote none; call GetTilingData, or SaveToBuffer "
                       "and SetDataSize");
    } else if (bytes > std::max<uint64_t>(round_up(available, 8), 8)) {
        report_finding("tiling-data-size", "warning", position,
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
    kernel::Launch launch = {};
    for (auto* entry : {&launch.entry, &launch.cube_entry})
        *entry = reinterpret_cast<decltype(launch.entry)>(dlsym(library, read_bytes().c_str()));
    if (!launch.entry && !launch.cube_entry) {
        Record("failure").add_text("message", dlerror());
        return;
    }
    const auto* const ratio = static_cast<const uint32_t*>(dlsym(library, read_bytes().c_str()));
    launch.task_ratio = !launch.entry ? 0 : launch.cube_entry ? *ratio : 1;
    launch.blocks = read_int() * (launch.task_ratio + (launch.cube_entry != nullptr));
    launch.unit.arch = read_int();
    launch.unit.ub_bytes = read_int();
    launch.unit.cores = read_int();
    launch.ordering = static_cast<kernel::Ordering>(read_int());
    if (read_int() == 0) launch.shares_cores = "call context->SetScheduleMode(1) in tiling";
    has_generated_api = read_int();
    if (read_int() != 0) launch.observer = &kernel::cost_checker();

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
    if (launch.observer) send_cost(launch, report.cost);
    Record("launch")
        .add_int("peak_ub_bytes", report.peak_ub_bytes)
        .add_int("registered_tiling_bytes", registered_tiling_bytes);
}

}  // namespace opkit::worker
