// Tiling data declared with BEGIN_TILING_DATA_DEF. Each class records its fields, and the build
// writes the kernel's struct from that record.
#pragma once

#include <cstring>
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
        size_t length;          // Of an array; otherwise 0.
        ptrdiff_t nestedAt;     // From this object to a nested class; otherwise 0.
    };

    size_t GetDataSize() const { return (end_ + kAlignment - 1) / kAlignment * kAlignment; }
    void SaveToBuffer(void* buffer, size_t capacity);
    void SetDataPtr(void* buffer);
    const char* GetTilingClassName() const { return name_; }
    const std::vector<Field>& OpkitFields() const { return fields_; }
    const TilingDef* OpkitNested(const Field& field) const;

protected:
    explicit TilingDef(const char* name);
    TilingDef(const TilingDef& other);
    TilingDef& operator=(const TilingDef& other);
    ~TilingDef();
    size_t OpkitAdd(const char* name, const char* type, size_t elementBytes, size_t length);
    size_t OpkitNest(const char* name, const TilingDef& nested);
    uint8_t* OpkitAt(size_t offset) const;

private:
    static constexpr size_t kAlignment = 8;
    const char* name_;
    std::vector<Field> fields_;
    size_t end_ = 0;
    mutable std::vector<uint8_t> own_;
    uint8_t* external_ = nullptr;
};

}  // namespace optiling

namespace opkit::host {
using TilingFactory = const optiling::TilingDef* (*)();
int RegisterTilingClass(const char* registeredAs, TilingFactory create);
}  // namespace opkit::host

#define BEGIN_TILING_DATA_DEF(name)                   \
    class name : public ::optiling::TilingDef {       \
    public:                                           \
        name() : TilingDef(#name) {}                  \
        explicit name(void* buffer) : name() { SetDataPtr(buffer); }

#define TILING_DATA_FIELD_DEF(type, name)                                                \
    void set_##name(type value) { *reinterpret_cast<type*>(OpkitAt(name##_at_)) = value; } \
    type get_##name() const { return *reinterpret_cast<type*>(OpkitAt(name##_at_)); }    \
    size_t name##_at_ = OpkitAdd(#name, #type, sizeof(type), 0);

#define TILING_DATA_FIELD_DEF_ARR(type, length, name)                                                     \
    void set_##name(const type* values) { std::memmove(get_##name(), values, (length) * sizeof(type)); } \
    type* get_##name() const { return reinterpret_cast<type*>(OpkitAt(name##_at_)); }                     \
    size_t name##_at_ = OpkitAdd(#name, #type, sizeof(type), (length));

#define TILING_DATA_FIELD_DEF_STRUCT(type, name) \
    type name;                                   \
    size_t name##_at_ = OpkitNest(#name, name);

#define END_TILING_DATA_DEF \
    }                       \
    ;

#define REGISTER_TILING_DATA_CLASS(registeredAs, name)                        \
    [[maybe_unused]] static const int OPKIT_JOIN(opkitTiling, __COUNTER__) = \
        ::opkit::host::RegisterTilingClass(#registeredAs, []() -> const ::optiling::TilingDef* { return new name(); });
