// The process in which users' code runs, so that a crash or a hang costs one call and no more.
//
// opkit/cpu/run/worker.py starts it with a file that holds the request, a file for the reply, which gets
// one JSON object per line, and a socket through which tensors come and go.
#pragma once

#include <dlfcn.h>

#include <cstdint>
#include <string>
#include <vector>

namespace opkit::worker {

// Each kind of worker defines these two.
void serve();

void limit_file_size(uint64_t bytes);
struct Position {
    const char* file;
    int64_t line;
    int64_t block;  // -1 outside a kernel.
};
// The last known place in the user's code. It is called from a signal handler.
Position current_position();

int64_t read_int();
std::string read_bytes();
std::vector<int64_t> read_ints();

struct Attribute {
    std::string name;
    std::string item;  // int, float, bool or str
    int64_t item_bytes;
    int64_t depth;                  // 1 for a list, and 2 for a list of lists
    std::vector<std::string> rows;  // the bytes of the items; one row unless it is a list of lists
};
Attribute read_attribute();

// Reads a path and loads that library. By default, functions are bound when they are first called.
void* load_library(int binding = RTLD_LAZY);

// A copy of the arena's tensor of this number, or zeros for -1. It has slack_bytes spare bytes or more
// after it, and lies far from any other. It goes back to the arena when serve returns.
constexpr uint64_t slack_bytes = 1024;
uint8_t* map_tensor(int64_t number, uint64_t bytes);

// Asks the caller something through the socket, and waits for the answer.
void exchange(const void* question, size_t question_bytes, void* answer, size_t answer_bytes);

// One line of the reply, sent when it goes out of scope. It allocates nothing.
class Record {
public:
    explicit Record(const char* kind);
    Record(const Record&) = delete;
    ~Record();
    Record& add_text(const char* name, const char* value);
    Record& add_int(const char* name, int64_t value);
    Record& add_ints(const char* name, const int64_t* values, size_t count);
    Record& add_hex(const char* name, const void* data, size_t bytes);

private:
    void put(const char* format, ...) __attribute__((format(printf, 2, 3)));
    void flush();
    char buffer_[4096];
    size_t used_ = 0;
};

// What else a finding can have.
struct Details {
    int64_t count = 1;
    Position other = {"", 0, -1};
    const char* other_label = "";
    const void* const* returns = nullptr;  // return addresses, the innermost first
    size_t depth = 0;
};

void report_finding(const char* rule, const char* severity, const Position& position, const std::string& message,
                    const Details& details = {});

}  // namespace opkit::worker
