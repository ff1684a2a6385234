// Reads of the Unified Buffer where nothing of use was written. Kernels compute on padding all the time, so such a read
// is reported only once its value reaches an output or the scalar unit.
#include "opkit/checks/accesses.h"
#include "opkit/checks/checker.h"
#include "opkit/vector/convert.h"

namespace opkit::kernel {
namespace {

// Each byte has a mark: one of these two, or the index of an Origin.
using Mark = uint8_t;
constexpr Mark sound = 0, never_written = 1, last_mark = UINT8_MAX;

// A call that spoiled the byte, or one that first read such a byte and so passed it on.
struct Origin {
    bool is_read;
    const char* api;
    const char* operand;
    Place place;
    Mark cause;  // of a read
};

struct Run {
    uint32_t offset, bytes;
};

struct Result {
    size_t first_run, end_run;
    Type type;
    uint32_t bits, lane_bits;
    Mark mark;
};

struct Unsound {
    Mark mark;
    Type type;
    uint32_t bits;
    std::vector<Mark> lanes;  // if they go with those of the result
};

// A call's results are marked when the next begins: it may read what it overwrites, and the values tell which are
// unsound.
struct Shadow {
    std::vector<Mark> marks;
    uint64_t call = 0;
    std::vector<Run> runs;
    std::vector<Result> written;
    std::vector<Unsound> sources;
    // What the scalar unit has read. `tensor(i) = x` counts as a read too, until its write is seen.
    std::vector<std::pair<uint32_t, Mark>> scalars;
};

bool has_marks(const Mark* marks, uint64_t count) {
    return marks[0] != sound || std::memcmp(marks, marks + 1, count - 1) != 0;
}

// The poison keeps its payload through arithmetic and casts, which tells it from the NaN of 0 / 0.
bool is_nan(Type type, const uint8_t* data, bool with_payload) {
    if (!is_float(type)) return false;
    float value;
    load(type, data, &value, 1);
    return value != value && !(with_payload && (__builtin_bit_cast(uint32_t, value) & 0x3FFFFF) == 0);
}

class UnwrittenReads final : public Checker {
    PerCore<Shadow> shadows_;
    std::vector<Origin> origins_;
    Ranges<Mark> escaped_;  // in global memory, where a later write may still replace them

    void launch_began() override {
        shadows_.clear();
        origins_.assign(never_written + 1, {false, "", "", {Site("", 0), 0, {}}, sound});
        escaped_ = {};
    }

    void core_began() override { shadows_.begin_core().marks.assign(request->unit.ub_bytes, never_written); }
    void core_ended() override { report_scalars(shadows_.own()); }

    void launch_ended(Report& result) override {
        if (!result.completed) return;
        for (const GlobalRegion& region : regions) {
            const auto begin = reinterpret_cast<uintptr_t>(region.data);
            escaped_.for_overlaps(begin, begin + region.bytes,
                                  [&](uintptr_t, uintptr_t, Mark mark) { complain(mark, region.name); });
        }
    }

    void touched(const Touch& touch) override {
        Shadow& shadow = shadows_.own();
        if (touch.call.number != shadow.call) settle(shadow);
        shadow.call = touch.call.number;
        if (touch.space == Space::GM) {
            if (touch.access != Access::Read) follow_out(shadow, touch);
            return;
        }
        if (touch.space != Space::UB || touch.owner != core) return;
        if (touch.call.pipe != Pipe::S && !shadow.scalars.empty()) report_scalars(shadow);
        if (touch.access != Access::Write && touch.call.pipe != Pipe::MTE3) note_read(shadow, touch);
        if (touch.access != Access::Read) note_write(shadow, touch);
    }

    Mark add_origin(const Call& call, const char* operand, bool is_read, Mark cause) {
        for (size_t known = never_written + 1; known < origins_.size(); ++known) {
            const Origin& origin = origins_[known];
            if (origin.place.site.line == call.site.line && origin.place.site.file == call.site.file &&
                origin.operand == operand && origin.is_read == is_read && origin.cause == cause)
                return known;
        }
        // Past that many places, only the value is followed.
        if (origins_.size() > last_mark) return is_read ? sound : never_written;
        origins_.push_back({is_read, call.api, operand, place_of(call.site), cause});
        return origins_.size() - 1;
    }

    // The mark that an element passes on. A raw pointer leaves no record, so one that has lost its poison was written.
    Mark read_element(const Shadow& shadow, const Call& call, const char* operand, uint32_t offset, uint32_t bytes) {
        const Mark mark = shadow.marks[offset];
        if (mark == sound || shadow.marks[offset + bytes - 1] == sound) return sound;
        if (origins_[mark].is_read) return mark;
        return is_poison(core->ub() + offset, bytes) ? add_origin(call, operand, true, mark) : sound;
    }

    void note_read(Shadow& shadow, const Touch& touch) {
        const int64_t start = touch.data - core->ub();
        bool is_marked = false;
        touch.footprint.for_each([&](int64_t offset, uint64_t bytes) {
            is_marked |= bytes > 0 && has_marks(&shadow.marks[start + offset], bytes);
        });
        if (!is_marked) return;

        const uint32_t bits = touch.lane_bits ? touch.lane_bits : touch.tensor->bits, size = (bits + 7) / 8;
        Unsound source{sound, touch.tensor->type, bits, {}};
        touch.footprint.for_each([&](int64_t offset, uint64_t bytes) {
            for (uint64_t at = start + offset; at + size <= start + offset + bytes; at += size) {
                const Mark mark = read_element(shadow, touch.call, touch.operand, at, size);
                if (mark != sound) source.mark = mark;
                if (touch.lane_bits) source.lanes.insert(source.lanes.end(), size * 8 / bits, mark);
            }
        });
        if (source.mark == sound) return;
        if (touch.call.pipe == Pipe::S) {
            if (shadow.scalars.size() > 2) report_scalars(shadow, 2);
            shadow.scalars.emplace_back(start, source.mark);
        } else if (touch.lane_bits || shadow.sources.empty()) {
            shadow.sources.push_back(std::move(source));
        }
    }

    void note_write(Shadow& shadow, const Touch& touch) {
        const int64_t start = touch.data - core->ub();
        for (auto& [offset, mark] : shadow.scalars) {
            if (offset == start) mark = sound;
        }
        const size_t first = shadow.runs.size();
        touch.footprint.for_each([&](int64_t offset, uint64_t bytes) {
            shadow.runs.push_back({static_cast<uint32_t>(start + offset), static_cast<uint32_t>(bytes)});
        });
        const Mark mark = touch.spoils ? add_origin(touch.call, touch.operand, false, sound) : sound;
        shadow.written.push_back(
            {first, shadow.runs.size(), touch.tensor->type, touch.tensor->bits, touch.lane_bits, mark});
    }

    static void settle(Shadow& shadow) {
        for (const Result& result : shadow.written) {
            for (size_t run = result.first_run; run < result.end_run; ++run)
                std::memset(&shadow.marks[shadow.runs[run].offset], result.mark, shadow.runs[run].bytes);
            if (result.mark != sound) continue;
            for (const Unsound& source : shadow.sources) pass_on(shadow, source, result);
        }
        shadow.runs.clear();
        shadow.written.clear();
        shadow.sources.clear();
    }

    static void pass_on(Shadow& shadow, const Unsound& source, const Result& result) {
        const uint32_t bits = result.lane_bits ? result.lane_bits : result.bits, size = (bits + 7) / 8;
        uint64_t lanes = 0;
        for (size_t run = result.first_run; run < result.end_run; ++run) lanes += shadow.runs[run].bytes * 8 / bits;
        // Bits and nibbles fill whole bytes.
        const bool are_paired = result.lane_bits && round_up(lanes, 8) == round_up(source.lanes.size(), 8);
        const Type type = is_float(result.type) || bits != source.bits ? result.type : source.type;
        const bool keeps_nan = is_float(source.type) && is_float(type) && bits >= 16;
        uint64_t lane = 0;
        for (size_t index = result.first_run; index < result.end_run; ++index) {
            const Run run = shadow.runs[index];
            for (uint32_t at = run.offset; at + size <= run.offset + run.bytes; at += size, lane += size * 8 / bits) {
                const uint8_t* const value = core->ub() + at;
                Mark mark = source.mark;
                if (!are_paired) {
                    if (bits < 16 || !(is_poison(value, size) || is_nan(type, value, true))) continue;
                } else {
                    // Of several lanes in a byte, the first is unsound only if the padding has begun.
                    mark = lane < source.lanes.size() ? source.lanes[lane] : sound;
                    if (mark == sound || (keeps_nan && !is_nan(type, value, false))) continue;
                    // Integers are cleared by a product with zero, or by a mask.
                    const bool is_arithmetic = !is_float(source.type) && bits == source.bits;
                    if (is_arithmetic && value[0] == 0 && !has_marks(value, size)) continue;
                }
                std::memset(&shadow.marks[at], mark, size);
            }
        }
    }

    void follow_out(const Shadow& shadow, const Touch& touch) {
        if (touch.region->role != Role::Output && touch.region->role != Role::InOut) return;
        for_ranges(touch, [&](uintptr_t begin, uintptr_t end) {
            if (!touch.atomic && !escaped_.empty()) escaped_.erase(begin, end);
            const uint64_t start = incoming_at(touch, begin) - core->ub();
            if (start >= shadow.marks.size() || !has_marks(&shadow.marks[start], end - begin)) return;
            const uint32_t size = greatest(touch.region->element_bytes, 1u);
            for (uint64_t at = 0; at + size <= end - begin; at += size) {
                const Mark mark = read_element(shadow, touch.call, "src", start + at, size);
                if (mark != sound)
                    escaped_.assign(begin + at, begin + at + size, mark, 0,
                                    [&](Mark before) { return before == mark; });
            }
        });
    }

    // All but the last few, which may be references that are yet to be written through.
    void report_scalars(Shadow& shadow, size_t kept = 0) const {
        const auto end = shadow.scalars.end() - kept;
        for (auto read = shadow.scalars.begin(); read != end; ++read) {
            if (read->second != sound) complain(read->second, nullptr);
        }
        shadow.scalars.erase(shadow.scalars.begin(), end);
    }

    void complain(Mark mark, const char* output) const {
        const Origin &read = origins_[mark], &cause = origins_[read.cause];
        const bool is_spoiled = read.cause != never_written;
        report_at(Severity::Warning, "ub-read-unwritten", read.place, {cause.place.site, "overwritten here"},
                  "%s reads bytes of %s that %s%s%s, and their value reaches %s%s%s", read.api, read.operand,
                  is_spoiled ? cause.api : "nothing has written", is_spoiled ? " has overwritten as " : "",
                  cause.operand, output ? "'" : "", output ? output : "the scalar unit", output ? "'" : "");
    }
};

}  // namespace

Checker& unwritten_reads_checker() {
    static UnwrittenReads checker;
    return checker;
}

}  // namespace opkit::kernel
