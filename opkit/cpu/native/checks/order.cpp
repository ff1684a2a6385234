#include "opkit/checks/order.h"

namespace opkit::kernel {
namespace {

// By block, how far it is known to have come. It is empty until cores meet, which only a few dozen can.
using Knowledge = std::vector<Clock>;

void merge(Knowledge& into, const Knowledge& other) {
    into.resize(greatest(into.size(), other.size()));
    for (size_t block = 0; block < other.size(); ++block) into[block].merge(other[block]);
}

// The last few of a growing series. For one that is forgotten, a later one stands in, which knows more.
class Recent {
public:
    uint64_t count() const { return count_; }
    void add(Knowledge next) {
        kept_.resize(least(++count_, most));
        kept_[(count_ - 1) % most].swap(next);
    }
    // Counted from 1.
    const Knowledge& at(uint64_t number) const {
        static const Knowledge nothing;
        return number == 0 ? nothing : kept_[(greatest(number, count_ - kept_.size() + 1) - 1) % most];
    }

private:
    static constexpr uint64_t most = 16;  // a flag between cores counts to 15
    std::vector<Knowledge> kept_;
    uint64_t count_ = 0;
};

struct CoreOrder {
    PipeOrder pipes;
    uint32_t signals = 0;
};

class OrderTracker final : public Checker {
public:
    PerCore<CoreOrder> cores;

    const Knowledge& known_to(Pipe pipe) { return learned_[core->block].at(cores.own().pipes.meetings_before(pipe)); }

    void acquire(uint32_t block) {
        if (!request->runs_at_once()) return;
        const Knowledge& known = known_to(Pipe::S);
        if (block < known.size() && known[block].calls[0] == UINT64_MAX) return;
        Knowledge news = learned_[block].at(learned_[block].count());
        news.resize(greatest<size_t>(news.size(), block + 1));
        for (uint64_t& calls : news[block].calls) calls = UINT64_MAX;
        // Its own later calls are still to come.
        if (core->block < news.size()) news[core->block] = {};
        learn(Pipe::S, news);
    }

private:
    std::vector<Recent> learned_;  // by block: what it knew after each wait
    std::map<const Event*, Recent> posted_;
    // All who wait at one barrier learn the same.
    Condition last_condition_;
    Knowledge last_news_;

    void launch_began() override {
        cores.clear();
        learned_.assign(request->blocks, {});
        posted_.clear();
        last_condition_ = {};
    }

    void core_began() override { cores.begin_core(); }

    void signalled(const Call& call, const Event& event) override {
        CoreOrder& own = cores.own();
        if (event.kind != Event::Kind::BetweenCores) return own.pipes.signalled(call, event);
        const Pipe pipe = pipes_overlap() ? call.pipe : Pipe::All;
        Knowledge news = known_to(pipe);
        news.resize(greatest<size_t>(news.size(), core->block + 1));
        news[core->block] = own.pipes.completion(pipe, call.number);
        if (pipe == Pipe::All) own.pipes.learn(pipe, news[core->block]);
        posted_[&event].add(std::move(news));
        ++own.signals;
    }

    void waited(const Call& call, const Condition& condition) override {
        if (condition.count == 0) return;
        PipeOrder& pipes = cores.own().pipes;
        if (call.pipe == Pipe::All) pipes.learn(Pipe::All, pipes.completion(Pipe::All, call.number));
        if (!condition.is_between_cores()) return pipes.waited(call, *condition.events);
        if (condition.events != last_condition_.events || condition.count != last_condition_.count ||
            condition.round != last_condition_.round) {
            last_condition_ = condition;
            last_news_.clear();
            for (uint32_t i = 0; i < condition.count; ++i)
                merge(last_news_, posted_[condition.events + i].at(condition.round));
        }
        learn(architecture().regbase && pipes_overlap() ? call.pipe : Pipe::S, last_news_);
    }

    void learn(Pipe pipe, Knowledge news) {
        Recent& learned = learned_[core->block];
        // The others answer only after this core's own signals.
        Clock own = core->block < news.size() && news[core->block].calls[0] != UINT64_MAX ? news[core->block] : Clock{};
        merge(news, learned.at(learned.count()));
        learned.add(std::move(news));
        own.meetings = learned.count();
        cores.own().pipes.learn(pipe, own);
    }
};

OrderTracker tracker;

}  // namespace

Checker& order_tracker() { return tracker; }

bool pipes_overlap() { return request->ordering >= Ordering::AutoSync && architecture().pipe_rules; }
PipeOrder& pipe_order() { return tracker.cores.own().pipes; }
uint32_t signals_sent() { return tracker.cores.own().signals; }
void acquire(uint32_t block) { tracker.acquire(block); }

bool precedes(const PastAccess& earlier, const Call& call) {
    const Knowledge& known = tracker.known_to(call.pipe);
    if (earlier.block >= known.size()) return false;
    const Clock& clock = known[earlier.block];
    if (earlier.pipe != Pipe::S) return earlier.call <= clock.calls[index_of(earlier.pipe)];
    // The scalar unit has finished an access before it hands out any later call.
    for (const uint64_t finished : clock.calls) {
        if (earlier.call <= finished) return true;
    }
    return false;
}

}  // namespace opkit::kernel
