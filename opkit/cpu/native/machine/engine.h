// What the API templates call. All of it is compiled once, in src/kernel, so that a kernel compiles quickly.
#pragma once

#include "opkit/language/dtypes.h"
#include "opkit/machine/launch.h"
#include "opkit/language/parameters.h"

// The last parameter of an API: where the user called it.
#define OPKIT_SITE opkit::kernel::Site site = opkit::kernel::Site::here()

// Variables that the device compiler provides.
namespace opkit::builtins {
extern int64_t block_idx, block_num;
}

namespace opkit::kernel {

struct Call {
    const char* api;
    Site site;
};

// Memory

struct Buffer {
    enum class State : uint8_t { Free, Held, Queued, Scratch };
    uint32_t offset, bytes;
    State state;
    AscendC::TPosition position;
    int32_t tag;
};

// A view of the Unified Buffer.
struct Local {
    Type type;
    uint16_t bits;
    uint32_t bytes = 0;
    uint8_t* data = nullptr;
    Buffer* buffer = nullptr;  // null for a tensor that was placed by address
};

// A view of global memory.
struct Global {
    Type type;
    uint16_t bits;
    uint8_t* data = nullptr;
    const uint8_t* origin = nullptr;  // as given to SetGlobalBuffer
    uint64_t size = 0;
};

struct Pool {
    Buffer* buffers;
    uint32_t capacity;
    uint32_t used = 0;
    uint32_t begin = 0, next = 0, end = 0;
};

struct Queue {
    AscendC::TPosition position;
    int32_t depth;
    Buffer* buffers = nullptr;
    uint32_t count = 0, cursor = 0;
    uint32_t queued = 0;
};

void open_pipe(void* pipe, Pool& pool, Site site);
void close_pipe(void* pipe);
void* live_pipe();
void reset_pool(Pool& pool);
void carve_pool(Pool& parent, Pool& child, uint32_t bytes, const Pool* shared, Site site);
void init_queue(Pool& pool, Queue& queue, uint32_t count, uint32_t bytes, bool scratch, Site site);
void allocate(Queue& queue, Local& tensor, Site site);
void release(Queue& queue, const Local& tensor, Site site);
void enqueue(Queue& queue, Buffer** order, const Local& tensor, Site site);
void dequeue(Queue& queue, Buffer** order, Local& tensor, Site site);
bool has_idle_buffer(const Queue& queue);
void view_scratch(const Queue& queue, Local& tensor, int64_t elements, uint32_t offset);
void view_address(Local& tensor, uint32_t offset, uint32_t elements);
void view_unallocated(Local& tensor);
void advance(Local& tensor, uint32_t elements);
AscendC::ShapeInfo& shape_of(const void* data);

void* local_element(const Local& tensor, uint32_t index, bool write, Site site);
void* global_element(const Global& tensor, uint64_t index, Site site);
void set_global_element(const Global& tensor, uint64_t index, const void* value, bool cached, Site site);
void poll(const Call& call);

// Vector arithmetic

enum class Op : uint8_t {
    Copy, Add, Sub, Mul, Div, Max, Min, And, Or, Xor, Not, ShiftLeft, ShiftRight, ShiftRightRounded, Abs, Neg, Relu,
    LeakyRelu, AddRelu, SubRelu, MulAddDst, DstMulAdd, DstMulAddRelu, AbsSub, ExpSub, Exp, Ln, Sqrt, Rsqrt, Reciprocal,
    Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Erf, Erfc, Lgamma, Digamma, Log2, Log10,
    Floor, Ceil, Rint, Trunc, Frac, Sign, Power, Fmod, Hypot, Sigmoid, Swish, Silu, Gelu, FasterGelu, FasterGeluV2,
    GeGlu, ReGlu, IsNan, IsInf, IsFinite, LogicalAnd, LogicalOr, LogicalXor, LogicalNot,
};

// The mask argument: a number of leading elements, or two words with a bit for each element.
struct Mask {
    uint64_t low, high;
    bool bitwise;

    template <class T, class = std::enable_if_t<std::is_convertible_v<T, uint64_t>>>
    Mask(T leading) : low(static_cast<uint64_t>(leading)), high(0), bitwise(false)
    {}
    Mask(const uint64_t* words) : low(words[0]), high(words[1]), bitwise(true) {}
};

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
void set_mask_mode(AscendC::MaskMode mode);
void elementwise(const Call& call, Op op, const Local& dst, Source a, Source b, const Extent& extent);
void copy_repeats(const Call& call, Local dst, Local src, Extent extent);
void bitwise_as_16_bits(const Call& call, Op op, Local dst, Local a, Local b, int64_t count);
void sequence(const Call& call, const Local& dst, const void* first, const void* step, const Extent& extent);
// A library function over the first `count` elements. Without `scratch` it takes what is left of the Unified Buffer.
void library(const Call& call, Op op, const Local& dst, Source a, Source b, const Local* scratch, int64_t count);
double square_root(double value);

void cast(const Call& call, const Local& dst, const Local& src, AscendC::RoundMode mode, RoundModes allowed,
          const Extent& extent);
void cast_scalar(Type to, void* dst, float value, AscendC::RoundMode mode);
void set_dequantize_scale(float scale);

// A null `dst` or `bits` stands for the compare register.
void compare(const Call& call, const Local* dst, const Local& a, Source b, AscendC::CMPMODE mode, Extent extent);
void select(const Call& call, const Local& dst, const Local* bits, const Local& a, Source b, AscendC::SELMODE mode,
            const Extent& extent);
void move_compare_register(const Call& call, const Local& tensor, bool into_register);

// Reductions

enum class Group : uint8_t { Pair, Block, Repeat };
void reduce_groups(const Call& call, AscendC::ReduceType kind, Group group, const Local& dst, const Local& src,
                   AscendC::ReduceOrder order, const Extent& extent);
void reduce_all(const Call& call, AscendC::ReduceType kind, const Local& dst, const Local& src, const Local& scratch,
                bool with_index, const Extent& extent);
// The value and the index that the last reduction left in its register.
void last_reduction(void* value, void* index, uint32_t bytes);

// Library functions over the rows of a matrix

struct Matrix {
    uint32_t rows, columns;
    uint32_t pitch;  // elements from one row to the next
};

enum class Fold : uint8_t { Sum, Mean, Product, Max, Min, Any, All };
void fold_axis(const Call& call, Fold kind, bool along_rows, const Local& dst, const Local& src, Matrix shape);
void cumulative_sum(const Call& call, bool along_rows, const Local& dst, const Local* last_row, const Local& src,
                    Matrix shape);
// `sums` and `maxima`, where given, get `copies` of each row's value. With `given`, they are read instead.
void softmax(const Call& call, const Local& dst, const Local* sums, const Local* maxima, const Local& src, Matrix shape,
             uint32_t copies, bool given);
void softmax_gradient(const Call& call, const Local& dst, const Local& gradient, const Local& src, Matrix shape,
                      bool sums_only);
void broadcast(const Call& call, const Local& dst, const Local& src, uint32_t rank, const uint32_t* dst_shape,
               const uint32_t* src_shape);
void select_by_bytes(const Call& call, const Local& dst, Source where_zero, Source elsewhere, const Local& mask,
                     Matrix shape, uint32_t mask_pitch);
void compact_rows(const Call& call, const Local& dst, const Local& src, Matrix shape);
void quantize(const Call& call, const Local& dst, const Local& src, half scale, half offset, uint32_t count);

// Rearranging

void gather(const Call& call, const Local& dst, const Local& src, const Local& offsets, uint32_t base, bool scatter,
            const Extent& extent);
// Fills each destination block with one source element, or with the source block that `offsets` names.
void fill_blocks(const Call& call, const Local& dst, const Local& src, const Local* offsets, int64_t repeats,
                 const AscendC::BrcbRepeatParams& strides);
uint64_t gather_mask(const Call& call, const Local& dst, const Local& src, const Local* pattern, uint32_t built_in,
                     bool counted, uint32_t count, const AscendC::GatherMaskParams& strides);
uint64_t last_gathered();
void transpose(const Call& call, const Local& dst, const Local& src, const AscendC::TransposeParamsExt& shape);
void transpose_blocks(const Call& call, const uint64_t* dst, const uint64_t* src, uint32_t element_bytes,
                      const AscendC::TransDataTo5HDParams& params);

void sort_pairs(const Call& call, const Local& dst, const Local& scores, const Local& indexes, int64_t repeats,
                bool whole);
void merge_pairs(const Call& call, const Local& dst, const Local* const lists[4], const AscendC::MrgSort4Info& info);
uint16_t last_merged(int list);
void split_pairs(const Call& call, const Local& scores, const Local& indexes, const Local& pairs, int64_t repeats);

// Copies

struct Rows {
    int64_t count, length, source_gap, destination_gap;
    bool counted = false;  // `length` is in elements
    CopyArguments passed;

    explicit Rows(uint32_t elements);
    explicit Rows(const AscendC::DataCopyParams& params);
    explicit Rows(const AscendC::DataCopyExtParams& params);
};

struct Padding {
    bool given;
    uint32_t left, right;
    const void* value;
};

void copy_blocks(const Local& dst, const Global& src, const Rows& rows, Site site);
void copy_blocks(const Global& dst, const Local& src, const Rows& rows, Site site);
void copy_blocks(const Local& dst, const Local& src, const Rows& rows, Site site);
void copy_bytes(const Local& dst, const Global& src, const Rows& rows, const Padding& padding, bool compact, Site site);
void copy_bytes(const Global& dst, const Local& src, const Rows& rows, bool compact, Site site);
void fill_global(const Call& call, const Global& dst, uint64_t count, const void* value);
void set_pad_value(const void* value, uint32_t bytes);
// Op::Copy turns atomic writes off.
void set_atomic(Op op, Type type, Site site);
void set_atomic_type(Type type);

// Blocks and synchronisation

uint8_t* workspace(bool system);
int64_t cycles();

enum class Pipe : uint8_t { S, V, M, MTE1, MTE2, MTE3, All, Fix = 10 };
void signal_event(AscendC::HardEvent event, int32_t id, bool set, Site site);
void signal_pipes(Pipe from, Pipe to, int32_t id, bool set, Site site);
int8_t next_event(AscendC::HardEvent event, bool occupy, Site site);
void release_event(AscendC::HardEvent event, int32_t id);
void sync_all(int64_t blocks, Site site);
void set_block_flag(int64_t block, int32_t id);
void wait_block_flag(const Call& call, int64_t block, int32_t id);
void set_cross_core_flag(uint32_t mode, uint16_t id, Site site);
void wait_cross_core_flag(uint16_t id, Site site);

// Diagnostics

[[noreturn]] void fail_assertion(const char* condition, Site site);
[[noreturn]] void fail_unavailable(const Call& call);
void print(const char* format, ...);
void dump(const Local& tensor, uint32_t label, uint32_t count, Site site);
void dump(const Global& tensor, uint32_t label, uint32_t count, Site site);

}  // namespace opkit::kernel
