// Template tiling keys on the host: the arguments are packed from bit 0 up, in declaration order.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "opkit/glue/template_constants.h"

namespace opkit::host {

struct TemplateParameter {
    const char* name;
    uint32_t bits;
    bool stores_position;
    std::vector<uint64_t> declared;
};

uint64_t encode_tiling_key(const std::vector<TemplateParameter>& parameters, std::initializer_list<uint64_t> arguments,
                           const char* file, int line);

}  // namespace opkit::host

#define ASCENDC_TPL_UINT_DECL(name, bits, ...) \
    ::opkit::host::TemplateParameter {         \
#name, bits, true, { __VA_ARGS__ }     \
    }
#define ASCENDC_TPL_BOOL_DECL(name, ...) \
    ::opkit::host::TemplateParameter {   \
#name, 1, false, { __VA_ARGS__ } \
    }
#define ASCENDC_TPL_DTYPE_DECL(name, ...) \
    ::opkit::host::TemplateParameter {    \
#name, 8, false, { __VA_ARGS__ }  \
    }
#define ASCENDC_TPL_DATATYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_FORMAT_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_KERNEL_TYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_ARGS_DECL(op, ...) \
    static const std::vector<::opkit::host::TemplateParameter> opkit_template_parameters { __VA_ARGS__ }
#define ASCENDC_TPL_SEL(...)

#define GET_TPL_TILING_KEY(...) \
    ::opkit::host::encode_tiling_key(opkit_template_parameters, {__VA_ARGS__}, __FILE__, __LINE__)
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
