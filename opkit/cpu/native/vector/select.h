// Comparisons, which give one bit per element, and the selection that reads those bits.
#pragma once

#include "opkit/vector/arithmetic.h"

namespace AscendC {

#define OPKIT_COMPARE(parameters, extent, name, Second, second, set)                                                 \
    template <class T, class U, bool isSetMask = true>                                                               \
    void name(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const Second& src1, CMPMODE mode, parameters) { \
        OPKIT_REQUIRE(name, T, set);                                                                                 \
        opkit::kernel::compare({#name, site}, &dst.view, src0.view, second, mode, extent);                           \
    }
#define OPKIT_COMPARE_SCALAR(name)                                                     \
    OPKIT_BOTH_FORMS(OPKIT_COMPARE, UnaryRepeatParams, name, opkit::kernel::Scalar<T>, \
                     (opkit::kernel::Source{nullptr, &src1}), compare_scalar)
OPKIT_BOTH_FORMS(OPKIT_COMPARE, BinaryRepeatParams, Compare, LocalTensor<T>, {&src1.view}, compare)
OPKIT_COMPARE_SCALAR(Compares)
OPKIT_COMPARE_SCALAR(CompareScalar)

template <class T, bool isSetMask = true>
void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode, opkit::kernel::Mask mask,
             const BinaryRepeatParams& strides, OPKIT_SITE) {
    OPKIT_REQUIRE(Compare, T, floats);
    opkit::kernel::compare({"Compare", site}, nullptr, src0.view, {&src1.view}, mode,
                           opkit::kernel::Extent(isSetMask, mask, 1, strides));
}

template <class T> void GetCmpMask(const LocalTensor<T>& dst, OPKIT_SITE) {
    opkit::kernel::move_compare_register({"GetCmpMask", site}, dst.view, false);
}

template <class T> void SetCmpMask(const LocalTensor<T>& src, OPKIT_SITE) {
    opkit::kernel::move_compare_register({"SetCmpMask", site}, src.view, true);
}

#define OPKIT_SELECT(parameters, extent, Second, second)                                                               \
    template <class T, class U, bool isSetMask = true>                                                                 \
    void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0, const Second& src1, \
                SELMODE mode, parameters) {                                                                            \
        OPKIT_REQUIRE(Select, T, select);                                                                              \
        opkit::kernel::select({"Select", site}, dst.view, &bits.view, {&src0.view}, second, mode, extent);             \
    }
OPKIT_BOTH_FORMS(OPKIT_SELECT, BinaryRepeatParams, LocalTensor<T>, {&src1.view})
OPKIT_BOTH_FORMS(OPKIT_SELECT, BinaryRepeatParams, opkit::kernel::Scalar<T>, (opkit::kernel::Source{nullptr, &src1}))

#if OPKIT_ARCH_VECTOR_REGISTERS
template <class T, class U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const opkit::kernel::Scalar<T>& src0,
            const LocalTensor<T>& src1, SELMODE mode, OPKIT_COUNT) {
    OPKIT_REQUIRE(Select, T, select);
    opkit::kernel::select({"Select", site}, dst.view, &bits.view, {nullptr, &src0}, {&src1.view}, mode,
                          opkit::kernel::Extent(count));
}
#endif

// The compare register holds the bits, or in the tensor mode their address.
template <class T, SELMODE mode>
void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int64_t repeats,
            const BinaryRepeatParams& strides, OPKIT_SITE) {
    OPKIT_REQUIRE(Select, T, select);
    opkit::kernel::select({"Select", site}, dst.view, nullptr, {&src0.view}, {&src1.view}, mode,
                          opkit::kernel::Extent(false, 0, repeats, strides));
}

// The compare register holds the scalar.
template <class T, class U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0, int64_t repeats,
            const BinaryRepeatParams& strides, OPKIT_SITE) {
    OPKIT_REQUIRE(Select, T, select);
    opkit::kernel::select({"Select", site}, dst.view, &bits.view, {&src0.view}, {}, SELMODE::VSEL_TENSOR_SCALAR_MODE,
                          opkit::kernel::Extent(false, 0, repeats, strides));
}

}  // namespace AscendC
