// What the cases of cube.py and matmul.py may use. a and b are 64 by 64, and `more` has bytes of the case's choice.
#pragma once

#include "kernel_operator.h"
#include "lib/matmul_intf.h"

using namespace AscendC;

constexpr bool a_is_nz = __NPU_ARCH__ == 3510;

template <class T> GlobalTensor<T> global(GM_ADDR address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<T*>(address));
    return tensor;
}

inline void settle() { PipeBarrier<PIPE_ALL>(); }

template <HardEvent event> void order() {
    SetFlag<event>(4);
    WaitFlag<event>(4);
}

// The first 32 rows of a, times the first 48 of b transposed.
template <class T> struct Fractals {
    using Sum = typename GetMmDstType<T>::Type;
    static constexpr uint8_t across = 64 * sizeof(T) / 32;

    LocalTensor<T> a1{TPosition::A1, 0, 8192}, b1{TPosition::B1, 32768, 8192};
    LocalTensor<T> a2{TPosition::A2, 0, 8192}, b2{TPosition::B2, 0, 8192};
    LocalTensor<Sum> sums{TPosition::CO1, 0, 4096};
    LocalTensor<uint64_t> words{TPosition::A1, 65536, 64};
    MmadParams whole{32, 48, 64, 0, false, true};

    static void to_nz(const LocalTensor<T>& to, const GlobalTensor<T>& from, uint16_t rows, uint16_t columns = 64) {
        DataCopy(to, from, Nd2NzParams(1, rows, columns, 0, columns, rows, 1, 0));
        settle();
    }

    static void as_it_is(const LocalTensor<T>& to, const LocalTensor<T>& from, uint8_t fractals) {
        LoadData(to, from, LoadData2DParams(0, fractals, 1, 0, 0, false, 0));
        settle();
    }

    void load(const GlobalTensor<T>& a, const GlobalTensor<T>& b) {
        to_nz(a1, a, 32), to_nz(b1, b, 48);
        for (uint16_t row = 0; row < 2 && !a_is_nz; ++row)
            LoadData(a2[row * 16 * 64], a1, LoadData2DParams(row, across, 2, 0, 0, false, 0));
        if (a_is_nz) as_it_is(a2, a1, 2 * across);
        as_it_is(b2, b1, 3 * across);
    }

    void multiply(const GlobalTensor<T>& a, const GlobalTensor<T>& b) {
        load(a, b);
        Mmad(sums, a2, b2, whole);
        settle();
    }

    static FixpipeParamsV220 rows(QuantMode_t mode = NoQuant, uint64_t scale = 0, bool relu = false) {
        return {48, 32, 32, 48, relu, mode, scale};
    }

    void store(const GlobalTensor<Sum>& c) {
        settle();
        Fixpipe(c, sums, rows());
    }
};

// For a product of 40 by 56 by 64 out of a and b, in tiles of 32.
inline TCubeTiling tiled(int32_t m = 40, int32_t n = 56) {
    TCubeTiling t{};
    t.usedCoreNum = t.stepM = t.stepN = t.stepKa = t.stepKb = t.depthA1 = t.depthB1 = t.dbL0C = t.isBias = 1;
    t.M = t.N = t.Ka = t.Kb = t.singleCoreK = 64, t.singleCoreM = m, t.singleCoreN = n;
    t.baseM = t.baseN = t.baseK = 32;
    return t;
}

// For four products of 16 by 16 by 64, whose matrices follow each other.
inline TCubeTiling batches(int32_t per_call) {
    TCubeTiling t = tiled(16, 16);
    t.M = t.N = t.baseM = t.baseN = 16, t.BatchNum = per_call;
    t.ALayoutInfoB = t.BLayoutInfoB = t.CLayoutInfoB = 4;
    t.ALayoutInfoS = t.BLayoutInfoS = t.CLayoutInfoS1 = t.CLayoutInfoS2 = 16, t.ALayoutInfoD = t.BLayoutInfoD = 64;
    t.ALayoutInfoN = t.ALayoutInfoG = t.BLayoutInfoN = t.BLayoutInfoG = t.CLayoutInfoN = t.CLayoutInfoG = 1;
    return t;
}

template <class T, bool transposed = false, LayoutMode layout = LayoutMode::NONE>
using InGm = MatmulType<TPosition::GM, CubeFormat::ND, T, transposed, layout>;
template <class T, LayoutMode layout = LayoutMode::NONE>
using InUb = MatmulType<TPosition::VECIN, CubeFormat::ND, T, false, layout>;

// Brings rows of a, from the row that SetSelfDefineData gives, and `SetUserDefInfo` times their pitch apart.
inline void copy_rows(const LocalTensor<int8_t>& to, const __gm__ void* from, int row, int column, int rows,
                      int columns, uint64_t spread, uint64_t first) {
    const auto a = global<half>((GM_ADDR)from)[(first + row * 32 * spread) * 64 + column * 32];
    DataCopy(to.ReinterpretCast<half>(), a, Nd2NzParams(1, rows, columns, 0, 64 * spread, (rows + 15) / 16 * 16, 1, 0));
}

#define CASE(name, cores, In, Out, ...)                                                        \
    __global__ cores void name(GM_ADDR at_a, GM_ADDR at_b, GM_ADDR more, GM_ADDR at_c) {       \
        using T = In;                                                                          \
        using U = Out;                                                                         \
        using Sum = GetMmDstType<T>::Type;                                                     \
        const GlobalTensor<T> a = global<T>(at_a), b = global<T>(at_b);                        \
        const GlobalTensor<U> c = global<U>(at_c);                                             \
        __VA_ARGS__;                                                                           \
    }
