// The contexts of tiling.
#include <cstring>

#include "opkit/host/runtime.h"
#include "opkit/worker/worker.h"

namespace gert {

static const StorageShape* shape_of(const Tensor* tensor) { return tensor == nullptr ? nullptr : &tensor->GetShape(); }

fe::PlatFormInfos* TilingParseContext::GetPlatformInfo() const { return &opkit::host::platform; }
fe::PlatFormInfos* TilingContext::GetPlatformInfo() const { return &opkit::host::platform; }
const void* TilingContext::GetCompileInfo(const char* file, int line) const {
    if (info_ == nullptr && is_parse_skipped_) {
        opkit::worker::report_finding(
            "compile-info", "note", {file, line, -1},
            "the compile info is null, as a generated aclnn API never runs TilingParse; ask GetPlatformInfo");
    }
    return info_;
}

int32_t TilingContext::GetDeterministic() const {
    opkit::worker::Record("mode read");
    return is_deterministic_;
}

const StorageShape* TilingContext::GetInputShape(size_t index) const { return shape_of(GetInputTensor(index)); }
const StorageShape* TilingContext::GetOutputShape(size_t index) const { return shape_of(Output(index)); }
const StorageShape* TilingContext::GetDynamicInputShape(size_t port, size_t position) const {
    return shape_of(GetDynamicInputTensor(port, position));
}

size_t* TilingContext::GetWorkspaceSizes(size_t count) {
    if (count > max_workspaces) {
        return nullptr;
    }
    workspace_count_ = count;
    return workspaces_;
}

void* TilingData::expand(size_t bytes) {
    if (size_ > most_bytes || bytes > most_bytes - size_) {
        return nullptr;
    }
    size_ += bytes;
    return data_ + size_ - bytes;
}

ge::graphStatus TilingData::append_bytes(const void* data, size_t bytes) {
    void* place = expand(bytes);
    if (place == nullptr) {
        return ge::GRAPH_FAILED;
    }
    memcpy(place, data, bytes);
    return ge::GRAPH_SUCCESS;
}

}  // namespace gert
