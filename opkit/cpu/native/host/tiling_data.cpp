// Macro-style tiling classes and template tiling keys.
#include <algorithm>

#include "opkit/host/runtime.h"
#include "opkit/host/template_argument.h"
#include "opkit/worker/worker.h"

namespace optiling {

TilingDef::TilingDef(const char* name) : name_(name) {}
TilingDef::TilingDef(const TilingDef&) = default;
TilingDef& TilingDef::operator=(const TilingDef&) = default;
TilingDef::~TilingDef() = default;

size_t TilingDef::opkit_add(const char* name, const char* type, size_t element_bytes, size_t length) {
    const size_t alignment = std::min(element_bytes, largest_alignment);
    const size_t offset = (end_ + alignment - 1) / alignment * alignment;
    fields_.push_back({name, type, offset, element_bytes * std::max<size_t>(length, 1), length, 0});
    end_ = offset + fields_.back().bytes;
    return offset;
}

size_t TilingDef::opkit_nest(const char* name, const TilingDef& nested) {
    const size_t offset = GetDataSize();
    const ptrdiff_t distance = reinterpret_cast<const char*>(&nested) - reinterpret_cast<const char*>(this);
    fields_.push_back({name, nested.name_, offset, nested.GetDataSize(), 0, distance});
    end_ = offset + nested.GetDataSize();
    return offset;
}

const TilingDef* TilingDef::opkit_nested(const Field& field) const {
    const char* address = reinterpret_cast<const char*>(this) + field.nested_at;
    return field.nested_at == 0 ? nullptr : reinterpret_cast<const TilingDef*>(address);
}

void TilingDef::opkit_allocate() {
    own_.reset(new uint8_t[GetDataSize() + 1]());
    SetDataPtr(own_.get());
    is_external_ = false;
}

void TilingDef::SetDataPtr(void* buffer) {
    data_ = static_cast<uint8_t*>(buffer);
    is_external_ = true;
    for (const Field& field : fields_) {
        if (field.nested_at != 0) {
            const_cast<TilingDef*>(opkit_nested(field))->SetDataPtr(data_ + field.offset);
        }
    }
}

void TilingDef::SaveToBuffer(void* buffer, size_t capacity) {
    if (is_external_) return;
    if (capacity < GetDataSize()) {
        opkit::worker::report_finding("tiling-data-size", "error", opkit::worker::current_position(),
                                      std::string(name_) + " needs " + std::to_string(GetDataSize()) +
                                          " bytes, and SaveToBuffer was given " + std::to_string(capacity));
        return;
    }
    std::copy_n(data_, GetDataSize(), static_cast<uint8_t*>(buffer));
}

}  // namespace optiling

namespace opkit::host {

std::map<std::string, TilingFactory>& tiling_classes() {
    static std::map<std::string, TilingFactory> classes;
    return classes;
}

int register_tiling_class(const char* registered_as, TilingFactory create) {
    tiling_classes().emplace(registered_as, create);
    return 0;
}

// `declared` is a kind and then the values; for the two kinds with ranges, a count of ranges comes between.
static std::vector<uint64_t> values_of(const std::vector<uint64_t>& declared) {
    std::vector<uint64_t> values;
    auto next = declared.begin() + 1;
    if (declared[0] != ASCENDC_TPL_UI_LIST) {
        for (uint64_t ranges = *next++; ranges > 0 && declared.end() - next >= 2; --ranges, next += 2) {
            for (uint64_t value = next[0]; value <= next[1]; ++value) {
                values.push_back(value);
            }
        }
    }
    values.insert(values.end(), next, declared.end());
    return values;
}

uint64_t encode_tiling_key(const std::vector<TemplateParameter>& parameters, std::initializer_list<uint64_t> arguments,
                           const char* file, int line) {
    uint64_t key = 0;
    uint32_t shift = 0;
    for (size_t index = 0; index < std::min(parameters.size(), arguments.size()); ++index) {
        const TemplateParameter& parameter = parameters[index];
        uint64_t stored = arguments.begin()[index];
        if (parameter.stores_position) {
            const std::vector<uint64_t> values = values_of(parameter.declared);
            const auto found = std::find(values.begin(), values.end(), stored);
            if (found == values.end()) {
                // Not yet an error: operators compute keys that they then do not set.
                worker::report_finding(
                    "tiling-key", "warning", {file, line, -1},
                    std::to_string(stored) + " is not among the declared values of " + parameter.name);
                return INVALID_TILING_KEY;
            }
            stored = found - values.begin();
        }
        key |= stored << shift;
        shift += parameter.bits;
    }
    return key;
}

}  // namespace opkit::host
