// Sorting pairs of a score and an index, highest score first. Equal scores keep their order.
#include <cstdlib>

#include "opkit/vector/walk.h"

namespace opkit::kernel {
namespace {

constexpr uint32_t pair_bytes = 8, index_bytes = 4, pairs_per_repeat = 32;

// A NaN ranks above every number.
bool ranks_above(float a, float b) { return a > b || (a != a && b == b); }

float score_at(Type type, const uint8_t* data) {
    float score;
    load(type, data, &score, 1);
    return score;
}

struct Ranked {
    float score;
    uint32_t position;
    uint8_t pair[pair_bytes];
};

int by_rank(const void* left, const void* right) {
    const Ranked &a = *static_cast<const Ranked*>(left), &b = *static_cast<const Ranked*>(right);
    if (ranks_above(a.score, b.score)) return -1;
    return ranks_above(b.score, a.score) || a.position > b.position ? 1 : -1;
}

}  // namespace

inline namespace sort_family {

void sort_pairs(const VectorCall& call, const Local& dst, const Local& scores, const Local& indexes, int64_t repeats,
                const Local* scratch) {
    if (is_on_cube()) return;
    if (!architecture().pair_sort) fail_unavailable(call);
    const uint32_t count = checked_repeats(call, repeats) * pairs_per_repeat, size = scores.bits / 8;
    touch(call, "the scores", scores, count * size, Access::Read);
    touch(call, "the indexes", indexes, count * index_bytes, Access::Read);
    std::vector<Ranked> items(count);
    for (uint32_t i = 0; i < count; ++i) {
        items[i] = {score_at(scores.type, scores.data + i * size), i, {}};
        std::memcpy(items[i].pair, scores.data + i * size, size);
        std::memcpy(items[i].pair + pair_bytes - index_bytes, indexes.data + i * index_bytes, index_bytes);
    }
    // Merging goes to and fro between dst and the scratch tensor.
    if (scratch && count > pairs_per_repeat) spoil(call, "scratch space", *scratch, count * pair_bytes);
    touch(call, "dst", dst, count * pair_bytes, Access::Write);
    const uint32_t run = scratch ? count : pairs_per_repeat;
    for (uint32_t first = 0; first < count; first += run) std::qsort(&items[first], run, sizeof(Ranked), by_rank);
    for (uint32_t i = 0; i < count; ++i) std::memcpy(dst.data + i * pair_bytes, items[i].pair, pair_bytes);
}

void merge_pairs(const VectorCall& call, const Local& dst, const Local* const lists[4],
                 const AscendC::MrgSort4Info& info) {
    if (is_on_cube()) return;
    uint32_t lengths[4], total = 0;
    for (int list = 0; list < 4; ++list)
        total += lengths[list] = info.validBit >> list & 1 ? info.elementLengths[list] : 0;
    require(info.validBit == 3 || info.validBit == 7 || info.validBit == 15, call,
            "validBit is %u; it must be 3, 7 or 15", info.validBit);
    for (int list = 0; list < 4; ++list) {
        require(lengths[list] <= 4095, call, "a list has %u pairs; at most 4095 are allowed", lengths[list]);
        if (overlaps(dst.data, total * pair_bytes, lists[list]->data, lengths[list] * pair_bytes))
            report(Severity::Warning, "operand-overlap", call.site, "%s: dst and a list share memory", call.api);
    }
    std::vector<uint8_t> merged;
    for (uint64_t repeat = 0; repeat < info.repeatTimes; ++repeat) {
        const uint64_t skipped = repeat * total * pair_bytes;
        for (int list = 0; list < 4; ++list) {
            touch(call, "src", *lists[list], Footprint(lengths[list] * pair_bytes).from(skipped), Access::Read,
                  pair_bytes);
            core->merged[list] = 0;
        }
        const auto head = [&](int list) { return lists[list]->data + skipped + core->merged[list] * pair_bytes; };
        for (uint32_t taken = 0; taken < total; ++taken) {
            int best = -1;
            for (int list = 0; list < 4; ++list) {
                if (core->merged[list] == lengths[list]) continue;
                if (best < 0 || ranks_above(score_at(dst.type, head(list)), score_at(dst.type, head(best))))
                    best = list;
            }
            merged.insert(merged.end(), head(best), head(best) + pair_bytes);
            if (++core->merged[best] == lengths[best] && info.ifExhaustedSuspension) break;
        }
    }
    touch(call, "dst", dst, merged.size(), Access::Write);
    if (!merged.empty()) std::memcpy(dst.data, merged.data(), merged.size());
}

uint16_t last_merged(int list) { return core->merged[list]; }

void split_pairs(const VectorCall& call, const Local& scores, const Local& indexes, const Local& pairs,
                 int64_t repeats) {
    if (is_on_cube()) return;
    const uint64_t count = static_cast<uint32_t>(repeats) * uint64_t{pairs_per_repeat}, size = scores.bits / 8;
    touch(call, "the pairs", pairs, count * pair_bytes, Access::Read);
    touch(call, "the scores", scores, count * size, Access::Write);
    touch(call, "the indexes", indexes, count * index_bytes, Access::Write);
    const std::vector<uint8_t> original(pairs.data, pairs.data + count * pair_bytes);
    for (uint64_t i = 0; i < count; ++i) {
        std::memcpy(scores.data + i * size, &original[i * pair_bytes], size);
        std::memcpy(indexes.data + i * index_bytes, &original[(i + 1) * pair_bytes - index_bytes], index_bytes);
    }
}

}  // namespace sort_family
}  // namespace opkit::kernel
