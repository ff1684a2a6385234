// A launch from start to finish, and the findings that it gathers.
#include <cstdarg>
#include <cstdio>

#include "opkit/checks/checker.h"
#include "opkit/glue/debugger.h"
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

// Null for a breach that is known already.
Finding* add_finding(Severity severity, const char* rule, const Place& place, Mention other, const char* format,
                     va_list arguments) {
    const Site site = place.site;
    for (Finding& known : findings) {
        // Findings without a line are about one tensor each, so they never merge.
        if (site.line != 0 && known.line == site.line && known.other.site.line == other.site.line &&
            known.severity == severity && std::strcmp(known.rule, rule) == 0 &&
            std::strcmp(known.file, site.file) == 0) {
            ++known.count;
            return nullptr;
        }
    }
    findings.push_back(
        {rule, severity, site.file, site.line, request->index_of(place.block), 1, nullptr, other, place.stack});
    std::vsnprintf(messages.emplace_back().text, sizeof(Message), format, arguments);
    return &findings.back();
}

void record(Severity severity, const char* rule, const Place& place, Mention other, const char* format,
            va_list arguments) {
    const Finding* const found = add_finding(severity, rule, place, other, format, arguments);
    if (found && severity != Severity::Note) stop_in_debugger(rule, messages.back().text, found->file, found->line);
}

}  // namespace

const Architecture& architecture() { return *current_architecture; }

bool Core::has(Pipe pipe) const {
    switch (pipe) {
        case Pipe::V: return kind != CoreKind::Cube;
        case Pipe::MTE3: return kind != CoreKind::Cube || !architecture().cube_reaches_ub;
        case Pipe::M:
        case Pipe::MTE1:
        case Pipe::Fix: return kind != CoreKind::Vector;
        default: return true;
    }
}

const char* name_of(Pipe pipe) {
    constexpr const char* names[] = {"S", "V", "M", "MTE1", "MTE2", "MTE3", "ALL"};
    return pipe == Pipe::Fix ? "FIX" : names[static_cast<int>(pipe)];
}

uint32_t capacity_of(Space space) {
    const Architecture& sizes = architecture();
    const uint32_t bytes[] = {0,
                              request->unit.ub_bytes,
                              sizes.l1,
                              sizes.l0_a,
                              sizes.l0_b,
                              sizes.l0_c,
                              sizes.bias_table,
                              sizes.fixpipe_buffer};
    return bytes[static_cast<int>(space)];
}

const char* name_of(Space space) {
    constexpr const char* names[] = {"global memory",  "the Unified Buffer", "L1", "L0A", "L0B", "L0C",
                                     "the bias table", "the Fixpipe buffer"};
    return names[static_cast<int>(space)];
}

void report(Severity severity, const char* rule, Site site, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record(severity, rule, place_of(site), {}, format, arguments);
    va_end(arguments);
}

void report_at(Severity severity, const char* rule, const Place& place, Mention other, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record(severity, rule, place, other, format, arguments);
    va_end(arguments);
}

void stop(const char* rule, Site site, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record(Severity::Error, rule, place_of(site), {}, format, arguments);
    va_end(arguments);
    abandon_launch();
}

void require(bool holds, const Call& call, const char* format, ...) {
    if (holds) return;
    char reason[200];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    report(Severity::Warning, "api-constraint", call.site, "%s: %s", call.api, reason);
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

bool is_poison(const uint8_t* data, uint64_t bytes) {
    for (uint64_t i = 0; i < bytes; ++i) {
        const bool high = reinterpret_cast<uintptr_t>(data + i) % 2;
        if (data[i] != static_cast<uint8_t>(poison_pattern >> (high ? 8 : 0))) return false;
    }
    return true;
}

Report launch(const Launch& launch_request) {
    request = &launch_request;
    for (const Architecture& known : architectures) {
        if (known.number == request->unit.arch) current_architecture = &known;
    }
    peak_ub_bytes = 0;
    findings.clear();
    messages.clear();
    settle_traces = nullptr;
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

Progress progress() { return core ? Progress{core->site, request->index_of(core->block)} : Progress{Site("", 0), 0}; }

}  // namespace opkit::kernel
