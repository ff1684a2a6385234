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

constexpr char kName[] = "libascendcl.so";

thread_local char failure[2 * PATH_MAX];
thread_local bool hasFailed;
std::atomic<void*> loaded;
std::atomic<bool> hasWarned;

// A launch through <<<...>>> drops the status, so the first failure is also printed.
template <class... Values> void Fail(const char* format, Values... values) {
    snprintf(failure, sizeof failure, format, values...);
    hasFailed = true;
    if (!hasWarned.exchange(true)) {
        fprintf(stderr, "%s\n", failure);
    }
}

bool Holds(const char* base, const char* root, char (&path)[PATH_MAX]) {
    if (base == nullptr || *base == '\0') return false;
    const char* home = *base == '~' ? getenv("HOME") : "";
    if (home == nullptr) return false;
    for (const char* folder : kLibraryFolders) {
        snprintf(path, sizeof path, "%s%s/%s%s/%s", home, base + (*base == '~'), root, folder, kName);
        if (access(path, F_OK) == 0) return true;
    }
    return false;
}

bool FindInToolkit(char (&path)[PATH_MAX]) {
    for (const char* variable : kVariables) {
        for (const char* root : kRoots) {
            if (Holds(getenv(variable), root, path)) return true;
        }
    }
    for (const char* place : kDefaultPlaces) {
        if (Holds(place, "", path)) return true;
    }
    return false;
}

void* Open() {
    constexpr int kMode = RTLD_LAZY | RTLD_LOCAL;
    if (void* library = dlopen(kName, kMode | RTLD_NOLOAD)) return library;
    char path[PATH_MAX];
    // A copy that is there and does not load is an error: going on would pick another toolkit.
    const bool found = FindInToolkit(path);
    void* library = dlopen(found ? path : kName, kMode);
    if (library == nullptr && found) {
        Fail("cannot load %s: %s. Source the toolkit's set_env.sh.", path, dlerror());
    } else if (library == nullptr) {
        Fail("this call needs CANN, and %s was not found (%s). Install CANN, and set %s.", kName, dlerror(), kVariables[0]);
    }
    return library;
}

// Only success is remembered, so a later call can still find a runtime.
void* Resolve(std::atomic<void*>& slot, const char* name) {
    if (slot == nullptr) {
        if (loaded == nullptr) {
            void* library = Open();
            if (library == nullptr) return nullptr;
            loaded = library;
        }
        slot = dlsym(loaded, name);
        if (slot == nullptr) {
            Fail("this version of CANN has no %s: %s", name, dlerror());
        }
    }
    return slot;
}

template <class Result, class... Arguments>
Result Forward(std::atomic<void*>& slot, const char* name, Arguments... arguments) noexcept {
    try {
        if (void* function = Resolve(slot, name)) {
            return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
        }
    } catch (...) {
        Fail("%s threw an exception", name);
    }
    if constexpr (std::is_pointer_v<Result>) {
        return nullptr;
    } else {
        return kFailed;
    }
}

}  // namespace

// Hidden, so that no other library in the process takes these for CANN's own.
#define OPKIT_STUB extern "C" __attribute__((visibility("hidden")))

OPKIT_STUB const char* aclGetRecentErrMsg() {
    static std::atomic<void*> slot;
    const char* message = hasFailed ? nullptr : Forward<const char*>(slot, "aclGetRecentErrMsg");
    message = hasFailed ? failure : message;
    hasFailed = false;
    return message;
}
