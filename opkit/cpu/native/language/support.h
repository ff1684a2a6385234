// Which dtypes each API takes on each compute unit, after the data-type sections of the Ascend C API manual.
#pragma once

#include "opkit/language/dtypes.h"
#include "opkit/language/parameters.h"

#define OPKIT_TEXT_OF(x) #x
#define OPKIT_TEXT(x) OPKIT_TEXT_OF(x)
#define OPKIT_REQUIRE(api, T, set)                                  \
    static_assert(((opkit::kernel::support::set) & opkit::kernel::types<T>) != 0, \
                  "opkit: " #api " does not take this dtype on architecture " OPKIT_TEXT(__NPU_ARCH__))

// For the few APIs that CANN compiles with any dtype, so that kernels keep such calls in branches that never run:
// an overload under this mark fails only where the call can run.
#define OPKIT_LACKING(message) [[gnu::error("opkit: " message " on architecture " OPKIT_TEXT(__NPU_ARCH__))]]
#define OPKIT_IF(...) std::enable_if_t<(__VA_ARGS__), int> = 0

namespace opkit::kernel::support {

constexpr bool is_910 = __NPU_ARCH__ == 1001;
constexpr bool is_310p = __NPU_ARCH__ == 2002;
constexpr bool is_910b = __NPU_ARCH__ == 2201;
constexpr bool is_310b = __NPU_ARCH__ == 3002;
constexpr bool is_kirin = __NPU_ARCH__ == 3003 || __NPU_ARCH__ == 3113;
constexpr bool is_950 = __NPU_ARCH__ == 3510 || __NPU_ARCH__ == 5102;

template <class T> constexpr bool has(Types set) { return (set & types<T>) != 0; }
constexpr Types when(bool condition, Types set) { return condition ? set : 0; }

constexpr Types f16 = types<half>, f32 = types<float>, bf16 = types<bfloat16_t>;
constexpr Types i8 = types<int8_t>, i16 = types<int16_t>, i32 = types<int32_t>, i64 = types<int64_t>;
constexpr Types int8s = types<int8_t, uint8_t>, int16s = types<int16_t, uint16_t>;
constexpr Types int32s = types<int32_t, uint32_t>, int64s = types<int64_t, uint64_t>;
constexpr Types integers = int8s | int16s | int32s | int64s;
constexpr Types floats = f16 | f32;
constexpr Types numbers = integers | floats | bf16;

constexpr Types add = floats | i32 | when(!is_910, i16) | when(is_950, numbers);
constexpr Types multiply = add & ~int8s;
constexpr Types divide = floats | when(is_950, integers & ~int8s);
constexpr Types add_scalar = is_910 ? floats : add;
constexpr Types multiply_scalar = add_scalar & ~int8s;
constexpr Types absolute = floats | when(is_310b, i16) | when(is_950, i8 | i16 | i32 | i64);
constexpr Types relu = is_910 ? f16 : floats | i32 | when(is_950, i64);
constexpr Types add_relu = floats | when(!is_310b, i16) | when(is_950, int64s);
constexpr Types multiply_add = floats | when(is_950, bf16 | int64s);
constexpr Types bitwise = int16s | when(is_950, integers);
constexpr Types invert = bitwise | when(is_950, floats);
// The count form of And and Or also compiles for other widths, and then counts 16-bit elements.
constexpr Types bitwise_count = bitwise | when(is_910b, int8s | int32s);
constexpr Types shift = when(!is_910 && !is_310p, int16s | int32s) | when(is_950, integers);

constexpr Types compare = floats | when(is_910b || is_kirin, i32) | when(is_950, numbers | types<double>);
constexpr Types compare_scalar = compare | when(is_310b, int16s | int32s);
constexpr Types select = floats | when(is_kirin, integers & ~int64s) | when(is_950, numbers);

constexpr Types move = floats | bf16 | int16s | int32s | when(is_950, numbers | types<bool>);
constexpr Types gather = (is_310p || is_310b ? move & ~bf16 : move) | when(is_310b, int8s);
constexpr Types transpose = f16 | int16s;
constexpr Types transpose_blocks = f16 | int8s | int16s | when(!is_910, f32 | int32s) | when(is_950, bf16);
constexpr Types index = floats | i16 | i32 | when(is_950, i8 | i64);
// The manual gives ascend910 only half, but operators that ship for it reduce float.
constexpr Types reduce = floats | when(is_950, integers & ~int8s);
constexpr Types atomic = is_910 ? f32 : floats | i16 | when(!is_310p, i32) | when(!is_310p && !is_310b, i8 | bf16);

constexpr Types power = floats | i32 | when(is_950, numbers & ~int64s);
constexpr Types sign = floats | when(is_950, i64);
constexpr Types exclusive_or = int16s;
constexpr Types sum_axis = f32 | when(is_950, int32s | int64s);
constexpr Types extreme_axis = floats | when(is_950, numbers);
constexpr Types reduce_truth = f32 | types<uint8_t>;
constexpr Types broadcast = move | int8s;

// APIs that only the register-based units have.
constexpr Types newer_numbers = when(is_950 || is_kirin, numbers);
constexpr Types newer_integers = when(is_950 || is_kirin, integers);
constexpr Types newer_floats = when(is_950 || is_kirin, floats | bf16);
constexpr Types newer_truth = when(is_950 || is_kirin, numbers | types<bool>);

using AscendC::RoundMode;
constexpr RoundModes exact = mode_bit(RoundMode::CAST_NONE), odd = mode_bit(RoundMode::CAST_ODD);
constexpr RoundModes nearest = mode_bit(RoundMode::CAST_RINT);
constexpr RoundModes rounded = nearest | mode_bit(RoundMode::CAST_FLOOR) | mode_bit(RoundMode::CAST_CEIL) |
                               mode_bit(RoundMode::CAST_ROUND) | mode_bit(RoundMode::CAST_TRUNC);
constexpr RoundModes any_mode = exact | rounded | odd;

struct CastRule {
    bool on_this_unit;
    Types from, to;
    RoundModes modes;
};

constexpr bool is_early = is_910 || is_310p;
constexpr Types int4 = types<int4b_t>, f64 = types<double>;
constexpr CastRule cast_rules[] = {
    {true, int8s, f16, exact},
    {true, f16, f32, exact},
    {true, floats, i32, rounded},
    {true, f16, int8s, exact | (rounded & ~nearest)},
    {true, f32, f16, exact | odd},
    {true, i32, f32, exact},
    {true, i32, f16, any_mode},
    {is_early, int8s, f16, any_mode},
    {is_early, f16 | i32, f32, any_mode},
    {is_310p, f16, i16 | int4, any_mode},
    {is_310p, i16, f16, any_mode},
    {is_310p, i32, i16, exact},
    {!is_early, f32, floats | bf16 | i16 | i64, rounded},
    {!is_early, f16, int8s | i16, rounded},
    {!is_early, bf16 | i16, f32, exact},
    {!is_early, bf16, i32, rounded},
    {!is_early, i16, f16, exact | rounded},
    {!is_early, i32 | i64, f32, rounded},
    {!is_early, i32, i16 | i64, exact},
    {!is_early, i64, i32, exact},
    {!is_early && !is_310b, f16, int4, exact | rounded},
    {!is_early && !is_310b, int4, f16, exact},
    {is_950, int4, i16 | bf16, exact},
    {is_950, i8, i16 | i32, exact},
    {is_950, types<uint8_t>, types<uint16_t, uint32_t>, exact},
    {is_950, i16, int4 | types<uint8_t> | int32s, exact},
    {is_950, types<uint16_t>, types<uint8_t, uint32_t>, exact},
    {is_950, int32s, types<uint8_t> | int16s, exact},
    {is_950, f16 | f64, bf16, rounded},
    {is_950, bf16, f16, rounded},
    {is_950, i64, f64, rounded},
    {is_950, f64, f32 | i32 | i64, rounded},
};

constexpr RoundModes modes_between(Types from, Types to)
{
    RoundModes modes = 0;
    for (const CastRule& rule : cast_rules) {
        if (rule.on_this_unit && (rule.from & from) && (rule.to & to)) modes |= rule.modes;
    }
    return modes;
}
template <class From, class To> inline constexpr RoundModes cast_modes = modes_between(types<From>, types<To>);

}  // namespace opkit::kernel::support
