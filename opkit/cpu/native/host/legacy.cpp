// The matrix operators of ops-nn load a closed library of CANN's, and refuse every call until it has prepared its
// cache. This prepares nothing and offers no tilings, so they use their own algorithm or refuse.
#include <dlfcn.h>

#include "opkit/host/runtime.h"

namespace Ops::NN {

struct LegacyCommonMgr {
    static const LegacyCommonMgr& GetInstance();
    void* library;
};

const LegacyCommonMgr& LegacyCommonMgr::GetInstance() {
    static const LegacyCommonMgr manager{dlopen(nullptr, RTLD_LAZY)};
    return manager;
}

}  // namespace Ops::NN

extern "C" bool LegacyTilingPrepareForOpCache(void*) { return opkit::host::uses_own_matmul_tiling = true; }
extern "C" bool LegacyTilingParsePrepareForOpCache(void*) { return opkit::host::uses_own_matmul_tiling = true; }
