// What `opkit bind` writes for each operator. It needs no header of PyTorch, and so compiles quickly.
#pragma once

#include <optional>
#include <utility>

#include "opkit/inference/infer.h"

namespace opkit::extension {

// How a C function takes a parameter.
enum class Form { tensor, tensors, scalar, scalars, integers, reals, booleans, text, integer, real, boolean, dtype };

union Value {
    const void* pointer;
    int64_t integer;
    double real;
};

// An input, an attribute or an output, in the order of inference::Arguments.
struct Slot {
    const char* name;
    Form form;
    int place;  // among the arguments of the schema, or -1 for a result
    bool is_written = false;
    bool takes_strides = false;
    int64_t least = INT64_MIN, most = INT64_MAX;
    std::optional<inference::Argument> fallback = {};  // an attribute's default
};

using Prepare = int (*)(void* function, const Value* values, uint64_t* workspace_bytes, void** executor);

struct Binding {
    const char* name;
    const char* schema;
    const inference::Definition* definition;
    std::vector<Slot> slots;
    const char* function;  // without GetWorkspaceSize
    const char* header;
    const char* c_types;
    bool is_generated;
    std::vector<size_t> order;  // the slot of each parameter
    Prepare prepare;
};

// A function of a library that `opkit compile` built. opkit/direct/launchers.py describes the types.
struct Launcher {
    const char* name;
    const char* schema;
    const char* library;
    const char* function;
    struct Parameter {
        const char* name;
        char passing, kind;
        uint32_t size;
    };
    std::vector<Parameter> parameters;
};

struct Contents {
    std::vector<Binding> bindings;
    std::vector<Launcher> launchers;
    std::vector<std::pair<const char*, int>> dtypes;  // PyTorch's name and CANN's number
    std::vector<int> plain_formats;                   // those that only name the axes of a dense tensor
};

template <typename T> T as(const Value& value) {
    if constexpr (std::is_pointer_v<T>) {
        return value.pointer;
    } else if constexpr (std::is_floating_point_v<T>) {
        return static_cast<T>(value.real);
    } else {
        return static_cast<T>(value.integer);
    }
}

template <typename... T, size_t... index>
int prepare_with(void* function, const Value* values, uint64_t* bytes, void** executor, std::index_sequence<index...>) {
    return reinterpret_cast<int (*)(T..., uint64_t*, void**)>(function)(as<T>(values[index])..., bytes, executor);
}

template <typename... T> int prepare(void* function, const Value* values, uint64_t* bytes, void** executor) {
    return prepare_with<T...>(function, values, bytes, executor, std::index_sequence_for<T...>());
}

}  // namespace opkit::extension
