// What each elementwise instruction computes.
#include "opkit/vector/convert.h"
#include "opkit/vector/formulas.h"

namespace opkit::kernel {
namespace {

uint64_t relu(Type type, uint64_t x) { return less(type, x, 0) ? 0 : x; }

uint64_t shift_right(Type type, uint64_t x, uint64_t bits) {
    const uint64_t sign = less(type, x, 0) ? UINT64_MAX : 0;
    return bits < 64 ? ((x ^ sign) >> bits) ^ sign : sign;
}

uint64_t shift_right_rounded(Type type, uint64_t x, uint64_t bits) {
    return shift_right(type, x, bits) + (bits > 0 ? shift_right(type, x, bits - 1) & 1 : 0);
}

uint64_t divide(Type type, uint64_t x, uint64_t y) {
    if (y == 0) return UINT64_MAX;
    if (type == Type::Uint64) return x / y;
    return y == UINT64_MAX ? -x : int64_t(x) / int64_t(y);
}

constexpr Operation::Kind accumulates = Operation::Kind::Accumulates, on_bits = Operation::Kind::OnBits;

// A signed value keeps its sign bit, unless the shift is longer than the type.
uint64_t shifted_left(Type type, uint64_t value, uint64_t shift) {
    const uint32_t bits = 8 * bytes_of(type);
    const uint64_t moved = shift < bits ? value << shift : 0, sign = uint64_t{1} << (bits - 1);
    const bool is_signed = with_type(type, [](auto sample) { return std::is_signed_v<decltype(sample)>; });
    return is_signed && shift <= bits ? (moved & ~sign) | (value & sign) : moved;
}

}  // namespace

namespace operations {

const Operation Copy{nullptr, OPKIT_INTEGERS(x), on_bits};
const Operation Not{nullptr, OPKIT_INTEGERS(~x), on_bits};
const Operation And{nullptr, OPKIT_INTEGERS(x bitand y)};
const Operation Or{nullptr, OPKIT_INTEGERS(x bitor y)};
const Operation Xor{nullptr, OPKIT_INTEGERS(x ^ y)};
const Operation ShiftLeft{nullptr, OPKIT_INTEGERS(shifted_left(type, x, y))};
const Operation ShiftRight{nullptr, OPKIT_INTEGERS(shift_right(type, x, y))};
const Operation ShiftRightRounded{nullptr, OPKIT_INTEGERS(shift_right_rounded(type, x, y))};

const Operation Add{OPKIT_NUMBERS(x + y)};
const Operation Sub{OPKIT_NUMBERS(x - y)};
const Operation Mul{OPKIT_NUMBERS(x * y)};
const Operation Neg{OPKIT_NUMBERS(-x)};
const Operation Div{OPKIT_FLOATS(x / y), OPKIT_INTEGERS(divide(type, x, y)), Operation::Kind::Plain, true};
const Operation Max{OPKIT_FLOATS(larger(x, y)), OPKIT_INTEGERS(less(type, x, y) ? y : x)};
const Operation Min{OPKIT_FLOATS(smaller(x, y)), OPKIT_INTEGERS(less(type, x, y) ? x : y)};
const Operation Abs{OPKIT_FLOATS(fabsf(x)), OPKIT_INTEGERS(less(type, x, 0) ? -x : x)};
const Operation Relu{OPKIT_FLOATS(larger(x, 0)), OPKIT_INTEGERS(relu(type, x))};
const Operation AddRelu{OPKIT_FLOATS(larger(x + y, 0)), OPKIT_INTEGERS(relu(type, x + y))};
const Operation SubRelu{OPKIT_FLOATS(larger(x - y, 0)), OPKIT_INTEGERS(relu(type, x - y))};

const Operation MulAddDst{OPKIT_NUMBERS(x * y + out[i]), accumulates};
const Operation DstMulAdd{OPKIT_NUMBERS(x * out[i] + y), accumulates};
const Operation DstMulAddRelu{OPKIT_FLOATS(larger(x * out[i] + y, 0)), OPKIT_INTEGERS(relu(type, x* out[i] + y)),
                              accumulates};

const Operation LeakyRelu{OPKIT_FLOATS(x >= 0 ? x : x * y)};
const Operation AbsSub{OPKIT_FLOATS(fabsf(x - y)), OPKIT_INTEGERS(less(type, x - y, 0) ? y - x : x - y)};
const Operation ExpSub{OPKIT_FLOATS(expf(x - y))};
const Operation Exp{OPKIT_FLOATS(expf(x)), nullptr, Operation::Kind::Plain, true};
const Operation Ln{OPKIT_FLOATS(logf(x)), nullptr, Operation::Kind::Plain, true};
const Operation Sqrt{OPKIT_FLOATS(sqrtf(x)), nullptr, Operation::Kind::Plain, true};
const Operation Rsqrt{OPKIT_FLOATS(1 / sqrtf(x)), nullptr, Operation::Kind::Plain, true};
const Operation Reciprocal{OPKIT_FLOATS(1 / x), nullptr, Operation::Kind::Plain, true};
const Operation Rint{OPKIT_FLOATS(rintf(x))};

}  // namespace operations

double square_root(double value) { return __builtin_sqrt(value); }

}  // namespace opkit::kernel
