// The worker that runs an operator's inference and tiling. opkit/cpu/run/host.py writes its request.
#include <algorithm>
#include <exception>
#include <memory>
#include <set>

#include "opkit/worker/worker.h"
#include "opkit/host/runtime.h"

namespace opkit::host {

using worker::ReadBytes;
using worker::ReadInt;
using worker::Record;

static worker::Position running = {"", 0, -1};

// A call lasts as long as its process, so nothing that it points to is freed.
struct Call {
    enum class AttributeKind { Plain, List, ListOfLists };

    gert::ComputeNodeInfo node;
    Implementation& functions;

    explicit Call(const std::string& opType) : functions(ImplementationOf(opType)) {
        node.type_ = opType;
        ReadPorts(node.inputPorts_, node.inputs_);
        ReadPorts(node.outputPorts_, node.outputs_);
        node.attrs_.values_.resize(ReadInt());
        for (const void*& value : node.attrs_.values_) {
            value = ReadAttribute(static_cast<AttributeKind>(ReadInt()));
        }
    }

    void ReadPorts(std::vector<gert::AnchorInstanceInfo>& ports, std::vector<gert::Tensor>& tensors) const {
        ports.resize(ReadInt());
        for (size_t port = 0; port < ports.size(); ++port) {
            const char* name = (new std::string(ReadBytes()))->c_str();
            const bool onHost = ReadInt() != 0 || std::count(functions.hostInputs.begin(), functions.hostInputs.end(), port);
            ports[port].start_ = tensors.size();
            ports[port].count_ = ReadInt();
            for (size_t position = 0; position < ports[port].count_; ++position) {
                gert::Tensor& tensor = tensors.emplace_back();
                tensor.name_ = name;
                tensor.onHost_ = onHost;
                tensor.dtype_ = static_cast<ge::DataType>(ReadInt());
                tensor.format_.format_ = static_cast<ge::Format>(ReadInt());
                for (int64_t dim : worker::ReadInts()) {
                    tensor.shape_.MutableOriginShape().AppendDim(dim);
                }
                tensor.shape_.MutableStorageShape() = tensor.GetOriginShape();
                tensor.number_ = ReadInt();
            }
        }
    }

    static const void* ReadAttribute(AttributeKind kind) {
        if (kind == AttributeKind::Plain) {
            // Operators read a bool or a float through wider types, and on the device find zeros there.
            return (new std::string(ReadBytes() + std::string(16, '\0')))->data();
        }
        auto* list = new gert::ContinuousVector();
        list->size_ = ReadInt();
        if (kind == AttributeKind::List) {
            list->data_ = ReadAttribute(AttributeKind::Plain);
            return list;
        }
        auto* rows = new gert::ContinuousVector[list->size_];
        for (size_t row = 0; row < list->size_; ++row) {
            rows[row] = *static_cast<const gert::ContinuousVector*>(ReadAttribute(AttributeKind::List));
        }
        list->data_ = rows;
        return list;
    }

    // Sends where the function was registered and what it returned. False if it is absent or failed.
    template <typename Context>
    static bool Run(const char* step, const Callback<Context>& callback, Context& context) {
        if (callback.function == nullptr) {
            return false;
        }
        running = {callback.file, callback.line, -1};
        ge::graphStatus status = ge::GRAPH_FAILED;
        try {
            status = callback.function(&context);
        } catch (const std::exception& error) {
            Record("log").Text("file", callback.file).Int("line", callback.line).Text("message", error.what());
        }
        Record(step).Int("status", status).Text("file", callback.file).Int("line", callback.line);
        return status == ge::GRAPH_SUCCESS;
    }

    void InferDataTypes() {
        gert::InferDataTypeContext context(node);
        if (Run("InferDataType", functions.inferDataType, context)) {
            for (const gert::Tensor& output : node.outputs_) {
                Record("dtype").Int("code", output.GetDataType());
            }
            if (node.attrs_.read_) {
                Record("attributes read");
            }
        }
    }

    void InferShapes() {
        for (gert::Tensor& output : node.outputs_) {
            output.shape_.MutableOriginShape().unset_ = true;
        }
        gert::InferShapeContext context(node);
        if (Run("InferShape", functions.inferShape, context)) {
            for (const gert::Tensor& output : node.outputs_) {
                const gert::Shape& shape = output.GetOriginShape();
                Record("shape").Int("unset", shape.unset_).Ints("dims", shape.dims_, std::min(shape.rank_, shape.kMaxDimNum));
            }
        }
    }

    void Tile() {
        void* compileInfo = functions.newCompileInfo == nullptr ? nullptr : functions.newCompileInfo();
        gert::TilingParseContext parseContext(node, compileInfo);
        if (functions.tilingParse.function != nullptr && !Run("TilingParse", functions.tilingParse, parseContext)) {
            return;
        }
        auto context = std::make_unique<gert::TilingContext>(node, compileInfo);
        if (Run("tiling", functions.tiling, *context)) {
            const gert::TilingData& data = *context->GetRawTilingData();
            const size_t count = context->GetWorkspaceNum();
            Record("decision").Int("key", context->GetTilingKey()).Int("blocks", context->GetBlockDim())
                .Ints("workspaces", reinterpret_cast<const int64_t*>(context->GetWorkspaceSizes(count)), count)
                .Hex("data", data.GetData(), std::min(data.GetDataSize(), data.GetCapacity()));
        }
    }
};

// Nested classes come before the classes that hold them.
static void DescribeClass(const optiling::TilingDef& definition, std::set<std::string>& described) {
    if (!described.insert(definition.GetTilingClassName()).second) {
        return;
    }
    for (const auto& field : definition.OpkitFields()) {
        if (const optiling::TilingDef* nested = definition.OpkitNested(field)) {
            DescribeClass(*nested, described);
        }
    }
    Record("class").Text("name", definition.GetTilingClassName());
    for (const auto& field : definition.OpkitFields()) {
        Record("field").Text("class", definition.GetTilingClassName()).Text("name", field.name)
            .Text("type", field.type).Int("length", field.length);
    }
}

static void Describe(const std::string& opType) {
    const Implementation& functions = ImplementationOf(opType);
    Record("functions").Int("tiling", functions.tiling.function != nullptr);
    std::set<std::string> described;
    for (const auto& [registeredAs, create] : TilingClasses()) {
        const optiling::TilingDef& definition = *create();
        DescribeClass(definition, described);
        Record("registered").Text("as", registeredAs.c_str()).Text("class", definition.GetTilingClassName());
    }
}

}  // namespace opkit::host

opkit::worker::Position opkit::worker::CurrentPosition() { return host::running; }

void opkit::worker::Serve() {
    // Static initialisers of the library may already ask for these.
    for (int64_t left = ReadInt(); left > 0; --left) {
        const std::string key = ReadBytes();
        host::platformValues[key] = ReadBytes();
    }
    LoadLibrary();
    const std::string step = ReadBytes();
    const std::string opType = ReadBytes();
    if (step == "describe") {
        return host::Describe(opType);
    }
    host::Call call(opType);
    if (step == "dtypes") {
        call.InferDataTypes();
    } else if (step == "shapes") {
        call.InferShapes();
    } else {
        call.Tile();
    }
}
