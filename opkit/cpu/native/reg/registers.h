// Vector registers, masks and address registers, and the ways into a vector function.
#pragma once

#include "opkit/language/traits.h"
#include "opkit/reg/engine.h"

namespace opkit::kernel {

// A register is 256 bytes of no type: kernels cast references to it at will.
template <class T> struct RawRegister { alignas(8) uint8_t bytes[register_bytes]; };

template <class T> struct PartOf { using type = T; };
template <class T> struct PartOf<numbers::Complex<T>> { using type = T; };

struct VectorScope {
    VectorScope() { enter_vector_function(); }
    ~VectorScope() { leave_vector_function(); }
};

}  // namespace opkit::kernel

#define __VEC_SCOPE__ if (opkit::kernel::VectorScope opkit_scope; true)

struct vector_bool : opkit::kernel::Predicate {};

struct vector_align : opkit::kernel::Remainder {
    ~vector_align() {
        if (bytes > 0) opkit::kernel::abandon_remainder(*this);
    }
};

// In bytes: the sum over its loops, and the stride of the innermost.
struct vector_address {
    int32_t offset, step;
};

// What the engine is told of a RegTensor.
#define OPKIT_REGISTER(tensor)                                                                  \
    opkit::kernel::Register {                                                                   \
        (void*)&tensor, decltype(opkit_form(tensor))::type, decltype(opkit_form(tensor))::size, \
            decltype(opkit_form(tensor))::REG_NUM, decltype(opkit_form(tensor))::is_complex     \
    }
#define OPKIT_ELEMENT(Tensor) typename Tensor::ActualT

// `T` is the dtype that a call may state beside its registers.
#define OPKIT_REG_STATED(api, T, Tensor)                                                      \
    static_assert(std::is_same_v<T, DefaultType> || std::is_same_v<T, OPKIT_ELEMENT(Tensor)>, \
                  "opkit: Reg::" #api " is given a dtype that differs from that of its register")
#define OPKIT_REG_REQUIRE(api, T, Tensor, set)                                                            \
    OPKIT_REG_STATED(api, T, Tensor);                                                                     \
    static_assert(opkit::kernel::support::takes<OPKIT_ELEMENT(Tensor)>(opkit::kernel::support::reg::set), \
                  "opkit: Reg::" #api " does not take this dtype")

namespace opkit::kernel::support {

constexpr Types complex_types = Types{1} << 63;
template <class T> constexpr bool takes(Types set) {
    return std::is_same_v<T, typename PartOf<T>::type> ? has<T>(set) : (set & complex_types) != 0;
}

namespace reg {
constexpr Types floats = support::floats, all_floats = floats | bf16, int32s = types<int32_t, uint32_t>;
constexpr Types int64s = types<int64_t, uint64_t>, wide_integers = types<int16_t, uint16_t> | int32s | int64s;
constexpr Types integers = int8s | wide_integers, reals = integers | all_floats, numbers = reals | complex_types;
constexpr Types multiply = numbers & ~int8s, divide = multiply & ~bf16, multiply_add = multiply & ~complex_types;
constexpr Types bitwise = integers | types<bool>, invert = integers | floats, move = reals | types<bool>;
constexpr Types negate = floats | types<int8_t, int16_t, int32_t, int64_t>, relu = floats | types<int32_t, int64_t>;
constexpr Types distance = floats | types<int64_t>, axpy = floats | int64s, reduce = floats | wide_integers;
constexpr Types narrow_integers = integers & ~int64s, squeeze = narrow_integers | floats, any = ~Types{0};
}  // namespace reg

// The casts between tensors, less those that take several instructions.
template <class From, class To>
inline constexpr bool register_cast =
    cast_modes<From, To> != 0 && !std::is_same_v<From, To> && !has<From>(types<double>) && !has<To>(types<double>) &&
    !(std::is_same_v<From, int32_t> && std::is_same_v<To, half>);

}  // namespace opkit::kernel::support

namespace AscendC {
namespace Reg {

using MaskReg = vector_bool;
using AddrReg = vector_address;
using UnalignReg = vector_align;
using UnalignRegForLoad = vector_align;
using UnalignRegForStore = vector_align;

template <class T, const RegTrait& regTrait = RegTraitNumOne> struct RegTensor {
    using ActualT = T;
    using RegType = opkit::kernel::RawRegister<T>;
    static constexpr RegTrait trait = regTrait;
    static constexpr int REG_NUM = regTrait.REG_NUM;
    static constexpr opkit::kernel::Type type = opkit::kernel::type_of<typename opkit::kernel::PartOf<T>::type>;
    static constexpr uint8_t size = sizeof(T);
    static constexpr bool is_complex = !std::is_same_v<T, typename opkit::kernel::PartOf<T>::type>;

    RegType reg[REG_NUM];

    RegTensor() { opkit::kernel::begin_life(reg, sizeof reg); }
    RegTensor(const RegTensor& other) : RegTensor() { *this = other; }
    RegTensor& operator=(const RegTensor&) = default;
    ~RegTensor() { opkit::kernel::end_life(); }
    operator RegType&() { return reg[0]; }
};
template <class Tensor> Tensor opkit_form(const Tensor&);

template <class T, class... Loops> AddrReg CreateAddrReg(uint16_t index, uint32_t stride, Loops... inner) {
    static_assert(sizeof...(inner) % 2 == 0 && sizeof...(inner) <= 6, "opkit: CreateAddrReg takes one to four loops");
    AddrReg address = {0, static_cast<int32_t>(stride * sizeof(T))};
    if constexpr (sizeof...(inner) > 0) address = CreateAddrReg<T>(inner...);
    address.offset += index * stride * sizeof(T);
    return address;
}

template <MemType earlier, MemType later> void LocalMemBar() {
    if ((earlier == MemType::VEC_STORE || earlier == MemType::VEC_ALL) &&
        (later == MemType::VEC_LOAD || later == MemType::VEC_ALL))
        opkit::kernel::order_stores_before_loads();
}

template <SpecialPurposeReg> void ClearSpr() { opkit::kernel::appended_bytes() = 0; }

}  // namespace Reg

// No alias: older kernels open this namespace themselves.
namespace MicroAPI {
using namespace Reg;
}
using Reg::ClearSpr;
namespace Reg {
template <SpecialPurposeReg> int64_t GetSpr() { return opkit::kernel::appended_bytes(); }
}  // namespace Reg
using Reg::GetSpr;

template <auto function, class... Arguments> void VF_CALL(Arguments&&... arguments) {
    if (opkit::kernel::is_cube_core()) return;
    __VEC_SCOPE__ function(arguments...);
}

}  // namespace AscendC
