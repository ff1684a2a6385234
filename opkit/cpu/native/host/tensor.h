// Shapes, tensors and attributes as inference and tiling functions see them.
#pragma once

#include <initializer_list>
#include <limits>
#include <type_traits>

#include "opkit/host/types.h"

// The place of a call, which a finding then names.
#define OPKIT_CALLER const char *file = __builtin_FILE(), int line = __builtin_LINE()

#ifdef OPKIT_SYMBOLIC_SIZES
#include "opkit/inference/size.h"
#endif

namespace opkit::host {
struct Call;

#ifdef OPKIT_SYMBOLIC_SIZES
using Dim = Size<int64_t>;
// Attributes and tensors hold plain numbers, whatever type a template was given.
template <typename T> constexpr bool is_stored = !sizes::is_size<std::remove_cv_t<T>>;
#else
using Dim = int64_t;
template <typename T> constexpr bool is_stored = true;
inline bool multiply_overflows(Dim left, Dim right, Dim* product) {
    return __builtin_mul_overflow(left, right, product);
}
#endif

// What an attribute holds, as far as reading it as another kind gives nonsense.
enum class Kind : uint8_t { Any, Integer, Real, Text, List, IntegerList, RealList };
}  // namespace opkit::host

namespace gert {

struct Shape {
    using Dim = opkit::host::Dim;
    static constexpr size_t kMaxDimNum = 25;
    static constexpr int64_t kInvalidDimValue = std::numeric_limits<int64_t>::min();

    Shape() = default;
    Shape(const std::initializer_list<Dim>& dims);
    bool operator==(const Shape& other) const;
    bool operator!=(const Shape& other) const { return !(*this == other); }
    const Dim& operator[](size_t index) const { return dims_[index]; }
    Dim& operator[](size_t index) {
        given_ |= 1u << index % 32;
        return dims_[index];
    }
    Dim GetShapeSize(OPKIT_CALLER) const;
    size_t GetDimNum() const { return rank_; }
    bool IsScalar() const { return rank_ == 0; }
    Dim GetDim(size_t index) const { return index < kMaxDimNum ? dims_[index] : Dim(kInvalidDimValue); }
    void SetScalar() { SetDimNum(0); }
    void SetDimNum(size_t rank);
    void SetDim(size_t index, Dim value);
    Shape& AppendDim(Dim value);

private:
    friend struct opkit::host::Call;
    size_t rank_ = 0;
    Dim dims_[kMaxDimNum] = {};
    uint32_t given_ = 0;  // a bit for each dimension that has been set
    bool unset_ = false;  // Tells an output that inference forgot from a scalar.
};

struct StorageShape {
    StorageShape() = default;
    StorageShape(const std::initializer_list<opkit::host::Dim>& origin,
                 const std::initializer_list<opkit::host::Dim>& storage)
        : origin_(origin), storage_(storage) {}
    const Shape& GetShape() const { return origin_; }
    const Shape& GetOriginShape() const { return origin_; }
    const Shape& GetStorageShape() const { return storage_; }
    Shape& MutableShape() { return origin_; }
    Shape& MutableOriginShape() { return origin_; }
    Shape& MutableStorageShape() { return storage_; }
    bool operator==(const StorageShape& other) const { return origin_ == other.origin_ && storage_ == other.storage_; }
    bool operator!=(const StorageShape& other) const { return !(*this == other); }

private:
    Shape origin_;
    Shape storage_;
};

class Stride {
    std::vector<int64_t> strides_ = std::vector<int64_t>(25);
    size_t count_ = 0;

public:
    Stride() = default;
    Stride(std::initializer_list<int64_t> strides) {
        for (int64_t stride : strides) AppendStride(stride);
    }
    size_t GetDimNum() const { return count_; }
    void SetDimNum(size_t count) { count_ = count; }
    int64_t GetStride(size_t axis) const { return strides_.at(axis); }
    void SetStride(size_t axis, int64_t stride) { strides_.at(axis) = stride, count_ = std::max(count_, axis + 1); }
    Stride& AppendStride(int64_t stride) { return SetStride(count_, stride), *this; }
    int64_t operator[](size_t axis) const { return strides_.at(axis); }
    int64_t& operator[](size_t axis) { return strides_.at(axis); }
};

struct StorageFormat {
    ge::Format GetOriginFormat() const { return origin_; }
    ge::Format GetStorageFormat() const { return format_; }

private:
    friend struct opkit::host::Call;
    ge::Format origin_ = ge::FORMAT_ND, format_ = ge::FORMAT_ND;
};

class CompileTimeTensorDesc {
public:
    ge::DataType GetDataType() const { return dtype_; }
    const StorageFormat& GetFormat() const { return format_; }
    ge::Format GetOriginFormat() const { return format_.GetOriginFormat(); }
    ge::Format GetStorageFormat() const { return format_.GetStorageFormat(); }
    bool IsExist() const { return true; }

private:
    friend struct opkit::host::Call;
    friend class InferDataTypeContext;
    ge::DataType dtype_ = ge::DT_UNDEFINED;
    StorageFormat format_;
};

enum TensorPlacement { kOnDeviceHbm, kOnHost, kFollowing, kOnDeviceP2p, kTensorPlacementEnd };
struct TensorPlacementUtils {
    static bool IsOnHost(TensorPlacement at) { return at == kOnHost || at == kFollowing; }
    static bool IsOnDevice(TensorPlacement at) { return at == kOnDeviceHbm || at == kOnDeviceP2p; }
};

class Tensor : public CompileTimeTensorDesc {
public:
    const StorageShape& GetShape() const { return shape_; }
    StorageShape& GetShape() { return shape_; }
    const Shape& GetOriginShape() const { return shape_.GetOriginShape(); }
    const Shape& GetStorageShape() const { return shape_.GetStorageShape(); }
    opkit::host::Dim GetShapeSize(OPKIT_CALLER) const { return GetStorageShape().GetShapeSize(file, line); }
    size_t GetSize() const { return ge::GetSizeInBytes(GetShapeSize(), GetDataType()); }
    TensorPlacement GetPlacement() const { return on_host_ ? kOnHost : kOnDeviceHbm; }
    const void* GetAddr(OPKIT_CALLER) const;
    template <typename T> const T* GetData(OPKIT_CALLER) const {
        static_assert(opkit::host::is_stored<T>);
        return static_cast<const T*>(GetAddr(file, line));
    }

private:
    friend struct opkit::host::Call;
    friend class ExtendedKernelContext;
    StorageShape shape_;
    int64_t number_ = -1;  // In the caller's arena, from where the values come when they are first read.
    mutable const void* data_ = nullptr;
    const char* name_ = "";
    bool on_host_ = false;
    bool is_absent_ = false;  // it only keeps the slot of an optional tensor
};

template <typename T> class Range {
public:
    Range(T* min = nullptr, T* max = nullptr) : min_(min), max_(max) {}
    T* GetMin() const { return min_; }
    T* GetMax() const { return max_; }
    void SetMin(T* min) { min_ = min; }
    void SetMax(T* max) { max_ = max; }

private:
    T* min_;
    T* max_;
};
using TensorRange = Range<Tensor>;

class ContinuousVector {
public:
    size_t GetSize() const { return size_; }
    size_t GetCapacity() const { return size_; }
    const void* GetData() const { return data_; }

private:
    friend struct opkit::host::Call;
    size_t size_ = 0;
    const void* data_ = nullptr;
};

template <typename T> class TypedContinuousVector : public ContinuousVector {
    static_assert(opkit::host::is_stored<T>);

public:
    const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
};

class ContinuousVectorVector {
public:
    size_t GetSize() const { return rows_.GetSize(); }
    const ContinuousVector* Get(size_t index) const { return index < GetSize() ? rows_.GetData() + index : nullptr; }

private:
    TypedContinuousVector<ContinuousVector> rows_;
};

class RuntimeAttrs {
    using Kind = opkit::host::Kind;

    template <typename T> static constexpr Kind kind_of() {
        if (std::is_same_v<T, TypedContinuousVector<int64_t>>) return Kind::IntegerList;
        if (std::is_same_v<T, TypedContinuousVector<float>>) return Kind::RealList;
        if (std::is_same_v<T, ContinuousVector> || std::is_same_v<T, ContinuousVectorVector>) return Kind::List;
        if (std::is_floating_point_v<T>) return Kind::Real;
        return std::is_integral_v<T> && !std::is_same_v<T, char> ? Kind::Integer : Kind::Any;
    }

public:
    size_t GetAttrNum() const { return values_.size(); }
    template <typename T> const T* GetAttrPointer(size_t index, OPKIT_CALLER) const {
        static_assert(opkit::host::is_stored<T>);
        return static_cast<const T*>(item_at(index, kind_of<std::remove_cv_t<T>>(), file, line));
    }
#define OPKIT_GETTER(name, T) \
    const T* name(size_t index, OPKIT_CALLER) const { return GetAttrPointer<T>(index, file, line); }
    OPKIT_GETTER(GetInt, int64_t)
    OPKIT_GETTER(GetFloat, float)
    OPKIT_GETTER(GetBool, bool)
    OPKIT_GETTER(GetTensor, Tensor)
    OPKIT_GETTER(GetListInt, TypedContinuousVector<int64_t>)
    OPKIT_GETTER(GetListFloat, TypedContinuousVector<float>)
    OPKIT_GETTER(GetListListInt, ContinuousVectorVector)
#undef OPKIT_GETTER
    const char* GetStr(size_t index, OPKIT_CALLER) const {
        return static_cast<const char*>(item_at(index, Kind::Text, file, line));
    }

private:
    friend struct opkit::host::Call;
    struct Value {
        const void* data;
        Kind kind;
        const char* name;
    };
    const void* item_at(size_t index, Kind wanted, const char* file, int line) const;
    std::vector<Value> values_;
    mutable bool read_ = false;
};

}  // namespace gert
