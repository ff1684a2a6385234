"""Calling a launcher in this process, with its arrays copied to an NPU and back."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np

from opkit.call.findings import CallError
from opkit.direct.arguments import BufferAddress, HostPointer, LauncherCall, Stream, address_bytes
from opkit.direct.building import Built
from opkit.npu.acl import load_library, open_device
from opkit.npu.names import device_index


def call_on_npu(built: Built, call: LauncherCall) -> Any:
    if call.takes_addresses and call.stream is None:
        hint = (
            "Pass stream=, such as torch.npu.current_stream(), so that the launch follows the work on them."
        )
        raise CallError("some arguments are already on the device, and no stream is given", hint)
    with open_device(device_index(built.device) or 0).session(call.stream) as session:
        session.device.require_architecture(built.unit)
        function = load_library(str(built.path))[call.launcher.symbol]
        function.argtypes, function.restype = [ctypes.c_void_p] * 2, None
        addresses = [session.upload(buffer.array) for buffer in call.buffers]
        kept: list[Any] = []

        def keep(data: bytes) -> int:
            # Python's allocator aligns for any C type, and the zero after the bytes ends a string.
            kept.append(ctypes.create_string_buffer(data, len(data) + 32))
            return ctypes.addressof(kept[-1])

        values = []
        for argument in call.arguments:
            if isinstance(argument, BufferAddress):
                values.append(keep(address_bytes(addresses[argument.place])))
            elif isinstance(argument, Stream):
                values.append(keep(address_bytes(session.stream)))
            elif isinstance(argument, HostPointer):
                values.append(keep(address_bytes(keep(argument.data))))
            else:
                values.append(keep(argument.data))
        result = ctypes.create_string_buffer(32)
        function((ctypes.c_void_p * len(values))(*values), result)
        if call.stream is None or call.buffers:
            # A launcher without a stream parameter launches on a stream of its own choice.
            session.wait(whole_device=Stream() not in call.arguments)
        for buffer, address in zip(call.buffers, addresses, strict=True):
            if buffer.written:
                np.copyto(buffer.array, session.download(address, buffer.array.shape, buffer.array.dtype))
    return call.result(result.raw)
