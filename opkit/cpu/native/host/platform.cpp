// Answers about the compute unit, from the values that came with the request.
#include <strings.h>

#include "opkit/host/platform_util.h"
#include "opkit/host/runtime.h"
#include "opkit/host/tiling_util.h"

namespace opkit::host {

std::map<std::string, std::string> platform_values;
std::string unknown_platform_key;
fe::PlatFormInfos platform;

static uint64_t platform_number(const char* key) { return strtoull(platform_values[key].c_str(), nullptr, 10); }

const Architecture& architecture() {
    for (const Architecture& known : architectures) {
        if (known.number == platform_number("version.NpuArch")) return known;
    }
    abort();
}

}  // namespace opkit::host

using opkit::host::platform_number;
using opkit::host::platform_values;

namespace fe {

uint32_t PlatFormInfos::GetCoreNum() const { return platform_number("opkit.vector_blocks"); }

uint32_t PlatFormInfos::GetCoreNumByType(const std::string& core_type) const {
    return platform_number(core_type == "VectorCore" || core_type == "AIV" ? "SoCInfo.vector_core_cnt"
                                                                           : "SoCInfo.ai_core_cnt");
}

void PlatFormInfos::GetLocalMemSize(const LocalMemType& memory, uint64_t& bytes) const {
    const char* const keys[] = {"AICoreSpec.l0_a_size", "AICoreSpec.l0_b_size", "AICoreSpec.l0_c_size",
                                "AICoreSpec.l1_size",   "SoCInfo.l2_size",      "AICoreSpec.ub_size",
                                "SoCInfo.memory_size"};
    bytes = memory < LocalMemType::RESERVED ? platform_number(keys[static_cast<int>(memory)]) : 0;
}

bool PlatFormInfos::GetPlatformRes(const std::string& section, std::map<std::string, std::string>& values) const {
    const std::string prefix = section + ".";
    for (const auto& [key, value] : platform_values) {
        if (key.rfind(prefix, 0) == 0 && !value.empty()) {
            values[key.substr(prefix.size())] = value;
        }
    }
    return !values.empty();
}

bool PlatFormInfos::GetPlatformRes(const std::string& section, const std::string& key, std::string& value) const {
    const std::string name = section + "." + key;
    const auto found = platform_values.find(name);
    if (found != platform_values.end()) return !found->second.empty() && (value = found->second, true);
    // A known key in another letter case is in no file.
    for (const auto& known : platform_values) {
        if (strcasecmp(known.first.c_str(), name.c_str()) == 0) return false;
    }
    opkit::host::unknown_platform_key = name;
    return false;
}

void PlatFormInfos::GetLocalMemBw(const LocalMemType& memory, uint64_t& rate) const {
    rate = memory == LocalMemType::L2    ? platform_number("AICoreMemoryRates.l2_rate")
           : memory == LocalMemType::HBM ? platform_number("AICoreMemoryRates.ddr_rate")
                                         : 0;
}

PlatformInfo::PlatformInfo() {
    str_info.short_soc_version = platform_values["version.Short_SoC_version"];
    soc_info.ai_core_cnt = platform_number("SoCInfo.ai_core_cnt");
    soc_info.vector_core_cnt = platform_number("SoCInfo.vector_core_cnt");
    ai_core_spec.ub_size = platform_number("AICoreSpec.ub_size");
}

OptionalInfo::OptionalInfo() : soc_version(platform_values["version.SoC_version"]) {}

PlatformInfoManager& PlatformInfoManager::Instance() {
    static PlatformInfoManager manager;
    return manager;
}

}  // namespace fe

namespace platform_ascendc {

uint32_t PlatformAscendC::GetCoreNumAic() const { return platform_number("SoCInfo.ai_core_cnt"); }
uint32_t PlatformAscendC::GetCoreNumAiv() const { return platform_number("opkit.vector_blocks"); }
uint32_t PlatformAscendC::GetLibApiWorkSpaceSize() const { return platform_number("opkit.system_workspace"); }
NpuArch PlatformAscendC::GetCurNpuArch() const { return static_cast<NpuArch>(platform_number("version.NpuArch")); }

uint32_t PlatformAscendC::GetCoreNumVector() const {
    return GetSocVersion() == SocVersion::ASCEND310P ? platform_number("SoCInfo.vector_core_cnt") : 0;
}

uint32_t PlatformAscendC::CalcTschBlockDim(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const {
    if (cube_cores == 0 || cube_cores > vector_cores) {
        return slices;
    }
    const uint32_t per_cube = vector_cores / cube_cores;
    const uint32_t blocks = (slices + per_cube - 1) / per_cube;
    return per_cube == 2 && blocks > cube_cores ? 0 : blocks;
}

SocVersion PlatformAscendC::GetSocVersion() const {
    static const std::map<std::string, SocVersion> versions = {
        {"Ascend910", SocVersion::ASCEND910},       {"Ascend910B", SocVersion::ASCEND910B},
        {"Ascend910_93", SocVersion::ASCEND910B},   {"Ascend310P", SocVersion::ASCEND310P},
        {"Ascend310B", SocVersion::ASCEND310B},     {"Ascend950", SocVersion::ASCEND950},
        {"Ascend910_95", SocVersion::ASCEND910_95}, {"Ascend350", SocVersion::ASCEND350},
        {"KirinX90", SocVersion::KIRINX90},         {"Kirin9030", SocVersion::KIRIN9030},
    };
    const auto found = versions.find(platform_values["version.Short_SoC_version"]);
    return found == versions.end() ? SocVersion::RESERVED_VERSION : found->second;
}

void PlatformAscendC::GetCoreMemSize(const CoreMemType& memory, uint64_t& bytes) const {
    constexpr uint64_t kept_for_messages = 256;
    opkit::host::platform.GetLocalMemSize(static_cast<fe::LocalMemType>(memory), bytes);
    if ((memory == CoreMemType::UB || memory == CoreMemType::L1) && GetSocVersion() == SocVersion::ASCEND910B) {
        bytes -= kept_for_messages;
    }
    if (memory == CoreMemType::UB) {
        bytes -= reserved_bytes_;
    }
    if (memory == CoreMemType::FB) bytes = platform_number("AICoreSpec.fb0_size");
    if (memory == CoreMemType::BT) bytes = platform_number("AICoreSpec.bt_size");
}

void PlatformAscendC::GetCoreMemBw(const CoreMemType& memory, uint64_t& rate) const {
    opkit::host::platform.GetLocalMemBw(static_cast<fe::LocalMemType>(memory), rate);
}

PlatformAscendC* PlatformAscendCManager::GetInstance(const char*) {
    static PlatformAscendC instance(&opkit::host::platform);
    return &instance;
}

}  // namespace platform_ascendc

namespace Ops::Base {

uint32_t opkit_ub_bytes() {
    uint64_t bytes;
    platform_ascendc::PlatformAscendC(nullptr).GetCoreMemSize(platform_ascendc::CoreMemType::UB, bytes);
    return bytes;
}

bool IsRegbaseSocVersion(const gert::TilingContext*) { return opkit::host::architecture().regbase; }
bool IsRegbaseSocVersion(const gert::TilingParseContext*) { return opkit::host::architecture().regbase; }

}  // namespace Ops::Base
