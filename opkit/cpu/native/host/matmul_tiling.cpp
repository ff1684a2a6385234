#include "opkit/host/matmul_tiling.h"

#include <algorithm>
#include <tuple>

#include "opkit/host/canns_tiling.h"
#include "opkit/host/runtime.h"

decltype(opkit::host::canns_matmul_tiling) opkit::host::canns_matmul_tiling;

namespace matmul_tiling {
namespace {

constexpr int64_t side = 16;

int64_t pieces(int64_t count, int64_t size) { return (count + size - 1) / size; }
int64_t whole(int64_t count, int64_t size) { return pieces(count, size) * size; }

int64_t bits_of(const MatTilingType& operand) {
    const auto found = DTYPE_BIT_TAB.find(operand.dataType);
    return found == DTYPE_BIT_TAB.end() ? 0 : found->second;
}

int32_t size_of(const platform_ascendc::PlatformAscendC& platform, platform_ascendc::CoreMemType memory) {
    uint64_t bytes = 0;
    platform.GetCoreMemSize(memory, bytes);
    return bytes;
}

std::map<DataType, uint32_t> in_bytes(std::map<DataType, uint32_t> table) {
    for (auto& [type, size] : table) size = pieces(size, 8);
    return table;
}

}  // namespace

const std::map<DataType, uint32_t> DTYPE_BIT_TAB = {
    {DataType::DT_INT64, 64},      {DataType::DT_UINT64, 64},       {DataType::DT_FLOAT, 32},
    {DataType::DT_INT32, 32},      {DataType::DT_UINT32, 32},       {DataType::DT_FLOAT16, 16},
    {DataType::DT_BF16, 16},       {DataType::DT_BFLOAT16, 16},     {DataType::DT_INT16, 16},
    {DataType::DT_UINT16, 16},     {DataType::DT_INT8, 8},          {DataType::DT_UINT8, 8},
    {DataType::DT_HIFLOAT8, 8},    {DataType::DT_FLOAT8_E4M3FN, 8}, {DataType::DT_FLOAT8_E5M2, 8},
    {DataType::DT_FLOAT8_E8M0, 8}, {DataType::DT_INT4, 4},          {DataType::DT_FLOAT4_E2M1, 4},
    {DataType::DT_FLOAT4_E1M2, 4},
};
const std::map<DataType, uint32_t> DTYPE_BYTE_TAB = in_bytes(DTYPE_BIT_TAB);

// Without a platform, CANN takes the sizes of ascend910b.
MatmulApiTilingBase::MatmulApiTilingBase()
    : bufferPool_{(512 << 10) - 256, 128 << 10, (192 << 10) - 256, 64 << 10, 64 << 10, 1 << 10} {}

MatmulApiTilingBase::MatmulApiTilingBase(const platform_ascendc::PlatformAscendC& platform) {
    using Memory = platform_ascendc::CoreMemType;
    has_platform_ = true;
    bufferPool_ = {size_of(platform, Memory::L1),   size_of(platform, Memory::L0_C), size_of(platform, Memory::UB),
                   size_of(platform, Memory::L0_A), size_of(platform, Memory::L0_B), size_of(platform, Memory::BT)};
}

MatmulApiTilingBase::MatmulApiTilingBase(const PlatformInfo& given)
    : MatmulApiTilingBase(*platform_ascendc::PlatformAscendCManager::GetInstance()) {
    has_platform_ = false, given_platform_ = given;
    bufferPool_ = {int32_t(given.l1Size),  int32_t(given.l0CSize), int32_t(given.ubSize),
                   int32_t(given.l0ASize), int32_t(given.l0BSize), bufferPool_.btSize};
}

int32_t MatmulApiTilingBase::SetShape(int32_t m, int32_t n, int32_t k) {
    singleM = m, singleN = n, singleK = k;
    return orgM == -1 && orgN == -1 && orgKa == -1 && orgKb == -1 ? SetOrgShape(m, n, k) : 0;
}

#define OPKIT_LAYOUT(matrix, length, width)                                                                       \
    int32_t MatmulApiTilingBase::Set##matrix##Layout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {     \
        result_.matrix##LayoutInfoB = b, result_.matrix##LayoutInfo##length = s, result_.matrix##LayoutInfoN = n; \
        result_.matrix##LayoutInfoG = g, result_.matrix##LayoutInfo##width = d;                                   \
        return 0;                                                                                                 \
    }
OPKIT_LAYOUT(A, S, D)
OPKIT_LAYOUT(B, S, D)
OPKIT_LAYOUT(C, S1, S2)
#undef OPKIT_LAYOUT

int32_t MatmulApiTilingBase::SetBatchInfoForNormal(int32_t of_a, int32_t of_b, int32_t m, int32_t n, int32_t k) {
    has_normal_batches_ = true;
    SetALayout(of_a, m, 1, 1, k);
    SetBLayout(of_b, n, 1, 1, k);
    SetCLayout(std::max(of_a, of_b), m, 1, 1, n);
    return result_.BatchNum > 0 ? 0 : SetBatchNum(std::max(of_a, of_b));
}

void MatmulApiTilingBase::limit(Range (&ranges)[3], const int32_t (&most)[3], const int32_t (&least)[3]) {
    for (int axis = 0; axis < 3; ++axis) {
        if (most[axis] > 0) ranges[axis].most = most[axis];
        if (least[axis] > 0) ranges[axis].least = least[axis];
    }
}

int32_t MatmulApiTilingBase::SetFixSplit(int32_t m, int32_t n, int32_t k) {
    const int32_t given[] = {m, n, k}, steps[] = {side, side, int32_t(256 / std::max<int64_t>(bits_of(aType_), 1))};
    int32_t* const fields[] = {&baseM, &baseN, &baseK};
    if (m == 0 || n == 0 || k == 0) return -1;
    for (int axis = 0; axis < 3; ++axis) {
        if (given[axis] == -1) continue;
        if (given[axis] % steps[axis] != 0) return -1;
        base_ranges_[axis].least = base_ranges_[axis].most = *fields[axis] = fixed_[axis] = given[axis];
    }
    return 0;
}

int32_t MatmulApiTilingBase::SetSplitRange(int32_t most_m, int32_t most_n, int32_t most_k, int32_t least_m,
                                           int32_t least_n, int32_t least_k) {
    return limit(base_ranges_, {most_m, most_n, most_k}, {least_m, least_n, least_k}), 0;
}

int32_t MatmulApiTilingBase::SetBufferSpace(int32_t l1, int32_t l0_c, int32_t ub, int32_t bias_table) {
    const std::pair<int32_t, int32_t*> wishes[] = {{l1, &bufferPool_.l1Size},
                                                   {l0_c, &bufferPool_.l0CSize},
                                                   {ub, &bufferPool_.ubSize},
                                                   {bias_table, &bufferPool_.btSize}};
    for (const auto& [wish, size] : wishes) {
        if (wish < -1 || wish > *size) return -1;
    }
    for (const auto& [wish, size] : wishes) {
        if (wish != -1) *size = wish / 32 * 32;
    }
    return 0;
}

// The split whose slowest core has the least work, with fewer cores where two are equal, and then along M.
bool MatmulApiTilingBase::split_between_cores(const int32_t (&shape)[3]) {
    const int32_t given[] = {singleCoreM, singleCoreN, singleCoreK};
    const bool is_given = singleCoreM != -1 || singleCoreN != -1 || singleCoreK != -1;
    const auto share = [&](int axis, int64_t parts) -> int64_t {
        if (is_given) return given[axis] != -1 ? given[axis] : shape[axis];
        // A core's part starts at a whole fractal, whichever way its matrix lies.
        const int64_t step = std::max<int64_t>({side, 256 / bits_of(aType_), fixed_[axis]});
        const int64_t length = std::max<int64_t>(pieces(shape[axis], parts), single_ranges_[axis].least);
        return std::min<int64_t>(whole(whole(length, step), single_ranges_[axis].multiple), shape[axis]);
    };
    std::tuple<int64_t, int64_t> best{INT64_MAX, 0};
    for (int64_t deep = 1; deep <= (enableSplitK_ ? blockDim : 1); ++deep) {
        for (int64_t down = blockDim / deep; down > 0; --down) {
            const int64_t m = share(0, down), n = share(1, blockDim / (down * deep)), k = share(2, deep);
            const int64_t cores = pieces(shape[0], m) * pieces(shape[1], n) * pieces(shape[2], k);
            const std::tuple cost{(whole(m, side) * whole(n, side) + 64 * (m + n)) * k, cores};
            if (cost >= best || m > single_ranges_[0].most || n > single_ranges_[1].most || k > single_ranges_[2].most)
                continue;
            best = cost;
            result_.singleCoreM = m, result_.singleCoreN = n, result_.singleCoreK = k;
            result_.usedCoreNum = std::min<int64_t>(cores, blockDim);
        }
    }
    return std::get<0>(best) != INT64_MAX;
}

// The largest tiles up to the manual's advice of 128 by 256 that fit, and two of each where there is room.
bool MatmulApiTilingBase::choose_tiles() {
    auto& t = result_;
    const int64_t a = bits_of(aType_), b = bits_of(bType_), along = 256 / a;
    const bool needs_squares = a <= 8;
    const int64_t steps[] = {needs_squares && aType_.isTrans ? along : side,
                             needs_squares && !bType_.isTrans ? along : side,
                             madType_ == MatrixMadType::MXMODE   ? 64
                             : !aType_.isTrans && bType_.isTrans ? along
                                                                 : std::max(along, side)};
    const int64_t lengths[] = {t.singleCoreM, t.singleCoreN, t.singleCoreK}, advised[] = {128, 256, 8 * along / 2};
    int64_t tile[3], smallest[3];
    for (int axis = 0; axis < 3; ++axis) {
        const Range range = base_ranges_[axis];
        smallest[axis] = range.least == range.most ? range.least : whole(range.least, steps[axis]);
        tile[axis] =
            std::max(smallest[axis], std::min({whole(lengths[axis], steps[axis]), whole(advised[axis], steps[axis]),
                                               range.most / steps[axis] * steps[axis]}));
    }
    int64_t &m = tile[0], &n = tile[1], &k = tile[2];
    const auto of_a = [&] {
        return aType_.pos == TPosition::TSCM ? 0 : whole(m, steps[0]) * whole(k, steps[2]) * a / 8;
    };
    const auto of_b = [&] {
        return bType_.pos == TPosition::TSCM ? 0 : whole(n, steps[1]) * whole(k, steps[2]) * b / 8;
    };
    const auto beside = [&] {
        return n * ((isBias ? bits_of(biasType_) / 8 : 0) + (deqType == DequantType::TENSOR ? 8 : 0));
    };
    const auto shrink = [&](std::initializer_list<int> axes) {
        int longest = -1;
        for (const int axis : axes) {
            if (tile[axis] - steps[axis] >= smallest[axis] && (longest < 0 || tile[axis] > tile[longest]))
                longest = axis;
        }
        return longest >= 0 && (tile[longest] -= steps[longest]);
    };
    // Without a bias table, the bias needs no room of its own.
    while (isBias && bufferPool_.btSize > 0 && n * 4 > bufferPool_.btSize)
        if (!shrink({1})) return false;
    // A tile for the Unified Buffer must fit there too.
    const bool is_for_ub = cType_.pos >= TPosition::VECIN && cType_.pos <= TPosition::VECCALC;
    while (is_for_ub && m * n * bits_of(cType_) / 8 > bufferPool_.ubSize / 3 && shrink({0, 1})) {
    }
    while (m * n * 4 > bufferPool_.l0CSize)
        if (!shrink({0, 1})) return false;
    while (2 * std::max(m * a, n * b) * k / 8 > bufferPool_.l0ASize && shrink({2})) {
    }
    while (m * k * a / 8 > bufferPool_.l0ASize)
        if (!shrink({0})) return false;
    while (n * k * b / 8 > bufferPool_.l0BSize)
        if (!shrink({1})) return false;
    while (of_a() + of_b() + beside() > bufferPool_.l1Size)
        if (!shrink({2}) && !shrink({0, 1})) return false;

    t.baseM = baseM = m, t.baseN = baseN = n, t.baseK = baseK = k;
    t.dbL0A = 2 * m * k * a / 8 <= bufferPool_.l0ASize ? 2 : 1;
    t.dbL0B = 2 * n * k * b / 8 <= bufferPool_.l0BSize ? 2 : 1;
    t.dbL0C = t.stepM = t.stepN = 1;
    const int64_t room = (bufferPool_.l1Size - beside()) / std::max<int64_t>(of_a() + of_b(), 1),
                  slices = pieces(t.singleCoreK, k);
    t.stepKa = t.stepKb = std::clamp<int64_t>(room / 2, 1, slices);
    t.depthA1 = t.depthB1 = t.stepKa * (room >= 2 * t.stepKa ? 2 : 1);
    t.shareL1Size = (of_a() + of_b()) * t.depthA1 + beside();
    t.shareL0CSize = m * n * 4;
    return true;
}

int64_t MatmulApiTilingBase::GetTiling(AscendC::tiling::TCubeTiling& tiling) {
    if (opkit::host::canns_matmul_tiling) {
        if (opkit::host::canns_matmul_tiling(*this, tiling) != 0) return -1;
        result_ = tiling, baseM = tiling.baseM, baseN = tiling.baseN, baseK = tiling.baseK;
        return 0;
    }
    const int32_t shape[] = {singleM != -1 ? singleM : orgM, singleN != -1 ? singleN : orgN,
                             singleK != -1 ? singleK : orgKa};
    if (*std::min_element(shape, shape + 3) <= 0 || blockDim <= 0 || bits_of(aType_) == 0 || bits_of(bType_) == 0)
        return -1;
    if (!split_between_cores(shape) || !choose_tiles()) return -1;
    auto& t = result_;
    t.M = orgM, t.N = orgN, t.Ka = orgKa, t.Kb = orgKb;
    t.isBias = isBias;
    t.iterateOrder = traverse_ == MatrixTraverse::FIRSTN;
    t.batchM = t.batchN = t.singleBatchM = t.singleBatchN = 1;
    t.mxTypePara = madType_ == MatrixMadType::MXMODE ? 0x01010101 : 0;
    tiling = t;
    opkit::host::uses_own_matmul_tiling = true;
    return 0;
}

int64_t MatmulApiTilingBase::GetTiling(optiling::TCubeTiling& tiling) {
    AscendC::tiling::TCubeTiling plain;
    if (GetTiling(plain) != 0) return -1;
#define OPKIT_COPY(type, name) tiling.set_##name(plain.name);
    OPKIT_CUBE_FIELDS(OPKIT_COPY)
#undef OPKIT_COPY
    return 0;
}

int32_t MultiCoreMatmulTiling::SetSingleShape(int32_t m, int32_t n, int32_t k) {
    if (m > 0) singleCoreM = m;
    if (n > 0) singleCoreN = n;
    if (k > 0) singleCoreK = k;
    return 0;
}

int32_t MultiCoreMatmulTiling::SetAlignSplit(int32_t m, int32_t n, int32_t k) {
    const int32_t multiples[] = {m, n, k};
    for (int axis = 0; axis < 3; ++axis) {
        if (multiples[axis] > 0) single_ranges_[axis].multiple = multiples[axis];
    }
    return 0;
}

int32_t MultiCoreMatmulTiling::GetCoreNum(int32_t& cores, int32_t& down, int32_t& across) {
    if (result_.singleCoreM == 0) return -1;
    cores = result_.usedCoreNum;
    down = pieces(singleM != -1 ? singleM : orgM, result_.singleCoreM);
    across = pieces(singleN != -1 ? singleN : orgN, result_.singleCoreN);
    return 0;
}

}  // namespace matmul_tiling

static int32_t raise_to(matmul_tiling::SysTilingTempBufSize& sizes, int32_t l1, int32_t l0_c, int32_t ub) {
    sizes = {std::max(sizes.ubSize, ub), std::max(sizes.l1Size, l1), std::max(sizes.l0cSize, l0_c)};
    return 0;
}

#define OPKIT_DEFINE(name)                                                                                 \
    int32_t name(optiling::TCubeTiling& t, matmul_tiling::SysTilingTempBufSize& sizes) {                   \
        return raise_to(sizes, t.get_shareL1Size(), t.get_shareL0CSize(),                                  \
                        std::max(t.get_shareUbSize(), 2 * t.get_transLength()));                           \
    }                                                                                                      \
    int32_t name##V2(AscendC::tiling::TCubeTiling& t, matmul_tiling::SysTilingTempBufSize& sizes) {        \
        return raise_to(sizes, t.shareL1Size, t.shareL0CSize, std::max(t.shareUbSize, 2 * t.transLength)); \
    }
OPKIT_MATMUL_SIZES(OPKIT_DEFINE)
