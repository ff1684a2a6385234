#include "opkit/worker/worker.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "opkit/glue/debugger.h"

namespace opkit::worker {
namespace {

int reply_file;
int arena_socket;
char library_path[4096];

[[noreturn]] void fail(const char* message) {
    Record("failure").add_text("message", message);
    fputs(message, stderr);
    _exit(1);
}

void read_exactly(void* data, size_t bytes) {
    if (bytes > 0 && fread(data, bytes, 1, stdin) != 1) {
        fail("the request is cut short");
    }
}

enum class Message : int64_t { fetch, Return };

struct Tensor {
    int64_t number;
    uint8_t* data;
    uint64_t bytes;
};
std::vector<Tensor> to_return;

template <typename Move> void transfer(Move move, void* data, uint64_t bytes) {
    for (uint64_t done = 0; done < bytes;) {
        const ssize_t moved = move(arena_socket, static_cast<char*>(data) + done, bytes - done);
        if (moved <= 0) {
            fail("the caller has gone");
        }
        done += moved;
    }
}

void announce(Message message, int64_t number) {
    int64_t words[] = {static_cast<int64_t>(message), number};
    transfer(write, words, sizeof words);
}

void fetch(const Tensor& tensor) {
    announce(Message::fetch, tensor.number);
    struct {
        int64_t has_content, is_wanted_back;
    } answer;
    transfer(read, &answer, sizeof answer);
    transfer(read, tensor.data, answer.has_content != 0 ? tensor.bytes : 0);
    if (answer.is_wanted_back != 0) {
        to_return.push_back(tensor);
    }
}

constexpr size_t max_frames = 64;

// The addresses within the user's library, which Python turns into source lines. Returns how many there are.
size_t offsets_in_library(const void* const* frames, size_t depth, const void* faulting_instruction, int64_t* offsets) {
    size_t found = 0;
    for (size_t index = 0; index < depth && found < max_frames; ++index) {
        Dl_info info;
        if (dladdr(frames[index], &info) != 0 && strcmp(library_path, info.dli_fname) == 0) {
            const bool is_return_address = frames[index] != faulting_instruction;
            offsets[found++] =
                static_cast<const char*>(frames[index]) - static_cast<char*>(info.dli_fbase) - is_return_address;
        }
    }
    return found;
}

void report_stop(int signal, const void* faulting_instruction) {
    void* frames[max_frames];
    int64_t offsets[max_frames];
    const size_t found = offsets_in_library(frames, backtrace(frames, max_frames), faulting_instruction, offsets);
    const Position last = current_position();
    Record("stop")
        .add_int("signal", signal)
        .add_ints("frames", offsets, found)
        .add_text("file", last.file)
        .add_int("line", last.line)
        .add_int("block", last.block);
}

void on_signal(int signal, siginfo_t*, void* context) {
    [[maybe_unused]] const mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
#if defined(__x86_64__)
    report_stop(signal, reinterpret_cast<void*>(machine.gregs[REG_RIP]));
#elif defined(__aarch64__)
    report_stop(signal, reinterpret_cast<void*>(machine.pc));
#else
    report_stop(signal, nullptr);
#endif
    _exit(1);
}

void catch_signals() {
    void* frame;
    backtrace(&frame, 1);  // The first call loads the unwinder, which a handler must not do.
    static char spare_stack[256 * 1024];
    const stack_t stack = {spare_stack, 0, sizeof spare_stack};
    sigaltstack(&stack, nullptr);
    struct sigaction action = {};
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    for (int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGPROF}) {
        sigaction(signal, &action, nullptr);
    }
}

}  // namespace

int64_t read_int() {
    int64_t value;
    read_exactly(&value, sizeof value);
    return value;
}

std::string read_bytes() {
    std::string bytes(read_int(), '\0');
    read_exactly(bytes.data(), bytes.size());
    return bytes;
}

std::vector<int64_t> read_ints() {
    std::vector<int64_t> values(read_int());
    read_exactly(values.data(), values.size() * sizeof(int64_t));
    return values;
}

Attribute read_attribute() {
    Attribute attribute{read_bytes(), read_bytes(), read_int(), read_int()};
    attribute.rows.resize(read_int());
    for (std::string& row : attribute.rows) row = read_bytes();
    return attribute;
}

void* load_library(int binding) {
    read_bytes().copy(library_path, sizeof library_path - 1);
    void* library = dlopen(library_path, binding);
    if (library == nullptr) {
        fail(dlerror());
    }
    return library;
}

uint8_t* map_tensor(int64_t number, uint64_t bytes) {
    constexpr uint64_t gap = 64 << 20;
    void* zone = mmap(nullptr, bytes + 2 * gap, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    uint8_t* data = static_cast<uint8_t*>(zone) + gap;
    if (zone == MAP_FAILED || mprotect(data, bytes + slack_bytes, PROT_READ | PROT_WRITE) != 0) {
        fail(("no memory for " + std::to_string(bytes) + " bytes").c_str());
    }
    if (number >= 0) {
        madvise(data, bytes, MADV_HUGEPAGE);
        fetch({number, data, bytes});
    }
    return data;
}

void exchange(const void* question, size_t question_bytes, void* answer, size_t answer_bytes) {
    transfer(write, const_cast<void*>(question), question_bytes);
    transfer(read, answer, answer_bytes);
}

Record::Record(const char* kind) { put("{\"kind\":\"%s\"", kind); }

Record::~Record() {
    put("}\n");
    flush();
}

Record& Record::add_text(const char* name, const char* value) {
    put(",\"%s\":\"", name);
    for (const char* next = value == nullptr ? "" : value; *next != '\0'; ++next) {
        const unsigned char byte = *next;
        put(byte < ' ' || byte == '"' || byte == '\\' ? "\\u%04x" : "%c", byte);
    }
    put("\"");
    return *this;
}

Record& Record::add_int(const char* name, int64_t value) {
    put(",\"%s\":%ld", name, value);
    return *this;
}

Record& Record::add_ints(const char* name, const int64_t* values, size_t count) {
    put(",\"%s\":[", name);
    for (size_t index = 0; index < count; ++index) {
        put(index == 0 ? "%ld" : ",%ld", values[index]);
    }
    put("]");
    return *this;
}

Record& Record::add_hex(const char* name, const void* data, size_t bytes) {
    put(",\"%s\":\"", name);
    for (size_t index = 0; index < bytes; ++index) {
        put("%02x", static_cast<const uint8_t*>(data)[index]);
    }
    put("\"");
    return *this;
}

void Record::put(const char* format, ...) {
    constexpr size_t longest_piece = 128;
    if (used_ + longest_piece > sizeof buffer_) {
        flush();
    }
    va_list arguments;
    va_start(arguments, format);
    used_ += vsnprintf(buffer_ + used_, longest_piece, format, arguments);
    va_end(arguments);
}

void Record::flush() {
    if (write(reply_file, buffer_, used_) < 0) {
        _exit(1);
    }
    used_ = 0;
}

void report_finding(const char* rule, const char* severity, const Position& position, const std::string& message,
                    const Details& details) {
    // The engine has stopped for its own findings already.
    if (details.returns == nullptr && strcmp(severity, "note") != 0)
        stop_in_debugger(rule, message.c_str(), position.file, position.line);
    int64_t offsets[max_frames];
    Record("finding")
        .add_text("rule", rule)
        .add_text("severity", severity)
        .add_text("file", position.file)
        .add_int("line", position.line)
        .add_int("block", position.block)
        .add_text("message", message.c_str())
        .add_int("count", details.count)
        .add_text("other_file", details.other.file)
        .add_int("other_line", details.other.line)
        .add_text("other_label", details.other_label)
        .add_ints("frames", offsets, offsets_in_library(details.returns, details.depth, nullptr, offsets));
}

void limit_file_size(uint64_t bytes) {
    rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
    setrlimit(RLIMIT_FSIZE, &limit);
}

}  // namespace opkit::worker

// Arguments: the paths of the request and the reply, the socket, and the most CPU time in milliseconds.
int main(int, char** arguments) {
    using namespace opkit::worker;
    reply_file = open(arguments[2], O_WRONLY | O_CREAT | O_APPEND, 0600);
    arena_socket = atoi(arguments[3]);
    if (freopen(arguments[1], "rb", stdin) == nullptr || reply_file < 0) {
        perror("cannot open the worker's files");
        return 1;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const rlimit no_core_files = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core_files);
    // What is printed goes to memory, and a printf in an endless loop must not use it up.
    limit_file_size(64 << 20);
    signal(SIGXFSZ, SIG_IGN);
    setvbuf(stdout, nullptr, _IOLBF, 0);
    catch_signals();
    const long milliseconds = atol(arguments[4]);
    const itimerval limit = {{0, 0}, {milliseconds / 1000, milliseconds % 1000 * 1000}};
    setitimer(ITIMER_PROF, &limit, nullptr);
    serve();
    for (const Tensor& tensor : to_return) {
        announce(Message::Return, tensor.number);
        transfer(write, tensor.data, tensor.bytes);
    }
    Record("done");
    return 0;
}
