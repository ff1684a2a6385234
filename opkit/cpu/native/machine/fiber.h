// A stack of its own on which a function runs, and can stop halfway to go on later.
#pragma once

#include <ucontext.h>

#include <cstddef>

namespace opkit::kernel {

class Fiber {
public:
    // `body` never returns: it suspends.
    explicit Fiber(void (*body)(), size_t stack_bytes = 8 << 20);
    Fiber(const Fiber&) = delete;
    ~Fiber();

    bool has_stack() const { return own_.bottom != nullptr; }
    // Runs the fiber until it suspends.
    void resume();
    void suspend();

private:
    struct Side {
        ucontext_t context;
        const void* bottom = nullptr;
        size_t bytes = 0;
    };

    static void start();
    static void jump(Side& from, Side& to);

    void (*body_)();
    Side own_, caller_;
};

}  // namespace opkit::kernel
