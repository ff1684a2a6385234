// The process in which users' code runs, so that a crash or a hang costs one call and no more.
//
// opkit/cpu/run/worker.py starts it with a file that holds the request, a file for the reply, which gets
// one JSON object per line, and a socket through which tensors come and go.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace opkit::worker {

// Each kind of worker defines these two.
void Serve();
struct Position {
    const char* file;
    int64_t line;
    int64_t block;  // -1 outside a kernel.
};
// The last known place in the user's code. It is called from a signal handler.
Position CurrentPosition();

int64_t ReadInt();
std::string ReadBytes();
std::vector<int64_t> ReadInts();

// Reads a path and loads that library. Functions are bound when they are first called.
void* LoadLibrary();

// A copy of the arena's tensor of this number, or zeros for -1. It has kSlack spare bytes or more
// after it, and lies far from any other. It goes back to the arena when Serve returns.
constexpr uint64_t kSlack = 1024;
uint8_t* Map(int64_t number, uint64_t bytes);

// One line of the reply, sent when it goes out of scope. It allocates nothing.
class Record {
public:
    explicit Record(const char* kind);
    Record(const Record&) = delete;
    ~Record();
    Record& Text(const char* name, const char* value);
    Record& Int(const char* name, int64_t value);
    Record& Ints(const char* name, const int64_t* values, size_t count);
    Record& Hex(const char* name, const void* data, size_t bytes);

private:
    void Put(const char* format, ...) __attribute__((format(printf, 2, 3)));
    void Flush();
    char buffer_[4096];
    size_t used_ = 0;
};

void Report(const char* rule, const char* severity, const Position& position, const std::string& message,
            int64_t count = 1);

}  // namespace opkit::worker
