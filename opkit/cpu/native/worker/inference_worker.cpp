// The worker that infers shapes for PyTorch. opkit/cpu/inference/asking.py writes its request, and owns the symbols.
#include <dlfcn.h>
#include <execinfo.h>
#include <unistd.h>

#include <cstring>
#include <exception>

#include "opkit/inference/infer.h"
#include "opkit/worker/worker.h"

namespace opkit::inference {
namespace {

using worker::read_int;
using worker::Record;

struct Python : Asker {
    Term apply(Step step, Term left, Term right) override {
        const int64_t question[] = {static_cast<int64_t>(step), left.number, left.symbol, right.number, right.symbol};
        Term answer;
        worker::exchange(question, sizeof question, &answer, sizeof answer);
        return answer;
    }

    // Python puts the symbol's expression there.
    std::string text_of(int64_t symbol) override { return "<size " + std::to_string(symbol) + ">"; }

    void stop(const std::string& reason) override {
        void* frames[64];
        worker::Details details;
        details.returns = frames;
        details.depth = backtrace(frames, std::size(frames));
        worker::report_finding("shape-not-derived", "error", {"", 0, -1}, reason, details);
        Record("done");
        _exit(0);
    }
};

Argument read_argument() {
    Argument argument;
    argument.tensors.resize(read_int());
    for (TensorFacts& tensor : argument.tensors) {
        tensor.dtype = read_int();
        tensor.format = read_int();
        tensor.rank = read_int();
        for (size_t axis = 0; axis < tensor.rank; ++axis) tensor.dims[axis] = {Term{read_int(), read_int()}, true};
    }
    argument.number_kind = read_int();
    argument.integers = worker::read_ints();
    const std::string reals = worker::read_bytes();
    argument.reals.resize(reals.size() / sizeof(double));
    reals.copy(reinterpret_cast<char*>(argument.reals.data()), reals.size());
    argument.row_lengths = worker::read_ints();
    argument.text = worker::read_bytes();
    return argument;
}

void answer(const Definition& definition, Arguments& arguments) {
    infer(definition, arguments);
    const size_t first = arguments.size() - definition.outputs.size();
    for (size_t index = first; index < arguments.size(); ++index) {
        for (const TensorFacts& tensor : arguments[index].tensors) {
            int64_t numbers[most_dimensions], symbols[most_dimensions];
            for (size_t axis = 0; axis < tensor.rank; ++axis) {
                numbers[axis] = tensor.dims[axis].term().number;
                symbols[axis] = tensor.dims[axis].term().symbol;
            }
            Record("tensor")
                .add_int("output", index - first)
                .add_int("dtype", tensor.dtype)
                .add_ints("numbers", numbers, tensor.rank)
                .add_ints("symbols", symbols, tensor.rank);
        }
    }
}

void send(const Refusal& refusal) {
    Record("refusal")
        .add_text("message", refusal.message.c_str())
        .add_text("file", refusal.file)
        .add_int("line", refusal.line)
        .add_int("is_of_the_call", refusal.is_of_the_call);
}

}  // namespace
}  // namespace opkit::inference

opkit::worker::Position opkit::worker::current_position() { return {"", 0, -1}; }

void opkit::worker::serve() {
    using namespace inference;
    Python python;
    asker = &python;
    void* library = load_library(RTLD_NOW);
    const auto& definition = *static_cast<const Definition*>(dlsym(library, read_bytes().c_str()));
    Arguments arguments(read_int());
    for (Argument& argument : arguments) argument = read_argument();
    try {
        // A request without arguments only shows that the library loads.
        if (!arguments.empty()) answer(definition, arguments);
    } catch (const Refusal& refusal) {
        send(refusal);
    } catch (const std::exception& error) {
        send({std::string("InferShape throws: ") + error.what()});
    }
}
