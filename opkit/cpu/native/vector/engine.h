// What the APIs of this folder call. A namespace `<name>_family` is compiled only for the kernels that use it.
#pragma once

#include "opkit/machine/engine.h"

namespace opkit::kernel {

// One repeat of an operation: out[i] from a[i], b[i] and, if the operation accumulates, the old out[i].
template <class V> struct Operands {
    V* out;
    const V* a;
    const V* b;
    uint32_t count;
    Type type;
    float parameter;
};

// What an elementwise instruction computes. 16-bit floats are computed as float, and every integer as int64_t.
struct Operation {
    void (*on_floats)(const Operands<float>&);
    void (*on_integers)(const Operands<int64_t>&);
    enum class Kind : uint8_t { Plain, Accumulates, OnBits } kind = Kind::Plain;
    bool flushes = false;  // on units with vector registers, subnormal operands and results become zero
    float parameter = 0;
};

namespace operations {
extern const Operation Copy, Add, Sub, Mul, Div, Max, Min, And, Or, Xor, Not, ShiftLeft, ShiftRight, ShiftRightRounded,
    Abs, Neg, Relu, LeakyRelu, AddRelu, SubRelu, MulAddDst, DstMulAdd, DstMulAddRelu, AbsSub, ExpSub, Exp, Ln, Sqrt,
    Rsqrt, Reciprocal, Rint;
}

// In 32-byte blocks.
struct Stride {
    int64_t block, repeat;
};

// Which elements an instruction covers: the first n, or a mask over strided repeats.
struct Extent {
    bool counted, sets_mask;
    Mask mask;
    int64_t repeats;
    Stride dst, src0, src1;

    explicit Extent(int64_t count, bool set_mask = true);
    Extent(bool set_mask, Mask lanes, int64_t times, Stride dst_stride, Stride src0_stride = {1, 8},
           Stride src1_stride = {1, 8});
    Extent(bool set_mask, Mask lanes, int64_t times, const AscendC::UnaryRepeatParams& strides);
    Extent(bool set_mask, Mask lanes, int64_t times, const AscendC::BinaryRepeatParams& strides);
};

// A tensor, a scalar of the same type as the other source, or nothing.
struct Source {
    const Local* tensor;
    const void* scalar;
};

void set_mask(Mask mask);
// Whether a 16-bit float result that overflows becomes the largest number, and a NaN zero.
void set_saturation(bool saturates);
void set_mask_mode(AscendC::MaskMode mode);
void elementwise(const VectorCall& call, const Operation& operation, const Local& dst, Source a, Source b,
                 const Extent& extent);
void repeat_first(const VectorCall& call, const Local& dst, const Local& src, int64_t count);
void copy_repeats(const VectorCall& call, Local dst, Local src, Extent extent);
void bitwise_as_16_bits(const VectorCall& call, const Operation& operation, Local dst, Local a, Local b, int64_t count);
void sequence(const VectorCall& call, const Local& dst, const void* first, const void* step, const Extent& extent);
double square_root(double value);

inline namespace cast_family {
void cast(const VectorCall& call, const Local& dst, const Local& src, AscendC::RoundMode mode, RoundModes allowed,
          const Extent& extent);
void cast_scalar(Type to, void* dst, float value, AscendC::RoundMode mode);
// Of at most 256 elements that lie side by side. Between equal floats, it rounds to whole numbers.
void cast_elements(Type to, void* dst, Type from, const void* src, uint32_t count, AscendC::RoundMode mode,
                   bool saturates);
void set_dequantize_scale(float scale);
}  // namespace cast_family

// A null `dst` or `bits` stands for the compare register.
inline namespace select_family {
void compare(const VectorCall& call, const Local* dst, const Local& a, Source b, AscendC::CMPMODE mode, Extent extent);
void select(const VectorCall& call, const Local& dst, const Local* bits, Source a, Source b, AscendC::SELMODE mode,
            const Extent& extent);
void move_compare_register(const VectorCall& call, const Local& tensor, bool into_register);
}  // namespace select_family

enum class Group : uint8_t { Pair, Block, Repeat };

inline namespace reduce_family {
void reduce_groups(const VectorCall& call, AscendC::ReduceType kind, Group group, const Local& dst, const Local& src,
                   AscendC::ReduceOrder order, const Extent& extent);
void reduce_all(const VectorCall& call, AscendC::ReduceType kind, const Local& dst, const Local& src,
                const Local& scratch, bool with_index, const Extent& extent);
// The value and the index that the last reduction left in its register.
void last_reduction(void* value, void* index, uint32_t bytes);
}  // namespace reduce_family

inline namespace rearrange_family {
void gather(const VectorCall& call, const Local& dst, const Local& src, const Local& offsets, uint32_t base,
            bool scatter, const Extent& extent);
// Fills each destination block with one source element, or with the source block that `offsets` names.
void fill_blocks(const VectorCall& call, const Local& dst, const Local& src, const Local* offsets, int64_t repeats,
                 const AscendC::BrcbRepeatParams& strides);
uint64_t gather_mask(const VectorCall& call, const Local& dst, const Local& src, const Local* pattern,
                     uint32_t built_in, bool counted, uint32_t count, const AscendC::GatherMaskParams& strides);
uint64_t last_gathered();
void transpose(const VectorCall& call, const Local& dst, const Local& src, const Local* scratch,
               const AscendC::TransposeParamsExt& shape);
void transpose_blocks(const VectorCall& call, const uint64_t* dst, const uint64_t* src, uint32_t element_bytes,
                      const AscendC::TransDataTo5HDParams& params);
}  // namespace rearrange_family

inline namespace sort_family {
// With a scratch tensor it sorts all pairs, and without one each 32.
void sort_pairs(const VectorCall& call, const Local& dst, const Local& scores, const Local& indexes, int64_t repeats,
                const Local* scratch);
void merge_pairs(const VectorCall& call, const Local& dst, const Local* const lists[4],
                 const AscendC::MrgSort4Info& info);
uint16_t last_merged(int list);
void split_pairs(const VectorCall& call, const Local& scores, const Local& indexes, const Local& pairs,
                 int64_t repeats);
}  // namespace sort_family

inline namespace dump_family {
void dump(const Local& tensor, uint32_t label, uint32_t count, Site site);
void dump(const Global& tensor, uint32_t label, uint32_t count, Site site);
}  // namespace dump_family

}  // namespace opkit::kernel
