// The worker that runs an operator's inference and tiling. opkit/cpu/run/host.py writes its request.
#include <algorithm>
#include <exception>
#include <memory>
#include <set>
#include <utility>

#include "opkit/host/environment.h"
#include "opkit/host/runtime.h"
#include "opkit/worker/worker.h"

namespace opkit::host {

using worker::read_bytes;
using worker::read_int;
using worker::Record;

static worker::Position running = {"", 0, -1};

Place registration_place() { return {running.file, static_cast<int>(running.line)}; }

void record_error(const Place& place, const char* message) {
    Record("log").add_text("file", place.file).add_int("line", place.line).add_text("message", message);
}

void record_warning(const char* rule, const Place& place, const std::string& message) {
    worker::report_finding(rule, "warning", {place.file, place.line, -1}, message);
}

void record_size(const Dim& size, const Place& place) {
    static bool is_sent = false;
    if (size > INT32_MAX && !std::exchange(is_sent, true))
        Record("huge size").add_text("file", place.file).add_int("line", place.line);
}

// A call lasts as long as its process, so nothing that it points to is freed.
struct Call {
    gert::ComputeNodeInfo node;
    Implementation& functions;

    const bool has_generated_api = read_int(), is_deterministic = read_int();

    explicit Call(const std::string& op_type) : functions(implementation_of(op_type)) {
        node.type_ = op_type;
        read_ports(node.input_ports_, node.inputs_);
        read_ports(node.output_ports_, node.outputs_);
        node.attrs_.values_.resize(read_int());
        for (auto& value : node.attrs_.values_) {
            const auto& attribute = *new worker::Attribute(worker::read_attribute());
            value = {value_of(attribute), kind_of(attribute), attribute.name.c_str()};
        }
    }

    void read_ports(std::vector<gert::AnchorInstanceInfo>& ports, std::vector<gert::Tensor>& tensors) const {
        ports.resize(read_int());
        for (size_t port = 0; port < ports.size(); ++port) {
            const char* name = (new std::string(read_bytes()))->c_str();
            const bool on_host =
                read_int() != 0 || std::count(functions.host_inputs.begin(), functions.host_inputs.end(), port);
            ports[port].start_ = tensors.size();
            const int64_t count = read_int();
            ports[port].count_ = std::max<int64_t>(count, 0);
            if (count < 0) {
                // The loader leaves its description as it found it. Fresh memory reads as float.
                tensors.emplace_back().is_absent_ = true;
                tensors.back().dtype_ = ge::DT_FLOAT;
            }
            for (size_t position = 0; position < ports[port].count_; ++position) {
                gert::Tensor& tensor = tensors.emplace_back();
                tensor.name_ = name;
                tensor.on_host_ = on_host;
                tensor.dtype_ = static_cast<ge::DataType>(read_int());
                tensor.format_.origin_ = static_cast<ge::Format>(read_int());
                for (int64_t dim : worker::read_ints()) tensor.shape_.MutableOriginShape().AppendDim(dim);
                tensor.format_.format_ = static_cast<ge::Format>(read_int());
                for (int64_t dim : worker::read_ints()) tensor.shape_.MutableStorageShape().AppendDim(dim);
                tensor.number_ = read_int();
            }
        }
    }

    static Kind kind_of(const worker::Attribute& attribute) {
        if (attribute.item == "str") return Kind::Text;
        if (attribute.depth == 0) return attribute.item == "float" ? Kind::Real : Kind::Integer;
        if (attribute.depth > 1 || attribute.item == "bool") return Kind::List;
        return attribute.item == "float" ? Kind::RealList : Kind::IntegerList;
    }

    static const void* value_of(const worker::Attribute& attribute) {
        // Operators read a bool or a float through wider types, and on the device find zeros there.
        const auto padded = [](const std::string& row) {
            return (new std::string(row + std::string(16, '\0')))->data();
        };
        if (attribute.depth == 0) return padded(attribute.rows[0]);
        auto* rows = new gert::ContinuousVector[attribute.rows.size()];
        for (size_t row = 0; row < attribute.rows.size(); ++row) {
            rows[row].size_ = attribute.rows[row].size() / attribute.item_bytes;
            rows[row].data_ = padded(attribute.rows[row]);
        }
        if (attribute.depth == 1) return rows;
        auto* list = new gert::ContinuousVector();
        list->size_ = attribute.rows.size();
        list->data_ = rows;
        return list;
    }

    // Sends where the function was registered and what it returned. False if it is absent or failed.
    template <typename Context>
    static bool run_step(const char* step, const Callback<Context>& callback, Context& context) {
        if (callback.function == nullptr) {
            return false;
        }
        running = {callback.file, callback.line, -1};
        ge::graphStatus status = ge::GRAPH_FAILED;
        try {
            status = callback.function(&context);
        } catch (const std::exception& error) {
            record_error(registration_place(), error.what());
        }
        Record(step).add_int("status", status).add_text("file", callback.file).add_int("line", callback.line);
        return status == ge::GRAPH_SUCCESS;
    }

    void infer_data_types() {
        gert::InferDataTypeContext context(node);
        if (run_step("InferDataType", functions.infer_data_type, context)) {
            for (const gert::Tensor& output : node.outputs_) {
                Record("dtype").add_int("code", output.GetDataType());
            }
            if (node.attrs_.read_) {
                Record("attributes read");
            }
        }
    }

    void infer_shapes() {
        for (gert::Tensor& output : node.outputs_) {
            output.shape_.MutableOriginShape().unset_ = true;
        }
        gert::InferShapeContext context(node);
        if (run_step("InferShape", functions.infer_shape, context)) {
            for (const gert::Tensor& output : node.outputs_) {
                const gert::Shape& shape = output.GetOriginShape();
                Record("shape")
                    .add_int("unset", shape.unset_)
                    .add_int("given", shape.given_)
                    .add_ints("dims", shape.dims_, std::min(shape.rank_, shape.kMaxDimNum));
            }
        }
    }

    void run_tiling() {
        const bool parses = functions.tiling_parse.function != nullptr;
        void* compile_info = parses && !has_generated_api ? functions.new_compile_info() : nullptr;
        gert::TilingParseContext parse_context(node, compile_info);
        if (compile_info != nullptr && !run_step("TilingParse", functions.tiling_parse, parse_context)) {
            return;
        }
        if (!parses && !functions.is_parse_implied && !has_generated_api && functions.tiling.function != nullptr) {
            worker::report_finding("tiling-parse", "warning", {functions.tiling.file, functions.tiling.line, -1},
                                   "under a hand-written aclnn API, CANN ignores a tiling function that has no "
                                   "TilingParse; register one, even if it is empty");
        }
        auto context = std::make_unique<gert::TilingContext>(node, compile_info);
        context->is_parse_skipped_ = parses && has_generated_api;
        context->is_deterministic_ = is_deterministic;
        const bool has_tiled = run_step("tiling", functions.tiling, *context);
        if (!unknown_platform_key.empty()) {
            const std::string message = "tiling asks the platform for " + unknown_platform_key +
                                        ", which opkit does not know. A device may have it, and get another tiling";
            worker::report_finding("platform-key", "warning", {functions.tiling.file, functions.tiling.line, -1},
                                   message.c_str());
        }
        if (has_tiled) {
            const gert::TilingData& data = *context->GetRawTilingData();
            const size_t count = context->GetWorkspaceNum();
            Record("decision")
                .add_int("key", context->GetTilingKey())
                .add_int("blocks", context->GetBlockDim())
                .add_int("own_matmul_tiling", uses_own_matmul_tiling)
                .add_int("schedule_mode", context->GetScheduleMode())
                .add_ints("workspaces", reinterpret_cast<const int64_t*>(context->GetWorkspaceSizes(count)), count)
                .add_hex("data", data.GetData(), std::min(data.GetDataSize(), data.GetCapacity()));
        }
    }
};

// Nested classes come before the classes that hold them.
static void describe_class(const optiling::TilingDef& definition, std::set<std::string>& described) {
    if (!described.insert(definition.GetTilingClassName()).second) {
        return;
    }
    for (const auto& field : definition.opkit_fields()) {
        if (const optiling::TilingDef* nested = definition.opkit_nested(field)) {
            describe_class(*nested, described);
        }
    }
    Record("class").add_text("name", definition.GetTilingClassName());
    for (const auto& field : definition.opkit_fields()) {
        Record("field")
            .add_text("class", definition.GetTilingClassName())
            .add_text("name", field.name)
            .add_text("type", field.type)
            .add_int("length", field.length);
    }
}

static void describe(const std::string& op_type) {
    const Implementation& functions = implementation_of(op_type);
    Record("functions").add_int("tiling", functions.tiling.function != nullptr);
    std::set<std::string> described;
    for (const auto& [registered_as, create] : tiling_classes()) {
        const optiling::TilingDef& definition = *create();
        describe_class(definition, described);
        Record("registered").add_text("as", registered_as.c_str()).add_text("class", definition.GetTilingClassName());
    }
}

}  // namespace opkit::host

const void* gert::Tensor::GetAddr(const char* file, int line) const {
    if (!on_host_) {
        opkit::worker::report_finding("device-data-on-host", "warning", {file, line, -1},
                                      std::string("host code reads the values of ") + name_ +
                                          ", which stay on the device unless the input has ValueDepend");
    }
    if (data_ == nullptr) {
        data_ = opkit::worker::map_tensor(number_, GetSize());
    }
    return data_;
}

opkit::worker::Position opkit::worker::current_position() { return host::running; }

void opkit::worker::serve() {
    // Static initialisers of the library may already ask for these.
    for (int64_t left = read_int(); left > 0; --left) {
        const std::string key = read_bytes();
        host::platform_values[key] = read_bytes();
    }
    load_library();
    const std::string step = read_bytes();
    const std::string op_type = read_bytes();
    if (step == "describe") {
        return host::describe(op_type);
    }
    host::Call call(op_type);
    if (step == "dtypes") {
        call.infer_data_types();
    } else if (step == "shapes") {
        call.infer_shapes();
    } else {
        call.run_tiling();
    }
}
