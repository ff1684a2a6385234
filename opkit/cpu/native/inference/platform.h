// What inference may know of the device. Chips of one compute unit differ in all else, such as their cores.
#pragma once

#include <cstdint>
#include <string>

namespace opkit::inference {
const char* soc_family();
}

namespace fe {

struct PlatformInfo {
    struct {
        std::string short_soc_version = opkit::inference::soc_family();
    } str_info;
};

struct OptionalInfo {};

struct PlatformInfoManager {
    static PlatformInfoManager Instance() { return {}; }
    uint32_t InitializePlatformInfo() { return 0; }
    uint32_t GetPlatformInfoWithOutSocVersion(PlatformInfo&, OptionalInfo&) { return 0; }
};

}  // namespace fe
