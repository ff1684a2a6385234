"""Python values become the arguments of a launcher."""

from __future__ import annotations

import ctypes
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from opkit.call.binding import Array, numpy_dtype
from opkit.call.findings import CallError
from opkit.direct.launchers import Launcher, LauncherParameter
from opkit.model.dtypes import DTYPE_ALIASES

POINTER = ctypes.sizeof(ctypes.c_void_p)
_STRUCTS = (ctypes.Structure, ctypes.Union, ctypes.Array, bytes, np.void)
_KINDS_OF_NUMBER: dict[str, type | tuple[type, ...]] = {
    "b": (numbers.Integral, np.bool_),
    "i": numbers.Integral,
    "u": numbers.Integral,
    "f": (numbers.Real, np.floating),
}


@dataclass
class Buffer:
    """An array that is copied to global memory, and back when the launcher may write to it."""

    name: str
    array: Array
    written: bool


class Value(NamedTuple):
    data: bytes


class HostPointer(NamedTuple):
    data: bytes


class BufferAddress(NamedTuple):
    place: int


class Stream(NamedTuple):
    """Whichever stream the call runs on."""


Argument = Value | HostPointer | BufferAddress | Stream


@dataclass
class LauncherCall:
    launcher: Launcher
    arguments: list[Argument] = field(default_factory=list)
    buffers: list[Buffer] = field(default_factory=list)
    stream: int | None = None
    takes_addresses: bool = False
    """Whether the caller passed memory that is already on a device."""

    def result(self, data: bytes) -> Any:
        returned = self.launcher.result
        if returned.passing != "=" or returned.kind not in _KINDS_OF_NUMBER:
            return None
        return np.frombuffer(data, _dtype_of(returned), 1).item()


def usage(launcher: Launcher) -> str:
    return f"{launcher.name}({', '.join(item.name for item in launcher.parameters if not item.is_stream)})"


def bind(launcher: Launcher, values: Sequence[Any], keywords: Mapping[str, Any]) -> LauncherCall:
    names = [parameter.name for parameter in launcher.parameters if not parameter.is_stream]
    given = dict(keywords)
    call = LauncherCall(launcher, stream=None if "stream" in names else _stream(given.pop("stream", None)))
    if len(values) > len(names) or sorted(given) != sorted(names[len(values) :]):
        message = (
            f"{launcher.name} takes {len(names)} arguments, and got {', '.join([str(len(values)), *given])}"
        )
        raise CallError(message, f"Call it as {usage(launcher)}. opkit supplies the stream.")
    ordered = iter([*values, *(given[name] for name in names[len(values) :])])
    for parameter in launcher.parameters:
        if parameter.is_stream:
            call.arguments.append(Stream())
        elif parameter.passing == "=":
            call.arguments.append(Value(_value(parameter, next(ordered))))
        else:
            call.arguments.append(_pointer(call, parameter, next(ordered)))
    return call


def address_bytes(address: int) -> bytes:
    return bytes(ctypes.c_void_p(address))


def _stream(stream: Any) -> int | None:
    handle = getattr(stream, "npu_stream", stream)
    if handle is not None and not isinstance(handle, int):
        raise CallError(
            f"stream takes an aclrtStream as an integer, or a stream of torch_npu, not {stream!r}"
        )
    return handle


def _dtype_of(parameter: LauncherParameter) -> np.dtype[Any]:
    return numpy_dtype(DTYPE_ALIASES.get(parameter.dtype, parameter.dtype))


def _value(parameter: LauncherParameter, value: Any) -> bytes:
    if not parameter.dtype:
        return _struct(parameter, value)
    if issubclass(type(value), _KINDS_OF_NUMBER.get(parameter.kind, _KINDS_OF_NUMBER["f"])):
        dtype = _dtype_of(parameter)
        if dtype.kind not in "iu" or np.iinfo(dtype).min <= int(value) <= np.iinfo(dtype).max:
            return np.array(value, dtype).tobytes()
    raise CallError(f"{parameter.name} has the type {parameter.dtype}, and got {value!r}")


def _struct(parameter: LauncherParameter, value: Any) -> bytes:
    if not isinstance(value, (*_STRUCTS, np.generic)):
        raise CallError(
            f"{parameter.name} takes a ctypes structure, a NumPy scalar or bytes, and got {value!r}"
        )
    data = value.tobytes() if isinstance(value, np.generic) else bytes(value)
    is_one_struct = parameter.kind == "o" and parameter.size and not isinstance(value, ctypes.Array)
    if len(data) != parameter.size and (parameter.passing == "=" or is_one_struct):
        raise CallError(f"{parameter.name} has {parameter.size} bytes, and got {len(data)}")
    return data


def _pointer(call: LauncherCall, parameter: LauncherParameter, value: Any) -> Argument:
    if isinstance(value, np.ndarray):
        _check_dtype(parameter, value.dtype)
        return BufferAddress(_place_of(call.buffers, parameter, value))
    if isinstance(value, _STRUCTS):
        return HostPointer(_struct(parameter, value))
    if value is None:
        return Value(address_bytes(0))
    if hasattr(value, "data_ptr"):
        if getattr(value, "is_cpu", False) or not getattr(value, "is_contiguous", lambda: True)():
            raise CallError(f"the tensor {parameter.name} must be contiguous and on the NPU")
        value = value.data_ptr()
    if type(value) is not int:
        raise CallError(
            f"{parameter.name} is a pointer, so it takes a NumPy array, and got {type(value).__name__}"
        )
    call.takes_addresses = True
    return Value(address_bytes(value))


def _check_dtype(parameter: LauncherParameter, dtype: np.dtype[Any]) -> None:
    if dtype.hasobject or not dtype.isnative:
        raise CallError(f"{parameter.name} has the dtype {dtype}, whose bytes mean nothing to a kernel")
    # GM_ADDR is a pointer to uint8_t.
    if parameter.dtype == "uint8" or not parameter.size:
        return
    if dtype.name != parameter.dtype if parameter.dtype else dtype.itemsize != parameter.size:
        wanted = parameter.dtype or f"elements of {parameter.size} bytes"
        raise CallError(f"{parameter.name} points to {wanted}, and got an array of {dtype}")


def _place_of(buffers: list[Buffer], parameter: LauncherParameter, array: Array) -> int:
    """An array that is passed twice is one buffer, as in a call that works in place."""
    written = parameter.passing == "*" and array.flags.writeable
    for place, buffer in enumerate(buffers):
        if _layout(buffer.array) == _layout(array):
            if written:
                buffer.array, buffer.written = array, True
            return place
        if (written or buffer.written) and np.shares_memory(buffer.array, array):
            message = f"{buffer.name} and {parameter.name} overlap, and the launcher may write to one of them"
            raise CallError(message, "Pass the same array for both, or a copy.")
    buffers.append(Buffer(parameter.name, array, written))
    return len(buffers) - 1


def _layout(array: Array) -> tuple[object, ...]:
    return array.ctypes.data, array.shape, array.strides, array.itemsize
