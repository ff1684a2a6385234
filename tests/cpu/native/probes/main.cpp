// probe NAME BLOCKS OUTPUT_BYTES [ARGUMENT...] reads x, and writes a line of JSON and then y.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

#include "opkit/checks/checker.h"
#include "probe.h"

namespace {

constexpr size_t capacity = 1 << 20, spacing = 4 << 20, workspace_bytes = 4096;
const char* names[512];
void (*kernels[512])(const Probe&);
int known = 0, chosen = 0;
Probe probe;

using namespace opkit::kernel;

// Writes down what the checkers are shown, while a kernel asks for it.
struct Tracer final : Checker {
    std::string lines;

    void add(const Call& call, const std::string& what)
    {
        if (!is_tracing) return;
        lines += std::string(lines.empty() ? "\"" : ", \"") + name_of(call.pipe) + " " + call.api + " " + what + "\"";
    }

    void touched(const Touch& touch) override
    {
        const char* const verbs[] = {"reads", "writes", "updates"};
        std::string what = std::string(verbs[static_cast<int>(touch.access)]) + (touch.space == Space::GM ? " GM" : " UB");
        const int64_t start = touch.data - (touch.space == Space::GM ? probe.workspace : core->ub());
        touch.footprint.for_each([&](int64_t offset, uint64_t bytes) {
            what += " " + std::to_string(start + offset) + "+" + std::to_string(bytes);
        });
        add(touch.call, what);
    }

    void signalled(const Call& call, const Event&) override { add(call, "signals"); }
    void waited(const Call& call, const Condition&) override { add(call, "waits"); }
} tracer;

}  // namespace

bool add_probe(const char* name, void (*kernel)(const Probe&))
{
    names[known] = name;
    kernels[known++] = kernel;
    return true;
}

int main(int argc, char** argv)
{
    while (chosen < known && std::strcmp(names[chosen], argv[1]) != 0) ++chosen;
    if (chosen == known) return 2;
    int64_t arguments[16] = {};
    for (int i = 4; i < argc; ++i) arguments[i - 4] = std::strtoull(argv[i], nullptr, 10);

    auto* const memory = static_cast<uint8_t*>(std::aligned_alloc(512, 3 * spacing));
    probe = {memory, memory + spacing, memory + 2 * spacing, 0, static_cast<uint32_t>(std::atoi(argv[3])), arguments};
    probe.x_bytes = std::fread(probe.x, 1, capacity, stdin);
    const Region regions[] = {{"x", probe.x, probe.x_bytes, Role::Input, 4},
                              {"y", probe.y, probe.y_bytes, Role::Output, 4},
                              {"workspace", probe.workspace, workspace_bytes, Role::Workspace, 1},
                              {"missing", probe_missing, 0, Role::Missing, 1}};
    // The other kernels are about one thing each, and leave out their barriers.
    const Ordering ordering = std::strncmp(argv[1], "pipes_", 6) ? Ordering::InOrder
                              : arguments[1]                     ? Ordering::AutoSync
                                                                 : Ordering::Manual;
    const Report report = launch({[](uint8_t**) { kernels[chosen](probe); },
                                  nullptr,
                                  static_cast<uint32_t>(std::atoi(argv[2])),
                                  {__NPU_ARCH__, TOTAL_UB_SIZE, 48},
                                  regions,
                                  4,
                                  probe.workspace,
                                  nullptr,
                                  &tracer,
                                  ordering,
                                  1,
                                  std::strcmp(argv[1], "shared_cores") ? nullptr : "ask for them"});

    std::printf("{\"completed\": %d, \"peak_ub_bytes\": %d, \"findings\": [", report.completed,
                static_cast<int>(report.peak_ub_bytes));
    for (uint32_t i = 0; i < report.finding_count; ++i) {
        const Finding& found = report.findings[i];
        const char* const severities[] = {"note", "warning", "error"};
        std::printf("%s[\"%s\", \"%s\", \"%s\", %u, %u, \"%s\"]", i ? ", " : "", found.rule,
                    severities[static_cast<int>(found.severity)], found.file, found.line, found.block, found.message);
    }
    std::printf("], \"unwritten\": [");
    for (uint32_t i = 0; i < report.unwritten_count; ++i) {
        const UnwrittenRun& run = report.unwritten[i];
        std::printf("%s[%d, %d]", i ? ", " : "", static_cast<int>(run.first_element), static_cast<int>(run.elements));
    }
    std::printf("], \"trace\": [%s]}\n", tracer.lines.c_str());
    std::fwrite(probe.y, 1, probe.y_bytes, stdout);
    std::free(memory);
}
