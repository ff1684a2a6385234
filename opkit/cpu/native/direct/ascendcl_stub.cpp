// Stands in for libascendcl.so at link time, and finds the real one at the first call.
// opkit/direct/stub.py puts the places to search before this text, and one forwarder for each function after it.
#include <dlfcn.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <atomic>
#include <type_traits>

namespace {

constexpr char library_name[] = "libascendcl.so";

thread_local char failure[2 * PATH_MAX];
thread_local bool has_failed;
std::atomic<void*> loaded;
std::atomic<bool> has_warned;

// A launch through <<<...>>> drops the status, so the first failure is also printed.
template <class... Values> void fail(const char* format, Values... values) {
    snprintf(failure, sizeof failure, format, values...);
    has_failed = true;
    if (!has_warned.exchange(true)) {
        fprintf(stderr, "%s\n", failure);
    }
}

bool holds(const char* base, const char* root, char (&path)[PATH_MAX]) {
    if (base == nullptr || *base == '\0') return false;
    const char* home = *base == '~' ? getenv("HOME") : "";
    if (home == nullptr) return false;
    for (const char* folder : library_folders) {
        snprintf(path, sizeof path, "%s%s/%s%s/%s", home, base + (*base == '~'), root, folder, library_name);
        if (access(path, F_OK) == 0) return true;
    }
    return false;
}

bool find_in_toolkit(char (&path)[PATH_MAX]) {
    for (const char* variable : variables) {
        for (const char* root : roots) {
            if (holds(getenv(variable), root, path)) return true;
        }
    }
    for (const char* place : default_places) {
        if (holds(place, "", path)) return true;
    }
    return false;
}

void* open_library() {
    constexpr int mode = RTLD_LAZY | RTLD_LOCAL;
    if (void* library = dlopen(library_name, mode | RTLD_NOLOAD)) return library;
    char path[PATH_MAX];
    // A copy that is there and does not load is an error: going on would pick another toolkit.
    const bool found = find_in_toolkit(path);
    void* library = dlopen(found ? path : library_name, mode);
    if (library == nullptr && found) {
        fail("cannot load %s: %s. Source the toolkit's set_env.sh.", path, dlerror());
    } else if (library == nullptr) {
        fail("this call needs CANN, and %s was not found (%s). Install CANN, and set %s.", library_name, dlerror(),
             variables[0]);
    }
    return library;
}

// Only success is remembered, so a later call can still find a runtime.
void* resolve(std::atomic<void*>& slot, const char* name) {
    if (slot == nullptr) {
        if (loaded == nullptr) {
            void* library = open_library();
            if (library == nullptr) return nullptr;
            loaded = library;
        }
        slot = dlsym(loaded, name);
        if (slot == nullptr) {
            fail("this version of CANN has no %s: %s", name, dlerror());
        }
    }
    return slot;
}

template <class Result, class... Arguments>
Result forward(std::atomic<void*>& slot, const char* name, Arguments... arguments) noexcept {
    try {
        if (void* function = resolve(slot, name)) {
            return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
        }
    } catch (...) {
        fail("%s threw an exception", name);
    }
    if constexpr (std::is_pointer_v<Result>) {
        return nullptr;
    } else {
        return failed_status;
    }
}

}  // namespace

// Hidden, so that no other library in the process takes these for CANN's own.
#define OPKIT_STUB extern "C" __attribute__((visibility("hidden")))

OPKIT_STUB const char* aclGetRecentErrMsg() {
    static std::atomic<void*> slot;
    const char* message = has_failed ? nullptr : forward<const char*>(slot, "aclGetRecentErrMsg");
    message = has_failed ? failure : message;
    has_failed = false;
    return message;
}
