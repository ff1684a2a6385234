// LocalTensor, GlobalTensor and lists of tensors.
#pragma once

#include "opkit/language/support.h"
#include "opkit/vector/engine.h"

namespace opkit::kernel {

// The argument of operator(), which can have no second parameter for the site.
struct Index {
    uint64_t value;
    Site site;

    template <class T> Index(T index, Site where = Site::here()) : value(static_cast<uint64_t>(index)), site(where) {}
};

// `a + b` or `a < b` on whole tensors, which runs when it is assigned.
struct Formula {
    const char* symbol;
    const Operation& operation;
    const Local& a;
    const Local& b;
    Site site;
};
struct Comparison {
    AscendC::CMPMODE mode;
    const Local& a;
    const Local& b;
    Site site;
};

}  // namespace opkit::kernel

namespace AscendC {

using TTagType = int32_t;

using TBufHandle = const void*;

struct TBuffAddr {
    uint32_t dataLen = 0, bufferAddr = 0;
    uint8_t logicPos = 0;
};

template <class T> class LocalTensor {
    struct Operand {
        const opkit::kernel::Local& view;
        opkit::kernel::Site site;
        Operand(const LocalTensor& tensor, opkit::kernel::Site where = opkit::kernel::Site::here())
            : view(tensor.view), site(where) {}
    };

public:
    using PrimType = T;
    union {
        opkit::kernel::Local view;
        opkit::kernel::InnerAddress address_;
    };

    LocalTensor() : view{opkit::kernel::type_of<T>, Hardware::UB, opkit::kernel::bits_of<T>} {}
    LocalTensor(TPosition position, uint32_t address, uint32_t size) : LocalTensor() {
        opkit::kernel::view_address(view, opkit::kernel::space_of(position), address, size);
    }

    LocalTensor operator[](uint32_t offset) const {
        LocalTensor rest = *this;
        opkit::kernel::advance(rest.view, offset);
        return rest;
    }

    template <class U> LocalTensor<U> ReinterpretCast() const {
        LocalTensor<U> other;
        other.view = {
            opkit::kernel::type_of<U>, view.space, opkit::kernel::bits_of<U>, view.bytes, view.data, view.buffer};
        return other;
    }

    void SetAddr(const TBuffAddr& address) {
        view.buffer = nullptr;
        opkit::kernel::view_address(view, opkit::kernel::space_of(TPosition(address.logicPos)), address.bufferAddr,
                                    uint64_t{address.dataLen} * 8 / view.bits);
    }

    void InitBuffer(uint32_t offset, uint32_t size) { opkit::kernel::view_address(view, view.space, offset, size); }
    TBufHandle GetBufferHandle() const { return view.buffer; }

    template <class U> void SetAddrWithOffset(const LocalTensor<U>& other, uint32_t offset) {
        *this = other[offset].template ReinterpretCast<T>();
    }

    T GetValue(uint32_t index, OPKIT_SITE) const {
        const T value = *static_cast<T*>(opkit::kernel::local_element(view, index, false, site));
        if constexpr (opkit::kernel::bits_of<T> == 4) return value.storage >> index % 2 * 4;
        return value;
    }

    template <class U> void SetValue(uint32_t index, U value, OPKIT_SITE) const {
        T& element = *static_cast<T*>(opkit::kernel::local_element(view, index, true, site));
        if constexpr (opkit::kernel::bits_of<T> == 4) {
            const int shift = index % 2 * 4;
            element.storage = (element.storage & ~(0xF << shift)) | T(value).storage << shift;
        } else {
            element = static_cast<T>(value);
        }
    }

    T& operator()(opkit::kernel::Index index) const {
        return *static_cast<T*>(opkit::kernel::local_reference(view, index.value, index.site));
    }

    // A number, as on the device: what is added to it counts bytes.
    uint64_t GetPhyAddr(uint32_t offset = 0) const { return reinterpret_cast<uint64_t>((*this)[offset].view.data); }
    uint32_t GetSize() const { return uint64_t{view.bytes} * 8 / view.bits; }
    uint32_t GetLength() const { return view.bytes; }
    void SetSize(uint32_t size) { view.bytes = uint64_t{size} * view.bits / 8; }
    void SetBufferLen(uint32_t bytes) { view.bytes = bytes; }
    int32_t GetPosition() const {
        constexpr TPosition usual[] = {TPosition::GM, TPosition::VECCALC, TPosition::A1, TPosition::A2,
                                       TPosition::B2, TPosition::CO1,     TPosition::C2, TPosition::C2PIPE2GM};
        return static_cast<int32_t>(view.buffer ? view.buffer->position : usual[static_cast<int>(view.space)]);
    }
    void SetUserTag(TTagType tag) { view.buffer->tag = tag; }
    TTagType GetUserTag() const { return view.buffer->tag; }
    void SetShapeInfo(const ShapeInfo& shape) { opkit::kernel::shape_of(view.data) = shape; }
    ShapeInfo GetShapeInfo() const { return opkit::kernel::shape_of(view.data); }

#define OPKIT_FORMULA(symbol, op, set)                                                            \
    opkit::kernel::Formula operator symbol(Operand other) const {                                 \
        OPKIT_REQUIRE(operator symbol, T, set);                                                   \
        return {"operator" #symbol, opkit::kernel::operations::op, view, other.view, other.site}; \
    }
#define OPKIT_COMPARISON(symbol, mode)                               \
    opkit::kernel::Comparison operator symbol(Operand other) const { \
        OPKIT_REQUIRE(operator symbol, T, compare);                  \
        return {CMPMODE::mode, view, other.view, other.site};        \
    }
    OPKIT_FORMULA(+, Add, add)
    OPKIT_FORMULA(-, Sub, add)
    OPKIT_FORMULA(*, Mul, multiply)
    OPKIT_FORMULA(/, Div, divide)
    OPKIT_FORMULA(&, And, bitwise)
    OPKIT_FORMULA(|, Or, bitwise)
    OPKIT_COMPARISON(<, LT)
    OPKIT_COMPARISON(>, GT)
    OPKIT_COMPARISON(==, EQ)
    OPKIT_COMPARISON(<=, LE)
    OPKIT_COMPARISON(>=, GE)
    OPKIT_COMPARISON(!=, NE)
#undef OPKIT_FORMULA
#undef OPKIT_COMPARISON

    void operator=(const opkit::kernel::Formula& formula) const {
        opkit::kernel::elementwise({formula.symbol, formula.site}, formula.operation, view, {&formula.a}, {&formula.b},
                                   opkit::kernel::Extent(GetSize()));
    }

    void operator=(const opkit::kernel::Comparison& test) const {
        opkit::kernel::compare({"Compare", test.site}, &view, test.a, {&test.b}, test.mode,
                               opkit::kernel::Extent(test.a.bytes * 8 / test.a.bits));
    }
};

template <class T> class GlobalTensor {
public:
    using PrimType = T;
    opkit::kernel::Global view{opkit::kernel::type_of<T>, opkit::kernel::bits_of<T>};

    void SetGlobalBuffer(T* buffer, uint64_t size = 0) {
        view.origin = view.data = (uint8_t*)buffer;
        view.size = size;
    }

    GlobalTensor operator[](uint64_t offset) const {
        GlobalTensor rest = *this;
        rest.view.data = (uint8_t*)GetPhyAddr(offset);
        rest.view.size = view.size > offset ? view.size - offset : 0;
        return rest;
    }

    template <class U> GlobalTensor<U> ReinterpretCast() const {
        GlobalTensor<U> other;
        other.view = {opkit::kernel::type_of<U>, opkit::kernel::bits_of<U>, view.data, view.origin,
                      view.size * view.bits / opkit::kernel::bits_of<U>};
        return other;
    }

    T GetValue(uint64_t index, OPKIT_SITE) const {
        return *static_cast<T*>(opkit::kernel::global_element(view, index, opkit::kernel::GlobalRead::Cached, site));
    }

    void SetValue(uint64_t index, T value, OPKIT_SITE) {
        opkit::kernel::set_global_element(view, index, &value, opkit::kernel::ScalarWrite::Cached, site);
    }

    T& operator()(opkit::kernel::Index index) const {
        return *static_cast<T*>(opkit::kernel::global_reference(view, index.value, index.site));
    }

    const T* GetPhyAddr() const { return reinterpret_cast<const T*>(view.data); }
    T* GetPhyAddr(uint64_t offset) const {
        const uint64_t bytes = opkit::kernel::bits_of<T> == 4 ? offset / 2 : offset * sizeof(T);
        return reinterpret_cast<T*>(reinterpret_cast<uint64_t>(view.data) + bytes);
    }
    uint64_t GetSize() const { return view.size; }
    void SetShapeInfo(const ShapeInfo& shape) { opkit::kernel::shape_of(view.data) = shape; }
    ShapeInfo GetShapeInfo() const { return opkit::kernel::shape_of(view.data); }

    template <CacheRwMode = CacheRwMode::RW> void SetL2CacheHint(CacheMode) {}
};

template <class T> class TensorDesc {
    friend class ListTensorDesc;
    uint64_t rank_ = 0, index_ = 0;
    uint64_t* shape_ = nullptr;
    T* data_ = nullptr;

public:
    void SetShapeAddr(uint64_t* shape) { shape_ = shape; }
    uint64_t GetDim() const { return rank_; }
    uint64_t GetIndex() const { return index_; }
    uint64_t GetShape(uint32_t axis) const { return shape_[axis]; }
    T* GetDataPtr() const { return data_; }

    GlobalTensor<T> GetDataObj() const {
        uint64_t size = sizeof(T);  // CANN gives the size in bytes here
        for (uint64_t axis = 0; axis < rank_; ++axis) size *= shape_[axis];
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(data_, size);
        return tensor;
    }
};

class ListTensorDesc {
    const uint64_t* words_ = nullptr;

public:
    ListTensorDesc() = default;
    ListTensorDesc(void* data, uint32_t = ~0u, uint32_t = ~0u) { Init(data); }
    void Init(void* data, uint32_t = ~0u, uint32_t = ~0u) { words_ = static_cast<const uint64_t*>(data); }

    uint32_t GetSize(OPKIT_SITE) const { return opkit::kernel::list_length(words_, site); }

    template <class T> T* GetDataPtr(uint32_t index, OPKIT_SITE) const {
        return static_cast<T*>(opkit::kernel::list_data(words_, index, site));
    }

    template <class T> void GetDesc(TensorDesc<T>& desc, uint32_t index, OPKIT_SITE) const {
        desc.data_ = GetDataPtr<T>(index, site);
        desc.rank_ = opkit::kernel::list_shape(words_, index, desc.shape_, site);
        desc.index_ = index;
    }
};

}  // namespace AscendC

namespace opkit::kernel {

template <class T> AscendC::LocalTensor<T> local_at(T* address) {
    AscendC::LocalTensor<T> tensor;
    view_pointer(tensor.view, address);
    return tensor;
}

template <class T> AscendC::GlobalTensor<T> global_at(T* address) {
    AscendC::GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(address);
    return tensor;
}

}  // namespace opkit::kernel
