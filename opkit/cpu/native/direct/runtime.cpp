// Launches and ACL calls on the CPU. It is linked into each library, so that any program can load that.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <utility>

#include "opkit/direct/cpu_acl.h"
#include "opkit/direct/direct_runtime.h"
#include "opkit/direct/kernel_table.h"
#include "opkit/direct/launch_blocks.h"
#include "opkit/machine/calls.h"

namespace opkit::worker {

// In opkit's worker, its own definitions of these two come first.
uint8_t* map_tensor(int64_t, uint64_t bytes) {
    constexpr uint64_t alignment = 512;
    return static_cast<uint8_t*>(aligned_alloc(alignment, (bytes + slack_bytes) / alignment * alignment + alignment));
}

void report_finding(const char* rule, const char* severity, const Position& position, const std::string& message,
                    const Details& details) {
    fprintf(stderr, "%s:%ld: %s[%s]: %s\n", position.file, position.line, severity, rule, message.c_str());
    if (details.other.line > 0)
        fprintf(stderr, "  %s:%ld: %s\n", details.other.file, details.other.line, details.other_label);
}

}  // namespace opkit::worker

namespace opkit::direct {
namespace {

using kernel::Region;

constexpr uint32_t most_blocks = 65535;
constexpr uint64_t most_bytes = 64ULL << 30;
constexpr char allocated_name[] = "memory from aclrtMalloc";

worker::Memory memory;
Runtime runtime = {&memory, kernel::progress, false, 0};
std::vector<Region> spare;
std::string last_error;
aclError launch_status = ACL_SUCCESS, last_status = ACL_SUCCESS;

aclError refuse(const std::string& message, const worker::Position& position = {"", 0, -1}) {
    last_error = message;
    worker::report_finding("launcher", "error", position, message);
    return last_status = ACL_ERROR_INVALID_PARAM;
}

aclError check_span(const char* call, const void* address, size_t bytes, bool on_device) {
    const auto* start = static_cast<const uint8_t*>(address);
    for (const Region& region : memory.regions) {
        const auto* data = static_cast<const uint8_t*>(region.data);
        if (start >= data && start <= data + region.bytes) {
            if (bytes <= static_cast<size_t>(data + region.bytes - start)) return ACL_SUCCESS;
            return refuse(std::string(call) + " reaches past the end of " + region.name);
        }
    }
    return on_device && bytes > 0 ? refuse(std::string(call) + " takes host memory for device memory") : ACL_SUCCESS;
}

aclError give_handle(void** handle) {
    *handle = &runtime;
    return ACL_SUCCESS;
}

std::map<std::string, Entry>& cube_sides() {
    static std::map<std::string, Entry> entries;
    return entries;
}

// Null for a launch through a pointer, where the kernels differ.
const KernelRow* row_of(const char* name) {
    static const KernelRow plain{"", false, 1, -1};
    const KernelRow* const first = opkit_kernel_table;
    if (!first || !first->name) return &plain;
    bool are_alike = true;
    for (const KernelRow* row = first; row->name; ++row) {
        if (strcmp(row->name, name) == 0) return row;
        are_alike &=
            row->has_cube == first->has_cube && row->vectors == first->vectors && row->workspace == first->workspace;
    }
    return are_alike ? first : nullptr;
}

}  // namespace

bool offer_cube_side(const char* closure_type, Entry entry) { return cube_sides()[closure_type] = entry; }

void launch_blocks(const Launched& kernel, uint32_t blocks, kernel::Unit unit, kernel::Ordering ordering,
                   bool has_own_cores, kernel::Site site) {
    const KernelRow* const row = row_of(kernel.name);
    const Entry cube_entry = row && row->has_cube ? cube_sides()[kernel.closure_type] : nullptr;
    std::string problem;
    if (blocks == 0 || blocks > most_blocks)
        problem = "a launch takes 1 to 65535 blocks, not " + std::to_string(blocks);
    else if (!row)
        problem = std::string("the CPU runtime cannot tell which cores ") + kernel.name +
                  " runs on; launch the kernel by its own name";
    else if (row->has_cube && !cube_entry)
        problem = "this launch is not compiled for the cube core; move it out of the #if that tests the core";
    if (!problem.empty()) {
        launch_status = refuse(problem, {site.file, site.line, -1});
        return;
    }
    runtime.in_kernel = true;
    const auto count = static_cast<uint32_t>(memory.regions.size());
    const kernel::Report report = kernel::launch(
        {row->vectors ? kernel.entry : nullptr, static_cast<uint8_t**>(kernel.closure),
         blocks * (row->vectors + row->has_cube), unit, memory.regions.data(), count, nullptr,
         row->workspace < 0 ? nullptr : kernel.addresses[row->workspace], nullptr, ordering, row->vectors,
         has_own_cores ? nullptr : "declare the kernel with __schedmode__(1)", cube_entry});
    runtime.in_kernel = false;
    runtime.peak_ub_bytes = std::max(runtime.peak_ub_bytes, report.peak_ub_bytes);
    worker::report_findings(report);
    memory.check_fences();
    for (uint32_t index = 0; index < report.finding_count; ++index) {
        if (report.findings[index].severity == kernel::Severity::Error) {
            launch_status = ACL_ERROR_FAILURE;
            last_error = report.findings[index].message;
        }
    }
}

extern "C" {

Runtime* opkit_direct_runtime() { return &runtime; }

float aclFloat16ToFloat(aclFloat16 value) { return __builtin_bit_cast(half, value); }
aclFloat16 aclFloatToFloat16(float value) { return __builtin_bit_cast(aclFloat16, half(value)); }

aclError aclInit(const char*) { return ACL_SUCCESS; }
aclError aclFinalize() { return ACL_SUCCESS; }
const char* aclGetRecentErrMsg() { return last_error.empty() ? nullptr : last_error.c_str(); }
aclError aclrtPeekAtLastError(aclrtLastErrLevel) { return last_status; }
aclError aclrtGetLastError(aclrtLastErrLevel) { return std::exchange(last_status, ACL_SUCCESS); }
aclError aclrtSetDevice(int32_t) { return ACL_SUCCESS; }
aclError aclrtResetDevice(int32_t) { return ACL_SUCCESS; }
aclError aclrtCreateContext(aclrtContext* context, int32_t) { return give_handle(context); }
aclError aclrtDestroyContext(aclrtContext) { return ACL_SUCCESS; }
aclError aclrtCreateStream(aclrtStream* stream) { return give_handle(stream); }
aclError aclrtDestroyStream(aclrtStream) { return ACL_SUCCESS; }
aclError aclrtSynchronizeStream(aclrtStream) { return aclrtSynchronizeDevice(); }

// As on the device, this is where a program learns that a kernel failed.
aclError aclrtSynchronizeDevice() {
    if (launch_status != ACL_SUCCESS) last_status = launch_status;
    return std::exchange(launch_status, ACL_SUCCESS);
}

aclError aclrtGetDevice(int32_t* device) {
    *device = 0;
    return ACL_SUCCESS;
}

aclError aclrtMalloc(void** address, size_t bytes, aclrtMemMallocPolicy) {
    if (bytes == 0 || bytes > most_bytes)
        return refuse("aclrtMalloc cannot allocate " + std::to_string(bytes) + " bytes");
    const auto freed =
        std::find_if(spare.begin(), spare.end(), [&](const Region& item) { return item.bytes == bytes; });
    if (freed == spare.end()) {
        memory.add_region(allocated_name, -1, bytes, kernel::Role::InOut, 1);
    } else {
        memory.regions.push_back(*freed);
        spare.erase(freed);
    }
    *address = memory.regions.back().data;
    // All ones is a NaN in every float type, so a read of what was never written shows.
    memset(*address, 0xFF, bytes);
    return ACL_SUCCESS;
}

aclError aclrtFree(void* address) {
    for (auto region = memory.regions.begin(); region != memory.regions.end(); ++region) {
        if (region->data == address && strcmp(region->name, allocated_name) == 0) {
            spare.push_back(*region);
            memory.regions.erase(region);
            return ACL_SUCCESS;
        }
    }
    return refuse("aclrtFree gets an address that aclrtMalloc did not give, or that is already free");
}

aclError aclrtMallocHost(void** address, size_t bytes) {
    *address = malloc(bytes);
    return *address == nullptr ? (last_status = ACL_ERROR_FAILURE) : ACL_SUCCESS;
}

aclError aclrtFreeHost(void* address) {
    free(address);
    return ACL_SUCCESS;
}

aclError aclrtMemcpy(void* to, size_t room, const void* from, size_t bytes, aclrtMemcpyKind kind) {
    const bool both = kind == ACL_MEMCPY_DEVICE_TO_DEVICE;
    if (bytes > room) return refuse("aclrtMemcpy copies more bytes than the destination's size");
    if (check_span("aclrtMemcpy", to, bytes, both || kind == ACL_MEMCPY_HOST_TO_DEVICE) != ACL_SUCCESS ||
        check_span("aclrtMemcpy", from, bytes, both || kind == ACL_MEMCPY_DEVICE_TO_HOST) != ACL_SUCCESS) {
        return ACL_ERROR_INVALID_PARAM;
    }
    memmove(to, from, bytes);
    return ACL_SUCCESS;
}

aclError aclrtMemset(void* to, size_t room, int32_t value, size_t bytes) {
    if (bytes > room) return refuse("aclrtMemset sets more bytes than the destination's size");
    if (check_span("aclrtMemset", to, bytes, false) != ACL_SUCCESS) return ACL_ERROR_INVALID_PARAM;
    memset(to, value, bytes);
    return ACL_SUCCESS;
}

aclError aclrtMemcpyAsync(void* to, size_t room, const void* from, size_t bytes, aclrtMemcpyKind kind, aclrtStream) {
    return aclrtMemcpy(to, room, from, bytes, kind);
}

aclError aclrtMemsetAsync(void* to, size_t room, int32_t value, size_t bytes, aclrtStream) {
    return aclrtMemset(to, room, value, bytes);
}

}  // extern "C"
}  // namespace opkit::direct
