// Tiling data declared with BEGIN_TILING_DATA_DEF. Each class records its fields, and the build
// writes the kernel's struct from that record.
#pragma once

#include <cstring>
#include <memory>
#include <type_traits>

#include "opkit/host/registry.h"

namespace optiling {

class TilingDef {
public:
    struct Field {
        const char* name;
        const char* type;
        size_t offset;
        size_t bytes;
        size_t length;        // Of an array; otherwise 0.
        ptrdiff_t nested_at;  // From this object to a nested class; otherwise 0.
    };

    size_t GetDataSize() const { return (end_ + largest_alignment - 1) / largest_alignment * largest_alignment; }
    void SaveToBuffer(void* buffer, size_t capacity);
    void SetDataPtr(void* buffer);
    const char* GetTilingClassName() const { return name_; }
    const std::vector<Field>& opkit_fields() const { return fields_; }
    const TilingDef* opkit_nested(const Field& field) const;

protected:
    explicit TilingDef(const char* name);
    TilingDef(const TilingDef& other);
    TilingDef& operator=(const TilingDef& other);
    ~TilingDef();
    size_t opkit_add(const char* name, const char* type, size_t element_bytes, size_t length);
    size_t opkit_nest(const char* name, const TilingDef& nested);
    void opkit_allocate();
    uint8_t* opkit_at(size_t offset) const { return data_ + offset; }

private:
    static constexpr size_t largest_alignment = 8;
    const char* name_;
    std::vector<Field> fields_;
    size_t end_ = 0;
    // As in CANN, a copy sets its fields in the original's buffer, and a nested class in that of the outer one.
    std::shared_ptr<uint8_t[]> own_;
    uint8_t* data_ = nullptr;
    bool is_external_ = false;
    // Tilings subtract the size of their class from the UB, so it and each field are padded to CANN's.
    [[maybe_unused]] uint8_t padding_[151] = {};
};

}  // namespace optiling

static_assert(sizeof(optiling::TilingDef) == 216);

namespace opkit::host {
using TilingFactory = const optiling::TilingDef* (*)();
int register_tiling_class(const char* registered_as, TilingFactory create);
}  // namespace opkit::host

#define BEGIN_TILING_DATA_DEF(name)                     \
    class name : public ::optiling::TilingDef {         \
    public:                                             \
        name() : TilingDef(#name) { opkit_allocate(); } \
        explicit name(void* buffer) : name() {          \
            if (buffer != nullptr) SetDataPtr(buffer);  \
        }

#define TILING_DATA_FIELD_DEF(type, name)                                                                   \
    void set_##name(type value) { *reinterpret_cast<type*>(opkit_at(name##_at_)) = name##_value_ = value; } \
    type get_##name() const { return name##_value_; }                                                       \
    type name##_value_{};                                                                                   \
    size_t name##_at_ = opkit_add(#name, #type, sizeof(type), 0), name##_padding_[2] = {};

#define TILING_DATA_FIELD_DEF_ARR(type, length, name)                                                    \
    void set_##name(const type* values) { std::memmove(get_##name(), values, (length) * sizeof(type)); } \
    type* get_##name() const { return reinterpret_cast<type*>(opkit_at(name##_at_)); }                   \
    size_t name##_at_ = opkit_add(#name, #type, sizeof(type), (length)), name##_padding_[3] = {};

#define TILING_DATA_FIELD_DEF_STRUCT(type, name) \
    type name;                                   \
    size_t name##_at_ = opkit_nest(#name, name), name##_padding_[2] = {};

#define END_TILING_DATA_DEF \
    }                       \
    ;

#define REGISTER_TILING_DATA_CLASS(registered_as, name)                                                              \
    [[maybe_unused]] static const int OPKIT_JOIN(opkit_tiling_, __COUNTER__) = ::opkit::host::register_tiling_class( \
        #registered_as, []() -> const ::optiling::TilingDef* { return new name(); });
