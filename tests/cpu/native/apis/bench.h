// Runs the cases that test_apis.py writes out. Standard input has the values of a, b and out for each dtype.
// For each case, standard output gets a line of JSON, and then the bytes of out and of gout.
#pragma once

#include <cstdio>
#include <cstring>
#include <vector>

using namespace AscendC;

constexpr uint32_t bytes = 4096;

struct Values {
    alignas(512) uint8_t a[bytes], b[bytes], out[bytes];
};
inline Values dtypes[32];
inline const Values* values;
// The engine takes an access near a tensor for a stray one, so nothing else may lie there.
alignas(512) inline uint8_t apart[4][4 << 20];
inline uint8_t *const global_input = apart[1], *const global_result = apart[2], *const spare = apart[3];
inline uint8_t local_result[bytes];
inline std::vector<double> noted;

struct Noted {
    template <class Number>
    Noted(Number number) { noted.push_back(static_cast<double>(number)); }
};
// A macro, because only a list in braces is evaluated from left to right.
#define note(...) std::initializer_list<Noted>{__VA_ARGS__}

template <class U, class T>
LocalTensor<U> as(const LocalTensor<T>& tensor) { return tensor.template ReinterpretCast<U>(); }

template <class T>
GlobalTensor<T> global(const void* address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(static_cast<T*>(const_cast<void*>(address)), bytes / sizeof(T));
    return tensor;
}

// Values go in and out behind the back of the APIs, so that a case depends on no API but its own.
struct Bench {
    TPipe pipe;
    LocalTensor<uint8_t> a = filled(values->a), b = filled(values->b), out = filled(values->out), tmp = filled(values->out);

    LocalTensor<uint8_t> filled(const uint8_t* content) {
        TBuf<> buffer;
        pipe.InitBuffer(buffer, bytes);
        std::memcpy(buffer.Get<uint8_t>().view.data, content, bytes);
        return buffer.Get<uint8_t>();
    }
    ~Bench() { std::memcpy(local_result, out.view.data, bytes); }
};

#define CASE(number, ...)                                                                      \
    template <class T>                                                                         \
    void case_##number(uint8_t**) {                                                            \
        Bench bench;                                                                           \
        TPipe& pipe = bench.pipe;                                                              \
        LocalTensor<T> a = as<T>(bench.a), b = as<T>(bench.b), out = as<T>(bench.out);         \
        LocalTensor<uint8_t> tmp = bench.tmp;                                                  \
        GlobalTensor<T> ga = global<T>(global_input), gout = global<T>(global_result);            \
        const T k = 3;                                                                         \
        constexpr int32_t n = 128, lanes = 256 / sizeof(T), per_block = 32 / sizeof(T);        \
        __VA_ARGS__;                                                                           \
    }

#define POINTERS T *pa = (T*)a.view.data, *pb = (T*)b.view.data, *po = (T*)out.view.data, *pt = (T*)tmp.view.data

#define IN_REGISTERS(...)                                         \
    __VEC_SCOPE__ {                                               \
        using namespace Reg;                                      \
        POINTERS;                                                 \
        RegTensor<T> x, y, z, w;                                  \
        std::memcpy(&x, pa, 256), std::memcpy(&y, pb, 256), std::memcpy(&z, po, 256); \
        uint32_t on = 21;                                         \
        MaskReg all = CreateMask<uint8_t>(), m = UpdateMask<T>(on), p, q; \
        UnalignReg u;                                             \
        bool stores = true;                                       \
        __VA_ARGS__;                                              \
        if (stores) std::memcpy(po, &z, 256);                     \
    }

#define IN_THREADS(...)                        \
    POINTERS;                                  \
    opkit::kernel::run_threads(64, [&] {       \
        const uint32_t i = threadIdx.x;        \
        T x = pa[i], y = pb[i];                \
        __VA_ARGS__;                           \
    })

#if OPKIT_ARCH_VECTOR_REGISTERS
template <class T> void store_seven(T* address) {
    Reg::RegTensor<T> seven;
    Reg::Duplicate(seven, 7);
    Reg::Store(address, seven);
}
#endif
#if OPKIT_ARCH_REGBASE
template <class T> void store_position(T* address) { address[threadIdx.y * blockDim.x + threadIdx.x] = threadIdx.y * 10 + threadIdx.x; }
#endif

struct Tiling {
    uint32_t srcM, srcK, splitM, srcHeight, srcWidth;
};

// Fills a tensor with first, first + step, ...
inline LocalTensor<uint32_t> steps(const LocalTensor<uint8_t>& memory, uint32_t first, int32_t step) {
    for (uint32_t i = 0; i < 512; ++i) reinterpret_cast<uint32_t*>(memory.view.data)[i] = first + i * step;
    return as<uint32_t>(memory);
}

inline void run(void (*kernel)(uint8_t**), int dtype, uint32_t blocks) {
    using namespace opkit::kernel;
    static const bool is_read = std::fread(dtypes, 1, sizeof dtypes, stdin);
    values = &dtypes[dtype];
    noted.clear();
    std::memcpy(global_result, values->out, bytes);
    std::memcpy(global_input, values->a, bytes);
    const Region regions[] = {{"ga", global_input, bytes, Role::Input, 1},
                              {"gout", global_result, bytes, Role::InOut, 1},
                              {"workspace", spare, bytes, Role::Workspace, 1}};
    const Report report =
        launch({kernel, nullptr, blocks, {__NPU_ARCH__, TOTAL_UB_SIZE, 8}, regions, 3, spare + 64, spare});
    std::printf("\n@@ {\"rules\": [");
    for (uint32_t i = 0; i < report.finding_count; ++i) std::printf("%s\"%s\"", i ? ", " : "", report.findings[i].rule);
    std::printf("], \"noted\": [");
    for (size_t i = 0; i < noted.size(); ++i) std::printf("%s\"%.17g\"", i ? ", " : "", noted[i]);
    std::printf("]}\n");
    std::fwrite(local_result, 1, bytes, stdout);
    std::fwrite(global_result, 1, bytes, stdout);
}
