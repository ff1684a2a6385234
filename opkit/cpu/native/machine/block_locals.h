// __BLOCK_LOCAL__ variables. They are thread_local, so they are the thread-local block of the kernel's own library.
// All cores share one thread, and the scheduler puts each core's copy of that block in place while the core runs.
#pragma once

#include <link.h>

#include <cstdint>

namespace opkit::kernel {

struct BlockLocals {
    uint8_t* data = nullptr;
    size_t bytes = 0;
};

// From the ELF ABI for thread-local storage.
struct TlsIndex {
    unsigned long module, offset;
};
extern "C" void* __tls_get_addr(TlsIndex* index);

inline BlockLocals block_locals_of(const void* code) {
    struct Search {
        uintptr_t address;
        TlsIndex index;
        size_t bytes;
    } search{reinterpret_cast<uintptr_t>(code), {}, 0};
    const auto look = [](dl_phdr_info* module, size_t, void* context) -> int {
        Search& wanted = *static_cast<Search*>(context);
        bool holds_code = false;
        size_t bytes = 0;
        for (const auto* segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum; ++segment) {
            const uintptr_t offset = wanted.address - module->dlpi_addr - segment->p_vaddr;
            if (segment->p_type == PT_LOAD && offset < segment->p_memsz) holds_code = true;
            if (segment->p_type == PT_TLS) bytes = segment->p_memsz;
        }
        if (holds_code) wanted = {wanted.address, {module->dlpi_tls_modid, 0}, bytes};
        return holds_code;
    };
    dl_iterate_phdr(look, &search);
    if (search.bytes == 0) return {};
    return {static_cast<uint8_t*>(__tls_get_addr(&search.index)), search.bytes};
}

}  // namespace opkit::kernel
