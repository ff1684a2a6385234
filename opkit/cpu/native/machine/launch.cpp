// A launch from start to finish, and the findings that it gathers.
#include <cstdarg>
#include <cstdio>

#include "opkit/checks/checker.h"
#include "opkit/machine/global_memory.h"
#include "opkit/machine/scheduler.h"

namespace opkit::kernel {

Core* core = nullptr;
const Launch* request = nullptr;
uint64_t peak_ub_bytes = 0;

namespace {

struct Message {
    char text[400];
};
std::vector<Finding> findings;
std::vector<Message> messages;
const Architecture* current_architecture;

void record(Severity severity, const char* rule, Site site, Site earlier, const char* format, va_list arguments) {
    for (Finding& known : findings) {
        // Findings without a line are about one tensor each, so they never merge.
        if (site.line != 0 && known.line == site.line && known.earlier.line == earlier.line &&
            known.severity == severity && std::strcmp(known.rule, rule) == 0 &&
            std::strcmp(known.file, site.file) == 0) {
            ++known.count;
            return;
        }
    }
    findings.push_back({rule, severity, site.file, site.line, core ? core->block : 0, 1, nullptr, earlier});
    std::vsnprintf(messages.emplace_back().text, sizeof(Message), format, arguments);
}

}  // namespace

const Architecture& architecture() { return *current_architecture; }

const char* name_of(Pipe pipe) {
    constexpr const char* names[] = {"S", "V", "M", "MTE1", "MTE2", "MTE3", "ALL"};
    return pipe == Pipe::Fix ? "FIX" : names[static_cast<int>(pipe)];
}

const char* name_of(Space space) {
    constexpr const char* names[] = {"global memory",  "the Unified Buffer", "L1", "L0A", "L0B", "L0C",
                                     "the bias table", "the Fixpipe buffer"};
    return names[static_cast<int>(space)];
}

void report(Severity severity, const char* rule, Site site, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record(severity, rule, site, Site("", 0), format, arguments);
    va_end(arguments);
}

void report_pair(Severity severity, const char* rule, Site site, Site earlier, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record(severity, rule, site, earlier, format, arguments);
    va_end(arguments);
}

void stop(const char* rule, Site site, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record(Severity::Error, rule, site, Site("", 0), format, arguments);
    va_end(arguments);
    abandon_launch();
}

void fail_assertion(const char* condition, Site site) { stop("assertion", site, "an assertion failed: %s", condition); }

void fail_unavailable(const Call& call) {
    stop("api-unavailable", call.site, "%s does not exist on architecture %u", call.api, request->unit.arch);
}

void print(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    std::vprintf(format, arguments);
    va_end(arguments);
    std::fflush(stdout);
}

void poison(void* data, uint64_t bytes) {
    constexpr uint64_t word = poison_pattern * 0x0001000100010001u;
    static constexpr uint64_t words[8] = {word, word, word, word, word, word, word, word};
    auto* at = static_cast<uint8_t*>(data);
    if (bytes > 0 && reinterpret_cast<uintptr_t>(at) % 2 == 1) {
        *at++ = poison_pattern >> 8;
        --bytes;
    }
    for (; bytes >= sizeof words; at += sizeof words, bytes -= sizeof words) std::memcpy(at, words, sizeof words);
    if (bytes > 0) std::memcpy(at, words, bytes);
}

Report launch(const Launch& launch_request) {
    request = &launch_request;
    for (const Architecture& known : architectures) {
        if (known.number == request->unit.arch) current_architecture = &known;
    }
    peak_ub_bytes = 0;
    findings.clear();
    messages.clear();
    forget_shapes();
    forget_events();
    open_regions();
    choose_checkers(request->observer);
    for (Checker* checker : checkers) checker->launch_began();

    Report result{};
    result.completed = run_cores();
    for (Checker* checker : checkers) checker->launch_ended(result);

    for (size_t i = 0; i < findings.size(); ++i) findings[i].message = messages[i].text;
    result.findings = findings.data();
    result.finding_count = findings.size();
    result.peak_ub_bytes = peak_ub_bytes;
    return result;
}

Progress progress() { return core ? Progress{core->site, core->block} : Progress{Site("", 0), 0}; }

size_t describe_tensor_list(const ListedTensor* tensors, uint32_t count, uint64_t* words) {
    size_t used = 1;
    const auto append = [&](uint64_t word) {
        if (words) words[used] = word;
        ++used;
    };
    for (uint32_t i = 0; i < count; ++i) {
        const ListedTensor& tensor = tensors[i];
        append(greatest(tensor.rank, 1u) | uint64_t{count} << 32);
        if (tensor.rank == 0) append(1);
        for (uint32_t axis = 0; axis < tensor.rank; ++axis) append(tensor.shape[axis]);
    }
    if (words) words[0] = used * sizeof(uint64_t);
    for (uint32_t i = 0; i < count; ++i) append(reinterpret_cast<uintptr_t>(tensors[i].data));
    return used;
}

}  // namespace opkit::kernel
