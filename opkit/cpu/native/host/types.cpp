// Sizes and names of dtypes and formats, and the 16-bit floats.
#include "opkit/host/types.h"

#include <iterator>

#include "opkit/glue/float_formats.h"
#include "opkit/host/float16.h"

namespace ge {
namespace {

struct TypeFacts {
    DataType dtype;
    const char* name;
    int bits;
};

#define OPKIT_DTYPE(name, number, bits) {DT_##name, "DT_" #name, bits},
constexpr TypeFacts type_facts[] = {OPKIT_DTYPES(OPKIT_DTYPE)};
#define OPKIT_FORMAT(name) #name,
constexpr const char* format_names[] = {OPKIT_FORMATS(OPKIT_FORMAT)};

TypeFacts facts_of(DataType dtype) {
    for (const TypeFacts& facts : type_facts) {
        if (facts.dtype == dtype) {
            return facts;
        }
    }
    return {DT_UNDEFINED, "UNDEFINED", 0};
}

}  // namespace

const std::vector<int64_t> UNKNOWN_SHAPE = {UNKNOWN_DIM};
const std::vector<int64_t> UNKNOWN_RANK = {UNKNOWN_DIM_NUM};

int GetSizeByDataType(DataType dtype) {
    const int bits = facts_of(dtype).bits;
    return bits == 0 ? -1 : bits < 8 ? kDataTypeSizeBitOffset + bits : bits / 8;
}

int64_t GetSizeInBytes(int64_t elements, DataType dtype) {
    const int bits = facts_of(dtype).bits;
    return elements < 0 || bits == 0 ? -1 : (elements * bits + 7) / 8;
}

const char* GetFormatName(Format format) {
    return format < std::size(format_names) ? format_names[format] : "RESERVED";
}

std::string TypeUtils::DataTypeToSerialString(DataType dtype) {
    return dtype == DT_BF16 ? "DT_BFLOAT16" : facts_of(dtype).name;
}
std::string TypeUtils::FormatToSerialString(Format format) { return GetFormatName(format); }
AscendString TypeUtils::DataTypeToAscendString(DataType dtype) { return DataTypeToSerialString(dtype).c_str(); }
AscendString TypeUtils::FormatToAscendString(Format format) { return GetFormatName(format); }

DataType TypeUtils::SerialStringToDataType(const std::string& name) {
    for (const TypeFacts& facts : type_facts) {
        if (name == DataTypeToSerialString(facts.dtype)) {
            return facts.dtype;
        }
    }
    return DT_UNDEFINED;
}

Format TypeUtils::SerialStringToFormat(const std::string& name) {
    for (size_t index = 0; index < std::size(format_names); ++index) {
        if (name == format_names[index]) {
            return static_cast<Format>(index);
        }
    }
    return FORMAT_RESERVED;
}

bool TypeUtils::GetDataTypeLength(DataType dtype, uint32_t& length) {
    const int size = GetSizeByDataType(dtype);
    if (size > 0) {
        length = size;
    }
    return size > 0;
}

graphStatus Shape::SetDim(size_t index, int64_t value) {
    if (index >= dims_.size()) {
        return GRAPH_FAILED;
    }
    dims_[index] = value;
    return GRAPH_SUCCESS;
}

int64_t Shape::GetShapeSize() const {
    int64_t size = dims_.empty() ? 0 : 1;
    for (int64_t dim : dims_) {
        if (dim < 0) {
            return UNKNOWN_DIM;
        }
        size *= dim;
    }
    return size;
}

}  // namespace ge

namespace Ops::Base {

using opkit::numbers::bfloat16_format;
using opkit::numbers::half_format;

uint16_t fp16_t::encode(float value) { return half_format::encode(value); }
float fp16_t::toFloat() const { return half_format::decode(val); }

bfloat16::bfloat16(float number) : value(bfloat16_format::encode(number)) {}
bfloat16::operator float() const { return bfloat16_format::decode(value); }

}  // namespace Ops::Base
