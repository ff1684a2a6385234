// Mmad, and the unit flags that order it with Fixpipe.
#include "opkit/cube/fractals.h"

namespace opkit::kernel {
inline namespace cube_family {
namespace {

// A matrix in L0A or L0B, as lines along K: the rows of the first, or the columns of the second.
struct Lines {
    const Local& tensor;
    uint32_t count, depth;
    uint64_t line_step, depth_step;  // in fractals

    std::vector<float> read(const Call& call, const char* operand) const {
        const uint32_t width = per_block(tensor.bits), blocks = pieces(depth, width);
        const uint64_t last = (pieces(count, side) - 1) * line_step + (blocks - 1) * depth_step;
        touch(call, operand, tensor, (last + 1) * fractal_bytes, Access::Read, fractal_bytes);
        std::vector<float> values(round_up(count, side) * blocks * width);
        float fractal[side * 64];
        for (uint32_t first = 0; first < count; first += side) {
            for (uint32_t block = 0; block < blocks; ++block) {
                load(tensor.type, tensor.data + (first / side * line_step + block * depth_step) * fractal_bytes,
                     fractal, side * width);
                for (uint32_t line = 0; line < side; ++line)
                    std::memcpy(&values[((first + line) * blocks + block) * width], fractal + line * width,
                                width * sizeof(float));
            }
        }
        return values;
    }
};

// Each 32 elements of a line share a power of two. Those lie in fractals of 16 lines by 2.
void apply_scales(const Call& call, const Lines& lines, uint64_t pitch, std::vector<float>& values) {
    const std::vector<uint8_t>& scales = cube_state().scales[lines.tensor.space == Space::L0B];
    const uint64_t base = (lines.tensor.data - core->memory(lines.tensor.space).data) / 16,
                   across = pieces(lines.depth, 64);
    if (base + pieces(lines.count, side) * across * side * 2 > scales.size())
        stop("api-constraint", call.site, "%s: LoadData has brought no scales for %s", call.api,
             name_of(lines.tensor.space));
    for (uint64_t line = 0; line < lines.count; ++line) {
        for (uint64_t k = 0; k < lines.depth; ++k) {
            const uint8_t scale =
                scales[base + ((line / side * across + k / 64) * side + line % side) * 2 + k / 32 % 2];
            values[line * pitch + k] *= numbers::e8m0_format::decode(scale);
        }
    }
}

void check_types(const Call& call, const Local& dst, const Local& a, const Local& b) {
    const bool is_small = a.bits <= 8 && is_float(a.type), takes_nz = architecture().cube_takes_nz;
    const bool is_known = is_small ? takes_nz && is_float(b.type) && a.bits == b.bits
                                   : a.type == b.type && (is_float(a.type) || a.type == Type::Int8 ||
                                                          (a.type == Type::Int4 && !takes_nz));
    if (!is_known || a.bits > 32 || dst.type != (is_float(a.type) ? Type::Float32 : Type::Int32)) {
        stop("api-unavailable", call.site, "%s does not multiply %s and %s into %s on architecture %u", call.api,
             name_of(a.type), name_of(b.type), name_of(dst.type), request->unit.arch);
    }
}

// Of the bias table, or null.
const uint8_t* bias_of(const Call& call, const Local* bias, const AscendC::MmadParams& p) {
    if (bias ? bias->space != Space::BIAS : !p.cmatrixSource) return nullptr;
    Local table = bias ? *bias : Local{Type::Float32, Space::BIAS, 32, 0, core->memory(Space::BIAS).data};
    touch(call, "bias", table, round_up(p.n, side) * 4, Access::Read, 64);
    return table.data;
}

}  // namespace

void set_hf32(bool is_on) { cube_state().rounds_to_hf32 = is_on; }
void set_hf32_ties(bool go_to_zero) { cube_state().ties_go_to_zero = go_to_zero; }

void pass_unit_flags(const Call& call, uint8_t flag, const uint8_t* begin, uint64_t bytes) {
    std::vector<bool>& is_full = cube_state().is_full;
    is_full.resize(capacity_of(Space::L0C) / fractal_bytes);
    const bool writes = call.pipe == Pipe::M;
    const uint64_t start = begin - core->memory(Space::L0C).data;
    for (uint64_t unit = start / fractal_bytes;
         unit < least<uint64_t>(pieces(start + bytes, fractal_bytes), is_full.size()); ++unit) {
        if (is_full[unit] == writes) {
            stop("flag-never-set", call.site,
                 "%s waits for good on the unit flag at byte %" PRIu64 " of L0C, which no %s with unitFlag 3 has %s",
                 call.api, unit * fractal_bytes, writes ? "Fixpipe" : "Mmad", writes ? "cleared" : "set");
        }
        if (flag == 3) is_full[unit] = writes;
    }
}

void multiply_fractals(const Local& dst, const Local& a, const Local& b, const Local* bias,
                       const AscendC::MmadParams& p, bool is_scaled, Site site) {
    if (!is_on_cube() || p.m == 0 || p.n == 0 || p.k == 0) return;
    CubeState& state = cube_state();
    const Call api("Mmad", site, Pipe::M);
    if (p.unitFlag) order(api, Pipe::Fix, Pipe::M);
    // The unit itself keeps a product after one of ten fractals or more.
    if (!state.last_product_is_small || request->ordering == Ordering::AutoSync) barrier(api);
    state.last_product_is_small = pieces(p.m, side) * pieces(p.n, side) < 10;
    const Call call("Mmad", site, Pipe::M);
    require_space(call, "dst", dst, {Space::L0C});
    require_space(call, "fm", a, {Space::L0A});
    require_space(call, "filter", b, {Space::L0B});
    check_types(call, dst, a, b);
    require(p.m <= 4095 && p.n <= 4095 && p.k <= 4095, call, "m, n and k end at 4095");

    const bool takes_nz = architecture().cube_takes_nz, is_vector = p.m == 1 && !(takes_nz && p.disableGemv);
    const uint32_t width = per_block(a.bits), pitch = round_up(p.k, width);
    const uint32_t across = pieces(p.kDirectionAlign && a.bits == 32 ? round_up(p.k, side) : p.k, width);
    const Lines left{a, p.m, p.k, takes_nz ? 1 : across, takes_nz ? pieces(p.m, side) : 1},
        right{b, p.n, p.k, 1, pieces(p.n, side)};
    std::vector<float> rows(pitch), columns = right.read(call, "filter");
    if (is_vector) {
        touch(call, "fm", a, pitch * a.bits / 8, Access::Read, fractal_bytes);
        load(a.type, a.data, rows.data(), pitch);
    } else {
        rows = left.read(call, "fm");
    }
    if (is_scaled) apply_scales(call, left, pitch, rows), apply_scales(call, right, pitch, columns);
    for (std::vector<float>* values : {&rows, &columns}) {
        if (a.type == Type::Float32 && state.rounds_to_hf32)
            round_to_hf32(values->data(), values->size(), state.ties_go_to_zero);
    }

    const Sums sums{dst.data, dst.type, p.m, p.n, static_cast<uint32_t>(round_up(p.m, side))};
    const uint64_t bytes = uint64_t{sums.height} * round_up(p.n, side) * 4;
    const bool clears = p.cmatrixInitVal && !p.isBias;
    const uint8_t* const start = clears ? nullptr : bias_of(call, bias, p);
    touch(call, "dst", dst, bytes, clears || start ? Access::Write : Access::Update, 2 * fractal_bytes);
    if (p.unitFlag) pass_unit_flags(call, p.unitFlag, dst.data, bytes);
    if (clears || start) start_sums(sums, start);
    add_product(sums, {rows.data(), pitch, 1}, {columns.data(), 1, pitch}, p.k);
}

}  // namespace cube_family
}  // namespace opkit::kernel
