// Counts what each block asks of each pipe, and the traffic of each tensor.
#include "opkit/checks/accesses.h"
#include "opkit/checks/checker.h"

namespace opkit::kernel {
namespace {

constexpr uint64_t efficient_run_bytes = 512;

class CostCounter final : public Checker {
    struct Last {
        uint64_t call = 0, bytes = 0;
    };
    PerCore<Last> last_;
    std::vector<BlockLoad> blocks_;
    std::vector<RegionTraffic> traffic_;
    Ranges<bool> read_;

    void launch_began() override {
        blocks_.assign(request->blocks, {});
        traffic_.assign(regions.size(), {});
        read_ = {};
    }

    void core_began() override { last_.begin_core(); }
    void launch_ended(Report& result) override { result.cost = {blocks_.data(), traffic_.data()}; }

    PipeLoad& load_of(Pipe pipe) {
        BlockLoad& own = blocks_[core->block];
        switch (pipe) {
            case Pipe::S: return own.scalar;
            case Pipe::MTE2: return own.copies_in;
            case Pipe::MTE3: return own.copies_out;
            case Pipe::MTE1: return own.loads;
            case Pipe::M: return own.products;
            case Pipe::Fix: return own.results;
            default: return own.vector;
        }
    }

    void touched(const Touch& touch) override {
        if (touch.spoils) return;
        PipeLoad& load = load_of(touch.call.pipe);
        Last& last = last_.own();
        if (last.call != touch.call.number) ++load.calls, last = {touch.call.number, 0};
        uint64_t bytes = 0;
        touch.footprint.for_each([&](int64_t, uint64_t run) { bytes += run; });
        if (touch.region) {
            load.bytes += bytes;
            count_traffic(touch, bytes);
        } else if (touch.call.pipe != Pipe::MTE2 && touch.call.pipe != Pipe::MTE3 && touch.call.pipe != Pipe::Fix &&
                   bytes > last.bytes) {
            load.bytes += bytes - last.bytes;
            last.bytes = bytes;
        }
    }

    void count_traffic(const Touch& touch, uint64_t bytes) {
        RegionTraffic& traffic = traffic_[touch.region->index];
        (touch.access == Access::Read ? traffic.read : traffic.written) += bytes;
        if (touch.call.pipe == Pipe::S) {
            ++traffic.scalar_accesses;
        } else {
            ++traffic.runs;
            traffic.short_runs += bytes < efficient_run_bytes;
        }
        if (touch.access != Access::Read) return;
        for_ranges(touch, [&](uintptr_t begin, uintptr_t end) {
            traffic.distinct_read += end - begin;
            read_.for_overlaps(begin, end,
                               [&](uintptr_t from, uintptr_t to, bool) { traffic.distinct_read -= to - from; });
            read_.assign(begin, end, true, 0, [](bool) { return true; });
        });
    }
};

}  // namespace

Checker& cost_checker() {
    static CostCounter checker;
    return checker;
}

}  // namespace opkit::kernel
