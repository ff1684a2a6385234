// Shapes, tensors and attributes as inference and tiling functions see them.
#pragma once

#include <initializer_list>
#include <limits>

#include "opkit/host/types.h"

namespace opkit::host {
struct Call;
}

namespace gert {

struct Shape {
    static constexpr size_t kMaxDimNum = 25;
    static constexpr int64_t kInvalidDimValue = std::numeric_limits<int64_t>::min();

    Shape() = default;
    Shape(const std::initializer_list<int64_t>& dims);
    bool operator==(const Shape& other) const;
    bool operator!=(const Shape& other) const { return !(*this == other); }
    const int64_t& operator[](size_t index) const { return dims_[index]; }
    int64_t& operator[](size_t index) { return dims_[index]; }
    int64_t GetShapeSize() const;
    size_t GetDimNum() const { return rank_; }
    bool IsScalar() const { return rank_ == 0; }
    int64_t GetDim(size_t index) const { return index < kMaxDimNum ? dims_[index] : kInvalidDimValue; }
    void SetScalar() { SetDimNum(0); }
    void SetDimNum(size_t rank);
    void SetDim(size_t index, int64_t value);
    Shape& AppendDim(int64_t value);

private:
    friend struct opkit::host::Call;
    size_t rank_ = 0;
    int64_t dims_[kMaxDimNum] = {};
    bool unset_ = false;  // Tells an output that inference forgot from a scalar.
};

struct StorageShape {
    StorageShape() = default;
    StorageShape(const std::initializer_list<int64_t>& origin, const std::initializer_list<int64_t>& storage)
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

struct Stride {
    size_t GetDimNum() const { return 0; }
    int64_t GetStride(size_t) const { return 0; }
    int64_t operator[](size_t) const { return 0; }
};

struct StorageFormat {
    ge::Format GetOriginFormat() const { return format_; }
    ge::Format GetStorageFormat() const { return format_; }

private:
    friend struct opkit::host::Call;
    ge::Format format_ = ge::FORMAT_ND;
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

class Tensor : public CompileTimeTensorDesc {
public:
    const StorageShape& GetShape() const { return shape_; }
    StorageShape& GetShape() { return shape_; }
    const Shape& GetOriginShape() const { return shape_.GetOriginShape(); }
    const Shape& GetStorageShape() const { return shape_.GetStorageShape(); }
    int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
    size_t GetSize() const { return ge::GetSizeInBytes(GetShapeSize(), GetDataType()); }
    TensorPlacement GetPlacement() const { return on_host_ ? kOnHost : kOnDeviceHbm; }
    const void* GetAddr(const char* file = __builtin_FILE(), int line = __builtin_LINE()) const;
    template <typename T> const T* GetData(const char* file = __builtin_FILE(), int line = __builtin_LINE()) const {
        return static_cast<const T*>(GetAddr(file, line));
    }

private:
    friend struct opkit::host::Call;
    StorageShape shape_;
    int64_t number_ = -1;  // In the caller's arena, from where the values come when they are first read.
    mutable const void* data_ = nullptr;
    const char* name_ = "";
    bool on_host_ = false;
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
public:
    size_t GetAttrNum() const { return values_.size(); }
    template <typename T> const T* GetAttrPointer(size_t index) const { return static_cast<const T*>(item_at(index)); }
    const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
    const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
    const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
    const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
    const Tensor* GetTensor(size_t index) const { return GetAttrPointer<Tensor>(index); }
    const TypedContinuousVector<int64_t>* GetListInt(size_t index) const {
        return GetAttrPointer<TypedContinuousVector<int64_t>>(index);
    }
    const TypedContinuousVector<float>* GetListFloat(size_t index) const {
        return GetAttrPointer<TypedContinuousVector<float>>(index);
    }
    const ContinuousVectorVector* GetListListInt(size_t index) const {
        return GetAttrPointer<ContinuousVectorVector>(index);
    }

private:
    friend struct opkit::host::Call;
    const void* item_at(size_t index) const;
    std::vector<const void*> values_;
    mutable bool read_ = false;
};

}  // namespace gert
