// Copies between global memory and a core's own, and the atomic modes of those that go out.
#pragma once

#include "opkit/language/traits.h"
#include "opkit/machine/tensor.h"

namespace opkit::kernel {

template <class T> T read_atomically(T* address, Site site) {
    return *static_cast<T*>(global_element(global_at(address).view, 0, GlobalRead::Atomic, site));
}

}  // namespace opkit::kernel

namespace AscendC {

#define OPKIT_DATA_COPY(To, From)                                                                                      \
    template <class T> void DataCopy(const To<T>& dst, const From<T>& src, uint32_t count, OPKIT_SITE) {               \
        opkit::kernel::copy_blocks(dst.view, src.view, opkit::kernel::Rows(count), site);                              \
    }                                                                                                                  \
    template <class T> void DataCopy(const To<T>& dst, const From<T>& src, const DataCopyParams& params, OPKIT_SITE) { \
        opkit::kernel::copy_blocks(dst.view, src.view, opkit::kernel::Rows(params), site);                             \
    }
OPKIT_DATA_COPY(LocalTensor, GlobalTensor)
OPKIT_DATA_COPY(GlobalTensor, LocalTensor)
OPKIT_DATA_COPY(LocalTensor, LocalTensor)
#undef OPKIT_DATA_COPY

#define OPKIT_DATA_COPY_PAD(Params, Pad)                                                                          \
    template <class T, PaddingMode mode = PaddingMode::Normal>                                                    \
    void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Params& params, const Pad& pad, \
                     OPKIT_SITE) {                                                                                \
        opkit::kernel::copy_bytes(dst.view, src.view, opkit::kernel::Rows(params),                                \
                                  {pad.isPad, pad.leftPadding, pad.rightPadding, &pad.paddingValue},              \
                                  mode == PaddingMode::Compact, site);                                            \
    }                                                                                                             \
    template <class T, PaddingMode mode = PaddingMode::Normal>                                                    \
    void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Params& params, OPKIT_SITE) {   \
        opkit::kernel::copy_bytes(dst.view, src.view, opkit::kernel::Rows(params), mode == PaddingMode::Compact,  \
                                  site);                                                                          \
    }
OPKIT_DATA_COPY_PAD(DataCopyParams, DataCopyPadParams)
OPKIT_DATA_COPY_PAD(DataCopyExtParams, DataCopyPadExtParams<T>)
#undef OPKIT_DATA_COPY_PAD

template <class T> T ReadGmByPassDCache(T* address, OPKIT_SITE) {
    using namespace opkit::kernel;
    return *static_cast<T*>(global_element(global_at(address).view, 0, GlobalRead::Exact, site));
}

template <class T> void WriteGmByPassDCache(T* address, T value, OPKIT_SITE) {
    opkit::kernel::set_global_element(opkit::kernel::global_at(address).view, 0, &value,
                                      opkit::kernel::ScalarWrite::Uncached, site);
}

#if OPKIT_ARCH_SCALAR_ATOMICS
// Each returns the old value.
#define OPKIT_SCALAR_ATOMIC(name, how, result)                                         \
    template <class T> T name(T* address, T value, OPKIT_SITE) {                       \
        using namespace opkit::kernel;                                                 \
        const T old = read_atomically(address, site), next = result;                   \
        set_global_element(global_at(address).view, 0, &next, ScalarWrite::how, site); \
        return old;                                                                    \
    }
OPKIT_SCALAR_ATOMIC(AtomicAdd, AtomicUpdate, old + value)
OPKIT_SCALAR_ATOMIC(AtomicMax, AtomicUpdate, old < value ? value : old)
OPKIT_SCALAR_ATOMIC(AtomicMin, AtomicUpdate, value < old ? value : old)
OPKIT_SCALAR_ATOMIC(AtomicExch, AtomicExchange, value)
#undef OPKIT_SCALAR_ATOMIC

template <class T> T AtomicCas(T* address, T expected, T value, OPKIT_SITE) {
    const T old = opkit::kernel::read_atomically(address, site);
    if (old == expected)
        opkit::kernel::set_global_element(opkit::kernel::global_at(address).view, 0, &value,
                                          opkit::kernel::ScalarWrite::AtomicExchange, site);
    return old;
}
#endif

// Internal functions of CANN's headers, which some operators call with raw pointers.

template <class T> void DataCopyUB2GMImpl(T* dst, T* src, const DataCopyParams& params, OPKIT_SITE) {
    DataCopy(opkit::kernel::global_at(dst), opkit::kernel::local_at(src), params, site);
}

template <class T> void DataCopyGM2UBImpl(T* dst, T* src, const DataCopyParams& params, OPKIT_SITE) {
    DataCopy(opkit::kernel::local_at(dst), opkit::kernel::global_at(src), params, site);
}

template <class T, class Params = DataCopyExtParams, class Pad = DataCopyPadExtParams<T>>
void DataCopyPadGm2UBImpl(T* dst, T* src, const Params& params, const Pad& pad, OPKIT_SITE) {
    DataCopyPad(opkit::kernel::local_at(dst), opkit::kernel::global_at(src), params, pad, site);
}

template <class T, class Params = DataCopyExtParams>
void DataCopyPadUB2GMImpl(T* dst, T* src, const Params& params, OPKIT_SITE) {
    DataCopyPad(opkit::kernel::global_at(dst), opkit::kernel::local_at(src), params, site);
}

template <class T, TPosition = TPosition::MAX> void SetPadValue(T value) {
    opkit::kernel::set_pad_value(&value, sizeof(T));
}

#define OPKIT_FILL(name, ends_with_barrier)                                                                       \
    template <class T> void name(const GlobalTensor<T>& dst, uint64_t count, const T& value = T(0), OPKIT_SITE) { \
        opkit::kernel::fill_global({#name, site, opkit::kernel::Pipe::MTE3}, dst.view, count, &value,             \
                                   ends_with_barrier);                                                            \
    }
OPKIT_FILL(Fill, true)
OPKIT_FILL(InitGlobalMemory, true)
OPKIT_FILL(InitOutput, false)
#undef OPKIT_FILL

#define OPKIT_HAS_ATOMIC opkit::kernel::support::has<T>(opkit::kernel::support::atomic)
#define OPKIT_ATOMIC(name, op)                                                                 \
    template <class T, OPKIT_IF(OPKIT_HAS_ATOMIC)> void name(OPKIT_SITE) {                     \
        opkit::kernel::set_atomic(opkit::kernel::Atomic::op, opkit::kernel::type_of<T>, site); \
    }                                                                                          \
    template <class T, OPKIT_IF(!OPKIT_HAS_ATOMIC)> OPKIT_LACKING(#name " does not take this dtype") void name();
OPKIT_ATOMIC(SetAtomicAdd, Add)
OPKIT_ATOMIC(SetAtomicMax, Max)
OPKIT_ATOMIC(SetAtomicMin, Min)
#undef OPKIT_ATOMIC

template <class T> void SetAtomicType() {
    OPKIT_REQUIRE(SetAtomicType, T, atomic);
    opkit::kernel::set_atomic_type(opkit::kernel::type_of<T>);
}

inline void SetAtomicNone(OPKIT_SITE) { opkit::kernel::set_atomic(opkit::kernel::Atomic::Off, {}, site); }
inline void DisableDmaAtomic(OPKIT_SITE) { SetAtomicNone(site); }

}  // namespace AscendC
