// The numbers of the compute unit. They come with each call, from opkit's table of units.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "opkit/generated/architectures.h"

#define OPKIT_ENUMERATOR(number) DAV_##number = number,
enum class NpuArch : uint32_t { OPKIT_ARCHITECTURE_NUMBERS(OPKIT_ENUMERATOR) DAV_RESV = 0xFFFF };
#undef OPKIT_ENUMERATOR

namespace fe {

enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, RESERVED };

class PlatFormInfos {
public:
    bool Init() { return true; }
    uint32_t GetCoreNum() const;
    uint32_t GetCoreNumWithLock() const { return GetCoreNum(); }
    uint32_t GetCoreNumByType(const std::string& core_type) const;
    void SetCoreNumByCoreType(const std::string&) {}
    void GetLocalMemBw(const LocalMemType& memory, uint64_t& rate) const;
    void GetLocalMemSize(const LocalMemType& memory, uint64_t& bytes) const;
    bool GetPlatformRes(const std::string& section, const std::string& key, std::string& value) const;
    bool GetPlatformRes(const std::string& section, std::map<std::string, std::string>& values) const;
    template <typename... Arguments> bool GetPlatformResWithLock(Arguments&&... arguments) const {
        return GetPlatformRes(arguments...);
    }
};

struct PlatformInfo {
    PlatformInfo();
    struct {
        std::string short_soc_version;
    } str_info;
    struct {
        uint32_t ai_core_cnt;
        uint32_t vector_core_cnt;
    } soc_info;
    struct {
        uint64_t ub_size;
    } ai_core_spec;
};

struct OptionalInfo {
    OptionalInfo();
    std::string soc_version;
};

struct PlatformInfoManager {
    static PlatformInfoManager& Instance();
    uint32_t InitializePlatformInfo() { return 0; }
    uint32_t GetPlatformInfoWithOutSocVersion(PlatformInfo&, OptionalInfo&) { return 0; }
};

}  // namespace fe

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };
enum class SocVersion {
    ASCEND910,
    ASCEND910B,
    ASCEND310P,
    ASCEND310B,
    ASCEND950,
    ASCEND910_55,
    AS31XM1,
    ASCEND031,
    ASCEND035,
    ASCEND310,
    ASCEND610,
    ASCEND610Lite,
    ASCEND910_93,
    BS9SX1A,
    BS9SX2A,
    HI3796CV300CS,
    HI3796CV300ES,
    MC61AM21A,
    MC62,
    SD3403,
    KIRINX90,
    KIRIN9030,
    MC32DM11A,
    ASCEND350,
    ASCEND910_95 = ASCEND950,
    MC62CM12A = MC62,
    RESERVED_VERSION = 99999,
};

class PlatformAscendC {
public:
    explicit PlatformAscendC(fe::PlatFormInfos*) {}
    uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
    uint32_t GetCoreNumAic() const;
    uint32_t GetCoreNumAiv() const;
    uint32_t GetCoreNumVector() const;
    uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const;
    uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const {
        return CalcTschBlockDim(slices, cube_cores, vector_cores);
    }
    uint32_t GetLibApiWorkSpaceSize() const;
    uint32_t GetVecRegLen() const { return 256; }
    void GetCoreMemBw(const CoreMemType& memory, uint64_t& rate) const;
    void GetCoreMemSize(const CoreMemType& memory, uint64_t& bytes) const;
    void ReserveLocalMemory(ReservedSize size) { reserved_bytes_ = 8192U << static_cast<int>(size); }
    SocVersion GetSocVersion() const;
    NpuArch GetCurNpuArch() const;

private:
    uint32_t reserved_bytes_ = 0;
};

struct PlatformAscendCManager {
    static PlatformAscendC* GetInstance(const char* socVersion = nullptr);
};

}  // namespace platform_ascendc
