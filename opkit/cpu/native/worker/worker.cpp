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

namespace opkit::worker {
namespace {

int replyFile;
int arenaSocket;
char libraryPath[4096];

[[noreturn]] void Fail(const char* message) {
    Record("failure").Text("message", message);
    _exit(1);
}

void Read(void* data, size_t bytes) {
    if (bytes > 0 && fread(data, bytes, 1, stdin) != 1) {
        Fail("the request is cut short");
    }
}

enum class Message : int64_t { Fetch, Return };

struct Tensor {
    int64_t number;
    uint8_t* data;
    uint64_t bytes;
};
std::vector<Tensor> toReturn;

template <typename Move>
void Transfer(Move move, void* data, uint64_t bytes) {
    for (uint64_t done = 0; done < bytes;) {
        const ssize_t moved = move(arenaSocket, static_cast<char*>(data) + done, bytes - done);
        if (moved <= 0) {
            Fail("the caller has gone");
        }
        done += moved;
    }
}

void Announce(Message message, int64_t number) {
    int64_t words[] = {static_cast<int64_t>(message), number};
    Transfer(write, words, sizeof words);
}

void Fetch(const Tensor& tensor) {
    Announce(Message::Fetch, tensor.number);
    struct {
        int64_t hasContent, isWantedBack;
    } answer;
    Transfer(read, &answer, sizeof answer);
    Transfer(read, tensor.data, answer.hasContent != 0 ? tensor.bytes : 0);
    if (answer.isWantedBack != 0) {
        toReturn.push_back(tensor);
    }
}

// Sends the stack's addresses within the user's library, which Python turns into source lines.
void ReportStop(int signal, const void* faultingInstruction) {
    constexpr int kMaxFrames = 64;
    void* frames[kMaxFrames];
    int64_t offsets[kMaxFrames];
    size_t found = 0;
    const int depth = backtrace(frames, kMaxFrames);
    for (int index = 0; index < depth; ++index) {
        Dl_info info;
        if (dladdr(frames[index], &info) != 0 && strcmp(libraryPath, info.dli_fname) == 0) {
            const bool isReturnAddress = frames[index] != faultingInstruction;
            offsets[found++] = static_cast<char*>(frames[index]) - static_cast<char*>(info.dli_fbase) - isReturnAddress;
        }
    }
    const Position last = CurrentPosition();
    Record("stop").Int("signal", signal).Ints("frames", offsets, found).Text("file", last.file)
        .Int("line", last.line).Int("block", last.block);
}

void OnSignal(int signal, siginfo_t*, void* context) {
    [[maybe_unused]] const mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
#if defined(__x86_64__)
    ReportStop(signal, reinterpret_cast<void*>(machine.gregs[REG_RIP]));
#elif defined(__aarch64__)
    ReportStop(signal, reinterpret_cast<void*>(machine.pc));
#else
    ReportStop(signal, nullptr);
#endif
    _exit(1);
}

void CatchSignals() {
    void* frame;
    backtrace(&frame, 1);  // The first call loads the unwinder, which a handler must not do.
    static char spareStack[256 * 1024];
    const stack_t stack = {spareStack, 0, sizeof spareStack};
    sigaltstack(&stack, nullptr);
    struct sigaction action = {};
    action.sa_sigaction = OnSignal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    for (int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGPROF}) {
        sigaction(signal, &action, nullptr);
    }
}

}  // namespace

int64_t ReadInt() {
    int64_t value;
    Read(&value, sizeof value);
    return value;
}

std::string ReadBytes() {
    std::string bytes(ReadInt(), '\0');
    Read(bytes.data(), bytes.size());
    return bytes;
}

std::vector<int64_t> ReadInts() {
    std::vector<int64_t> values(ReadInt());
    Read(values.data(), values.size() * sizeof(int64_t));
    return values;
}

void* LoadLibrary() {
    ReadBytes().copy(libraryPath, sizeof libraryPath - 1);
    void* library = dlopen(libraryPath, RTLD_LAZY);
    if (library == nullptr) {
        Fail(dlerror());
    }
    return library;
}

uint8_t* Map(int64_t number, uint64_t bytes) {
    constexpr uint64_t kGap = 64 << 20;
    void* zone = mmap(nullptr, bytes + 2 * kGap, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    uint8_t* data = static_cast<uint8_t*>(zone) + kGap;
    if (zone == MAP_FAILED || mprotect(data, bytes + kSlack, PROT_READ | PROT_WRITE) != 0) {
        Fail(("no memory for " + std::to_string(bytes) + " bytes").c_str());
    }
    if (number >= 0) {
        madvise(data, bytes, MADV_HUGEPAGE);
        Fetch({number, data, bytes});
    }
    return data;
}

Record::Record(const char* kind) { Put("{\"kind\":\"%s\"", kind); }

Record::~Record() {
    Put("}\n");
    Flush();
}

Record& Record::Text(const char* name, const char* value) {
    Put(",\"%s\":\"", name);
    for (const char* next = value == nullptr ? "" : value; *next != '\0'; ++next) {
        const unsigned char byte = *next;
        Put(byte < ' ' || byte == '"' || byte == '\\' ? "\\u%04x" : "%c", byte);
    }
    Put("\"");
    return *this;
}

Record& Record::Int(const char* name, int64_t value) {
    Put(",\"%s\":%ld", name, value);
    return *this;
}

Record& Record::Ints(const char* name, const int64_t* values, size_t count) {
    Put(",\"%s\":[", name);
    for (size_t index = 0; index < count; ++index) {
        Put(index == 0 ? "%ld" : ",%ld", values[index]);
    }
    Put("]");
    return *this;
}

Record& Record::Hex(const char* name, const void* data, size_t bytes) {
    Put(",\"%s\":\"", name);
    for (size_t index = 0; index < bytes; ++index) {
        Put("%02x", static_cast<const uint8_t*>(data)[index]);
    }
    Put("\"");
    return *this;
}

void Record::Put(const char* format, ...) {
    constexpr size_t kLongestPiece = 128;
    if (used_ + kLongestPiece > sizeof buffer_) {
        Flush();
    }
    va_list arguments;
    va_start(arguments, format);
    used_ += vsnprintf(buffer_ + used_, kLongestPiece, format, arguments);
    va_end(arguments);
}

void Record::Flush() {
    if (write(replyFile, buffer_, used_) < 0) {
        _exit(1);
    }
    used_ = 0;
}

void Report(const char* rule, const char* severity, const Position& position, const std::string& message,
            int64_t count) {
    Record("finding").Text("rule", rule).Text("severity", severity).Text("file", position.file)
        .Int("line", position.line).Int("block", position.block).Text("message", message.c_str()).Int("count", count);
}

}  // namespace opkit::worker

// Arguments: the paths of the request and the reply, the socket, and the most CPU time in milliseconds.
int main(int, char** arguments) {
    using namespace opkit::worker;
    replyFile = open(arguments[2], O_WRONLY | O_CREAT | O_APPEND, 0600);
    arenaSocket = atoi(arguments[3]);
    if (freopen(arguments[1], "rb", stdin) == nullptr || replyFile < 0) {
        perror("cannot open the worker's files");
        return 1;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const rlimit noCoreFiles = {0, 0};
    setrlimit(RLIMIT_CORE, &noCoreFiles);
    // What is printed goes to memory, and a printf in an endless loop must not use it up.
    const rlimit printedBytes = {64 << 20, 64 << 20};
    setrlimit(RLIMIT_FSIZE, &printedBytes);
    signal(SIGXFSZ, SIG_IGN);
    setvbuf(stdout, nullptr, _IOLBF, 0);
    CatchSignals();
    const long milliseconds = atol(arguments[4]);
    const itimerval limit = {{0, 0}, {milliseconds / 1000, milliseconds % 1000 * 1000}};
    setitimer(ITIMER_PROF, &limit, nullptr);
    Serve();
    for (const Tensor& tensor : toReturn) {
        Announce(Message::Return, tensor.number);
        Transfer(write, tensor.data, tensor.bytes);
    }
    Record("done");
    return 0;
}
