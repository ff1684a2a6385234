"""Small AI CPU operators for tests."""

import json

OP_INFO = {
    "engine": "DNN_VM_AICPU",
    "opKernelLib": "CUSTAICPUKernel",
    "kernelSo": "libcust_aicpu_kernels.so",
    "functionName": "RunCpuKernel",
}


def description(op_type, **op_info):
    ports = {
        "input0": {"name": "x", "type": "DT_INT32,DT_FLOAT"},
        "output0": {"name": "y", "type": "DT_INT32,DT_FLOAT"},
    }
    return json.dumps({op_type: {"opInfo": OP_INFO | op_info, **ports}}, indent=1)


def kernel(op_type, body="return 0;"):
    """`body` is on line 8, and sees the int32 tensors `x` and `y` and their length `n`."""
    return f"""#include "cpu_kernel_utils.h"
#include "log.h"
namespace aicpu {{
const char* const k{op_type} = "{op_type}";
struct {op_type} : CpuKernel {{ uint32_t Compute(CpuKernelContext& ctx) override {{
    auto *x = static_cast<int*>(ctx.Input(0)->GetData()), *y = static_cast<int*>(ctx.Output(0)->GetData());
    const int64_t n = ctx.Input(0)->NumElements();
    {body}
}} }};
REGISTER_CPU_KERNEL(k{op_type}, {op_type});
}}
"""


def json_operator(folder, op_type, body="return 0;"):
    stem = f"{folder}/op_kernel_aicpu/{folder.rpartition('/')[2]}"
    return {f"{stem}.json": description(op_type), f"{stem}_aicpu.cpp": kernel(op_type, body)}


def op_def(op_type, body):
    settings = '.OpKernelLib("CUSTAICPUKernel").KernelSo("libcust_aicpu_kernels.so")'
    constructor = f"{op_type}(const char* name) : OpDef(name) {{ {body} AICPU(){settings}; }}"
    return f"namespace ops {{ struct {op_type} : OpDef {{ {constructor} }}; OP_ADD({op_type}); }}"
