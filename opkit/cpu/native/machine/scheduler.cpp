// Runs blocks one at a time. A block that has to wait keeps its thread, and a new thread takes over the rest.
#include <pthread.h>

#include <csetjmp>
#include <cstdlib>
#include <vector>

#include "opkit/machine/core.h"

int64_t opkit::builtins::block_idx, opkit::builtins::block_num;

namespace opkit::kernel {
namespace {

struct Waiter {
    bool (*ready)(const void*);
    const void* context;
    Call call;
    Core* core;
    pthread_cond_t resumed = PTHREAD_COND_INITIALIZER;
};

// Held by whichever thread is running a block.
pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t ended = PTHREAD_COND_INITIALIZER;
std::vector<Waiter*> waiters;
std::vector<pthread_t> threads;
Waiter* resuming;
uint32_t started;
bool finished, abandoned;
thread_local std::jmp_buf* exit_point;

void switch_to(Core* next)
{
    core = next;
    builtins::block_idx = next->block;
}

void report_deadlock()
{
    const Waiter& first = *waiters.front();
    core = first.core;
    report(Severity::Error, "sync-deadlock", first.call.site,
           "%s never returns: %zu of %u blocks are waiting and the others have finished", first.call.api,
           waiters.size(), request->blocks);
}

void end_launch(bool early)
{
    finished = true;
    abandoned = early;
    for (Waiter* waiter : waiters) pthread_cond_signal(&waiter->resumed);
    waiters.clear();
    pthread_cond_signal(&ended);
}

// Gives the turn to the block that has been ready for longest.
void resume_a_waiter()
{
    for (auto it = waiters.begin(); it != waiters.end(); ++it) {
        if (!(*it)->ready((*it)->context)) continue;
        resuming = *it;
        waiters.erase(it);
        pthread_cond_signal(&resuming->resumed);
        return;
    }
    if (!waiters.empty()) report_deadlock();
    end_launch(!waiters.empty());
}

void run_block(uint8_t* ub)
{
    Core state;
    state.block = started++;
    state.ub = ub;
    poison(ub, request->unit.ub_bytes);
    switch_to(&state);
    request->entry(request->arguments);
    check_flags_at_exit();
    if (state.atomic != Op::Copy) {
        report(Severity::Warning, "atomic-left-on", state.atomic_site,
               "atomic writes are still on when the kernel ends; the next kernel on this core inherits them");
    }
}

void* work(void*)
{
    // Room on both sides keeps a raw pointer that strays a little away from the heap's own records.
    constexpr size_t margin = 64 * 1024;
    auto* const memory =
        static_cast<uint8_t*>(std::aligned_alloc(margin, round_up(request->unit.ub_bytes, margin) + 2 * margin));
    std::jmp_buf here;
    exit_point = &here;
    pthread_mutex_lock(&turn);
    if (setjmp(here) == 0) {
        while (started < request->blocks) run_block(memory + margin);
        resume_a_waiter();
    }
    core = nullptr;
    pthread_mutex_unlock(&turn);
    std::free(memory);
    return nullptr;
}

}  // namespace

void abandon_launch()
{
    end_launch(true);
    std::longjmp(*exit_point, 1);
}

void wait_until(const Call& call, bool (*ready)(const void*), const void* context)
{
    Waiter self{ready, context, call, core};
    core->site = call.site;
    waiters.push_back(&self);
    if (started < request->blocks) {
        pthread_t thread;
        if (pthread_create(&thread, nullptr, work, nullptr) != 0) {
            stop("sync-deadlock", call.site, "%s: too many blocks are waiting at once", call.api);
        }
        threads.push_back(thread);
    } else {
        resume_a_waiter();
    }
    while (resuming != &self && !finished) pthread_cond_wait(&self.resumed, &turn);
    if (finished) std::longjmp(*exit_point, 1);
    resuming = nullptr;
    switch_to(self.core);
    ++core->epoch;
}

bool run_blocks()
{
    builtins::block_num = request->blocks;
    started = 0;
    finished = abandoned = false;
    resuming = nullptr;
    work(nullptr);

    pthread_mutex_lock(&turn);
    while (!finished) pthread_cond_wait(&ended, &turn);
    pthread_mutex_unlock(&turn);
    for (pthread_t thread : threads) pthread_join(thread, nullptr);
    threads.clear();
    return !abandoned;
}

}  // namespace opkit::kernel
