// REG_OP, for host code that includes an operator's graph prototype. A CPU run has no use for it.
#pragma once

#include "opkit/host/types.h"

namespace opkit::host {
struct Prototype {
    constexpr Prototype Item() const { return *this; }
};
}  // namespace opkit::host

#define REG_OP(type) [[maybe_unused]] static constexpr auto opkit_prototype_of_##type = ::opkit::host::Prototype()
#define INPUT(...) Item()
#define OPTIONAL_INPUT(...) Item()
#define DYNAMIC_INPUT(...) Item()
#define OUTPUT(...) Item()
#define DYNAMIC_OUTPUT(...) Item()
#define ATTR(...) Item()
#define REQUIRED_ATTR(...) Item()
#define DATATYPE(...) Item()
#define OP_END_FACTORY_REG(type) Item();
