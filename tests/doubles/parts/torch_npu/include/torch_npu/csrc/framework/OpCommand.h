#pragma once
#include <functional>
#include <string>

namespace at_npu::native {
struct OpCommand {
    static void RunOpApi(const std::string& name, std::function<int()> task, bool waits = false);
};
}
