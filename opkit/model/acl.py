"""The C functions of CANN's runtime that opkit calls or forwards.

Types are reduced to what the calling convention sees: every pointer is `void*`, every enum `int32_t`.
"""

from __future__ import annotations

from typing import NamedTuple

_TYPES = {"p": "void*", "i": "int32_t", "u": "uint32_t", "l": "int64_t", "z": "uint64_t", "s": "const char*"}

REPEAT_INITIALIZE = 100002
INTERNAL_ERROR = 500000
HOST_TO_DEVICE = 1
DEVICE_TO_HOST = 2
MALLOC_HUGE_FIRST = 0


class Prototype(NamedTuple):
    result: str
    parameters: tuple[str, ...]


def _table(text: str) -> dict[str, Prototype]:
    """Each entry is `name:parameters:result`, with one letter of `_TYPES` for each type."""
    entries = (entry.split(":") for entry in text.split())
    return {
        name: Prototype(_TYPES[result], tuple(map(_TYPES.__getitem__, kinds)))
        for name, kinds, result in entries
    }


ASCENDCL = _table("""
    aclInit:p:i aclFinalize::i aclGetRecentErrMsg::s aclrtGetLastError:i:i aclrtPeekAtLastError:i:i
    aclrtSetDevice:i:i aclrtResetDevice:i:i aclrtGetDevice:p:i aclrtGetDeviceCount:p:i
    aclrtGetDeviceInfo:uip:i aclrtGetSocName::s aclrtSynchronizeDevice::i aclrtGetResInCurrentThread:ip:i
    aclrtCreateContext:pi:i aclrtDestroyContext:p:i aclrtGetCurrentContext:p:i aclrtSetCurrentContext:p:i
    aclrtCreateStream:p:i aclrtCreateStreamWithConfig:puu:i aclrtDestroyStream:p:i
    aclrtSynchronizeStream:p:i aclrtSynchronizeStreamWithTimeout:pi:i aclrtCtxGetCurrentDefaultStream:p:i
    aclrtRegStreamStateCallback:ppp:i aclrtStreamWaitEvent:pp:i
    aclrtCreateEvent:p:i aclrtCreateEventWithFlag:pu:i aclrtCreateEventExWithFlag:pu:i aclrtDestroyEvent:p:i
    aclrtRecordEvent:pp:i aclrtResetEvent:pp:i aclrtSynchronizeEvent:p:i aclrtEventElapsedTime:ppp:i
    aclrtMalloc:pzi:i aclrtMallocAlign32:pzi:i aclrtFree:p:i aclrtMallocHost:pz:i aclrtFreeHost:p:i
    aclrtMemcpy:pzpzi:i aclrtMemcpyAsync:pzpzip:i aclrtMemset:pziz:i aclrtMemsetAsync:pzizp:i
    aclrtGetMemInfo:ipp:i aclrtGetHardwareSyncAddr:p:i
    aclrtBinaryLoadFromData:pzpp:i aclrtBinaryLoadFromFile:ppp:i aclrtBinaryUnLoad:p:i
    aclrtBinaryGetFunction:ppp:i aclrtBinaryGetFunctionByEntry:pzp:i aclrtGetFunctionAddr:ppp:i
    aclrtLaunchKernel:pupzp:i aclrtLaunchKernelV2:pupzpp:i aclrtLaunchKernelWithConfig:pupppp:i
    aclrtLaunchKernelWithHostArgs:pupppzpz:i aclrtLaunchKernelWithArgsArray:puppp:i
""")
"""In `libascendcl.so`: what launchers use, and what the launch code that bisheng links in uses."""

NNOPBASE = _table("""
    aclCreateTensor:pziplipzp:p aclDestroyTensor:p:i aclCreateTensorList:pz:p aclDestroyTensorList:p:i
    aclCreateScalar:pi:p aclDestroyScalar:p:i aclCreateScalarList:pz:p aclDestroyScalarList:p:i
    aclCreateIntArray:pz:p aclDestroyIntArray:p:i aclCreateFloatArray:pz:p aclDestroyFloatArray:p:i
    aclCreateBoolArray:pz:p aclDestroyBoolArray:p:i aclGetViewShape:ppp:i aclDestroyAclOpExecutor:p:i
""")
"""In `libnnopbase.so`."""
