#include "opkit/matmul/tiles.h"

namespace opkit::kernel {
inline namespace matmul_family {
namespace {

constexpr int64_t longest_read = 1024;

bool is_stored_transposed(const MatmulOperand& operand) {
    return operand.is_transposed != (operand.format == CubeFormat::COLUMN_MAJOR);
}
bool is_in_fractals(const MatmulOperand& operand) {
    return operand.format == CubeFormat::NZ || operand.space == Space::L1;
}

// Reads rows and columns of a matrix as it is stored, into rows of whole blocks.
void read_stored(const Call& call, const char* name, const MatmulOperand& operand, int64_t pitch, Tile part,
                 std::vector<float>& values) {
    const int64_t width = per_block(operand.bits), skipped = is_in_fractals(operand) ? part.column % width : 0;
    const int64_t length = round_up(skipped + part.columns, width);
    values.resize(part.rows * length);
    if (!is_in_fractals(operand)) {
        std::vector<uint8_t> bytes(pieces(part.columns * operand.bits, 8));
        for (int64_t row = 0; row < part.rows; ++row) {
            read_bytes(call, name, operand.tensor, ((part.row + row) * pitch + part.column) * operand.bits / 8,
                       bytes.data(), bytes.size());
            load(operand.type, bytes.data(), &values[row * length], part.columns);
        }
        return;
    }
    std::vector<uint8_t> bytes(part.rows * block_bytes);
    for (int64_t block = 0; block < length / width; ++block) {
        read_bytes(call, name, operand.tensor, ((part.column / width + block) * pitch + part.row) * block_bytes,
                   bytes.data(), bytes.size());
        for (int64_t row = 0; row < part.rows; ++row)
            load(operand.type, &bytes[row * block_bytes], &values[row * length + block * width], width);
    }
}

// The powers of two of a line along K, one for each 32 elements. They come in pairs.
void apply_scales(const Call& call, const MatmulOperand& scales, bool are_along_line, int64_t whole_lines,
                  int64_t whole_k, int64_t line, int64_t first_k, int64_t depth, float* values, uint64_t step) {
    const int64_t across = pieces(whole_k, 64);
    for (int64_t pair = first_k / 64; pair * 64 < first_k + depth; ++pair) {
        const bool is_fractal = scales.format == CubeFormat::NZ || scales.tensor.local.space == Space::L1;
        const int64_t at = is_fractal       ? (line / side * across + pair) * side + line % side
                           : are_along_line ? line * across + pair
                                            : pair * whole_lines + line;
        uint8_t powers[2];
        read_bytes(call, "the scales", scales.tensor, 2 * at, powers, 2);
        for (int64_t k = greatest(pair * 64, first_k); k < least(pair * 64 + 64, first_k + depth); ++k)
            values[(k - first_k) * step] *= numbers::e8m0_format::decode(powers[k / 32 % 2]);
    }
}

// While it lives, the running core is a cube core with a memory of its own for a callback to use.
class CubeView {
public:
    CubeView(Space space, uint8_t* data, uint32_t bytes)
        : space_(space), kept_(core->memory(space)), kind_(core->kind), sub_block_(core->sub_block) {
        core->memory(space) = {data, bytes};
        core->kind = CoreKind::Cube;
        core->sub_block = 0;
    }
    ~CubeView() { core->memory(space_) = kept_, core->kind = kind_, core->sub_block = sub_block_; }
    Local tensor() const { return {Type::Int8, space_, 8, core->memory(space_).bytes, core->memory(space_).data}; }

private:
    const Space space_;
    const Memory kept_;
    const CoreKind kind_;
    const uint32_t sub_block_;
};

int64_t input_pitch(const MatmulSetup& setup, const MatmulOperand& operand, int64_t rows, int64_t columns,
                    int64_t whole_rows, int64_t whole_columns, bool are_rows_k) {
    const bool is_newer = architecture().cube_reaches_ub;
    const bool is_whole =
        operand.space == Space::GM || (is_newer && setup.config.doMultiDataLoad && operand.space == Space::L1);
    if (!is_in_fractals(operand))
        return is_whole ? whole_columns : is_newer ? round_up(columns, per_block(operand.bits)) : columns;
    const bool is_in_squares = operand.space == Space::L1 && are_rows_k && operand.bits <= 8;
    return round_up(is_whole ? whole_rows : rows, is_in_squares ? per_block(operand.bits) : side);
}

}  // namespace

Pitches pitches_of(const MatmulSetup& s) {
    const int64_t a = is_stored_transposed(s.a) ? input_pitch(s, s.a, s.k, s.m, s.whole_ka, s.whole_m, true)
                                                : input_pitch(s, s.a, s.m, s.k, s.whole_m, s.whole_ka, false);
    const int64_t b = is_stored_transposed(s.b) ? input_pitch(s, s.b, s.n, s.k, s.whole_n, s.whole_kb, false)
                                                : input_pitch(s, s.b, s.k, s.n, s.whole_kb, s.whole_n, true);
    const int64_t width = s.pitch_c != 0 ? s.pitch_c : s.whole_n;
    switch (s.c.format) {
        case CubeFormat::ND_ALIGN: return {a, b, static_cast<int64_t>(round_up(width, per_block(s.c.bits)))};
        case CubeFormat::NZ:
            return {a, b, s.config.isEnableChannelSplit ? static_cast<int64_t>(round_up(s.whole_m, side)) : s.whole_m};
        case CubeFormat::COLUMN_MAJOR: return {a, b, s.whole_m};
        default: return {a, b, width};
    }
}

int64_t Product::tile_count() const {
    const auto& t = setup.tiling;
    return pieces(setup.m, t.baseM) * pieces(setup.n, t.baseN) *
           (setup.config.isPartialOutput ? pieces(setup.k, t.baseK) : 1);
}

// Tiles advance along one axis, in bands as wide as the step of the other.
Tile Product::tile_at(int64_t index) const {
    const auto& t = setup.tiling;
    const int64_t slices = setup.config.isPartialOutput ? pieces(setup.k, t.baseK) : 1, slice = index % slices;
    const bool is_down =
        (setup.config.iterateOrder == IterateOrder::UNDEF ? IterateOrder(t.iterateOrder) : setup.config.iterateOrder) ==
        IterateOrder::ORDER_M;
    const int64_t length = is_down ? pieces(setup.m, t.baseM) : pieces(setup.n, t.baseN);
    const int64_t breadth = is_down ? pieces(setup.n, t.baseN) : pieces(setup.m, t.baseM),
                  step = greatest(is_down ? t.stepN : t.stepM, 1);
    const int64_t band = index / slices / (step * length), inside = index / slices % (step * length),
                  width = least(step, breadth - band * step);
    const int64_t along = inside / width, aside = band * step + inside % width;
    const int64_t row = (is_down ? along : aside) * t.baseM, column = (is_down ? aside : along) * t.baseN,
                  first_k = slice * t.baseK;
    return {row,
            column,
            least<int64_t>(t.baseM, setup.m - row),
            least<int64_t>(t.baseN, setup.n - column),
            first_k,
            setup.config.isPartialOutput ? least<int64_t>(t.baseK, setup.k - first_k) : setup.k};
}

bool Product::is_wanted(const Tile& tile) const {
    const int64_t below = tile.row / setup.tiling.baseM - tile.column / setup.tiling.baseN;
    return setup.policy == MatmulPolicyKind::Upper ? below <= 0 : setup.policy != MatmulPolicyKind::Lower || below >= 0;
}

Sums Product::sums_of(const Tile& tile, uint8_t* data) const {
    return {data, is_float(setup.a.type) ? Type::Float32 : Type::Int32, static_cast<uint32_t>(tile.rows),
            static_cast<uint32_t>(tile.columns), static_cast<uint32_t>(round_up(tile.rows, side))};
}

// Lines are the rows of A or the columns of B. The result has a row for each line.
Floats Product::read_operand(int which, int64_t line, int64_t lines, int64_t first_k, int64_t depth,
                             std::vector<float>& values) const {
    MatmulOperand operand = which == 0 ? setup.a : setup.b;
    if (operand.format == CubeFormat::SCALAR) return values.assign(1, operand.scalar), Floats{values.data(), 0, 0};
    const bool are_rows_k = is_stored_transposed(operand) != (which == 1);
    Tile part = are_rows_k ? Tile{first_k, line, depth, lines} : Tile{line, first_k, lines, depth};
    const char* const name = which == 0 ? "A" : "B";
    if (const auto copy = callbacks_of(setup).copy_in[which]) {
        const Call api(api_, site_, reading_pipe());
        order(api, api.pipe, Pipe::MTE2);
        const int64_t pitch = round_up(part.rows, are_rows_k && operand.bits <= 8 ? per_block(operand.bits) : side);
        std::vector<uint8_t> tile(capacity_of(Space::L1) / 2);
        poison(tile.data(), pitch * pieces(part.columns, per_block(operand.bits)) * block_bytes);
        const CubeView view(Space::L1, tile.data(), tile.size());
        const int across = line / (which == 0 ? setup.tiling.baseM : setup.tiling.baseN),
                  along = first_k / setup.tiling.baseK;
        which == 0
            ? copy(view.tensor(), operand.tensor.global.data, across, along, lines, depth, setup.info, setup.data)
            : copy(view.tensor(), operand.tensor.global.data, along, across, depth, lines, setup.info, setup.data);
        order(api, Pipe::MTE2, api.pipe);
        operand.tensor = view.tensor(), operand.space = Space::L1, part.row = part.column = 0;
        read_stored({api_, site_, api.pipe}, name, operand, pitch, part, values);
    } else {
        const Pipe pipe = is_on_cube() && operand.space == Space::L1 ? Pipe::MTE1
                          : operand.space == Space::UB               ? Pipe::MTE3
                                                                     : reading_pipe();
        read_stored({api_, site_, pipe}, name, operand, which == 0 ? pitches.a : pitches.b, part, values);
    }
    const uint64_t pitch = values.size() / part.rows,
                   skipped = is_in_fractals(operand) ? part.column % per_block(operand.bits) : 0;
    const Floats result{values.data() + skipped, are_rows_k ? 1 : pitch, are_rows_k ? pitch : 1};
    if (setup.rounds_to_hf32 && operand.type == Type::Float32)
        round_to_hf32(values.data(), values.size(), setup.ties_go_to_zero);
    if (const MatmulOperand& scales = setup.scales[which]; scales.is_set) {
        const Call call(api_, site_, scales.tensor.local.space == Space::UB ? Pipe::MTE3 : reading_pipe());
        const bool is_whole = scales.tensor.is_global();
        const int64_t whole_lines = which == 0 ? (is_whole ? setup.whole_m : setup.m)
                                    : is_whole ? setup.whole_n
                                               : setup.n;
        const int64_t whole_k = !is_whole ? setup.k : which == 0 ? setup.whole_ka : setup.whole_kb;
        for (int64_t i = 0; i < lines; ++i) {
            apply_scales(call, scales, scales.is_transposed == (which == 1), whole_lines, whole_k, line + i, first_k,
                         depth, &values[skipped + i * result.row_step], result.column_step);
        }
    }
    return result;
}

void Product::compute(const Tile& tile, bool adds, uint8_t* data) const {
    const Sums sums = sums_of(tile, data);
    const MatmulOperand& bias = setup.bias;
    if (!adds && bias.is_set && tile.first_k == 0) {
        std::vector<uint8_t> given(tile.columns * bias.bits / 8);
        std::vector<float> start(round_up(tile.columns, side));
        const Pipe pipe = bias.space == Space::UB                   ? Pipe::MTE3
                          : is_on_cube() && bias.space == Space::L1 ? Pipe::MTE1
                                                                    : reading_pipe();
        read_bytes({api_, site_, pipe}, "the bias", bias.tensor, tile.column * bias.bits / 8, given.data(),
                   given.size());
        if (sums.type == Type::Int32)
            std::memcpy(start.data(), given.data(), given.size());
        else
            load(bias.type, given.data(), start.data(), tile.columns);
        start_sums(sums, start.data());
    } else if (!adds) {
        start_sums(sums, nullptr);
    }
    const MatmulCallbacks callbacks = callbacks_of(setup);
    const int64_t step = callbacks.copy_in[0] || callbacks.copy_in[1] ? setup.tiling.baseK : longest_read,
                  end = tile.first_k + tile.depth;
    std::vector<float> left, right;
    for (int64_t k = tile.first_k; k < end; k += step) {
        const int64_t depth = least(step, end - k);
        const Floats a = read_operand(0, tile.row, tile.rows, k, depth, left),
                     b = read_operand(1, tile.column, tile.columns, k, depth, right);
        add_product(sums, a, {b.data, b.column_step, b.row_step}, depth);
    }
    // Each result waits for its operands.
    const Call api(api_, site_, Pipe::Fix);
    if (is_on_cube())
        order(api, Pipe::MTE2, Pipe::MTE1), order(api, Pipe::MTE1, Pipe::M), order(api, Pipe::M, Pipe::Fix);
    else
        order(api, Pipe::MTE3, Pipe::Fix);
}

// Empty for sums that are only narrowed.
std::vector<uint64_t> Product::quant_words(const Tile& tile) const {
    const bool is_of_floats = is_float(setup.a.type), is_given = setup.has_quant_word || setup.has_quant_words;
    const bool is_needed = is_of_floats ? setup.c.bits == 8 : setup.c.type != Type::Int32;
    if (is_needed && !is_given)
        stop("api-constraint", site_, "%s: a result of %s needs SetQuantScalar or SetQuantVector", api_,
             name_of(setup.c.type));
    if (!is_needed && !(is_given && is_of_floats && architecture().cube_takes_nz)) return {};
    std::vector<uint64_t> words(tile.columns, setup.quant_word);
    if (setup.has_quant_words) {
        read_bytes({api_, site_, setup.quant_words.is_global() ? reading_pipe() : Pipe::Fix}, "the scales",
                   setup.quant_words, tile.column * 8, reinterpret_cast<uint8_t*>(words.data()), words.size() * 8);
    }
    return words;
}

void Product::write_by_callback(const Tile& tile, const Sums& sums, const Anywhere& to, const Drain& drain) const {
    const bool is_nz = drain.layout == AscendC::CO2Layout::NZ;
    AscendC::DataCopyOutParams params;
    params.cBurstNum = pieces(tile.columns, side), params.burstLen = tile.rows * sum_row_bytes / block_bytes;
    params.dstStride = is_nz ? drain.dstStride * setup.c.bits / 8 / block_bytes : drain.dstStride;
    params.oriNSize = is_nz ? 0 : tile.columns;
    params.curM = tile.row / setup.tiling.baseM, params.curN = tile.column / setup.tiling.baseN;
    params.quantScalar = setup.quant_word;
    const CubeView view(Space::L0C, sums.data, sums.height * params.cBurstNum * sum_row_bytes);
    callbacks_of(setup).copy_out(to.global.data, view.tensor(), &params, setup.info, setup.data);
}

void Product::write(const Tile& tile, uint8_t* data, const MatmulOutput& output) const {
    using AscendC::CO2Layout;
    const CubeFormat format = setup.c.format;
    const int64_t bits = setup.c.bits, strip = setup.config.isEnableChannelSplit ? side / 2
                                               : bits == 8                       ? 2 * side
                                                                                 : side;
    const bool is_for_ub = output.tensor.local.space == Space::UB;
    Sums sums = sums_of(tile, data);
    Drain drain;
    drain.reluEn = setup.config.enableRelu, drain.isChannelSplit = setup.config.isEnableChannelSplit,
    drain.sub_block = setup.sub_block;
    int64_t offset = 0;
    if (format == CubeFormat::NZ) {
        drain.layout = CO2Layout::NZ, drain.dstStride = (output.is_packed ? sums.height : pitches.c) * strip;
        offset = tile.column * pitches.c + tile.row * strip;
    } else if (format == CubeFormat::COLUMN_MAJOR) {
        drain.layout = CO2Layout::COLUMN_MAJOR, drain.dstStride = output.is_packed ? tile.rows : pitches.c;
        offset = tile.column * pitches.c + tile.row;
    } else {
        if (format == CubeFormat::ND_ALIGN && is_for_ub) sums.columns = round_up(tile.columns, per_block(bits));
        drain.dstStride = output.is_packed ? sums.columns : pitches.c;
        offset = tile.row * pitches.c + tile.column;
    }
    if (is_for_ub && architecture().cube_reaches_ub) {
        drain.halves = setup.policy == MatmulPolicyKind::HalvedColumns
                           ? 2
                           : setup.policy == MatmulPolicyKind::HalvedRows || setup.is_for_pair;
        if (drain.halves == 1)
            sums.rows = round_up(sums.rows, 2), offset -= tile.row / 2 * (format == CubeFormat::NZ ? strip : pitches.c);
        if (drain.halves == 2 && format != CubeFormat::NZ) drain.dstStride /= 2, offset /= 2;
    }
    const Anywhere to = moved(output.tensor, output.is_packed ? 0 : offset * bits / 8);
    std::vector<uint64_t> words = quant_words(tile);
    if (!words.empty()) words.resize(sums.columns, words.back());

    // A client's result reaches its Unified Buffer as a copy would.
    const Pipe pipe = is_for_ub && !is_on_cube() ? Pipe::MTE2 : Pipe::Fix;
    order({api_, site_, pipe}, Pipe::Fix, pipe);
    const Atomic mode = core->atomic;
    const Type type = core->atomic_type;
    // A cube core's own atomic mode holds for its Matmul too.
    if (output.atomic != 0 || !is_on_cube()) core->atomic = Atomic{output.atomic}, core->atomic_type = setup.c.type;
    if (callbacks_of(setup).copy_out && to.is_global())
        write_by_callback(tile, sums, to, drain);
    else
        drain_sums({api_, site_, pipe}, to, sums, drain, words.empty() ? nullptr : words.data());
    core->atomic = output.atomic != 0 && is_on_cube() ? Atomic::Off : mode, core->atomic_type = type;
}

}  // namespace matmul_family
}  // namespace opkit::kernel
