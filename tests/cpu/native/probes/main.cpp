// probe NAME BLOCKS OUTPUT_BYTES [ARGUMENT...] reads x, and writes a line of JSON and then y.
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "probe.h"

namespace {

constexpr size_t capacity = 1 << 20, spacing = 4 << 20, workspace_bytes = 4096;
const char* names[256];
void (*kernels[256])(const Probe&);
int known = 0, chosen = 0;
Probe probe;

}  // namespace

bool add_probe(const char* name, void (*kernel)(const Probe&))
{
    names[known] = name;
    kernels[known++] = kernel;
    return true;
}

int main(int argc, char** argv)
{
    using namespace opkit::kernel;
    while (chosen < known && std::strcmp(names[chosen], argv[1]) != 0) ++chosen;
    if (chosen == known) return 2;
    int64_t arguments[16] = {};
    for (int i = 4; i < argc; ++i) arguments[i - 4] = std::strtoull(argv[i], nullptr, 10);

    auto* const memory = static_cast<uint8_t*>(std::aligned_alloc(512, 3 * spacing));
    probe = {memory, memory + spacing, memory + 2 * spacing, 0, static_cast<uint32_t>(std::atoi(argv[3])), arguments};
    probe.x_bytes = std::fread(probe.x, 1, capacity, stdin);
    const Region regions[] = {{"x", probe.x, probe.x_bytes, Role::Input, 4},
                              {"y", probe.y, probe.y_bytes, Role::Output, 4},
                              {"workspace", probe.workspace, workspace_bytes, Role::Workspace, 1}};
    const Report report = launch({[](uint8_t**) { kernels[chosen](probe); },
                                  nullptr,
                                  static_cast<uint32_t>(std::atoi(argv[2])),
                                  {__NPU_ARCH__, TOTAL_UB_SIZE, 48},
                                  regions,
                                  3,
                                  probe.workspace,
                                  nullptr});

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
    std::printf("]}\n");
    std::fwrite(probe.y, 1, probe.y_bytes, stdout);
    std::free(memory);
}
