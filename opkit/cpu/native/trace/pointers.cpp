// With -fsanitize=kernel-address, the compiler calls these before each access of a kernel through a pointer.
#include <dlfcn.h>

#include "opkit/machine/scheduler.h"
#include "opkit/trace/traces.h"

namespace opkit::kernel {
namespace {

Site site_of_return(const void* address) {
    static const void* entry;
    static Dl_info library;
    if (entry != reinterpret_cast<const void*>(request->entry))
        dladdr(entry = reinterpret_cast<const void*>(request->entry), &library);
    return Site("@", static_cast<const char*>(address) - static_cast<const char*>(library.dli_fbase) - 1);
}

[[gnu::always_inline]] inline void before_access(Use use, const void* address, uint64_t bytes) {
    // Launchers run with no core. Most other accesses are to the kernel's own objects, on its stack.
    if (!core || (address > __builtin_frame_address(0) && address < first_frame())) return;
    use_pointer("a raw pointer", site_of_return, __builtin_return_address(0), use, address, bytes);
}

}  // namespace

#define OPKIT_ACCESSES(size, ...)                                                                                   \
    extern "C" void __asan_load##size##_noabort(const void* at __VA_ARGS__) { before_access(Use::Read, at, size); } \
    extern "C" void __asan_store##size##_noabort(const void* at __VA_ARGS__) { before_access(Use::Write, at, size); }
OPKIT_ACCESSES(1)
OPKIT_ACCESSES(2)
OPKIT_ACCESSES(4)
OPKIT_ACCESSES(8)
OPKIT_ACCESSES(16)
OPKIT_ACCESSES(N, , uint64_t N)
extern "C" void __asan_handle_no_return() {}
extern "C" void __asan_before_dynamic_init(const char*) {}
extern "C" void __asan_after_dynamic_init() {}

}  // namespace opkit::kernel
