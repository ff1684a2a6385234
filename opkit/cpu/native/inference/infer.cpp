// Chooses a row, runs the operator's inference or its rules, and judges what they give.
// For a call on the CPU, opkit/call/binding.py and opkit/cpu/run/host.py decide the same things.
#include "opkit/inference/infer.h"

#include "opkit/host/environment.h"
#include "opkit/host/log.h"
#include "opkit/inference/node.h"

namespace opkit::inference {
namespace {

struct Run {
    host::Call call;
    host::Place registered{"", 0};
    const char* soc_family = "";
    Refusal logged;
    std::vector<size_t> rows;
};
thread_local Run this_thread;

std::string name_of(int dtype) { return ge::TypeUtils::DataTypeToSerialString(static_cast<ge::DataType>(dtype)); }

bool holds(int dtype, char number_kind) {
    const bool is_real =
        dtype == ge::DT_FLOAT || dtype == ge::DT_DOUBLE || dtype == ge::DT_FLOAT16 || dtype == ge::DT_BF16;
    return number_kind == 'b' || is_real || (number_kind == 'i' && dtype != ge::DT_BOOL);
}

class Inference {
public:
    Inference(const Definition& definition, Arguments& arguments)
        : definition_(definition),
          arguments_(arguments),
          outputs_(arguments.data() + definition.inputs.size() + definition.attributes.size()) {}

    size_t run() {
        find_rows();
        size_t row = run_.rows.empty() ? 0 : run_.rows[0];
        if (std::all_of(definition_.outputs.begin(), definition_.outputs.end(),
                        [](auto& port) { return port.is_passed; })) {
            return row;
        }
        const bool has_dtypes = definition_.infer_dtype != nullptr && run_.rows.size() != 1;
        for (const Port& port : definition_.outputs) {
            if (run_.rows.empty() && !has_dtypes && !port.is_passed && port.dtype_rule == nullptr) throw no_kernel();
        }
        set_outputs(row);
        if (has_dtypes) row = choose_row(row);
        if (definition_.infer_shape != nullptr) run_infer_shape(row);
        take_shapes();
        return row;
    }

private:
    template <typename Visit> void each_port(Visit visit) const {
        for (size_t index = 0; index < definition_.inputs.size(); ++index)
            visit(definition_.inputs[index], arguments_[index]);
        for (size_t index = 0; index < definition_.outputs.size(); ++index) {
            if (definition_.outputs[index].is_passed) visit(definition_.outputs[index], outputs_[index]);
        }
    }

    // Lower is better, and -1 does not fit.
    int64_t cost_of(size_t row) const {
        constexpr int64_t lossy = 1 << 20;
        int64_t cost = 0;
        bool fits = true;
        each_port([&](const Port& port, const Argument& argument) {
            const int dtype = port.dtypes[row];
            for (const TensorFacts& tensor : argument.tensors) {
                fits = fits && tensor.dtype == dtype;
                cost += port.formats[row] != tensor.format;
            }
            if (argument.number_kind != 0) {
                fits = fits &&
                       (holds(dtype, argument.number_kind) || argument.integers.size() + argument.reals.size() == 0);
                const bool is_natural = argument.number_kind == 'f' ? dtype == ge::DT_FLOAT || dtype == ge::DT_DOUBLE
                                                                    : dtype == ge::DT_INT32 || dtype == ge::DT_INT64;
                cost += is_natural ? 0 : lossy;
            }
        });
        for (const Port& port : definition_.outputs) {
            cost += port.formats[row] != ge::FORMAT_ND;
            fits = fits && (port.dtype_rule == nullptr || port.dtype_rule(arguments_, 0) == port.dtypes[row]);
        }
        return fits ? cost : -1;
    }

    void find_rows() {
        std::vector<size_t>& rows = run_.rows;
        rows.clear();
        for (size_t row = 0; row < definition_.rows; ++row) {
            if (cost_of(row) >= 0) rows.push_back(row);
        }
        if (rows.size() > 1)
            std::stable_sort(rows.begin(), rows.end(), [&](size_t a, size_t b) { return cost_of(a) < cost_of(b); });
        if (rows.empty() && !definition_.takes_other_dtypes) throw no_kernel();
    }

    Refusal no_kernel() const {
        std::string given;
        each_port([&](const Port& port, const Argument& argument) {
            for (const TensorFacts& tensor : argument.tensors) {
                given += (given.empty() ? "" : ", ") + std::string(port.name) + "=" + name_of(tensor.dtype);
            }
        });
        return {"no kernel serves " + given};
    }

    // A list of outputs is as long as the first list of inputs.
    size_t list_length() const {
        for (size_t index = 0; index < definition_.inputs.size(); ++index) {
            if (definition_.inputs[index].arity == Arity::dynamic) return arguments_[index].tensors.size();
        }
        return 1;
    }

    void set_outputs(size_t row) {
        for (size_t index = 0; index < definition_.outputs.size(); ++index) {
            const Port& port = definition_.outputs[index];
            if (port.is_passed) continue;
            outputs_[index].tensors.resize(port.arity == Arity::dynamic ? list_length() : 1);
            for (TensorFacts& tensor : outputs_[index].tensors) {
                const int64_t position = &tensor - outputs_[index].tensors.data();
                tensor.dtype = port.dtype_rule != nullptr ? port.dtype_rule(arguments_, position) : port.dtypes[row];
                tensor.format = port.formats[row];
                tensor.rank = 0;
            }
        }
    }

    template <typename Context> bool succeeds(const Function<Context>& function, size_t row) {
        run_.call.set(definition_, arguments_, row);
        run_.registered = {function.file, function.line};
        run_.soc_family = definition_.soc_family;
        run_.logged.message.clear();
        Context context(run_.call.node);
        return function.run(&context) == ge::GRAPH_SUCCESS;
    }

    // Calls `visit` with each tensor of the outputs, and with what the operator's function made of it.
    template <typename Visit> void each_result(Visit visit) {
        size_t place = 0;
        for (size_t index = 0; index < definition_.outputs.size(); ++index) {
            for (TensorFacts& tensor : outputs_[index].tensors)
                visit(definition_.outputs[index], tensor, run_.call.output(place++));
        }
    }

    // The first row that agrees with InferDataType. aclnn never calls that, so it cannot refuse a row that fits.
    size_t choose_row(size_t first) {
        if (!succeeds(*definition_.infer_dtype, first)) return run_.rows.empty() ? throw no_kernel() : first;
        if (run_.rows.empty()) {
            each_result([](const Port& port, TensorFacts& tensor, const gert::Tensor& result) {
                if (!port.is_passed && port.dtype_rule == nullptr) tensor.dtype = result.GetDataType();
            });
        }
        for (size_t row : run_.rows) {
            bool agrees = true;
            each_result([&](const Port& port, TensorFacts&, const gert::Tensor& result) {
                agrees = agrees && port.dtypes[row] == result.GetDataType();
            });
            if (agrees) return set_outputs(row), row;
        }
        return first;
    }

    void run_infer_shape(size_t row) {
        if (succeeds(*definition_.infer_shape, row)) return;
        throw run_.logged.message.empty() ? at_registration("InferShape refuses this call", true) : run_.logged;
    }

    Refusal at_registration(const std::string& message, bool is_of_the_call = false) const {
        const ShapeFunction* function = definition_.infer_shape;
        return {message, function == nullptr ? "" : function->file, function == nullptr ? 0 : function->line,
                is_of_the_call};
    }

    void take_shapes() {
        size_t place = 0;
        for (size_t index = 0; index < definition_.outputs.size(); ++index) {
            const Port& port = definition_.outputs[index];
            std::vector<TensorFacts>& tensors = outputs_[index].tensors;
            const size_t first = std::exchange(place, place + tensors.size());
            if (port.is_passed) continue;
            for (size_t position = 0; position < tensors.size(); ++position) {
                const gert::Shape* shape =
                    definition_.infer_shape ? &run_.call.output(first + position).GetOriginShape() : nullptr;
                if (!take_shape(port, position, shape, tensors[position])) tensors.clear();
            }
        }
    }

    // False for an optional output that is left out.
    bool take_shape(const Port& port, size_t position, const gert::Shape* shape, TensorFacts& tensor) const {
        if (port.shape_rule != nullptr) {
            const std::vector<Dim> dims = port.shape_rule(arguments_, position);
            if (!assign(tensor, dims.data(), dims.size()))
                throw Refusal{std::string("its rule gives ") + port.name + " a shape that no tensor can have"};
            return true;
        }
        const bool is_set = shape != nullptr && host::Call::is_set(*shape);
        for (size_t axis = 0; is_set && axis < std::min(shape->GetDimNum(), most_dimensions); ++axis) {
            if (!host::Call::is_set(*shape, axis)) {
                throw at_registration("InferShape leaves dimension " + std::to_string(axis) + " of " + port.name +
                                      " unset");
            }
        }
        if (is_set && assign(tensor, &(*shape)[0], shape->GetDimNum())) return true;
        if (port.follows >= 0 && position < arguments_[port.follows].tensors.size()) {
            const TensorFacts& followed = arguments_[port.follows].tensors[position];
            return assign(tensor, followed.dims, followed.rank);
        }
        if (is_set)
            throw at_registration(std::string("InferShape gives ") + port.name + " the shape " +
                                  Ops::Base::ToString(*shape));
        if (port.arity == Arity::optional) return false;
        throw at_registration(std::string("InferShape leaves the shape of ") + port.name + " unset");
    }

    static bool assign(TensorFacts& tensor, const Dim* dims, size_t rank) {
        if (rank > most_dimensions || std::any_of(dims, dims + rank, [](const Dim& size) { return size < 0; }))
            return false;
        std::copy_n(dims, tensor.rank = rank, tensor.dims);
        return true;
    }

    const Definition& definition_;
    Arguments& arguments_;
    Argument* const outputs_;
    Run& run_ = this_thread;
};

}  // namespace

const char* soc_family() { return this_thread.soc_family; }

uint32_t like_first_input(gert::InferDataTypeContext* context) { return context->opkit_like_first_input(); }

size_t infer(const Definition& definition, Arguments& arguments) { return Inference(definition, arguments).run(); }

}  // namespace opkit::inference

namespace opkit::host {

Place registration_place() { return inference::this_thread.registered; }

void record_error(const Place& place, const char* message) {
    inference::Refusal& first = inference::this_thread.logged;
    if (first.message.empty()) first = {message, place.file, place.line};
}

// A call on the CPU reports these.
void record_warning(const char*, const Place&, const std::string&) {}
void record_size(const Dim&, const Place&) {}

}  // namespace opkit::host
