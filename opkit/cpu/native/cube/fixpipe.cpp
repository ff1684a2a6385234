// Sums on their way out of L0C: scaled, narrowed and laid out.
#include <cmath>

#include "opkit/cube/fractals.h"

namespace opkit::kernel {
inline namespace cube_family {
namespace {

using AscendC::CO2Layout;

struct QuantRule {
    const char* name;
    Type sums;
    Types results;
    bool scales, is_by_column;
};
#define OPKIT_RULE(name, from, scales, is_by_column, ...) \
    {#name, type_of<from>, types<__VA_ARGS__>, scales, is_by_column},
constexpr QuantRule quant_rules[] = {{"NoQuant", Type::Other, 0, false, false}, OPKIT_QUANT_MODES(OPKIT_RULE)};
#undef OPKIT_RULE

const QuantRule& rule_of(const Call& call, QuantMode_t mode, Type sums, Type result) {
    if (mode >= std::size(quant_rules))
        stop("api-unavailable", call.site, "%s: this quantPre is out of scope for the CPU runtime", call.api);
    const QuantRule& rule = quant_rules[mode];
    if (mode == NoQuant ? sums != result : sums != rule.sums || !(rule.results >> static_cast<int>(result) & 1)) {
        stop("api-constraint", call.site, "%s: quantPre is %s, which does not turn %s into %s", call.api, rule.name,
             name_of(sums), name_of(result));
    }
    return rule;
}

// A word holds a scale of 19 bits, a shift that comes first, an offset of 9 bits, and whether bytes are signed.
float quantised(const uint8_t* sum, Type type, uint64_t word, bool relu, bool is_integer) {
    float value = *reinterpret_cast<const float*>(sum);
    if (type == Type::Int32) {
        const int32_t whole = *reinterpret_cast<const int32_t*>(sum);
        const bool shifts = (word >> 36 & 1) && !architecture().cube_takes_nz;
        value = shifts ? least(greatest(whole >> ((word >> 32 & 15) + 1), INT16_MIN), INT16_MAX) : whole;
    }
    value *= relu && value < 0 ? 0 : __builtin_bit_cast(float, static_cast<uint32_t>(word & 0xFFFFE000));
    if (!is_integer) return value;
    const bool is_signed = word >> 46 & 1;
    const int offset = static_cast<int64_t>(word << 18) >> 55;
    const int rounded = value != value ? 0 : std::nearbyint(least(greatest(value, -256.f), 255.f));
    return static_cast<int8_t>(least(greatest(rounded + offset, is_signed ? -128 : 0), is_signed ? 127 : 255));
}

// A row of results, in whole fractals.
void convert_row(const Sums& sums, uint32_t row, Type type, bool relu, const uint64_t* words, uint8_t* to) {
    const bool is_integer = !is_float(type);
    for (uint32_t block = 0; block < pieces(sums.columns, side); ++block, to += side * bytes_of(type)) {
        const uint8_t* const from = sums.at(row, block);
        float values[side];
        std::memcpy(values, from, sizeof values);
        for (uint32_t i = 0; i < side; ++i) {
            if (words)
                values[i] = quantised(from + 4 * i, sums.type, words[least(block * side + i, sums.columns - 1)], relu,
                                      is_integer);
            else if (relu && std::signbit(values[i]) && (is_integer || values[i] == values[i]))
                values[i] = 0;
        }
        if (type == sums.type)
            std::memcpy(to, values, sizeof values);
        else
            store(is_integer ? Type::Int8 : type, values, to, side);
    }
}

void drain_matrix(const Call& call, const Anywhere& dst, const Sums& sums, const Drain& p, const uint64_t* words,
                  uint32_t sub_block) {
    const uint64_t size = dst.local.bits / 8, pitch = round_up(sums.columns, side) * size;
    std::vector<uint8_t> rows(sums.rows * pitch), line(sums.rows * 2 * sum_row_bytes);
    for (uint32_t row = 0; row < sums.rows; ++row)
        convert_row(sums, row * p.row_step, dst.local.type, p.reluEn, words, &rows[row * pitch]);
    if (p.layout == CO2Layout::ROW_MAJOR) {
        for (uint64_t row = 0; row < sums.rows; ++row)
            write_bytes(call, dst, sub_block, row * p.dstStride * size, &rows[row * pitch], sums.columns * size);
        return;
    }
    // Columns go out in strips. In fractals, floats may be split, and bytes are joined to fill blocks.
    const bool is_nz = p.layout == CO2Layout::NZ, splits = p.isChannelSplit && size == 4;
    const uint64_t strip = !is_nz ? 1 : splits ? side / 2 : size == 1 ? 2 * side : side;
    const uint64_t columns = is_nz ? round_up(sums.columns, splits ? strip : side) : sums.columns;
    const uint64_t step = p.dstStride * (is_nz && p.strides_in_blocks ? block_bytes : size);
    for (uint64_t first = 0; first < columns; first += strip) {
        const uint64_t bytes = least(strip, columns - first) * size;
        for (uint64_t row = 0; row < sums.rows; ++row)
            std::memcpy(&line[row * bytes], &rows[row * pitch + first * size], bytes);
        write_bytes(call, dst, sub_block, first / strip * step, line.data(), sums.rows * bytes);
    }
}

}  // namespace

void write_bytes(const Call& call, const Anywhere& dst, uint32_t sub_block, uint64_t offset, const uint8_t* from,
                 uint64_t bytes) {
    if (dst.is_global()) return write_global(call, dst.global, offset, from, bytes);
    std::memcpy(claim_local(call, dst.local, Footprint(bytes).from(offset), sub_block) + offset, from, bytes);
}

void drain_sums(const Call& call, const Anywhere& dst, Sums sums, const Drain& p, const uint64_t* words) {
    if (p.halves == 0 || dst.local.space != Space::UB) return drain_matrix(call, dst, sums, p, words, p.sub_block);
    const bool by_rows = p.halves == 1;
    require(by_rows ? sums.rows % 2 == 0 : sums.columns % (2 * side) == 0, call, "two vector cores need %s",
            by_rows ? "an even mSize" : "an nSize that is a multiple of 32");
    (by_rows ? sums.rows : sums.columns) /= 2;
    drain_matrix(call, dst, sums, p, words, 0);
    sums.data = by_rows ? sums.at(sums.rows, 0) : sums.at(0, sums.columns / side);
    drain_matrix(call, dst, sums, p, words && !by_rows ? words + sums.columns : words, 1);
}

Drain& drain_registers() { return cube_state().drain; }

void set_drain_scales(const Local& scales, bool clears_unit_flags) {
    CubeState& state = cube_state();
    state.drain_scales = scales;
    state.drain.scales = &state.drain_scales;
    if (clears_unit_flags) state.is_full.clear();
}

void fixpipe(const char* api, const Anywhere& dst, const Local& src, const Drain& p, Site site) {
    const uint32_t count = p.layout == CO2Layout::NZ ? 1 : p.count;
    if (!is_on_cube() || p.mSize == 0 || p.nSize == 0 || count == 0) return;
    if (p.unitFlag) order({api, site, Pipe::Fix}, Pipe::M, Pipe::Fix);
    const Call call(api, site, Pipe::Fix);
    require_space(call, "src", src, {Space::L0C});
    if (!dst.is_global())
        architecture().cube_reaches_ub ? require_space(call, "dst", dst.local, {Space::L1, Space::UB})
                                       : require_space(call, "dst", dst.local, {Space::L1});
    require(p.nSize <= 4095, call, "nSize is %u; it ends at 4095", p.nSize);
    require(p.dstStride > 0, call, "dstStride must not be 0");
    const QuantRule& rule = rule_of(call, p.quantPre, src.type, dst.local.type);
    std::vector<uint64_t> words(rule.scales ? p.nSize : 0, p.deqScalar);
    if (rule.is_by_column) {
        if (!p.scales)
            stop("api-constraint", site, "%s: quantPre is %s, and no tensor of scales is given", api, rule.name);
        read_bytes(call, "the scales", *p.scales, 0, reinterpret_cast<uint8_t*>(words.data()), words.size() * 8);
    }
    for (uint64_t matrix = 0; matrix < count; ++matrix) {
        const uint64_t from = matrix * p.next_source_rows * sum_row_bytes, blocks = pieces(p.nSize, side);
        const Sums sums{src.data + from, src.type, p.mSize, p.nSize, p.srcStride};
        const uint64_t rows = (p.mSize - 1) * p.row_step + 1;
        touch(call, "src", src, Footprint(blocks, p.srcStride * sum_row_bytes, rows * sum_row_bytes).from(from),
              Access::Read, sum_row_bytes);
        for (uint32_t block = 0; p.unitFlag && block < blocks; ++block)
            pass_unit_flags(call, p.unitFlag, sums.at(0, block), round_up(rows, side) * sum_row_bytes);
        drain_sums(call, moved(dst, matrix * p.next_destination * dst.local.bits / 8), sums, p,
                   rule.scales ? words.data() : nullptr);
    }
}

}  // namespace cube_family
}  // namespace opkit::kernel
