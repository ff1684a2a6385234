"""Facts about AI CPU operators: ordinary C++ for the aarch64 cores of the device."""

from __future__ import annotations

from collections.abc import Mapping

AICPU_FOLDER = "op_kernel_aicpu"
FRAMEWORK_ENTRY = "RunCpuKernel"
"""The function of CANN's framework that finds a `CpuKernel` by op type. Any other is a plain entry point."""

Description = Mapping[str, Mapping[str, str]]
"""An operator's object in `cust_aicpu_kernel.json`."""

DEFAULT_OP_INFO = {
    "engine": "DNN_VM_AICPU",
    "flagPartial": "False",
    "computeCost": "100",
    "flagAsync": "False",
    "opKernelLib": "AICPUKernel",
    "kernelSo": "libcpu_kernels.so",
    "functionName": FRAMEWORK_ENTRY,
    "userDefined": "False",
}
"""What an `OpDef` says when it sets nothing: a kernel that is built into CANN."""
