// Operators register how to look up tuned tilings. There is no bank of those here, so nothing is kept.
#include <functional>
#include <memory>

#include "opkit/host/registry.h"

namespace tuningtiling {

class TuningTilingDef;
using Name = const ge::AscendString&;
using Key = std::shared_ptr<void>;

struct TuningTilingClassFactory {
    static void RegisterTilingData(Name, std::shared_ptr<TuningTilingDef> (*)());
};
void TuningTilingClassFactory::RegisterTilingData(Name, std::shared_ptr<TuningTilingDef> (*)()) {}

using Convert = std::function<bool(const gert::TilingContext*, Key&, size_t&)>;
using Print = std::function<bool(const Key&, size_t, ge::AscendString&)>;
using Parse = std::function<bool(Key&, size_t&, Name)>;

struct OpBankKeyFuncRegistryV2 {
    OpBankKeyFuncRegistryV2(Name, const Convert&);
    OpBankKeyFuncRegistryV2(Name, const Print&, const Parse&);
};
OpBankKeyFuncRegistryV2::OpBankKeyFuncRegistryV2(Name, const Convert&) {}
OpBankKeyFuncRegistryV2::OpBankKeyFuncRegistryV2(Name, const Print&, const Parse&) {}

}  // namespace tuningtiling

namespace RuntimeKb {

// Anything but 0 means that nothing was found.
uint32_t QueryBank(const void*, size_t, const std::string&, const std::string&, uint32_t,
                   std::shared_ptr<tuningtiling::TuningTilingDef>&) {
    return 1;
}

}  // namespace RuntimeKb
