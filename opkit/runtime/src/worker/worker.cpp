#include "opkit/worker.h"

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
int tensorFile;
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

uint8_t* Map(int64_t offset, uint64_t bytes) {
    constexpr uint64_t kGap = 64 << 20;
    constexpr int kFresh = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    void* zone = mmap(nullptr, bytes + 2 * kGap, PROT_NONE, kFresh, -1, 0);
    const bool shared = offset >= 0;
    void* data = zone == MAP_FAILED ? zone
                                    : mmap(static_cast<char*>(zone) + kGap, bytes + kSlack, PROT_READ | PROT_WRITE,
                                           MAP_FIXED | (shared ? MAP_SHARED : kFresh), shared ? tensorFile : -1,
                                           shared ? offset : 0);
    if (data == MAP_FAILED) {
        Fail(("no memory for " + std::to_string(bytes) + " bytes").c_str());
    }
    return static_cast<uint8_t*>(data);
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

// Arguments: the paths of the request, the reply and the tensors, and the most CPU time in milliseconds.
int main(int, char** arguments) {
    using namespace opkit::worker;
    replyFile = open(arguments[2], O_WRONLY | O_CREAT | O_APPEND, 0600);
    tensorFile = open(arguments[3], O_RDWR);
    if (freopen(arguments[1], "rb", stdin) == nullptr || replyFile < 0 || tensorFile < 0) {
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
    Record("done");
    return 0;
}
