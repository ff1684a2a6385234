"""A stand-in for torch_npu, with two devices whose memory is the host's. device.cpp has its rules."""

import ctypes
import sys
import types
from pathlib import Path

import torch

from .version import __version__ as __version__

native = ctypes.CDLL(str(Path(__file__).parent / "lib/libtorch_npu.so"), ctypes.RTLD_GLOBAL)
native.TestSynchronize.restype = ctypes.c_char_p
native.TestUseStream.restype = ctypes.c_void_p


def synchronize():
    if failure := native.TestSynchronize():
        raise RuntimeError(failure.decode())


npu = types.ModuleType("torch.npu")
npu.is_available = lambda: False  # so that PyTorch keeps no random state for it
npu.is_initialized = lambda: True
npu.current_device = native.TestCurrentDevice
npu.synchronize = synchronize
torch.utils.rename_privateuse1_backend("npu")
torch._register_device_module("npu", npu)
sys.modules["torch.npu"] = npu
