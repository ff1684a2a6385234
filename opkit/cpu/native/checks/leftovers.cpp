// Flags that do not pair up, and modes that a kernel leaves to the next one on its core.
#include "opkit/checks/checker.h"

namespace opkit::kernel {
namespace {

class Leftovers final : public Checker {
    void signalled(const Call& call, const Event& flag) override {
        if (flag.kind != Event::Kind::Flag || flag.signals == flag.waits) return;
        report(Severity::Note, "flag-set-twice", call.site,
               "flag %s_%s with id %d is set again before it was waited for", name_of(flag.from), name_of(flag.to),
               flag.id);
    }

    void core_ended() override {
        for (const Event& flag : core->flags) {
            if (flag.signals == flag.waits) continue;
            report(Severity::Warning, "flag-left-set", flag.signalled_at,
                   "flag %s_%s with id %d is still set when the kernel ends", name_of(flag.from), name_of(flag.to),
                   flag.id);
        }
        if (core->atomic != Atomic::Off) {
            report(Severity::Warning, "atomic-left-on", core->atomic_site,
                   "atomic writes are still on when the kernel ends; the next kernel on this core inherits them");
        }
    }
};

}  // namespace

Checker& leftovers_checker() {
    static Leftovers checker;
    return checker;
}

}  // namespace opkit::kernel
