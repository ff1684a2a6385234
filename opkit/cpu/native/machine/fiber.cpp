#include "opkit/machine/fiber.h"

#include <sys/mman.h>

// AddressSanitizer must be told of each change of stack. These are null without it.
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** fake_stack, const void* bottom, size_t bytes);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fake_stack, const void** old_bottom, size_t* old_bytes);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* begin, size_t bytes);
}

namespace opkit::kernel {
namespace {

constexpr size_t guard_bytes = 1 << 20;
Fiber* starting;

}  // namespace

Fiber::Fiber(void (*body)(), size_t stack_bytes) : body_(body) {
    void* const zone = mmap(nullptr, guard_bytes + stack_bytes, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (zone == MAP_FAILED) return;
    mprotect(zone, guard_bytes, PROT_NONE);
    getcontext(&own_.context);
    own_.bottom = own_.context.uc_stack.ss_sp = static_cast<char*>(zone) + guard_bytes;
    own_.bytes = own_.context.uc_stack.ss_size = stack_bytes;
    own_.context.uc_link = nullptr;
    makecontext(&own_.context, start, 0);
}

Fiber::~Fiber() {
    if (!has_stack()) return;
    // An abandoned kernel leaves its frames marked.
    if (__asan_unpoison_memory_region) __asan_unpoison_memory_region(own_.bottom, own_.bytes);
    munmap(static_cast<char*>(const_cast<void*>(own_.bottom)) - guard_bytes, guard_bytes + own_.bytes);
}

void Fiber::start() {
    if (__sanitizer_finish_switch_fiber) {
        __sanitizer_finish_switch_fiber(nullptr, &starting->caller_.bottom, &starting->caller_.bytes);
    }
    starting->body_();
}

// Not swapcontext, at which AddressSanitizer prints a warning.
void Fiber::jump(Side& from, Side& to) {
    void* fake_stack = nullptr;
    volatile bool is_back = false;
    getcontext(&from.context);
    if (!is_back) {
        is_back = true;
        if (__sanitizer_start_switch_fiber) __sanitizer_start_switch_fiber(&fake_stack, to.bottom, to.bytes);
        setcontext(&to.context);
    }
    if (__sanitizer_finish_switch_fiber) __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
}

void Fiber::resume() {
    starting = this;
    jump(caller_, own_);
}

void Fiber::suspend() { jump(own_, caller_); }

}  // namespace opkit::kernel
