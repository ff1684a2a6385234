// Lets Python call a launcher: the compiler writes down its types, and a function that unpacks its arguments.
// opkit/direct/launchers.py reads the record. This is plain host C++, for bisheng and for the CPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace opkit::direct {

struct Type {
    char passing, kind, unused[2];
    uint32_t size;
};

template <class T, class = void> struct SizeOf : std::integral_constant<uint32_t, 0> {};
template <class T>
struct SizeOf<T, std::enable_if_t<std::is_object_v<T>, std::void_t<decltype(sizeof(T))>>>
    : std::integral_constant<uint32_t, sizeof(T)> {};

template <class T, class = void> struct KindOf {
    static constexpr char value = std::is_same_v<T, bool>       ? 'b'
                                  : std::is_void_v<T>           ? 'v'
                                  : std::is_floating_point_v<T> ? 'f'
                                  : std::is_signed_v<T>         ? 'i'
                                  : std::is_unsigned_v<T>       ? 'u'
                                                                : 'o';
};
template <class T> struct KindOf<T, std::enable_if_t<std::is_enum_v<T>>> : KindOf<std::underlying_type_t<T>> {};

template <class Declared> constexpr Type type_of() {
    using T = std::decay_t<Declared>;
    using Target = std::remove_pointer_t<T>;
    using Bare = std::remove_cv_t<Target>;
    const char passing = !std::is_pointer_v<T> ? '=' : std::is_const_v<Target> ? 'c' : '*';
    return {passing, KindOf<Bare>::value, {}, SizeOf<Bare>::value};
}

template <size_t Count, size_t Length> struct Record {
    char magic[16];
    uint8_t count[4];
    Type types[Count];
    char names[Length];
};

template <class Result, class... Parameters, size_t Length>
constexpr auto describe(Result (*)(Parameters...), const char (&names)[Length]) {
    Record<1 + sizeof...(Parameters), Length> record = {
        {0x7f, 'o', 'p', 'k', 'i', 't', '-', 'l', 'a', 'u', 'n', 'c', 'h', 'e', 'r', 1},
        {1 + sizeof...(Parameters)},
        {type_of<Result>(), type_of<Parameters>()...},
        {}};
    for (size_t index = 0; index < Length; ++index) {
        record.names[index] = names[index];
    }
    return record;
}

template <class Result, class... Parameters, size_t... Index>
void call(Result (*launcher)(Parameters...), void** values, void* result, std::index_sequence<Index...>) {
    if constexpr (std::is_arithmetic_v<Result> || std::is_enum_v<Result>) {
        *static_cast<Result*>(result) =
            launcher(std::forward<Parameters>(*static_cast<std::decay_t<Parameters>*>(values[Index]))...);
    } else {
        launcher(std::forward<Parameters>(*static_cast<std::decay_t<Parameters>*>(values[Index]))...);
    }
}

template <class Result, class... Parameters> void call(Result (*launcher)(Parameters...), void** values, void* result) {
    call(launcher, values, result, std::index_sequence_for<Parameters...>());
}

}  // namespace opkit::direct

#define OPKIT_LAUNCHER(name, parameters)                                                                         \
    extern "C" __attribute__((visibility("default"))) const void* opkit_describe_##name() {                      \
        static constexpr auto opkit_record = ::opkit::direct::describe(&name, #name "," parameters);             \
        return &opkit_record;                                                                                    \
    }                                                                                                            \
    extern "C"                                                                                                   \
        __attribute__((visibility("default"))) void opkit_call_##name(void** opkit_values, void* opkit_result) { \
        ::opkit::direct::call(&name, opkit_values, opkit_result);                                                \
    }
