// The functions that operators register.
#include "opkit/host/registry.h"

#include <map>

namespace opkit::host {

Implementation& implementation_of(const std::string& op_type) {
    static std::map<std::string, Implementation> implementations;
    return implementations[op_type];
}

}  // namespace opkit::host

namespace gert {

OpImplRegisterV2::OpImplRegisterV2(const char* op_type) : target_(&opkit::host::implementation_of(op_type)) {}

OpImplRegisterV2& OpImplRegisterV2::InferShape(InferShapeKernelFunc function, const char* file, int line) {
    target_->infer_shape = {function, file, line};
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InferDataType(InferDataTypeKernelFunc function, const char* file, int line) {
    target_->infer_data_type = {function, file, line};
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InferOutDataTypeSameWithFirstInput(const char* file, int line) {
    return InferDataType([](InferDataTypeContext* context) { return context->opkit_like_first_input(); }, file, line);
}

OpImplRegisterV2& OpImplRegisterV2::Tiling(TilingKernelFunc function, size_t, const char* file, int line) {
    target_->tiling = {function, file, line};
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InputsDataDependency(Indexes inputs) {
    target_->host_inputs.insert(target_->host_inputs.end(), inputs);
    return *this;
}

}  // namespace gert
