// Status codes, dtypes and formats of the graph engine.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "opkit/glue/type_ids.h"

using UINT32 = uint32_t;

namespace ge {

using char_t = char;
using float32_t = float;
using float64_t = double;
using graphStatus = uint32_t;
using Status = uint32_t;

constexpr graphStatus GRAPH_SUCCESS = 0;
constexpr graphStatus GRAPH_FAILED = 0xFFFFFFFF;
constexpr graphStatus GRAPH_PARAM_INVALID = 50331649;
constexpr graphStatus GRAPH_PARAM_OUT_OF_RANGE = 50331644;
constexpr graphStatus GRAPH_NULL_PTR = 50331538;
constexpr Status SUCCESS = 0;
constexpr Status FAILED = 0xFFFFFFFF;

constexpr int64_t UNKNOWN_DIM = -1;
constexpr int64_t UNKNOWN_DIM_NUM = -2;
constexpr int32_t kDataTypeSizeBitOffset = 1000;
extern const std::vector<int64_t> UNKNOWN_SHAPE;
extern const std::vector<int64_t> UNKNOWN_RANK;

#define OPKIT_DTYPE(name, number, bits) DT_##name = number,
enum DataType { OPKIT_DTYPES(OPKIT_DTYPE) DT_MAX };
#undef OPKIT_DTYPE

#define OPKIT_FORMAT(name) FORMAT_##name,
enum Format { OPKIT_FORMATS(OPKIT_FORMAT) FORMAT_MAX = 0xff };
#undef OPKIT_FORMAT

// Bytes; kDataTypeSizeBitOffset plus the bits for a type below one byte; -1 if it has no size.
int GetSizeByDataType(DataType dtype);
int64_t GetSizeInBytes(int64_t elements, DataType dtype);
const char* GetFormatName(Format format);
inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xff; }
inline int32_t GetSubFormat(int32_t format) { return (format >> 8) & 0xffff; }
inline bool HasSubFormat(int32_t format) { return GetSubFormat(format) > 0; }

class AscendString {
public:
    AscendString() = default;
    AscendString(const char* text) : text_(text == nullptr ? "" : text) {}
    AscendString(const char* text, size_t length) : text_(text, length) {}
    const char* GetString() const { return text_.c_str(); }
    size_t GetLength() const { return text_.size(); }
    bool operator==(const AscendString& other) const { return text_ == other.text_; }
    bool operator!=(const AscendString& other) const { return text_ != other.text_; }
    bool operator<(const AscendString& other) const { return text_ < other.text_; }

private:
    std::string text_;
};

struct TypeUtils {
    static std::string DataTypeToSerialString(DataType dtype);
    static std::string FormatToSerialString(Format format);
    static AscendString DataTypeToAscendString(DataType dtype);
    static AscendString FormatToAscendString(Format format);
    static DataType SerialStringToDataType(const std::string& name);
    static Format SerialStringToFormat(const std::string& name);
    static bool GetDataTypeLength(DataType dtype, uint32_t& length);
};

class Shape {
public:
    Shape() = default;
    explicit Shape(const std::vector<int64_t>& dims) : dims_(dims) {}
    size_t GetDimNum() const { return dims_.size(); }
    int64_t GetDim(size_t index) const { return index < dims_.size() ? dims_[index] : 0; }
    std::vector<int64_t> GetDims() const { return dims_; }
    graphStatus SetDim(size_t index, int64_t value);
    int64_t GetShapeSize() const;

private:
    std::vector<int64_t> dims_;
};

// Graph compilation hands these to support and format callbacks. No CPU run calls one, so they are
// declared for the compiler and defined nowhere.
class TensorDesc {
public:
    Shape GetShape() const;
    Shape GetOriginShape() const;
    DataType GetDataType() const;
    Format GetFormat() const;
    Format GetOriginFormat() const;
};

class Operator {
public:
    TensorDesc GetInputDesc(uint32_t index) const;
    TensorDesc GetOutputDesc(uint32_t index) const;
    TensorDesc GetInputDesc(const std::string& name) const;
    TensorDesc GetOutputDesc(const std::string& name) const;
    TensorDesc GetInputDescByName(const char* name) const;
    TensorDesc GetOutputDescByName(const char* name) const;
    TensorDesc GetDynamicInputDesc(const char* name, uint32_t index) const;
    size_t GetInputsSize() const;
    size_t GetOutputsSize() const;
    graphStatus GetName(AscendString& name) const;
    graphStatus GetOpType(AscendString& type) const;
    template <typename T> graphStatus GetAttr(const char* name, T& value) const;
};

}  // namespace ge
