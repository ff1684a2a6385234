// Sizes and names of dtypes and formats, and the 16-bit floats.
#include "opkit/host/types.h"

#include <cmath>
#include <cstring>
#include <iterator>

#include "opkit/host/float16.h"

namespace ge {
namespace {

struct TypeFacts {
    DataType dtype;
    const char* name;
    int bits;
};

#define OPKIT_DTYPE(name, number, bits) {DT_##name, "DT_" #name, bits},
constexpr TypeFacts kTypes[] = {OPKIT_DTYPES(OPKIT_DTYPE)};
#define OPKIT_FORMAT(name) #name,
constexpr const char* kFormats[] = {OPKIT_FORMATS(OPKIT_FORMAT)};

TypeFacts FactsOf(DataType dtype) {
    for (const TypeFacts& facts : kTypes) {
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
    const int bits = FactsOf(dtype).bits;
    return bits == 0 ? -1 : bits < 8 ? kDataTypeSizeBitOffset + bits : bits / 8;
}

int64_t GetSizeInBytes(int64_t elements, DataType dtype) {
    const int bits = FactsOf(dtype).bits;
    return elements < 0 || bits == 0 ? -1 : (elements * bits + 7) / 8;
}

const char* GetFormatName(Format format) { return format < std::size(kFormats) ? kFormats[format] : "RESERVED"; }

std::string TypeUtils::DataTypeToSerialString(DataType dtype) {
    return dtype == DT_BF16 ? "DT_BFLOAT16" : FactsOf(dtype).name;
}
std::string TypeUtils::FormatToSerialString(Format format) { return GetFormatName(format); }
AscendString TypeUtils::DataTypeToAscendString(DataType dtype) { return DataTypeToSerialString(dtype).c_str(); }
AscendString TypeUtils::FormatToAscendString(Format format) { return GetFormatName(format); }

DataType TypeUtils::SerialStringToDataType(const std::string& name) {
    for (const TypeFacts& facts : kTypes) {
        if (name == DataTypeToSerialString(facts.dtype)) {
            return facts.dtype;
        }
    }
    return DT_UNDEFINED;
}

Format TypeUtils::SerialStringToFormat(const std::string& name) {
    for (size_t index = 0; index < std::size(kFormats); ++index) {
        if (name == kFormats[index]) {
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

constexpr uint16_t kSign = 0x8000;
constexpr uint16_t kHalfInfinity = 0x7C00;

uint16_t fp16_t::Encode(float value) {
    const uint16_t sign = std::signbit(value) ? kSign : 0;
    const float magnitude = std::fabs(value);
    if (!(magnitude < 65520.0F)) {
        return sign | kHalfInfinity | (std::isnan(value) ? 0x200 : 0);
    }
    // A mantissa that rounds up to 2048 carries into the exponent by itself.
    const int exponent = std::max(std::ilogb(magnitude), -14);
    return sign | (((exponent + 14) << 10) + std::lrint(std::ldexp(magnitude, 10 - exponent)));
}

float fp16_t::toFloat() const {
    const int exponent = (val & kHalfInfinity) >> 10;
    const int mantissa = val & 0x3FF;
    const float magnitude = exponent == 31  ? (mantissa == 0 ? INFINITY : NAN)
                            : exponent == 0 ? std::ldexp(mantissa, -24)
                                            : std::ldexp(mantissa + 1024, exponent - 25);
    return (val & kSign) != 0 ? -magnitude : magnitude;
}

bfloat16::bfloat16(float number) {
    uint32_t bits;
    memcpy(&bits, &number, sizeof bits);
    value = std::isnan(number) ? 0x7FC0 : (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16;
}

bfloat16::operator float() const {
    const uint32_t bits = uint32_t{value} << 16;
    float number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

}  // namespace Ops::Base
