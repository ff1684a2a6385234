// The work that a vector core has asked of its cube core. It is done in order, and only once something waits for it.
#pragma once

#include <functional>

#include "opkit/matmul/tiles.h"

namespace opkit::kernel {
inline namespace matmul_family {

struct Job {
    uint32_t object;
    Completion completion;
    const char* api;
    Site site;
    std::function<void()> run;
    // What it writes to global memory, if that is a matrix of rows.
    const uint8_t* result = nullptr;
    uint64_t rows = 0, pitch = 0, row_bytes = 0;
};

// What a Matmul object is in the middle of.
struct Progression {
    std::unique_ptr<Product> product;
    int64_t computed = 0, taken = 0;
    bool is_asynchronous = false, adds = false;
    std::vector<uint8_t> sums;
    uint32_t unclaimed = 0;  // jobs that are done, and that no wait has taken yet
};

Progression& progression_of(const MatmulSetup& setup);
uint32_t add_object();
uint32_t add_client(const MatmulCallbacks& callbacks);

void post(Job job);
// Does all the jobs that are waiting.
void finish_jobs();
// Until the first job of the object that signals its end. False if there is none.
bool finish_one(const MatmulSetup& setup);
// A message to the cube core follows the copies out that came before it.
void send_message(const Call& api);
void await_answer(const Call& api);
// Both vector cores of the group. A lone one goes on.
void meet_other_vector(const Call& api);

}  // namespace matmul_family
}  // namespace opkit::kernel
