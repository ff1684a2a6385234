// Answers about the compute unit, from the values that came with the request.
#include "opkit/host/platform_util.h"
#include "opkit/host/tiling_util.h"
#include "opkit/host/runtime.h"

namespace opkit::host {

std::map<std::string, std::string> platformValues;
fe::PlatFormInfos platform;

static uint64_t Number(const char* key) { return strtoull(platformValues[key].c_str(), nullptr, 10); }

}  // namespace opkit::host

using opkit::host::Number;
using opkit::host::platformValues;

namespace fe {

uint32_t PlatFormInfos::GetCoreNum() const { return Number("opkit.vector_blocks"); }

uint32_t PlatFormInfos::GetCoreNumByType(const std::string& coreType) const {
    return Number(coreType == "VectorCore" ? "SoCInfo.vector_core_cnt" : "SoCInfo.ai_core_cnt");
}

void PlatFormInfos::GetLocalMemSize(const LocalMemType& memory, uint64_t& bytes) const {
    const char* const keys[] = {"AICoreSpec.l0_a_size", "AICoreSpec.l0_b_size", "AICoreSpec.l0_c_size",
                                "AICoreSpec.l1_size",   "SoCInfo.l2_size",      "AICoreSpec.ub_size"};
    bytes = memory <= LocalMemType::UB ? Number(keys[static_cast<int>(memory)]) : 0;
}

bool PlatFormInfos::GetPlatformRes(const std::string& section, std::map<std::string, std::string>& values) const {
    const std::string prefix = section + ".";
    for (const auto& [key, value] : platformValues) {
        if (key.rfind(prefix, 0) == 0) {
            values[key.substr(prefix.size())] = value;
        }
    }
    return !values.empty();
}

bool PlatFormInfos::GetPlatformRes(const std::string& section, const std::string& key, std::string& value) const {
    const auto found = platformValues.find(section + "." + key);
    if (found != platformValues.end()) {
        value = found->second;
    }
    return found != platformValues.end();
}

PlatformInfo::PlatformInfo() {
    str_info.short_soc_version = platformValues["version.Short_SoC_version"];
    soc_info.ai_core_cnt = Number("SoCInfo.ai_core_cnt");
    soc_info.vector_core_cnt = Number("SoCInfo.vector_core_cnt");
    ai_core_spec.ub_size = Number("AICoreSpec.ub_size");
}

OptionalInfo::OptionalInfo() : soc_version(platformValues["version.SoC_version"]) {}

PlatformInfoManager& PlatformInfoManager::Instance() {
    static PlatformInfoManager manager;
    return manager;
}

}  // namespace fe

namespace platform_ascendc {

uint32_t PlatformAscendC::GetCoreNumAic() const { return Number("SoCInfo.ai_core_cnt"); }
uint32_t PlatformAscendC::GetCoreNumAiv() const { return Number("opkit.vector_blocks"); }
uint32_t PlatformAscendC::GetLibApiWorkSpaceSize() const { return Number("opkit.system_workspace"); }
NpuArch PlatformAscendC::GetCurNpuArch() const { return static_cast<NpuArch>(Number("version.NpuArch")); }

uint32_t PlatformAscendC::GetCoreNumVector() const {
    return GetSocVersion() == SocVersion::ASCEND310P ? Number("SoCInfo.vector_core_cnt") : 0;
}

uint32_t PlatformAscendC::CalcTschBlockDim(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores) const {
    if (cubeCores == 0 || cubeCores > vectorCores) {
        return slices;
    }
    const uint32_t perCube = vectorCores / cubeCores;
    return (slices + perCube - 1) / perCube;
}

SocVersion PlatformAscendC::GetSocVersion() const {
    switch (GetCurNpuArch()) {
        case NpuArch::DAV_1001: return SocVersion::ASCEND910;
        case NpuArch::DAV_2002: return SocVersion::ASCEND310P;
        case NpuArch::DAV_2201: return SocVersion::ASCEND910B;
        case NpuArch::DAV_3002: return SocVersion::ASCEND310B;
        case NpuArch::DAV_3003: return SocVersion::KIRINX90;
        case NpuArch::DAV_3113: return SocVersion::KIRIN9030;
        case NpuArch::DAV_3510:
            return platformValues["version.Short_SoC_version"] == "Ascend350" ? SocVersion::ASCEND350 : SocVersion::ASCEND950;
        default: return SocVersion::RESERVED_VERSION;
    }
}

void PlatformAscendC::GetCoreMemSize(const CoreMemType& memory, uint64_t& bytes) const {
    constexpr uint64_t kKeptForMessages = 256;
    opkit::host::platform.GetLocalMemSize(static_cast<fe::LocalMemType>(memory), bytes);
    if ((memory == CoreMemType::UB || memory == CoreMemType::L1) && GetSocVersion() == SocVersion::ASCEND910B) {
        bytes -= kKeptForMessages;
    }
    if (memory == CoreMemType::UB) {
        bytes -= reservedBytes_;
    }
}

PlatformAscendC* PlatformAscendCManager::GetInstance(const char*) {
    static PlatformAscendC instance(&opkit::host::platform);
    return &instance;
}

}  // namespace platform_ascendc

namespace Ops::Base {

uint32_t OpkitUbBytes() {
    uint64_t bytes;
    platform_ascendc::PlatformAscendC(nullptr).GetCoreMemSize(platform_ascendc::CoreMemType::UB, bytes);
    return bytes;
}

static bool IsRegbase() {
    const NpuArch arch = platform_ascendc::PlatformAscendC(nullptr).GetCurNpuArch();
    return arch == NpuArch::DAV_3510 || arch == NpuArch::DAV_5102;
}

bool IsRegbaseSocVersion(const gert::TilingContext*) { return IsRegbase(); }
bool IsRegbaseSocVersion(const gert::TilingParseContext*) { return IsRegbase(); }

}  // namespace Ops::Base
