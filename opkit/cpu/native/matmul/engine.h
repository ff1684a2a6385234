// What a Matmul object calls. Products are computed straight from their operands, without L1 and L0.
#pragma once

#include "opkit/cube/engine.h"
#include "opkit/matmul/config.h"

namespace AscendC {

// What a callback is told of a tile that leaves.
struct DataCopyOutParams {
    uint8_t quantMode = 0;
    uint16_t cBurstNum = 0, burstLen = 0, srcStride = 0;
    uint32_t dstStride = 0;
    uint16_t oriNSize = 0;
    bool enUnitFlag = false;
    uint64_t quantScalar = 0;
    int curM = 0, curN = 0;
    uint64_t cbufWorkspaceAddr = 0;
};

}  // namespace AscendC

namespace opkit::kernel {

struct MatmulOperand {
    Type type = Type::Other;
    uint16_t bits = 0;
    Space space = Space::GM;
    CubeFormat format = CubeFormat::ND;
    LayoutMode layout = LayoutMode::NONE;
    bool may_transpose = false;

    bool is_set = false, is_transposed = false;
    Anywhere tensor;
    float scalar = 0;
};

// The tensors are LocalTensor<int8_t>, which holds nothing but its view.
struct MatmulCallbacks {
    void (*copy_out)(const void* to, const Local& sums, const void* params, uint64_t info, uint64_t data);
    void (*copy_in[2])(const Local& to, const void* from, int row, int column, int rows, int columns, uint64_t info,
                       uint64_t data);
};

enum class MatmulPolicyKind : uint8_t { Whole, Upper, Lower, HalvedRows, HalvedColumns };

struct MatmulSetup {
    MatmulConfig config;
    MatmulPolicyKind policy;
    bool is_client;    // a vector core, which sends the work to its cube core
    bool is_for_pair;  // of vector cores, of which the first sends it
    MatmulCallbacks callbacks;
    MatmulOperand a, b, c, bias, scales[2];

    uint32_t number = 0;     // among the objects of its core, from 1 on once it has its tiling
    uint32_t served_as = 0;  // among the clients of its core, from 1 on
    AscendC::tiling::TCubeTiling tiling;
    int64_t whole_m = 0, whole_n = 0, whole_ka = 0, whole_kb = 0, pitch_c = 0;
    int64_t m = 0, n = 0, k = 0;
    uint32_t batches_a = 0, batches_b = 0;
    bool starts_anew = true;

    bool has_quant_word = false, has_quant_words = false;
    uint64_t quant_word = 0;
    Anywhere quant_words;
    bool rounds_to_hf32 = false, ties_go_to_zero = false;
    uint8_t sub_block = 0;
    uint64_t info = 0, data = 0;  // for the callbacks
    Global workspace{};
};

struct MatmulOutput {
    Anywhere tensor;
    uint8_t atomic = 0;
    bool is_packed = false;  // enSequentialWrite
};

struct MatmulBatch {
    uint32_t of_a, of_b;
    uint32_t step_a = 0, step_b = 0;  // 0 for what follows from the layout
    bool adds = false;
    uint32_t rounds = 0;  // of IterateNBatch
};

// When a client learns that its work is done.
enum class Completion : uint8_t { Now, AtWait, Never };

inline namespace matmul_family {

void open_matmul(MatmulSetup& setup, Site site);
// On both kinds of core, in the order of REGIST_MATMUL_OBJ.
void open_client(MatmulSetup& setup, Site site);

// `sums` is a tensor of the kernel's own in L0C, or null.
bool iterate(MatmulSetup& setup, bool is_synchronous, bool adds, const Local* sums, Site site);
void take_tile(MatmulSetup& setup, const MatmulOutput& output, bool waits, Site site);
Global take_tile_in_workspace(MatmulSetup& setup, Site site);
void iterate_all(MatmulSetup& setup, const MatmulOutput& output, Completion completion, bool is_idle, Site site);
void iterate_batch(MatmulSetup& setup, const MatmulOutput& output, const MatmulBatch& batch, Completion completion,
                   Site site);
Global take_batch(MatmulSetup& setup, uint32_t batches, Site site);
void await_matmul(const char* api, MatmulSetup& setup, Site site);

}  // namespace matmul_family
}  // namespace opkit::kernel
